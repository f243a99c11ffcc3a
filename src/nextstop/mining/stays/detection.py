"""The search for stays along a clean track, in compiled code.

No decision looks further than `LOOK_AHEAD_MS` past the fix that ends the time at a spot, and all
that one try hands to the next is the moment to go on from and the last stay's end. So
a track can be mined in chunks, and the search can be taken up again from stored stays alone.
"""

import math

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.tracks import STAY
from nextstop.mining.stays.cleaning import (
    ACCURACY,
    HOUR_MS,
    SPIKE_SPEED_M_S,
    WEAK_M,
    Track,
    clean,
    metres_between,
    metres_to,
)
from nextstop.mining.stays.reporting import COARSE, STEADY, reporting

Point = tuple[float, float, float]

RADIUS_M = 50.0  # widened for each fix by twice its accuracy
CORE_M = 20.0
WEAKEST_M = 1500.0  # a phone that reports only on moving may have no better fix for a stay
DISPLACEMENT_M = 500.0  # how far such a phone may go after its last fix
MAX_SILENCE_MS = 78 * HOUR_MS  # a long weekend
MAX_STAY_MS = 7 * 24 * HOUR_MS
MAX_CREEP_MS = 3 * HOUR_MS
EXCURSION_MS = 5 * 60_000
LOOK_AHEAD_MS = 16 * 60_000  # a little over the interval of the slowest phones
TRIM_MS = 3 * 60_000  # the most that is cut from either end as the walk in or out
HELD_MS = 8 * 60_000  # the longest that one fix counts for in a centre
WAKE_MS = 5 * 60_000
WAKE_TRAVEL_MS = 8 * 60_000
WAKE_M = 1000.0
WALK_M_S = 1.2


@subroutine
def reach_m(accuracy_m: float, doubt_m2: float) -> float:
    """How far a fix may lie from a centre with this variance, and still be at the spot."""
    return RADIUS_M + 2 * math.sqrt(accuracy_m * accuracy_m + doubt_m2)


@subroutine
def dwell(
    time_ms: np.ndarray, points: np.ndarray, first: int, steady: bool
) -> tuple[int, int, Point]:
    """Follow the track while it keeps to the spot of fix `first`.

    Gives the last fix there, the fix that ends it (the track's length if none does) and the mean.
    The two are the same fix when the time there is cut for its length.
    """
    usable_m = max(WEAK_M, points[first, ACCURACY])
    x, y, z = points[first, 0], points[first, 1], points[first, 2]
    total, last, left, strays = 0.0, first, len(time_ms), 0
    for i in range(first, len(time_ms)):
        if strays:
            away_ms = time_ms[i] - time_ms[left]
            lone = strays == 1 and time_ms[left] - time_ms[last] <= LOOK_AHEAD_MS
            # Never away for longer than there: passing a corner twice is no stay.
            there_ms = time_ms[left] - time_ms[first]
            # A phone that reports on moving reports a bad fix too, and takes a while to undo it.
            brief_ms = EXCURSION_MS if steady or strays > 1 else 2 * EXCURSION_MS
            if away_ms > min(there_ms, LOOK_AHEAD_MS if lone else brief_ms):
                break
        if time_ms[i] - time_ms[last] > MAX_SILENCE_MS:
            return last, min(left, i), (x, y, z)
        accuracy_m = points[i, ACCURACY]
        off_m = metres_to(points, i, x, y, z)
        doubt_m2 = min(1 / total, WEAK_M * WEAK_M + CORE_M * CORE_M) if total else 0.0
        if accuracy_m <= usable_m:
            beyond_m = off_m - reach_m(min(accuracy_m, WEAK_M), doubt_m2)
        else:
            beyond_m = off_m - reach_m(accuracy_m * (2 if steady else 1), doubt_m2)
        if beyond_m > 0:
            # Cleaning cannot judge a spike that a silence follows, but nobody sets off so fast.
            gap_ms = time_ms[i] - time_ms[last]
            if i > last + 1 or gap_ms > TRIM_MS or beyond_m <= SPIKE_SPEED_M_S * gap_ms / 1000:
                left, strays = min(left, i), strays + 1
        elif strays and off_m > reach_m(points[left, ACCURACY], doubt_m2):
            continue  # a blurred fix does not overrule the sharper one that saw them leave
        elif accuracy_m <= usable_m:
            if time_ms[i] - time_ms[first] >= MAX_STAY_MS:
                return i, i, (x, y, z)
            # With a floor, or one sharp fix in the street would outweigh an hour indoors.
            weight = 1 / (accuracy_m * accuracy_m + CORE_M * CORE_M)
            total += weight
            x += (points[i, 0] - x) * weight / total
            y += (points[i, 1] - y) * weight / total
            z += (points[i, 2] - z) * weight / total
            last, left, strays = i, len(time_ms), 0
    return last, left, (x, y, z)


