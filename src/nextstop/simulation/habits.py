"""Habits: the ground truth that mined routines are checked against."""

from dataclasses import dataclass
from datetime import date, timedelta
from enum import StrEnum

from nextstop.core.local_time import EPOCH
from nextstop.simulation.places import Place

LAST = -1


class HabitKind(StrEnum):
    MOST_DAYS = "most_days"
    WEEKDAYS = "weekdays"
    WEEKENDS = "weekends"
    WEEKLY = "weekly"  # weekday
    FORTNIGHTLY = "fortnightly"  # weekday, phase (0 or 1)
    EVERY_N_DAYS = "every_n_days"  # period_days, phase
    MONTHLY_DATE = "monthly_date"  # day_of_month
    MONTHLY_WEEKDAY = "monthly_weekday"  # weekday, nth


@dataclass(frozen=True, slots=True)
class Habit:
    """A recurring visit. Parameters that its kind does not use are None."""

    place: Place
    kind: HabitKind
    arrival_minute: int  # after local midnight
    stay_minutes: int  # at home, the least: the stay lasts until there is somewhere else to be
    probability: float  # of keeping it on a day when it falls
    weekday: int | None = None  # Monday is 0
    period_days: int | None = None
    phase: int | None = None  # the remainder of whole days, or weeks, since 1970-01-01
    day_of_month: int | None = None
    nth: int | None = None  # 1 to 4, or -1 for the last

    def falls_on(self, day: date) -> bool:
        """Whether it is due on a local date. Public holidays make no difference."""
        if day.weekday() not in self.possible_weekdays:
            return False
        match self.kind:
            case HabitKind.FORTNIGHTLY:
                return (day - EPOCH).days // 7 % 2 == self.phase
            case HabitKind.EVERY_N_DAYS:
                return (day - EPOCH).days % (self.period_days or 1) == self.phase
            case HabitKind.MONTHLY_DATE:
                return day.day == self.day_of_month
            case HabitKind.MONTHLY_WEEKDAY if self.nth == LAST:
                return (day + timedelta(days=7)).month != day.month
            case HabitKind.MONTHLY_WEEKDAY:
                return (day.day + 6) // 7 == self.nth
            case _:
                return True

    @property
    def possible_weekdays(self) -> range:
        if self.weekday is not None:
            return range(self.weekday, self.weekday + 1)
        if self.kind is HabitKind.WEEKDAYS:
            return range(5)
        return range(5, 7) if self.kind is HabitKind.WEEKENDS else range(7)

    def clashes_with(self, other: "Habit") -> bool:
        """Whether the two could fall on one day with too little time to keep both."""
        if set(self.possible_weekdays).isdisjoint(other.possible_weekdays):
            return False
        first, second = sorted((self, other), key=lambda habit: habit.arrival_minute)
        free_minutes = second.arrival_minute - first.arrival_minute - first.stay_minutes
        return free_minutes < first.place.travel_minutes(second.place)
