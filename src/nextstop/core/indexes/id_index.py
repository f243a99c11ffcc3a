"""Opaque strings numbered from zero."""

import zlib
from collections.abc import Iterable

import numpy as np

from nextstop.core.indexes.arrays import State, stable_order
from nextstop.core.indexes.packed_texts import PackedTexts, packed


class IdIndex:
    """Numbers never change, so arrays indexed by them stay right as names are added."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names: list[str] | PackedTexts[str] = []
        self._numbers: dict[str, int] = {}
        self._aliases: dict[int, set[str]] = {}
        for name in names:
            self.add(name)

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, number: int) -> str:
        return self.names[number]

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    def add(self, name: str) -> int:
        number = self._numbers.setdefault(name, len(self.names))
        if number == len(self.names):
            self.names.append(name)
        return number

    def add_alias(self, alias: str, number: int) -> None:
        """A further name by which `find` knows the number."""
        self._numbers[alias] = number
        self._aliases.setdefault(number, set()).add(alias)

    def remove(self, number: int) -> None:
        """Its number stays, with no name."""
        for alias in self._aliases.pop(number, ()):
            del self._numbers[alias]
        if self._numbers.get(self.names[number]) == number:
            del self._numbers[self.names[number]]
        self.names[number] = ""

    def find(self, name: str) -> int:
        """The name's number, or -1."""
        return self._numbers.get(name, -1)

    def state(self) -> State:
        """For `PackedIdIndex`: the names, and a hash table with as many buckets."""
        size = max(len(self), 1)
        buckets = np.fromiter(map(_hash, self.names), np.int64, len(self)) % size
        starts = np.append(0, np.bincount(buckets, minlength=size).cumsum())
        return {
            "names": packed(self.names),
            "bucket_starts": starts.astype(np.int32),
            "bucket_numbers": stable_order(buckets).astype(np.int32),
            "aliases": [(x, number) for number, own in self._aliases.items() for x in own],
        }


class PackedIdIndex(IdIndex):
    """From a snapshot. Only aliases, later names and those looked up are in the dictionary."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.names = PackedTexts(state["names"])
        self._starts = memoryview(state["bucket_starts"])
        self._in_buckets = memoryview(state["bucket_numbers"])
        for alias, number in state["aliases"]:
            self.add_alias(alias, number)

    def __reduce__(self) -> tuple[type, tuple[()], State]:
        """A deep copy is a plain index."""
        numbers = {name: number for number, name in enumerate(self.names) if name} | self._numbers
        return IdIndex, (), {"names": self.names, "_numbers": numbers, "_aliases": self._aliases}

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(name) >= 0

    def add(self, name: str) -> int:
        number = self.find(name)
        return number if number >= 0 else super().add(name)

    def find(self, name: str) -> int:
        if (number := self._numbers.get(name, -1)) >= 0 or not name:  # a removed one has no name
            return number
        bucket = _hash(name) % (len(self._starts) - 1)
        for number in self._in_buckets[self._starts[bucket] : self._starts[bucket + 1]]:
            if self.names[number] == name:
                self._numbers[name] = number  # it is likely to be asked for again
                return number
        return -1


def _hash(name: str) -> int:
    """The same in every process, which `hash` is not."""
    return zlib.crc32(name.encode("utf-8", "surrogatepass"))
