"""Orders a list so that it is not ten of one thing."""

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.models.query import Scores

# What a place loses for each one above it with the same topic, tag, kind or name.
_COSTS = np.array([0.15, 0.3, 0.06, 3.0])
TURNS, WORTH_A_TURN = 4, 4.0  # days until a list comes round again, and how far it may fall short


def varied(values: np.ndarray, codes: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the first `length`, and their lowered values.

    `codes` has a row each for the topics, tags, kinds and names. A 0 is like nothing.
    """
    return _greedy(values.copy(), codes, _COSTS, min(length, len(values)))


def in_rotation(scores: Scores, length: int, day: int) -> Scores:
    """Some of the best for one day, and others for the next. Give `TURNS` times as many."""
    good = max(int(np.count_nonzero(scores.values >= scores.values[:1] - WORTH_A_TURN)), length)
    size = min(good, len(scores.places))
    if (turns := min(size // max(length, 1), TURNS)) > 1:
        return scores.take(np.arange(day % turns, size, turns)[:length])
    return scores.take(np.sort((day + np.arange(min(length, size))) % max(size, 1)))


@compiled
def _greedy(
    values: np.ndarray, codes: np.ndarray, costs: np.ndarray, length: int
) -> tuple[np.ndarray, np.ndarray]:
    order, lowered = np.empty(length, np.int64), np.empty(length)
    for rank in range(length):
        best = 0
        for i in range(len(values)):
            if values[i] > values[best]:
                best = i
        order[rank], lowered[rank], values[best] = best, values[best], -np.inf
        for k in range(len(costs)):
            for i in range(len(values) if codes[k, best] else 0):
                values[i] -= costs[k] * (codes[k, i] == codes[k, best])
    return order, lowered
