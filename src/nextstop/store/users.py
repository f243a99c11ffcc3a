"""Reading and writing users."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from nextstop.store.bulk import insert_new, where_in
from nextstop.store.schema import users


def keys(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    rows = where_in(connection, select(users.c.id, users.c.key), users.c.id, ids)
    return {user: key for user, key in rows}  # noqa: C416 (rows are not typed as pairs)


def ensure(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The users' keys, adding those who are new."""
    found = keys(connection, ids)
    missing = [user for user in ids if user not in found]
    insert_new(connection, users, ["id"], [(user,) for user in missing])
    return found | keys(connection, missing)
