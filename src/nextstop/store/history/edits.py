"""Reading and writing what users have said about their timelines."""

import secrets
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select, update

from nextstop.core.fields import names_of, values_of
from nextstop.core.history.timeline import EditRow
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import pending
from nextstop.store.schema import devices, edits
from nextstop.store.sql.prepared import PreparedIn

_FIELDS = names_of(EditRow)
_DELETED_SPANS = PreparedIn(
    select(*edits.c["user_key", "start_s", "end_s"])
    .where(edits.c.kind == "deleted_history")
    .order_by("start_s"),
    edits.c.user_key,
)


class StoredEdit(NamedTuple):
    key: int
    edit: EditRow
    sources: str
    id: str  # random, since gaps between keys would tell when others edit


def of_user(connection: Connection, user_key: int) -> list[StoredEdit]:
    """Oldest first."""
    query = select(edits.c.key, edits.c.sources, edits.c.id, *edits.c[_FIELDS])
    rows = connection.execute(query.where(edits.c.user_key == user_key).order_by("made_s", "key"))
    return [StoredEdit(row[0], EditRow(*row[3:]), row[1], row[2]) for row in rows]


def deleted_spans(connection: Connection, user_key: int) -> list[tuple[int, int]]:
    return deleted_spans_of(connection, [user_key]).get(user_key, [])


def deleted_spans_of(
    connection: Connection, user_keys: Sequence[int]
) -> dict[int, list[tuple[int, int]]]:
    """In order, for each of the users who has deleted any."""
    found: dict[int, list[tuple[int, int]]] = {}
    for key, start_s, end_s in _DELETED_SPANS.rows(connection, user_keys):
        found.setdefault(key, []).append((start_s, end_s))
    return found


def add(connection: Connection, user_key: int, edit: EditRow, text: str) -> int:
    """`text` lists its sources. Returns its key."""
    users.derive(connection, [user_key])
    _changed(connection, user_key, [edit])
    query = insert(edits).values(
        user_key=user_key, sources=text, id=secrets.token_hex(6), **values_of(edit)
    )
    return int(connection.execute(query.returning(edits.c.key)).scalar_one())


def add_source(connection: Connection, key: int, source: str) -> None:
    query = update(edits).where(edits.c.key == key, sources.lacks(edits, source))
    connection.execute(query.values(sources=sources.with_source(edits, source)))


def amend(connection: Connection, user_key: int, old: StoredEdit, new: EditRow) -> None:
    connection.execute(update(edits).where(edits.c.key == old.key).values(values_of(new)))
    _changed(connection, user_key, [old.edit, new])


def remove(connection: Connection, user_key: int, gone: Iterable[StoredEdit]) -> None:
    for stored in gone:
        connection.execute(delete(edits).where(edits.c.key == stored.key))
        _changed(connection, user_key, [stored.edit])


def remove_source(connection: Connection, user_key: int, source: str) -> int:
    sources.take_out(connection, edits, source, edits.c.user_key == user_key)
    left = of_user(connection, user_key)
    remove(connection, user_key, gone := [x for x in left if x.sources == sources.NONE])
    return len(gone)


def _changed(connection: Connection, user_key: int, changed: Iterable[EditRow]) -> None:
    pending.add_regrouping(connection, [user_key])
    for edit in changed:
        if edit.kind == "hidden_area":
            users.mark_removals(connection, user_key)
        elif edit.kind in ("corrected_visit", "corrected_mode"):
            continue
        elif edit.start_s is not None and edit.end_s is not None:
            pending.add_evidence(connection, user_key, [(edit.start_s, edit.end_s)])
            if edit.kind == "deleted_history":
                own = select(devices.c.key).where(devices.c.user_key == user_key)
                for key in connection.scalars(own).all():
                    pending.add_fixes(
                        connection, user_key, key, [(edit.start_s * 1000, edit.end_s * 1000)]
                    )
