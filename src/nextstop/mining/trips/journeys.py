"""What a user's trips say of the next one: the usual mode, way and time."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.history.legs import LegRow
from nextstop.core.local_time import DAY_S, HOUR_S, is_day_off, offset_at
from nextstop.core.records.trips import Journey, Mode
from nextstop.mining.trips.finding import FoundTrip
from nextstop.mining.trips.lines import BREAK_S

ENOUGH_TRIPS = 3
SAME_TIME_S = 1.5 * HOUR_S
NEAREST_TRIPS = 7  # of those on other routes, by length
ALIKE_LENGTH = 4  # times as long. Trips that differ more say nothing of the mode
SPREAD = 0.25  # of the time, to either side, where too few trips show a range
WALKED_M, WALK_M_S, WINDING = 1500.0, 1.3, 1.3


class Sample(NamedTuple):
    trip: FoundTrip
    straight_m: float
    mode: Mode


def samples_of(trips: Sequence[FoundTrip]) -> list[Sample]:
    """The trips from one area to another whose mode and time were seen."""
    return [
        Sample(x, apart_m(x.origin.at, x.destination.at), x.mode)
        for x in trips
        if x.origin and x.destination and x.origin.area != x.destination.area
        if x.mode != "unknown" and not any(map(_hides_time, x.legs))
    ]


def _hides_time(leg: LegRow) -> bool:
    """A long silence may hold a stay."""
    return leg.is_straight and leg.basis != "speed" and leg.duration_s > BREAK_S


def usual(samples: Sequence[Sample], origin: int, zone: str, time_s: int) -> Journey:
    """From trips between two areas, either way round, for one from `origin` at about that time."""

    def clock(moment_s: int) -> tuple[int, int]:
        return divmod(moment_s + offset_at(zone, moment_s), DAY_S)

    def is_outward(sample: Sample) -> bool:
        return bool(sample.trip.origin and sample.trip.origin.area == origin)

    def is_then(sample: Sample) -> bool:
        day, second = clock(sum(sample.trip.span) // 2)
        apart_s = abs((second - asked[1] + DAY_S // 2) % DAY_S - DAY_S // 2)
        return apart_s <= SAME_TIME_S and is_day_off(zone, day) == is_day_off(zone, asked[0])

    asked = clock(time_s)
    for wanted in is_outward, is_then:
        if len(fitting := [x for x in samples if wanted(x)]) >= ENOUGH_TRIPS:
            samples = fitting
    mode = _commonest(samples)
    samples = [x for x in samples if x.mode == mode]
    distance_m = float(np.median([x.trip.distance_m for x in samples]))
    path = []
    if drawn := [x for x in samples if len(x.trip.points)]:
        typical = drawn[_most_central([x.trip.points for x in drawn])]
        path = typical.trip.path[:: 1 if is_outward(typical) else -1]
    return _journey(mode, [x.trip.duration_s for x in samples], distance_m, len(samples), path)


def by_pace(samples: Sequence[Sample], origin: Position, destination: Position) -> Journey | None:
    """As the user covers such distances elsewhere. None if they never have."""
    straight_m, line = apart_m(origin, destination), [origin, destination]

    def unlikeness(sample: Sample) -> float:
        return abs(math.log(max(sample.straight_m, 1) / max(straight_m, 1)))

    alike = [x for x in samples if unlikeness(x) <= math.log(ALIKE_LENGTH)]
    if not alike or (straight_m <= WALKED_M and min(x.straight_m for x in alike) > WALKED_M):
        if not samples or straight_m > WALKED_M:
            return None
        walks = [x for x in samples if x.mode == "walk"]
        speeds = [x.trip.distance_m / x.trip.duration_s for x in walks] or [WALK_M_S]
        distance_m = straight_m * WINDING
        return _journey("walk", [distance_m / float(np.median(speeds))], distance_m, 0, line)
    mode = _commonest(sorted(alike, key=unlikeness)[:NEAREST_TRIPS])
    alike = sorted((x for x in alike if x.mode == mode), key=unlikeness)[:NEAREST_TRIPS]
    scales = np.array([straight_m / max(x.straight_m, 1) for x in alike])
    distance_m = float(np.median(scales * [x.trip.distance_m for x in alike]))
    return _journey(
        mode, (scales * [x.trip.duration_s for x in alike]).tolist(), distance_m, 0, line
    )


def _commonest(samples: Sequence[Sample]) -> Mode:
    return Counter(x.mode for x in samples).most_common(1)[0][0]


def _most_central(paths: Sequence[np.ndarray]) -> int:
    """The path that lies nearest to the others, by the middles of their ways."""
    middles = []
    for points in paths:
        steps_m = np.linalg.norm(np.diff(points, axis=0), axis=1) + 1e-9
        middles.append(steps_m @ (points[1:] + points[:-1]) / (2 * steps_m.sum()))
    apart = np.linalg.norm(np.array(middles)[:, None] - middles, axis=2)
    return int(apart.sum(axis=1).argmin())


def _journey(
    mode: Mode, times_s: Sequence[float], distance_m: float, trips: int, path: list[Position]
) -> Journey:
    low, middle, high = (np.percentile(times_s, [10, 50, 90]) / 60).tolist()
    if trips < ENOUGH_TRIPS:
        low, high = min(low, middle * (1 - SPREAD)), max(high, middle * (1 + SPREAD))
    shortest, minutes, longest = (max(x, 1) for x in (int(low), round(middle), math.ceil(high)))
    return Journey(mode, minutes, shortest, longest, round(distance_m), trips, path)
