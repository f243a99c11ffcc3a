"""The catalogue, as the operator or one user may see it.

A `user` sees public places, their own, and the private ones where they have been.
With None, the view is the operator's, who sees all.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.places.kinds import category_key
from nextstop.core.records.places import Place
from nextstop.core.world import World
from nextstop.engine.context import EngineContext
from nextstop.engine.places.name_index import NameIndex, nearest_first
from nextstop.engine.places.selecting import personal_of
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection

MAX_SURROUNDING = 5000  # the nearest places, whose categories are listed


def require(
    connection: Connection, ids: Sequence[str], user: str, sees_private: bool
) -> dict[str, StoredPlace]:
    """The places that the ids mean for the user. One that is not theirs to use seems unknown."""
    ids = [checks.identifier("place_id", place_id) for place_id in ids]
    found = places.usable(connection, ids, user, sees_private)
    for place_id in ids:
        if place_id not in found:
            raise _unknown(place_id)
    return found


def _unknown(place_id: str) -> NotFoundError:
    return NotFoundError(f"There is no place {place_id!r}.", "place_id")


def _todays(connection: Connection, stored: StoredPlace) -> StoredPlace:
    """The place that a user's own copy has given way to, if it has."""
    if stored.user_key is None:
        return stored
    key = copies.todays(connection, stored.user_key).get(stored.key, stored.key)
    return places.with_keys(connection, [key])[key]


class Places:
    def __init__(self, context: EngineContext) -> None:
        self._context = context

    def prepare(self) -> None:
        with self._context.world() as world:
            catalogue = world.places
        NameIndex.of(catalogue).prepare(catalogue)

    def get(self, place_id: str, user: str | None = None) -> Place:
        with self._context.database.read() as connection:
            if user is None:
                stored = places.find(connection, [place_id]).get(place_id)
            else:
                own = require(connection, [place_id], user, sees_private=False)[place_id]
                stored = _todays(connection, own)
        if stored is None:
            raise _unknown(place_id)
        with self._context.world() as world:
            name = personal_of(world, user).names.get(world.places.ids.find(stored.place.id))
        return known_as(stored.place, name)

    def sample(
        self, near: Position, radius_km: float, limit: int, user: str | None = None
    ) -> list[Place]:
        """Public and listed places from all over a box round the circle, to sketch a map with."""
        near = checks.position("near", near)
        km_per_deg = 111 * max(0.1, math.cos(math.radians(near[0])))  # of longitude
        with self._context.world() as world:
            rows = world.places.in_box(near, checks.positive("radius_km", radius_km) / km_per_deg)
            rows = np.append(rows, _listed_near(world, user, near, radius_km * 1500))
            rows = rows[~world.places.table["closed"][rows]]
            # A fixed shuffle, so that the same places are chosen as the map moves.
            order = np.argsort(rows.astype(np.int64) * 2654435761 % 2**32)
            return [world.places[row] for row in rows[order[:limit]].tolist()]

    def categories(self, near: Position | None = None, user: str | None = None) -> list[str]:
        """Of public places, the commonest first, each in its commonest spelling."""
        with self._context.world() as world:
            catalogue = world.places
            rows = catalogue.public() if near is None else catalogue.nearest(near, MAX_SURROUNDING)
            rows = np.append(rows, _listed_near(world, user, near)[:MAX_SURROUNDING])
            rows = rows[~catalogue.table["closed"][rows]]
            counts = Counter(catalogue.table["category"][rows].tolist())
            named = [(catalogue.categories[x], count) for x, count in counts.most_common() if x]
        spellings, totals = dict[str, str](), Counter[str]()
        for name, count in named:
            totals[spellings.setdefault(category_key(name), name)] += count
        return [name for name, _ in totals.most_common()]


def _listed_near(
    world: World, user: str | None, near: Position | None, radius_m: float = math.inf
) -> np.ndarray:
    """The places of the user's own lists, nearest first."""
    rows = np.array(personal_of(world, user).listed, np.int32)
    return rows if near is None else nearest_first(world.places, rows, near, len(rows), radius_m)


def known_as(place: Place, name: str | None) -> Place:
    return replace(place, name=name) if name else place
