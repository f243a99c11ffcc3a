"""Reading and writing places. One with an owner is seen and used by that user alone."""

import dataclasses
import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, delete, exists, func, select, update

from nextstop.core.fields import names_of, values_of
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.places.identity import Description, describe_stored
from nextstop.core.places.listings import in_language, local_name
from nextstop.core.places.tags import overlaid, tags_as_json
from nextstop.core.records.places import FURTHER_DETAILS, Place
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.places import listings
from nextstop.store.schema import (
    edits,
    events,
    feedback,
    place_copies,
    places,
    recorded_visits,
    state,
    visits,
)
from nextstop.store.sql.bulk import insert_new, update_in, where_in
from nextstop.store.sql.database import revision
from nextstop.store.sql.prepared import PreparedIn

FIELDS = names_of(Place)
KEY_AND_PLACE = select(places.c.key, *places.c[FIELDS])
_STORED = KEY_AND_PLACE.add_columns(places.c.user_key, places.c.file_id)
_WITH_IDS, _WITH_KEYS = PreparedIn(_STORED, places.c.id), PreparedIn(_STORED, places.c.key)
COLUMNS = [*FIELDS, "revision", "user_key", "file_id", "sources"]
IS_SHARED = places.c.user_key.is_(None) & places.c.sources.is_not(None)
# Ids that nextstop makes up for owned places. Whoever gives one means that very place.
_MADE_UP = re.compile(r"(area:|own:|own-spot:|g-|u-)[0-9a-f]{12}")


def place_of(values: Sequence[Any]) -> Place:
    """From the columns in `FIELDS`."""
    fields = dict(zip(FIELDS, values, strict=True))
    fields |= {x: json.loads(fields[x]) if fields[x] else {} for x in ("names", "tags")}
    return Place(**fields)


def row_of(place: Place) -> dict[str, Any]:
    """The columns in `FIELDS`."""
    names = json.dumps(place.names, ensure_ascii=False) if place.names else None
    return values_of(place) | {"names": names, "tags": tags_as_json(place.tags)}


def is_made_up(place_id: str) -> bool:
    return bool(_MADE_UP.match(place_id))


def own_id(user: str, *file_id: object) -> str:
    """An id that can neither claim nor reach anyone else's place."""
    return "own:" + hashlib.sha256(json.dumps([user, *file_id]).encode()).hexdigest()[:20]


def find(connection: Connection, ids: Sequence[str]) -> dict[str, StoredPlace]:
    """Whoever's they are. A place that two catalogues list is found by either's id."""
    found = _with_first_ids(connection, ids)
    aliases = listings.place_keys(connection, [x for x in ids if x not in found])
    stored = with_keys(connection, aliases.values())
    return found | {alias: stored[key] for alias, key in aliases.items() if key in stored}


def _with_first_ids(connection: Connection, ids: Sequence[str]) -> dict[str, StoredPlace]:
    return {row[1]: _stored(row) for row in _WITH_IDS.rows(connection, ids)}


def with_keys(connection: Connection, keys: Iterable[int]) -> dict[int, StoredPlace]:
    return {row[0]: _stored(row) for row in _WITH_KEYS.rows(connection, list(keys))}


def described(connection: Connection, keys: Iterable[int]) -> list[tuple[StoredPlace, Description]]:
    """In the order of their keys."""
    stored = with_keys(connection, keys)
    told = listings.of_places(connection, list(stored))
    return [(stored[x], describe_stored(stored[x], told.get(x, ()))) for x in sorted(stored)]


def shared_among(connection: Connection, keys: Sequence[int]) -> list[int]:
    return [
        x[0]
        for x in where_in(connection, select(places.c.key).where(IS_SHARED), places.c.key, keys)
    ]


def usable(
    connection: Connection, ids: Sequence[str], user: str, sees_private: bool
) -> dict[str, StoredPlace]:
    """The places that these ids mean for the user, whose own come first.

    Unless the operator asks, an unowned private place is found only if the user has been there.
    """
    user_key, aliases = users.key_of(connection, user), {own_id(user, x): x for x in ids}
    stored = find(connection, ids) | _with_first_ids(connection, list(aliases))
    found = {x: stored[x] for x in ids if x in stored and stored[x].user_key in (None, user_key)}
    if secret := [p.key for p in found.values() if p.user_key is None and p.place.private]:
        been = select(visits.c.place_key).where(visits.c.user_key == user_key).distinct()
        seen = {row[0] for row in where_in(connection, been, visits.c.place_key, secret)}
        unseen = set() if sees_private else set(secret) - seen
        found = {x: place for x, place in found.items() if place.key not in unseen}
    own = {x: stored[alias] for alias, x in aliases.items() if alias in stored}
    return found | {x: place for x, place in own.items() if user_key and place.user_key == user_key}


