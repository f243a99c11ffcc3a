"""Small compiled pieces that `fusion` and the guide share."""

import math
from typing import Any

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine
from nextstop.core.geo import EARTH_RADIUS_M

EARTH_RADIUS_KM = EARTH_RADIUS_M / 1000
Record = Any  # one item of a structured array, whose fields compiled code reads as attributes


@subroutine
def apart_km(a: Record, b: Record) -> float:
    """The chord between two points, which within a region is the distance."""
    return EARTH_RADIUS_KM * math.sqrt(_chord2(a, b))


@subroutine
def apart_km2(a: Record, b: Record) -> float:
    return _chord2(a, b) * EARTH_RADIUS_KM**2


@subroutine
def _chord2(a: Record, b: Record) -> float:
    return float((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2)


@subroutine
def offset_km(origin: Record, spot: Record) -> tuple[float, float, float]:
    """Along each axis. From a nearby origin, single precision can hold them."""
    x, y, z = spot.x - origin.x, spot.y - origin.y, spot.z - origin.z
    return x * EARTH_RADIUS_KM, y * EARTH_RADIUS_KM, z * EARTH_RADIUS_KM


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
