"""The places that meet some conditions, found at a cost that follows how many there are."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np

from nextstop.core.compiled import compiled, first_from, prefetch, subroutine
from nextstop.core.geo import Position
from nextstop.core.indexes.arrays import with_room
from nextstop.core.indexes.rtree import RTree
from nextstop.core.places.catalogue import Catalogue
from nextstop.core.places.conditions import NO_RANGE, Condition
from nextstop.core.places.implied_tags import broader_tags, implied_tags
from nextstop.core.places.tag_index import RUN, TagIndex, hash_of, match_of
from nextstop.core.places.tags import KINDS_KEY

MAX_REMEMBERED, MAX_REMEMBERED_ROWS = 256, 1_000_000
ADDITIVE = KINDS_KEY, "categories"  # a place's own add to its category's, and others replace them
_MEETS, _OVERRIDES = 1, 2


class Postings(NamedTuple):
    """For each category and then each pair, the rows of the open public places that have it."""

    starts: np.ndarray
    rows: np.ndarray
    categories: int

    def counts(self) -> tuple[np.ndarray, np.ndarray]:
        counts = np.diff(self.starts)
        return counts[: self.categories], counts[self.categories :]


class Selection:
    """Get it from `Selector.select`. It says nothing of who may see a place.

    Attributes:
        says_what: Whether it says what the places are, or which, and not just what they offer.
        among: If the caller has named the only places that count, their rows, in order.
    """

    def __init__(
        self, selector: "Selector", conditions: Sequence[Condition], among: np.ndarray | None
    ) -> None:
        self.conditions, self.among, self._selector = conditions, among, proxy(selector)
        self.says_what = among is not None or any(x.says_what for x in conditions)
        self._catalogue, implied = selector.catalogue, selector.implied
        self._is_negated = np.array([x.is_negated for x in conditions], bool)
        self._verdicts = _verdicts(self._catalogue.tags.pairs, conditions)
        meets = _verdicts(implied.pairs, conditions) == _MEETS
        owners, codes = selector.implied_codes
        self._by_category = np.zeros((len(conditions), len(selector.implied_runs)), bool)
        which, at = np.nonzero(meets[:, codes])
        self._by_category[which, owners[at]] = True
        for number, condition in enumerate(conditions):
            for key, values, _ in condition.any_of if condition.is_broad else ():
                for categories, pairs in (selector.of_the_sort(key, x) for x in values):
                    self._by_category[number, categories] = True
                    self._verdicts[number, pairs] = _MEETS
        exceptions = [x for each in conditions for x in (each.passing, each.failing)]
        ends = np.cumsum([0, *map(len, exceptions)]) // 4
        self._exceptions = np.frombuffer(b"".join(exceptions), np.int32), ends

    def passes(self, rows: np.ndarray) -> np.ndarray:
        tests = self._verdicts, self._by_category, self._is_negated, *self._exceptions
        places = self._catalogue
        keep = _passing(
            places.table, places.tags.pool, np.ascontiguousarray(rows, np.int32), *tests
        )
        if self.among is not None:
            keep &= np.searchsorted(self.among, rows, "right") > np.searchsorted(self.among, rows)
        return keep

    @cached_property
    def rows(self) -> np.ndarray:
        """Of the public places that pass and have not closed, in order."""
        table = self._catalogue.table
        if (rows := self._fewest()) is None:
            rows = np.flatnonzero(~table["private"] & ~table["closed"]).astype(np.int32)
        elif rows is self.among:
            rows = self._public(rows)
        return np.asarray(rows[self.passes(rows)])

    def nearest(self, to: Position, count: int, radius_m: float = math.inf) -> np.ndarray:
        """Of `rows`, nearest first."""
        return self._tree.nearest(self.rows, *to, count, radius_m)

    @cached_property
    def _tree(self) -> RTree:
        return RTree(*(self._catalogue.table[axis][self.rows] for axis in ("lat", "lon")))

    @cached_property
    def at_most(self) -> int:
        """No fewer than `rows`, and known without listing them."""
        size = self._shortest[0] if self._shortest else len(self._catalogue)
        return size if self.among is None else min(size, len(self.among))

    def _fewest(self) -> np.ndarray | None:
        """The shortest list at hand that has every place that passes."""
        if not self._shortest or (self.among is not None and len(self.among) == self.at_most):
            return self.among
        (starts, rows, _), (_, held, more) = self._selector.postings, self._shortest
        return _union(starts, rows, held, self._public(more), len(self._catalogue))

    @cached_property
    def _shortest(self) -> tuple[int, np.ndarray, np.ndarray] | None:
        """Of the condition that fewest places meet: how many, its postings, and its other rows."""
        lists = []
        for number in np.flatnonzero(~self._is_negated).tolist():
            starts, _, categories = self._selector.postings
            pairs = np.flatnonzero(self._verdicts[number, : len(starts) - 1 - categories] == _MEETS)
            held = np.append(
                np.flatnonzero(self._by_category[number, :categories]), pairs + categories
            )
            more = np.frombuffer(self.conditions[number].passing, np.int32)
            lists.append((int((starts[held + 1] - starts[held]).sum()) + len(more), held, more))
        return min(lists, key=lambda x: x[0], default=None)

    def _public(self, rows: np.ndarray) -> np.ndarray:
        table = self._catalogue.table
        return np.asarray(rows[~table["private"][rows] & ~table["closed"][rows]])


class Selector:
    """Get it from `Selector.of`. It remembers the latest selections until a public place changes.

    Attributes:
        implied: The tags that categories imply, each with the category itself among them.
        implied_runs: For each category, its run in `implied`.
    """

    _known: ClassVar["WeakKeyDictionary[Catalogue, Selector]"] = WeakKeyDictionary()

    @classmethod
    def of(cls, catalogue: Catalogue) -> "Selector":
        if (selector := cls._known.get(catalogue)) is None:
            selector = cls._known[catalogue] = cls(catalogue)
        selector._catch_up()
        return selector

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue: Catalogue = proxy(catalogue)
        self.implied, self.implied_runs = TagIndex(), np.zeros(0, RUN)
        self._selections: dict[tuple, Selection] = {}
        self._version = -1, -1, -1
        self._sorts: dict[tuple[str, object], tuple[list[int], list[int]]] = {}
        self._sorted = 0, 0  # how many categories and pairs are in those

    def select(self, conditions: Sequence[Condition], among: np.ndarray | None = None) -> Selection:
        """`among` has distinct rows in order, as int32."""
        key = *conditions, None if among is None else among.tobytes()
        if (found := self._selections.pop(key, None)) is None:
            found, rows = Selection(self, tuple(conditions), among), 0
            for age, (old, each) in enumerate(reversed(list(self._selections.items()))):
                rows += len(vars(each).get("rows", ())) + len(old[-1] or "") // 4
                rows += sum(len(x.passing) + len(x.failing) for x in each.conditions) // 4
                if age >= MAX_REMEMBERED or (rows > MAX_REMEMBERED_ROWS and age):
                    del self._selections[old]
        self._selections[key] = found
        return found

    def of_the_sort(self, key: str, value: object) -> tuple[list[int], list[int]]:
        """The categories that are of this sort or imply this tag, and their pairs."""
        places, (categories, pairs) = self.catalogue, self._sorted
        if self._sorted != self._version[1:]:
            numbers = range(categories, self._version[1])
            keys = places.tags.pairs["key"][pairs : self._version[2]]
            codes = (pairs + np.flatnonzero(keys == hash_of("categories"))).tolist()
            named = [(0, x, places.categories[x]) for x in numbers]
            for side, number, name in named + [(1, x, places.tags.pair(x)[1]) for x in codes]:
                for sort in broader_tags(str(name or "")):
                    self._sorts.setdefault(sort, ([], []))[side].append(number)
            self._sorted = self._version[1:]
        return self._sorts.get((key, value), ([], []))

    @cached_property
    def postings(self) -> Postings:
        places, categories = self.catalogue, len(self.catalogue.categories)
        size = categories + len(places.tags.pairs)
        return Postings(*_inverted(places.table, places.tags.pool, categories, size), categories)

    @cached_property
    def public_keys(self) -> frozenset[str]:
        """Those that some open public place has, or that its category implies."""
        by_category, by_pair = self.postings.counts()
        implied = self.implied.spread(self.implied_runs[np.flatnonzero(by_category)])[1]
        own = _keys(self.catalogue.tags, np.flatnonzero(by_pair))
        return frozenset([*ADDITIVE, *own, *_keys(self.implied, implied)])

    def keys_of(self, rows: np.ndarray) -> set[str]:
        places, tags = self.catalogue.table[rows], self.catalogue.tags
        implied = self.implied.spread(self.implied_runs[places["category"]])[1]
        return {*_keys(tags, tags.spread(places)[1]), *_keys(self.implied, implied)}

    def _catch_up(self) -> None:
        places = self.catalogue
        version = places.table_changes, len(places.categories), len(places.tags.pairs)
        if version == self._version:
            return
        self._selections.clear()
        if version[0] != self._version[0]:
            for name in "postings", "public_keys":
                vars(self).pop(name, None)
        known, runs = len(self.implied_runs), with_room(self.implied_runs, version[1])
        for number, name in enumerate(places.categories.names[known:], known):
            tags = {**implied_tags(name), "categories": [name]} if name.strip() else {}
            runs[number] = self.implied.add(self.implied.codes_of(tags))
        self.implied_runs, self._version = runs[: version[1]], version
        self.implied_codes = self.implied.spread(self.implied_runs)


def _keys(index: TagIndex, codes: np.ndarray) -> list[str]:
    firsts = np.unique(index.pairs["key"][codes], return_index=True)[1]
    return [index.pair(code)[0] for code in codes[firsts].tolist()]


def _verdicts(pairs: np.ndarray, conditions: Sequence[Condition]) -> np.ndarray:
    """For each condition and pair: whether it meets it, or else overrides what is implied."""
    verdicts = np.zeros((len(conditions), len(pairs)), np.uint8)
    for row, condition in zip(verdicts, conditions, strict=True):
        for key, values, (least, most) in condition.any_of:
            own = np.flatnonzero(pairs["key"] == hash_of(key))
            meets = (pairs["match"][own, None] == [match_of(key, x) for x in values]).any(axis=1)
            if (least, most) != NO_RANGE:
                meets |= (pairs["number"][own] >= least) & (pairs["number"][own] <= most)
            # Under one of several keys, another value does not undo what the category says.
            is_alone = len(condition.any_of) == 1 and key not in ADDITIVE
            row[own] |= np.where(meets, _MEETS, _OVERRIDES * is_alone).astype(np.uint8)
    return verdicts


@compiled
def _passing(
    table: np.ndarray,
    pool: np.ndarray,
    rows: np.ndarray,
    verdicts: np.ndarray,
    by_category: np.ndarray,
    is_negated: np.ndarray,
    exceptions: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """A search runs this while places arrive, so a code or a category may be past the tests."""
    keep = np.ones(len(rows), np.bool_)
    for i in range(len(rows)):
        prefetch(table, rows[min(i + 8, len(rows) - 1)])
        place = table[rows[i]]
        run = pool[place.tags_at : place.tags_at + place.tag_count]
        for k in range(len(is_negated)):
            found = _verdict(run, verdicts[k])
            is_implied = place.category < by_category.shape[1] and by_category[k, place.category]
            passes = (found & _MEETS != 0 or (found == 0 and is_implied)) != is_negated[k]
            side = 2 * k + passes  # the exceptions that would turn the verdict
            if passes == _has(exceptions, ends[side], ends[side + 1], rows[i]):
                keep[i] = False
                break
    return keep


@subroutine
def _has(rows: np.ndarray, start: int, end: int, row: int) -> bool:
    if start == end:
        return False
    at = start + first_from(rows[start:end], row)
    return bool(at < end and rows[at] == row)


@subroutine
def _verdict(run: np.ndarray, verdicts: np.ndarray) -> int:
    found = 0
    for code in run:
        found |= verdicts[code] if code < len(verdicts) else 0
    return found


@compiled
def _inverted(
    table: np.ndarray, pool: np.ndarray, categories: int, size: int
) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(size + 2, np.int64)
    for place in table:
        if not (place.private or place.closed):
            starts[place.category + 2] += 1
            for j in range(place.tags_at, place.tags_at + place.tag_count):
                starts[categories + pool[j] + 2] += 1
    for k in range(size + 1):
        starts[k + 1] += starts[k]
    rows = np.empty(starts[-1], np.int32)
    for row in range(len(table)):
        place = table[row]
        for j in range(0 if place.private or place.closed else place.tag_count + 1):
            k = 1 + (categories + pool[place.tags_at + j - 1] if j else place.category)
            rows[starts[k]] = row
            starts[k] += 1
    return starts[:-1], rows


def _union(
    starts: np.ndarray, rows: np.ndarray, held: np.ndarray, more: np.ndarray, size: int
) -> np.ndarray:
    counts = starts[held + 1] - starts[held]
    if len(held) == 1 and not len(more):
        return rows[starts[held[0]] : starts[held[0] + 1]]
    found = rows[
        np.arange(counts.sum()) + np.repeat(starts[held] - counts.cumsum() + counts, counts)
    ]
    found = np.append(found, more)
    if len(found) * 50 < size:
        return np.unique(found)
    marked = np.zeros(size, bool)
    marked[found] = True
    return np.flatnonzero(marked).astype(np.int32)
