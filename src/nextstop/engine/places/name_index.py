"""Finding places by their names, categories, cuisines and brands, in the whole catalogue."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.geo import METRES_PER_DEGREE, Position, distance_m
from nextstop.core.indexes.word_index import ALL, PART, START, WHOLE, WordIndex
from nextstop.core.places.catalogue import BLOCK_ROWS, Catalogue
from nextstop.core.places.folding import folded
from nextstop.core.places.kinds import kind_of
from nextstop.core.places.tag_index import hash_of
from nextstop.core.places.tags import WHAT_IT_IS
from nextstop.core.places.vocabulary import key_of
from nextstop.engine.places.search_words import (
    SPELT_OUT,
    Word,
    label_text,
    marks_of,
    name_text,
    spelt_out,
    words_of,
)

MIN_LETTERS = 4  # of a word that may have a typo, or that a wish may find at the start of another
ORDINARY_FAME = 1.5  # any well-mapped shop has as much
# A pull is the logarithm of how many times nearer a famous place seems.
PULL_PER_FAME, MAX_PULL_OF_A_SORT = 2.0, 3.0
NEXT_DOOR_M = 200  # is added to each distance, or nothing could outweigh a place at no distance
SAMPLE_STEP = 16
_SIGHTS = "culture", "worship", "outdoors"
_SEARCHED, _FAME = np.array(list(map(hash_of, WHAT_IT_IS))), np.array([hash_of("fame")])
_NO_ROWS = np.zeros(0, np.int32)


class Matches(NamedTuple):
    """By row: the grade of the word that it has least well, or 0, and its pull."""

    grades: np.ndarray
    pulls: np.ndarray


class _Labels:
    """The categories and tags that some places have. An id is a category's number, doubled, or a
    pair's code, doubled plus one."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._index: tuple[WordIndex, int] | None = None

    def add(self, catalogue: Catalogue, ids: np.ndarray) -> None:
        for label in set(ids.tolist()).difference(self._texts):
            number, is_pair = divmod(label, 2)
            key, value = (
                catalogue.tags.pair(number)
                if is_pair
                else ("categories", catalogue.categories[number])
            )
            self._texts[label], self._index = label_text(key, str(value or "")), None

    def index(self) -> tuple[WordIndex, int]:
        """With the size that its grades need."""
        if self._index is None:
            ids = np.array(list(self._texts), np.int32)
            self._index = WordIndex(list(self._texts.values()), ids), int(ids.max(initial=0)) + 1
        return self._index


class _Block:
    """Some places' names, and for each of their labels the rows that have it."""

    def __init__(
        self, catalogue: Catalogue, rows: np.ndarray, names: Sequence[str], labels: _Labels
    ) -> None:
        self.rows, self.names = rows, WordIndex(names, rows)
        places, tags = catalogue.table[rows], catalogue.tags
        owners, codes = tags.spread(places)
        is_searched = (tags.pairs["key"][codes, None] == _SEARCHED).any(axis=1)
        ids = np.append(2 * places["category"], 2 * codes[is_searched] + 1)
        order = np.argsort(ids)
        distinct, firsts = np.unique(ids[order], return_index=True)
        self.labelled = (
            distinct,
            np.append(firsts, len(ids)),
            np.append(rows, rows[owners[is_searched]])[order],
        )
        labels.add(catalogue, distinct)
        fames = tags.numbers(places, np.arange(len(rows)), _FAME)[0]
        famous = np.flatnonzero(fames > ORDINARY_FAME)
        kinds = [
            kind_of(catalogue.categories[x]) for x in places["guide_category"][famous].tolist()
        ]
        pulls = PULL_PER_FAME * (fames[famous] - np.float32(ORDINARY_FAME))
        of_a_sort = np.minimum(pulls, MAX_PULL_OF_A_SORT) * np.array(
            [x in _SIGHTS for x in kinds], bool
        )
        self.famous = rows[famous], pulls, of_a_sort


