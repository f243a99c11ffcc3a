"""Whole answers with the products of `models/layers.py`, and with NumPy's in their place.

    OPENBLAS_NUM_THREADS=1 python -m benchmarks.speed.layers HOME

HOME is a data folder with check-ins. The two take turns, and the time is the thread's CPU time.
"""

import sys
import time
from contextlib import ExitStack
from statistics import median
from unittest.mock import patch

import numpy as np

import nextstop
from benchmarks.common import table
from nextstop.models.discovery import network
from nextstop.models.fusion import inference

USERS, ROUNDS = 30, 80


def fusion_forward(
    merged: tuple, context: np.ndarray, last_code: int, candidates: tuple, codes: np.ndarray
) -> tuple[np.ndarray, float]:
    kinds, to_situation, situation_bias, to_heads, heads_bias, first, second, bias, trust = merged
    (items, levels, categories), size = candidates, kinds.shape[1]
    asked = np.concatenate([context, kinds[last_code]], dtype=np.float32)
    heads = np.maximum(asked @ to_situation + situation_bias, 0) @ to_heads + heads_bias
    shift, head = heads[size : size + len(second)], heads[size + len(second) : -1]
    x = np.concatenate([levels, kinds[codes[categories]] * heads[:size]], 1, dtype=np.float32)
    hidden = layer(layer(x, first, shift), second, bias)
    return (trust[0] * np.log(items["prior"] + 1e-5) + hidden @ head).astype(float), heads[-1]


def guide_logits(layers: network.Layers, signals: np.ndarray) -> np.ndarray:
    (first, second), (mean, scale, first_bias, second_bias, last) = layers
    hidden = layer(layer((signals - mean) * scale, first, first_bias), second, second_bias)
    return (hidden @ last).astype(float)


def layer(x: np.ndarray, matrix: np.ndarray, bias: np.ndarray) -> np.ndarray:
    out = x @ matrix
    out += bias
    return np.maximum(out, 0, out=out)


def main() -> None:
    with nextstop.open(sys.argv[1]) as engine:
        with engine._context.world() as world:
            users, rows = list(world.users.names[:USERS]), []

        def mean_us(method: str, options: dict, with_numpy: bool) -> float:
            with ExitStack() as stack:
                if with_numpy:
                    stack.enter_context(patch.object(inference, "_forward", fusion_forward))
                    stack.enter_context(patch.object(network, "logits", guide_logits))
                started = time.thread_time()
                for user in users:
                    getattr(engine, method)(user, **options)
                return (time.thread_time() - started) / len(users) * 1e6

        for method, options in ("recommend", {}), ("recommend", {"only": "new"}), ("discover", {}):
            pairs = [[mean_us(method, options, x) for x in (False, True)] for _ in range(ROUNDS)]
            own, plain = map(median, zip(*pairs, strict=True))
            ratios = np.quantile([b / a for a, b in pairs[1:]], [0.5, 0.25, 0.75])
            ratio = "{:.2f} ({:.2f}-{:.2f})".format(*ratios)
            rows.append((f"{method} {options or ''}", round(own), round(plain), ratio))
    table(["Answer", "layers.py, µs", "NumPy, µs", "Ratio (quartiles)"], rows)


if __name__ == "__main__":
    main()
