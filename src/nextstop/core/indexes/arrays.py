"""Small helpers for arrays."""

from typing import Any

import numpy as np

# An object as it goes into a snapshot: JSON's values, arrays, and further such dictionaries.
State = dict[str, Any]


def with_room(array: np.ndarray, size: int) -> np.ndarray:
    """The array, or a zero-padded copy that holds `size` items and spares later copies."""
    if size <= len(array):
        return array
    larger = np.zeros(size + size // 4 + 16, array.dtype)
    larger[: len(array)] = array
    return larger


def with_spare(array: np.ndarray) -> np.ndarray:
    """A zero-padded copy for a snapshot, in which a mapped array can grow without being copied."""
    padded = np.zeros(len(array) + len(array) // 50 + 1024, array.dtype)
    padded[: len(array)] = array
    return padded


def stable_order(keys: np.ndarray) -> np.ndarray:
    """A stable `argsort` of numbers that fit in 32 bits, several times as fast on long arrays."""
    packed = np.left_shift(keys, 32, dtype=np.int64)
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    return np.asarray(packed.astype(np.int32))  # the lower half


def pair_order(major: np.ndarray, minor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`stable_order` by two keys, and which positions of that order begin another pair."""
    order = stable_order(minor)
    order = order[stable_order(major[order])]
    major, minor, is_new = major[order], minor[order], np.ones(len(order), bool)
    is_new[1:] = (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])
    return order, is_new


def among(rows: np.ndarray, others: np.ndarray, size: int) -> np.ndarray:
    """`np.isin` for row numbers below `size`, at a fraction of its cost on short arrays."""
    marked = np.zeros(size, bool)
    marked[others] = True
    return np.asarray(marked[rows])
