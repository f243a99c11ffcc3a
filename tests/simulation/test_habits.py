from datetime import date, timedelta

import pytest

from nextstop.simulation import Habit, HabitKind, Place

HERE = Place("here", "Here", "Gym", 0, 0)
THERE = Place("there", "There", "Bar", 400, 0)
MAY = [date(2025, 5, 1) + timedelta(days=n) for n in range(31)]  # begins on a Thursday


@pytest.mark.parametrize(
    ("kind", "when", "expected"),
    [
        (HabitKind.MOST_DAYS, {}, list(range(1, 32))),
        (HabitKind.WEEKDAYS, {}, [d for d in range(1, 32) if d % 7 not in (3, 4)]),
        (HabitKind.WEEKENDS, {}, [3, 4, 10, 11, 17, 18, 24, 25, 31]),
        (HabitKind.WEEKLY, {"weekday": 1}, [6, 13, 20, 27]),
        (HabitKind.FORTNIGHTLY, {"weekday": 5, "phase": 0}, [10, 24]),
        (HabitKind.FORTNIGHTLY, {"weekday": 5, "phase": 1}, [3, 17, 31]),
        (HabitKind.EVERY_N_DAYS, {"period_days": 10, "phase": 0}, [2, 12, 22]),
        (HabitKind.MONTHLY_DATE, {"day_of_month": 15}, [15]),
        (HabitKind.MONTHLY_WEEKDAY, {"weekday": 2, "nth": 1}, [7]),
        (HabitKind.MONTHLY_WEEKDAY, {"weekday": 3, "nth": 2}, [8]),
        (HabitKind.MONTHLY_WEEKDAY, {"weekday": 5, "nth": -1}, [31]),
    ],
)
def test_falls_on(kind, when, expected):
    habit = Habit(HERE, kind, 600, 30, 0.9, **when)
    assert [day.day for day in MAY if habit.falls_on(day)] == expected


@pytest.mark.parametrize(
    ("weekday", "minute", "clash"),
    [(1, 630, True), (1, 665, True), (1, 670, False), (5, 630, False)],
)
def test_a_clash_needs_a_shared_day_and_allows_for_travel(weekday, minute, clash):
    first = Habit(HERE, HabitKind.WEEKDAYS, 600, 60, 0.9)
    second = Habit(THERE, HabitKind.WEEKLY, minute, 30, 0.9, weekday=weekday)
    assert first.clashes_with(second) == second.clashes_with(first) == clash
