"""The trips in one gap, from its fixes and its stored legs: a pure function."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import EARTH_RADIUS_M, Position, apart_m, positions_of, unit_vector
from nextstop.core.history.legs import MODE_OF, WAYS, LegRow
from nextstop.core.history.timeline import EditRow
from nextstop.core.records.trips import Basis, Mode
from nextstop.mining.stays.cleaning import ACCURACY
from nextstop.mining.timeline import outside, overlap
from nextstop.mining.trips.gaps import End, Gap
from nextstop.mining.trips.lines import BREAK_S, SILENCE_S, Line, lines_of, simplified
from nextstop.mining.trips.modes import UNKNOWN, ways_of

LEAST_M = 100.0  # a trip leads at least this far
ROUND_TRIP_POINTS = 3  # fewer may be noise
UNSEEN_M = 1000.0  # the least jump across a break that is a trip of its own
SPARSE_S = 60  # with longer steps the line cuts corners, and a source's distance is better
DELETED_M = 300.0
_NO_PATH = np.zeros((0, 3))


class FoundTrip(NamedTuple):
    legs: list[LegRow]
    points: np.ndarray = _NO_PATH  # of its path, in metres from the globe's centre
    origin: End | None = None
    destination: End | None = None

    @property
    def span(self) -> tuple[int, int]:
        return self.legs[0].start_s, self.legs[-1].end_s

    @property
    def duration_s(self) -> int:
        return self.legs[-1].end_s - self.legs[0].start_s

    @property
    def distance_m(self) -> float:
        return sum(leg.distance_m or 0 for leg in self.legs)

    @property
    def mode(self) -> Mode:
        covered_m = Counter[Mode]()
        for leg in self.legs:
            covered_m[MODE_OF[leg.way]] += round(leg.distance_m or 0)
        return covered_m.most_common(1)[0][0]

    @property
    def is_inferred(self) -> bool:
        return all(leg.is_straight for leg in self.legs)

    @property
    def path(self) -> list[Position]:
        lat, lon = positions_of(self.points)
        return list(zip(lat.round(6).tolist(), lon.round(6).tolist(), strict=True))


def trips_in(
    gap: Gap,
    tracks: Sequence[np.ndarray],
    stored: Sequence[LegRow],
    deleted_visits: Sequence[EditRow] = (),
) -> list[FoundTrip]:
    """`tracks` has each device's fixes in the gap, and `stored` the legs that overlap it."""
    stored = [leg.within(gap.start_s, gap.end_s) for leg in stored]
    named = [leg for leg in stored if not leg.trip_s]
    trips = list(_kept([leg for leg in stored if leg.trip_s]))
    lines = [line for fixes in tracks for line in lines_of(_not_during(trips, fixes), gap)]
    # Of devices that were on at once, the one that saw most of the movement is believed.
    for line in sorted(lines, key=_seen_moving, reverse=True) if len(lines) > 1 else lines:
        span = int(line.time_s[0]), int(line.time_s[-1])
        if all(overlap(span, x.span) <= 0 for x in trips) and _leads_away(line, gap):
            trips.append(_tracked(line, [x for x in named if overlap(x[:2], span) > 0]))
    trips += _told(named, sorted(x.span for x in trips), gap)
    trips = sorted((x for x in trips if not _shows(x, deleted_visits)), key=lambda x: x.span)
    if gap.origin and gap.destination and (gap.origin.is_timed or gap.destination.is_timed):
        trips = sorted([*trips, *_unseen(trips, gap)], key=lambda x: x.span)
    if trips and trips[0].span[0] - gap.start_s <= BREAK_S:
        trips[0] = trips[0]._replace(origin=gap.origin)
    if trips and gap.end_s - trips[-1].span[1] <= BREAK_S:
        trips[-1] = trips[-1]._replace(destination=gap.destination)
    return trips


def without_path(trip: FoundTrip) -> FoundTrip:
    return trip._replace(points=_NO_PATH)


def _kept(legs: Sequence[LegRow]) -> Iterator[FoundTrip]:
    """Two exports may hold one trip with other times, and then the first counts."""
    end_s = 0
    in_order = sorted(legs, key=lambda x: (x.trip_s, *x[:3]))
    for _, own in groupby(in_order, lambda x: x.trip_s):
        left = []
        for leg in own:
            if leg.end_s > end_s:
                left.append(leg.within(end_s, leg.end_s))
                end_s = leg.end_s
        if left:
            yield FoundTrip(left)


def _not_during(kept: Sequence[FoundTrip], fixes: np.ndarray) -> np.ndarray:
    for start_s, end_s in (trip.span for trip in kept):
        fixes = fixes[(fixes["time_ms"] < start_s * 1000) | (fixes["time_ms"] >= end_s * 1000)]
    return fixes


def _seen_moving(line: Line) -> tuple[float, ...]:
    steps_s = np.diff(line.time_s)
    is_moving = (line.steps_m > 0.5 * steps_s) & (steps_s <= SILENCE_S)
    return np.minimum(steps_s, SPARSE_S)[is_moving].sum(), len(steps_s), line.steps_m.sum()


