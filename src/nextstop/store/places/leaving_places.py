"""Deleting places, after an undo or an erasure, without losing what people have said of them."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, Text, delete, exists, func, select, update

from nextstop.core.places.kinds import is_residential
from nextstop.store import schema, sources
from nextstop.store.accounts import users
from nextstop.store.history import areas, pending
from nextstop.store.places import (
    catalogue,
    copies,
    corrections,
    places,
    private_marks,
    removals,
    tenants,
    vetting,
)
from nextstop.store.sql.bulk import update_in, where_in
from nextstop.store.sql.database import revision

_TABLE, _PLACE = schema.places, schema.places.c
_IS_LEAVING = _PLACE.user_key.is_(None) & _PLACE.sources.is_(None)


def remove_source(connection: Connection, source: str) -> int:
    """The places that only this source brought leave the catalogue or a list. Counts them."""
    has_it = _PLACE.sources.in_(
        [x for x in _all_sources(connection) if source in sources.listed(x)]
    )
    is_last = _PLACE.catalogues == sources.text_of([source])
    uncatalogued = connection.scalars(select(_PLACE.key).where(has_it, is_last)).all()
    for column in "catalogues", "sources":
        sources.take_out(connection, _TABLE, source, has_it, column=column)
    catalogue.settle(connection, tenants.take_back(connection))
    count = _unlist_owned(connection) + _take_out_unowned(connection)
    catalogue.settle_privacy(connection, uncatalogued)
    return count


def _all_sources(connection: Connection) -> Sequence[str]:
    """The distinct texts, found by leaps through their index. Many places share each."""
    found = select(func.min(_PLACE.sources).label("text")).cte(recursive=True)
    following = select(func.min(_PLACE.sources)).where(_PLACE.sources > found.c.text)
    found = found.union_all(select(following.scalar_subquery()).where(found.c.text.is_not(None)))
    return connection.scalars(select(found.c.text).where(found.c.text.is_not(None))).all()


def delete_left(connection: Connection) -> None:
    """Delete the places that have left the catalogue, once no timeline has them."""
    if connection.execute(delete(_TABLE).where(_IS_LEAVING, places.is_unused())).rowcount:
        removals.note(connection)


def remove_private(connection: Connection, place_keys: Sequence[int]) -> None:
    """Delete those of the places that may be someone's own, and that nothing refers to."""
    query = select(*_PLACE["key", "category", "origin"]).where(_PLACE.private, places.is_unused())
    rows = where_in(connection, query, _PLACE.key, place_keys)
    keys = [
        key for key, category, origin in rows if not (category and _is_impersonal(category, origin))
    ]
    said = corrections.of_places(connection)
    for stored in places.with_keys(connection, keys if said else ()).values():
        corrections.put(connection, stored.place.id, {})
    update_in(connection, delete(_TABLE), _PLACE.key, keys)


def _is_impersonal(category: str | None, origin: str | None) -> bool:
    """A refuge that a catalogue lists is private, but it is no one user's."""
    return origin in ("file", "map") and not is_residential(category)


def _unlist_owned(connection: Connection) -> int:
    is_left = _PLACE.user_key.is_not(None) & (_PLACE.sources == sources.NONE)
    left = connection.execute(select(*_PLACE["key", "user_key"]).where(is_left)).all()
    unlinked = copies.unlink_from(connection, is_left)
    connection.execute(update(_TABLE).where(is_left).values(sources=None))
    copies.link(connection, unlinked)
    users.mark_removals(connection, *(owners := {owner for _, owner in left}))
    pending.add_regrouping(connection, owners)
    return len(left)


def _take_out_unowned(connection: Connection) -> int:
    """One that timelines still have stays a while, under an id that no later import can meet."""
    is_unlisted: ColumnElement[bool] = _PLACE.user_key.is_(None) & (_PLACE.sources == sources.NONE)
    is_unlisted &= ~places.is_named_by_evidence() & ~tenants.holds_past_stays()
    if not (
        count := connection.execute(update(_TABLE).where(is_unlisted).values(sources=None)).rowcount
    ):
        return 0
    copies.let_go_of(connection, _IS_LEAVING)
    _let_corrections_wait(connection)
    spots = connection.execute(select(*_PLACE["lat", "lon", "outline"]).where(_IS_LEAVING)).all()
    pending.add_regrouping(connection, areas.users_near_to(connection, *zip(*spots, strict=True)))
    leaving = select(_PLACE.key).where(_IS_LEAVING)
    has_events = connection.scalar(select(exists().where(schema.events.c.place_key.in_(leaving))))
    deleted = connection.scalars(leaving.limit(removals.MOST_LISTED + 1)).all()
    connection.execute(delete(_TABLE).where(_IS_LEAVING, places.is_unused()))
    left = connection.scalars(leaving).all()
    vetting.end(connection, left)
    for table in schema.place_listings, schema.former_tenants:
        update_in(connection, delete(table), table.c.place_key, left)
    hidden = {
        "id": "gone:" + _PLACE.key.cast(Text),
        "private": True,
        "revision": revision(connection),
    }
    connection.execute(update(_TABLE).where(_IS_LEAVING).values(hidden))
    removals.note(connection, None if left or has_events else deleted)
    return count


def _let_corrections_wait(connection: Connection) -> None:
    """Privacy waits with them. Of what may be someone's own place, only a hash of its id stays."""
    is_corrected = exists().where(schema.place_corrections.c.place_id == _PLACE.id)
    query = select(*_PLACE["key", "origin"]).where(_IS_LEAVING, is_corrected | _PLACE.private)
    origins: dict[int, str] = dict(connection.execute(query).all())
    found = places.described(connection, origins)
    ids = [stored.place.id for stored, _ in found]
    said, marked = corrections.of_places(connection, ids), private_marks.among(connection, ids)
    for stored, told in found:
        place_id, values = stored.place.id, dict(said.get(stored.place.id, {}))
        if place_id in marked and not _is_impersonal(stored.place.category, origins[stored.key]):
            corrections.put(connection, place_id, {})
        elif values := values | ({"private": True} if place_id in marked else {}):
            corrections.put_waiting(connection, values, told)
