"""Orders a list so that it is not ten of one thing."""

import zlib
from collections.abc import Sequence

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.models.query import Scores

# What a place loses for each one above it with the same topic, tag, kind or name.
_COSTS = np.array([0.3, 0.15, 0.06, 3.0])
# By the days until its turn. A short day is filled from the one that is furthest from it.
_PREFERENCE = np.array([0, 2, 1, 3])
CHOICE, WORTH_A_TURN = 8, 4.0  # the second is how far below the best a place may be


def varied(values: np.ndarray, codes: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the first `length`, and their lowered values.

    `codes` has a row each for the topics, tags, kinds and names. A 0 is like nothing.
    """
    return _greedy(values.copy(), codes, _COSTS, min(length, len(values)))


def in_rotation(scores: Scores, ids: Sequence[str], length: int, day: int) -> Scores:
    """Some of the best for one day, and others for the next. Give `CHOICE` times as many.

    A place's turn follows from its id and not its rank, which changes with the day's hours.
    """
    turns = np.array([zlib.crc32(place_id.encode()) for place_id in ids], int)
    waits = _PREFERENCE[(turns - day) % len(_PREFERENCE)]
    waits[scores.values < scores.values[:1] - WORTH_A_TURN] = len(_PREFERENCE)
    return scores.take(np.sort(np.argsort(waits, kind="stable")[:length]))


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
