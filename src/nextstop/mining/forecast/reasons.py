"""Why an arrival is expected, in counts that the user can check."""

import numpy as np

from nextstop.core.local_time import WEEKDAYS, date_of
from nextstop.mining.forecast.chances import distances_m, freshness
from nextstop.mining.forecast.days_off import kept_holiday
from nextstop.mining.forecast.expected import Expected
from nextstop.mining.forecast.history import History
from nextstop.mining.forecast.signals import REGION_M
from nextstop.mining.forecast.time_of_day import AGREES_MINUTES, LEAST_DAYS
from nextstop.mining.routines import Pattern

RECENT_WEEKDAYS, RECENT_DAYS = 8, 14
THIN_DAYS = 14


def explains(routine: Pattern, arrival: Expected) -> bool:
    """Whether its routine's words fit an arrival, whose day may have a time of its own."""
    minute = arrival.time.hour * 60 + arrival.time.minute
    return not routine.punctual or abs(minute - routine.arrival_minute) <= AGREES_MINUTES


def visit_counts(history: History, arrival: Expected, today: int) -> list[str]:
    """Such as "on 6 of the last 8 Tuesdays with data". The most telling is first."""
    day, came = arrival.day, np.array(sorted(arrival.kept_on), np.int64)
    when = "" if arrival.is_main else "at about this time "
    if arrival.is_main and not arrival.is_outing:
        came = history.days[history.labels == arrival.label]
    seen = history.observed[history.observed < today]
    samples = {
        f"{WEEKDAYS[date_of(day).weekday()]}s": seen[(day - seen) % 7 == 0][-RECENT_WEEKDAYS:],
        "days": seen[-RECENT_DAYS:],
    }
    counts = [(int(np.isin(days, came).sum()), len(days), name) for name, days in samples.items()]
    counts.sort(key=lambda count: -count[0] / (count[1] + 1))
    found = [f"on {k} of the last {n} {name} with data" for k, n, name in counts if k and n > 1]
    last = [f"on {x.day} {x:%b %Y}" for x in map(date_of, came[-1:].tolist())]
    return [when + x for x in found or last]


def doubts(history: History, arrival: Expected, today: int) -> list[str]:
    """What makes the arrival less likely, or less sure, than its counts suggest."""
    label = arrival.label
    found, away_m = [], distances_m(history)[label]
    if away_m > REGION_M:
        found.append(f"You were last seen {away_m / 1000:,.0f} km away")
    if freshness(history, today) < 1:
        found.append(f"There has been no data for {today - history.observed[-1]} days")
    if holiday := kept_holiday(history.zones[label], arrival.day):
        found.append(f"It is a public holiday: {holiday}")
    came = len(np.unique(history.days[history.labels == label]))
    if (seen := max(int((history.observed < today).sum()), 1)) < THIN_DAYS:
        found.append(f"This rests on only {seen} {'day' if seen == 1 else 'days'} of data")
    elif came < LEAST_DAYS and not arrival.is_outing:
        found.append(f"You have been there on only {'one day' if came == 1 else 'two days'}")
    return found
