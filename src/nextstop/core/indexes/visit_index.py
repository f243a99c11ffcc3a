"""Lists of visits in time order, one for each user, place or category.

They make any count "as of a moment" a binary search, so that training, evaluation and serving
can all ask the same code about any moment and get only what was known by then.
"""

from typing import Self

import numpy as np

from nextstop.core.compiled import compiled, compiled_with_gil, subroutine
from nextstop.core.indexes.arrays import State, stable_order, with_room, with_spare

SPAN = np.dtype([("start", "i8"), ("count", "i4"), ("room", "i4")])


class VisitIndex:
    """All lists share one pool. A list that outgrows its room moves to the pool's end."""

    def __init__(self, keys: np.ndarray, rows: np.ndarray, key_count: int) -> None:
        """`rows` are visits in time order, and `keys` says whose list each belongs to."""
        self.pool: np.ndarray = rows.astype(np.int32)
        if key_count > 1:
            self.pool = self.pool[stable_order(keys)]
        self.spans = np.zeros(key_count, SPAN)
        sizes = np.bincount(keys, minlength=key_count)
        self.spans["start"] = np.cumsum(sizes) - sizes
        self.spans["count"] = self.spans["room"] = sizes
        self._used = len(self.pool)

    def __getitem__(self, key: int) -> np.ndarray:
        start, size, _ = self.spans[key].item()
        return self.pool[start : start + size]

    def of_all(self, keys: np.ndarray) -> np.ndarray:
        """The lists of these keys, one after another."""
        lists = [self[key] for key in sorted(set(keys.tolist()))]
        return lists[0] if len(lists) == 1 else np.concatenate([self.pool[:0], *lists])

    def state(self, may_grow: bool = True) -> State:
        """With room after each list and after the last, so that few need to be copied."""
        counts, spans = self.spans["count"].astype(np.int64), self.spans.copy()
        spans["room"] = room = counts + counts // 50 + 2 if may_grow else counts
        spans["start"], used = np.cumsum(room) - room, int(room.sum())
        pool = np.zeros(used + used // 20 if may_grow else used, np.int32)
        _copy_lists(self.spans, self.pool, spans, pool)
        return {"pool": pool, "spans": with_spare(spans), "used": used}

    @classmethod
    def restored(cls, state: State) -> Self:
        index = cls.__new__(cls)
        index.pool, index.spans = state["pool"], state["spans"].view(SPAN)
        index._used = state["used"]
        return index

    def reserve(self, key_count: int) -> None:
        self.spans = with_room(self.spans, key_count)

    def until(self, visits: np.ndarray, key: int, time_s: int, before_row: int) -> np.ndarray:
        """The rows of a list up to a moment."""
        return until(self.spans, self.pool, visits, key, time_s, before_row)

    def each_until(
        self, visits: np.ndarray, keys: np.ndarray, times_s: np.ndarray, before_rows: np.ndarray
    ) -> list[np.ndarray]:
        """`until` for many lists and moments at once."""
        starts = self.spans["start"][keys]
        ends = starts + _counts_until(self.spans, self.pool, visits, keys, times_s, before_rows)
        return [self.pool[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]

    def insert(self, visits: np.ndarray, key: int, row: int) -> None:
        while not _inserted(self.spans, self.pool, visits, key, row):
            start, size, _ = self.spans[key].item()
            room = size + size // 2 + 4
            self.pool = with_room(self.pool, self._used + room)
            self.pool[self._used : self._used + size] = self.pool[start : start + size]
            self.spans[key], self._used = (self._used, size, room), self._used + room

    def remove(self, visits: np.ndarray, key: int, row: int) -> None:
        position = len(self.until(visits, key, int(visits["time_s"][row]), row))
        rows = self[key]
        rows[position:-1] = rows[position + 1 :]
        self.spans["count"][key] -= 1


@compiled_with_gil
def _inserted(spans: np.ndarray, pool: np.ndarray, visits: np.ndarray, key: int, row: int) -> bool:
    """False if the list has no room."""
    span = spans[key]
    if span.count == span.room:
        return False
    position = span.start + count_until(spans, pool, visits, key, visits[row].time_s, row)
    for i in range(span.start + span.count, position, -1):
        pool[i] = pool[i - 1]
    pool[position] = row
    span.count += 1
    return True


@compiled
def _copy_lists(spans: np.ndarray, pool: np.ndarray, to_spans: np.ndarray, to: np.ndarray) -> None:
    for key in range(len(spans)):
        for i in range(spans[key].count):
            to[to_spans[key].start + i] = pool[spans[key].start + i]


@subroutine
def happened(visits: np.ndarray, row: int, time_s: int, before_row: int) -> bool:
    """Whether a visit is known at a moment. Within one second, the stored order decides."""
    time = visits[row].time_s
    return bool(time < time_s or (time == time_s and row < before_row))


@compiled_with_gil
def until(
    spans: np.ndarray, pool: np.ndarray, visits: np.ndarray, key: int, time_s: int, before_row: int
) -> np.ndarray:
    """`VisitIndex.until` for compiled callers."""
    start = spans[key].start
    return pool[start : start + count_until(spans, pool, visits, key, time_s, before_row)]


@compiled
def _counts_until(
    spans: np.ndarray,
    pool: np.ndarray,
    visits: np.ndarray,
    keys: np.ndarray,
    times_s: np.ndarray,
    before_rows: np.ndarray,
) -> np.ndarray:
    counts = np.empty(len(keys), np.int64)
    for i in range(len(keys)):
        counts[i] = count_until(spans, pool, visits, keys[i], times_s[i], before_rows[i])
    return counts


@subroutine
def count_until(
    spans: np.ndarray, pool: np.ndarray, visits: np.ndarray, key: int, time_s: int, before_row: int
) -> int:
    """How many visits of a list are known at a moment."""
    start = spans[key].start
    low, high = 0, int(spans[key].count)
    if high == 0 or happened(visits, pool[start + high - 1], time_s, before_row):
        return high  # serving nearly always asks about the present
    while low < high:
        middle = (low + high) // 2
        if happened(visits, pool[start + middle], time_s, before_row):
            low = middle + 1
        else:
            high = middle
    return low
