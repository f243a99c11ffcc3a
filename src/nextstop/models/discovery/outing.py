"""An outing: a place for each stop in turn, each open on arrival and near the one before."""

import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.local_time import DAY_S, HOUR_S, date_of, offset_at, zone_named
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.kinds import kind_of
from nextstop.core.places.tag_index import hash_of
from nextstop.core.places.timetable import Site, daylight
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.stop_times import Custom, Meal, custom_of, mealtime
from nextstop.models.discovery.topics import appeal_of, codes_of

LEG_LIMITS_M = 1500.0, 5000.0, 25_000.0  # the next is tried only if nothing is open within the last
WALK_M_PER_MINUTE, RIDE_M_PER_MINUTE, BOARDING_MINUTES = 60, 300, 15  # as the crow flies
USUAL_TRAVEL_MINUTES = 10
WAITS_MINUTES = 30, 60, 90  # for a place to open
LINGER_MINUTES = 30  # a shorter gap than this is spent at the stop before
SHORTEST_STAY_MINUTES = 15
END_OF_NIGHT = 5  # the local hour
CHOICES, BEAM, CONSIDERED = 4, 4, 30
# Costs are in logits, as the scores are.
COST_PER_KM, COST_OF_WIDENING, COST_PER_HOUR_WAITED = 1.0, 3.0, 1.0
COST_OF_SAME_TOPIC, COST_OF_DOUBT, COST_OF_HURRY, COST_OF_DARKNESS = 0.7, 0.7, 1.0, 2.0
COST_OF_A_MINOR_PLACE, COST_OF_A_PARK_AS_CULTURE = 1.0, 4.0
WORTH_OF_SAVED = 6.0
WORTH_OF_FAME = 0.14  # times its square, so a great sight counts far more than a noted restaurant
_FAME = np.array([hash_of("fame")])

# For a position and a radius in metres, rankings of the places that will do.
Guides = Callable[[Position | None, float | None], Sequence[Guide]]


class Stop(NamedTuple):
    """What is wanted at one stop."""

    words: str
    guides: Guides
    kind: str | None = None  # that the place must first of all be
    kept: int | None = None
    around: Position | None = None  # if not the stop before
    at_s: int | None = None  # its own time
    from_s: int = 0
    meal: Meal | None = None
    is_food: bool = False
    is_broad: bool = False  # it names only a kind of place
    open_only: bool = False
    is_optional: bool = False


class Setting(NamedTuple):
    places: Catalogue
    zone: str
    start_s: int
    is_start_fixed: bool  # or else it is only the earliest
    origin: Position | None
    radius_m: float | None
    saved: frozenset[int]


class Leg(NamedTuple):
    number: int  # of its stop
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


def fame_of(places: Catalogue, rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.nan_to_num(places.tags.numbers(places.table, rows, _FAME)[0]).clip(0, 9))


def hour_at(zone: str, time_s: int) -> float:
    return (time_s + offset_at(zone, time_s)) % DAY_S / HOUR_S


def day_at(zone: str, time_s: int) -> int:
    return (time_s + offset_at(zone, time_s)) // DAY_S


