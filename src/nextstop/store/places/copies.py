"""Which of today's places each of a user's own places stands for.

A place has a row here if the user lists it, as after a fetch, or has said something of it. It is
linked to the place that `identity.match` finds to be the same, and then gives way to that one.
Feedback on a place that the store lacks waits on an anchor: an owned place that only describes it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, select, update

from nextstop.core.events import BOOKING
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.places.identity import SAME_ID_M, Description, NameIndex, describe_stored, match
from nextstop.core.records.places import Place
from nextstop.store import schema
from nextstop.store.accounts import users
from nextstop.store.guide import feedback
from nextstop.store.history import pending
from nextstop.store.places import places, private_marks
from nextstop.store.places.nearby import keys_near
from nextstop.store.schema import place_copies, visits
from nextstop.store.sql.bulk import insert_new, update_in, where_in
from nextstop.store.sql.prepared import Prepared

_COPY = place_copies.c
_PLACE = schema.places.c


class Copy(NamedTuple):
    stored: StoredPlace
    told: Description
    is_anchor: bool
    was_shared: bool  # it is the anchor of a place that has left the catalogue
    is_listed: bool


def add(connection: Connection, owned: Collection[StoredPlace]) -> None:
    """Follow these own places from now on."""
    rows = [(x.key, x.user_key, x.place.lat, x.place.lon, False) for x in owned]
    insert_new(
        connection, place_copies, ["place_key", "user_key", "lat", "lon", "was_shared"], rows
    )


def add_all(connection: Connection) -> None:
    """For a store that has just been upgraded."""
    wanted = _PLACE.user_key.is_not(None), _PLACE.sources.is_not(None) | places.has_feedback()
    owned = places.with_keys(connection, connection.scalars(select(_PLACE.key).where(*wanted)))
    add(connection, owned.values())
    link(connection, list(owned))
    _changed(connection, {x.user_key for x in owned.values() if x.user_key})


def anchor(
    connection: Connection,
    user_key: int,
    place: Place,
    told: Description,
    was_shared: bool = False,
    is_unseen: bool = False,
) -> int:
    """The key of an anchor for the place. It lasts while feedback hangs on it.

    One that `is_unseen` is withdrawn, so that it shows nothing of a place that was made private.
    """
    # Not the id that a user's file would give it, which would come before the catalogue's.
    its_id = places.own_id(users.id_of(connection, user_key), "anchor", *told[:3])
    own = replace(place, id=its_id, private=True, withdrawn=is_unseen)
    places.put_owned(connection, user_key, [(own, place.id)])
    key = places.keys(connection, [its_id])[its_id]
    if not connection.scalar(select(exists().where(_COPY.place_key == key))):
        at = {"lat": place.lat, "lon": place.lon, "description": told._asdict()}
        row = {"place_key": key, "user_key": user_key, "was_shared": was_shared, **at}
        connection.execute(place_copies.insert().values(row))
    return key


def let_go_of(connection: Connection, leaving: ColumnElement[bool]) -> None:
    """Call it before unowned places go. What users have said of them moves to anchors."""
    said, booked = (
        select(*table.c["place_key", "user_key"]).join(schema.places).where(leaving)
        for table in (schema.feedback, schema.events)
    )
    booked = booked.where(schema.events.c.kind == BOOKING)
    pairs, anchors = connection.execute(said.union(booked)).all(), []
    gone = {x.key: (x.place, told) for x, told in places.described(connection, dict(pairs))}
    marked = private_marks.among(connection, (place.id for place, _ in gone.values()))
    for place_key, user_key in pairs:
        place, told = gone[place_key]
        anchors.append(anchor(connection, user_key, place, told, True, place.id in marked))
        feedback.move(connection, user_key, place_key, anchors[-1])
    _changed(connection, {user_key for _, user_key in pairs})
    link(connection, [*anchors, *unlink_from(connection, leaving)])


def unlink_from(connection: Connection, targets: ColumnElement[bool]) -> Sequence[int]:
    """Gives the keys of the copies that stood for those places."""
    linked = select(*_COPY["place_key", "user_key"]).join(
        schema.places, _PLACE.key == _COPY.same_key
    )
    owners: dict[int, int] = dict(connection.execute(linked.where(targets)).all())
    update_in(connection, update(place_copies).values(same_key=None), _COPY.place_key, list(owners))
    _changed(connection, set(owners.values()))
    return list(owners)


def link_near(
    connection: Connection, lat: Sequence[float], lon: Sequence[float], owner: int | None = None
) -> None:
    """Places have come or changed at these positions: the catalogue's, or else one owner's."""
    if len(lat) and connection.execute(select(_COPY.place_key).limit(1)).first():
        where: list[ColumnElement[bool]] = [_COPY.same_key.is_(None)]
        if owner is not None:
            where += _COPY.user_key == owner, _COPY.description.is_not(None)
        link(connection, keys_near(connection, place_copies, lat, lon, SAME_ID_M, *where))


def note_privacy(connection: Connection, place_keys: Sequence[int]) -> None:
    """These places have become private or public, which decides whether copies give way."""
    owners = where_in(connection, select(_COPY.user_key).distinct(), _COPY.same_key, place_keys)
    _changed(connection, [row[0] for row in owners])


def link_by_id(connection: Connection, ids: Sequence[str]) -> None:
    """Places have come with these ids, perhaps far from where they were before."""
    waiting = select(_COPY.place_key).join(schema.places, _PLACE.key == _COPY.place_key)
    waiting = waiting.where(_COPY.description.is_not(None))
    if ids and connection.execute(waiting.limit(1)).first():
        link(connection, [row[0] for row in where_in(connection, waiting, _PLACE.file_id, ids)])


def link_large(connection: Connection, ids: Sequence[str]) -> None:
    """Large places have come. A copy from another part of the map may be pinned far away."""
    unlinked = select(_COPY.place_key).join(schema.places, _PLACE.key == _COPY.place_key)
    unlinked = unlinked.where(_COPY.same_key.is_(None))
    if ids and connection.execute(unlinked.limit(1)).first():
        link(connection, [row[0] for row in where_in(connection, unlinked, _PLACE.file_id, ids)])


def link(connection: Connection, keys: Sequence[int]) -> dict[int, int]:
    """Link those that have no link yet, and give the new links.

    An anchor hands over its feedback, and goes.
    """
    own = _copies(connection, keys, _COPY.same_key.is_(None))
    links = [(own[i], key) for i, key in _matches(connection, own).items()]
    for copy, key in links:
        if copy.is_anchor:
            feedback.move(connection, copy.stored.user_key or 0, copy.stored.key, key)
    anchors = [copy.stored.key for copy, _ in links if copy.is_anchor]
    update_in(connection, delete(schema.places).where(places.is_unused()), _PLACE.key, anchors)
    if rows := [{"which": copy.stored.key, "same_key": key} for copy, key in links]:
        connection.execute(update(place_copies).where(_COPY.place_key == bindparam("which")), rows)
    targets = places.with_keys(connection, [key for copy, key in links if copy.is_anchor])
    add(connection, [x for x in targets.values() if x.user_key])
    _changed(connection, {copy.stored.user_key or 0 for copy, _ in links})
    return {copy.stored.key: key for copy, key in links}


def with_feedback(connection: Connection, user_keys: Sequence[int]) -> dict[int, list[Copy]]:
    """By user, those that only a timeline can place: the ones in no list of theirs."""
    is_said_of = exists().where(schema.feedback.c.place_key == _COPY.place_key)
    query, found = select(_COPY.place_key).where(is_said_of), defaultdict(list)
    keys = [row[0] for row in where_in(connection, query, _COPY.user_key, user_keys)]
    for copy in _copies(connection, keys, _PLACE.sources.is_(None)):
        found[copy.stored.user_key or 0].append(copy)
    return found


def set_visited(connection: Connection, user_key: int, links: Mapping[int, int | None]) -> None:
    """For each copy, the place that the user's timeline has in its stead."""
    query = select(*_COPY["place_key", "visited_key"])
    old = where_in(connection, query, _COPY.place_key, list(links))
    if rows := [{"which": key, "visited_key": links[key]} for key, x in old if x != links[key]]:
        connection.execute(update(place_copies).where(_COPY.place_key == bindparam("which")), rows)
        users.mark_removals(connection, user_key)


