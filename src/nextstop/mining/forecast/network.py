"""The forecast's network, in NumPy. `python -m benchmarks.forecast.train` makes its weights."""

from functools import cache
from importlib import resources

import numpy as np
from safetensors.numpy import load

Weights = dict[str, np.ndarray]
LAYERS = "first", "second", "last"  # each stacks several networks, whose chances are averaged
WEIGHTS_FILE = "weights.safetensors"


@cache
def built_in_weights() -> Weights:
    return load(resources.files(__package__).joinpath(WEIGHTS_FILE).read_bytes())


def predict(weights: Weights, signals: np.ndarray) -> np.ndarray:
    """The chance for each row of signals, which are on the last axis."""
    # Beyond what it was trained on, a network's answer would be arbitrary.
    values = np.clip(signals, weights["low"], weights["high"])
    values = ((values - weights["mean"]) / weights["scale"]).reshape(-1, signals.shape[-1])
    for layer in LAYERS:
        values = values @ weights[f"{layer}.weight"] + weights[f"{layer}.bias"]
        gate = 0.5 + 0.5 * np.tanh(values / 2)  # the logistic function, with no overflow
        values = gate if layer == LAYERS[-1] else values * gate
    return np.asarray(values.mean(axis=0, dtype=np.float64).reshape(signals.shape[:-1]))
