"""The places, in arrays, with an R-tree over the public ones."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self, cast

import numpy as np

from nextstop.core.fields import names_of
from nextstop.core.geo import METRES_PER_DEGREE, Position, distance_m, unit_vectors
from nextstop.core.indexes.arrays import State, with_room, with_spare
from nextstop.core.indexes.id_index import IdIndex, PackedIdIndex
from nextstop.core.indexes.packed_texts import PackedTexts, packed, take
from nextstop.core.indexes.rtree import RTree
from nextstop.core.places.kinds import DESTINATIONS, kind_of, label_of
from nextstop.core.places.opening_hours import HoursIndex
from nextstop.core.places.outlines import OutlineIndex
from nextstop.core.places.tag_index import RUN, TagIndex
from nextstop.core.places.tags import tags_as_json
from nextstop.core.records.places import PLACE_DETAILS, Place

PLACE = np.dtype(
    [
        ("lat", "f8"),
        ("lon", "f8"),
        ("x", "f8"),  # x, y and z: the position on the unit sphere
        ("y", "f8"),
        ("z", "f8"),
        ("category", "i4"),
        ("guide_category", "i4"),  # the first of its categories that makes it a destination, if any
        ("hours", "i4"),  # its number in the index of opening hours
        *RUN,
        ("zone", "i2"),
        ("private", "?"),
        ("closed", "?"),  # for good, or withdrawn: never to be suggested
        ("closed_for_good", "?"),
        ("withdrawn", "?"),
    ],
    align=True,
)
_INDEXED = ["lat", "lon", "private"]  # what the tree depends on
BLOCK_ROWS = 16_384
NO_CATEGORY = 0
NEIGHBOURS = 120
MAX_STALE_POINTS = 50
OUTLINE_MARGIN_M = 250  # as far as an area's stays lie from its centre
MAX_REMEMBERED_CELLS = 50_000
MAX_REMEMBERED_SEARCHES = 10_000
MAX_REMEMBERED_SUMMARIES = 20_000

Texts = list[str | None] | PackedTexts[str | None]
# A column for each field of `Place`, with `names` and `tags` as JSON or None.
PlaceColumns = Mapping[str, Sequence[Any]]


def columns_of(places: Sequence[Place]) -> PlaceColumns:
    columns = {name: [getattr(place, name) for place in places] for name in names_of(Place)}
    names = [json.dumps(x, ensure_ascii=False) if x else None for x in columns["names"]]
    return columns | {"names": names, "tags": list(map(tags_as_json, columns["tags"]))}


class Summary(NamedTuple):
    """What a suggestion says of a place, whoever asks and whenever."""

    fields: dict[str, Any]
    position: Position
    tag_run: tuple[int, int]
    hours: int


class Catalogue:
    """A place is known by its row, which it keeps for the life of the catalogue."""

    def __init__(self) -> None:
        self.ids = IdIndex()
        # Models read the category as a number, so it is in the table.
        self.details: dict[str, Texts] = {x: [] for x in PLACE_DETAILS if x != "category"}
        self.names = self.details["name"]
        self.categories = IdIndex([""])
        self.zones = IdIndex()
        self.table = self._buffer = np.zeros(0, PLACE)
        self.changes = 0  # rises whenever a public place is added or changed
        self.table_changes = 0  # likewise, unless only its name or another text has changed
        # For each block of rows with a public place, `changes` as of its last change.
        self.block_versions: dict[int, int] = {}
        self._translations: Texts = []  # as JSON, which is smaller than a dict each
        self.outlines: Texts = []
        self._outlined = OutlineIndex()
        self.tags = TagIndex()
        self.hours = HoursIndex()
        self._public: tuple[RTree, np.ndarray] | None = None
        self._stale = 0  # points of the tree whose row is -1, since it cannot drop them
        self._neighbours: dict[Position, np.ndarray] = {}
        self._near: dict[tuple[float, float, float, int], list[Place]] = {}
        self._summaries: dict[int, Summary] = {}

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> Place:
        lat, lon, *_, category, _, _, at, count, zone, private, _, closed, withdrawn = self.table[
            row
        ].item()
        details: dict[str, Any] = {name: values[row] for name, values in self.details.items()}
        details["category"] = self.categories[category] or None
        details |= {"tags": self.tags.tags(at, count), "outline": self.outlines[row]}
        if translations := self._translations[row]:
            details["names"] = json.loads(translations)
        return Place(
            self.ids[row], lat, lon, self.zones[zone], private, closed, withdrawn, **details
        )

    def summary(self, row: int) -> Summary:
        """Remembered, since the same places are suggested again and again."""
        if (found := self._summaries.get(row)) is None:
            if len(self._summaries) >= MAX_REMEMBERED_SUMMARIES:
                self._summaries.clear()
            lat, lon, _, _, _, code, _, hours, at, count, *_ = self.table[row].item()
            category = self.categories[code] or None
            fields = {name: values[row] for name, values in self.details.items()}
            fields |= {"category": category, "kind": kind_of(category), "label": label_of(category)}
            spot = {"place_id": self.ids[row], "lat": lat, "lon": lon}
            found = self._summaries[row] = Summary(fields | spot, (lat, lon), (at, count), hours)
        return found

    def names_of(self, rows: Sequence[int]) -> tuple[list[str | None], list[str | None]]:
        """Each place's name, and its names in other languages with a space between them."""
        names, others = take(self.names, rows), take(self._translations, rows)
        return names, [x and " ".join(json.loads(x).values()) for x in others]

    def put(self, columns: PlaceColumns) -> np.ndarray:
        """Add the places, or update those with a known id. Returns their rows."""
        old_size = len(self)
        self._summaries.clear()
        rows = np.array([self.ids.add(place_id) for place_id in columns["id"]], np.int32)
        self._index_outlines(rows, columns["outline"])
        for name, values in (
            self.details | {"names": self._translations, "outline": self.outlines}
        ).items():
            values.extend([None] * (len(self) - old_size))
            for row, value in zip(rows.tolist(), columns[name], strict=True):
                values[row] = value

        fresh = np.zeros(len(rows), PLACE)
        for name in "lat", "lon", "private", "withdrawn":
            fresh[name] = columns[name]
        fresh["x"], fresh["y"], fresh["z"] = unit_vectors(fresh["lat"], fresh["lon"]).T
        fresh["category"] = [self.categories.add(name or "") for name in columns["category"]]
        self._tag(fresh, rows, columns["tags"])
        fresh["zone"] = [self.zones.add(zone) for zone in columns["zone"]]
        fresh["closed_for_good"] = columns["closed"]
        fresh["closed"] = fresh["closed_for_good"] | fresh["withdrawn"]
        stated = zip(*(columns[x] for x in ("opening_hours", "zone", "lat", "lon")), strict=True)
        fresh["hours"] = [self.hours.add(text, zone, (lat, lon)) for text, zone, lat, lon in stated]

        self._buffer = with_room(self._buffer, len(self))
        self.table = self._buffer[: len(self)]
        before = self.table[rows]
        self.table[rows] = fresh
        is_old = rows < old_size
        is_public = ~fresh["private"] | (is_old & ~before["private"])
        self._note_changes(rows[is_public], bool((before != fresh)[is_public].any()))
        was_indexed = is_old & ~before["private"]
        is_moved = was_indexed & (before[_INDEXED] != fresh[_INDEXED])
        self._unindex(rows[is_moved])
        self._index(rows[(is_moved | ~was_indexed) & ~fresh["private"]])
        return rows

    def state(self) -> State:
        if self._stale:
            self._public = None
        tree, public = self._tree()
        return {
            "ids": self.ids.state(),
            "details": {name: packed(values) for name, values in self.details.items()},
            "translations": packed(self._translations),
            "outlines": packed(self.outlines),
            "outlined": self._outlined.state(),
            "tags": self.tags.state(),
            "categories": self.categories.names,
            "zones": self.zones.names,
            "table": with_spare(self.table),
            "hours": self.hours.state(),
            "tree": tree.state(),
            "public": public,
        }

    @classmethod
    def restored(cls, state: State) -> Self:
        places = cls()
        places.ids = PackedIdIndex(state["ids"])
        places.details = {name: PackedTexts(x) for name, x in state["details"].items()}
        places.names = places.details["name"]
        places._translations = PackedTexts(state["translations"])
        places.categories, places.zones = IdIndex(state["categories"]), IdIndex(state["zones"])
        places._buffer = state["table"].view(PLACE)
        places.table = places._buffer[: len(places)]
        places.hours = HoursIndex.restored(state["hours"])
        places.outlines, places.tags = (
            PackedTexts(state["outlines"]),
            TagIndex.restored(state["tags"]),
        )
        places._outlined = OutlineIndex.restored(state["outlined"])
        places._public = RTree.restored(state["tree"]), state["public"]
        places._note_changes(state["public"])
        return places

    def erase(self, rows: np.ndarray) -> None:
        """Leave nothing of these places, nor of what only they had."""
        gone = self.table[rows]
        self._summaries.clear()
        categories, hours = (
            np.union1d(gone["category"], gone["guide_category"]),
            np.unique(gone["hours"]),
        )
        public = rows[~self.table["private"][rows]]
        self._index_outlines(rows, [None] * len(rows))
        self.table[rows] = 0
        self.table["private"][rows] = True
        for row in rows.tolist():
            self.ids.remove(row)
            for values in *self.details.values(), self._translations, self.outlines:
                values[row] = None
        self.tags.erase(gone, self.table)
        for category in categories[categories != NO_CATEGORY].tolist():
            if not any((self.table[x] == category).any() for x in ("category", "guide_category")):
                self.categories.remove(category)
        for number in np.setdiff1d(hours, self.table["hours"]) if hours.any() else ():
            self.hours.remove(number)
        self._unindex(public)
        self._note_changes(public)

    def open_at(self, rows: np.ndarray, time_s: int, for_s: int = 0) -> np.ndarray:
        """Whether each place's own hours have it open from a UTC moment, and for `for_s` more.

        As int8: 1 if so, -1 if not, and 0 where it has no usable hours or they leave it in doubt.
        """
        numbers = self.table["hours"][rows]
        if not numbers.any():
            return np.zeros(len(numbers), np.int8)
        return self.hours.states(numbers, int(time_s), int(for_s))

    def with_open_state(self, places: Sequence[Place], time_s: int) -> list[Place]:
        """These places of the catalogue, saying whether they are open at a UTC moment."""
        found = list(places)
        for i, place in enumerate(found):
            if place.opening_hours:
                number = self.table["hours"].item(self.ids.find(place.id))
                is_open, until, holiday = self.hours.told(number, (place.lat, place.lon), time_s)
                found[i] = replace(place, is_open=is_open, open_until=until, holiday=holiday)
        return found

    def position(self, row: int) -> Position:
        return cast(Position, self.table.item(row)[:2])

    def public(self) -> np.ndarray:
        return self._current(self._tree()[1])

    def nearest(self, to: Position, count: int, radius_m: float = math.inf) -> np.ndarray:
        """The nearest public places, nearest first."""
        tree, rows = self._tree()
        return self._current(tree.nearest(rows, *to, count + self._stale, radius_m))[:count]

    def near(self, lat: float, lon: float, radius_m: float, count: int) -> list[Place]:
        """The nearest public places, and then any others whose outlines may come near.

        Remembered, since each change to a timeline asks again about all of its areas.
        """
        if (found := self._near.get(key := (lat, lon, radius_m, count))) is None:
            if len(self._near) >= MAX_REMEMBERED_SEARCHES:
                self._near.clear()
            rows = self.nearest((lat, lon), count, radius_m)
            large = self._outlined.near(lat, lon, OUTLINE_MARGIN_M)
            found = self._near[key] = self._with_large(rows, large[~self.table["private"][large]])
        return found

    def search_of(self, rows: Sequence[int]) -> Callable[[float, float, float, int], list[Place]]:
        """As `near`, in no order, but among these places, whether public or not."""
        among = np.array(rows, np.int32)
        lats, lons = self.table["lat"][among], self.table["lon"][among]

        def near(lat: float, lon: float, radius_m: float, count: int) -> list[Place]:
            band = np.flatnonzero(np.abs(lats - lat) * METRES_PER_DEGREE <= radius_m)
            away_m = distance_m(lat, lon, lats[band], lons[band])
            if len(band) > count:  # ties are kept, so that the order of rows cannot matter
                radius_m = min(radius_m, np.partition(away_m, count - 1)[count - 1])
            large = self._outlined.near(lat, lon, OUTLINE_MARGIN_M)
            large = large[np.isin(large, among)] if len(large) else large
            return self._with_large(among[band[away_m <= radius_m]], large)

        return near

    def neighbours(self, to: Position) -> np.ndarray:
        """The public places nearest to the middle of a position's 100 m cell, remembered."""
        cell = round(to[0] * 1000) / 1000, round(to[1] * 1000) / 1000
        found = self._neighbours.get(cell)
        if found is None:
            if len(self._neighbours) >= MAX_REMEMBERED_CELLS:
                self._neighbours.clear()
            found = self._neighbours[cell] = self.nearest(cell, NEIGHBOURS)
        return found

    def in_box(self, centre: Position, half_deg: float) -> np.ndarray:
        """The public places within so many degrees of latitude and of longitude."""
        tree, rows = self._tree()
        return self._current(rows[tree.in_box(*centre, half_deg, half_deg)])

    def around(self, centre: Position, radius_m: float) -> np.ndarray:
        """The public places in a box that holds the circle."""
        half_deg = radius_m / METRES_PER_DEGREE
        narrowing = math.cos(math.radians(min(abs(centre[0]) + half_deg, 90)))
        tree, rows = self._tree()
        return self._current(rows[tree.in_box(*centre, half_deg, half_deg / max(narrowing, 1e-9))])

    def _with_large(self, rows: np.ndarray, large: np.ndarray) -> list[Place]:
        return [self[row] for row in dict.fromkeys([*rows.tolist(), *large.tolist()])]

    def _index_outlines(self, rows: np.ndarray, outlines: Sequence[str | None]) -> None:
        """Call it while `outlines` still has the old ones."""
        old, size = self.outlines, len(self.outlines)
        pairs = zip(rows.tolist(), outlines, strict=True)
        if changed := {row: x for row, x in pairs if x != (old[row] if row < size else None)}:
            self._outlined.put(np.array(list(changed)), list(changed.values()))

    def _note_changes(self, public_rows: np.ndarray, in_table: bool = True) -> None:
        if len(public_rows):
            self._near.clear()
            self.changes += 1
            self.table_changes += in_table
            blocks = np.flatnonzero(np.bincount(public_rows // BLOCK_ROWS)).tolist()
            self.block_versions |= dict.fromkeys(blocks, self.changes)

    def _tag(self, fresh: np.ndarray, rows: np.ndarray, texts: Sequence[str | None]) -> None:
        """Fills in `guide_category` and the runs of tags. Places with the same tags share one."""
        fresh["guide_category"] = fresh["category"]
        told: dict[str, tuple[int, int, int]] = {}
        tagged = [i for i, text in enumerate(texts) if text]
        for i in tagged:
            if (text := texts[i] or "") not in told:
                tags = json.loads(text)
                named = [x for x in tags.get("categories", ()) if kind_of(x) in DESTINATIONS]
                destination = self.categories.add(named[0]) if named else NO_CATEGORY
                told[text] = *self._run(rows[i], self.tags.codes_of(tags)), destination
        if tagged:
            found = np.array([told[texts[i] or ""] for i in tagged]).T
            fresh["tags_at"][tagged], fresh["tag_count"][tagged] = found[:2]
            own, which = np.unique(fresh["category"][tagged], return_inverse=True)
            is_one = np.array([kind_of(self.categories[x]) in DESTINATIONS for x in own])[which]
            is_other = ~is_one & (found[2] != NO_CATEGORY)
            fresh["guide_category"][np.array(tagged)[is_other]] = found[2][is_other]

    def _run(self, row: int, codes: list[int]) -> tuple[int, int]:
        """The place's old run if that says the same, so that other changes do not fill the pool."""
        if row < len(self.table):
            at, count = self.table[["tags_at", "tag_count"]][row].item()
            if self.tags.pool[at : at + count].tolist() == codes:
                return at, count
        return self.tags.add(codes)

    def _tree(self) -> tuple[RTree, np.ndarray]:
        if self._public is None:
            rows = np.flatnonzero(~self.table["private"]).astype(np.int32)
            self._public = RTree(self.table["lat"][rows], self.table["lon"][rows]), rows
            self._stale = 0
        return self._public

    def _current(self, rows: np.ndarray) -> np.ndarray:
        return rows[rows >= 0] if self._stale else rows

    def _unindex(self, old_rows: np.ndarray) -> None:
        if len(old_rows) and self._public:
            self._neighbours.clear()
            self._stale += len(old_rows)
            if self._stale > MAX_STALE_POINTS:
                self._public = None
            else:
                tree, rows = self._public
                self._public = tree, np.where(np.isin(rows, old_rows), np.int32(-1), rows)

    def _index(self, new_rows: np.ndarray) -> None:
        if len(new_rows) and self._public:
            self._neighbours.clear()
            tree, rows = self._public
            tree.add(self.table["lat"][new_rows], self.table["lon"][new_rows])
            self._public = tree, np.append(rows, new_rows)
