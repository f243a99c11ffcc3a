"""The trained network's forward pass, so that serving never has to load PyTorch.

`network.py` is the same computation, for training.
"""

import math

import numpy as np

from nextstop.core.compiled import allocating_subroutine, compiled
from nextstop.models.fusion.signals import Signals
from nextstop.models.layers import dense, dot

Weights = dict[str, np.ndarray]


class Scorer:
    """Holds the weights merged into as few products as can be."""

    def __init__(self, weights: Weights) -> None:
        first, count = weights["first.weight"].T.copy(), len(weights["scale"])
        first[:count] *= weights["scale"][:, None]
        shift = weights["shift.bias"] + weights["first.bias"] - weights["mean"] @ first[:count]
        heads = "kind_gate", "shift", "head", "none"
        arrays = (
            weights["categories.weight"],
            weights["situation.weight"].T,
            weights["situation.bias"],
            np.hstack([weights[f"{name}.weight"].T for name in heads]),
            np.concatenate([shift if x == "shift" else weights[f"{x}.bias"] for x in heads]),
            first,
            weights["second.weight"].T,
            weights["second.bias"],
            weights["trust"],
        )
        self.weights = weights
        self._merged = tuple(np.array(x, np.float32, order="C") for x in arrays)

    def logits(self, signals: Signals, category_codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each candidate, and for each query that the next visit is to none of them."""
        return _forward_all(self._merged, signals, category_codes)


@compiled
def _forward_all(
    merged: tuple, signals: Signals, codes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    items, bounds = signals.candidates
    logits, nones = np.empty(len(items)), np.empty(len(signals.context))
    for i in range(len(nones)):
        own = slice(bounds[i], bounds[i + 1])
        candidates = items[own], signals.levels[own], signals.category[own], logits[own]
        last_code = codes[signals.last_category[i]]
        nones[i] = _forward(merged, signals.context[i], last_code, candidates, codes)
    return logits, nones


@allocating_subroutine
def _forward(
    merged: tuple, context: np.ndarray, last_code: int, candidates: tuple, codes: np.ndarray
) -> float:
    kinds, to_situation, situation_bias, to_heads, heads_bias, first, second, bias, trust = merged
    (items, levels, categories, logits), kind_size = candidates, kinds.shape[1]
    asked, count = np.empty((1, len(to_situation)), np.float32), levels.shape[1]
    for k in range(len(to_situation)):
        asked[0, k] = context[k] if k < len(context) else kinds[last_code, k - len(context)]
    situation = dense(asked, to_situation, situation_bias, 0.0)
    heads = dense(situation, to_heads, heads_bias, -np.inf)[0]
    shift, head = heads[kind_size : kind_size + len(second)], heads[kind_size + len(second) :]
    x = np.empty((len(items), len(first)), np.float32)
    for i in range(len(items)):
        row, own, kind = x[i], levels[i], kinds[codes[categories[i]]]
        for k in range(count):
            row[k] = own[k]
        for k in range(kind_size):
            row[count + k] = kind[k] * heads[k]
    hidden = dense(dense(x, first, shift, 0.0), second, bias, 0.0)
    for i in range(len(items)):
        logits[i] = trust[0] * math.log(items[i].prior + 1e-5) + dot(hidden[i], head)
    return np.float64(heads[-1])
