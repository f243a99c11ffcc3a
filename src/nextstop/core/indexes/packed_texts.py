"""Many strings in two arrays, which processes can share, unlike a list."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from nextstop.core.indexes.arrays import State

T = TypeVar("T", str, str | None)


def packed(texts: Sequence[str | None]) -> State:
    encoded = [text.encode() if text else b"" for text in texts]
    starts = np.append(0, np.fromiter(map(len, encoded), np.int64, len(encoded)).cumsum())
    return {
        "bytes": np.frombuffer(b"".join(encoded), np.uint8),
        "starts": starts.astype(np.min_scalar_type(starts[-1])),
        "empty": [row for row, text in enumerate(texts) if text == ""],  # no bytes mean None
    }


class PackedTexts(Sequence[T]):
    """Stands in for the list that was `packed`. Changes and additions are kept beside it."""

    def __init__(self, state: State) -> None:
        self._bytes, self._starts = memoryview(state["bytes"]), memoryview(state["starts"])
        self._size = len(self._starts) - 1
        self._changed: dict[int, T] = dict.fromkeys(state["empty"], "")

    def __reduce__(self) -> tuple[type, tuple[list[T]]]:
        """A deep copy is a plain list."""
        return list, (list(self),)

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, row: Any) -> Any:
        if type(row) is slice:
            return [self[each] for each in range(self._size)[row]]
        if row < 0:
            row = range(self._size)[row]
        if row in self._changed:
            return self._changed[row]
        start, end = self._starts[row], self._starts[row + 1]
        return str(self._bytes[start:end], "utf-8") if start < end else None

    def __setitem__(self, row: int, text: T) -> None:
        self._changed[range(self._size)[row]] = text

    def append(self, text: T) -> None:
        self._changed[self._size] = text
        self._size += 1

    def extend(self, texts: Iterable[T]) -> None:
        for text in texts:
            self.append(text)

    def take(self, rows: Sequence[int]) -> list[Any]:
        """Much quicker than row by row, above all where most are None."""
        if not (self._bytes or self._changed):
            return [None] * len(rows)
        at, starts = np.array(rows, np.int64), np.asarray(self._starts)
        firsts, ends = starts.take(at, mode="clip"), starts.take(at + 1, mode="clip")
        found: list[Any] = [None] * len(at)
        held, data = np.flatnonzero(firsts < ends), self._bytes
        for i, start, end in zip(
            *(x.tolist() for x in (held, firsts[held], ends[held])), strict=True
        ):
            found[i] = str(data[start:end], "utf-8")
        changed = self._changed
        return [changed.get(*x) for x in zip(rows, found, strict=True)] if changed else found


def take(texts: Sequence[str | None], rows: Sequence[int]) -> list[str | None]:
    return texts.take(rows) if isinstance(texts, PackedTexts) else [texts[row] for row in rows]
