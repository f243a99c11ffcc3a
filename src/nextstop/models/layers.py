"""A dense layer for the small networks that answer questions.

BLAS would share a product of this size among threads, and waking them costs more than it does.
Even on one thread, whole answers take longer with NumPy: see `benchmarks/speed/layers.py`.
"""

import numpy as np

from nextstop.core.compiled import allocating_subroutine, vectorised_subroutine


@allocating_subroutine
def dense(x: np.ndarray, matrix: np.ndarray, bias: np.ndarray, least: float) -> np.ndarray:
    """`maximum(x @ matrix + bias, least)` in single precision, each row by itself."""
    rows, width = len(x), len(bias)
    out = np.empty((rows + 1, width), np.float32)
    for i in range(0, rows, 2):
        first, second = out[i], out[i + 1]
        for j in range(width):
            first[j] = second[j] = bias[j]
        _add_products(x[i], x[min(i + 1, rows - 1)], matrix, first, second)
        for j in range(width):
            first[j], second[j] = (
                max(first[j], np.float32(least)),
                max(second[j], np.float32(least)),
            )
    return out[:rows]


@vectorised_subroutine
def _add_products(
    a: np.ndarray, b: np.ndarray, matrix: np.ndarray, first: np.ndarray, second: np.ndarray
) -> None:
    """Two rows and four inputs at a time, so that each weight that is loaded is used twice."""
    whole = len(a) // 4 * 4
    for k in range(0, whole, 4):
        a0, a1, a2, a3 = a[k], a[k + 1], a[k + 2], a[k + 3]
        b0, b1, b2, b3 = b[k], b[k + 1], b[k + 2], b[k + 3]
        w0, w1, w2, w3 = matrix[k], matrix[k + 1], matrix[k + 2], matrix[k + 3]
        for j in range(len(first)):
            v0, v1, v2, v3 = w0[j], w1[j], w2[j], w3[j]
            first[j] += a0 * v0 + a1 * v1 + a2 * v2 + a3 * v3
            second[j] += b0 * v0 + b1 * v1 + b2 * v2 + b3 * v3
    for k in range(whole, len(a)):
        for j in range(len(first)):
            first[j] += a[k] * matrix[k, j]
            second[j] += b[k] * matrix[k, j]


@vectorised_subroutine
def dot(a: np.ndarray, b: np.ndarray) -> np.float32:
    """Over the length of the first."""
    total = np.float32(0)
    for k in range(len(a)):
        total += a[k] * b[k]
    return total
