"""A forecast as an iCalendar file."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta
from itertools import zip_longest

from icalendar import Calendar, Event, Timezone, TimezoneStandard, vText

from nextstop.core.local_time import EPOCH
from nextstop.core.records.habits import Arrival
from nextstop.core.text import one_line
from nextstop.mining.areas import area_title

DEFAULT_MINUTES = 60
ESCAPES = str.maketrans({"\\": "\\\\", ";": "\\;", ",": "\\,", "\n": "\\n"})  # RFC 5545, 3.3.11


class _Text(vText):
    """The library's own escaping turns a backslash and an N into a line break."""

    def to_ical(self) -> bytes:
        return self.translate(ESCAPES).encode()


def as_calendar(arrivals: Sequence[Arrival]) -> bytes:
    calendar = Calendar()
    calendar.add("prodid", "-//nextstop//forecast//EN")
    calendar.add("version", "2.0")
    if not arrivals:
        calendar.add_component(_utc())
    for arrival, following in zip_longest(arrivals, arrivals[1:]):
        start = arrival.time.astimezone(UTC)
        end = start + timedelta(minutes=arrival.stay_minutes or DEFAULT_MINUTES)
        lines = [
            f"{arrival.description} ({arrival.probability:.0%} likely).",
            f"Usually between {arrival.earliest:%H:%M} and {arrival.latest:%H:%M}.",
        ]
        if names := [place.name or place.label or place.place_id for place in arrival.places]:
            lines.append(f"Near it: {', '.join(names)}.")
        fields = {
            # The same id for the same part of a day, so that importing again updates the event.
            "uid": f"{arrival.area_id}-{arrival.time:%Y%m%d}-{arrival.time.hour // 3}@nextstop",
            "dtstamp": datetime.now(UTC),
            "dtstart": start,
            "dtend": min(end, following.time.astimezone(UTC)) if following else end,
            "summary": _Text(area_title(one_line(arrival.area_name))),
            "description": _Text("\n".join(map(one_line, lines))),
            "geo": (arrival.lat, arrival.lon),
            "status": "TENTATIVE",
            "transp": "TRANSPARENT",
            "class": "PRIVATE",
        }
        event = Event()
        for name, value in fields.items():
            event.add(name, value)
        calendar.add_component(event)
    return bytes(calendar.to_ical())


def _utc() -> Timezone:
    """A calendar must hold a component (RFC 5545, 3.6), and a time zone adds no entry."""
    zone, rule = Timezone(), TimezoneStandard()
    zone.add("tzid", "UTC")
    rule.add("dtstart", datetime.combine(EPOCH, time()))
    rule.add("tzoffsetfrom", timedelta(0))
    rule.add("tzoffsetto", timedelta(0))
    zone.add_component(rule)
    return zone
