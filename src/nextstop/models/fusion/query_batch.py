"""Queries and the world as plain arrays, which is what compiled code can read."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nextstop.core.crowd import CrowdArrays, cutoff_s
from nextstop.core.geo import unit_vector, unit_vectors
from nextstop.core.local_time import DAY_S, is_day_off, offset_at
from nextstop.core.world import World
from nextstop.models.query import Query
from nextstop.models.routine_cache import RoutineCache

MAX_HISTORY = 2000  # visits; older ones say little, and would make some users slow to serve

QUERY_ROW = np.dtype(
    [
        ("user", "i8"),
        ("now_s", "i8"),
        ("cutoff_s", "i8"),  # the crowd is known up to this moment
        ("crowd_rows", "i8"),  # which is the rows of its visits below this
        ("when_s", "i8"),  # `at` if it is given, or else `now`
        ("when_offset_s", "i8"),
        ("when_day_off", "?"),
        ("has_at", "?"),
        ("has_near", "?"),
        ("x", "f8"),  # where the user is, on the unit sphere
        ("y", "f8"),
        ("z", "f8"),
    ],
    align=True,
)

EXPECTED = np.dtype([("x", "f8"), ("y", "f8"), ("z", "f8"), ("chance", "f8")])
_NONE_EXPECTED = np.zeros(0, EXPECTED)


class RaggedArray(NamedTuple):
    """A list for each query: list `i` is `items[bounds[i]:bounds[i + 1]]`."""

    items: np.ndarray
    bounds: np.ndarray


class QueryBatch(NamedTuple):
    visits: np.ndarray
    places: np.ndarray
    crowd: CrowdArrays
    category_count: int
    queries: np.ndarray
    history: RaggedArray  # visit rows, never empty
    nearest: RaggedArray  # places
    extra: RaggedArray
    expected: RaggedArray  # the areas at which a routine is due


def query_batch_of(
    world: World, queries: Sequence[Query], routine_cache: RoutineCache | None = None
) -> QueryBatch:
    catalogue, crowd = world.places, world.crowd(max(query.now_s for query in queries))
    rows, nearest, zone_rows = [], [], catalogue.table["zone"]
    for query in queries:
        last = world.visits["place"].item(query.history[-1])
        (lat, lon), zone_row = query.near or catalogue.position(last), zone_rows.item(last)
        nearest.append(around := catalogue.neighbours((lat, lon)))
        if query.near is not None and len(around):  # the user may have travelled to another zone
            zone_row = zone_rows.item(around[0])
        zone, until_s = catalogue.zones[zone_row], cutoff_s(query.now_s)
        when_s = query.now_s if query.at_s is None else query.at_s
        offset_s = offset_at(zone, when_s)
        when = when_s, offset_s, is_day_off(zone, (when_s + offset_s) // DAY_S)
        given = query.at_s is not None, query.near is not None
        moments = query.now_s, until_s, crowd.rows_before(until_s)
        rows.append((query.user, *moments, *when, *given, *unit_vector(lat, lon)))
    return QueryBatch(
        world.visits,
        catalogue.table,
        crowd.arrays,
        len(catalogue.categories),
        np.array(rows, QUERY_ROW),
        ragged_array_of([query.history[-MAX_HISTORY:] for query in queries]),
        ragged_array_of(nearest),
        ragged_array_of([query.extra for query in queries]),
        _expected(world, queries, routine_cache),
    )


def _expected(
    world: World, queries: Sequence[Query], routine_cache: RoutineCache | None
) -> RaggedArray:
    if routine_cache is None:
        return RaggedArray(_NONE_EXPECTED, np.zeros(len(queries) + 1, np.int64))
    due = [routine_cache.expected(world, query) for query in queries]
    lat, lon, chance = np.array([area for areas in due for area in areas]).reshape(-1, 3).T
    items = np.column_stack([unit_vectors(lat, lon), chance]).reshape(-1).view(EXPECTED)
    return RaggedArray(items, np.cumsum([0, *map(len, due)]))


@lru_cache(4096)
def _bounds(length: int) -> np.ndarray:
    return np.array([0, length])


def ragged_array_of(arrays: Sequence[np.ndarray]) -> RaggedArray:
    if len(arrays) == 1:
        return RaggedArray(np.ascontiguousarray(arrays[0], np.int32), _bounds(len(arrays[0])))
    bounds = np.array([0, *accumulate(map(len, arrays))])
    return RaggedArray(np.concatenate(arrays, dtype=np.int32), bounds)
