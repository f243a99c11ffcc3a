"""Tokens, of which only hashes are kept."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from nextstop.store.schema import push_subscriptions, tokens, users
from nextstop.store.sql.prepared import Prepared, PreparedIn


class StoredToken(NamedTuple):
    id: str
    user: str | None
    kind: str
    label: str
    problem: str | None
    problem_s: int | None
    created_s: int
    expires_s: int | None
    reported_s: int | None
    made_by: str | None
    maker_label: str | None
    ancestor: str | None
    limit_s: int | None
    origins: str | None
    maker_kind: str | None  # None once the maker's row is gone
    maker_expires_s: int | None


_MAKERS = tokens.alias("makers")
_ALL = select(
    tokens.c.id,
    users.c.id,
    *(tokens.c[f] for f in StoredToken._fields[2:-2]),
    _MAKERS.c.kind,
    _MAKERS.c.expires_s,
).select_from(tokens.outerjoin(users).outerjoin(_MAKERS, _MAKERS.c.id == tokens.c.made_by))
_BY_HASHES = PreparedIn(_ALL.add_columns(tokens.c.hash), tokens.c.hash)
_BY_ID = Prepared(_ALL.where(tokens.c.id == bindparam("token")))
_REPORTED = Prepared(
    update(tokens).where(tokens.c.id == bindparam("token")).values(reported_s=bindparam("now_s"))
)


def add(connection: Connection, **values: Any) -> None:
    connection.execute(insert(tokens).values(values))


def remove_expired(connection: Connection, now_s: int) -> None:
    for token_id in connection.scalars(
        select(tokens.c.id).where(tokens.c.expires_s <= now_s)
    ).all():
        remove(connection, token_id)


def with_id(connection: Connection, token_id: str) -> StoredToken | None:
    return next(map(StoredToken._make, _BY_ID.rows(connection, token=token_id)), None)


def with_hash(connection: Connection, hashed: str) -> StoredToken | None:
    return with_hashes(connection, [hashed]).get(hashed)


def with_hashes(connection: Connection, hashes: Collection[str]) -> dict[str, StoredToken]:
    rows = _BY_HASHES.rows(connection, list(hashes))
    return {row[-1]: StoredToken._make(row[:-1]) for row in rows}


def listed(connection: Connection, user: str | None) -> list[StoredToken]:
    """One user's, or everyone's."""
    query = _ALL if user is None else _ALL.where(users.c.id == user)
    return list(
        map(StoredToken._make, connection.execute(query.order_by(tokens.c.created_s, tokens.c.id)))
    )


def latest_sessions(connection: Connection, count: int) -> list[StoredToken]:
    query = _ALL.where(tokens.c.kind == "session").order_by(tokens.c.created_s.desc())
    return list(map(StoredToken._make, connection.execute(query.limit(count))))


def of_no_user(connection: Connection) -> list[StoredToken]:
    query = _ALL.where(tokens.c.user_key.is_(None)).order_by(tokens.c.created_s, tokens.c.id)
    return list(map(StoredToken._make, connection.execute(query)))


def remove(connection: Connection, token_id: str) -> None:
    """With its subscriptions and unused links. What else it made passes to its own ancestor."""
    ancestor = connection.scalar(select(tokens.c.ancestor).where(tokens.c.id == token_id))
    made = tokens.c.ancestor == token_id
    connection.execute(delete(push_subscriptions).where(push_subscriptions.c.token_id == token_id))
    connection.execute(delete(tokens).where(made, tokens.c.kind == "link"))
    connection.execute(update(tokens).where(made).values(ancestor=ancestor))
    connection.execute(delete(tokens).where(tokens.c.id == token_id))


def note_problem(
    connection: Connection, token_id: str, problem: str | None, now_s: int | None
) -> None:
    query = update(tokens).where(tokens.c.id == token_id)
    connection.execute(query.values(problem=problem, problem_s=now_s))


def mark_reported(connection: Connection, token_id: str, now_s: int) -> bool:
    """False if the token is gone."""
    return _REPORTED.run(connection, token=token_id, now_s=now_s) > 0