def _leads_away(line: Line, gap: Gap) -> bool:
    def away_from(point: np.ndarray) -> np.ndarray:
        least_m = LEAST_M + 2 * (line.points[:, ACCURACY] + line.points[0, ACCURACY])
        return np.asarray(np.linalg.norm(line.points[:, :3] - point, axis=1) > least_m)

    if gap.origin and gap.destination:
        if gap.origin.area == gap.destination.area:
            door = EARTH_RADIUS_M * np.array(unit_vector(*gap.origin.at))
            if np.count_nonzero(away_from(door)) < ROUND_TRIP_POINTS:
                return False
        elif (line.time_s[0], line.time_s[-1]) == gap[:2]:
            return True
    is_away = away_from(line.points[0, :3])
    return bool(np.count_nonzero(is_away) >= (1 if is_away[-1] else ROUND_TRIP_POINTS))


def _tracked(line: Line, named: Sequence[LegRow]) -> FoundTrip:
    ways, is_named = ways_of(line, named)
    ways = _with_details_spread(ways) if named else ways
    ends = np.concatenate([[0], np.flatnonzero(ways[1:] != ways[:-1]) + 1, [len(ways)]])
    keep, lengths_m = simplified(line.points, ends)
    legs = []
    for (first, last), length_m in zip(pairwise(ends.tolist()), lengths_m.tolist(), strict=True):
        span, way = (int(line.time_s[first]), int(line.time_s[last])), WAYS[ways[first]]
        step_s = (span[1] - span[0]) / (last - first)
        basis: Basis | None = None if ways[first] == UNKNOWN else "speed"
        is_straight = step_s > SILENCE_S and last - first == 1
        if named and is_named[first:last].any():
            told = (x.within(*span) for x in named if x.way == way and overlap(x[:2], span) > 0)
            told_m = sum(x.distance_m or 0 for x in _apart(list(told))) if step_s > SPARSE_S else 0
            basis, length_m, is_straight = "source", max(length_m, told_m), False
        legs.append(LegRow(*span, way, length_m, basis, is_straight))
    return FoundTrip(legs, line.points[keep, :3])


def _with_details_spread(ways: np.ndarray) -> np.ndarray:
    """Where a source names a bus for part of a ride, the whole ride was by bus."""
    found = ways.tolist()
    for order in range(1, len(found)), range(len(found) - 2, -1, -1):
        for i in order:
            if WAYS[found[i]] == MODE_OF[WAYS[found[i - order.step]]]:
                found[i] = found[i - order.step]
    return np.array(found)


def _apart(legs: Sequence[LegRow]) -> list[LegRow]:
    """In order, each without what an earlier one covers."""
    found: list[LegRow] = []
    for leg in sorted(legs, key=lambda x: (x.start_s, -x.end_s, x.way)):
        if not found or leg.end_s > found[-1].end_s:
            found.append(leg.within(found[-1].end_s if found else 0, leg.end_s))
    return found


def _told(named: Sequence[LegRow], busy: Sequence[tuple[int, int]], gap: Gap) -> list[FoundTrip]:
    """The trips that only a source tells of, with their distances."""
    trips: list[list[LegRow]] = []
    for leg in _apart([x for x in named if x.distance_m]):
        if outside(leg[:2], busy) != [leg[:2]]:
            continue
        after_s = trips[-1][-1].end_s if trips else 0
        if leg.start_s - after_s > BREAK_S or any(after_s <= x < leg.start_s for x, _ in busy):
            trips.append([])
        trips[-1].append(leg._replace(basis=None) if leg.way == "unknown" else leg)
    return [trip for legs in trips if (trip := FoundTrip(legs)).distance_m >= LEAST_M]


def _shows(trip: FoundTrip, deleted_visits: Sequence[EditRow]) -> bool:
    """Whether it leads to a deleted visit or from it, which may have gone on since the edit."""
    for edit in deleted_visits:
        if overlap((edit.start_s or 0, edit.end_s or 0), trip.span) >= -SILENCE_S:
            return True
        ends = trip.path[:1] + trip.path[-1:] if edit.lat is not None else []
        if any(apart_m(x, (edit.lat or 0, edit.lon or 0)) <= DELETED_M for x in ends):
            return True
    return False


def _unseen(trips: Sequence[FoundTrip], gap: Gap) -> Iterator[FoundTrip]:
    """Straight lines for the moves between two visits that nothing recorded."""
    assert gap.origin
    assert gap.destination
    if len(trips) == 1 and trips[0].span == gap[:2]:
        return
    marks: list[tuple[int, Position | None]] = [(gap.start_s, gap.origin.at)]
    for trip in trips:
        path: Sequence[Position | None] = trip.path or (None,)
        marks += [(trip.span[0], path[0]), (trip.span[1], path[-1])]
    marks.append((gap.end_s, gap.destination.at))
    least_m, least_s = (UNSEEN_M, BREAK_S) if trips else (LEAST_M, 0)
    for (start_s, start), (end_s, end) in zip(marks[::2], marks[1::2], strict=True):
        if start and end and end_s - start_s > least_s and apart_m(start, end) >= least_m:
            yield FoundTrip([LegRow(start_s, end_s, "unknown", apart_m(start, end), None, True)])
