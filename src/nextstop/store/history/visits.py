"""Reading and writing users' timelines."""

import secrets
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, func, select, update

from nextstop.core.fields import names_of
from nextstop.core.history.timeline import LONGEST_VISIT_S, Evidence
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.core.records.history import Visit, VisitRow
from nextstop.core.records.places import Place
from nextstop.store import schema
from nextstop.store.accounts import users
from nextstop.store.places import places, vetting
from nextstop.store.schema import place_labels, visits
from nextstop.store.sql.bulk import ROWS_PER_STATEMENT, insert_new, where_in

SAME_VISIT_S = 15 * 60  # how far a visit may move in time and keep its id
_ID = func.coalesce(visits.c.first_key, visits.c.key)


@dataclass(frozen=True)
class StoredVisit(VisitRow):
    id: int
    evidence: int
    place_key: int
    place: Place  # under the name that the user knows it by

    def as_record(self) -> Visit:
        end = None
        if self.end_s is not None:
            end = local_datetime(self.end_s, offset_at(self.place.zone, self.end_s))
        return Visit(
            id=str(self.id),
            time=local_datetime(self.time_s, self.offset_s),
            end=end,
            mined=self.evidence == Evidence.FIXES,
            sources=[str(kind.name).lower() for kind in Evidence(self.evidence)],
            **self.place.shown(),
        )


class DerivedVisit(NamedTuple):
    place_key: int
    time_s: int
    offset_s: int
    end_s: int | None
    evidence: int


_DERIVED = select(visits.c.user_key, *visits.c[DerivedVisit._fields], visits.c.key, _ID)
_ARRIVALS = select(_ID, func.coalesce(visits.c.arrival_key, visits.c.key))


def new_id() -> int:
    """Random, since gaps between keys would tell a user when others' visits were stored."""
    return 2**52 + secrets.randbits(52)


def of_user(
    connection: Connection,
    user_key: int,
    start_s: int = 0,
    end_s: int = 2**62,
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredVisit]:
    """The visits that begin from `start_s` and before `end_s`, in time order."""
    within = visits.c.time_s >= start_s, visits.c.time_s < end_s
    return _read(connection, user_key, within, limit, offset)


def with_id(connection: Connection, user_key: int, visit_id: int) -> StoredVisit | None:
    return next(iter(_read(connection, user_key, [_ID.in_([visit_id])])), None)


def start_of_last_before(connection: Connection, user_key: int, time_s: int) -> int:
    query = select(func.max(visits.c.time_s)).where(visits.c.user_key == user_key)
    return int(connection.scalar(query.where(visits.c.time_s < time_s)) or time_s)


def spans(
    connection: Connection, user_key: int, within_s: tuple[int, int], limit: int | None
) -> list[tuple[int, int, str]]:
    """The time, end and zone of the visits with an end that may reach into a span, latest first."""
    query = select(visits.c.time_s, visits.c.end_s, schema.places.c.zone)
    query = query.join(schema.places, schema.places.c.key == visits.c.place_key)
    query = query.where(visits.c.user_key == user_key, visits.c.end_s > visits.c.time_s)
    query = query.where(visits.c.time_s.between(within_s[0] - LONGEST_VISIT_S, within_s[1]))
    rows = connection.execute(query.order_by(visits.c.time_s.desc()).limit(limit))
    return [(time_s, end_s, zone) for time_s, end_s, zone in rows]


def set_end(connection: Connection, user_key: int, time_s: int, old_s: int, new_s: int) -> None:
    same = visits.c.user_key == user_key, visits.c.time_s == time_s, visits.c.end_s == old_s
    connection.execute(update(visits).where(*same).values(end_s=new_s))


def derived_rows(
    connection: Connection, user_keys: Sequence[int]
) -> dict[int, dict[DerivedVisit, tuple[int, int]]]:
    """By user, each with its key and id."""
    found: dict[int, dict[DerivedVisit, tuple[int, int]]] = {key: {} for key in user_keys}
    for row in where_in(connection, _DERIVED, visits.c.user_key, user_keys):
        found[row[0]][DerivedVisit(*row[1:-2])] = row[-2:]
    return found


class Replacement(NamedTuple):
    gone: list[int]  # keys
    amended: list[dict[str, int | None]]
    new: list[tuple[DerivedVisit, int | None]]  # with the id that it inherits