def todays(connection: Connection, user_key: int) -> dict[int, int]:
    """For each of the user's own places that has given way, the key of the one that it stands for.

    One does not give way to a private place that the user may not see, but to their first listed
    copy of it.
    """
    links, firsts = {}, dict[int, int]()
    for key, visited, same_key, seen_key, listed in _links().rows(connection, user=user_key):
        first = firsts.setdefault(same_key, key) if same_key and listed else key
        if (target := seen_key or visited or first) != key:
            links[key] = target
    for key, target in links.items():
        passed = {key}
        while target in links and target not in passed:
            passed.add(target)
            target = links[target]
        links[key] = target
    return {key: target for key, target in links.items() if key != target}


@cache
def _links() -> Prepared:
    user = bindparam("user", type_=_COPY.user_key.type)
    is_seen = ~_PLACE.private | (_PLACE.user_key == user) | _is_visited_by(user)
    same = select(_PLACE.key).where(_PLACE.key == _COPY.same_key, is_seen).scalar_subquery()
    is_linked = _COPY.same_key.is_not(None) | _COPY.visited_key.is_not(None)
    is_listed = exists().where(_PLACE.key == _COPY.place_key, _PLACE.sources.is_not(None))
    query = select(_COPY.place_key, _COPY.visited_key, _COPY.same_key, same, is_listed)
    return Prepared(query.where(_COPY.user_key == user, is_linked).order_by(_COPY.place_key))


