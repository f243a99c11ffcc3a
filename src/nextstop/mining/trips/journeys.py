"""What a user's trips say of the next one: the usual mode, way and time."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position, apart_m
from nextstop.core.history.legs import LegRow
from nextstop.core.local_time import DAY_S, HOUR_S, is_day_off, offset_at
from nextstop.core.records.trips import Journey, Mode
from nextstop.mining.trips.finding import FoundTrip
from nextstop.mining.trips.gaps import Gap
from nextstop.mining.trips.lines import BREAK_S

ENOUGH_TRIPS = 3
SAME_TIME_S = 1.5 * HOUR_S
NEAREST_TRIPS = 7  # of those on other routes, by length
ALIKE_LENGTH = 4  # times as long. Trips that differ more say nothing of the mode
SPREAD = 0.25  # of the time, to either side, where too few trips show a range
WALKED_M, WALK_M_S, WINDING = 1500.0, 1.3, 1.3
SLOWEST_M_S = 1.0
TOWN_M = 50_000.0


class Sample(NamedTuple):
    trip: FoundTrip
    straight_m: float
    mode: Mode

    @property
    def time_s(self) -> float:
        """Sparse fixes add part of the stay at each end, so a slow walk bounds an unseen way."""
        trip = self.trip
        if all(x.basis in ("speed", "source") and not x.is_straight for x in trip.legs):
            return trip.duration_s
        return min(trip.duration_s, max(trip.distance_m, 1) * WINDING / SLOWEST_M_S)


def samples_of(trips: Sequence[FoundTrip]) -> list[Sample]:
    """The trips from one area to another whose time was seen."""
    return [
        Sample(x, apart_m(x.origin.at, x.destination.at), x.mode)
        for x in trips
        if x.origin and x.destination and x.origin.area != x.destination.area
        if not any(map(hides_time, x.legs))
    ]


def hides_time(leg: LegRow) -> bool:
    """A long silence may hold a stay."""
    return leg.is_straight and leg.basis != "speed" and leg.duration_s > BREAK_S


def _is_at_about(zone: str, time_s: int) -> Callable[[int], bool]:
    """A test of whether a moment is at that time of day, on the same sort of day."""

    def clock(moment_s: int) -> tuple[int, int]:
        return divmod(moment_s + offset_at(zone, moment_s), DAY_S)

    def test(moment_s: int) -> bool:
        day, second = clock(moment_s)
        apart_s = abs((second - asked[1] + DAY_S // 2) % DAY_S - DAY_S // 2)
        return apart_s <= SAME_TIME_S and is_day_off(zone, day) == is_day_off(zone, asked[0])

    asked = clock(time_s)
    return test


def usual_origin(gaps: Sequence[Gap], zone: str, time_s: int) -> int | None:
    """Of gaps that lead to one area, in order. The latest wins a tie."""
    is_then = _is_at_about(zone, time_s)
    gaps = [x for x in gaps if is_then(x.end_s)] or gaps
    origins = Counter(x.origin.area for x in reversed(gaps) if x.origin)
    return origins.most_common(1)[0][0] if origins else None


def usual(samples: Sequence[Sample], origin: int, zone: str, time_s: int) -> Journey:
    """From trips between two areas, either way round, for one from `origin` at about that time."""

    def is_outward(sample: Sample) -> bool:
        return bool(sample.trip.origin and sample.trip.origin.area == origin)

    def is_then(sample: Sample) -> bool:
        return is_at_about(sum(sample.trip.span) // 2)

    is_at_about = _is_at_about(zone, time_s)
    samples = [x for x in samples if x.mode != "unknown"] or samples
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
    return _journey(mode, [x.time_s for x in samples], distance_m, len(samples), path)


class Pace:
    """How a user covers a distance, by their trips on any route."""

    def __init__(self, samples: Sequence[Sample]) -> None:
        self._samples = [x for x in samples if x.mode != "unknown"]

    def around(self, spot: Position) -> "Pace":
        """In another town they have their legs, but not their bicycle or their car."""
        return Pace(
            [
                x
                for x in self._samples
                if x.mode == "walk" or (x.trip.origin and apart_m(x.trip.origin.at, spot) <= TOWN_M)
            ]
        )

    def journey(self, straight_m: float) -> Journey | None:
        """With no path. None if their trips say nothing of such a distance."""

        def unlikeness(sample: Sample) -> float:
            return abs(math.log(max(sample.straight_m, 1) / max(straight_m, 1)))

        alike = [x for x in self._samples if unlikeness(x) <= math.log(ALIKE_LENGTH)]
        if straight_m <= WALKED_M and all(x.straight_m > WALKED_M for x in alike):
            return self._walked(straight_m) if self._samples else None
        if straight_m > 2 * WALKED_M:  # short walks do not show that they would walk so far
            alike = [x for x in alike if x.mode != "walk" or 1.5 * x.straight_m >= straight_m]
        if not (alike := sorted(alike, key=unlikeness)):
            return None
        mode = _commonest(alike[:NEAREST_TRIPS])
        alike = [x for x in alike if x.mode == mode][:NEAREST_TRIPS]
        scales = np.array([straight_m / max(x.straight_m, 1) for x in alike])
        distance_m = float(np.median(scales * [x.trip.distance_m for x in alike]))
        times_s = (scales * [x.time_s for x in alike]).tolist()
        return _journey(mode, times_s, distance_m, 0, [])

    def _walked(self, straight_m: float) -> Journey:
        walks = [x for x in self._samples if x.mode == "walk"]
        speeds = [x.trip.distance_m / x.time_s for x in walks] or [WALK_M_S]
        distance_m = straight_m * WINDING
        return _journey("walk", [distance_m / float(np.median(speeds))], distance_m, 0, [])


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