@subroutine
def departure_ms(time_ms: np.ndarray, points: np.ndarray, last: int, left: int) -> int:
    """When they left: at the last fix there, unless the phone slept until they moved.

    Such a phone wakes close by and on the move. One whose battery died does not.
    """
    seen_ms: int = time_ms[last]
    if left == len(time_ms) or not WAKE_MS < time_ms[left] - seen_ms <= MAX_SILENCE_MS:
        return seen_ms
    gone_m = metres_between(points, last, left)
    for i in range(left + 1, len(time_ms)):
        since_ms = time_ms[i] - time_ms[left]
        if gone_m > WAKE_M or since_ms > WAKE_MS:
            break
        moved_m = metres_between(points, left, i)
        if since_ms and moved_m > CORE_M + points[left, ACCURACY] + points[i, ACCURACY]:
            travel_ms = int(gone_m / max(moved_m / since_ms, WALK_M_S / 1000))
            if travel_ms <= WAKE_TRAVEL_MS:
                return max(seen_ms, int(time_ms[left] - travel_ms - 1))
    return seen_ms


@subroutine
def silent_until_ms(time_ms: np.ndarray, points: np.ndarray, last: int, left: int) -> int:
    """When a phone that reports only on moving set off, if the journey does not fill the gap."""
    seen_ms: int = time_ms[last]
    if left == len(time_ms) or time_ms[left] - seen_ms > MAX_SILENCE_MS:
        return seen_ms
    gone_m = metres_between(points, last, left)
    # On foot, through town, on the open road or by air.
    travel_s = min(gone_m / WALK_M_S, 300 + gone_m / 9, 1800 + gone_m / 25, 10_800 + gone_m / 200)
    if time_ms[left] - seen_ms < 1500 * travel_s + 10 * 60_000:
        return seen_ms
    return int(time_ms[left] - int(1000 * travel_s) - 1)


@subroutine
def centre(
    time_ms: np.ndarray, points: np.ndarray, first: int, last: int, end_ms: int, mean: Point
) -> Point:
    """Move the mean to where the time was spent, away from the walks in and out and from strays."""
    x, y, z = mean
    usable_m = max(WEAK_M, points[first, ACCURACY])
    for _ in range(4):
        dx = dy = dz = total = 0.0
        next_ms = end_ms
        for i in range(last, first - 1, -1):
            accuracy_m, off_m = points[i, ACCURACY], metres_to(points, i, x, y, z)
            if accuracy_m <= usable_m:
                # A fix stands for the time until the next, so the one before a silence counts most.
                held_ms, next_ms = min(next_ms - time_ms[i], HELD_MS), time_ms[i]
                spread_m2 = accuracy_m * accuracy_m + CORE_M * CORE_M
                weight = (held_ms + 1000) / spread_m2
                weight /= 1 + off_m * off_m / (2 * spread_m2)
                total += weight
                dx += weight * (points[i, 0] - x)
                dy += weight * (points[i, 1] - y)
                dz += weight * (points[i, 2] - z)
        x, y, z = x + dx / total, y + dy / total, z + dz / total
    return x, y, z


MIN_STAY_MS = 8 * 60_000  # low enough that a ten-minute stay survives trimming
STRIDE_MS = 15_000  # a dense track need not be tried from every fix
SEEN_GAP_MS = 20 * 60_000  # a longer gap is a silence
FOREVER_MS = 2**62


