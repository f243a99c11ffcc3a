"""Public holidays that change people's days, and what they leave of a habit."""

from functools import lru_cache

import numpy as np

from nextstop.core.local_time import country_of, is_day_off, national_holiday
from nextstop.mining.forecast.history import History

# Many people work on these. Check-ins at workplaces do not fall at all on the first two.
WORKED = {"US": ("Columbus", "Veterans", "Martin Luther King", "Washington", "Juneteenth")}
RECENT_DAYS_OFF, RECENT_HOLIDAYS = 16, 6
UNUSUAL = 0.1  # the chance of a first visit on a holiday


@lru_cache(maxsize=65_536)
def kept_holiday(zone: str, day: int) -> str | None:
    """Its name, if most people have the day off for it."""
    name = national_holiday(zone, day)
    worked = WORKED.get(country_of(zone) or "", ())
    return None if name is None or name.startswith(worked) else name


def are_holidays(zone: str, days: np.ndarray) -> np.ndarray:
    return np.array([kept_holiday(zone, day) is not None for day in days.tolist()], bool)


def holiday_limits(past: History, areas: np.ndarray, zone: str) -> np.ndarray:
    """The most that each area's chance can be on a holiday: as on days off, or on past holidays."""
    seen = past.observed[-400:]
    is_holiday = are_holidays(zone, seen)
    is_weekend = np.array(
        [is_day_off(zone, x) and not national_holiday(zone, x) for x in seen.tolist()], bool
    )
    limits = np.zeros(len(areas))
    for days in seen[is_weekend][-RECENT_DAYS_OFF:], seen[is_holiday][-RECENT_HOLIDAYS:]:
        came = past.arrivals_on(days)[areas].sum(axis=1)
        limits = np.maximum(limits, (came + UNUSUAL) / (len(days) + 1))
    return limits
