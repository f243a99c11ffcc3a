"""What users have said of places. `copies` says which of today's places each row is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from nextstop.core.limits import MAX_SHOWN
from nextstop.core.local_time import DAY_S
from nextstop.core.records.guide import POOR_RATING, StoredKind
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.schema import feedback

VERDICTS = "like", "dislike", "save"
OPINIONS = *VERDICTS, "rating"
MAX_SHOWINGS = 10  # of one place
SAME_SHOWING_S = 1800
SHOWINGS_LAST_S = 60 * DAY_S
_ROW = feedback.c


class StoredFeedback(NamedTuple):
    key: int
    place_key: int
    kind: StoredKind
    made_s: int
    sources: str
    value: float | None
    times_s: list[int] | None

    @property
    def acts_as(self) -> StoredKind:
        return "dislike" if self.value and self.value <= POOR_RATING else self.kind


def add(
    connection: Connection,
    user_key: int,
    place_key: int,
    kind: StoredKind,
    made_s: int,
    source: str,
    value: float | None = None,
) -> None:
    row: dict[str, object] = {
        "user_key": user_key,
        "place_key": place_key,
        "kind": kind,
        "made_s": made_s,
    }
    row |= {"value": value, "times_s": [made_s] if kind == "shown" else None}
    connection.execute(insert(feedback).values(sources=sources.text_of([source]), **row))
    users.mark_removals(connection, user_key)


def show_again(connection: Connection, user_key: int, said: StoredFeedback, time_s: int) -> None:
    """A report that is sent twice, or a list that is drawn again, is one showing."""
    known = said.times_s or []
    if all(abs(time_s - x) >= SAME_SHOWING_S for x in known):
        _set_showings(connection, user_key, said, sorted([*known, time_s])[-MAX_SHOWINGS:])


def remove_showings(connection: Connection, user_key: int, start_s: int, end_s: int) -> None:
    """What was shown at a time tells where the user then was."""
    for said in of_user(connection, user_key, kind="shown"):
        if (left := [x for x in said.times_s or () if not start_s <= x < end_s]) != said.times_s:
            _set_showings(connection, user_key, said, left)


def drop_old_showings(connection: Connection, user_key: int) -> set[int]:
    """Those long before the user's latest, and past the limit. Gives their places' keys."""
    own = select(*_ROW["key", "place_key", "made_s"]).where(_ROW.user_key == user_key)
    own = own.where(_ROW.kind == "shown")
    ends = own.with_only_columns(func.count(), func.min(_ROW.made_s), func.max(_ROW.made_s))
    count, first_s, last_s = connection.execute(ends).one()
    if not count or (count <= MAX_SHOWN and first_s >= last_s - SHOWINGS_LAST_S):
        return set()
    rows = connection.execute(own.order_by(_ROW.made_s.desc(), _ROW.key.desc())).all()
    gone = [x for i, x in enumerate(rows) if i >= MAX_SHOWN or x.made_s < last_s - SHOWINGS_LAST_S]
    connection.execute(delete(feedback).where(_ROW.key.in_([x.key for x in gone])))
    return {x.place_key for x in gone}


def add_source(connection: Connection, said: StoredFeedback, source: str) -> None:
    _set_sources(connection, said, [source])


def remove(connection: Connection, user_key: int, gone: Iterable[StoredFeedback]) -> None:
    if keys := [said.key for said in gone]:
        connection.execute(delete(feedback).where(_ROW.key.in_(keys)))
        users.mark_removals(connection, user_key)


def remove_source(connection: Connection, user_key: int, source: str) -> int:
    """Delete what only this source brought, and count it."""
    if removed := sources.remove(connection, feedback, source, _ROW.user_key == user_key):
        users.mark_removals(connection, user_key)
    return removed


def move(connection: Connection, user_key: int, from_key: int, to_key: int) -> None:
    """Of one kind at both places, the later stays."""
    latest: dict[str, StoredFeedback] = {}
    for said in reversed(of_user(connection, user_key, [from_key, to_key])):
        if (later := latest.setdefault(said.kind, said)) is not said:
            _set_sources(connection, later, sources.listed(said.sources))
            remove(connection, user_key, [said])
    moving = _ROW.user_key == user_key, _ROW.place_key == from_key
    connection.execute(update(feedback).where(*moving).values(place_key=to_key))


def of_user(
    connection: Connection,
    user_key: int,
    place_keys: Collection[int] | None = None,
    kind: str | None = None,
) -> list[StoredFeedback]:
    """Oldest first."""
    query = select(*_ROW[StoredFeedback._fields]).where(_ROW.user_key == user_key)
    if kind is not None:
        query = query.where(_ROW.kind == kind)
    if place_keys is not None:
        query = query.where(_ROW.place_key.in_(place_keys))
    return list(
        map(StoredFeedback._make, connection.execute(query.order_by(_ROW.made_s, _ROW.key)))
    )


def in_force(said: Sequence[StoredFeedback], todays: Mapping[int, int]) -> list[StoredFeedback]:
    """Oldest first, and each kind once for each of today's places.

    A like or a save is kept behind a later dislike, so that it is back when that is taken back.
    """
    by_place: dict[int, dict[str, StoredFeedback]] = defaultdict(dict)
    is_disliked = {}
    for each in said:
        place = todays.get(each.place_key, each.place_key)
        if each.kind in ("rating", "shown") or each.kind not in by_place[place]:
            by_place[place][each.kind] = each
        if each.kind in VERDICTS:
            is_disliked[place] = each.kind == "dislike"
    holding = {
        each.key
        for place, kinds in by_place.items()
        for kind, each in kinds.items()
        if kind not in VERDICTS or (kind == "dislike") == is_disliked[place]
    }
    return [each for each in said if each.key in holding]


def without_outweighed(
    holding: Sequence[StoredFeedback], todays: Mapping[int, int]
) -> list[StoredFeedback]:
    """Of a poor rating and a like or a save, the later counts. A place that the user has liked or
    saved was not passed over before that."""
    placed = [(todays.get(x.place_key, x.place_key), x) for x in holding]
    last = {place: x for place, x in placed if x.acts_as in VERDICTS}
    found = []
    for place, each in placed:
        if each.times_s and place in last:
            found.append(each._replace(times_s=[x for x in each.times_s if x > last[place].made_s]))
        elif each.acts_as not in VERDICTS or (each.acts_as == "dislike") == (
            last[place].acts_as == "dislike"
        ):
            found.append(each)
    return found


def count_opinions(connection: Connection, user_key: int) -> int:
    """Without the likes and saves that stand behind a dislike."""
    own = _ROW.user_key == user_key, _ROW.kind.in_(OPINIONS)
    disliked = select(_ROW.place_key).where(*own, _ROW.kind == "dislike").correlate(None)
    counts = _ROW.kind.in_(("dislike", "rating")) | _ROW.place_key.not_in(disliked)
    return connection.scalar(select(func.count()).where(*own, counts)) or 0


def _set_showings(
    connection: Connection, user_key: int, said: StoredFeedback, times_s: list[int]
) -> None:
    if not times_s:
        return remove(connection, user_key, [said])
    values = {"times_s": times_s, "made_s": times_s[-1]}
    connection.execute(update(feedback).where(_ROW.key == said.key).values(values))
    return users.mark_removals(connection, user_key)


def _set_sources(connection: Connection, said: StoredFeedback, more: Iterable[str]) -> None:
    text = sources.text_of([*sources.listed(said.sources), *more])
    connection.execute(update(feedback).where(_ROW.key == said.key).values(sources=text))
