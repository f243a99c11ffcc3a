"""What a user adds to the crowd stays as it was until the daily boundary after they change it.

Otherwise a backdated visit, a deletion or a hidden area would move others' answers at the very
moment when it was sent.
"""

import time
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, bindparam, delete, exists, select

from nextstop.core.crowd import boundary_before
from nextstop.core.local_time import DAY_S
from nextstop.store.places import vetting
from nextstop.store.schema import delayed_visits, place_labels, places, visits
from nextstop.store.sql.bulk import insert_new
from nextstop.store.sql.database import revision
from nextstop.store.sql.prepared import Prepared, PreparedIn

Row = tuple[int, ...]  # a visit: its place's key, its time and its offset
_RUNNING = delayed_visits.c.until_s > bindparam("now_s")
_AMONG = PreparedIn(select(delayed_visits.c.user_key).where(_RUNNING), delayed_visits.c.user_key)
_SINCE = Prepared(
    select(*delayed_visits.c["user_key", "until_s", "packed"]).where(
        delayed_visits.c.revision > bindparam("after"), _RUNNING
    )
)
_IS_HIDDEN = exists().where(
    place_labels.c.user_key == visits.c.user_key,
    place_labels.c.place_key == places.c.key,
    place_labels.c.hidden,
)
_LIVE = Prepared(
    select(*visits.c["place_key", "time_s", "offset_s"])
    .join_from(visits, places, visits.c.place_key == places.c.key)
    .where(visits.c.user_key == bindparam("user"), ~_IS_HIDDEN)
    .where(~places.c.private | vetting.applies_to(places.c.key))
)
_END = Prepared(delete(delayed_visits).where(delayed_visits.c.user_key == bindparam("user")))


def begin(connection: Connection, user_key: int) -> None:
    """Call it in every write by the user's own token, before their timeline can change."""
    if not among(connection, [user_key]):
        _put(connection, user_key, _live(connection, user_key))


def among(connection: Connection, user_keys: Sequence[int]) -> list[int]:
    """Those who are delayed."""
    return [row[0] for row in _AMONG.rows(connection, user_keys, now_s=int(time.time()))]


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
    return set(map(tuple, _LIVE.rows(connection, user=user_key)))


def _put(connection: Connection, user_key: int, rows: set[Row]) -> None:
    until_s, packed = boundary_before(int(time.time())) + DAY_S, np.array(sorted(rows), "<i8")
    _END.run(connection, user=user_key)
    row = user_key, until_s, revision(connection), packed.tobytes()
    insert_new(connection, delayed_visits, delayed_visits.c.keys(), [row])


def since(connection: Connection, after: int) -> list[tuple[int, int, np.ndarray]]:
    """The user's key, the boundary and the visits, for each delay begun after that revision.

    A visit is a row of its place's key, its time and its offset.
    """
    rows = _SINCE.rows(connection, after=after, now_s=int(time.time()))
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
