"""Schedules: the rules that say on which days a routine is due."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import EPOCH_WEEKDAY

LAST = -1
SATURDAY = 5


class Kind(StrEnum):
    MOST_DAYS = "most_days"
    WEEKDAYS = "weekdays"
    WEEKENDS = "weekends"
    WEEKLY = "weekly"  # weekday
    FORTNIGHTLY = "fortnightly"  # weekday, phase (0 or 1)
    EVERY_N_DAYS = "every_n_days"  # period_days, phase
    MONTHLY_DATE = "monthly_date"  # day_of_month
    MONTHLY_WEEKDAY = "monthly_weekday"  # weekday, nth


class MonthDays(NamedTuple):
    date: np.ndarray  # from 1
    left: np.ndarray  # days after it in its month


def weekdays_of(days: np.ndarray) -> np.ndarray:
    return np.asarray((days + EPOCH_WEEKDAY) % 7)


def month_days(days: np.ndarray) -> MonthDays:
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    first, following = (
        month.astype("datetime64[D]").astype(np.int64) for month in (months, months + 1)
    )
    return MonthDays(days - first + 1, following - days - 1)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """Parameters that the kind does not use are None."""

    kind: Kind
    weekday: int | None = None  # Monday is 0
    period_days: int | None = None
    phase: int | None = None  # the remainder of whole days, or weeks, since 1970-01-01
    day_of_month: int | None = None  # or LAST
    nth: int | None = None  # 1 to 4, or LAST

    def due(self, days: np.ndarray) -> np.ndarray:
        """Which of the day numbers it names."""
        weekdays = weekdays_of(days)
        due = np.ones(len(days), bool) if self.weekday is None else weekdays == self.weekday
        match self.kind:
            case Kind.WEEKDAYS:
                due &= weekdays < SATURDAY
            case Kind.WEEKENDS:
                due &= weekdays >= SATURDAY
            case Kind.FORTNIGHTLY:
                due &= days // 7 % 2 == self.phase
            case Kind.EVERY_N_DAYS:
                due &= days % (self.period_days or 1) == self.phase
            case Kind.MONTHLY_DATE:
                date, left = month_days(days)
                due &= left == 0 if self.day_of_month == LAST else date == self.day_of_month
            case Kind.MONTHLY_WEEKDAY:
                date, left = month_days(days)
                due &= left < 7 if self.nth == LAST else (date + 6) // 7 == self.nth
        return due
