"""What users have said of places. `copies` says which of today's places each row is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, Row, bindparam, delete, func, select, update

from nextstop.core.records.guide import POOR_RATING, StoredKind
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.guide import events
from nextstop.store.schema import feedback
from nextstop.store.sql.bulk import insert_new, update_in, where_in
from nextstop.store.sql.prepared import Prepared, PreparedIn

VERDICTS = "like", "dislike", "save"
OPINIONS = *VERDICTS, "rating"
_ROW = feedback.c


class StoredFeedback(NamedTuple):
    key: int
    place_key: int
    kind: StoredKind
    made_s: int
    sources: str
    value: float | None

    @property
    def acts_as(self) -> StoredKind:
        return "dislike" if self.value and self.value <= POOR_RATING else self.kind


_OWN = select(*_ROW[StoredFeedback._fields]).where(_ROW.user_key == bindparam("user"))
_OF_USER = Prepared(_OWN.order_by(_ROW.made_s, _ROW.key))
_AT_PLACES = PreparedIn(_OF_USER.statement, _ROW.place_key)


class NewFeedback(NamedTuple):
    user_key: int
    place_key: int
    kind: StoredKind
    made_s: int
    value: float | None = None


def add(connection: Connection, new: Sequence[NewFeedback], source: str) -> None:
    text = sources.text_of([source])
    insert_new(connection, feedback, [*NewFeedback._fields, "sources"], [(*x, text) for x in new])
    users.mark_removals(connection, *{x.user_key for x in new})


def add_source_to_all(connection: Connection, keys: Sequence[int], source: str) -> None:
    query = update(feedback).values(sources=sources.with_source(feedback, source))
    update_in(connection, query.where(sources.lacks(feedback, source)), _ROW.key, keys)


def of_users(connection: Connection, user_keys: Sequence[int]) -> Sequence[Row]:
    """Each row is a user's key, a place's, its own, a kind and a value."""
    query = select(*_ROW["user_key", "place_key", "key", "kind", "value"])
    return where_in(connection, query, _ROW.user_key, user_keys)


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
    """With the user's events. Of one kind at both places, the later stays."""
    events.move(connection, user_key, from_key, to_key)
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
    if place_keys is None:
        rows = _OF_USER.rows(connection, user=user_key)
    else:
        rows = _AT_PLACES.rows(connection, list(place_keys), user=user_key)
    return [x for x in map(StoredFeedback._make, rows) if kind in (None, x.kind)]


def in_force(said: Sequence[StoredFeedback], todays: Mapping[int, int]) -> list[StoredFeedback]:
    """Oldest first, and each kind once for each of today's places.

    A like or a save is kept behind a later dislike, so that it is back when that is taken back.
    """
    by_place: dict[int, dict[str, StoredFeedback]] = defaultdict(dict)
    is_disliked = {}
    for each in said:
        place = todays.get(each.place_key, each.place_key)
        if each.kind == "rating" or each.kind not in by_place[place]:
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
    """Of a poor rating and a like or a save, the later counts."""
    placed = [(todays.get(x.place_key, x.place_key), x) for x in holding]
    is_disliked = {place: x.acts_as == "dislike" for place, x in placed if x.acts_as in VERDICTS}
    return [
        x
        for place, x in placed
        if x.acts_as not in VERDICTS or (x.acts_as == "dislike") == is_disliked[place]
    ]


def count_opinions(connection: Connection, user_key: int) -> int:
    """Without the likes and saves that stand behind a dislike."""
    own = _ROW.user_key == user_key, _ROW.kind.in_(OPINIONS)
    disliked = select(_ROW.place_key).where(*own, _ROW.kind == "dislike").correlate(None)
    counts = _ROW.kind.in_(("dislike", "rating")) | _ROW.place_key.not_in(disliked)
    return connection.scalar(select(func.count()).where(*own, counts)) or 0


def _set_sources(connection: Connection, said: StoredFeedback, more: Iterable[str]) -> None:
    text = sources.text_of([*sources.listed(said.sources), *more])
    connection.execute(update(feedback).where(_ROW.key == said.key).values(sources=text))
