"""Tokens, of which only hashes are kept."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from nextstop.store.schema import tokens, users


class StoredToken(NamedTuple):
    id: str
    user: str | None
    kind: str
    label: str
    created_s: int
    expires_s: int | None
    reported_s: int | None


_ALL = select(tokens.c.id, users.c.id, *(tokens.c[f] for f in StoredToken._fields[2:])).select_from(
    tokens.outerjoin(users)
)
_BY_HASH = _ALL.where(tokens.c.hash == bindparam("hash"))


def add(connection: Connection, **values: Any) -> None:
    connection.execute(delete(tokens).where(tokens.c.expires_s <= values["created_s"]))
    connection.execute(insert(tokens).values(values))


def with_hash(connection: Connection, hashed: str) -> StoredToken | None:
    row = connection.execute(_BY_HASH, {"hash": hashed}).first()
    return StoredToken._make(row) if row else None


def listed(connection: Connection, user: str | None) -> list[StoredToken]:
    """One user's, or everyone's."""
    query = _ALL if user is None else _ALL.where(users.c.id == user)
    return list(
        map(StoredToken._make, connection.execute(query.order_by(tokens.c.created_s, tokens.c.id)))
    )


def remove(connection: Connection, token_id: str, user: str | None = None) -> bool:
    """With `user`, only if it is theirs."""
    query = delete(tokens).where(tokens.c.id == token_id)
    if user is not None:
        query = query.where(tokens.c.user_key.in_(select(users.c.key).where(users.c.id == user)))
    return connection.execute(query).rowcount > 0


def mark_reported(connection: Connection, token_id: str, now_s: int) -> bool:
    """False if the token is gone."""
    query = update(tokens).where(tokens.c.id == token_id).values(reported_s=now_s)
    return connection.execute(query).rowcount > 0
