"""Views, clicks, bookings and showings, and the ids of other feedback that came with one."""

import time
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from nextstop.core.crowd import NEVER_S
from nextstop.core.events import BOOKING
from nextstop.core.limits import EVENTS_LAST_S, MAX_EVENTS
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.schema import events
from nextstop.store.sql.bulk import Conflict, insert_or_update, where_in

EXPIRED_PER_WRITE = 20_000
_ROW = events.c


class StoredEvent(NamedTuple):
    user_key: int
    place_key: int
    kind: int
    time_s: int
    id: str
    cited: str | None


def add(connection: Connection, offered: Sequence[StoredEvent], source: str) -> int:
    """Counts those that are new. Of several with one id, the first stays."""
    if not (rows := list({(x.user_key, x.id): x for x in reversed(offered)}.values())[::-1]):
        return 0
    expire(connection)
    last_key = connection.scalar(select(func.max(_ROW.key))) or 0
    columns = dict(zip(StoredEvent._fields, map(list, zip(*rows, strict=True)), strict=True))
    expires_s = int(time.time()) + EVENTS_LAST_S
    columns["expires_s"] = [NEVER_S if x.kind == BOOKING else expires_s for x in rows]
    again = Conflict(
        index_elements=["user_key", "id"],
        set_={"sources": sources.with_source(events, source)},
        where=sources.lacks(events, source),
    )
    insert_or_update(connection, events, columns, {"sources": sources.text_of([source])}, again)
    added = connection.execute(select(func.count()).where(_ROW.key > last_key)).scalar_one()
    _keep_to_the_limit(connection, list(set(columns["user_key"])))
    return added


def known_ids(connection: Connection, offered: Sequence[StoredEvent]) -> set[tuple[int, str]]:
    """Of these users, and perhaps of others."""
    own = select(*_ROW["user_key", "id"]).where(_ROW.user_key.in_({x.user_key for x in offered}))
    return set(map(tuple, where_in(connection, own, _ROW.id, [x.id for x in offered])))


def of_user(connection: Connection, user_key: int, kind: int | None = None) -> list[StoredEvent]:
    """Oldest first."""
    query = select(*_ROW[StoredEvent._fields]).where(_ROW.user_key == user_key, is_live())
    query = query if kind is None else query.where(_ROW.kind == kind)
    return list(map(StoredEvent._make, connection.execute(query.order_by(_ROW.time_s, _ROW.key))))


def is_live() -> ColumnElement[bool]:
    return _ROW.expires_s > int(time.time())


def any_expired(connection: Connection) -> bool:
    return connection.execute(select(_ROW.key).where(~is_live()).limit(1)).first() is not None


def expire(connection: Connection) -> None:
    """As many as one transaction should. Readers need not be told, since they watch the clock."""
    some = select(_ROW.key).where(~is_live()).limit(EXPIRED_PER_WRITE)
    connection.execute(delete(events).where(_ROW.key.in_(some)))


def remove(connection: Connection, user_key: int, place_keys: Collection[int], kind: int) -> None:
    _remove(connection, user_key, _ROW.place_key.in_(place_keys), _ROW.kind == kind)


def remove_span(connection: Connection, user_key: int, start_s: int, end_s: int) -> None:
    """What a user was shown or looked at tells where they then were."""
    _remove(connection, user_key, _ROW.time_s.between(start_s, end_s - 1), _ROW.kind != BOOKING)


def remove_source(connection: Connection, user_key: int, source: str) -> int:
    """Delete what only this source brought, and count it."""
    if removed := sources.remove(connection, events, source, _ROW.user_key == user_key):
        users.mark_removals(connection, user_key)
    return removed


def move(connection: Connection, user_key: int, from_key: int, to_key: int) -> None:
    moving = _ROW.user_key == user_key, _ROW.place_key == from_key
    connection.execute(update(events).where(*moving).values(place_key=to_key))


def _remove(connection: Connection, user_key: int, *where: ColumnElement[bool]) -> None:
    if connection.execute(delete(events).where(_ROW.user_key == user_key, *where)).rowcount:
        users.mark_removals(connection, user_key)


def _keep_to_the_limit(connection: Connection, user_keys: Sequence[int]) -> None:
    """Bookings go last. A tenth goes at once, since readers must then read the rest again."""
    over = select(_ROW.user_key).group_by(_ROW.user_key).having(func.count() > MAX_EVENTS)
    for (key,) in where_in(connection, over, _ROW.user_key, user_keys):
        order = (_ROW.kind == BOOKING).desc(), _ROW.time_s.desc(), _ROW.key.desc()
        ranked = select(_ROW.key).where(_ROW.user_key == key).order_by(*order)
        _remove(connection, key, _ROW.key.in_(ranked.offset(MAX_EVENTS * 9 // 10)))
