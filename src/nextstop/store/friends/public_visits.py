"""A user's visits to public places, from which comes all that their friends may know."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from nextstop.store.history import delayed_visits
from nextstop.store.schema import delayed_visits as delays, places, users, visits
from nextstop.store.sql.bulk import where_in


class Version(NamedTuple):
    """While it stays the same, so does what `of_user` gives."""

    user_key: int
    is_delayed: bool
    added: int  # the revision of the latest additions that count
    removed: int


def versions(connection: Connection, ids: Sequence[str]) -> dict[str, Version]:
    is_on = (delays.c.user_key == users.c.key) & (delays.c.until_s > int(time.time()))
    query = select(*users.c["id", "key", "revision", "pruned"], delays.c.revision)
    rows = where_in(connection, query.outerjoin_from(users, delays, is_on), users.c.id, ids)
    return {
        user: Version(key, delayed is not None, added if delayed is None else delayed, removed)
        for user, key, added, removed, delayed in rows
    }


def of_user(connection: Connection, version: Version) -> list[tuple[str, int, int, int, int]]:
    """Each visit's place id, start, end, offset and evidence, oldest first.

    While the user's visits are delayed, what they add waits and what they remove is gone at once.
    """
    end_s = func.coalesce(visits.c.end_s, visits.c.time_s)
    query = select(
        visits.c.place_key, places.c.id, visits.c.time_s, end_s, *visits.c["offset_s", "evidence"]
    ).join_from(visits, places, visits.c.place_key == places.c.key)
    query = query.where(visits.c.user_key == version.user_key, ~places.c.private)
    rows = connection.execute(query.order_by(visits.c.time_s)).all()
    if version.is_delayed:
        delayed = set(
            map(tuple, delayed_visits.of_user(connection, version.user_key)[:, :2].tolist())
        )
        rows = [row for row in rows if (row[0], row[2]) in delayed]
    return [row[1:] for row in rows]
