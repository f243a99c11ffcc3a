"""A routine without its area, and how to say it."""

from dataclasses import dataclass

import numpy as np

from nextstop.core.local_time import WEEKDAYS
from nextstop.mining.routines.schedule import LAST, Kind, Schedule
from nextstop.mining.routines.timing import DAY_MINUTES

_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", LAST: "last"}


@dataclass(frozen=True, kw_only=True)
class Pattern(Schedule):
    arrival_minute: int  # after local midnight
    stay_minutes: int | None
    probability: float  # of an arrival on a coming due day
    first_day: int  # the local days of its first and last hits
    last_day: int
    ended: bool  # as of the last observed day
    hits: int
    chances: int  # observed due days while it was active
    punctual: bool = True  # most arrivals are near `arrival_minute`
    part_of_day: str | None = None  # such as "in the evening", where most arrivals share one
    after_midnight: bool = False  # it falls in the small hours after the day that it names

    def falls_on(self, day: int) -> bool:
        """Whether an arrival is due on a local day number, regardless of the routine's span."""
        return bool(self.due(np.array([day - self.after_midnight]))[0])

    def days_from(self, first: int, last: int) -> list[int]:
        """Those of the days, both ends included, that it falls on."""
        days = np.arange(first, last + 1)
        return list(days[self.due(days - self.after_midnight)].tolist())

    def describe(self) -> str:
        """Plain words without the area, such as "most Tuesdays around 18:30"."""
        if self.punctual:
            hour, minute = divmod(round(self.arrival_minute / 5) * 5 % DAY_MINUTES, 60)
            night = " at night" if self.after_midnight else ""
            return f"{self._days()}{night} around {hour:02}:{minute:02}"
        return f"{self._days()}, {self.part_of_day}" if self.part_of_day else self._days()

    def _days(self) -> str:
        mostly = 2 * self.hits > self.chances
        share, sometimes = ("most", "") if mostly else ("some", "sometimes ")
        weekday = WEEKDAYS[self.weekday or 0]
        match self.kind:
            case Kind.MOST_DAYS:
                return f"{share} days"
            case Kind.WEEKDAYS | Kind.WEEKENDS:
                return f"{share} {self.kind}"
            case Kind.WEEKLY:
                return f"{share} {weekday}s"
            case Kind.FORTNIGHTLY:
                return f"{sometimes}every other {weekday}"
            case Kind.EVERY_N_DAYS:
                return f"{sometimes}every {self.period_days} days"
            case Kind.MONTHLY_DATE:
                return f"{sometimes}on the {_ordinal(self.day_of_month or LAST)} of the month"
            case _:
                return f"{sometimes}on the {_NTH[self.nth or LAST]} {weekday} of the month"


def _ordinal(date: int) -> str:
    if date == LAST:
        return "last day"
    suffixes = {} if 11 <= date <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{date}{suffixes.get(date % 10, 'th')}"
