"""The search for stays along a clean track.

All that it carries from one try to the next is the moment to go on from. After a stay that is
the stay's end, so the search can be taken up again from stored stays alone.
"""

import math

import numpy as np

from nextstop.core.compiled import compiled, helper
from nextstop.core.tracks import STAY
from nextstop.mining.cleaning import ACCURACY, Track, metres_to
from nextstop.mining.spots import (
    CORE_M,
    LOOK_AHEAD_MS,
    TRIM_MS,
    VAGUE_M,
    Point,
    centre,
    departure_ms,
    dwell,
)

MIN_STAY_MS = 8 * 60_000  # low enough that a ten-minute stay survives trimming
STRIDE_MS = 15_000  # a dense track need not be tried from every fix
SEEN_GAP_MS = 20 * 60_000  # a longer gap is a silence
FOREVER_MS = 2**62


def scan(track: Track, from_ms: int, known_ms: int) -> tuple[np.ndarray, int]:
    """The stays that no fix at or after `known_ms` can change, and the moment to go on from."""
    time_ms = track.time_ms
    span_ms = int(time_ms[-1] - time_ms[0]) if len(time_ms) else 0
    stays = np.zeros(min(len(time_ms), 2 * span_ms // MIN_STAY_MS + 1), STAY)
    count, from_ms = _scan(*track, from_ms, known_ms, stays)
    return stays[:count].copy(), from_ms


@compiled
def _scan(
    time_ms: np.ndarray, points: np.ndarray, from_ms: int, known_ms: int, stays: np.ndarray
) -> tuple[int, int]:
    count, size = 0, len(time_ms)
    for first in range(size):
        if time_ms[first] < from_ms or points[first, ACCURACY] > VAGUE_M:
            continue
        last, left, mean = dwell(time_ms, points, first)
        if known_ms < FOREVER_MS and (left == size or time_ms[left] + LOOK_AHEAD_MS >= known_ms):
            return count, max(from_ms, min(time_ms[first], known_ms))

        end_ms = departure_ms(time_ms, points, last, left)
        # On average a stay outlasts its fixes by one interval between them.
        interval_ms = (time_ms[last] - time_ms[first]) // max(last - first, 1)
        least_ms = MIN_STAY_MS - min(interval_ms, MIN_STAY_MS // 2)
        if end_ms - time_ms[first] >= least_ms:
            x, y, z = spot = centre(time_ms, points, first, last, end_ms, mean)
            arrival = _trimmed(time_ms, points, first, last, spot)
            if end_ms == time_ms[last] and left < size:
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
                count, from_ms = count + 1, end_ms + 1
                continue

        # Stride to a fix, never past one: the last before a silence must get its try.
        from_ms = time_ms[first] + 1
        for i in range(first + 1, size):
            if time_ms[i] > time_ms[first] + STRIDE_MS:
                break
            from_ms = max(from_ms, time_ms[i])
    return count, max(from_ms, known_ms)


@helper
def _trimmed(time_ms: np.ndarray, points: np.ndarray, edge: int, other: int, spot: Point) -> int:
    """The first fix from one edge of a stay that is at its core, not on the way in or out."""
    for i in range(edge, other, 1 if other > edge else -1):
        if abs(time_ms[i] - time_ms[edge]) > TRIM_MS:
            break
        accuracy_m = points[i, ACCURACY]
        off_m = metres_to(points, i, spot[0], spot[1], spot[2])
        if accuracy_m <= VAGUE_M and off_m <= CORE_M + accuracy_m:
            return i
    return edge
