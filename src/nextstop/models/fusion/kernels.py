"""Small compiled pieces that sources and signals share.

Weights fall off as fractions, not exponentials: they are several times cheaper, and their long
tails suit how people forget and travel.
"""

import math
from typing import Any

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.crowd import MIN_PEOPLE
from nextstop.core.geo import EARTH_RADIUS_M
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray

EARTH_RADIUS_KM = EARTH_RADIUS_M / 1000
Record = Any  # one item of a structured array, whose fields compiled code reads as attributes


@compiled
def part(lists: RaggedArray, i: int) -> np.ndarray:
    return lists.items[lists.bounds[i] : lists.bounds[i + 1]]


@subroutine
def known(spans: np.ndarray, pool: np.ndarray, key: int, query: Record) -> int:
    """How many of a list of the crowd's visits count. Rows are in time order, so none is read."""
    start, low, high = spans[key].start, 0, int(spans[key].count)
    if high == 0 or pool[start + high - 1] < query.crowd_rows:
        return high
    while low < high:
        middle = (low + high) // 2
        if pool[start + middle] < query.crowd_rows:
            low = middle + 1
        else:
            high = middle
    return low


@subroutine
def mark_own(batch: QueryBatch, query: Record, in_crowd: np.ndarray, value: bool) -> None:
    """Set, for each place where the crowd counts the user who asks, its entry of `in_crowd`."""
    spans, pool = batch.user_spans, batch.user_pool
    for j in range(known(spans, pool, query.user, query)):
        in_crowd[batch.crowd[pool[spans[query.user].start + j]].place] = value


@subroutine
def crowd_size(batch: QueryBatch, query: Record, in_crowd: np.ndarray, place: int) -> int:
    """How many of a place's first visits are known, or 0 if under three are other people's."""
    count = known(batch.place_spans, batch.place_pool, place, query)
    return count if count - in_crowd[place] >= MIN_PEOPLE else 0


@subroutine
def apart_km(a: Record, b: Record) -> float:
    """The chord between two points, which is as good as the arc for telling near from far."""
    return EARTH_RADIUS_KM * math.sqrt((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + (a.z - b.z) ** 2)


@subroutine
def fading(amount: float, scale: float) -> float:
    """1 at zero and a quarter at `scale`."""
    share = scale / (scale + amount)
    return share * share


@subroutine
def bell(gap: float, width: float) -> float:
    """Like `fading`, but flat at the top and quicker to vanish."""
    return fading(gap * gap, width * width)


@subroutine
def local_hour(time_s: int, offset_s: int) -> float:
    return (time_s + offset_s) % DAY_S / HOUR_S


@subroutine
def hours_apart(a: float, b: float) -> float:
    """Between two times of day, the short way round."""
    gap = abs(a - b)
    return min(gap, 24 - gap)


@subroutine
def hours_until(start: float, end: float) -> float:
    return end - start if end >= start else end - start + 24


@subroutine
def vote(out: np.ndarray, totals: np.ndarray, slot: int, weights: tuple[float, ...]) -> None:
    """Count a past visit towards its place, with one weight for each signal."""
    for k in range(len(weights)):
        totals[k] += weights[k]
    if slot >= 0:
        for k in range(len(weights)):
            out[slot, k] += weights[k]


@subroutine
def to_shares(out: np.ndarray, totals: np.ndarray, doubt: float) -> None:
    """Turn votes into shares, which `doubt` keeps small while there are few votes."""
    for slot in range(len(out)):
        for k in range(len(totals)):
            out[slot, k] /= totals[k] + doubt
