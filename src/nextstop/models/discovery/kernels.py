"""Small compiled pieces that the guide's parts share."""

from typing import Any

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine
from nextstop.core.geo import EARTH_RADIUS_M

EARTH_RADIUS_KM = EARTH_RADIUS_M / 1000
Record = Any  # one item of a structured array, whose fields compiled code reads as attributes


@subroutine
def apart_km2(a: Record, b: Record) -> float:
    """The square of the chord, which within a region is the distance."""
    return float(((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2) * EARTH_RADIUS_KM**2)


@allocating_subroutine
def largest(values: np.ndarray, count: int) -> np.ndarray:
    """The positions of a few of the largest, in order. Of equals, the earlier comes first."""
    best, size = np.empty(min(count, len(values)), np.int64), 0
    for i in range(len(values)):
        if size == len(best) and values[i] <= values[best[size - 1]]:
            continue
        size = min(size + 1, len(best))
        at = size - 1
        while at and values[best[at - 1]] < values[i]:
            best[at] = best[at - 1]
            at -= 1
        best[at] = i
    return best


@allocating_subroutine
def numbered(keys: np.ndarray) -> tuple[np.ndarray, int]:
    """A number from 0 for each key, the same for equal ones, and how many there are."""
    firsts, numbers, count = np.full(2 * len(keys) + 1, -1), np.empty(len(keys), np.int64), 0
    for i in range(len(keys)):
        slot = keys[i] * 40_503 % len(firsts)
        while firsts[slot] >= 0 and keys[firsts[slot]] != keys[i]:
            slot = (slot + 1) % len(firsts)
        if firsts[slot] < 0:
            firsts[slot], numbers[i] = i, count
            count += 1
        else:
            numbers[i] = numbers[firsts[slot]]
    return numbers, count


@subroutine
def first_from(keys: np.ndarray, key: int) -> int:
    """In sorted keys, the position of the first that is at least this one."""
    low, size = 0, len(keys)
    while size:
        half = size >> 1
        is_below = keys[np.uint64(low + half)] < key
        low, size = (low + half + 1, size - half - 1) if is_below else (low, half)
    return low
