"""A forecast as an iCalendar file."""

from collections.abc import Sequence
from datetime import UTC, timedelta
from itertools import zip_longest

from nextstop.core.calendars import Text, calendar_of
from nextstop.core.records.habits import Arrival
from nextstop.core.text import one_line
from nextstop.mining.areas import area_title

DEFAULT_MINUTES = 60


def as_calendar(arrivals: Sequence[Arrival]) -> bytes:
    events = []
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
            "dtstart": start,
            "dtend": min(end, following.time.astimezone(UTC)) if following else end,
            "summary": Text(area_title(one_line(arrival.area_name))),
            "description": Text("\n".join(map(one_line, lines))),
            "geo": (arrival.lat, arrival.lon),
            "status": "TENTATIVE",
            "transp": "TRANSPARENT",
        }
        events.append(fields)
    return calendar_of("forecast", events)
