"""The changes that a user's stays and timeline have yet to follow.

Each change is a row of its own. Work reads some rows, and deletes just those with its result, so a
change that comes meanwhile is never lost and never holds the work up.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, bindparam, delete, select

from nextstop.core.history.histories import Change
from nextstop.core.limits import LATEST_TIME_S
from nextstop.store.schema import pending_changes, users
from nextstop.store.sql.bulk import insert_new

APART_MS = 60 * 86_400_000  # changes further apart are followed one by one
ALL_TIME_S = 0, LATEST_TIME_S
_COLUMNS = ["user_key", "device_key", "from_ms", "until_ms"]


def add_fixes(
    connection: Connection, user_key: int, device_key: int, spans_ms: Iterable[tuple[int, int]]
) -> None:
    rows = [(user_key, device_key, *span) for span in _joined(spans_ms)]
    insert_new(connection, pending_changes, _COLUMNS, rows)


def add_evidence(connection: Connection, user_key: int, spans_s: Iterable[tuple[int, int]]) -> None:
    """Stays, recorded visits or what masks them have changed in these spans."""
    spans_ms = _joined((start_s * 1000, end_s * 1000) for start_s, end_s in spans_s)
    insert_new(connection, pending_changes, _COLUMNS, [(user_key, None, *x) for x in spans_ms])


def add_regrouping(connection: Connection, user_keys: Iterable[int]) -> None:
    """The stops stand, but an edit or the catalogue may give them other places or names."""
    insert_new(connection, pending_changes, ["user_key"], [(key,) for key in user_keys])


def of_user(connection: Connection, user_key: int) -> list[Change]:
    query = select(*pending_changes.c[Change._fields]).where(pending_changes.c.user_key == user_key)
    return list(map(Change._make, connection.execute(query.order_by(pending_changes.c.key))))


def due_users(connection: Connection, user: str | None = None) -> Sequence[int]:
    """The keys of all who have changes pending, or of that one user if they have."""
    query = select(pending_changes.c.user_key).distinct().order_by(pending_changes.c.user_key)
    if user is not None:
        query = query.join_from(pending_changes, users).where(users.c.id == user)
    return connection.scalars(query).all()


def with_large_changes(connection: Connection) -> set[int]:
    """The users with a change of more than a day's evidence, or of the edits or the catalogue."""
    length_ms = pending_changes.c.until_ms - pending_changes.c.from_ms
    query = select(pending_changes.c.user_key).where(length_ms.is_(None) | (length_ms > 86_400_000))
    return set(connection.scalars(query))


def due_for_regrouping(connection: Connection) -> frozenset[str]:
    query = select(users.c.id).join(pending_changes).where(pending_changes.c.from_ms.is_(None))
    return frozenset(connection.scalars(query))


def remove(connection: Connection, changes: Iterable[Change]) -> None:
    if keys := [{"which": change.key} for change in changes]:
        connection.execute(
            delete(pending_changes).where(pending_changes.c.key == bindparam("which")), keys
        )


def _joined(spans_ms: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    joined: list[tuple[int, int]] = []
    for start_ms, end_ms in sorted(spans_ms):
        if joined and start_ms - joined[-1][1] <= APART_MS:
            joined[-1] = joined[-1][0], max(joined[-1][1], end_ms)
        else:
            joined.append((start_ms, end_ms))
    return joined
