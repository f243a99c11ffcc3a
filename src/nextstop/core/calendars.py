"""Writing iCalendar files. It is slow to import."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from icalendar import Calendar, Event, Timezone, TimezoneStandard, vText

from nextstop.core.local_time import EPOCH
from nextstop.core.records.guide import PlannedStop
from nextstop.core.records.plans import SavedStop
from nextstop.core.text import one_line

ESCAPES = str.maketrans({"\\": "\\\\", ";": "\\;", ",": "\\,", "\n": "\\n"})  # RFC 5545, 3.3.11


class Text(vText):
    """The library's own escaping turns a backslash and an N into a line break."""

    def to_ical(self) -> bytes:
        return self.translate(ESCAPES).encode()


def calendar_of(product: str, events: Iterable[Mapping[str, Any]]) -> bytes:
    calendar = Calendar()
    calendar.add("prodid", f"-//nextstop//{product}//EN")
    calendar.add("version", "2.0")
    for fields in events:
        event = Event()
        for name, value in {"dtstamp": datetime.now(UTC), "class": "PRIVATE", **fields}.items():
            event.add(name, value)
        calendar.add_component(event)
    if not calendar.subcomponents:
        calendar.add_component(_utc())
    return bytes(calendar.to_ical())


def plan_as_calendar(user: str, stops: Sequence[PlannedStop | SavedStop], name: str = "") -> bytes:
    # The same ids after a stop is swapped, so that importing again updates the events.
    start = stops[0].time.astimezone(UTC).isoformat() if stops else ""
    uid = uuid5(NAMESPACE_URL, f"nextstop:plan/{start}/{user}")
    events = ({"uid": f"{uid}-{i}@nextstop"} | _event(x, name) for i, x in enumerate(stops))
    return calendar_of("plan", events)


def _event(stop: PlannedStop | SavedStop, plan_name: str) -> dict[str, Any]:
    place, start = stop.place, stop.time.astimezone(UTC)
    title = place.name or place.label or "A stop"
    if isinstance(stop, SavedStop) and stop.place.closed:
        hours = "It has closed for good."
    elif place.open_until:
        hours = f"Open until {place.open_until:%a %H:%M}."
    else:
        hours = {True: "Open.", False: "Shut, by its hours.", None: "Hours unknown."}[place.is_open]
    lines = (
        plan_name,
        place.label,
        hours,
        place.holiday and f"Its hours may differ on {place.holiday}.",
        stop.travel_minutes and f"About {stop.travel_minutes} minutes from the stop before.",
        place.website,
    )
    return {
        "dtstart": start,
        "dtend": start + timedelta(minutes=stop.stay_minutes),
        "summary": Text(one_line(title)),
        "description": Text("\n".join(one_line(x) for x in lines if x)),
        "location": Text(one_line(f"{title}, {place.address}" if place.address else title)),
        "geo": (place.lat, place.lon),
    }


def _utc() -> Timezone:
    """A calendar must hold a component (RFC 5545, 3.6), and a time zone adds no entry."""
    zone, rule = Timezone(), TimezoneStandard()
    zone.add("tzid", "UTC")
    rule.add("dtstart", datetime.combine(EPOCH, time()))
    rule.add("tzoffsetfrom", timedelta(0))
    rule.add("tzoffsetto", timedelta(0))
    zone.add_component(rule)
    return zone