def replacement(
    stored: dict[DerivedVisit, tuple[int, int]], wanted: Sequence[DerivedVisit]
) -> Replacement:
    """What makes the timeline the wanted visits, changing few rows and keeping ids."""
    gone = {row[:3]: (row, *stored[row]) for row in stored.keys() - wanted}
    new, amended = [], []
    for row in wanted:
        if row in stored:
            continue
        if same := gone.pop(row[:3], None):
            amended.append({"which": same[1], "end_s": row.end_s, "evidence": row.evidence})
        else:
            new.append(row)
    ids = _inherited_ids(new, [(row, visit_id) for row, _, visit_id in gone.values()])
    return Replacement([x[1] for x in gone.values()], amended, [(x, ids.get(x)) for x in new])


def replace_derived(connection: Connection, by_user: Mapping[int, Replacement]) -> None:
    gone = [key for change in by_user.values() for key in change.gone]
    arrivals = (
        {x[0]: x[1] for x in where_in(connection, _ARRIVALS, visits.c.key, gone)} if gone else {}
    )
    for key, change in by_user.items():
        left = where_in(connection, select(visits.c.place_key), visits.c.key, change.gone)
        touched = {row[0] for row in left} | {row.place_key for row, _ in change.new}
        earliest_s = 0 if change.gone else min((row.time_s for row, _ in change.new), default=0)
        vetting.note_visits(connection, touched, key, earliest_s)
    for start in range(0, len(gone), ROWS_PER_STATEMENT):
        part = gone[start : start + ROWS_PER_STATEMENT]
        connection.execute(delete(visits).where(visits.c.key.in_(part)))
    users.mark_removals(connection, *(key for key, change in by_user.items() if change.gone))
    if amended := [row for change in by_user.values() for row in change.amended]:
        connection.execute(update(visits).where(visits.c.key == bindparam("which")), amended)
    rows = [
        (user_key, *row, visit_id or new_id(), arrivals.get(visit_id))
        for user_key, change in by_user.items()
        for row, visit_id in change.new
    ]
    columns = "user_key", *DerivedVisit._fields, "first_key", "arrival_key"
    insert_new(connection, visits, columns, rows)


def _inherited_ids(
    new: Sequence[DerivedVisit], gone: list[tuple[DerivedVisit, int]]
) -> dict[DerivedVisit, int]:
    """A visit whose place or start has changed takes the id of the one that it replaces."""
    gone.sort(key=lambda pair: pair[0].time_s)
    starts_s, pairs = [row.time_s for row, _ in gone], []
    for row in new if gone else ():
        end_s = row.end_s or row.time_s
        first = max(bisect_left(starts_s, row.time_s - SAME_VISIT_S) - 1, 0)
        for old, visit_id in gone[first : bisect_left(starts_s, end_s + SAME_VISIT_S)]:
            old_end_s = old.end_s or old.time_s
            shared_s = min(end_s, old_end_s) - max(row.time_s, old.time_s)
            shorter_s = min(end_s - row.time_s, old_end_s - old.time_s)
            is_there = old.place_key == row.place_key
            is_then = old.time_s == row.time_s or (shorter_s > 0 and 2 * shared_s >= shorter_s)
            if is_then or (is_there and shared_s >= -SAME_VISIT_S):
                pairs.append((not is_there, abs(old.time_s - row.time_s), visit_id, row))
    ids, taken = dict[DerivedVisit, int](), set()
    for *_, visit_id, row in sorted(pairs, key=lambda pair: pair[:3]):
        if row not in ids and visit_id not in taken:
            ids[row] = visit_id
            taken.add(visit_id)
    return ids


def _read(
    connection: Connection,
    user_key: int,
    where: Sequence[ColumnElement[bool]],
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredVisit]:
    own = [_ID if name == "id" else visits.c[name] for name in _OWN_FIELDS]
    labelled = (place_labels.c.user_key == user_key) & (
        place_labels.c.place_key == visits.c.place_key
    )
    query = (
        select(*own, place_labels.c.name, *schema.places.c[places.FIELDS])
        .select_from(visits.join(schema.places, visits.c.place_key == schema.places.c.key))
        .outerjoin(place_labels, labelled)
        .where(visits.c.user_key == user_key, *where)
        .order_by(visits.c.time_s, func.coalesce(visits.c.end_s, 0))
        .order_by(*schema.places.c["lat", "lon"], visits.c.key)
    )

    @cache
    def place_of(name: str | None, *values: object) -> Place:
        place = places.place_of(values)
        return replace(place, name=name) if name else place

    rows = connection.execute(query.limit(limit).offset(offset)).all()
    return [
        StoredVisit(**dict(zip(_OWN_FIELDS, row, strict=False)), place=place_of(*row[len(own) :]))
        for row in rows
    ]


_OWN_FIELDS = [name for name in names_of(StoredVisit) if name != "place"]
