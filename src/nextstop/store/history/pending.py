"""The changes that a user's stays and timeline have yet to follow.

Each change is a row of its own. Work reads some rows, and deletes just those with its result, so a
change that comes meanwhile is never lost and never holds the work up.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import BigInteger, Connection, bindparam, delete, insert, literal, select

from nextstop.core.history.histories import Change, joined
from nextstop.core.limits import LATEST_TIME_S
from nextstop.store.schema import devices, pending_changes, users
from nextstop.store.sql.bulk import insert_new, where_in
from nextstop.store.sql.prepared import Prepared

ALL_TIME_S = 0, LATEST_TIME_S
_COLUMNS = ["user_key", "device_key", "from_ms", "until_ms"]
_CHANGES = select(*pending_changes.c["user_key", *Change._fields]).order_by("key")
_DUE = select(pending_changes.c.user_key).distinct().order_by(pending_changes.c.user_key)
_ONE_DUE = Prepared(_DUE.join_from(pending_changes, users).where(users.c.id == bindparam("user")))


def add_fixes(
    connection: Connection, user_key: int, device_key: int, spans_ms: Iterable[tuple[int, int]]
) -> None:
    rows = [(user_key, device_key, *span) for span in joined(spans_ms)]
    insert_new(connection, pending_changes, _COLUMNS, rows)


def add_evidence(connection: Connection, user_key: int, spans_s: Iterable[tuple[int, int]]) -> None:
    """Stays, recorded visits or what masks them have changed in these spans."""
    spans_ms = joined((start_s * 1000, end_s * 1000) for start_s, end_s in spans_s)
    insert_new(connection, pending_changes, _COLUMNS, [(user_key, None, *x) for x in spans_ms])


def add_regrouping(connection: Connection, user_keys: Iterable[int]) -> None:
    """The stops stand, but an edit or the catalogue may give them other places or names."""
    insert_new(connection, pending_changes, ["user_key"], [(key,) for key in user_keys])


def add_everything(connection: Connection) -> None:
    """For every user whose timeline is derived: all their fixes and evidence, and a regrouping."""
    is_derived, all_ms = users.c.is_derived, [literal(x * 1000, BigInteger) for x in ALL_TIME_S]
    for names, rows in (
        (_COLUMNS, select(devices.c.user_key, devices.c.key, *all_ms).join(users)),
        (["user_key", "from_ms", "until_ms"], select(users.c.key, *all_ms)),
        (["user_key"], select(users.c.key)),
    ):
        connection.execute(insert(pending_changes).from_select(names, rows.where(is_derived)))


def of_users(connection: Connection, user_keys: Sequence[int]) -> dict[int, list[Change]]:
    found: dict[int, list[Change]] = {key: [] for key in user_keys}
    for key, *change in where_in(connection, _CHANGES, pending_changes.c.user_key, user_keys):
        found[key].append(Change(*change))
    return found


def due_users(connection: Connection, user: str | None = None) -> Sequence[int]:
    """The keys of all who have changes pending, or of that one user if they have."""
    if user is None:
        return connection.scalars(_DUE).all()
    return _ONE_DUE.scalars(connection, user=user)


def due_for_regrouping(connection: Connection) -> frozenset[str]:
    query = select(users.c.id).join(pending_changes).where(pending_changes.c.from_ms.is_(None))
    return frozenset(connection.scalars(query))


def remove(connection: Connection, changes: Iterable[Change]) -> None:
    if keys := [{"which": change.key} for change in changes]:
        connection.execute(
            delete(pending_changes).where(pending_changes.c.key == bindparam("which")), keys
        )