def find_stays(fixes: np.ndarray) -> np.ndarray:
    """Find the stays in one device's fixes. The fixes are cleaned first.

    Args:
        fixes: An array of `nextstop.core.tracks.FIX`, sorted by time. Its fields are `time_ms`
            (milliseconds since 1970 UTC), `lat` and `lon` (degrees) and `accuracy_m` (metres, or
            NaN if unknown).

    Returns:
        An array of `nextstop.core.tracks.STAY`, oldest first. Its fields are `start_ms` and
        `end_ms` (milliseconds since 1970 UTC), `lat` and `lon` (degrees), `fixes` (how many),
        `seen_s` (the seconds that they cover) and `ongoing` (whether the fixes end in it).
        Then come fields that are zero where unknown: `radius_m` (how far the position may be off),
        `detour_m` (the farthest that the device surely was since its previous stay), `before_ms`
        and `after_ms` (the nearest fixes that were elsewhere), and `drift_m` and `trend` (how far
        and how evenly the fixes move along a line). `join_stays` heals the result.

    Raises:
        ValueError: The fixes are not sorted by time.

    Example:
        >>> import numpy as np
        >>> from nextstop.core.tracks import FIX
        >>> from nextstop.mining.stays import find_stays
        >>> fixes = np.array([(minute * 60_000, 48.85, 2.35, 10) for minute in range(31)], FIX)
        >>> find_stays(fixes)[["start_ms", "end_ms", "fixes", "ongoing"]].tolist()
        [(0, 1800000, 31, True)]
    """
    return scan(clean(fixes), -FOREVER_MS, -FOREVER_MS, FOREVER_MS)[0]


