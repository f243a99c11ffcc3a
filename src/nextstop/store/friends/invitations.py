"""Invitations to be friends. One that has been accepted lasts until its maker answers."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from nextstop.store.schema import invitations, users


class StoredInvitation(NamedTuple):
    id: str
    user: str  # its maker
    expires_s: int
    friend_id: str | None  # who accepted it


def add(connection: Connection, id: str, hashed: str, user_key: int, expires_s: int) -> None:
    connection.execute(insert(invitations).values((id, hashed, user_key, expires_s, None)))


def of_user(connection: Connection, user_key: int) -> list[StoredInvitation]:
    return _read(connection, invitations.c.user_key == user_key)


def with_hash(connection: Connection, hashed: str) -> StoredInvitation | None:
    return next(iter(_read(connection, invitations.c.hash == hashed)), None)


def mark_accepted(connection: Connection, id: str, friend: str) -> None:
    connection.execute(update(invitations).where(invitations.c.id == id).values(friend_id=friend))


def remove_unused(connection: Connection, user_key: int, id: str) -> bool:
    which = invitations.c.user_key == user_key, invitations.c.id == id
    query = delete(invitations).where(*which, invitations.c.friend_id.is_(None))
    return connection.execute(query).rowcount > 0


def remove_accepted(connection: Connection, user_key: int, friend: str) -> bool:
    which = invitations.c.user_key == user_key, invitations.c.friend_id == friend
    return connection.execute(delete(invitations).where(*which)).rowcount > 0


def remove_expired(connection: Connection, now_s: int) -> None:
    unused = invitations.c.friend_id.is_(None)
    connection.execute(delete(invitations).where(unused, invitations.c.expires_s <= now_s))


def _read(connection: Connection, where: ColumnElement[bool]) -> list[StoredInvitation]:
    query = select(invitations.c.id, users.c.id, *invitations.c["expires_s", "friend_id"])
    query = query.join_from(invitations, users).order_by(*invitations.c["expires_s", "id"])
    return list(map(StoredInvitation._make, connection.execute(query.where(where))))
