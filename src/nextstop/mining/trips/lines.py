"""From one device's fixes in a gap to lines whose length does not grow with noise."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.geo import EARTH_RADIUS_M, distance_m, unit_vector
from nextstop.mining.stays.cleaning import ACCURACY, WEAK_M, clean, metres_between
from nextstop.mining.trips.gaps import End, Gap

BIN_S = 10  # fixes this close in time become one point
AVERAGED_FIXES = 4  # the errors of more are too alike to cancel out
SILENCE_S = 10 * 60
BREAK_S = 45 * 60  # a longer silence ends a trip, unless the user went on meanwhile
BREAK_M_S = 1.0
LONGEST_SILENCE_S = 24 * 3600
STRAY_M, STRAY_M_S = 50.0, 3.0
DOOR_M, DOOR_S, DOOR_M_S = 60.0, 30, 70.0
WILD_M = 500.0
TOLERANCE = 2.0  # a bend counts if it is this many times the accuracy
LEAST_TOLERANCE_M = 5.0


class Line(NamedTuple):
    time_s: np.ndarray
    points: np.ndarray  # as in `Track`
    steps_m: np.ndarray  # from each point to the next


def lines_of(fixes: np.ndarray, gap: Gap) -> list[Line]:
    """The track from one visit's door to the other's, broken at long silences."""
    is_wrong = fixes["accuracy_m"] > WEAK_M
    for door_s, end in (gap.start_s, gap.origin), (gap.end_s, gap.destination):
        # A visit may end at the second of a wild fix, which then has no neighbour to expose it.
        apart_s = np.abs(fixes["time_ms"] / 1000 - door_s)
        if end and len(rows := np.flatnonzero(apart_s < DOOR_S)):
            away_m = distance_m(*end.at, fixes["lat"][rows], fixes["lon"][rows])
            is_wrong[rows] |= away_m > WILD_M + DOOR_M_S * apart_s[rows]
    time_ms, points = clean(fixes[~is_wrong])
    if not ((time_ms >= (gap.start_s + 1) * 1000) & (time_ms < gap.end_s * 1000)).any():
        return []
    doors = np.array([_door(gap.start_s, gap.origin), _door(gap.end_s, gap.destination)])
    time_s, points, steps_m, breaks = _traced(time_ms // 1000, points, doors)
    firsts = [0, *breaks.tolist(), len(time_s)]
    parts = ((a, b) for a, b in pairwise(firsts) if b - a > 1)
    return [Line(time_s[a:b], points[a:b], steps_m[a : b - 1]) for a, b in parts]


def _door(time_s: int, end: End | None) -> tuple[float, ...]:
    """A point and its time, which is NaN where there is no visit."""
    x, y, z = unit_vector(*end.at) if end else (0, 0, 0)
    radius_m = EARTH_RADIUS_M
    return x * radius_m, y * radius_m, z * radius_m, LEAST_TOLERANCE_M, time_s if end else math.nan


@compiled
def _traced(
    fix_s: np.ndarray, fixes: np.ndarray, doors: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """A `Line`, and the points that follow its breaks."""
    time_s, points = np.zeros(len(fix_s) + 2, np.int64), np.zeros((len(fix_s) + 2, 4))
    first, stop = 1, _bin(fix_s, fixes, time_s, points)
    stop = _drop_strays(time_s, points, first, stop)
    first -= _join_door(doors[0], time_s, points, first, first - 1)
    stop += _join_door(doors[1], time_s, points, stop - 1, stop)
    time_s, points = time_s[first:stop], points[first:stop]
    steps_m, breaks, count = np.zeros(len(time_s)), np.zeros(len(time_s), np.int64), 0
    for i in range(1, len(time_s)):
        steps_m[i - 1], step_s = _arc_m(points, i - 1, i), time_s[i] - time_s[i - 1]
        if step_s > LONGEST_SILENCE_S or (step_s > BREAK_S and steps_m[i - 1] < BREAK_M_S * step_s):
            breaks[count] = i
            count += 1
    return time_s, points, steps_m, breaks[:count]


@subroutine
def _bin(fix_s: np.ndarray, fixes: np.ndarray, time_s: np.ndarray, points: np.ndarray) -> int:
    """Writes the means from row 1 on, and gives the row after the last."""
    row, i, size = 1, 0, len(fix_s)
    while i < size:
        # The fix on either side of a silence stays as it is, so that trips have exact times.
        is_edge = i == 0 or fix_s[i] - fix_s[i - 1] > SILENCE_S
        until_s, stop = fix_s[i] + (1 if is_edge else BIN_S), i + 1
        while stop < size and fix_s[stop] < until_s:
            is_last = stop + 1 == size or fix_s[stop + 1] - fix_s[stop] > SILENCE_S
            if is_last and fix_s[stop] > fix_s[stop - 1]:
                break
            stop += 1
        total, later_s = 0.0, 0.0
        for j in range(i, stop):
            weight = 1 / fixes[j, ACCURACY] ** 2
            total, later_s = total + weight, later_s + weight * (fix_s[j] - fix_s[i])
            for axis in range(3):
                points[row, axis] += weight * fixes[j, axis]
        for axis in range(3):
            points[row, axis] /= total
        points[row, ACCURACY] = math.sqrt(max((stop - i) / AVERAGED_FIXES, 1) / total)
        time_s[row] = fix_s[i] + int(later_s / total + 0.5)
        row += row == 1 or time_s[row] > time_s[row - 1]
        for axis in range(3):
            points[row, axis] = 0
        i = stop
    return row


@subroutine
def _drop_strays(time_s: np.ndarray, points: np.ndarray, first: int, stop: int) -> int:
    """Drops one or two points that lie out and straight back, far faster than the steps around.

    Gives the row after the last that is left.
    """
    last, i = first, first + 1
    while i < stop:
        skipped = 0
        for after in range(i + 1, min(i + 3, stop)):
            leg_m = min(metres_between(points, last, i), metres_between(points, after - 1, after))
            if leg_m < max(STRAY_M, 1.5 * metres_between(points, last, after)):
                continue
            around = _speed(time_s, points, max(last - 1, first), last)
            around = max(around, _speed(time_s, points, after, min(after + 1, stop - 1)))
            leg_s = max(time_s[i] - time_s[last], time_s[after] - time_s[after - 1])
            if leg_m > max(STRAY_M_S, 2 * around) * leg_s:
                skipped = after - i
                break
        last, i = last + 1, i + skipped
        time_s[last] = time_s[i]
        for column in range(4):
            points[last, column] = points[i, column]
        i += 1
    return last + 1


@subroutine
def _speed(time_s: np.ndarray, points: np.ndarray, i: int, j: int) -> float:
    return float(metres_between(points, i, j) / max(time_s[j] - time_s[i], 1))


@subroutine
def _join_door(
    door: np.ndarray, time_s: np.ndarray, points: np.ndarray, edge: int, beyond: int
) -> int:
    """Lead the line to the visit, unless the track is elsewhere. Counts the points added."""
    if math.isnan(door[4]):
        return 0
    for column in range(4):
        points[beyond, column] = door[column]
    time_s[beyond] = door[4]
    away_m, apart_s = metres_between(points, edge, beyond), abs(time_s[edge] - time_s[beyond])
    is_there = away_m <= max(DOOR_M, 2 * points[edge, ACCURACY])
    if apart_s == 0 and is_there:  # the area's centre is surer than one fix
        for column in range(4):
            points[edge, column] = door[column]
    is_reached = apart_s >= DOOR_S and (away_m <= DOOR_M_S * apart_s or apart_s > BREAK_S)
    return int(apart_s > 0 and (is_there or is_reached))


@subroutine
def _arc_m(points: np.ndarray, i: int, j: int) -> float:
    half = metres_between(points, i, j) / (2 * EARTH_RADIUS_M)
    return 2 * EARTH_RADIUS_M * math.asin(min(half, 1.0))


@compiled
def simplified(points: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that Douglas and Peucker keep, and the length between each two rows of `ends`.

    Each point has a tolerance of its own, by its accuracy.
    """
    keep, lengths_m = np.zeros(len(points), np.bool_), np.zeros(len(ends) - 1)
    for row in ends:
        keep[row] = True
    _keep_bends(points, ends, keep, lengths_m)
    return keep, lengths_m


