"""What is stored of areas: their lasting ids, and what they mean for the places at them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select

from nextstop.core.geo import EARTH_RADIUS_M, unit_vectors
from nextstop.core.history.timeline import StoredArea
from nextstop.core.places.outlines import spots_over
from nextstop.core.records.places import Place
from nextstop.store.accounts import users
from nextstop.store.schema import areas, place_labels, users as users_table
from nextstop.store.sql.bulk import insert_new, where_in

CELL_M = 1500.0  # more than the distance at which a place can bear on an area
_SIDE = 2**14
_NEIGHBOURS = np.array([(x * _SIDE + y) * _SIDE + z for x, y, z in product((-1, 0, 1), repeat=3)])


class Label(NamedTuple):
    name: str | None
    hidden: bool
    is_base: bool = False  # it is where the user sleeps or works


def replace(
    connection: Connection, by_user: Mapping[int, tuple[Sequence[StoredArea], Sequence[StoredArea]]]
) -> None:
    """Each user's old areas give way to their new ones."""
    if gone := [{"which": x.id} for old, new in by_user.values() for x in set(old) - set(new)]:
        connection.execute(delete(areas).where(areas.c.id == bindparam("which")), gone)
    added = {x: key for key, (old, new) in by_user.items() for x in set(new) - set(old)}
    rows = [(x.id, added[x], *x[1:], at) for x, at in zip(added, cells(list(added)), strict=True)]
    insert_new(connection, areas, areas.c.keys(), rows)


def users_near(connection: Connection, places: Sequence[Place]) -> set[int]:
    """The derived users who have an area that any of these places may bear on."""
    lat, lon = [x.lat for x in places], [x.lon for x in places]
    return users_near_to(connection, lat, lon, [x.outline for x in places])


def users_near_to(
    connection: Connection,
    lat: Sequence[float],
    lon: Sequence[float],
    outlines: Iterable[str | None] = (),
) -> set[int]:
    query = (
        select(areas.c.user_key)
        .join_from(areas, users_table)
        .where(users_table.c.is_derived)
        .distinct()
    )
    if not lat or connection.execute(select(areas.c.id).limit(1)).first() is None:
        return set()
    if spots := [at for x in set(outlines) if x for at in spots_over(x, CELL_M)]:
        lat, lon = [*lat, *(at[0] for at in spots)], [*lon, *(at[1] for at in spots)]
    around = np.unique(np.unique(_cells_at(lat, lon))[:, None] + _NEIGHBOURS).tolist()
    return {row[0] for row in where_in(connection, query, areas.c.cell, around)}


def cells(spots: Sequence[Place] | Sequence[StoredArea]) -> list[int]:
    """Cubes of space, which unlike squares of degrees are alike at the poles and at 180°."""
    return _cells_at([spot.lat for spot in spots], [spot.lon for spot in spots])


def _cells_at(lat: Sequence[float], lon: Sequence[float]) -> list[int]:
    points = unit_vectors(lat, lon)
    x, y, z = (points * EARTH_RADIUS_M // CELL_M + _SIDE // 2).astype(np.int64).T
    return list(((x * _SIDE + y) * _SIDE + z).tolist())


def set_labels(connection: Connection, by_user: Mapping[int, Mapping[int, Label]]) -> None:
    """Each user's, by the keys of places."""
    rows = [(user, key, *label) for user, own in by_user.items() for key, label in own.items()]
    old = where_in(connection, select(place_labels), place_labels.c.user_key, list(by_user))
    if changed := {row[0] for row in set(map(tuple, old)) ^ set(rows)}:
        connection.execute(delete(place_labels).where(place_labels.c.user_key.in_(changed)))
        new = [row for row in rows if row[0] in changed]
        insert_new(connection, place_labels, place_labels.c.keys(), new)
        users.mark_removals(connection, *changed)