def moment_s(zone: str, day: int, hour: float) -> int:
    midnight = datetime.combine(date_of(day), time(), zone_named(zone))
    return round((midnight + timedelta(hours=hour)).timestamp())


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
            most = _travel_minutes(attempt.limit_m or 0)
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
        return last.arrival_s + 60 * min(last.stay_minutes, _shortest(self._custom(last.place)))

    def _meal_s(self, soonest_s: int) -> int:
        """Its earliest time, or 0. Any place to eat is a meal, unless the outing begins there."""
        stop, zone = self._stop, self._zone
        day, hour = day_at(zone, soonest_s), hour_at(zone, soonest_s)
        is_wanted = stop.meal or (stop.is_food and self._plan)
        if not is_wanted or (self._plan and hour < END_OF_NIGHT):
            return 0
        meals: list[Meal] = [stop.meal] if stop.meal else ["lunch", "dinner"]
        eaten = [x.arrival_s for x in self._plan if self._stops[x.number].is_food]
        if not (stop.meal or eaten) and stop.is_broad and hour < mealtime("brunch", zone).earliest:
            return 0  # it is breakfast
        for window in (mealtime(x, zone) for x in meals):
            best_s = moment_s(zone, day, window.best)
            has_had_it = not stop.meal and eaten and eaten[-1] >= best_s - HOUR_S
            if hour <= window.latest and not has_had_it:
                return moment_s(zone, day, window.earliest) if window.holds(hour) else best_s
        return 0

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
            minutes = _travel_minutes(away_m) if self._plan else 0
            arrival_s = stop.at_s or max(attempt.from_s, self._leaving_s + 60 * minutes)
            if self._soonest_leaving_s() + 60 * minutes > arrival_s:
                continue
            stay_minutes = self._stay(place, arrival_s)
            for_s = 0 if self._custom(place).is_show else 60 * stay_minutes
            state = int(places.open_at(np.array([place]), arrival_s, for_s)[0])
            if self._fits(place, arrival_s, state, attempt):
                cost += self._drawbacks(place, arrival_s, state)
                leg = Leg(self._number, guide, at_s, place, arrival_s, minutes, stay_minutes, cost)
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

    def _custom(self, place: int) -> Custom:
        """A cathedral is first of all a place of worship, though it is listed as an attraction."""
        own, listed = map(custom_of, self._categories(place))
        return own if own.window and not listed.window else listed

    def _categories(self, place: int) -> tuple[str, str]:
        table, names = self._places.table, self._places.categories
        return names[table["category"].item(place)], names[table["guide_category"].item(place)]

    def _stay(self, place: int, arrival_s: int) -> int:
        """The usual, but shorter if a later stop would otherwise miss its time, or at closing."""
        custom, zone = self._custom(place), self._zone
        minutes = min(custom.stay_minutes, self._open_minutes(place, arrival_s))
        for count, stop in enumerate(self._stops[self._number + 1 :], 1):
            by_s = stop.at_s or 0
            if stop.meal and not by_s:
                by_s = moment_s(zone, day_at(zone, arrival_s), mealtime(stop.meal, zone).latest)
            if by_s > arrival_s:
                minutes = min(minutes, (by_s - arrival_s) // 60 // count - USUAL_TRAVEL_MINUTES)
        return max(_shortest(custom), minutes // 5 * 5)

    def _open_minutes(self, place: int, arrival_s: int) -> int:
        hours = self._places.table["hours"].item(place)
        until = self._places.hours.told(hours, self._places.position(place), arrival_s)[1]
        is_known = until and not self._custom(place).is_show
        return int(until.timestamp() - arrival_s) // 60 if until and is_known else DAY_S // 60

    def _fits(self, place: int, arrival_s: int, state: int, attempt: _Try) -> bool:
        stop, custom, hour = self._stop, self._custom(place), hour_at(self._zone, arrival_s)
        if state < stop.open_only or (attempt.is_for_windows and not custom.window):
            return False
        if stop.kind and stop.kept is None and kind_of(self._categories(place)[1]) != stop.kind:
            return False
        if stop.is_optional and not state and self._is_in_the_dark(place, arrival_s):
            return False
        # Whoever gives a time for a theatre, or for this very place, knows something.
        is_told = stop.at_s and (stop.kept is not None or (custom.is_show and not stop.is_broad))
        if not custom.window or is_told or (state and not custom.is_show):
            return True
        window = custom.window
        if custom.is_show and stop.is_broad and stop.kept is None:  # it may well have begun
            window = window._replace(latest=window.latest - 0.75)
        return window.holds(hour) or window.holds(hour + 24)

    def _drawbacks(self, place: int, arrival_s: int, state: int) -> float:
        category, stop = self._categories(place)[1], self._stop
        topics = [codes_of(self._categories(leg.place)[1]) for leg in self._plan]
        cost = COST_OF_SAME_TOPIC * (codes_of(category) in topics) + COST_OF_DOUBT * (not state)
        cost += COST_OF_DARKNESS * (not state and self._is_in_the_dark(place, arrival_s))
        is_hurried = self._open_minutes(place, arrival_s) < self._custom(place).stay_minutes
        cost += COST_OF_HURRY * is_hurried
        if stop.is_broad:
            is_a_park = kind_of(category) == "culture" and self._is_outdoors(place)
            cost += COST_OF_A_MINOR_PLACE * (appeal_of(category) < 0)
            cost += COST_OF_A_PARK_AS_CULTURE * (is_a_park and stop.words == "culture")
        return cost

    def _is_outdoors(self, place: int) -> bool:
        run = self._places.table[["tags_at", "tag_count"]][place].item()
        listed = self._places.tags.tags(*run).get("categories")
        categories = listed if isinstance(listed, list) else self._categories(place)
        return any(kind_of(x) == "outdoors" for x in categories)

    def _is_in_the_dark(self, place: int, arrival_s: int) -> bool:
        site = Site(self._zone, _rounded(self._places.position(place)))
        light = daylight(site, day_at(self._zone, arrival_s))
        minute = 60 * hour_at(self._zone, arrival_s) + SHORTEST_STAY_MINUTES
        return bool(light and not light[0] <= minute <= light[1] and self._is_outdoors(place))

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
        gap = (leg.arrival_s - last.departure_s) // 60 - leg.travel_minutes
        room = self._open_minutes(last.place, last.arrival_s) - last.stay_minutes
        change = gap if gap <= min(LINGER_MINUTES, max(room, 0)) else 0
        return [*earlier, last._replace(stay_minutes=last.stay_minutes + change), leg]


def _shortest(custom: Custom) -> int:
    half = max(math.ceil(custom.stay_minutes / 10) * 5, SHORTEST_STAY_MINUTES)
    return custom.stay_minutes if custom.is_show else half


def _is_within(setting: Setting, at: Position) -> bool:
    radius_m, origin = setting.radius_m, setting.origin
    return not (radius_m and origin) or apart_m(origin, at) <= radius_m


def _rounded(at: Position) -> Position:
    return round(at[0], 1), round(at[1], 1)


def _travel_minutes(away_m: float) -> int:
    minutes = min(away_m / WALK_M_PER_MINUTE, BOARDING_MINUTES + away_m / RIDE_M_PER_MINUTE)
    return 5 * max(math.ceil(minutes / 5), 1)