def users_with_links(connection: Connection, user_keys: Sequence[int]) -> set[int]:
    is_linked = _COPY.same_key.is_not(None) | _COPY.visited_key.is_not(None)
    query = select(_COPY.user_key).where(is_linked).distinct()
    return {row[0] for row in where_in(connection, query, _COPY.user_key, user_keys)}


def anchor_ids(connection: Connection, user_key: int) -> dict[int, str]:
    """For each of the user's anchors, the id that its place had."""
    query = select(_PLACE.key, _PLACE.file_id).join(place_copies, _PLACE.key == _COPY.place_key)
    own = _COPY.user_key == user_key, _COPY.description.is_not(None)
    return dict(connection.execute(query.where(*own)).all())


def _is_visited_by(user_key: int | ColumnElement[int]) -> ColumnElement[bool]:
    return exists().where(visits.c.place_key == _PLACE.key, visits.c.user_key == user_key)


def _copies(connection: Connection, keys: Sequence[int], where: ColumnElement[bool]) -> list[Copy]:
    query = select(*_COPY["place_key", "description", "was_shared"], _PLACE.sources.is_not(None))
    query = query.join(schema.places, _PLACE.key == _COPY.place_key).where(where)
    rows = sorted(where_in(connection, query, _COPY.place_key, keys), key=lambda row: row[0])
    stored = places.with_keys(connection, [row[0] for row in rows])
    return [
        Copy(
            stored[key],
            Description.from_json(told) if told else describe_stored(stored[key]),
            bool(told),
            *flags,
        )
        for key, told, *flags in rows
    ]


def _matches(connection: Connection, own: Sequence[Copy]) -> dict[int, int]:
    """By each copy's index, the key of the place that it is."""
    if not own:
        return {}
    lat, lon = zip(*(at for copy in own for at in copy.told.positions), strict=True)
    owners = list({copy.stored.user_key for copy in own})
    is_theirs = _PLACE.user_key.in_(owners) & (_PLACE.sources.is_not(None) | ~places.is_unused())
    near = keys_near(connection, schema.places, lat, lon, SAME_ID_M, places.IS_SHARED | is_theirs)
    ids = [x for copy in own for x in copy.told.ids]
    by_id = places.find(connection, ids).values()
    keys = {*near, *places.shared_among(connection, [x.key for x in by_id])}
    others = places.described(connection, keys)
    query = select(_PLACE.key).where(_PLACE.sources.is_not(None))
    listed = {row[0] for row in where_in(connection, query, _PLACE.key, list(keys))}

    def may_be(copy: Copy, other: StoredPlace) -> bool:
        if other.user_key is None:
            # An anchor that vanished would tell an uploader of a private place.
            if not (copy.is_anchor and other.place.private) or copy.was_shared:
                return True
            been = _PLACE.key == other.key, _is_visited_by(copy.stored.user_key or 0)
            return connection.scalar(select(_PLACE.key).where(*been)) is not None
        if other.user_key != copy.stored.user_key or other.key == copy.stored.key:
            return False
        is_first = other.key < copy.stored.key or not copy.is_listed
        return copy.is_anchor or (other.key in listed and is_first)

    best: dict[int, tuple] = {}
    for i, j in _candidates([copy.told for copy in own], [told for _, told in others]):
        other, told = others[j]
        if (found := match(own[i].told, told)) and may_be(own[i], other):
            rank = other.user_key is not None, found, other.place.private, other.key
            best[i] = min(best.get(i, rank), rank)
    return {i: rank[-1] for i, rank in best.items()}


def _candidates(own: Sequence[Description], others: Sequence[Description]) -> set[tuple[int, int]]:
    by_id = defaultdict(list)
    for j, told in enumerate(others):
        for its_id in told.ids:
            by_id[its_id].append(j)
    pairs = {(i, j) for i, told in enumerate(own) for x in told.ids for j in by_id.get(x, ())}
    by_word = any(told.is_rough for told in (*own, *others))
    return pairs.union(NameIndex(own, by_word).pairs(NameIndex(others, by_word)))


def _changed(connection: Connection, user_keys: Iterable[int]) -> None:
    user_keys = list(user_keys)
    users.mark_removals(connection, *user_keys)
    pending.add_regrouping(connection, users.derived(connection, user_keys))
