"""One person's Swarm (Foursquare) check-ins, from the data export or the API."""

import re
from typing import Any

from nextstop.core.limits import MAX_ID_LENGTH
from nextstop.formats.collector import Collector
from nextstop.formats.gps.own_places import Position, own_id, own_visit
from nextstop.formats.places import RawPlace
from nextstop.formats.skip_reasons import position_fault
from nextstop.formats.values import as_degrees, as_dict, as_list, as_text

Record = dict[str, Any]
LISTS = ("items", "checkins", "checkins.items", "response.checkins.items")
_EXPORT_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T][\d:.]+")


def is_checkin(key: str, record: Record) -> bool:
    """The export's tips and photos have a time and a venue too, but no offset or such type."""
    return "createdAt" in record and (
        record.get("type") in ("checkin", "venueless", "shout")
        or ("timeZoneOffset" in record and not record.keys().isdisjoint(("venue", "lat")))
    )


class Checkins:
    """Reads the records of one file."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        collector.clock.zone = collector.options.timezone or "UTC"  # for times that were respelled
        self._positions: dict[str | None, Position] = {}  # by venue
        self._public: dict[str, RawPlace | None] = {}
        self._unplaced: list[tuple[Record, str | None, object, int]] = []

    def read(self, key: str, record: Record, line: int) -> None:
        venue, spot = as_dict(record.get("venue")), as_dict(record.get("location"))
        time = record.get("createdAt")
        if isinstance(time, str) and _EXPORT_TIME.fullmatch(time := time.strip()):
            time += "Z"  # it is UTC, though it does not say so
        # The API gives the venue's position, and the export only the phone's.
        given = [_position(x) for x in (as_dict(venue.get("location")), venue, record, spot)]
        at = next(filter(_is_usable, given), given[2])
        venue, its_id = _labels(venue) or _labels(spot), as_text(record.get("id"))
        if not venue:
            fix = self._collector.read_fix(time, *at, record.get("hacc"))
            self._collector.add_fix(fix, line)
        elif venue["key"] and not _is_usable(at):
            self._unplaced.append(({**venue, "at": at}, its_id, time, line))
        else:
            self._positions.setdefault(venue["key"], at)
            self._visit({**venue, "at": at}, its_id, time, line)

    def finish(self) -> None:
        """A check-in with no position takes that of another at its venue."""
        for venue, its_id, time, line in self._unplaced:
            at = self._positions.get(venue["key"], venue["at"])
            self._visit({**venue, "at": at}, its_id, time, line)

    def _visit(self, venue: Record, its_id: str | None, time: object, line: int) -> None:
        collector = self._collector
        user = collector.user()
        if public := venue["key"] and self._public_place(user, venue["key"]):
            visit = collector.read_visit(user, public, time, None)
        else:  # any venue may be a home, and the export has no categories to tell by
            visit = own_visit(collector, user, span=(time, None), **venue)
        if its_id and not isinstance(visit, str):
            visit = visit._replace(check_in_id=its_id[:MAX_ID_LENGTH])
        collector.add_visit(visit, line)

    def _public_place(self, user: str, key: str) -> RawPlace | None:
        """The catalogue's place of this id, which the file adds nothing to.

        A place that an earlier import made comes first, or its visits would be added again.
        """
        if key not in self._public:
            own = own_id(user, key)
            known = {x.id: x for x in self._collector.known_places([key, own])}
            place = None if own in known else known.get(key)
            self._public[key] = (
                RawPlace(key, place.lat, place.lon, False, {})
                if place and not place.private
                else None
            )
        return self._public[key]


def _labels(venue: Record) -> Record:
    """A venue's id, name and main category; empty if it has neither id nor name."""
    key, name = as_text(venue.get("id")), as_text(venue.get("name"))
    categories = [as_dict(x) for x in as_list(venue.get("categories"))] or [{}]
    main = next((x for x in categories if x.get("primary")), categories[0])
    return {"key": key, "name": name, "category": as_text(main.get("name"))} if key or name else {}


def _position(record: Record) -> Position:
    return as_degrees(record.get("lat"), "lat"), as_degrees(record.get("lng"), "lon")


def _is_usable(at: Position) -> bool:
    lat, lon = at
    return lat is not None and lon is not None and not position_fault(lat, lon)
