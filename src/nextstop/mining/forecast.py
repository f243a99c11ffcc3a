"""From one user's presences to routines, and from routines to coming arrivals."""

from collections.abc import Iterator
from datetime import datetime, time
from zoneinfo import ZoneInfo

import numpy as np

from nextstop.core.local_time import DAY_S, date_of
from nextstop.mining.routines import Arrivals, Pattern, find_routines, observed_days

# With no data for this long, nobody knows whether a routine goes on.
STALE_AFTER_DAYS = 90


def local_days(presences: np.ndarray) -> np.ndarray:
    return np.asarray((presences["start_s"] + presences["offset_s"]) // DAY_S)


def routines_by_area(
    presences: np.ndarray, labels: np.ndarray, tracked_days: np.ndarray
) -> tuple[list[tuple[int, Pattern]], np.ndarray]:
    """Each routine with its area's label, and the observed days. Presences are in time order."""
    observed = observed_days(tracked_days, np.unique(local_days(presences)))
    found = []
    for label in np.flatnonzero(np.bincount(labels) > 2).tolist():
        here = presences[labels == label]
        stay_s = np.where(here["end_s"] > here["start_s"], here["end_s"] - here["start_s"], np.nan)
        arrivals = Arrivals(here["start_s"] + here["offset_s"], stay_s)
        found += [(label, pattern) for pattern in find_routines(arrivals, observed)]
    return found, observed


def coming(
    pattern: Pattern, zone: str, now_s: int, until_s: int, last_observed_day: int
) -> Iterator[datetime]:
    """The arrivals that a routine predicts after `now_s`, by the clocks of its area."""
    today = now_s // DAY_S
    if pattern.ended or today - last_observed_day > STALE_AFTER_DAYS:
        return
    clock = time(*divmod(pattern.arrival_minute % 1440, 60), tzinfo=ZoneInfo(zone))
    for day in range(today - 1, until_s // DAY_S + 2):
        if pattern.falls_on(day):
            moment = datetime.combine(date_of(day), clock)
            if now_s < moment.timestamp() <= until_s:
                yield moment
