"""The small network that ranks first visits. See docs/results/new-places.md for its training."""

import hashlib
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
def built_in_weights() -> Weights:
    return safetensors.numpy.load_file(FILE)


@cache
def edition() -> str:
    """It changes with the built-in weights, and so whenever the signals do."""
    return hashlib.sha256(FILE.read_bytes()).hexdigest()


@cache
def built_in() -> Layers:
    return layers_of(built_in_weights())


def layers_of(weights: Weights) -> Layers:
    """With the standardising of the signals folded into the first."""
    first = weights["0.weight"] * weights["scale"]
    bias = weights["0.bias"] - first @ weights["mean"]
    matrices = first.T.copy(), weights["2.weight"].T.copy()
    return matrices, (bias, weights["2.bias"].copy(), weights["4.weight"][0].copy())


def logits(layers: Layers, signals: np.ndarray) -> np.ndarray:
    """The log of how likely a first visit is in the next month, up to a constant for each list."""
    return _forward(signals, *layers)


@compiled
def _forward(signals: np.ndarray, matrices: tuple, vectors: tuple) -> np.ndarray:
    first_bias, second_bias, last = vectors
    hidden = dense(dense(signals, matrices[0], first_bias, 0.0), matrices[1], second_bias, 0.0)
    found = np.empty(len(signals))
    for i in range(len(signals)):
        found[i] = dot(hidden[i], last)
    return found
