"""What the guide derives from a world's catalogue and crowd, and keeps until they change."""

from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nextstop.core.crowd import Crowd, cutoff_s
from nextstop.core.indexes.arrays import among
from nextstop.core.places.selection import Selection
from nextstop.core.world import World
from nextstop.models.discovery.grid import Grid, cells_of
from nextstop.models.discovery.topics import appeal_of, codes_of

REMEMBERED_DAYS = 4
SORTED_ANEW = 16  # sorting a place costs about as much as passing over so many


class Grids(NamedTuple):
    by_kind: Grid
    by_topic: Grid
    highlights: Grid  # by kind


# Of all the crowd's people at a place.
POPULARITY = np.dtype(
    [
        ("visitors", "f4"),  # 0 until it has been worked out, and -1 for none
        ("trend", "f4"),  # those who first came in the last 60 days
        ("new_in_5_days", "f4"),  # these three fade with age, and have no sharp edge
        ("new_in_20_days", "f4"),
        ("new_in_80_days", "f4"),
        ("return_rate", "f4"),
        ("age", "f4"),  # the log of the days since the first came
    ]
)


class Day(NamedTuple):
    """What holds of the crowd until the next daily boundary."""

    visited: Grid  # the places that count, by kind
    popularity: np.ndarray  # by place, filled in as questions need it
    selected: "WeakKeyDictionary[Selection, Grid]"

    def visited_among(self, selection: Selection | None) -> Grid:
        if selection is None:
            return self.visited
        if (found := self.selected.get(selection)) is None:
            rows = self.visited.rows
            if selection.at_most < len(rows):
                is_selected = among(rows, selection.rows, len(self.popularity))
            else:
                is_selected = selection.passes(rows)
            found = self.selected[selection] = self.visited.part(is_selected)
        return found


class PlaceIndex:
    """Get it from `PlaceIndex.of`. It holds rows and codes, and no text.

    Attributes:
        kinds: The code of each category's kind.
        topics: The code of each category's topic.
        appeal: For each category, what `appeal_of` gives.
        public: The public places that have not closed.
        density: For each of those, how many of them share its map cell.
    """

    _known: ClassVar["WeakKeyDictionary[World, PlaceIndex]"] = WeakKeyDictionary()

    @classmethod
    def of(cls, world: World) -> "PlaceIndex":
        if (index := cls._known.get(world)) is None:
            index = cls._known[world] = cls()
        index._catch_up(world)
        return index

    def __init__(self) -> None:
        self.kinds, self.topics, self.appeal = np.zeros((3, 0), np.int64)
        self._changes = -1

    def grids_of(self, world: World, rows: np.ndarray) -> Grids:
        table = world.places.table
        categories = table["guide_category"][rows]
        by_kind = Grid.of(table, rows, self.kinds[categories])
        is_highlight = self.appeal[table["guide_category"][by_kind.rows]] > 0
        highlights = by_kind.part(is_highlight)
        return Grids(by_kind, Grid.of(table, rows, self.topics[categories]), highlights)

    def selected(self, world: World, selection: Selection | None) -> Grids:
        """The public places that pass."""
        if selection is None:
            return self.public
        if (found := self._selected.get(selection)) is None:
            if len(rows := selection.rows) * SORTED_ANEW < len(self.slots):
                found = self.grids_of(world, rows)
            else:
                marked = np.zeros(len(self.slots), bool)
                marked[rows] = True
                found = Grids(*(grid.part(marked[grid.rows]) for grid in self.public))
            self._selected[selection] = found
        return found

    def day_at(self, world: World, now_s: int) -> Day:
        crowd = world.crowd(now_s)
        days, state = self._days.setdefault(crowd, {}), (cutoff_s(now_s), len(crowd.everyone[0]))
        if (day := days.pop(state, None)) is None:
            rows = self.public.by_kind.rows
            known = np.flatnonzero(crowd.by_place.spans["count"][rows])
            known = known[crowd.others(-1, rows[known], now_s) > 0]
            popularity = np.zeros(len(self.slots), POPULARITY)
            day = Day(self.public.by_kind.part(known), popularity, WeakKeyDictionary())
        days[state] = day
        if len(days) > REMEMBERED_DAYS:
            del days[next(iter(days))]
        return day

    def _catch_up(self, world: World) -> None:
        places = world.places
        if fresh := [
            (*codes_of(x), appeal_of(x)) for x in places.categories.names[len(self.kinds) :]
        ]:
            known = self.kinds, self.topics, self.appeal
            self.kinds, self.topics, self.appeal = np.hstack([known, np.transpose(fresh)])
        if self._changes == places.changes:
            return
        rows = np.flatnonzero(~places.table["private"] & ~places.table["closed"])
        self.public, self._changes = self.grids_of(world, rows), places.changes
        _, cell, counts = np.unique(
            cells_of(places.table, rows), return_inverse=True, return_counts=True
        )
        self.density = np.zeros(len(places), np.float32)
        self.density[rows] = counts[cell]
        self._days: WeakKeyDictionary[Crowd, dict[tuple[int, int], Day]] = WeakKeyDictionary()
        self._selected: WeakKeyDictionary[Selection, Grids] = WeakKeyDictionary()
        # Reused, since clearing a million entries would cost more than the answer.
        self.slots = np.zeros(len(places), np.int32)
