"""Cleaning: drops the fixes that cannot be true and puts the rest in one fixed order.

A fix is judged only by its neighbours within `CONTEXT_MS`, never by what was kept before it. So
one wrong verdict cannot spread, and any stretch of a track can be cleaned on its own.
"""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.geo import EARTH_RADIUS_M

HOUR_MS = 3_600_000
CONTEXT_MS = 12 * HOUR_MS
"""How far to either side of a fix `clean` looks to judge it, in milliseconds: 12 hours."""

# The context covers a spike's neighbour, a wrong run, the run beside it and four more steps.
# It also covers a spike's neighbour, a flip and two of its windows.
STEP_MS = 65 * 60_000  # a little over the interval of the slowest phones
WRONG_RUN_MS = 3 * HOUR_MS
BRIEF_RUN_MS = 30 * 60_000
SPIKE_STEP_MS = 20 * 60_000

ASSUMED_ACCURACY_M = 20.0  # where the device gave none
SPIKE_SPEED_M_S = 25.0  # people travel faster than this, but not out and straight back
FLIGHT_M_S = 280.0
AIRPORT_MS = 40 * 60_000  # the least that a flight adds to the time in the air
JUMP_M = 80.0

WEAK_M = 200.0  # a less accurate fix can show that someone has left, but not where they are
SCATTER_STEPS = 8
SCATTER_M = 25.0, 480.0  # the shortest and the longest step that may be scatter

LONE_STEP_MS = 16 * 60_000, 130 * 60_000  # at shorter steps, a stay outlasts one fix by itself
ERRAND_MS = 90 * 60_000  # longer steps leave time for a trip to anywhere
ERRAND_M_S = 1.2  # a fix further than this pace leads in one step is too far for an errand
NIGHT_HOURS = 23, 6  # by the sun, which needs no time zone

FLIP_M = 50.0, 260.0  # the shortest and the longest step that may be a flip
FLIP_STEP_MS = 21 * 60_000
FLIP_HELD_MS = 40 * 60_000  # at one spot that could have been walked to
FLIP_MS = 4 * 60_000, 2 * HOUR_MS  # from the last fix at the true spot to the next
FLIP_WINDOW_MS = 4 * HOUR_MS  # to either side
OTHER_FLIPS = 3  # in that window. One is enough at night, or if nobody runs so fast
FLIP_SPOT_SHARE = 0.4  # with less of the time at one spot, someone is moving about a site
RUNNING_M_S = 2.2

ACCURACY = 3  # the column of `Track.points` after x, y and z
# A fix at the true spot, the first and last fix off it, and whether it tells of other flips.
_FLIP = np.dtype([(name, "i8") for name in ("spot", "first", "last", "others_needed", "is_clear")])


class Track(NamedTuple):
    time_ms: np.ndarray
    points: np.ndarray  # metres from the globe's centre, so 180° is nothing special; and accuracy


