"""A forecast as an iCalendar file."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, date, timedelta

from nextstop.core.calendars import Text, calendar_of
from nextstop.core.records.habits import Arrival
from nextstop.core.text import one_line
from nextstop.mining.areas import area_title

DEFAULT_MINUTES = 60


def as_calendar(arrivals: Sequence[Arrival]) -> bytes:
    events, taken = [], Counter[str]()
    for number, arrival in enumerate(arrivals):
        lines = [f"{arrival.description} ({arrival.probability:.0%} likely)."]
        if arrival.time_known:
            lines.append(f"Usually between {arrival.earliest:%H:%M} and {arrival.latest:%H:%M}.")
        lines += [f"{reason}." for reason in arrival.reasons[1:]]
        if names := [place.name or place.label or place.place_id for place in arrival.places]:
            lines.append(f"Near it: {', '.join(names)}.")
        # The same id for the same part of a day, so that importing again updates the event.
        part = f"{arrival.place_kind or ''}{arrival.time.hour // 3 if arrival.time_known else ''}"
        uid = f"{arrival.area_id}-{arrival.time:%Y%m%d}-{part or 'day'}"
        taken[uid] += 1
        start, end = _span(arrival, arrivals[number + 1 :])
        fields = {
            "uid": f"{uid}{'+' * (taken[uid] - 1)}@nextstop",
            "dtstart": start,
            "dtend": end,
            "summary": Text(area_title(one_line(arrival.area_name))),
            "description": Text("\n".join(map(one_line, lines))),
            "geo": (arrival.lat, arrival.lon),
            "status": "TENTATIVE",
            "transp": "TRANSPARENT",
        }
        events.append(fields)
    return calendar_of("forecast", events)


def _span(arrival: Arrival, later: Sequence[Arrival]) -> tuple[date, date]:
    """An arrival with no time is an all-day event."""
    if not arrival.time_known:
        return arrival.time.date(), arrival.time.date() + timedelta(days=1)
    start = arrival.time.astimezone(UTC)
    if arrival.stay_minutes:
        return start, start + timedelta(minutes=arrival.stay_minutes)
    end = start + timedelta(minutes=DEFAULT_MINUTES)
    return start, min(end, next((x.time.astimezone(UTC) for x in later if x.time_known), end))
