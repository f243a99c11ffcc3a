"""Check-ins and exported visits, as evidence.

Those of a user who has nothing else are stored once, as rows of their timeline.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Table, bindparam, delete, func, select, update

from nextstop.core.fields import names_of
from nextstop.core.history.timeline import LONGEST_VISIT_S, RecordedVisit
from nextstop.core.records.history import VisitRow
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import pending
from nextstop.store.history.visits import new_id
from nextstop.store.places import vetting
from nextstop.store.schema import client_ids, recorded_visits, visits
from nextstop.store.sql.bulk import Conflict, insert_new, insert_or_update
from nextstop.store.sql.prepared import PreparedIn

FIELDS = names_of(VisitRow)
NewVisit = tuple[Any, ...]  # the keys of the user and the place, and then `FIELDS`
SAME_CHECK_IN = "user_key", "time_s", "place_key"
RECORDED = ["user_key", "time_s", "end_s", "place_key", "sources"]
TIME, END = (2 + FIELDS.index(name) for name in ("time_s", "end_s"))
_CLAIMED = PreparedIn(
    select(client_ids.c.id).where(client_ids.c.user_key == bindparam("user")), client_ids.c.id
)


def add(connection: Connection, rows: Sequence[NewVisit], source: str, is_own: bool = False) -> int:
    """Count the new ones; those that are there gain this source. `is_own` if any place is owned."""
    if not (rows := list(dict.fromkeys(rows))):
        return 0
    user_keys = list({row[0] for row in rows})
    with_ends = list({row[0] for row in rows if row[END] is not None})
    users.derive(connection, user_keys if is_own else with_ends)
    derived, text = users.derived(connection, user_keys), sources.text_of([source])
    plain = [(*row, text) for row in rows if row[0] not in derived]
    columns = ["user_key", "place_key", *FIELDS, "sources"]
    if len(user_keys) == 1:  # the keys of a whole log's rows tell nobody anything
        plain, columns = [(*row, new_id()) for row in plain], [*columns, "first_key"]
    if added := _insert(connection, visits, columns, plain, source):
        users.changed(connection, list(set(user_keys) - derived))
    alone = user_keys[0] if len(user_keys) == 1 else None
    vetting.note_visits(connection, {row[1] for row in rows}, alone, min(row[TIME] for row in rows))
    by_user = defaultdict(list)
    for row in rows if derived else ():
        if row[0] in derived:
            by_user[row[0]].append((row[0], row[TIME], row[END] or row[TIME], row[1], text))
    for user_key, own in by_user.items():
        if new := _insert(connection, recorded_visits, RECORDED, own, source):
            pending.add_evidence(connection, user_key, [row[1:3] for row in own])
            added += new
    return added


def add_check_ins(connection: Connection, columns: Mapping[str, list[Any]], source: str) -> int:
    """As `add`, for the distinct check-ins of several users who are not derived."""
    last_key = connection.scalar(select(func.max(visits.c.key))) or 0
    conflict = Conflict(
        index_elements=list(SAME_CHECK_IN),
        set_={"sources": sources.with_source(visits, source)},
        where=sources.lacks(visits, source),
    )
    insert_or_update(connection, visits, columns, {"sources": sources.text_of([source])}, conflict)
    added = connection.execute(select(func.count()).where(visits.c.key > last_key)).scalar_one()
    if added:
        users.changed(connection, list(set(columns["user_key"])))
        vetting.note_visits(connection, set(columns["place_key"]))
    return int(added)


def claim_client_ids(connection: Connection, user_key: int, ids: Sequence[str]) -> set[str]:
    """Those with which the user has sent no check-in before."""
    new = set(ids) - {row[0] for row in _CLAIMED.rows(connection, ids, user=user_key)}
    insert_new(connection, client_ids, ["user_key", "id"], [(user_key, x) for x in sorted(new)])
    return new


def identified(
    connection: Connection, user_key: int, rows: Sequence[NewVisit], ids: Sequence[str | None]
) -> list[NewVisit]:
    """The rows, with each check-in whose own id is known at its stored time and place.

    An export of ours has no such ids, so a check-in without one is known by its second.
    """
    table = recorded_visits.c
    query = select(*table["check_in_id", "time_s", "place_key"])
    stored = connection.execute(
        query.where(table.user_key == user_key, table.end_s == table.time_s)
    )
    by_id, by_time, exact = dict[Any, tuple](), dict[Any, tuple](), set[tuple]()
    for its_id, time_s, place_key in stored:
        (by_id if its_id else by_time)[its_id or time_s] = time_s, place_key
        exact.add((time_s, place_key))
    found = []
    for row, its_id in zip(rows, ids, strict=True):
        same = row[TIME], row[1]
        if its_id:
            same = by_id.setdefault(its_id, same if same in exact else by_time.pop(same[0], same))
        found.append((user_key, same[1], same[0], *row[TIME + 1 :]))
    return found


def set_ids(connection: Connection, rows: Sequence[NewVisit], ids: Sequence[str | None]) -> None:
    table = recorded_visits.c
    same = [table[x] == bindparam(f"old_{x}") for x in ("user_key", "place_key", "time_s")]
    names = "old_user_key", "old_place_key", "old_time_s", "check_in_id"
    pairs = zip(rows, ids, strict=True)
    if values := [dict(zip(names, (*row[:3], x), strict=True)) for row, x in pairs if x]:
        connection.execute(update(recorded_visits).where(*same), values)


def of_user(
    connection: Connection, user_key: int, first_s: int = 0, last_s: int = 2**40
) -> dict[RecordedVisit, str]:
    """Those that touch the span, in time order, with their sources."""
    table = recorded_visits if users.derived(connection, [user_key]) else visits
    end_s = func.coalesce(table.c.end_s, table.c.time_s)
    query = select(table.c.time_s, end_s, table.c.place_key, table.c.sources)
    query = query.where(*_touching(table, user_key, first_s, last_s), end_s >= first_s)
    rows = connection.execute(query.order_by(table.c.time_s, end_s, table.c.place_key))
    return {RecordedVisit(*row[:3]): row[3] for row in rows}


def replace(
    connection: Connection,
    user_key: int,
    old: RecordedVisit,
    parts: Sequence[RecordedVisit],
    text: str,
) -> None:
    """Put what is left of a derived user's visit in its place."""
    table = recorded_visits

    def same(visit: RecordedVisit) -> list[ColumnElement[bool]]:
        return [
            column == x for column, x in zip(table.primary_key, (user_key, *visit), strict=True)
        ]

    connection.execute(delete(table).where(*same(old)))
    for part in parts:
        other = connection.scalar(select(table.c.sources).where(*same(part)))
        connection.execute(delete(table).where(*same(part)))
        both = sources.text_of([*sources.listed(text), *sources.listed(other)])
        insert_new(connection, table, RECORDED, [(user_key, *part, both)])


