"""What users have said of places. `copies` says which of today's places each row is about."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, insert, select, update

from nextstop.core.records.guide import StoredKind
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.schema import feedback

VERDICTS = "like", "dislike", "save"
_ROW = feedback.c


class StoredFeedback(NamedTuple):
    key: int
    place_key: int
    kind: StoredKind
    made_s: int
    sources: str


def add(
    connection: Connection,
    user_key: int,
    place_key: int,
    kind: StoredKind,
    made_s: int,
    source: str,
) -> None:
    row = {"user_key": user_key, "place_key": place_key, "kind": kind, "made_s": made_s}
    connection.execute(insert(feedback).values(sources=sources.text_of([source]), **row))
    users.mark_removals(connection, user_key)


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
    connection: Connection, user_key: int, place_keys: Collection[int] | None = None
) -> list[StoredFeedback]:
    """Oldest first."""
    query = select(*_ROW[StoredFeedback._fields]).where(_ROW.user_key == user_key)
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
        by_place[place].setdefault(each.kind, each)
        if each.kind in VERDICTS:
            is_disliked[place] = each.kind == "dislike"
    holding = {
        each.key
        for place, kinds in by_place.items()
        for kind, each in kinds.items()
        if kind not in VERDICTS or (kind == "dislike") == is_disliked[place]
    }
    return [each for each in said if each.key in holding]


def count_verdicts(connection: Connection, user_key: int) -> int:
    """Without the likes and saves that stand behind a dislike."""
    own = _ROW.user_key == user_key, _ROW.kind.in_(VERDICTS)
    disliked = select(_ROW.place_key).where(*own, _ROW.kind == "dislike").correlate(None)
    counts = (_ROW.kind == "dislike") | _ROW.place_key.not_in(disliked)
    return connection.scalar(select(func.count()).where(*own, counts)) or 0


def _set_sources(connection: Connection, said: StoredFeedback, more: Iterable[str]) -> None:
    text = sources.text_of([*sources.listed(said.sources), *more])
    connection.execute(update(feedback).where(_ROW.key == said.key).values(sources=text))
