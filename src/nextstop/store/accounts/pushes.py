"""The pushes that each user was sent lately, with their links and answers."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from nextstop.core.records.accounts import Occasion, PushAnswer
from nextstop.store.schema import pushes, users

_ROW = pushes.c
_NO_LINK = {"link_hash": None, "content": None}


class StoredPush(NamedTuple):
    occasion: Occasion
    subject: str  # an area's id, or the kind of place of an outing
    arrival_s: int
    claimed_s: int
    place_id: str | None = None
    place_key: int | None = None
    place_name: str | None = None
    content: dict[str, Any] | None = None  # what its link shows, for as long as that works
    shows_opens: bool = False  # it was delivered on a channel that does
    opened_s: int | None = None  # or answered, the last time
    answer: PushAnswer | None = None
    key: int = 0


def of_user(connection: Connection, user_key: int) -> list[StoredPush]:
    """Oldest first."""
    query = select(*_ROW[StoredPush._fields]).where(_ROW.user_key == user_key).order_by(_ROW.key)
    return list(map(StoredPush._make, connection.execute(query)))


def with_link(connection: Connection, link_hash: str) -> tuple[str, StoredPush] | None:
    """With the id of its user."""
    query = select(users.c.id, *_ROW[StoredPush._fields]).join_from(pushes, users)
    row = connection.execute(query.where(_ROW.link_hash == link_hash)).first()
    return (row[0], StoredPush(*row[1:])) if row else None


def add(connection: Connection, user_key: int, push: StoredPush, link_hash: str | None) -> int:
    values = {name: value for name, value in push._asdict().items() if name != "key"}
    query = insert(pushes).values(user_key=user_key, link_hash=link_hash, **values)
    return int(connection.execute(query.returning(_ROW.key)).scalar_one())


def change(connection: Connection, key: int, **values: Any) -> None:
    connection.execute(update(pushes).where(_ROW.key == key).values(values))


def excuse_unopened(connection: Connection, user_key: int) -> None:
    connection.execute(update(pushes).where(_ROW.user_key == user_key).values(shows_opens=False))


def end_links(connection: Connection, user_key: int) -> None:
    connection.execute(update(pushes).where(_ROW.user_key == user_key).values(_NO_LINK))


def expire(connection: Connection, links_before_s: int, before_s: int) -> None:
    """Everyone's."""
    connection.execute(delete(pushes).where(_ROW.claimed_s < before_s))
    is_old = _ROW.claimed_s < links_before_s, _ROW.link_hash.is_not(None)
    connection.execute(update(pushes).where(*is_old).values(_NO_LINK))


def remove(connection: Connection, user_key: int, start_s: int, end_s: int) -> None:
    """A push tells where the user was when it went, and where they were expected."""
    is_in = _ROW.claimed_s.between(start_s, end_s - 1) | _ROW.arrival_s.between(start_s, end_s - 1)
    connection.execute(delete(pushes).where(_ROW.user_key == user_key, is_in))
