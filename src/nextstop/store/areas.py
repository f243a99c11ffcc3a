"""The lasting part of areas: their ids, and what the user has changed."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, select, update

from nextstop.store.bulk import insert_new
from nextstop.store.schema import areas


class StoredArea(NamedTuple):
    id: str
    lat: float
    lon: float
    name: str | None  # only if the user gave one
    hidden: bool


def of_user(connection: Connection, user_key: int) -> list[StoredArea]:
    query = select(*(areas.c[field] for field in StoredArea._fields))
    rows = connection.execute(query.where(areas.c.user_key == user_key).order_by(areas.c.id))
    return list(map(StoredArea._make, rows))


def replace(
    connection: Connection, user_key: int, old: Sequence[StoredArea], new: Sequence[StoredArea]
) -> None:
    if gone := [{"which": area.id} for area in set(old) - set(new)]:
        connection.execute(delete(areas).where(areas.c.id == bindparam("which")), gone)
    rows = [(area.id, user_key, *area[1:]) for area in set(new) - set(old)]
    insert_new(connection, areas, areas.c.keys(), rows)


def edit(connection: Connection, user_key: int, area_id: str, changes: dict[str, Any]) -> bool:
    """False if the user has no such area."""
    own = update(areas).where(areas.c.user_key == user_key, areas.c.id == area_id)
    return connection.execute(own.values({"id": area_id, **changes})).rowcount > 0
