"""An outing: a place for each stop in turn, each open on arrival and near the one before."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.local_time import HOUR_S
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.records.trips import Mode
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.stop_fit import Fit, Stop, fame_of
from nextstop.models.discovery.stop_times import (
    END_OF_NIGHT,
    Meal,
    day_at,
    hour_at,
    mealtime,
    moment_s,
)

LEG_LIMITS_M = 1500.0, 5000.0, 25_000.0  # the next is tried only if nothing is open within the last
WALK_M_PER_MINUTE, RIDE_M_PER_MINUTE, BOARDING_MINUTES = 60, 300, 15  # as the crow flies
USUAL_TRAVEL_MINUTES = 10
WAITS_MINUTES = 30, 60, 90  # for a place to open
LINGER_MINUTES = 30  # a shorter gap than this is spent at the stop before
EARLY_DINNER_S = (
    90 * 60
)  # how long before a show it begins, and the most that it is brought forward
CHOICES, BEAM, CONSIDERED = 4, 4, 30
# Costs are in logits, as the scores are.
COST_PER_KM, COST_OF_WIDENING, COST_PER_HOUR_WAITED = 1.0, 3.0, 1.0
WORTH_OF_SAVED = 6.0
WORTH_OF_FAME = 0.14  # times its square, so a great sight counts far more than a noted restaurant
# For a straight line in metres, the user's own mode and minutes, if their trips tell.
OwnWay = Callable[[float], tuple[Mode, float] | None]


class Setting(NamedTuple):
    places: Catalogue
    zone: str
    start_s: int
    is_start_fixed: bool  # or else it is only the earliest
    origin: Position | None
    radius_m: float | None
    saved: frozenset[int]
    own_way: OwnWay


class Leg(NamedTuple):
    stop: Stop
    guide: Guide | None  # that chose the place
    ranked_at_s: int
    place: int
    arrival_s: int
    travel_minutes: int
    stay_minutes: int
    cost: float

    @property
    def departure_s(self) -> int:
        return self.arrival_s + 60 * self.stay_minutes

    def free_minutes(self, last: "Leg | None") -> int:
        return (self.arrival_s - last.departure_s) // 60 - self.travel_minutes if last else 0


class NoPlaceError(Exception):
    def __init__(self, number: int, arrival_s: int, is_too_soon: bool) -> None:
        self.number, self.arrival_s, self.is_too_soon = number, arrival_s, is_too_soon


def outing(setting: Setting, stops: Sequence[Stop]) -> list[Leg]:
    """A beam search, so that a fine first stop with nothing round it gives way to a good one."""
    plans: list[list[Leg]] = [[]]
    for number, stop in enumerate(stops):
        steps = [_Step(setting, stops, number, plan) for plan in plans]
        if longer := [plan for step in steps for plan in step.onward()]:
            plans = sorted(longer, key=lambda plan: sum(leg.cost for leg in plan))[:BEAM]
        elif not stop.is_optional or (number == len(stops) - 1 and not plans[0]):
            raise NoPlaceError(number, steps[0].due_s, steps[0].is_too_soon())
    return plans[0]


class _Try(NamedTuple):
    limit_m: float | None
    from_s: int  # the earliest arrival
    cost: float
    is_for_windows: bool = False  # only for such as theatres and museums, whose time it waits for
    around: Position | None = None


class _Step:
    """The ways in which one plan can go on to its next stop."""

    def __init__(
        self, setting: Setting, stops: Sequence[Stop], number: int, plan: list[Leg]
    ) -> None:
        self._setting, self._stops, self._number, self._plan = setting, stops, number, plan
        self._stop, self._places, self._zone = stops[number], setting.places, setting.zone
        self._fit = Fit(setting.places, setting.zone)
        self._origin = self._places.position(plan[-1].place) if plan else setting.origin
        self._leaving_s = plan[-1].departure_s if plan else setting.start_s
        soonest_s = self._leaving_s + 60 * USUAL_TRAVEL_MINUTES * bool(plan)
        self._from_s = self._stop.at_s or max(self._stop.from_s, self._meal_s(soonest_s))
        self.due_s = self._stop.at_s or max(self._from_s, soonest_s)
        self._kept = [x.kept for x in stops if x.kept is not None]
        self._taken = {*self._kept, *(leg.place for leg in plan)}

    def onward(self) -> list[list[Leg]]:
        for attempt in self._tries():
            # A ranking is for one moment, and a place may open while the user is on the way.
            most = travel(self._setting.own_way, attempt.limit_m or 0)[1]
            guesses = [USUAL_TRAVEL_MINUTES, *range(5, most + 1, 5)] if self._plan else [0]
            times_s = [max(attempt.from_s, self._leaving_s + 60 * x) for x in guesses]
            for at_s in dict.fromkeys([self._stop.at_s] if self._stop.at_s else times_s):
                if legs := self._best_legs(attempt, at_s):
                    return [self._with(leg) for leg in legs]
        return []

    def is_too_soon(self) -> bool:
        """Whether the stops before leave no time to reach this one by its own time."""
        at_s = self._stop.at_s
        return at_s is not None and self._soonest_leaving_s() + 300 * bool(self._plan) > at_s

    def _soonest_leaving_s(self) -> int:
        if not self._plan:
            return 0
        last = self._plan[-1]
        return last.arrival_s + 60 * min(
            last.stay_minutes, self._fit.custom(last.place).shortest_minutes
        )

    def _meal_s(self, soonest_s: int) -> int:
        """Its earliest time, or 0. Any place to eat is a meal, unless the outing begins there."""
        stop, zone = self._stop, self._zone
        day, hour = day_at(zone, soonest_s), hour_at(zone, soonest_s)
        is_wanted = stop.meal or (stop.is_food and self._plan)
        if not is_wanted or (self._plan and hour < END_OF_NIGHT):
            return 0
        meals: list[Meal] = [stop.meal] if stop.meal else ["lunch", "dinner"]
        eaten = [x.arrival_s for x in self._plan if x.stop.is_food]
        if not (stop.meal or eaten) and stop.is_broad and hour < mealtime("brunch", zone).earliest:
            return 0  # it is breakfast
        for meal in meals:
            window = mealtime(meal, zone)
            best_s = moment_s(zone, day, window.best)
            has_had_it = not stop.meal and eaten and eaten[-1] >= best_s - HOUR_S
            if hour <= window.latest and not has_had_it:
                usual_s = moment_s(zone, day, window.earliest) if window.holds(hour) else best_s
                for then in self._stops[self._number + 1 :][:1] if meal == "dinner" else ():
                    if by_s := self._deadline_s(then, day):
                        return min(usual_s, max(by_s, usual_s) - EARLY_DINNER_S)
                return usual_s
        return 0

    def _deadline_s(self, stop: Stop, day: int) -> int:
        """By when to be at a later stop, or 0."""
        hour = mealtime(stop.meal, self._zone).latest if stop.meal else stop.show_hour
        return stop.at_s or (moment_s(self._zone, day, hour) if hour else 0)

    def _tries(self) -> Iterator[_Try]:
        setting, stop = self._setting, self._stop
        limits: list[float | None] = [None]
        if stop.kept is None and (self._origin or stop.around):
            limits = list(LEG_LIMITS_M[: 2 if stop.is_optional and self._plan else None])
        if setting.radius_m and limits != [None]:
            most_m = setting.radius_m * (2 if self._plan else 1)
            limits = list(dict.fromkeys(min(x or most_m, most_m) for x in limits))
        near, *wider = (_Try(x, self._from_s, COST_OF_WIDENING * i) for i, x in enumerate(limits))
        if setting.radius_m and setting.origin and stop.kept is None:
            cost = COST_OF_WIDENING * len(limits)
            wider.append(_Try(setting.radius_m, self._from_s, cost, around=setting.origin))
        yield near
        is_fixed = not self._plan and setting.is_start_fixed and not (stop.meal or stop.is_optional)
        for minutes in () if stop.at_s or is_fixed else WAITS_MINUTES:
            from_s = (self.due_s + 60 * minutes) // 1800 * 1800  # places open on the half hour
            yield near._replace(from_s=from_s, cost=COST_PER_HOUR_WAITED * minutes / 60)
        # A kind has other places to offer, but whoever asks for a theatre would rather wait.
        later = list(self._later([near, *wider]))
        yield from wider + later if stop.is_broad else later + wider

    def _later(self, tries: Sequence[_Try]) -> Iterator[_Try]:
        if self._stop.at_s or self._stop.is_optional:
            return
        days = 1 if self._plan or self._setting.is_start_fixed else 2
        today = day_at(self._zone, self.due_s)
        for day in range(today, today + days):
            for from_s in (moment_s(self._zone, day, hour) for hour in (10, 19, 22)):
                for each in tries if from_s > self.due_s else ():
                    cost = each.cost + COST_PER_HOUR_WAITED * (from_s - self.due_s) / HOUR_S
                    yield each._replace(from_s=from_s, cost=cost, is_for_windows=True)

    def _best_legs(self, attempt: _Try, at_s: int) -> list[Leg]:
        places, stop, legs = self._places, self._stop, list[Leg]()
        for cost, place, away_m, guide in sorted(self._offers(attempt, at_s), key=lambda x: x[:2]):
            if len(legs) == CHOICES and cost >= legs[-1].cost:  # drawbacks can only add to it
                break
            if attempt.is_for_windows and not self._fit.custom(place).window:
                continue
            minutes = travel(self._setting.own_way, away_m)[1] if self._plan else 0
            arrival_s = stop.at_s or max(attempt.from_s, self._leaving_s + 60 * minutes)
            if self._soonest_leaving_s() + 60 * minutes > arrival_s:
                continue
            stay_minutes = self._stay(place, arrival_s)
            for_s = 0 if self._fit.custom(place).is_show else 60 * stay_minutes
            state = int(places.open_at(np.array([place]), arrival_s, for_s)[0])
            if self._fit.suits(stop, place, arrival_s, state):
                earlier = [x.place for x in self._plan]
                cost += self._fit.drawbacks(stop, place, arrival_s, state, earlier)
                leg = Leg(stop, guide, at_s, place, arrival_s, minutes, stay_minutes, cost)
                legs = sorted([*legs, leg], key=lambda x: x.cost)[:CHOICES]
        return legs

    def _offers(self, attempt: _Try, at_s: int) -> Iterator[tuple[float, int, float, Guide | None]]:
        """Places, with their cost whatever the time, the metres to them, and what ranked them."""
        places, setting, stop = self._places, self._setting, self._stop
        ranked: dict[int, tuple[Guide | None, float]] = {}
        if stop.kept is not None:
            ranked[stop.kept] = None, 0.0
        else:
            names = {places.names[row] for row in self._taken} - {None}
            for each in stop.guides(attempt.around or stop.around or self._origin, attempt.limit_m):
                rows, values, _ = each.best(CONSIDERED, at_s)
                for place, value in zip(rows.tolist(), values.tolist(), strict=True):
                    is_new = place not in self._taken and places.names[place] not in names
                    if is_new and _is_within(setting, places.position(place)):
                        ranked.setdefault(place, (each, value))
        fames = fame_of(places, np.array(list(ranked), np.int32)).tolist()
        for (place, (guide, value)), fame in zip(ranked.items(), fames, strict=True):
            away_m = apart_m(self._origin, places.position(place)) if self._origin else 0.0
            worth = value + WORTH_OF_FAME * fame**2 + WORTH_OF_SAVED * (place in setting.saved)
            way = COST_PER_KM * (away_m + self._onward_m(place)) / 1000
            yield attempt.cost + way - worth, place, away_m, guide

    def _stay(self, place: int, arrival_s: int) -> int:
        """The usual, but shorter if a later stop would otherwise miss its time, or at closing."""
        custom, zone = self._fit.custom(place), self._zone
        minutes = min(custom.stay_minutes, self._fit.open_minutes(place, arrival_s))
        for count, stop in enumerate(self._stops[self._number + 1 :], 1):
            if (by_s := self._deadline_s(stop, day_at(zone, arrival_s))) > arrival_s:
                minutes = min(minutes, (by_s - arrival_s) // 60 // count - USUAL_TRAVEL_MINUTES)
        return max(custom.shortest_minutes, minutes // 5 * 5)

    def _onward_m(self, place: int) -> float:
        """To the next stop, if it is known where that is."""
        for stop in self._stops[self._number + 1 :][:1]:
            if to := stop.around if stop.kept is None else self._places.position(stop.kept):
                return apart_m(self._places.position(place), to)
        return 0.0

    def _with(self, leg: Leg) -> list[Leg]:
        """The stay before is cut short to be on time, or drawn out to fill a small gap."""
        if not self._plan:
            return [leg]
        *earlier, last = self._plan
        gap = leg.free_minutes(last)
        room = self._fit.open_minutes(last.place, last.arrival_s) - last.stay_minutes
        change = gap if gap <= min(LINGER_MINUTES, max(room, 0)) else 0
        return [*earlier, last._replace(stay_minutes=last.stay_minutes + change), leg]


def _is_within(setting: Setting, at: Position) -> bool:
    radius_m, origin = setting.radius_m, setting.origin
    return not (radius_m and origin) or apart_m(origin, at) <= radius_m


def travel(own_way: OwnWay, away_m: float) -> tuple[Mode, int]:
    """The mode, and the minutes in fives."""
    on_foot, riding = away_m / WALK_M_PER_MINUTE, BOARDING_MINUTES + away_m / RIDE_M_PER_MINUTE
    usual: tuple[Mode, float] = ("walk", on_foot) if on_foot <= riding else ("vehicle", riding)
    mode, minutes = own_way(away_m) or usual
    return mode, 5 * max(math.ceil(minutes / 5), 1)
