"""Which ids have an embedding."""

from collections.abc import Container, Iterable

import numpy as np

from nextstop.core.indexes.id_index import IdIndex

UNKNOWN = 0  # also the padding


class Vocabulary:
    """Maps a world's rows to embedding rows by id, since rows differ between processes."""

    def __init__(self, ids: Iterable[str] = ()) -> None:
        self.ids = IdIndex(ids)
        self._source: IdIndex | None = None
        self._codes = np.zeros(0, np.int64)

    def __len__(self) -> int:
        """The number of embeddings, with the one for `UNKNOWN`."""
        return len(self.ids) + 1

    def learn(self, source: IdIndex, rows: np.ndarray) -> None:
        for row in np.unique(rows).tolist():
            self.ids.add(source[row])
        self._source = None

    def keep_only(self, names: Container[str]) -> list[int]:
        """Drop all other ids. Returns the embedding rows that remain, in their new order."""
        kept = [number for number, name in enumerate(self.ids.names) if name in names]
        self.ids, self._source = IdIndex(self.ids[number] for number in kept), None
        return [UNKNOWN, *(number + 1 for number in kept)]

    def codes(self, source: IdIndex) -> np.ndarray:
        """The embedding row for each row of the source."""
        if source is not self._source:
            self._source, self._codes = source, np.zeros(0, np.int64)
        if len(self._codes) < len(source):
            added = [self.ids.find(name) + 1 for name in source.names[len(self._codes) :]]
            self._codes = np.append(self._codes, added)
        return self._codes
