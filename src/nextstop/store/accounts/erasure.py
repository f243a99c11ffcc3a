"""Removing every row of a user, and the record of erasures that are not yet finished."""

import zlib
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Table, delete, insert, select, tuple_, update

from nextstop.store import schema
from nextstop.store.accounts import users
from nextstop.store.friends import friendships
from nextstop.store.ingest import imports
from nextstop.store.places import leaving_places, vetting
from nextstop.store.schema import erasures
from nextstop.store.sql.database import revision

ROWS_PER_TRANSACTION = 4000
_ROWS_A_BLOCK_IS_WORTH = 10
# With these gone, nobody can act as the user, and nothing is done for them.
_FIRST = (
    schema.push_subscriptions,
    schema.pushes,
    schema.jobs,
    schema.tokens,
    schema.pending_changes,
)


class Stage(IntEnum):
    """Where traces of the user are to be removed next."""

    ROWS = 0
    COPIES = 1  # the snapshot, the model, uploads and automatic backups
    FREE_SPACE = 2


class Erasure(NamedTuple):
    account: int  # the user's key, which no later account gets
    checksum: int  # of their id, by which to know them where there are no keys
    stage: int


def checksum_of(user: str) -> int:
    return zlib.crc32(user.encode())


def begin(connection: Connection, user_key: int, user: str) -> None:
    """Cut the user off, and note that the rest must follow."""
    if not users.being_erased(connection, [user_key]):
        connection.execute(insert(erasures).values((user_key, checksum_of(user), Stage.ROWS.value)))
    for table in _FIRST:
        connection.execute(delete(table).where(table.c.user_key == user_key))
    friendships.erase(connection, user_key, user)


def unfinished(connection: Connection) -> list[Erasure]:
    return list(map(Erasure._make, connection.execute(select(erasures))))


def advance(connection: Connection, accounts: Sequence[int], stage: Stage | None) -> None:
    """None means that they are finished."""
    change = delete(erasures) if stage is None else update(erasures).values(stage=stage.value)
    connection.execute(change.where(erasures.c.account.in_(accounts)))


def remove_some(connection: Connection, user_key: int) -> bool:
    """As many rows as one short transaction should. True once the user is gone."""
    if not users.next_generation(connection, user_key):
        return True
    allowance = ROWS_PER_TRANSACTION
    for table, theirs in _rows_of(user_key):
        if table in (schema.visits, schema.recorded_visits):  # the last step needs to see these
            theirs &= ~_is_at_doubtful_place(table)
        weight = _ROWS_A_BLOCK_IS_WORTH if "packed" in table.c else 1
        columns = list(table.primary_key) or [table.c.device_key, table.c.start_ms]
        some = select(*columns).where(theirs).limit(allowance // weight + 1).correlate(None)
        query = delete(table).where(tuple_(*columns).in_(some))
        if table is not schema.import_users:
            allowance -= connection.execute(query).rowcount * weight
        if allowance < 0:
            return False
    _remove_rest(connection, user_key)
    return True


def _rows_of(user_key: int) -> list[tuple[Table, ColumnElement[bool]]]:
    """Found by their column, so that no table added later can be missed."""
    devices = select(schema.devices.c.key).where(schema.devices.c.user_key == user_key)
    tables = [table for table in reversed(schema.metadata.sorted_tables) if "user_key" in table.c]
    return [
        (schema.stays, schema.stays.c.device_key.in_(devices)),
        *((table, table.c.user_key == user_key) for table in tables),
    ]


def _is_at_doubtful_place(table: Table) -> ColumnElement[bool]:
    """One that nobody owns, and that is private or may become so without this user."""
    place = schema.places.c
    same = place.key == table.c.place_key, place.private, place.user_key.is_(None)
    return select(place.key).where(*same).exists() | vetting.applies_to(table.c.place_key)


def _remove_rest(connection: Connection, user_key: int) -> None:
    """With the private places where nobody else has been."""
    been_to = [
        key
        for table in (schema.visits, schema.recorded_visits)
        for key in connection.scalars(
            select(table.c.place_key).where(table.c.user_key == user_key).distinct()
        )
    ]
    for stored in imports.listed(connection, user_key):
        if stored.users == 1 and not stored.is_shared:  # a file's name may say whose it is
            imports.remove(connection, stored.key)
    friendships.erase(connection, user_key, users.id_of(connection, user_key))  # any made meanwhile
    for table, theirs in _rows_of(user_key):
        connection.execute(delete(table).where(theirs))
    vetting.judge(connection, been_to)
    leaving_places.remove_private(connection, been_to)
    connection.execute(delete(schema.users).where(schema.users.c.key == user_key))
    connection.execute(update(schema.state).values(erased=revision(connection)))
    advance(connection, [user_key], Stage.COPIES)


def last_erasure(connection: Connection) -> int:
    """The revision at which a user was last erased."""
    return int(connection.execute(select(schema.state.c.erased)).scalar_one())
