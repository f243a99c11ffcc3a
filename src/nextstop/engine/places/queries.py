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
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import Position
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.places.kinds import category_key
from nextstop.core.records.places import Place
from nextstop.core.world import Personal, World
from nextstop.engine.context import EngineContext
from nextstop.engine.places.search import NameIndex, nearest_first
from nextstop.store.places import copies, places
from nextstop.store.sql.database import Connection

MAX_SURROUNDING = 5000  # the nearest places, whose categories are listed
MAX_FROM_TREE = 1000  # a search for more is quicker without it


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
        self._names = NameIndex()

    def prepare(self) -> None:
        with self._context.world() as world:
            catalogue = world.places
        self._names.prepare(catalogue)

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

    def search(
        self,
        user: str | None = None,
        *,
        text: str = "",
        near: Position | None = None,
        radius_km: float | None = None,
        category: str | None = None,
        include_closed: bool = False,
        limit: int = 20,
        offset: int = 0,
    ) -> list[Place]:
        """Public places and the user's own whose names or category hold every word of `text`.

        With `near`, nearest first.
        """
        text = checks.text("text", text).strip()
        category = category and checks.text("category", category)
        if not isinstance(offset, int) or offset < 0:
            raise InputError("offset must be a whole number from 0.", "offset")
        if radius_km is not None and near is None:
            raise InputError("radius_km needs near.", "radius_km")
        near = None if near is None else checks.position("near", near)
        radius_m = math.inf if radius_km is None else checks.positive("radius_km", radius_km) * 1000
        count, rows = offset + limit, None
        with self._context.world() as world:
            catalogue, own = world.places, _own_private(world, user)
            given = personal_of(world, user).names
            if near and not (text or category) and count <= MAX_FROM_TREE:
                rows = catalogue.nearest(near, 2 * count, radius_m)
                if np.sum(catalogue.table["closed"][rows]) > count:
                    rows = None

        def shown(rows: np.ndarray) -> np.ndarray:
            table = catalogue.table
            keep = ~table["private"][rows] | np.isin(rows, own)
            if not include_closed or user is not None:
                keep &= ~table["withdrawn" if include_closed else "closed"][rows]
            return np.asarray(rows[keep])

        # Rows never move, so this scan need not hold up other requests.
        if text:
            rows = self._names.matching(catalogue, text, own, given)
        else:
            public = np.flatnonzero(~catalogue.table["private"]) if rows is None else rows
            rows = np.append(own, public)
        rows = shown(rows[catalogue.in_category(rows, category)] if category else rows)
        rows = nearest_first(catalogue, rows, near, count, radius_m) if near else rows
        with self._context.world():
            page = (row for row in shown(rows[offset:count]).tolist() if catalogue.ids[row])
            return [known_as(catalogue[row], given.get(row)) for row in page]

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


def personal_of(world: World, user: str | None) -> Personal:
    return world.personal.get(-1 if user is None else world.users.find(user), Personal())


def _listed_near(
    world: World, user: str | None, near: Position | None, radius_m: float = math.inf
) -> np.ndarray:
    """The places of the user's own lists, nearest first."""
    rows = np.array(personal_of(world, user).listed, np.int32)
    return rows if near is None else nearest_first(world.places, rows, near, len(rows), radius_m)


def known_as(place: Place, name: str | None) -> Place:
    return replace(place, name=name) if name else place


def _own_private(world: World, user: str | None) -> np.ndarray:
    row = -1 if user is None else world.users.find(user)
    visited = world.visits["place"][world.by_user[row] if row >= 0 else []]
    rows = np.union1d(visited, np.array(personal_of(world, user).listed, np.int32))
    return np.asarray(rows[world.places.table["private"][rows]])
