"""The record of imports, and of the users to whom each brought something."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from nextstop.store.schema import import_users, imports, users
from nextstop.store.sql.bulk import insert_new, where_in


class StoredImport(NamedTuple):
    key: int
    id: str
    name: str
    made_s: int
    is_shared: bool
    added: int
    duplicate: int
    is_stopped: bool
    users: int
    user: str | None  # one of them


_LINKS = import_users.c.import_key == imports.c.key
_ALL = select(
    imports,
    select(func.count())
    .select_from(import_users)
    .where(_LINKS)
    .correlate(imports)
    .scalar_subquery(),
    select(users.c.id)
    .join_from(import_users, users)
    .where(_LINKS)
    .correlate(imports)
    .limit(1)
    .scalar_subquery(),
).order_by(imports.c.key)


def add(connection: Connection, import_id: str, name: str, made_s: int) -> int:
    row = {"id": import_id, "name": name, "made_s": made_s, "added": 0, "duplicate": 0}
    query = (
        insert(imports).values(is_shared=False, is_stopped=False, **row).returning(imports.c.key)
    )
    return int(connection.execute(query).scalar_one())


def set_state(
    connection: Connection, key: int, is_shared: bool, added: int, duplicate: int
) -> bool:
    """False if the import has been undone."""
    values = {"is_shared": is_shared, "added": added, "duplicate": duplicate}
    query = update(imports).where(imports.c.key == key, ~imports.c.is_stopped)
    return connection.execute(query.values(values)).rowcount > 0


def stop(connection: Connection, key: int) -> None:
    connection.execute(update(imports).where(imports.c.key == key).values(is_stopped=True))


def link(connection: Connection, key: int, user_keys: Iterable[int]) -> None:
    insert_new(connection, import_users, import_users.c.keys(), [(key, x) for x in user_keys])


def listed(connection: Connection, user_key: int | None = None) -> list[StoredImport]:
    """Oldest first: all, or those that brought the user something."""
    linked = exists().where(_LINKS, import_users.c.user_key == user_key)
    query = _ALL if user_key is None else _ALL.where(linked)
    return list(map(StoredImport._make, connection.execute(query)))


def latest(connection: Connection, limit: int) -> list[StoredImport]:
    query = _ALL.order_by(None).order_by(imports.c.key.desc()).limit(limit)
    return list(map(StoredImport._make, connection.execute(query)))


def standing_ids(connection: Connection, ids: Sequence[str]) -> set[str]:
    """Of these imports, those that have stored something and have not been undone."""
    query = select(imports.c.id).where(~imports.c.is_stopped)
    return {row[0] for row in where_in(connection, query, imports.c.id, ids)}


def with_id(connection: Connection, import_id: str) -> StoredImport | None:
    row = connection.execute(_ALL.where(imports.c.id == import_id)).first()
    return StoredImport._make(row) if row else None


def with_keys(connection: Connection, keys: Sequence[int]) -> dict[int, StoredImport]:
    return {
        row[0]: StoredImport._make(row) for row in where_in(connection, _ALL, imports.c.key, keys)
    }


def users_of(connection: Connection, key: int) -> Sequence[int]:
    query = select(import_users.c.user_key).where(import_users.c.import_key == key)
    return connection.scalars(query).all()


def remove(connection: Connection, key: int) -> None:
    connection.execute(delete(import_users).where(import_users.c.import_key == key))
    connection.execute(delete(imports).where(imports.c.key == key))
