"""The logits of one list of candidates, and what caused them."""

from typing import NamedTuple

import numpy as np

from nextstop.models.discovery import network
from nextstop.models.discovery.signals import GROUPS

_IN_GROUP = np.array([np.zeros_like(GROUPS["crowd"]), *GROUPS.values()])[:, None]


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
        rows = (self.places == places[:, None]).argmax(axis=1)
        changed = np.where(_IN_GROUP, self.signals.mean(axis=0), self.signals[rows])
        values = network.logits(self.layers, np.concatenate(changed))
        values = values.reshape(len(_IN_GROUP), len(rows))
        found = dict(zip(GROUPS, values[0] - values[1:], strict=True))
        return found | {name: x[rows] - x.mean() for name, x in self.repute.items()}