def public_keys(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """Of those that are a public place's first id."""
    query = select(places.c.id, places.c.key).where(~places.c.private)
    return {row[0]: row[1] for row in where_in(connection, query, places.c.id, ids)}


def listed_by(connection: Connection, user_key: int) -> list[StoredPlace]:
    """The places that came in the user's own lists of places."""
    query = _STORED.where(places.c.user_key == user_key, places.c.sources.is_not(None))
    return list(map(_stored, connection.execute(query)))


def keys(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    rows = where_in(connection, select(places.c.id, places.c.key), places.c.id, ids)
    found = {row[0]: row[1] for row in rows}
    return found | listings.place_keys(connection, [x for x in ids if x not in found])


def public_changed_since(connection: Connection, since: int) -> bool:
    changed = exists().where(places.c.revision > since, places.c.user_key.is_(None))
    return bool(connection.scalar(select(changed | (state.c.places_removed > since))))


def last_removal(connection: Connection) -> int:
    """The latest revision at which a place that nobody owns may have gone, or lost an id."""
    return int(max(connection.execute(select(state.c.places_removed, state.c.erased)).one()))


def last_change(connection: Connection) -> int:
    """The revision at which any place was last added or changed."""
    return int(connection.scalar(select(func.max(places.c.revision))) or 0)


def put_owned(connection: Connection, user_key: int, offered: Iterable[tuple[Place, str]]) -> int:
    """Store private places, each with the id that its file gave it. Counts the new ones."""
    return _insert_owned(connection, [(user_key, *each) for each in offered])


def _insert_owned(connection: Connection, offered: Sequence[tuple[int, Place, str]]) -> int:
    if not offered:
        return 0
    now, language = revision(connection), listings.language(connection)
    rows = [
        (*row_of(in_language(place, language)).values(), now, user_key, file_id, None)
        for user_key, place, file_id in offered
    ]
    return insert_new(connection, places, COLUMNS, rows)


def update_listed(connection: Connection, told: Iterable[tuple[StoredPlace, Place]]) -> None:
    """Give owned places what a newer list says of them, beyond what tells one from another."""
    changed, language = {}, listings.language(connection)
    for stored, place in told:
        old = stored.place
        details = {x: getattr(place, x) or getattr(old, x) for x in (*FURTHER_DETAILS, "outline")}
        details["tags"] = overlaid(old.tags, place.tags)
        new = dataclasses.replace(old, closed=place.closed, **details)
        if place.names and local_name(place) == local_name(old):
            new = in_language(dataclasses.replace(new, names=place.names), language)
        if stored.user_key is not None and new != old:
            changed[stored.key] = new
    update_all(connection, list(changed.items()))


def put_stand_ins(connection: Connection, offered: Mapping[Place, int]) -> dict[str, int]:
    """Given each one's owner, returns their keys."""
    stored = find(connection, [place.id for place in offered])
    new = [place for place in offered if place.id not in stored]
    _insert_owned(connection, [(offered[place], place, place.id) for place in new])
    moved = (p for p in offered if p.id in stored and stored[p.id].place != p)
    update_all(connection, [(stored[place.id].key, place) for place in moved])
    return {x: found.key for x, found in stored.items()} | keys(connection, [p.id for p in new])


def add_source(
    connection: Connection, place_keys: Sequence[int], source: str, is_catalogue: bool = False
) -> None:
    for column in ("sources", "catalogues")[: 1 + is_catalogue]:
        query = update(places).values({column: sources.with_source(places, source, column)})
        query = query.where(sources.lacks(places, source, column))
        update_in(connection, query, places.c.key, place_keys)


def remove_unused(connection: Connection, user_key: int, only: Iterable[int] | None = None) -> int:
    """Delete the user's own places that nothing lists or refers to, and count them."""
    unused = places.c.user_key == user_key, places.c.sources.is_(None), is_unused(), ~has_feedback()
    query = delete(places).where(*unused)
    if only is not None:
        query = query.where(places.c.key.in_(list(only)))
    return connection.execute(query).rowcount


def has_feedback() -> ColumnElement[bool]:
    """Events keep only an anchor, since a stop that the user has deleted must go."""
    is_anchor = exists().where(
        place_copies.c.place_key == places.c.key, place_copies.c.description.is_not(None)
    )
    has_events = exists().where(events.c.place_key == places.c.key)
    return exists().where(feedback.c.place_key == places.c.key) | (is_anchor & has_events)


def is_named_by_evidence() -> ColumnElement[bool]:
    check_in = exists().where(visits.c.place_key == places.c.key, visits.c.sources.is_not(None))
    recorded = exists().where(recorded_visits.c.place_key == places.c.key)
    return check_in | recorded | exists().where(edits.c.place_key == places.c.key)


def is_unused() -> ColumnElement[bool]:
    return ~(is_named_by_evidence() | exists().where(visits.c.place_key == places.c.key))


def update_all(connection: Connection, changed: Sequence[tuple[int, Place]]) -> None:
    if changed:
        now = revision(connection)
        rows = [{**row_of(place), "revision": now, "which": key} for key, place in changed]
        connection.execute(update(places).where(places.c.key == bindparam("which")), rows)


def _stored(row: Sequence[Any]) -> StoredPlace:
    return StoredPlace(row[0], place_of(row[1:-2]), *row[-2:])
