"""The small network that ranks first visits. See docs/results/new-places.md for its training."""

from functools import cache
from pathlib import Path

import numpy as np
import safetensors.numpy

from nextstop.core.compiled import compiled
from nextstop.models.layers import dense, dot

FILE = Path(__file__).with_name("weights.safetensors")
Weights = dict[str, np.ndarray]
Layers = tuple[tuple[np.ndarray, ...], ...]  # the matrices and the vectors, as they are multiplied


@cache
def built_in() -> Layers:
    return layers_of(safetensors.numpy.load_file(FILE))


def layers_of(weights: Weights) -> Layers:
    matrices = weights["0.weight"].T.copy(), weights["2.weight"].T.copy()
    vectors = weights["mean"], weights["scale"], weights["0.bias"], weights["2.bias"]
    return matrices, (*vectors, weights["4.weight"][0])


def logits(layers: Layers, signals: np.ndarray) -> np.ndarray:
    """The log of how likely a first visit is in the next month, up to a constant for each list."""
    return _forward(signals.T, *layers)


@compiled
def _forward(columns: np.ndarray, matrices: tuple, vectors: tuple) -> np.ndarray:
    mean, scale, first_bias, second_bias, last = vectors
    x = np.empty((columns.shape[1], len(mean)), np.float32)
    for k in range(len(mean)):
        for i in range(len(x)):
            x[i, k] = (columns[k, i] - mean[k]) * scale[k]
    hidden = dense(dense(x, matrices[0], first_bias, 0.0), matrices[1], second_bias, 0.0)
    found = np.empty(len(x))
    for i in range(len(x)):
        found[i] = dot(hidden[i], last)
    return found
