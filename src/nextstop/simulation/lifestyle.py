"""Gives each person their habits."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from nextstop.simulation.categories import PARK
from nextstop.simulation.habits import LAST, Habit, HabitKind
from nextstop.simulation.places import Place

HABIT_SPACING_M = 305
WORK_MINUTES = 480
COFFEE_MINUTES = 25


class Lifestyle:
    """One person's habits, kept apart from each other in place and in time."""

    def __init__(self, home: Place, places: Sequence[Place], taste: np.ndarray, rng: Random):
        self.habits: list[Habit] = []
        self._home, self._rng = home, rng
        self._liking = list(zip(places, taste.tolist(), strict=True))

    def add_working_day(self, office: Place, start_minute: int, coffee: bool) -> None:
        home_minute = start_minute + WORK_MINUTES + math.ceil(office.travel_minutes(self._home))
        self._keep(self._habit(office, HabitKind.WEEKDAYS, start_minute, WORK_MINUTES))
        self._keep(self._habit(self._home, HabitKind.MOST_DAYS, home_minute, 30))
        if coffee and (cafe := self._pick("Café")):
            minute = start_minute - math.ceil(cafe.travel_minutes(office)) - COFFEE_MINUTES
            self._keep(self._habit(cafe, HabitKind.WEEKDAYS, minute, COFFEE_MINUTES))

    def add_free_day(self) -> None:
        self._keep(self._habit(self._home, HabitKind.MOST_DAYS, self._around(16, 30), 30))
        self._add("Café", HabitKind.MOST_DAYS, self._around(8, 0), 35)

    def add_story(self) -> None:
        """The pastimes of the demo's main character: one of each kind."""
        self._add("Gym", HabitKind.WEEKLY, 18 * 60 + 30, 60, weekday=1)
        self._add("Market", HabitKind.FORTNIGHTLY, 11 * 60, 50, weekday=5, phase=0)
        self._add("Bookstore", HabitKind.MONTHLY_WEEKDAY, 19 * 60, 75, weekday=3, nth=LAST)
        self._add("Restaurant", HabitKind.MONTHLY_DATE, 20 * 60 + 45, 80, day_of_month=15)
        self._add(PARK, HabitKind.EVERY_N_DAYS, 6 * 60 + 30, 35, period_days=3, phase=0)
        self._add("Bakery", HabitKind.WEEKENDS, 9 * 60, 25)
        self.habits = [replace(habit, probability=0.95) for habit in self.habits]

    def add_pastimes(self) -> None:
        rng, add, around = self._rng, self._add, self._around
        first, second, third = rng.sample(range(5), 3)
        category = rng.choice(("Gym", "Grocery Store", "Bar", "Pizza Place"))
        add(category, HabitKind.WEEKLY, around(19, 0), 60, weekday=first)
        if rng.random() < 0.4:
            add(rng.choice((PARK, "Bakery")), HabitKind.WEEKENDS, around(9, 45), 40)
        if rng.random() < 0.3:
            add("Grocery Store", HabitKind.WEEKLY, around(12, 0), 40, weekday=rng.choice((5, 6)))
        if rng.random() < 0.4:
            category, phase = rng.choice(("Library", "Noodle House")), rng.randrange(2)
            add(category, HabitKind.FORTNIGHTLY, around(19, 0), 50, weekday=second, phase=phase)
        if rng.random() < 0.3:
            category, period = rng.choice((PARK, "Gym")), rng.randint(3, 6)
            cycle = {"period_days": period, "phase": rng.randrange(period)}
            add(category, HabitKind.EVERY_N_DAYS, 6 * 60 + 15, 35, **cycle)
        if rng.random() < 0.3:
            category, nth = rng.choice(("Music Venue", "Cinema")), rng.choice((1, 2, 3, LAST))
            add(category, HabitKind.MONTHLY_WEEKDAY, around(19, 30), 100, weekday=third, nth=nth)
        if rng.random() < 0.3:
            add("Restaurant", HabitKind.MONTHLY_DATE, 21 * 60, 70, day_of_month=rng.randint(1, 28))

    def _add(self, category: str, kind: HabitKind, minute: int, stay: int, **when: int) -> None:
        if place := self._pick(category):
            self._keep(self._habit(place, kind, minute, stay, **when))

    def _habit(self, place: Place, kind: HabitKind, minute: int, stay: int, **when: int) -> Habit:
        return Habit(place, kind, minute, stay, round(self._rng.uniform(0.8, 0.95), 2), **when)

    def _keep(self, habit: Habit) -> None:
        if not any(habit.clashes_with(other) for other in self.habits):
            self.habits.append(habit)

    def _pick(self, category: str) -> Place | None:
        """A liked place, more likely near home, and well away from the other habits."""
        options = {
            place: liking * place.popularity * math.exp(-place.distance_m(self._home) / 800)
            for place, liking in self._liking
            if place.category == category
            and all(place.distance_m(habit.place) >= HABIT_SPACING_M for habit in self.habits)
        }
        return self._rng.choices(list(options), list(options.values()))[0] if options else None

    def _around(self, hour: int, minute: int) -> int:
        return hour * 60 + minute + self._rng.choice((-30, -15, 0, 15, 30))
