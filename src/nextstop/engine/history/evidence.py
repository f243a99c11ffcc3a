"""The one way by which fixes, recorded visits and legs enter the store, whatever the door."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from nextstop.core.history.legs import LegRow
from nextstop.core.history.timeline import LONGEST_VISIT_S, RecordedVisit
from nextstop.core.limits import MAX_AHEAD_S
from nextstop.mining.timeline import Span, cut_out, outside
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import edits, fixes, legs, recorded
from nextstop.store.history.recorded import END, TIME, NewVisit
from nextstop.store.places import tenants
from nextstop.store.sql.database import Connection

IN_THE_FUTURE = "the time is more than two days ahead of the clock"
IN_A_DELETED_SPAN = "the user has deleted their history of that time"


@dataclass
class Counts:
    added: int = 0
    duplicate: int = 0
    skipped: Counter[str] = field(default_factory=Counter)  # by reason

    def include(self, other: "Counts") -> None:
        self.added += other.added
        self.duplicate += other.duplicate
        self.skipped += other.skipped


def latest_believable_s() -> int:
    return int(time.time()) + MAX_AHEAD_S


def store_fixes(
    connection: Connection, user_key: int, device: str, track: np.ndarray, source: str
) -> Counts:
    times_s = track["time_ms"] // 1000
    is_ahead, is_deleted = times_s > latest_believable_s(), np.zeros(len(track), bool)
    for start_s, end_s in edits.deleted_spans(connection, user_key):
        is_deleted |= (start_s <= times_s) & (times_s < end_s)
    track = track[~(is_ahead | is_deleted)]
    added = fixes.add(connection, user_key, device, track, source)
    skipped = {IN_THE_FUTURE: int(is_ahead.sum()), IN_A_DELETED_SPAN: int(is_deleted.sum())}
    return Counts(added, len(track) - added, +Counter(skipped))


def store_legs(
    connection: Connection, user_key: int, offered: Sequence[LegRow], source: str
) -> None:
    if offered:
        deleted, latest_s = edits.deleted_spans(connection, user_key), latest_believable_s()
        left = (part for x in offered if x.end_s <= latest_s for part in legs_outside(x, deleted))
        legs.add(connection, user_key, ((x, sources.text_of([source])) for x in left))


def legs_outside(leg: LegRow, deleted: Sequence[Span]) -> list[LegRow]:
    """A trip that ran through a deleted span begins again after it."""
    parts = [leg.within(*x) for x in outside(leg[:2], deleted)]
    for _, end_s in deleted if leg.trip_s else ():
        parts = [x._replace(trip_s=end_s) if x.trip_s < end_s <= x.start_s else x for x in parts]
    return parts


def store_visits(
    connection: Connection, rows: Sequence[NewVisit], source: str, is_own: bool
) -> Counts:
    """`is_own` if any of their places has an owner."""
    latest_s, skipped, usable, second_parts = latest_believable_s(), Counter[str](), [], []
    deleted = edits.deleted_spans_of(connection, list({row[0] for row in rows}))
    earlier = tenants.stored_visits(connection, list({row[1] for row in rows}))
    for row in rows:
        if former := earlier.get(row[: TIME + 1]):  # an old log, read again
            row = row[0], former, *row[TIME:]
        time_s, end_s = row[TIME], row[END]
        if end_s is not None and not time_s < end_s <= min(time_s + LONGEST_VISIT_S, latest_s):
            row, end_s = _at(row, time_s, time_s), None  # the arrival may still be true
        if time_s > latest_s:
            skipped[IN_THE_FUTURE] += 1
        elif row[0] not in deleted:
            usable.append(row)
        elif parts := cut_out([RecordedVisit(time_s, end_s or time_s, 0)], deleted[row[0]]):
            usable.append(_at(row, *parts[0][:2]))
            second_parts += [_at(row, *part[:2]) for part in parts[1:]]
        else:
            skipped[IN_A_DELETED_SPAN] += 1
    added = recorded.add(connection, usable, source, is_own)
    recorded.add(connection, second_parts, source, is_own)
    return Counts(added, len(usable) - added, skipped)


def store_log(connection: Connection, rows: pl.DataFrame, source: str) -> Counts:
    """`store_visits` for a frame with the columns of `NewVisit`, at places that nobody owns.

    The rows of users who have only check-ins need none of its care, and go in whole columns.
    """
    user = pl.col("user_key")
    is_unusual = pl.col("end_s").is_not_null() | (pl.col("time_s") > latest_believable_s())
    others = users.derived(connection, rows["user_key"].unique().to_list())
    others.update(
        x[0] for x in tenants.stored_visits(connection, rows["place_key"].unique().to_list())
    )
    is_plain = ~user.is_in(list(others.union(rows.filter(is_unusual)["user_key"].unique())))
    plain = rows.filter(is_plain)
    if plain["user_key"].n_unique() < 2:  # one user's visits need ids of their own
        return store_visits(connection, rows.rows(), source, False)
    distinct = plain.unique(recorded.SAME_CHECK_IN, keep="first", maintain_order=True)
    added = recorded.add_check_ins(
        connection, {x.name: x.to_list() for x in distinct if x.count()}, source
    )
    counts = store_visits(connection, rows.filter(~is_plain).rows(), source, False)
    counts.include(Counts(added, plain.height - added))
    return counts


def _at(row: NewVisit, start_s: int, end_s: int) -> NewVisit:
    changed = list(row)
    changed[TIME], changed[END] = start_s, end_s if end_s > start_s else None
    return tuple(changed)
