"""The ids of unowned places that anyone has said are private. The marks outlast the places."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Connection, delete, select

from nextstop.store.schema import private_marks
from nextstop.store.sql.bulk import insert_new, where_in


def add(connection: Connection, place_ids: Iterable[str]) -> None:
    insert_new(connection, private_marks, ["digest"], [(_digest(x),) for x in place_ids])


def remove(connection: Connection, place_id: str) -> None:
    connection.execute(delete(private_marks).where(private_marks.c.digest == _digest(place_id)))


def exist(connection: Connection) -> bool:
    return connection.execute(select(private_marks).limit(1)).first() is not None


def among(connection: Connection, place_ids: Iterable[str]) -> set[str]:
    if not exist(connection):
        return set()
    ids = {_digest(place_id): place_id for place_id in place_ids}
    found = where_in(connection, select(private_marks), private_marks.c.digest, list(ids))
    return {ids[row[0]] for row in found}


def _digest(place_id: str) -> str:
    """Not the id itself, which may say whose home it was."""
    return hashlib.sha256(place_id.encode()).hexdigest()[:32]
