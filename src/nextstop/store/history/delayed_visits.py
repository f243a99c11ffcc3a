"""What a user adds to the crowd stays as it was until the daily boundary after they change it.

Otherwise a backdated visit, a deletion or a hidden area would move others' answers at the very
moment when it was sent.
"""

import time
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, delete, exists, insert, select

from nextstop.core.crowd import boundary_before
from nextstop.core.local_time import DAY_S
from nextstop.store.places import vetting
from nextstop.store.schema import delayed_visits, place_labels, places, visits
from nextstop.store.sql.bulk import where_in
from nextstop.store.sql.database import revision

Row = tuple[int, ...]  # a visit: its place's key, its time and its offset


def begin(connection: Connection, user_key: int) -> None:
    """Call it in every write by the user's own token, before their timeline can change."""
    if not among(connection, [user_key]):
        _put(connection, user_key, _live(connection, user_key))


def among(connection: Connection, user_keys: Sequence[int]) -> list[int]:
    """Those who are delayed."""
    query = select(delayed_visits.c.user_key).where(delayed_visits.c.until_s > int(time.time()))
    return [row[0] for row in where_in(connection, query, delayed_visits.c.user_key, user_keys)]


def before_change(connection: Connection, user_keys: Sequence[int]) -> dict[int, set[Row]]:
    """The operator's changes do not wait, even for a user who is delayed. See `follow_change`."""
    return {key: _live(connection, key) for key in among(connection, user_keys)}


def follow_change(connection: Connection, before: Mapping[int, set[Row]]) -> None:
    """Let the crowd see what has changed since `before_change`, and nothing that was waiting."""
    for key in among(connection, list(before)):
        if (now := _live(connection, key)) != before[key]:
            delayed = set(map(tuple, of_user(connection, key).tolist()))
            _put(connection, key, delayed - (before[key] - now) | (now - before[key]))
        vetting.hasten(connection, {row[0] for row in now ^ before[key]})


def _live(connection: Connection, user_key: int) -> set[Row]:
    labels = place_labels.c
    hidden = exists().where(
        labels.user_key == user_key, labels.place_key == places.c.key, labels.hidden
    )
    query = select(*visits.c["place_key", "time_s", "offset_s"]).join_from(
        visits, places, visits.c.place_key == places.c.key
    )
    may_count = ~places.c.private | vetting.applies_to(places.c.key)
    return set(
        map(
            tuple,
            connection.execute(query.where(visits.c.user_key == user_key, may_count, ~hidden)),
        )
    )


def _put(connection: Connection, user_key: int, rows: set[Row]) -> None:
    until_s, packed = boundary_before(int(time.time())) + DAY_S, np.array(sorted(rows), "<i8")
    connection.execute(delete(delayed_visits).where(delayed_visits.c.user_key == user_key))
    row = user_key, until_s, revision(connection), packed.tobytes()
    connection.execute(insert(delayed_visits).values(row))


def since(connection: Connection, after: int) -> list[tuple[int, int, np.ndarray]]:
    """The user's key, the boundary and the visits, for each delay begun after that revision.

    A visit is a row of its place's key, its time and its offset.
    """
    query = select(*delayed_visits.c["user_key", "until_s", "packed"])
    query = query.where(
        delayed_visits.c.revision > after, delayed_visits.c.until_s > int(time.time())
    )
    rows = connection.execute(query)
    return [(key, until_s, np.frombuffer(x, "<i8").reshape(-1, 3)) for key, until_s, x in rows]


def of_user(connection: Connection, user_key: int) -> np.ndarray:
    """As in `since`, and none if the user is not delayed."""
    packed = connection.scalar(
        select(delayed_visits.c.packed).where(delayed_visits.c.user_key == user_key)
    )
    return np.frombuffer(packed or b"", "<i8").reshape(-1, 3)


def any_over(connection: Connection) -> bool:
    return bool(
        connection.scalar(select(exists().where(delayed_visits.c.until_s <= int(time.time()))))
    )


def remove_over(connection: Connection) -> None:
    """They may hold visits that have been deleted since."""
    connection.execute(delete(delayed_visits).where(delayed_visits.c.until_s <= int(time.time())))