def remove_source(connection: Connection, user_key: int, source: str) -> int:
    """Delete the visits that only this source brought, and count them."""
    table = recorded_visits if users.derived(connection, [user_key]) else visits
    own = table.c.user_key == user_key
    ends = select(func.min(table.c.time_s), func.max(table.c.end_s))
    first_s, last_s = connection.execute(ends.where(own, sources.has(table, source))).one()
    been_to = select(table.c.place_key).where(own, sources.has(table, source)).distinct()
    vetting.note_visits(connection, connection.scalars(been_to).all(), user_key)
    if not (removed := sources.remove(connection, table, source, own)):
        return 0
    if table is visits:
        users.changed(connection, [user_key])
        users.mark_removals(connection, user_key)
    else:
        pending.add_evidence(connection, user_key, [(first_s, last_s)])
    return removed


def _touching(table: Table, user_key: int, first_s: int, last_s: int) -> list[ColumnElement[bool]]:
    return [table.c.user_key == user_key, table.c.time_s.between(first_s - LONGEST_VISIT_S, last_s)]


def _insert(
    connection: Connection, table: Table, columns: list[str], rows: list[tuple], source: str
) -> int:
    added = insert_new(connection, table, columns, rows)
    if added < len(rows):
        keys = [x for x in ("user_key", "time_s", "place_key", "end_s") if x in columns]
        keys = keys[:3] if table is visits else keys
        same = [table.c[name] == bindparam(f"old_{name}") for name in keys]
        query = update(table).where(*same, sources.lacks(table, source))
        at = {f"old_{name}": columns.index(name) for name in keys}
        values = [{name: row[i] for name, i in at.items()} for row in rows]
        connection.execute(query.values(sources=sources.with_source(table, source)), values)
    return added
