"""The logits of one list of candidates, and what caused them."""

from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled_with_gil
from nextstop.models.discovery import network
from nextstop.models.discovery.signals import GROUPS

_IN_GROUP = np.array([np.zeros_like(GROUPS["crowd"]), *GROUPS.values()])


class Judgement(NamedTuple):
    places: np.ndarray
    logits: np.ndarray
    signals: np.ndarray
    layers: network.Layers
    repute: dict[str, np.ndarray]  # the parts of the logits that come from tags

    def causes(self, places: np.ndarray) -> dict[str, np.ndarray]:
        """For some of the candidates, how much higher each cause puts them than the average one.

        The causes are "crowd", "peers", "trend", "nearness", "topic", "rating" and "fame". The
        amounts are logits, so 0.7 has doubled a place's odds.
        """
        rows = positions_of(places, self.places)
        values = network.logits(
            self.layers, _with_each_group_average(self.signals, rows, _IN_GROUP)
        )
        values = values.reshape(len(_IN_GROUP), len(rows))
        found = dict(zip(GROUPS, values[0] - values[1:], strict=True))
        return found | {name: _above_average(x, rows) for name, x in self.repute.items()}


def positions_of(places: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Of those that are there."""
    # Each other layout or type of array would be compiled during a request.
    return _positions(np.ascontiguousarray(places, np.int32), np.ascontiguousarray(among, np.int32))


@compiled_with_gil
def _positions(places: np.ndarray, among: np.ndarray) -> np.ndarray:
    found, size = np.empty(len(places), np.int64), 0
    for place in places:
        for i in range(len(among)):
            if among[i] == place:
                found[size], size = i, size + 1
                break
    return found[:size]


@compiled_with_gil
def _with_each_group_average(
    signals: np.ndarray, rows: np.ndarray, groups: np.ndarray
) -> np.ndarray:
    """For each group in turn, the rows with that group's signals set to their means."""
    width = signals.shape[1]
    sums, changed = np.zeros(width), np.empty((len(groups) * len(rows), width), np.float32)
    for i in range(len(signals)):
        for k in range(width):
            sums[k] += signals[i, k]
    for i in range(len(changed)):
        is_in_group, own = groups[i // len(rows)], signals[rows[i % len(rows)]]
        for k in range(width):
            changed[i, k] = sums[k] / len(signals) if is_in_group[k] else own[k]
    return changed


@compiled_with_gil
def _above_average(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    total, found = 0.0, np.empty(len(rows))
    for value in values:
        total += value
    for i in range(len(rows)):
        found[i] = values[rows[i]] - total / len(values)
    return found
