"""Places that only logs of visits tell of, and whose category is of no known public kind.

Any of them may be someone's home. One is public only while three people have been there as of the
daily boundary, and no one person's visits mark it as their home or work. Each has a row here, with
the time from which it must be judged again. A sure mark outlasts the visits that made it, or a
resident's erasure would publish their home.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np
from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, select, update

from nextstop.core.crowd import boundary_before, is_crowd
from nextstop.core.geo import apart_m
from nextstop.core.history.timeline import Evidence
from nextstop.core.local_time import DAY_S
from nextstop.core.places import residence
from nextstop.core.places.kinds import kind_of
from nextstop.store.history import areas, pending
from nextstop.store.places import copies
from nextstop.store.schema import (
    delayed_visits,
    devices,
    place_labels,
    place_vetting,
    places,
    recorded_visits,
    visits,
)
from nextstop.store.sql.bulk import array_in, insert_new, update_in, where_in
from nextstop.store.sql.database import revision
from nextstop.store.sql.prepared import Prepared, PreparedIn

MOST_DAYS = 14  # of any four weeks
MANY_DAYS = 7  # likewise, by someone who has come on more days than everyone else together
BED_M = 30  # from a place to where a phone lay overnight
AT_ONCE = 0
PLACES_PER_TRANSACTION = 5000
_KEY = place_vetting.c.place_key
_AMONG = PreparedIn(select(_KEY), _KEY)
_DUE_S = place_vetting.c.due_s
_DUE = Prepared(
    select(_KEY).where(bindparam("now_s") >= _DUE_S).order_by(_DUE_S).limit(bindparam("most"))
)
_IS_LATER = _DUE_S.is_(None) | (bindparam("by_s") < _DUE_S)
_SET_DUE = PreparedIn(update(place_vetting).where(_IS_LATER).values(due_s=bindparam("by_s")), _KEY)


def is_needed(category: str | None) -> bool:
    return kind_of(category) in (None, "other") or residence.may_be_a_dwelling(category or "")


def begin(connection: Connection, place_keys: Collection[int]) -> None:
    insert_new(
        connection, place_vetting, ["place_key", "due_s"], [(x, AT_ONCE) for x in place_keys]
    )


def end(connection: Connection, place_keys: Sequence[int]) -> None:
    update_in(connection, delete(place_vetting), place_vetting.c.place_key, place_keys)


def among(connection: Connection, place_keys: Sequence[int]) -> set[int]:
    return {row[0] for row in _AMONG.rows(connection, place_keys)}


def lived_at(connection: Connection, place_keys: Sequence[int]) -> set[int]:
    query = select(_KEY).where(place_vetting.c.is_lived_at)
    return {row[0] for row in where_in(connection, query, _KEY, place_keys)}


def applies_to(place_key: ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(place_vetting.c.place_key == place_key)


def note_visits(
    connection: Connection,
    place_keys: Collection[int],
    user_key: int | None = None,
    earliest_s: int = 0,
) -> None:
    """Visits have come or gone. Today's, and a delayed user's, wait for the next boundary."""
    if not (vetted := among(connection, list(place_keys))):
        return
    boundary_s = boundary_before(int(time.time()))
    is_delayed = exists().where(
        delayed_visits.c.user_key == user_key, delayed_visits.c.until_s > boundary_s
    )
    waits = earliest_s >= boundary_s or connection.scalar(select(is_delayed))
    _set_due(connection, vetted, boundary_s + DAY_S if waits else AT_ONCE)


def hasten(connection: Connection, place_keys: Collection[int]) -> None:
    _set_due(connection, place_keys, AT_ONCE)


def due(connection: Connection, most: int) -> Sequence[int]:
    return _DUE.scalars(connection, now_s=int(time.time()), most=most)


def judge(connection: Connection, place_keys: Sequence[int]) -> int:
    """Make each public or private, as its visits now say. Counts those that change."""
    boundary_s, place_keys = boundary_before(int(time.time())), list(among(connection, place_keys))
    seen, stated = _visits_at(connection, place_keys)
    is_past = seen[:, 2] < boundary_s
    people = np.unique(seen[is_past & (seen[:, 3] == 0), :2], axis=0)[:, 0]
    keys, counts = np.unique(people, return_counts=True)
    busy = keys[is_crowd(counts)]
    stated = stated[stated[:, 2] < boundary_s]
    surely, perhaps = _lived_or_worked_at(stated)
    marked = {*surely.tolist(), *_slept_at(connection, stated, boundary_s)}
    update_in(connection, update(place_vetting).values(is_lived_at=True), _KEY, list(marked))
    public = set(np.setdiff1d(busy, perhaps).tolist()) - lived_at(connection, place_keys)

    update_in(connection, update(place_vetting).values(due_s=None), _KEY, place_keys)
    _set_due(connection, set(seen[~is_past, 0].tolist()), boundary_s + DAY_S)
    query = select(*places.c["key", "private", "lat", "lon"])
    rows = where_in(connection, query, places.c.key, place_keys)
    changed = [row for row in rows if row.private == (row.key in public)]
    flip = update(places).values(private=~places.c.private, revision=revision(connection))
    update_in(connection, flip, places.c.key, [row.key for row in changed])
    near = areas.users_near_to(connection, [x.lat for x in changed], [x.lon for x in changed])
    pending.add_regrouping(connection, near)
    copies.note_privacy(connection, [row.key for row in changed])
    return len(changed)


def _set_due(connection: Connection, place_keys: Collection[int], due_s: int) -> None:
    _SET_DUE.run(connection, list(place_keys), by_s=due_s)


def _visits_at(connection: Connection, place_keys: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Rows of place, user and time: all with whether it is hidden; the stated with end and offset.

    A stay is matched to a place only while that is public, so it must not be what makes it private.
    """
    own, labels = visits.c, place_labels.c
    is_hidden = (
        select(func.count())
        .where(labels.user_key == own.user_key, labels.place_key == own.place_key, labels.hidden)
        .scalar_subquery()
    )
    end_s = func.coalesce(own.end_s, own.time_s)
    query = select(*own["place_key", "user_key", "time_s"], end_s, own.offset_s, own.evidence)
    rows = array_in(connection, query.add_columns(is_hidden), own.place_key, place_keys)
    told = recorded_visits.c
    solar_s = func.round(places.c.lon / 15) * 3600  # near enough to local time
    query = select(*told["place_key", "user_key", "time_s", "end_s"], solar_s).join(places)
    recorded = array_in(connection, query, told.place_key, place_keys)
    checked_in = rows[rows[:, 5] & Evidence.CHECK_IN > 0, :5]
    return rows[:, [0, 1, 2, 6]], np.concatenate([checked_in, recorded])


