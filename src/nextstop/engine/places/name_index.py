"""Finding places by their names and categories, in the whole catalogue."""

import math
import threading
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import polars as pl

from nextstop.core.geo import Position, distance_m
from nextstop.core.places.catalogue import BLOCK_ROWS, Catalogue
from nextstop.core.places.folding import folded
from nextstop.core.places.kinds import label_of


class _Block(NamedTuple):
    version: int
    rows: np.ndarray  # of its public places
    names: pl.Series
    categories: np.ndarray


class NameIndex:
    """The folded names of public places, kept in blocks so that a change refolds only its own.

    It reads the catalogue without holding the world, so that a search keeps no other request
    waiting. A place may change meanwhile, so callers check what they show.
    """

    _known: ClassVar["WeakKeyDictionary[Catalogue, NameIndex]"] = WeakKeyDictionary()

    @classmethod
    def of(cls, catalogue: Catalogue) -> "NameIndex":
        return cls._known.get(catalogue) or cls._known.setdefault(catalogue, cls())

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks: dict[int, _Block] = {}
        self._categories: tuple[list[str], pl.Series] = [], pl.Series(dtype=pl.String)

    def matching(
        self, catalogue: Catalogue, text: str, own: np.ndarray, given: Mapping[int, str]
    ) -> np.ndarray:
        """The rows whose names and category hold every word: those of `own`, then public ones.

        `given` has the names that the user gave to places.
        """
        words = sorted(set(folded(pl.Series([text]))[0].split()), key=len, reverse=True)
        if not words:
            return np.zeros(0, np.int32)
        own = np.union1d(own, np.array(list(given), np.int32))
        names = [f"{given.get(x, '')} {catalogue.all_names(x)}" for x in own.tolist()]
        personal = _Block(0, own, _folded(names), catalogue.table["category"][own])
        with self._lock:
            blocks = self._current(catalogue)
            labels = self._labels(catalogue)  # last, so that it has every category of the blocks
        in_category = [labels.str.contains(word, literal=True).to_numpy() for word in words]
        found = [_matching(block, words, in_category) for block in (personal, *blocks)]
        public = np.concatenate([own[:0], *found[1:]])
        return np.append(found[0], public[~np.isin(public, found[0])])

    def prepare(self, catalogue: Catalogue) -> None:
        with self._lock:
            self._current(catalogue)

    def _current(self, catalogue: Catalogue) -> list[_Block]:
        blocks = self._blocks
        for number, version in sorted(catalogue.block_versions.copy().items()):
            if number not in blocks or blocks[number].version != version:
                start = number * BLOCK_ROWS
                table = catalogue.table[start : start + BLOCK_ROWS].copy()
                rows = np.flatnonzero(~table["private"]).astype(np.int32)
                names = _folded([catalogue.all_names(row) for row in (start + rows).tolist()])
                blocks[number] = _Block(version, start + rows, names, table["category"][rows])
        return [blocks[number] for number in sorted(blocks)]

    def _labels(self, catalogue: Catalogue) -> pl.Series:
        """Of a hierarchy only its last level, or "tea" would find "Coffee and Tea > Café"."""
        if (names := list(catalogue.categories.names)) != self._categories[0]:
            texts = [f"{x.rpartition('>')[2]} {label_of(x) or ''}" for x in names]
            self._categories = names, _folded(texts)
        return self._categories[1]


def nearest_first(
    catalogue: Catalogue, rows: np.ndarray, near: Position, count: int, radius_m: float = math.inf
) -> np.ndarray:
    away_m = distance_m(*near, catalogue.table["lat"][rows], catalogue.table["lon"][rows])
    if len(rows) > count > 0:  # sorting them all would take most of the search
        radius_m = min(radius_m, np.partition(away_m, count - 1)[count - 1])
    rows, away_m = rows[away_m <= radius_m], away_m[away_m <= radius_m]
    return np.asarray(rows[np.lexsort((rows, away_m))[:count]])


def _folded(texts: Sequence[str]) -> pl.Series:
    return folded(pl.Series(texts, dtype=pl.String))


def _matching(block: _Block, words: Sequence[str], in_category: Sequence[np.ndarray]) -> np.ndarray:
    _, rows, names, categories = block
    for word, is_named in zip(words, in_category, strict=True):
        if not len(rows):
            break
        keep = names.str.contains(word, literal=True).to_numpy() | is_named[categories]
        rows, names, categories = rows[keep], names.filter(keep), categories[keep]
    return rows
