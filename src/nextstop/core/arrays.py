"""Arrays that grow."""

import numpy as np


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """The array, or a zero-padded copy that holds `size` items and spares later copies."""
    if size <= len(array):
        return array
    larger = np.zeros(size + size // 4 + 16, array.dtype)
    larger[: len(array)] = array
    return larger
