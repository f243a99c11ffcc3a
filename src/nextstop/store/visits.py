"""Writing visits."""

from collections.abc import Sequence

from sqlalchemy import Connection

from nextstop.store import places, users
from nextstop.store.bulk import insert_new
from nextstop.store.schema import visits


def add(connection: Connection, rows: Sequence[tuple[str, str, int, int]]) -> int:
    """Store (user, place, time_s, offset_s) rows at known places. Returns how many were new."""
    user_keys = users.ensure(connection, list(dict.fromkeys(row[0] for row in rows)))
    place_keys = places.keys(connection, list({row[1] for row in rows}))
    keyed = [(user_keys[user], place_keys[place], *time) for user, place, *time in rows]
    return insert_new(connection, visits, ["user_key", "place_key", "time_s", "offset_s"], keyed)
