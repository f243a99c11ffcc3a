"""Places sorted by group and map cell, to find the nearest few of many groups in one call.

An R-tree search costs more in Python than a whole answer may spend on each of its dozens.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from nextstop.core.compiled import compiled, first_from, subroutine
from nextstop.core.geo import METRES_PER_DEGREE
from nextstop.core.indexes.arrays import pair_order
from nextstop.models.kernels import Record, apart_km2

CELL_DEG = 0.004
ROWS, COLUMNS = 45_001, 90_000
CROWDED = 200  # with more of a group in the cells round a centre, its own cell will do
CELLS = 2**32  # above ROWS * COLUMNS


class Grid(NamedTuple):
    keys: np.ndarray  # group * CELLS + cell, sorted
    rows: np.ndarray  # of places

    @classmethod
    def of(cls, table: np.ndarray, rows: np.ndarray, groups: np.ndarray) -> Self:
        cells = cells_of(table, rows)
        order, keys = (
            pair_order(groups, cells - CELLS // 2)[0],
            groups.astype(np.int64) * CELLS + cells,
        )
        return cls(keys[order], rows[order].astype(np.int32))

    def part(self, which: np.ndarray) -> "Grid":
        return Grid(self.keys[which], self.rows[which])

    def first_of(self, groups: np.ndarray, count: int) -> np.ndarray:
        """Up to so many places of each group, from anywhere."""
        starts, ends = np.searchsorted(self.keys, [groups * CELLS, (groups + 1) * CELLS])
        parts = (self.rows[a : min(b, a + count)] for a, b in zip(starts, ends, strict=True))
        return np.concatenate([self.rows[:0], *parts])

    def around(
        self, table: np.ndarray, groups: np.ndarray, total: int, centres: np.ndarray, reach_m: float
    ) -> np.ndarray:
        """About the nearest `total` places, shared among the groups and centres, with repeats.

        `centres` are items like those of the table, with `lat`, `lon`, `x`, `y` and `z`.
        """
        return _around(self.keys, self.rows, table, groups, total, centres, float(reach_m))


def cells_of(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    row = ((table["lat"][rows] + 90) / CELL_DEG).astype(np.int64)
    return np.asarray(
        row * COLUMNS + ((table["lon"][rows] + 180) / CELL_DEG).astype(np.int64) % COLUMNS
    )


@compiled
def _around(
    keys: np.ndarray,
    rows: np.ndarray,
    table: np.ndarray,
    groups: np.ndarray,
    total: int,
    centres: np.ndarray,
    reach_m: float,
) -> np.ndarray:
    present = 0
    for group in groups:
        present += first_from(keys, group * CELLS) < first_from(keys, (group + 1) * CELLS)
    each = math.ceil(total / max(present, 1) / len(centres))
    found, size = np.empty(len(centres) * min(each * len(groups), len(rows)), np.int32), 0
    widest = min(math.ceil(reach_m / (CELL_DEG * METRES_PER_DEGREE)), ROWS)
    near, away = np.empty(256, np.int32), np.empty(256)
    spans = np.empty((2 * (2 * widest + 1), 2), np.int64)
    for g in range(len(groups)):
        start, end = first_from(keys, groups[g] * CELLS), first_from(keys, (groups[g] + 1) * CELLS)
        own_keys, own_rows, wanted = keys[start:end], rows[start:end], min(each, end - start)
        for centre in centres[: len(centres) if wanted else 0]:
            half = min(1, widest)
            runs, held = _box(own_keys, centre, half, spans)
            if held > CROWDED:
                half = 0
                runs, held = _box(own_keys, centre, half, spans)
            while held < wanted and half < widest:
                # As far as the density so far suggests.
                half = min(
                    math.ceil(
                        max(half, 0.2) * min(1.3 * math.sqrt(wanted / (held + 0.3)) + 0.3, 5)
                    ),
                    widest,
                )
                runs, held = _box(own_keys, centre, half, spans)
            if held > len(near):
                near, away = np.empty(held, np.int32), np.empty(held)
            held = 0
            for run in range(runs):
                for i in range(spans[run, 0], spans[run, 1]):
                    near[held], away[held] = own_rows[i], apart_km2(table[own_rows[i]], centre)
                    held += 1
            size += _nearest(near[:held], away[:held], found[size : size + min(wanted, held)])
    return found[:size]


@subroutine
def _box(keys: np.ndarray, centre: Record, half: int, spans: np.ndarray) -> tuple[int, int]:
    """Lists the runs of one group's places within `half` cells' height, and counts both."""
    base = keys[0] // CELLS * CELLS
    row, column = int((centre.lat + 90) / CELL_DEG), int((centre.lon + 180) / CELL_DEG)
    wide = min(math.ceil(half / max(math.cos(math.radians(centre.lat)), 1e-4)), COLUMNS // 2)
    west, width = (column - wide) % COLUMNS, min(2 * wide + 1, COLUMNS)
    at, end = (
        first_from(keys, base + (row - half) * COLUMNS),
        first_from(keys, base + (row + half + 1) * COLUMNS),
    )
    runs = held = 0
    while at < end:
        start = base + (keys[at] - base) // COLUMNS * COLUMNS
        for lap in range(-1 if west + width > COLUMNS else 0, 1):  # across 180°
            first = at = _onward(keys, at, start + max(west + lap * COLUMNS, 0))
            at = _onward(keys, at, start + min(west + width + lap * COLUMNS, COLUMNS))
            if at > first:
                spans[runs, 0], spans[runs, 1] = first, at
                runs, held = runs + 1, held + at - first
        at = _onward(keys, at, start + COLUMNS)
    return runs, held


@subroutine
def _onward(keys: np.ndarray, at: int, key: int) -> int:
    """`first_from` for a key that is likely to lie just ahead."""
    step = 1
    while at < len(keys) and keys[at] < key:
        ahead = min(at + 8 * step, len(keys))
        if keys[ahead - 1] >= key:
            return at + first_from(keys[at:ahead], key)
        at, step = ahead, 4 * step
    return at


@subroutine
def _nearest(rows: np.ndarray, away: np.ndarray, out: np.ndarray) -> int:
    """Fills `out` with the nearest rows, in no order. It halves its way to the limit."""
    low, high = 1e-9, 2e-9
    for x in away:
        high = max(high, x)
    for _ in range(10 if len(out) < len(rows) else 0):
        middle, within = math.sqrt(low * high), 0
        for i in range(len(away)):
            within += away[i] <= middle
        if within < len(out):
            low = middle
        else:
            high = middle
            if within == len(out):
                break
    size = 0
    for least, most in (-1.0, low), (low, high):
        for i in range(len(rows)):
            if least < away[i] <= most and size < len(out):
                out[size] = rows[i]
                size += 1
    return size