class _Part(NamedTuple):
    """Blocks with the labels that they share: the public places, or one user's own."""

    blocks: Sequence[_Block]
    labels: WordIndex
    label_count: int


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
        self._versions: dict[int, int] = {}
        self._blocks: dict[int, _Block] = {}
        self._labels = _Labels()

    def seen_with(self, catalogue: Catalogue, own: np.ndarray, given: Mapping[int, str]) -> "Names":
        """The public places and those of `own`. `given` has the names that the user gave places."""
        with self._lock:
            parts = [_Part(self._current(catalogue), *self._labels.index())]
        if len(own) or given:
            rows, labels = (
                np.union1d(own, np.array(list(given), np.int32)).astype(np.int32),
                _Labels(),
            )
            said = zip(rows.tolist(), *catalogue.names_of(rows.tolist()), strict=True)
            names = [name_text(*filter(None, (given.get(row), *more))) for row, *more in said]
            parts.append(_Part([_Block(catalogue, rows, names, labels)], *labels.index()))
        return Names(parts, len(catalogue.table))

    def prepare(self, catalogue: Catalogue) -> None:
        """Also has the machine code ready."""
        names = self.seen_with(catalogue, _NO_ROWS, {})
        names.named("word")
        names.matching("some word", with_typos=True)
        empty, grades = _Block(catalogue, _NO_ROWS, [], _Labels()), np.zeros(1, np.uint8)
        empty.names.look_up("word", WHOLE, grades)
        empty.names.scan("word", WHOLE, grades, grades)
        _spread(*empty.labelled, grades, grades)

    def _current(self, catalogue: Catalogue) -> list[_Block]:
        for number, version in catalogue.block_versions.copy().items():
            if self._versions.get(number) != version:
                start = number * BLOCK_ROWS
                is_private = catalogue.table["private"][start : start + BLOCK_ROWS]
                rows = (start + np.flatnonzero(~is_private)).astype(np.int32)
                names = _texts(*catalogue.names_of(rows.tolist()))
                self._blocks[number] = _Block(catalogue, rows, names, self._labels)
                self._versions[number] = version
        return list(self._blocks.values())


class Names:
    """What one caller may find."""

    def __init__(self, parts: Sequence[_Part], size: int) -> None:
        self._parts, self._size = parts, size

    def matching(self, text: str, with_typos: bool = False) -> Matches:
        """The places that have every word somewhere, even inside another."""

        def find(
            index: WordIndex, word: str, grades: np.ndarray, wanted: np.ndarray | None = None
        ) -> None:
            index.scan(word, PART, grades, wanted)
            if with_typos and len(word) >= MIN_LETTERS:
                index.scan_for_typo(word, grades, wanted)

        words = words_of(text)
        grades, by_labels = np.full((2, self._size), WHOLE * bool(words), np.uint8)
        # The longest word leaves the fewest names for the others to be looked for in.
        for number, word in enumerate(sorted(words, key=lambda x: -len(x.spellings[0]))):
            by_label = self._by_label(word, find)
            np.minimum(by_labels, by_label, out=by_labels)
            in_names = partial(find, wanted=grades) if number else find
            np.minimum(grades, self._by_name(word, in_names, by_label), out=grades)
        if len(words) > 1 and (marks := marks_of(text)):  # "coffee shop" is a café
            by_label = np.minimum(self._by_label(Word((), marks), find), WHOLE)
            grades, by_labels = np.maximum(grades, by_label), np.maximum(by_labels, by_label)
        pulls = np.zeros(self._size, np.float32)
        for rows, by_name, of_a_sort in (x.famous for part in self._parts for x in part.blocks):
            # Someone who types "cafe" or a brand wants the nearest, however well known another is.
            if len(rows) and len(at := np.flatnonzero(grades[rows])):
                rows = rows[at]
                pulls[rows] = np.where(by_labels[rows] < grades[rows], by_name[at], of_a_sort[at])
        return Matches(grades, pulls)

    def named(self, text: str) -> np.ndarray:
        """The rows that have every word whole, or at the start of one if it is long."""
        is_found = None
        for word in words_of(text):
            grades = self._by_name(word, _look_up, self._by_label(word, _scan_for_start))
            is_found = grades > 0 if is_found is None else is_found & (grades > 0)
        return _NO_ROWS if is_found is None else np.flatnonzero(is_found).astype(np.int32)

    def called(self, phrase: str, is_all: bool) -> np.ndarray:
        """The rows whose names have just this phrase, or if not `is_all`, more besides."""

        def find(index: WordIndex, word: str, grades: np.ndarray) -> None:
            index.look_up(word, ALL if is_all else WHOLE, grades)

        keys = {key_of(x).replace("&", y) for x in (phrase, spelt_out(phrase)) for y in ("", "and")}
        grades = self._by_name(Word(tuple(keys - {""})), find, np.zeros(self._size, np.uint8))
        return np.flatnonzero(grades > 0).astype(np.int32)

    def _by_label(self, word: Word, find: "_Finder") -> np.ndarray:
        grades = np.zeros(self._size, np.uint8)
        for blocks, labels, count in self._parts:
            of_labels = np.zeros(count, np.uint8)
            for spelling in word.spellings:
                find(labels, spelling, of_labels)
            for mark in word.marks:
                labels.scan(mark, WHOLE, of_labels)
            for block in blocks if of_labels.any() else ():
                _spread(*block.labelled, of_labels, grades)
        return grades

    def _by_name(self, word: Word, find: "_Finder", grades: np.ndarray) -> np.ndarray:
        """Raises `grades`."""
        for block in (x for part in self._parts for x in part.blocks if len(x.rows)):
            for spelling in word.spellings:
                find(block.names, spelling, grades)
        return grades