@subroutine
def _keep_bends(
    points: np.ndarray, ends: np.ndarray, keep: np.ndarray, lengths_m: np.ndarray
) -> None:
    first = part = 0
    while first < len(points) - 1:
        last = first + 1
        while not keep[last]:
            last += 1
        bend = _sharpest_bend(points, first, last)
        if bend:
            keep[bend] = True
        else:
            lengths_m[part] += _arc_m(points, first, last)
            first, part = last, part + (last == ends[part + 1])


@subroutine
def _sharpest_bend(points: np.ndarray, first: int, last: int) -> int:
    """The row that lies furthest beyond its tolerance from the segment, or 0."""
    length_m, bend, most_m = max(metres_between(points, first, last), 1e-6), 0, 0.0
    for i in range(first + 1, last):
        out_m, on_m = metres_between(points, first, i), metres_between(points, i, last)
        along_m = (out_m * out_m - on_m * on_m + length_m * length_m) / (2 * length_m)
        off_m = min(out_m, on_m)
        if 0 < along_m < length_m:
            off_m = math.sqrt(max(out_m * out_m - along_m * along_m, 0.0))
        beyond_m = off_m - max(TOLERANCE * points[i, ACCURACY], LEAST_TOLERANCE_M)
        if beyond_m > most_m:
            bend, most_m = i, beyond_m
    return bend
