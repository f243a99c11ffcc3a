"""An outing: a stop of each kind in turn, each open on arrival and near the one before."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position, apart_m
from nextstop.core.places.kinds import Kind
from nextstop.models.discovery.guide import Guide

STAY_MINUTES = {"food": 75, "cafe": 40, "nightlife": 90, "culture": 90, "sport": 75, "outdoors": 45}
OTHER_STAY_MINUTES = 30
LEG_LIMITS_M = 1500.0, 5000.0, 25_000.0  # the next is tried only if nothing is open within the last
WALK_M_PER_MINUTE, RIDE_M_PER_MINUTE, BOARDING_MINUTES = 60, 300, 15  # as the crow flies
USUAL_TRAVEL_MINUTES = 10
COST_PER_KM, COST_OF_WIDENING = 1.0, 3.0
CHOICES, BEAM, CONSIDERED = 3, 3, 30

# For a kind, a position and a radius in metres.
GuideFor = Callable[[Kind, Position | None, float | None], Guide]


class Leg(NamedTuple):
    guide: Guide  # that chose the place
    place: int
    value: float
    arrival_s: int
    travel_minutes: int
    stay_minutes: int
    cost: float  # how far it falls short of the best that was on offer

    @property
    def departure_s(self) -> int:
        return self.arrival_s + 60 * self.stay_minutes


def outing(
    guide_for: GuideFor, kinds: Sequence[Kind], start_s: int, near: Position | None
) -> list[Leg]:
    """A beam search, so that a fine first stop with nothing round it gives way to a good one."""
    plans: list[list[Leg]] = [[]]
    for number, kind in enumerate(kinds, 1):
        longer = [
            [*plan, leg] for plan in plans for leg in _onward(guide_for, plan, kind, start_s, near)
        ]
        if not longer:
            raise NotFoundError(
                f"For stop {number}, no {kind} place within {LEG_LIMITS_M[-1] / 1000:.0f} km "
                "could be open on arrival. Try another time, kind or position.",
                "kinds",
            )
        plans = sorted(longer, key=lambda plan: sum(leg.cost for leg in plan))[:BEAM]
    return plans[0]


def _onward(
    guide_for: GuideFor, plan: list[Leg], kind: Kind, start_s: int, near: Position | None
) -> list[Leg]:
    origin = plan[-1].guide.world.places.position(plan[-1].place) if plan else near
    stay_minutes = STAY_MINUTES.get(kind, OTHER_STAY_MINUTES)
    for widenings, limit_m in enumerate(LEG_LIMITS_M if origin else [None]):
        guide = guide_for(kind, origin, limit_m)
        # The guide ranks for one moment, and a place may open while the user is on the way.
        guesses = [USUAL_TRAVEL_MINUTES, *range(5, _travel_minutes(limit_m or 0) + 1, 5)]
        for minutes in dict.fromkeys(guesses) if plan else [0]:
            legs = _open_on_arrival(guide, plan, origin, start_s, minutes, stay_minutes)
            if found := sorted(legs, key=lambda leg: leg.cost)[:CHOICES]:
                return [leg._replace(cost=leg.cost + COST_OF_WIDENING * widenings) for leg in found]
    return []


def _open_on_arrival(
    guide: Guide,
    plan: list[Leg],
    origin: Position | None,
    start_s: int,
    guessed_minutes: int,
    stay_minutes: int,
) -> Iterator[Leg]:
    """And for the first half of the stay. The outing begins at its first stop, at `start_s`."""
    places, leaving_s, for_s = (
        guide.world.places,
        plan[-1].departure_s if plan else start_s,
        30 * stay_minutes,
    )
    taken = {leg.place for leg in plan}
    names = {places.names[row] for row in taken} - {None}
    scores = guide.best(CONSIDERED, leaving_s + 60 * guessed_minutes, for_s)
    for place, value in zip(scores.places.tolist(), scores.values.tolist(), strict=True):
        away_m = apart_m(origin, places.position(place)) if origin else 0.0
        minutes = _travel_minutes(away_m) if plan else 0
        arrival_s = leaving_s + 60 * minutes
        state = places.open_at(np.array([place]), arrival_s, for_s)[0]
        if state >= 0 and place not in taken and places.names[place] not in names:
            cost = scores.values[0] - value + COST_PER_KM * away_m / 1000
            yield Leg(guide, place, value, arrival_s, minutes, stay_minutes, cost)


def _travel_minutes(away_m: float) -> int:
    minutes = min(away_m / WALK_M_PER_MINUTE, BOARDING_MINUTES + away_m / RIDE_M_PER_MINUTE)
    return 5 * max(math.ceil(minutes / 5), 1)
