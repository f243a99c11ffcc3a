"""Many places' tags as numbers: each distinct key and value once, and a run of them per place."""

import hashlib
import json
import math
from typing import Self

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.indexes.arrays import State, with_room, with_spare
from nextstop.core.indexes.id_index import IdIndex, PackedIdIndex
from nextstop.core.places.folding import fold
from nextstop.core.places.kinds import category_key, kind_of
from nextstop.core.places.tags import KINDS_KEY, Tags

# `key` and `match` are hashes. Two spellings of one value have the same `match`.
PAIR = np.dtype([("key", "i8"), ("match", "i8"), ("number", "f8")])
RUN = [("tags_at", "u4"), ("tag_count", "u2")]  # the fields by which a table points into the pool
MAX_REMEMBERED = 50_000
_TEXT, _NUMBER = "\0", "\1"  # between a key and its value


class TagIndex:
    """A pair is known by its code. Runs are only added, so a reader's run stays valid."""

    def __init__(self) -> None:
        self._names = IdIndex()
        self._pairs, self.pool, self._used = np.zeros(0, PAIR), np.zeros(0, np.int32), 0
        self._read: dict[int, tuple[str, str | float]] = {}

    @property
    def pairs(self) -> np.ndarray:
        return self._pairs[: len(self._names)]

    def codes_of(self, tags: Tags) -> list[int]:
        """With the kinds of its categories, so that those are found like tags."""
        codes = []
        for key, value in tags.items():
            if isinstance(value, list):
                codes += [self._code(key, _TEXT, x) for x in value]
            else:
                codes.append(self._code(key, _NUMBER, str(value)))
        if isinstance(categories := tags.get("categories"), list):
            kinds = filter(None, dict.fromkeys(map(kind_of, categories)))
            codes += [self._code(KINDS_KEY, _TEXT, kind) for kind in kinds]
        return codes

    def add(self, codes: list[int]) -> tuple[int, int]:
        """Gives the fields of `RUN`."""
        start, end = self._used, self._used + len(codes)
        self.pool = with_room(self.pool, end)
        self.pool[start:end], self._used = codes, end
        return start, len(codes)

    def tags(self, start: int, count: int) -> Tags:
        found: dict = {}
        for code in self.pool[start : start + count].tolist():
            key, value = self._read.get(code) or self.pair(code)
            if not isinstance(value, str):
                found[key] = value
            elif key != KINDS_KEY:
                found.setdefault(key, []).append(value)
        return found

    def pair(self, code: int) -> tuple[str, str | float]:
        if len(self._read) >= MAX_REMEMBERED:
            self._read.clear()
        key, is_text, text = self._names[code].partition(_TEXT)
        if not is_text:
            key, _, text = key.partition(_NUMBER)
        found = self._read[code] = key, text if is_text else json.loads(text)
        return found

    def spread(self, runs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every code of these runs, and before that the position of the run that each is from."""
        counts = runs["tag_count"].astype(np.int64)
        owners = np.repeat(np.arange(len(runs)), counts)
        shifts = runs["tags_at"] - (counts.cumsum() - counts)
        return owners, self.pool[np.arange(len(owners)) + shifts[owners]]

    def numbers(self, table: np.ndarray, rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
        """A row for each key's `hash_of`, with a column for each place. NaN where it has none."""
        return _numbers(table, rows.astype(np.int64), self.pool, self._pairs, keys)

    def erase(self, gone: np.ndarray, left: np.ndarray) -> None:
        """Forget the pairs that only the runs of `gone` had."""
        if len(codes := self.spread(gone)[1]):
            for code in np.setdiff1d(codes, self.spread(left[left["tag_count"] > 0])[1]).tolist():
                self._names.remove(code)
                self._pairs[code] = 0, 0, math.nan
            self._read.clear()

    def state(self) -> State:
        arrays = {"pairs": with_spare(self.pairs), "pool": with_spare(self.pool[: self._used])}
        return arrays | {"names": self._names.state(), "used": self._used}

    @classmethod
    def restored(cls, state: State) -> Self:
        index = cls()
        index._names, index._used = PackedIdIndex(state["names"]), state["used"]
        index._pairs, index.pool = state["pairs"].view(PAIR), state["pool"]
        return index

    def _code(self, key: str, mark: str, text: str) -> int:
        if (code := self._names.find(name := key + mark + text)) < 0:
            self._pairs = with_room(self._pairs, (code := len(self._names)) + 1)
            number = float(text) if mark == _NUMBER else math.nan
            self._pairs[code] = (
                hash_of(key),
                match_of(key, number if mark == _NUMBER else text),
                number,
            )
            self._names.add(name)
        return code


def match_of(key: str, value: str | float) -> int:
    """The same for every spelling of the value."""
    if not isinstance(value, str):
        return hash_of(key + _NUMBER + repr(float(value)))
    plain = category_key(value) if key == "categories" else fold(value).replace(" ", "") or value
    return hash_of(key + _TEXT + plain)


def hash_of(text: str) -> int:
    """The same in every process, which `hash` is not."""
    digest = hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


@compiled
def _numbers(
    table: np.ndarray, rows: np.ndarray, pool: np.ndarray, pairs: np.ndarray, keys: np.ndarray
) -> np.ndarray:
    found = np.full((len(keys), len(rows)), np.nan, np.float32)
    for i in range(len(rows)):
        place = table[rows[i]]
        for j in range(place.tags_at, place.tags_at + place.tag_count):
            for k in range(len(keys)):
                if pairs[pool[j]].key == keys[k]:
                    found[k, i] = pairs[pool[j]].number
    return found