_Finder = Callable[[WordIndex, str, np.ndarray], None]


def nearest_first(
    catalogue: Catalogue,
    rows: np.ndarray,
    near: Position,
    count: int,
    radius_m: float = math.inf,
    pulls: np.ndarray | None = None,
) -> np.ndarray:
    """`pulls` is by row, as in `Matches`."""
    lats, lons = catalogue.table["lat"], catalogue.table["lon"]
    if len(sample := rows[::SAMPLE_STEP]) > SAMPLE_STEP * count > 0:
        # Whatever lies further north or south than a sample's nearest need not be measured.
        limit_m = np.partition(distance_m(*near, lats[sample], lons[sample]), count)[count] + 1
        is_close = np.abs(lats[rows] - near[0]) <= limit_m / METRES_PER_DEGREE
        rows = rows[is_close if pulls is None else is_close | (pulls[rows] > 0)]
    away_m = distance_m(*near, lats[rows], lons[rows])
    if radius_m < math.inf:
        rows, away_m = rows[away_m <= radius_m], away_m[away_m <= radius_m]
    if pulls is not None and len(at := np.flatnonzero(pulls[rows] > 0)):
        away_m[at] = (away_m[at] + NEXT_DOOR_M) * np.exp(-pulls[rows[at]]) - NEXT_DOOR_M
    if len(rows) > count > 0:  # sorting them all would take most of the search
        is_close = away_m <= np.partition(away_m, count - 1)[count - 1]
        rows, away_m = rows[is_close], away_m[is_close]
    return np.asarray(rows[np.lexsort((rows, away_m))[:count]])


def _least_grade(word: str) -> int:
    return START if len(word) >= MIN_LETTERS or word >= "\u0e00" else WHOLE


def _look_up(index: WordIndex, word: str, grades: np.ndarray) -> None:
    index.look_up(word, _least_grade(word), grades)


def _scan_for_start(index: WordIndex, word: str, grades: np.ndarray) -> None:
    index.scan(word, _least_grade(word), grades)


def _texts(names: Sequence[str | None], others: Sequence[str | None]) -> list[str]:
    """As `name_text`, for many places."""
    import polars as pl  # slow to load, and most commands search no names

    fields = [pl.Series(x, dtype=pl.String) for x in (names, others)]
    parts = [fields[0].fill_null(""), fields[1]]
    for field in (x for x in fields if x.count()):
        has_any = field.str.contains(f"(?i)[{''.join(SPELT_OUT)}\u0308\u030a]")
        spelt = field.set(~has_any.fill_null(False), None).str.normalize("NFC").str.to_lowercase()
        parts.append(spelt.str.replace_many(SPELT_OUT))
    some = [folded(x) for x in parts[:1] + [x for x in parts[1:] if x.count()]]
    return pl.select(pl.concat_str(some, separator="\t", ignore_nulls=True)).to_series().to_list()


@compiled
def _spread(
    ids: np.ndarray, starts: np.ndarray, rows: np.ndarray, of_labels: np.ndarray, grades: np.ndarray
) -> None:
    for k in range(len(ids)):
        grade = of_labels[ids[k]]
        if grade:
            for row in rows[starts[k] : starts[k + 1]]:
                grades[row] = max(grades[row], grade)
