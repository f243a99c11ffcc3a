"""Small helpers for arrays."""

import numpy as np


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """The array, or a zero-padded copy that holds `size` items and spares later copies."""
    if size <= len(array):
        return array
    larger = np.zeros(size + size // 4 + 16, array.dtype)
    larger[: len(array)] = array
    return larger


def among(rows: np.ndarray, others: np.ndarray, size: int) -> np.ndarray:
    """`np.isin` for row numbers below `size`, at a fraction of its cost on short arrays."""
    marked = np.zeros(size, bool)
    marked[others] = True
    return np.asarray(marked[rows])
