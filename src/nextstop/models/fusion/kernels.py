"""Small compiled pieces that sources and signals share.

Weights fall off as fractions, not exponentials: they are several times cheaper, and their long
tails suit how people forget and travel.
"""

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.models.fusion.query_batch import RaggedArray


@compiled
def part(lists: RaggedArray, i: int) -> np.ndarray:
    return lists.items[lists.bounds[i] : lists.bounds[i + 1]]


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
