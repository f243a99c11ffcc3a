"""Which places a user may be shown. Every list of suggestions passes through `allowed`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextstop.core.compiled import compiled_with_gil
from nextstop.core.geo import Position, distance_m
from nextstop.core.limits import MAX_RECOMMENDATIONS
from nextstop.core.places.selection import Selection
from nextstop.core.records.guide import Only
from nextstop.core.world import World
from nextstop.models.query import Query
from nextstop.models.serving.boosts import Boost
from nextstop.models.serving.corridor import Corridor

_VISITED, _LISTED, _UNWANTED = 1, 2, 4
OPEN_WITHIN_M = 50_000.0
_NONE = np.zeros(0, np.int64)


@dataclass(slots=True)  # not frozen, which would cost every answer more than the check does
class Filters:
    radius_m: float | None = None
    selection: Selection | None = None  # by tags, kinds, categories and names
    only: Only | None = None
    unwanted: Sequence[int] = ()
    listed: Sequence[int] = ()  # private places that the user may see without having been there
    among: Sequence[int] | None = None  # the caller's own candidates
    open_at_s: int | None = None  # leave out places whose own hours say that they are shut then
    open_only: bool = False  # and those of which it is not known
    corridor: Corridor | None = None
    boosts: Sequence[Boost] = ()


def allowed(world: World, query: Query, places: np.ndarray, filters: Filters) -> np.ndarray:
    table = world.places.table
    listed, unwanted = (
        np.array(rows, np.int64) if len(rows) else _NONE
        for rows in (filters.listed, filters.unwanted)
    )
    only = 0 if filters.only is None else 1 if filters.only == "known" else -1
    rows, history = places.astype(np.int64), query.history.astype(np.int32, copy=False)
    keep, has_hours = _may_be_shown(table, world.visits, history, rows, listed, unwanted, only)
    if (has_hours or filters.open_only) and filters.open_at_s is not None:
        keep &= world.places.open_at(places, filters.open_at_s) >= filters.open_only
    if filters.among is not None:
        keep &= np.isin(places, filters.among)
    if filters.selection:
        keep &= filters.selection.passes(places)
    if filters.radius_m is not None and (position := query.position(world)):
        away_m = distance_m(*position, table["lat"][places], table["lon"][places])
        keep &= away_m <= filters.radius_m
    if corridor := filters.corridor:
        keep &= corridor.away_m(table["lat"][places], table["lon"][places]) <= corridor.reach_m
    return keep


def nearest_open(world: World, filters: Filters, around: Position | None, at_s: int) -> np.ndarray:
    """The last resort of `open_only`, where few of all the places nearby are known to be open."""
    catalogue, selection = world.places, filters.selection
    if around is None:
        rows = selection.rows if selection else catalogue.public()
    else:
        rows = catalogue.around(around, min(filters.radius_m or OPEN_WITHIN_M, 2 * OPEN_WITHIN_M))
        rows = rows[selection.passes(rows)] if selection else rows
    rows = rows[catalogue.table["hours"][rows] != 0]
    rows = rows[catalogue.open_at(rows, at_s) > 0]
    if around is not None:
        spots = catalogue.table.take(rows)
        rows = rows[np.argsort(distance_m(*around, spots["lat"], spots["lon"]), kind="stable")]
    return np.asarray(rows[: 2 * MAX_RECOMMENDATIONS])


@compiled_with_gil
def _may_be_shown(
    table: np.ndarray,
    visits: np.ndarray,
    history: np.ndarray,
    places: np.ndarray,
    listed: np.ndarray,
    unwanted: np.ndarray,
    only: int,
) -> tuple[np.ndarray, bool]:
    """And whether any states its hours. `only` is 1 for known places, -1 for new ones, or 0."""
    marks, keep, has_hours = np.zeros(len(table), np.uint8), np.empty(len(places), np.bool_), False
    for row in history:
        marks[visits[row].place] = _VISITED
    for row in listed:
        marks[row] |= _LISTED
    for row in unwanted:
        marks[row] |= _UNWANTED
    for i in range(len(places)):
        if not 0 <= places[i] < len(table):
            raise IndexError("A model gave a place that the catalogue does not have.")
        place, mark = table[places[i]], marks[places[i]]
        keep[i] = (mark != 0 or not place.private) and not place.closed and not mark & _UNWANTED
        keep[i] &= only == 0 or (mark & _VISITED != 0) == (only > 0)
        has_hours |= place.hours != 0
    return keep, has_hours
