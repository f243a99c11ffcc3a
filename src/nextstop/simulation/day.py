"""Plans one person's day: the habits that they keep, with outings in the time left over."""

from collections.abc import Sequence
from datetime import date
from random import Random
from typing import NamedTuple

from nextstop.simulation.categories import CATEGORIES, FOLLOWED_BY, LUNCH, OFFICE
from nextstop.simulation.habits import Habit
from nextstop.simulation.places import Place
from nextstop.simulation.tastes import Chooser

MIN_STAY_MINUTES = 16  # a quarter of an hour, with room for rounding to seconds
OUTING_REACH_M = 1500
WALK_REACH_M = 250
# Free time kept on each side of an outing, enough to go home in between.
MARGIN_MINUTES = 60


class Stop(NamedTuple):
    """A planned visit, in minutes after local midnight."""

    arrival: float
    departure: float
    place: Place


class Planner:
    def __init__(self, home: Place, habits: Sequence[Habit], chooser: Chooser, rng: Random):
        self._home, self._habits, self._chooser, self._rng = home, habits, chooser, rng
        self._sociability = rng.uniform(0.7, 1.3)

    def plan(self, day: date) -> list[Stop]:
        """The day's stops in order. The gaps between them are spent at home."""
        rng = self._rng
        stops = self._kept_habits(day)
        work = next((stop for stop in stops if stop.place.category == OFFICE), None)
        homecoming = next((stop for stop in stops if stop.place is self._home), None)
        if work:
            if not homecoming:  # what keeps them from getting home at the usual time
                self._insert(stops, self._go_on(work, OUTING_REACH_M), margin=0)
            if rng.random() < 0.35:
                stops.remove(work)
                stops += self._with_lunch(work)
        else:
            if homecoming:  # to come home at the usual time they have to be out before it
                self._insert(stops, self._outing_before(homecoming), margin=0)
            if rng.random() < 0.6 * self._sociability:
                self._insert(stops, self._outing(rng.uniform(10, 14) * 60), MARGIN_MINUTES)
        if rng.random() < (0.6 if day.weekday() in (4, 5) else 0.3) * self._sociability:
            self._insert(stops, self._outing(rng.uniform(18.5, 20.5) * 60), MARGIN_MINUTES)
        return sorted(stops, key=lambda stop: stop.arrival)

    def _kept_habits(self, day: date) -> list[Stop]:
        # Most of the lateness is shared by the whole day, so that close habits still fit.
        late_minutes = self._rng.triangular(-15, 15)
        stops = []
        for habit in self._habits:
            if habit.falls_on(day) and self._rng.random() < habit.probability:
                arrival = habit.arrival_minute + late_minutes + self._rng.uniform(-4, 4)
                stops.append(Stop(arrival, arrival + habit.stay_minutes, habit.place))
        return stops

    def _with_lunch(self, work: Stop) -> list[Stop]:
        leave = self._rng.uniform(11.75, 13.25) * 60
        place = self._chooser.choose(work.place, leave, WALK_REACH_M, LUNCH)
        if place is None:
            return [work]
        travel = work.place.travel_minutes(place)
        lunch = Stop(leave + travel, leave + travel + self._rng.uniform(25, 45), place)
        back = lunch.departure + travel
        return [work._replace(departure=leave), lunch, work._replace(arrival=back)]

    def _outing(self, minute: float) -> list[Stop]:
        place = self._chooser.choose(self._home, minute, OUTING_REACH_M)
        if place is None:
            return []
        stop = Stop(minute, minute + self._stay_minutes(place), place)
        if place.category in FOLLOWED_BY and self._rng.random() < 0.6:
            return [stop, *self._go_on(stop, WALK_REACH_M, FOLLOWED_BY[place.category])]
        return [stop]

    def _outing_before(self, homecoming: Stop) -> list[Stop]:
        stops = self._outing(homecoming.arrival - 75)
        if not stops:
            return []
        last = stops[-1]
        shift = homecoming.arrival - last.place.travel_minutes(self._home) - last.departure
        return [Stop(s.arrival + shift, s.departure + shift, s.place) for s in stops]

    def _go_on(self, after: Stop, reach_m: float, *categories: str) -> list[Stop]:
        place = self._chooser.choose(after.place, after.departure, reach_m, categories)
        if place is None:
            return []
        arrival = after.departure + after.place.travel_minutes(place)
        return [Stop(arrival, arrival + self._stay_minutes(place), place)]

    def _stay_minutes(self, place: Place) -> float:
        usual = CATEGORIES[place.category].stay_minutes
        return max(MIN_STAY_MINUTES, usual * self._rng.uniform(0.75, 1.25))

    def _insert(self, stops: list[Stop], outing: list[Stop], margin: float) -> None:
        """Add the outing if it fits whole: habits come first."""
        if all(self._apart(new, old, margin) for new in outing for old in stops):
            stops += outing

    def _apart(self, new: Stop, old: Stop, margin: float) -> bool:
        gap = max(new.arrival - old.departure, old.arrival - new.departure)
        travel = new.place.travel_minutes(old.place) - 1e-6  # back-to-back stops fit exactly
        return gap >= (travel if old.place is self._home else max(travel, margin))
