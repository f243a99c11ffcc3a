"""A place's id passes to a new tenant. The former one closes, and keeps all that was its own."""

import time
from collections.abc import Mapping, Sequence
from itertools import count

from sqlalchemy import (
    ColumnElement,
    Connection,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from nextstop.core.history.timeline import StoredPlace
from nextstop.core.places.identity import describe, describe_listing, is_new_tenant
from nextstop.core.places.listings import Listing, combined, listing_of
from nextstop.core.places.tenants import former_id, is_former
from nextstop.store import schema, sources
from nextstop.store.history import areas, pending
from nextstop.store.places import corrections, listings, places, private_marks, removals
from nextstop.store.schema import former_tenants, place_listings, recorded_visits, visits
from nextstop.store.sql.bulk import where_in
from nextstop.store.sql.database import revision
from nextstop.store.sql.prepared import Prepared

_FORMER, _PLACE = former_tenants.c, schema.places.c
_ANY_FORMER = Prepared(select(_FORMER.place_key).limit(1))


def follow(
    connection: Connection, offered: Sequence[Listing], stored: Mapping[str, StoredPlace]
) -> bool:
    """Free each id that is offered for another tenant, or give it back to that one. True if any."""
    said = [x for x in offered if x.origin != "log" and x.id in stored]
    said = [
        x for x in said if stored[x.id].user_key is None and not is_former(stored[x.id].place.id)
    ]
    said = [x for x in said if x.values.get("name", "") not in ("", stored[x.id].place.name)]
    told, has_changed = listings.of_places(connection, [stored[x.id].key for x in said]), False
    for listing in said:
        holder, new = stored[listing.id], describe_listing(listing)
        own = [x for x in told.get(holder.key, ()) if x.id == listing.id]
        old = listing._replace(values=combined(own)) if own else listing_of(holder.place, "file")
        if is_new_tenant(describe_listing(old), new):
            earlier = _formers(connection, listing.id)
            back = next((x for x in earlier if not is_new_tenant(describe(x.place), new)), None)
            _hand_over(connection, listing.id, holder, back)
            has_changed = True
    return has_changed


def take_back(connection: Connection) -> list[int]:
    """Return ids to former tenants where no catalogue has the new one. Gives their keys."""
    returned = []
    for place_id in connection.scalars(select(_FORMER.place_id).distinct()).all():
        holder = places.find(connection, [place_id]).get(place_id)
        if holder and (holder.user_key or _lists(connection, holder.key, "catalogues")):
            continue
        listed = (x for x in _formers(connection, place_id) if _lists(connection, x.key, "sources"))
        if back := next(listed, None):
            _hand_over(connection, place_id, holder, back)
            returned.append(back.key)
    return returned


def holds_past_stays() -> ColumnElement[bool]:
    """Whether a place is a former tenant, without which its successor would inherit stays."""
    holder = schema.places.alias()
    is_listed = holder.c.id == _FORMER.place_id, holder.c.sources != sources.NONE
    is_former_tenant = exists().where(_FORMER.place_key == _PLACE.key, *is_listed)
    return is_former_tenant & exists().where(visits.c.place_key == _PLACE.key)


def ids_among(connection: Connection, ids: Sequence[str]) -> set[str]:
    """Those that have changed hands."""
    if not _ANY_FORMER.rows(connection):
        return set()
    return {row[0] for row in where_in(connection, select(_FORMER.place_id), _FORMER.place_id, ids)}


def stored_visits(connection: Connection, place_keys: Sequence[int]) -> dict[tuple, int]:
    """By user, place and time, the former tenant at which such a visit is stored already."""
    found: dict[tuple, int] = {}
    if not _ANY_FORMER.rows(connection):
        return found
    for table in visits, recorded_visits:
        query = select(table.c.user_key, _PLACE.key, table.c.time_s, _FORMER.place_key).where(
            table.c.place_key == _FORMER.place_key, _PLACE.id == _FORMER.place_id
        )
        found |= {tuple(x[:3]): x[3] for x in where_in(connection, query, _PLACE.key, place_keys)}
    return found


def close_own(connection: Connection, stored: StoredPlace) -> None:
    """A user's fetched copy has a new tenant. The old one stays listed if they have been there."""
    is_visited = connection.scalar(select(exists().where(visits.c.place_key == stored.key)))
    kept = sources.text_of([sources.DIRECT]) if is_visited else None
    new_id = _free_id(connection, stored.place.id, int(time.time()))
    _rename(connection, stored, id=new_id, file_id=new_id, closed=True, sources=kept)


def _formers(connection: Connection, place_id: str) -> list[StoredPlace]:
    """The latest first."""
    keys = connection.scalars(select(_FORMER.place_key).where(_FORMER.place_id == place_id))
    return sorted(places.with_keys(connection, keys).values(), key=lambda x: -x.key)


def _lists(connection: Connection, key: int, column: str) -> bool:
    return bool(sources.listed(connection.scalar(select(_PLACE[column]).where(_PLACE.key == key))))


def _hand_over(
    connection: Connection, place_id: str, holder: StoredPlace | None, back: StoredPlace | None
) -> None:
    if holder:
        # One that gives way to an earlier tenant has no past to keep.
        until_s = 0 if back and back.key < holder.key else int(time.time())
        new_id = _free_id(connection, place_id, until_s)
        if not listings.of_places(connection, [holder.key]):  # its row will say that it is closed
            origin, text = connection.execute(
                select(func.coalesce(_PLACE.origin, "file"), _PLACE.sources).where(
                    _PLACE.key == holder.key
                )
            ).one()
            own = listing_of(holder.place, origin, frozenset(sources.listed(text)))
            listings.replace(connection, {holder.key: [own]})
        _relist(connection, holder.key, place_id, f"{new_id}/{place_id}")
        _rename(connection, holder, id=new_id, closed=True)
        connection.execute(insert(former_tenants).values(place_key=holder.key, place_id=place_id))
    if back:
        _relist(connection, back.key, f"{back.place.id}/{place_id}", place_id)
        first = listings.of_places(connection, [back.key])[back.key][0]
        _rename(connection, back, id=first.id)
        connection.execute(delete(former_tenants).where(_FORMER.place_key == back.key))


def _relist(connection: Connection, key: int, old_id: str, new_id: str) -> None:
    own = place_listings.c.place_key == key, place_listings.c.id == old_id
    connection.execute(update(place_listings).where(*own).values(id=new_id))


def _free_id(connection: Connection, place_id: str, until_s: int) -> str:
    choices = (former_id(place_id, time_s) for time_s in count(until_s))
    return next(x for x in choices if not places.keys(connection, [x]))


def _rename(connection: Connection, stored: StoredPlace, **values: object) -> None:
    """Its correction and its privacy go with it."""
    old_id, new_id = stored.place.id, str(values["id"])
    change = update(schema.places).where(_PLACE.key == stored.key)
    connection.execute(change.values(revision=revision(connection), **values))
    if stored.user_key is None:
        said = corrections.of_places(connection, [old_id]).get(old_id, {})
        corrections.put(connection, old_id, {})
        corrections.put(connection, new_id, said)
        private_marks.add(connection, [new_id] * len(private_marks.among(connection, [old_id])))
    removals.note(connection)
    pending.add_regrouping(connection, areas.users_near(connection, [stored.place]))