def clean(fixes: np.ndarray) -> Track:
    """Drop the fixes that cannot be true: non-positions, exact duplicates, spikes and wrong runs.

    Fixes that scatter or flip more widely than they claim are given the accuracy that they show.

    Args:
        fixes: One device's fixes, sorted by time, as for `find_stays`.

    Returns:
        A named tuple of `time_ms` and `points`, with a row for each fix that is kept. A point is
        x, y and z in metres from the globe's centre, then the accuracy in metres (20 if unknown).

    Raises:
        ValueError: The fixes are not sorted by time.

    Example:
        >>> import numpy as np
        >>> from nextstop.core.tracks import FIX
        >>> from nextstop.mining.stays import clean
        >>> rows = [(0, 48.85, 2.35, 10), (1000, 49.85, 2.35, 10), (2000, 48.85, 2.35, 10)]
        >>> clean(np.array(rows, FIX)).time_ms.tolist()
        [0, 2000]
    """
    time_ms, lat, lon, accuracy_m = (fixes[n] for n in ("time_ms", "lat", "lon", "accuracy_m"))
    if (time_ms[1:] < time_ms[:-1]).any():
        raise ValueError("Fixes must be sorted by time.")
    valid = (np.abs(lat) <= 90) & (np.abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    accuracy_m = np.where(accuracy_m > 0, accuracy_m, ASSUMED_ACCURACY_M)
    rows = np.column_stack((lat, lon, accuracy_m))
    time_ms, rows = _settle_ties(time_ms[valid], rows.compress(valid, axis=0))
    points, keep = np.empty((len(rows), 4)), np.ones(len(rows), bool)
    _place_and_judge(time_ms, rows, points, keep)
    time_ms, points = _kept(time_ms, points, keep)
    keep, steps_m = np.ones(len(time_ms), bool), np.zeros(len(time_ms) + 1)
    _judge_runs(time_ms, points, steps_m, keep)
    _judge_lone_fixes(time_ms, points, steps_m, keep)
    claimed_m = points[:, ACCURACY].copy()
    _widen_scatter(time_ms, points, steps_m, claimed_m)
    flips = np.empty(np.count_nonzero(steps_m > FLIP_M[0]), _FLIP)
    _widen_flips(time_ms, points, steps_m, claimed_m, flips)
    return _kept(time_ms, points, keep)


def _kept(time_ms: np.ndarray, points: np.ndarray, keep: np.ndarray) -> Track:
    if keep.all():
        return Track(time_ms, points)
    return Track(time_ms[keep], points.compress(keep, axis=0))


def _settle_ties(time_ms: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Fixes that share a timestamp go most accurate first, whatever order they came in."""
    repeats = np.flatnonzero(time_ms[1:] == time_ms[:-1]) + 1
    if not len(repeats):
        return time_ms, rows
    keep, tied = np.ones(len(rows), bool), np.zeros(len(rows), bool)
    tied[repeats] = tied[repeats - 1] = True
    rows[tied] = rows[tied][np.lexsort((*rows[tied].T, time_ms[tied]))]
    keep[repeats] = (rows[repeats] != rows[repeats - 1]).any(axis=1)
    return time_ms[keep], rows.compress(keep, axis=0)


@subroutine
def metres_to(points: np.ndarray, i: int, x: float, y: float, z: float) -> float:
    """In a straight line, which is within 0.1% of the great circle up to 900 km."""
    dx, dy, dz = points[i, 0] - x, points[i, 1] - y, points[i, 2] - z
    return math.sqrt(dx * dx + dy * dy + dz * dz)


@subroutine
def metres_between(points: np.ndarray, i: int, j: int) -> float:
    return metres_to(points, i, points[j, 0], points[j, 1], points[j, 2])


@compiled
def _place_and_judge(
    time_ms: np.ndarray, rows: np.ndarray, points: np.ndarray, keep: np.ndarray
) -> None:
    # Not NumPy's sines: their last bit may depend on where in an array a value lies.
    for i in range(len(rows)):
        lat, lon = rows[i, 0] * (math.pi / 180), rows[i, 1] * (math.pi / 180)
        ring_m = EARTH_RADIUS_M * math.cos(lat)
        points[i, 0] = ring_m * math.cos(lon)
        points[i, 1] = ring_m * math.sin(lon)
        points[i, 2] = EARTH_RADIUS_M * math.sin(lat)
        points[i, ACCURACY] = rows[i, 2]
    for i in range(1, len(rows) - 1):
        out_ms, back_ms = time_ms[i] - time_ms[i - 1], time_ms[i + 1] - time_ms[i]
        if out_ms <= STEP_MS and back_ms <= STEP_MS:
            # On a flight the neighbours are as far from each other as from the fix: no detour.
            leg_m = min(metres_between(points, i - 1, i), metres_between(points, i, i + 1))
            detour_m = leg_m - metres_between(points, i - 1, i + 1) - 2 * points[i, ACCURACY]
            # A long gap may hold a stay, which a fast drive led to.
            longer_ms = max(out_ms, back_ms)
            leg_ms = min(out_ms, back_ms) if longer_ms <= SPIKE_STEP_MS else longer_ms
            keep[i] = detour_m <= _range_m(leg_ms, SPIKE_SPEED_M_S)


@subroutine
def _range_m(gap_ms: int, ground_m_s: float) -> float:
    """How far someone can get in this time, by land or by air."""
    return max(ground_m_s * gap_ms, FLIGHT_M_S * (gap_ms - AIRPORT_MS)) / 1000


@subroutine
def _is_jump(
    time_ms: np.ndarray, points: np.ndarray, steps_m: np.ndarray, i: int, ground_m_s: float
) -> bool:
    """Whether the step to fix `i` is too long for its time, given the speed on either side."""
    gap_ms = time_ms[i] - time_ms[i - 1]
    beyond_m = steps_m[i] - JUMP_M - points[i - 1, ACCURACY] - points[i, ACCURACY]
    if beyond_m <= 0 or gap_ms > STEP_MS:
        return False
    coasted_m = 0.0
    for j in (i - 1, i + 1):
        if 0 < j < len(time_ms) and time_ms[j] - time_ms[j - 1] <= STEP_MS:
            coasted_m = max(coasted_m, steps_m[j] * gap_ms / max(time_ms[j] - time_ms[j - 1], 1000))
    # Setting off and stopping take about two minutes.
    return bool(beyond_m > 2 * coasted_m + _range_m(gap_ms, ground_m_s * gap_ms / (gap_ms + 120e3)))


@compiled
def _judge_runs(
    time_ms: np.ndarray, points: np.ndarray, steps_m: np.ndarray, keep: np.ndarray
) -> None:
    """Jumps and silences part the track into runs. Drops a run that is a jump away and back."""
    size = len(time_ms)
    for i in range(1, size):
        steps_m[i] = metres_between(points, i - 1, i)
    before = first = stop = 0  # where the last three runs began
    for i in range(1, size + 1):
        silence = i == size or time_ms[i] - time_ms[i - 1] > STEP_MS
        if silence or (
            steps_m[i] > JUMP_M and _is_jump(time_ms, points, steps_m, i, SPIKE_SPEED_M_S)
        ):
            if first:
                # Of two spots that alternate, the one held for longer is true.
                beside_ms = max(
                    time_ms[first - 1] - time_ms[before], time_ms[i - 1] - time_ms[stop]
                )
                if _is_wrong(time_ms, points, steps_m, first, stop, beside_ms):
                    for j in range(first, stop):
                        keep[j] = False
            before, first, stop = first, stop, i


@subroutine
def _is_wrong(
    time_ms: np.ndarray,
    points: np.ndarray,
    steps_m: np.ndarray,
    first: int,
    stop: int,
    beside_ms: int,
) -> bool:
    lasted_ms = time_ms[stop - 1] - time_ms[first]
    leg_m = min(steps_m[first], steps_m[stop])
    if lasted_ms > WRONG_RUN_MS or lasted_ms >= beside_ms:
        return False
    if 2 * metres_between(points, first - 1, stop) > leg_m:
        return False
    # The more that would be lost, the plainer the fault must be. And a phone that repeats its
    # last fix may have left long before it says so.
    ground_m_s = SPIKE_SPEED_M_S
    if lasted_ms > BRIEF_RUN_MS:
        repeats = first > 1 and time_ms[first - 1] - time_ms[first - 2] <= STEP_MS
        ground_m_s = FLIGHT_M_S if repeats and steps_m[first - 1] == 0 else 2 * SPIKE_SPEED_M_S
        if leg_m < 1000:
            return False
    return _is_jump(time_ms, points, steps_m, first, ground_m_s) and _is_jump(
        time_ms, points, steps_m, stop, ground_m_s
    )


@compiled
def _judge_lone_fixes(
    time_ms: np.ndarray, points: np.ndarray, steps_m: np.ndarray, keep: np.ndarray
) -> None:
    """Drops a slow phone's one fix away from a spot, unless an errand explains it well.

    Speed cannot tell such a spike, since an hour is time enough to get almost anywhere.
    """
    for i in range(1, len(time_ms) - 1):
        gap_ms = max(time_ms[i] - time_ms[i - 1], time_ms[i + 1] - time_ms[i])
        if not LONE_STEP_MS[0] < gap_ms <= LONE_STEP_MS[1] or not _agree(points, i - 1, i + 1):
            continue
        leg_m = min(steps_m[i], steps_m[i + 1])
        if leg_m <= JUMP_M + points[i, ACCURACY] + 2 * metres_between(points, i - 1, i + 1):
            continue
        # From a phone that reports only on moving, one fix is all that a real visit leaves.
        reports_while_still = False
        for j in (i - 1, i + 2):
            if (
                0 < j < len(time_ms)
                and gap_ms // 3 < time_ms[j] - time_ms[j - 1] <= LONE_STEP_MS[1]
            ):
                reports_while_still |= _agree(points, j - 1, j)
        too_far = gap_ms <= ERRAND_MS and leg_m > ERRAND_M_S * gap_ms / 1000
        at_night = _is_night(time_ms[i], points, i - 1)
        if reports_while_still and (too_far or at_night or points[i, ACCURACY] > WEAK_M):
            keep[i] = False


@subroutine
def _agree(points: np.ndarray, i: int, j: int) -> bool:
    doubt_m = min(points[i, ACCURACY], WEAK_M) + min(points[j, ACCURACY], WEAK_M)
    return bool(metres_between(points, i, j) <= JUMP_M + doubt_m)


@subroutine
def _is_night(moment_ms: int, points: np.ndarray, i: int) -> bool:
    hour = (moment_ms / HOUR_MS + math.atan2(points[i, 1], points[i, 0]) * 12 / math.pi) % 24
    return hour >= NIGHT_HOURS[0] or hour < NIGHT_HOURS[1]


@compiled
def _widen_scatter(
    time_ms: np.ndarray, points: np.ndarray, steps_m: np.ndarray, claimed_m: np.ndarray
) -> None:
    """Where nearly every step is longer than the accuracy explains and they zigzag, widen it."""
    recent = 0  # a bit for each of the last steps that may be scatter
    for last in range(1, len(time_ms)):
        least_m = max(SCATTER_M[0], claimed_m[last - 1] + claimed_m[last])
        recent = (2 * recent + (least_m < steps_m[last] < SCATTER_M[1])) % 2**SCATTER_STEPS
        first = last - SCATTER_STEPS
        if not recent or first < 0 or time_ms[last] - time_ms[first] > SCATTER_STEPS * STEP_MS:
            continue
        count, turns, total_m = 0, 0, 0.0
        for i in range(first + 1, last + 1):
            if recent >> (last - i) & 1:
                count, total_m = count + 1, total_m + steps_m[i]
                if i > first + 1 and steps_m[i - 1] > SCATTER_M[0] / 2:
                    across_m = metres_between(points, i - 2, i)
                    turns += across_m * across_m < steps_m[i] ** 2 + steps_m[i - 1] ** 2
        if count >= SCATTER_STEPS - 2 and count + turns >= SCATTER_STEPS + 2 and turns >= 3:
            shown_m = min(0.7 * total_m / count, WEAK_M)
            for i in range(first, last + 1):
                points[i, ACCURACY] = max(points[i, ACCURACY], shown_m)


@compiled
def _widen_flips(
    time_ms: np.ndarray,
    points: np.ndarray,
    steps_m: np.ndarray,
    claimed_m: np.ndarray,
    flips: np.ndarray,
) -> None:
    """Where the position keeps hopping next door and back, a fix is as inaccurate as it is off.

    One such hop may be a visit to a neighbour, so it takes several from the same spot.
    """
    count = 0
    for i in range(1, len(time_ms)):
        if not _is_hop(time_ms, steps_m, claimed_m, i):
            continue
        for spot, away in ((i - 1, i), (i, i - 1)):
            last, is_back, is_sudden = _follow_flip(time_ms, points, steps_m, claimed_m, spot, away)
            # Looking back is only for a flip that the fixes begin in.
            if last < 0 or (is_back and away < spot):
                continue
            if _is_main_spot(time_ms, points, spot, away):
                flip, at_night = flips[count], _is_night(time_ms[away], points, spot)
                flip["spot"], flip["first"], flip["last"] = spot, min(away, last), max(away, last)
                flip["others_needed"] = 1 if is_sudden or at_night else OTHER_FLIPS
                flip["is_clear"] = is_back and (
                    at_night or _is_held(time_ms, points, claimed_m, spot, last)
                )
                count += 1
                break
    oldest = 0
    for n in range(count):
        spot, needed = flips[n]["spot"], flips[n]["others_needed"]
        at_night = _is_night(time_ms[spot], points, spot)
        while time_ms[spot] - time_ms[flips[oldest]["spot"]] > FLIP_WINDOW_MS:
            oldest += 1
        for m in range(oldest, count):
            other = flips[m]["spot"]
            if not needed or time_ms[other] - time_ms[spot] > FLIP_WINDOW_MS:
                break
            if m != n and (flips[m]["is_clear"] or at_night):
                needed -= metres_between(points, spot, other) < JUMP_M
        if not needed:
            for i in range(flips[n]["first"], flips[n]["last"] + 1):
                shown_m = min(metres_between(points, spot, i), WEAK_M)
                points[i, ACCURACY] = max(points[i, ACCURACY], shown_m)


@subroutine
def _is_hop(time_ms: np.ndarray, steps_m: np.ndarray, claimed_m: np.ndarray, i: int) -> bool:
    """Whether the step to fix `i` leads next door, further than the accuracy explains."""
    least_m = max(FLIP_M[0], claimed_m[i - 1] + claimed_m[i])
    return bool(least_m < steps_m[i] < FLIP_M[1] and time_ms[i] - time_ms[i - 1] <= FLIP_STEP_MS)


@subroutine
def _follow_flip(
    time_ms: np.ndarray,
    points: np.ndarray,
    steps_m: np.ndarray,
    claimed_m: np.ndarray,
    spot: int,
    away: int,
) -> tuple[int, bool, bool]:
    """Follow the track from fix `spot` through its neighbour `away`, until it is back or silent.

    Gives the last fix off the spot (-1 if this is no flip), whether the track came back, and
    whether both hops were faster than running.
    """
    way, hop_m = away - spot, steps_m[max(spot, away)]
    is_sudden = 1000 * hop_m > RUNNING_M_S * abs(time_ms[away] - time_ms[spot])
    last = held = away
    while 0 <= last + way < len(time_ms):
        i, step = last + way, max(last, last + way)
        gap_ms, off_m = abs(time_ms[i] - time_ms[last]), metres_between(points, spot, i)
        if gap_ms > FLIP_STEP_MS:
            break
        lasted_ms = abs(time_ms[i] - time_ms[spot])
        # Going on and on from the first hop is a walk.
        if lasted_ms > FLIP_MS[1] or off_m > 2 * hop_m + claimed_m[i] + claimed_m[spot]:
            return -1, False, False
        if _is_hop(time_ms, steps_m, claimed_m, step):
            if off_m < hop_m / 2 and lasted_ms >= FLIP_MS[0]:
                return last, True, is_sudden and 1000 * steps_m[step] > RUNNING_M_S * gap_ms
            held = i
        too_long = not is_sudden and abs(time_ms[i] - time_ms[held]) > FLIP_HELD_MS
        if too_long or off_m < hop_m / 3:  # or back too soon, or step by step
            return -1, False, False
        last = i
    return last, False, is_sudden


@subroutine
def _is_held(
    time_ms: np.ndarray, points: np.ndarray, claimed_m: np.ndarray, spot: int, last: int
) -> bool:
    """Whether two fixes in a row agree on a position off the spot, which noise seldom does."""
    for i in range(spot + 2, last + 1):
        off_m = min(metres_between(points, spot, i - 1), metres_between(points, spot, i))
        is_off = off_m > max(FLIP_M[0], claimed_m[i - 1] + claimed_m[i] + claimed_m[spot])
        is_fresh = time_ms[i] - time_ms[i - 1] <= FLIP_STEP_MS // 2  # and no ping
        if is_off and is_fresh and metres_between(points, i - 1, i) < off_m / 3:
            return True
    return False


@subroutine
def _is_main_spot(time_ms: np.ndarray, points: np.ndarray, spot: int, away: int) -> bool:
    """Whether fix `spot` is where many of these hours' fixes around it lie, in a sample."""
    first = np.searchsorted(time_ms, time_ms[spot] - FLIP_WINDOW_MS)
    stop = np.searchsorted(time_ms, time_ms[spot] + FLIP_WINDOW_MS)
    near_m = min(metres_between(points, spot, away) / 2, FLIP_M[0])
    there = rival = around = 0
    for i in range(first, stop, 1 + (stop - first) // 200):
        off_m = metres_between(points, spot, i)
        there, around = there + (off_m < near_m), around + (off_m < FLIP_M[1])
        rival += metres_between(points, away, i) < near_m
    return there > max(rival, FLIP_SPOT_SHARE * around)
