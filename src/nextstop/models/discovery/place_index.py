"""What the guide derives from a world's catalogue and crowd, and keeps until they change."""

from typing import ClassVar, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nextstop.core.crowd import Crowd, cutoff_s, is_crowd
from nextstop.core.indexes.arrays import among
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.core.places.selection import Selection
from nextstop.core.world import World
from nextstop.models.discovery.grid import Grid, cells_of
from nextstop.models.discovery.leaders import QUARTER_DEG, TOWN_DEG, Leaders
from nextstop.models.discovery.renown import renown_of
from nextstop.models.discovery.topics import NO_KIND, appeal_of, codes_of

REMEMBERED_DAYS = 4
OLD_VISITOR = 0.1  # beside one who came lately
FEW_PLACES = 5  # a topic with so many is taken to be half as usual, half as measured
SORTED_ANEW = 16  # sorting a place costs about as much as passing over so many


class Grids(NamedTuple):
    by_kind: Grid
    by_topic: Grid
    highlights: Grid  # by kind
    by_use: Grid  # 1 for a destination, and 0 for any other place
    best_in_quarter: Leaders  # by renown
    best_in_town: Leaders


# Of all the crowd's people at a place.
POPULARITY = np.dtype(
    [
        ("visitors", "f4"),  # 0 until it has been worked out, and -1 for none
        ("trend", "f4"),  # those who first came in the last 60 days
        ("new_in_3_days", "f4"),  # these fade with age, and have no sharp edge
        ("new_in_10_days", "f4"),
        ("new_in_40_days", "f4"),
        ("busy_days", "f4"),  # on which someone first came lately: one for a single event
        ("return_rate", "f4"),
        ("age_days", "f4"),  # since the first came
        ("draw_km", "f4"),  # how far people typically came from their last place
        ("roaming", "f4"),  # how many places its visitors typically know
    ]
)


class Day(NamedTuple):
    """What holds of the crowd until the next daily boundary."""

    visited: Grid  # the places that count, by kind
    popularity: np.ndarray  # by place, filled in as questions need it
    selected: "WeakKeyDictionary[Selection, Grid]"
    leaders: Leaders
    by_cell: np.ndarray  # the visitors of all its places, and those of them who came lately
    by_category: np.ndarray  # for its topic: the visitors per place, and its share of all visitors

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
        cells: For each of those, the number of its map cell. It is 0 for other places.
        in_cell: How many of them each cell has.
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
        by_topic, kinds = Grid.of(table, rows, self.topics[categories]), self.kinds[categories]
        by_use = Grid.of(table, rows, (kinds < len(DESTINATIONS)) | (kinds == NO_KIND))
        renown = renown_of(world.places, rows, self.appeal).sum(axis=0)
        known, worth = rows[renown > 0], np.exp(renown[renown > 0])
        best = (Leaders.of(table, known, worth, side_deg) for side_deg in (QUARTER_DEG, TOWN_DEG))
        return Grids(by_kind, by_topic, highlights, by_use, *best)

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
                found = Grids._make(grid.part(marked[grid.rows]) for grid in self.public)
            self._selected[selection] = found
        return found

    def day_at(self, world: World, now_s: int) -> Day:
        crowd = world.crowd(now_s)
        days, state = self._days.setdefault(crowd, {}), (cutoff_s(now_s), len(crowd.everyone[0]))
        if (day := days.pop(state, None)) is None:
            rows = self.public.by_kind.rows
            known = np.flatnonzero(crowd.by_place.spans["count"][rows])
            visitors = crowd.others(-1, rows[known], now_s)
            visited = self.public.by_kind.part(known[visitors > 0])
            day = self._day_of(world, visited, visitors[visitors > 0], crowd.lately(now_s))
        days[state] = day
        if len(days) > REMEMBERED_DAYS:
            del days[next(iter(days))]
        return day

    def day_with_no_crowd(self, world: World) -> Day:
        none = np.zeros(0, np.int64)
        return self._day_of(world, self.public.by_kind.part(none), none, none)

    def _day_of(self, world: World, visited: Grid, visitors: np.ndarray, lately: np.ndarray) -> Day:
        table, rows = world.places.table, visited.rows
        recent = np.bincount(lately, minlength=len(self.slots))[rows]
        leaders = Leaders.of(table, rows, recent + OLD_VISITOR * visitors, TOWN_DEG)
        # Sums are read by everyone, so a place must have a crowd whoever is left out.
        counts = np.array([visitors, recent]) * is_crowd(visitors - 1)
        by_cell = [np.bincount(self.cells[rows], x, len(self.in_cell)) for x in counts]
        topics = np.unique(self.topics, return_inverse=True)[1]
        went = np.bincount(topics[table["guide_category"][rows]], counts[0], len(topics))[topics]
        listed = np.bincount(topics[: len(self._in_category)], self._in_category, len(topics))
        usual = counts[0].sum() / (listed.sum() + 1) + 1e-9
        pull = (went / usual + FEW_PLACES) / (listed[topics] + FEW_PLACES)
        by_category = pull, (went + 1) / (counts[0].sum() + 100)
        return Day(
            visited,
            np.zeros(len(self.slots), POPULARITY),
            WeakKeyDictionary(),
            leaders,
            *(np.array(x, np.float32).T.copy() for x in (by_cell, by_category)),
        )

    def _catch_up(self, world: World) -> None:
        places = world.places
        if fresh := [
            (*codes_of(x), appeal_of(x)) for x in places.categories.names[len(self.kinds) :]
        ]:
            known = self.kinds, self.topics, self.appeal
            self.kinds, self.topics, self.appeal = np.hstack([known, np.transpose(fresh)])
        if self._changes == places.table_changes:
            return
        rows = np.flatnonzero(~places.table["private"] & ~places.table["closed"])
        self.public, self._changes = self.grids_of(world, rows), places.table_changes
        _, cell, counts = np.unique(
            cells_of(places.table, rows), return_inverse=True, return_counts=True
        )
        self.cells, self.in_cell = np.zeros(len(places), np.int32), np.append(0, counts)
        self.cells[rows] = cell + 1
        self._in_category = np.bincount(places.table["guide_category"][rows])
        self._days: WeakKeyDictionary[Crowd, dict[tuple[int, int], Day]] = WeakKeyDictionary()
        self._selected: WeakKeyDictionary[Selection, Grids] = WeakKeyDictionary()
        # Reused, since clearing a million entries would cost more than the answer.
        self.slots = np.zeros(len(places), np.int32)
        self.cell_sums = np.zeros(len(self.in_cell))
