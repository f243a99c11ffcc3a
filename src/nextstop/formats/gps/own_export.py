"""The features of nextstop's own export other than fixes, with those of version 0.2 converted."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, get_args

from nextstop.core.events import EVENT_KINDS
from nextstop.core.geo import Position, apart_m, is_position
from nextstop.core.history.legs import WAYS, LegRow
from nextstop.core.history.timeline import LONGEST_VISIT_S, EditRow
from nextstop.core.limits import (
    MAX_ID_LENGTH,
    MAX_NAMES,
    MAX_OUTLINE_LENGTH,
    MAX_PLAN_NAME_LENGTH,
    MAX_STOP_MINUTES,
    MAX_STOPS,
    MAX_TAGS,
    MAX_TEXT_LENGTH,
)
from nextstop.core.local_time import zone_at
from nextstop.core.places.kinds import is_residential
from nextstop.core.places.tags import read_tags
from nextstop.core.records.guide import StoredKind
from nextstop.core.records.history import EditKind
from nextstop.core.records.places import PLACE_DETAILS, Place
from nextstop.core.records.trips import Basis
from nextstop.core.text import web_address
from nextstop.formats.batch import (
    VARIANT_MARK,
    AddedFriend,
    Event,
    Exported,
    ExportedEdit,
    ExportedEvent,
    ExportedFeedback,
    ExportedPlan,
    KeptStay,
    ListedPlace,
)
from nextstop.formats.collector import Collector, RawVisit
from nextstop.formats.gps.fix import is_time
from nextstop.formats.places import RawPlace
from nextstop.formats.skip_reasons import NO_POSITION, NO_TIME
from nextstop.formats.tables.headers import header_key, header_keys
from nextstop.formats.values import as_dict, as_number, as_text, first_of, is_not_false

Record = dict[str, Any]
UNKNOWN_EDIT = "the edit is incomplete or of an unknown kind"
BROKEN_PLAN = f"the plan does not have 1 to {MAX_STOPS} stops in order, each with a place and times"
UNNAMED_DEVICE = "export"  # for the stays of version 0.2, which named none
MAX_RADIUS_M = 2000.0
AREA_RADIUS_M = 100.0  # in version 0.2
_STAY_DETAILS = "fixes", "radius_m", "detour_m", "before_ms", "after_ms", "drift_m", "trend"


class OwnExport:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        # By id, each way in which the user's files told of a place: its number, and its fields.
        self._variants: dict[str | None, dict[tuple, tuple[int, Record]]] = {}
        self._visits: dict[tuple[str, int], tuple[int, int, Record]] = {}  # by user and middle
        self._hidden: list[Position] = []

    def read(self, fields: Record, lat: float | None, lon: float | None, line: int) -> None:
        """`fields` are keyed by `header_keys`. Features that are derived again are passed over."""
        fields = fields | {"lat": lat, "lon": lon}
        if fields["kind"] == "visit":
            self._collector.add_visit(self._visit(fields), line)
        elif (stated := as_text(fields.get("user"))) is not None:
            for each in self._exported(stated, fields, _position(lat, lon)):
                if isinstance(each, str):
                    self._collector.skip(each, line)
                else:
                    self._collector.edits.append(each)

    def _visit(self, fields: Record) -> RawVisit | str:
        user = self._collector.user(as_text(first_of(fields, "user", "userid")))
        place = _place_named(fields, fields["lat"], fields["lon"])
        visit = self._collector.read_visit(user, place, fields.get("time"), fields.get("end"))
        if isinstance(visit, str):
            return visit
        known = self._variants.setdefault(place.id, {})
        told = place.lat, place.lon, *place.details.values()
        number, first = known.setdefault(told, (len(known), fields))
        start_s, end_s = visit.time_s, visit.end_s or visit.time_s
        self._visits[user, (start_s + end_s) // 2] = start_s, end_s, first
        if number and place.id and place.private:
            return visit._replace(place=place._replace(id=f"{place.id}{VARIANT_MARK}{number}"))
        return visit

    def _exported(
        self, stated: str, fields: Record, at: Position | None
    ) -> Iterator[Exported | str]:
        collector, kind = self._collector, fields["kind"]
        user = collector.user(stated)[:MAX_ID_LENGTH]
        if kind == "edit":
            yield _edit(user, fields, at, collector)
        elif kind == "kept stay":
            yield _kept_stay(user, fields, at, collector)
        elif kind == "leg":
            if leg := _leg(fields, collector):
                collector.add_leg(leg, user)
            else:
                yield "the leg is incomplete or of an unknown mode"
        elif kind == "listed place":
            yield ListedPlace(user, place) if (place := _place(fields)) else NO_POSITION
        elif kind in ("friend", "former friend"):
            yield _friend(user, stated, as_text(fields.get("friend")), kind != "friend")
        elif kind == "event":
            yield _event(user, fields, collector)
        elif kind == "feedback":
            yield _feedback(user, fields.get("feedback"), fields, collector)
        elif kind == "plan":
            yield _plan(user, fields, collector)
        # Version 0.2 told of its edits in these three ways, in this order and after its visits.
        elif kind == "area" and at and not fields.get("derived"):
            if name := _text(fields.get("givenname")):
                yield ExportedEdit(user, EditRow("named_area", 0, None, None, *at, name=name))
            if fields.get("hidden") is True:
                self._hidden.append(at)
                yield ExportedEdit(user, EditRow("hidden_area", 0, None, None, *at))
        elif kind == "dismissed":  # it also dismissed a hidden area's places
            if not (at and any(apart_m(at, x) <= AREA_RADIUS_M for x in self._hidden)):
                yield _feedback(user, "dismiss", fields, collector)
        elif kind == "deleted visit":
            time_ms = _time_ms(fields.get("time"), at, collector)
            yield NO_TIME if time_ms is None else self._edit_at(user, time_ms // 1000)

    def _edit_at(self, user: str, time_s: int) -> ExportedEdit:
        """Only the middle of an edited visit was kept, and a corrected one became a visit."""
        if (visit := self._visits.get((user, time_s))) and (place := _place(visit[2])):
            return ExportedEdit(user, EditRow("corrected_visit", 0, *visit[:2]), place)
        own = (x for (whose, _), x in self._visits.items() if whose == user)
        if any(start_s <= time_s < end_s for start_s, end_s, _ in own):
            return ExportedEdit(user, EditRow("deleted_check_in", 0, time_s, time_s))
        return ExportedEdit(user, EditRow("deleted_visit", 0, time_s, time_s))


def _place_named(fields: Record, lat: float | None, lon: float | None) -> RawPlace:
    details = {detail: _text(fields.get(header_key(detail))) for detail in PLACE_DETAILS}
    details["website"] = web_address(details["website"] or "")
    private = is_not_false(fields.get("private")) or is_residential(details["category"])
    tags, outline = as_dict(fields.get("tags")), as_text(fields.get("outline"))
    return RawPlace(
        as_text(fields.get("place")),
        lat,
        lon,
        private,
        details,
        tags=read_tags(dict(islice(tags.items(), MAX_TAGS))) if tags else None,
        outline=_outline(outline[: MAX_OUTLINE_LENGTH + 1], at)
        if outline and (at := _position(lat, lon))
        else None,
    )


@lru_cache(maxsize=256)
def _outline(text: str, pin: Position) -> str | None:
    from nextstop.formats.catalogues import geometries  # slow to load, and seldom needed

    return geometries.checked_outline(text, pin)


def _edit(user: str, fields: Record, at: Position | None, collector: Collector) -> Exported | str:
    kind, name, place = fields.get("edit"), _text(fields.get("givenname")), _place(fields.get("at"))
    made_s, start_s, end_s = (
        None if (time_ms := _time_ms(fields.get(x), at, collector)) is None else time_ms // 1000
        for x in ("made", "time", "end")
    )
    if kind not in get_args(EditKind):
        return UNKNOWN_EDIT
    if (kind == "corrected_visit" and not place) or (kind == "named_area" and not name):
        return UNKNOWN_EDIT
    if kind == "corrected_mode" and name not in WAYS:
        return UNKNOWN_EDIT
    if kind in ("named_area", "hidden_area"):
        if at is None:
            return NO_POSITION
        start_s = end_s = None
    elif start_s is None or end_s is None or end_s < start_s:
        return NO_TIME
    radius_m = as_number(fields.get("radiusm"))
    radius_m = radius_m and min(max(radius_m, 0), MAX_RADIUS_M)
    lat, lon = at or (None, None)
    scope = fields.get("scope") if fields.get("scope") in ("visit", "spot") else None
    edit = EditRow(kind, made_s or 0, start_s, end_s, lat, lon, radius_m, None, name, scope)  # type: ignore[arg-type]
    return ExportedEdit(user, edit, place)


def _friend(user: str, stated: str, friend: str | None, is_ended: bool) -> Exported | str:
    if user != stated:
        return "the friend was added by a user with another id"
    if not friend or friend == user or len(friend) > MAX_ID_LENGTH:
        return "the friend's id cannot be used"
    return AddedFriend(user, friend, is_ended)


def _feedback(user: str, kind: Any, fields: Record, collector: Collector) -> Exported | str:
    if (place := _place(fields)) is None:
        return NO_POSITION
    if kind not in get_args(StoredKind) or kind in EVENT_KINDS:
        return "the feedback is of an unknown kind"
    made_ms = _time_ms(fields.get("made"), None, collector)
    value = as_number(fields.get("value")) if kind == "rating" else None
    if kind == "rating" and not 1 <= (value or 0) <= 5:
        return "the rating is not from 1 to 5"
    return ExportedFeedback(user, place, kind, (made_ms or 0) // 1000, value)


def _plan(user: str, fields: Record, collector: Collector) -> Exported | str:
    listed, stops = fields.get("stops"), list[tuple[Place, int, int, int]]()
    if not isinstance(listed, list) or not 1 <= len(listed) <= MAX_STOPS:
        return BROKEN_PLAN
    for stop in map(as_dict, listed):
        place = _place(stop.get("at"))
        time_s = (
            (place and _time_ms(stop.get("time"), (place.lat, place.lon), collector)) or 0
        ) // 1000
        stay, travel = (as_number(stop.get(x)) or 0 for x in ("stay_minutes", "travel_minutes"))
        is_sane = 1 <= stay <= MAX_STOP_MINUTES and 0 <= travel <= MAX_STOP_MINUTES
        if not (place and is_sane and time_s > (stops[-1][1] if stops else 0)):
            return BROKEN_PLAN
        stops.append((place, time_s, int(stay), int(travel)))
    name, made_ms = _text(fields.get("name")) or "", _time_ms(fields.get("made"), None, collector)
    return ExportedPlan(user, name[:MAX_PLAN_NAME_LENGTH], (made_ms or 0) // 1000, stops)


def _event(user: str, fields: Record, collector: Collector) -> Exported | str:
    kind: Any = fields.get("event")
    if (place := _place(fields)) is None:
        return NO_POSITION
    if kind not in EVENT_KINDS:
        return "the event is of an unknown kind"
    if (made_ms := _time_ms(fields.get("made"), None, collector)) is None:
        return NO_TIME
    event = Event(user, place.id, kind, made_ms // 1000, client_id=_text(fields.get("clientid")))
    return ExportedEvent(user, place, event)


def _place(value: object) -> Place | None:
    fields = header_keys(as_dict(value))
    at = _position(as_number(fields.get("lat")), as_number(fields.get("lon")))
    raw = _place_named(fields, *(at or (None, None)))
    if at is None or not raw.id or len(raw.id) > MAX_ID_LENGTH:
        return None
    details: dict[str, Any] = dict(raw.details)
    told = {x: _text(name) for x, name in islice(as_dict(fields.get("names")).items(), MAX_NAMES)}
    details["names"] = {code: x for key, x in told.items() if x and (code := _text(key))}
    details["closed"] = fields.get("closed") is True
    details |= {"tags": raw.tags or {}, "outline": raw.outline}
    return Place(raw.id, at[0], at[1], zone_at(*at), raw.private, **details)


def _kept_stay(
    user: str, fields: Record, at: Position | None, collector: Collector
) -> Exported | str:
    start_ms, end_ms = (_time_ms(fields.get(x), at, collector) for x in ("time", "end"))
    if at is None:
        return NO_POSITION
    if start_ms is None or end_ms is None or not 0 <= end_ms - start_ms <= LONGEST_VISIT_S * 1000:
        return NO_TIME
    length_s, seen_s = (end_ms - start_ms) // 1000, fields.get("seens")
    values = {
        x: min(max(as_number(fields.get(header_key(x))) or 0, 0), 2**50) for x in _STAY_DETAILS
    }
    values |= {"start_ms": start_ms, "end_ms": end_ms, "lat": at[0], "lon": at[1]}
    values["seen_s"] = seen_s if isinstance(seen_s, int) and 0 <= seen_s <= length_s else length_s
    device = as_text(fields.get("device")) or "" if "device" in fields else UNNAMED_DEVICE
    return KeptStay(user, device[:MAX_ID_LENGTH], values)


def _leg(fields: Record, collector: Collector) -> LegRow | None:
    start_s, end_s, trip_s = (
        (_time_ms(fields.get(x), None, collector) or 0) // 1000 for x in ("time", "end", "trip")
    )
    if (way := fields.get("mode")) not in WAYS:
        return None
    basis = fields.get("basis") if fields.get("basis") in get_args(Basis) else None
    distance_m, is_straight = as_number(fields.get("distancem")), fields.get("straight") is True
    leg = LegRow(start_s, end_s, way, distance_m, basis, is_straight, trip_s)
    return leg if leg.is_possible else None


def _position(lat: float | None, lon: float | None) -> Position | None:
    return (lat, lon) if lat is not None and lon is not None and is_position(lat, lon) else None


def _time_ms(value: object, at: Position | None, collector: Collector) -> int | None:
    time_ms = collector.clock.time_ms(value, *(at or (None, None)))
    return time_ms if time_ms and is_time(time_ms) else None


def _text(value: object) -> str | None:
    text = as_text(value)
    return text and text[:MAX_TEXT_LENGTH]