def _slept_at(connection: Connection, stated: np.ndarray, boundary_s: int) -> set[int]:
    """The places where the phone of someone who has checked in there has spent a night."""
    owner, own = devices.c.user_key, visits.c
    tracked = array_in(connection, select(owner), owner, np.unique(stated[:, 1]).tolist())[:, 0]
    pairs = np.unique(stated[np.isin(stated[:, 1], tracked), :2], axis=0).tolist()
    local = own.time_s + own.offset_s, own.end_s + own.offset_s
    query = select(own.user_key, *places.c["lat", "lon"], *local).join(places)
    query = query.where(own.end_s - own.time_s >= residence.NIGHT_S, own.end_s < boundary_s)
    beds = defaultdict(set)
    for user, *at, start_s, end_s in where_in(
        connection, query, own.user_key, [x for _, x in pairs]
    ):
        if residence.is_night(start_s, end_s):
            beds[user].add(tuple(at))
    spots = select(*places.c["key", "lat", "lon"])
    at_of = {x[0]: x[1:] for x in where_in(connection, spots, places.c.key, [x for x, _ in pairs])}
    return {x for x, user in pairs if any(apart_m(at_of[x], bed) <= BED_M for bed in beds[user])}


def _lived_or_worked_at(stated: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Surely, and perhaps: others' later visits can undo the second."""
    pairs, groups = np.unique(stated[:, :2], axis=0, return_inverse=True)
    start_s, end_s = stated[:, 2] + stated[:, 4], stated[:, 3] + stated[:, 4]
    days = np.bincount(np.unique(groups << 32 | start_s // DAY_S) >> 32, minlength=len(pairs))
    places_of = np.unique(pairs[:, 0], return_inverse=True)[1]
    is_main_visitor = 2 * days > np.bincount(places_of, days)[places_of]
    regulars = residence.with_days(groups, start_s, MANY_DAYS)
    marked = [
        groups[residence.is_night(start_s, end_s)],
        residence.with_shifts(groups, start_s, end_s),
        residence.with_days(groups, start_s, MOST_DAYS),
    ]
    return pairs[np.concatenate(marked), 0], pairs[regulars[is_main_visitor[regulars]], 0]
