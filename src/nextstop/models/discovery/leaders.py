"""The best few places of each square of the map, which are worth more than a short walk."""

import math
from typing import NamedTuple, Self

import numpy as np

from nextstop.core.compiled import compiled, first_from
from nextstop.models.kernels import apart_km2, largest

QUARTER_DEG, TOWN_DEG = 0.015, 0.15  # the heights of squares
ROW = 2**20  # above the squares in one
MAX_PASSED_OVER = 20  # for each place that is wanted


class Leaders(NamedTuple):
    side_deg: float
    keys: np.ndarray  # the squares, sorted
    rows: np.ndarray  # of places, the best of each square first
    worth: np.ndarray

    @classmethod
    def of(cls, table: np.ndarray, rows: np.ndarray, worth: np.ndarray, side_deg: float) -> Self:
        row = ((table["lat"][rows] + 90) / side_deg).astype(np.int64)
        columns = np.ceil(360 / side_deg * np.sin(np.radians((row + 0.5) * side_deg)).clip(1e-9))
        keys = row * ROW + ((table["lon"][rows] + 180) / 360 % 1 * columns).astype(np.int64)
        order = np.lexsort((-worth, keys))
        return cls(side_deg, keys[order], rows[order].astype(np.int32), worth[order].astype("f4"))

    def part(self, which: np.ndarray) -> "Leaders":
        return Leaders(self.side_deg, self.keys[which], self.rows[which], self.worth[which])

    def around(
        self, table: np.ndarray, masks: tuple, count: int, centres: np.ndarray
    ) -> np.ndarray:
        """The best of the nine squares round each centre, with distance counting against them.

        `masks` say which categories are wanted, and which places are not.
        """
        if not len(self.rows):
            return self.rows
        return _around(*self, table, masks, count, centres)


@compiled
def _around(
    side_deg: float,
    keys: np.ndarray,
    rows: np.ndarray,
    worth: np.ndarray,
    table: np.ndarray,
    masks: tuple,
    count: int,
    centres: np.ndarray,
) -> np.ndarray:
    (is_wanted, is_known), squares = masks, np.empty(9 * len(centres), np.int64)
    for i in range(len(squares)):
        centre = centres[i // 9]
        row = int((centre.lat + 90) / side_deg) + i % 3 - 1
        width = max(math.sin(math.radians((row + 0.5) * side_deg)), 1e-9)
        columns = math.ceil(360 / side_deg * width)
        column = int((centre.lon + 180) / 360 * columns) + i // 3 % 3 - 1
        squares[i] = row * ROW + column % columns
    room, size = min(len(squares) * count, len(rows)), 0
    found, values, halved_km2 = np.empty(room, np.int32), np.empty(room), (55 * side_deg) ** 2
    for i in range(len(squares)):
        is_first = True
        for j in range(i):
            is_first &= squares[j] != squares[i]
        start, full = first_from(keys, squares[i]), size + count * is_first
        for j in range(start, min(start + MAX_PASSED_OVER * count, len(keys))):
            if keys[j] != squares[i] or size == full:
                break
            place = table[rows[j]]
            if is_wanted[place.guide_category] and not is_known[rows[j]]:
                km2 = np.inf
                for centre in centres:
                    km2 = min(km2, apart_km2(place, centre))
                found[size], values[size] = rows[j], worth[j] / (1 + km2 / halved_km2)
                size += 1
    best = largest(values[:size], count)
    chosen = np.empty(len(best), np.int32)
    for i in range(len(best)):
        chosen[i] = found[best[i]]
    return chosen