def scan(track: Track, ended_ms: int, from_ms: int, known_ms: int) -> tuple[np.ndarray, int]:
    """The stays that no fix at or after `known_ms` can change, and the moment to go on from.

    `ended_ms` is the end of the last stay before `from_ms`, or `-FOREVER_MS` if there is none.
    """
    time_ms = track.time_ms
    span_ms = int(time_ms[-1] - time_ms[0]) if len(time_ms) else 0
    stays = np.zeros(min(len(time_ms), 2 * span_ms // MIN_STAY_MS + 1), STAY)
    count, from_ms = _scan(*track, reporting(track), ended_ms, from_ms, known_ms, stays)
    return stays[:count].copy(), from_ms


@compiled
def _scan(
    time_ms: np.ndarray,
    points: np.ndarray,
    kinds: np.ndarray,
    ended_ms: int,
    from_ms: int,
    known_ms: int,
    stays: np.ndarray,
) -> tuple[int, int]:
    count, size = 0, len(time_ms)
    for first in range(size):
        steady = kinds[first] == STEADY
        if time_ms[first] < from_ms or points[first, ACCURACY] > (WEAK_M if steady else WEAKEST_M):
            continue
        last, left, mean = dwell(time_ms, points, first, steady)
        if known_ms < FOREVER_MS and (left == size or time_ms[left] + LOOK_AHEAD_MS >= known_ms):
            return count, max(from_ms, min(time_ms[first], known_ms))

        cut, end_ms = last == left, departure_ms(time_ms, points, last, left)
        if cut:
            last, end_ms = last - 1, end_ms - 1
        elif end_ms == time_ms[last] and not steady:
            stray = left < size and _is_stray(time_ms, points, left, time_ms[first])
            end_ms = time_ms[left] - 1 if stray else silent_until_ms(time_ms, points, last, left)
        # On average a stay outlasts its fixes by one interval between them.
        interval_ms = (time_ms[last] - time_ms[first]) // max(last - first, 1)
        least_ms = MIN_STAY_MS - min(interval_ms, MIN_STAY_MS // 2)
        false_start = not steady and _is_stray(time_ms, points, first, time_ms[first])
        if end_ms - time_ms[first] >= least_ms and not false_start:
            x, y, z = spot = centre(time_ms, points, first, last, end_ms, mean)
            arrival = (
                first
                if time_ms[first] == ended_ms + 1
                else _trimmed(time_ms, points, first, last, spot)
            )
            if end_ms == time_ms[last] and left < size and not cut:
                last = _trimmed(time_ms, points, last, arrival, spot)
                end_ms = time_ms[last]
            if end_ms - time_ms[arrival] >= least_ms:
                seen_ms = 0
                for i in range(arrival, last):
                    gap_ms = time_ms[i + 1] - time_ms[i]
                    seen_ms += gap_ms if gap_ms <= SEEN_GAP_MS else 0
                stay = stays[count]
                stay["start_ms"], stay["end_ms"] = time_ms[arrival], end_ms
                stay["lat"] = math.atan2(z, math.sqrt(x * x + y * y)) * (180 / math.pi)
                stay["lon"] = math.atan2(y, x) * (180 / math.pi)
                stay["fixes"], stay["seen_s"] = last - arrival + 1, seen_ms // 1000
                stay["ongoing"] = left == size or time_ms[last] == time_ms[size - 1]
                if cut:  # the next stay is too young to show yet
                    stay["ongoing"] = time_ms[size - 1] - time_ms[left] < LOOK_AHEAD_MS
                elif left < size and time_ms[left] - end_ms <= MAX_SILENCE_MS:
                    stay["after_ms"] = time_ms[left]
                if count:
                    stays[count - 1]["ongoing"] = False
                stay["before_ms"] = _before_ms(time_ms, points, arrival, spot)
                stay["detour_m"] = _detour_m(time_ms, points, ended_ms, arrival, spot, steady)
                stay["radius_m"] = _radius_m(points, kinds[first], first, last)
                if end_ms - time_ms[arrival] <= MAX_CREEP_MS and end_ms == time_ms[last]:
                    stay["drift_m"], stay["trend"] = _trend(time_ms, points, arrival, last, spot)
                count, ended_ms, from_ms = count + 1, end_ms, end_ms + 1
                continue

        # Stride to a fix, never past one: the last before a silence must get its try.
        from_ms = time_ms[first] + 1
        for i in range(first + 1, size):
            if time_ms[i] > time_ms[first] + STRIDE_MS:
                break
            from_ms = max(from_ms, time_ms[i])
    return count, max(from_ms, known_ms)


@subroutine
def _trimmed(time_ms: np.ndarray, points: np.ndarray, edge: int, other: int, spot: Point) -> int:
    """The first fix from one edge of a stay that is at its core, not on the way in or out."""
    for i in range(edge, other, 1 if other > edge else -1):
        if abs(time_ms[i] - time_ms[edge]) > TRIM_MS:
            break
        accuracy_m = points[i, ACCURACY]
        off_m = metres_to(points, i, spot[0], spot[1], spot[2])
        if accuracy_m <= WEAK_M and off_m <= CORE_M + accuracy_m:
            return i
    return edge


@subroutine
def _is_stray(time_ms: np.ndarray, points: np.ndarray, i: int, stay_ms: int) -> bool:
    """Whether a phone that reports on moving took back fix `i`, by soon reporting its old spot.

    Cleaning does not look across the silence before such a fix. This looks no further back than
    the longest silence before the stay that begins at `stay_ms`.
    """
    if not 0 < i < len(time_ms) - 1 or max(stay_ms, time_ms[i]) - time_ms[i - 1] > MAX_SILENCE_MS:
        return False
    if not time_ms[i + 1] - time_ms[i] <= 2 * EXCURSION_MS < time_ms[i] - time_ms[i - 1]:
        return False
    if max(points[i - 1, ACCURACY], points[i + 1, ACCURACY]) > WEAK_M:
        return False
    leg_m = min(metres_between(points, i - 1, i), metres_between(points, i, i + 1))
    return leg_m > 2 * max(DISPLACEMENT_M, metres_between(points, i - 1, i + 1))


@subroutine
def _surely_away_m(points: np.ndarray, i: int, spot: Point) -> float:
    accuracy_m = points[i, ACCURACY]
    off_m = metres_to(points, i, spot[0], spot[1], spot[2])
    return float(off_m - accuracy_m * (2 if accuracy_m <= WEAK_M else 4))


@subroutine
def _before_ms(time_ms: np.ndarray, points: np.ndarray, arrival: int, spot: Point) -> int:
    for i in range(arrival - 1, -1, -1):
        if time_ms[arrival] - time_ms[i] > MAX_SILENCE_MS:
            break
        if _surely_away_m(points, i, spot) > RADIUS_M:
            return int(time_ms[i])
    return 0


@subroutine
def _detour_m(
    time_ms: np.ndarray, points: np.ndarray, ended_ms: int, arrival: int, spot: Point, steady: bool
) -> float:
    """The farthest from the spot since the last stay. At least 1 m, as zero means unknown."""
    farthest_m, later_m = 1.0, 0.0
    for i in range(arrival - 1, -1, -1):
        if ended_ms == -FOREVER_MS or time_ms[arrival] - time_ms[i] > MAX_SILENCE_MS:
            break
        away_m = _surely_away_m(points, i, spot)
        if time_ms[i] <= ended_ms:
            return max(farthest_m, away_m)
        if not steady and _is_stray(time_ms, points, i, time_ms[arrival]):
            continue
        # One fix nearby may be scatter, so it takes two in a row.
        farthest_m = max(farthest_m, away_m if away_m > DISPLACEMENT_M else min(away_m, later_m))
        later_m = away_m
    return farthest_m if farthest_m > DISPLACEMENT_M else 0.0


@subroutine
def _radius_m(points: np.ndarray, kind: int, first: int, last: int) -> float:
    """The fixes' usual accuracy, unless the phone may have gone on without reporting."""
    if points[first, ACCURACY] > WEAK_M:
        return float(DISPLACEMENT_M + points[first, ACCURACY])
    count, fresh, sharpness = 0, 0, 0.0
    for i in range(first, last + 1):
        if points[i, ACCURACY] <= WEAK_M:
            count, sharpness = count + 1, sharpness + 1 / points[i, ACCURACY]
            fresh += i == first or points[i, 0] != points[i - 1, 0]
    if kind != STEADY and fresh < 3 and (kind == COARSE or count == fresh):
        return DISPLACEMENT_M
    return count / sharpness


@subroutine
def _trend(
    time_ms: np.ndarray, points: np.ndarray, first: int, last: int, spot: Point
) -> tuple[float, float]:
    """Fit position to time: the length of the line, and the share of variance that it explains."""
    shortest_ms, longest_ms = MAX_CREEP_MS, 0
    for i in range(first, last):
        gap_ms = time_ms[i + 1] - time_ms[i]
        shortest_ms, longest_ms = min(shortest_ms, gap_ms), max(longest_ms, gap_ms)
    if longest_ms > max(3 * shortest_ms, (time_ms[last] - time_ms[first]) // 2):
        return 0.0, 0.0  # the walk in, a silence and the walk out make a line too
    n = st = stt = sx = sy = sz = stx = sty = stz = spp = 0.0
    for i in range(first, last + 1):
        x, y, z = points[i, 0] - spot[0], points[i, 1] - spot[1], points[i, 2] - spot[2]
        off_m2, accuracy_m = x * x + y * y + z * z, points[i, ACCURACY]
        if accuracy_m <= WEAK_M and off_m2 <= (2 * reach_m(accuracy_m, 0.0)) ** 2:
            t = (time_ms[i] - time_ms[first]) / max(time_ms[last] - time_ms[first], 1)
            n, st, stt, spp = n + 1, st + t, stt + t * t, spp + off_m2
            sx, sy, sz, stx, sty, stz = (
                sx + x,
                sy + y,
                sz + z,
                stx + t * x,
                sty + t * y,
                stz + t * z,
            )
    if n < 2:
        return 0.0, 0.0
    of_time, of_place = stt - st * st / n, spp - (sx * sx + sy * sy + sz * sz) / n
    if of_time < 1e-6 or of_place < 1:
        return 0.0, 0.0
    shared = (stx - st * sx / n) ** 2 + (sty - st * sy / n) ** 2 + (stz - st * sz / n) ** 2
    return math.sqrt(shared) / of_time, min(shared / of_time / of_place, 1.0)
