"""Changing the places that nobody owns: by a source, by its removal, or by the operator."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, repeat
from operator import or_
from typing import Any, NamedTuple, TypeGuard

from sqlalchemy import Connection, bindparam, exists, func, select, update

from nextstop.core.geo import apart_m
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.places.identity import describe_listing
from nextstop.core.places.kinds import is_residential
from nextstop.core.places.listings import (
    Listing,
    Origin,
    Values,
    listing_of,
    place_from,
    with_listing,
)
from nextstop.core.places.tenants import is_former
from nextstop.core.records.places import FURTHER_DETAILS, Place
from nextstop.store import schema, sources
from nextstop.store.accounts import users
from nextstop.store.history import areas, pending
from nextstop.store.places import (
    copies,
    corrections,
    listings,
    places,
    private_marks,
    removals,
    tenants,
    vetting,
)
from nextstop.store.places.duplicates import described
from nextstop.store.sql.bulk import insert_new, where_in
from nextstop.store.sql.database import revision

_TABLE = schema.places
_COLUMNS = [*places.COLUMNS, "origin", "catalogues"]
SAME_HOME_M = 300
_PLAIN_VALUES = "lat", "lon", "zone", "name", "category", *FURTHER_DETAILS, "tags", "outline"
# Its third column says whether the row is the whole story of a place that nobody calls private.
_PLAIN = select(
    *_TABLE.c["id", "key"],
    _TABLE.c.user_key.is_(None)
    & _TABLE.c.names.is_(None)
    & ~_TABLE.c.closed
    & (~_TABLE.c.private | vetting.applies_to(_TABLE.c.key))
    & ~exists().where(schema.place_listings.c.place_key == _TABLE.c.key),
    vetting.applies_to(_TABLE.c.key),
    *_TABLE.c[_PLAIN_VALUES],
)


class Outcome(NamedTuple):
    added: int = 0
    updated: int = 0
    merged: int = 0  # into a place that has another id
    ignored: int = 0  # closures of places that are not stored


@dataclass
class _Entry:
    """A stored place, and what it is to follow from."""

    stored: StoredPlace
    listings: list[Listing]
    stored_listings: list[Listing]  # empty if its row holds the only one
    correction: Values
    private: bool  # by anyone's word
    is_in_catalogue: bool
    is_vetted: bool


def put(
    connection: Connection,
    offered: Sequence[Listing],
    source: str,
    same_as: Mapping[str, str] = {},
) -> Outcome:
    """Store listings with distinct ids, and mark the timelines that they bear on.

    `same_as` gives, for a new id, that of a place which is the same: stored, or also offered.
    """
    firsts, twins = ([x for x in offered if (x.id in same_as) == is_twin] for is_twin in (0, 1))
    outcomes = [_put(connection, part, source, same_as) for part in (firsts, twins) if part]
    return Outcome(*map(sum, zip(*outcomes, strict=True)))


def _put(
    connection: Connection, offered: Sequence[Listing], source: str, same_as: Mapping[str, str]
) -> Outcome:
    ids, its = [x.id for x in offered], frozenset([source])
    stored = places.find(connection, ids)
    if tenants.follow(connection, offered, stored):
        stored = places.find(connection, ids)
    said = _corrections_for(connection, [x for x in offered if not _is_unowned(stored.get(x.id))])
    marked = private_marks.among(connection, (x.id for x in offered if not x.private))
    twins = places.find(connection, [same_as[x] for x in ids if x in same_as])
    new, known, owned, merged, ignored = [], [], [], 0, 0
    for listing in offered:
        listing = listing._replace(private=listing.private or listing.id in marked, sources=its)
        found = stored.get(listing.id)
        if listing.is_only_a_closure and not _is_unowned(found):
            ignored += 1
            continue
        if found and found.user_key is not None:
            if listing.origin != "log" and places.is_made_up(listing.id):
                owned.append((found, listing))
                continue
            _give_up_id(connection, found)
            listing = listing._replace(private=listing.private or _is_home(found.place, listing))
            found = None
        if not found and _is_unowned(twin := twins.get(same_as.get(listing.id, ""))):
            found, merged = twin, merged + 1
        if found:
            known.append((found, listing))
        else:
            new.append(listing)

    _add(connection, new, said)
    entries = _entries(connection, [found for found, _ in known])
    for found, listing in known:
        entry, before = entries[found.key], entries[found.key].correction
        entry.listings = with_listing(entry.listings, listing)
        entry.private |= listing.private
        entry.is_in_catalogue |= listing.origin != "log"
        entry.correction = {**said.get(listing.id, {}), **before}
        if _asks_for_privacy(listing):
            entry.correction.pop("private", None)
        if entry.correction != before:
            corrections.put(connection, found.place.id, entry.correction)
    updated = _save(connection, list(entries.values())) + _update_owned(connection, owned)
    places.add_source(connection, list(entries), source, offered[0].origin != "log")
    return Outcome(len(new), updated, merged, ignored)


def _is_unowned(stored: StoredPlace | None) -> TypeGuard[StoredPlace]:
    return stored is not None and stored.user_key is None


def _corrections_for(connection: Connection, new: Sequence[Listing]) -> dict[str, Values]:
    """Take up what the operator said of these places before they were gone."""
    new = [x for x in new if not x.is_only_a_closure]
    said = corrections.of_places(connection, [x.id for x in new])
    waiting = corrections.waiting(connection) if new else []
    for place_id, each in corrections.waiting_for(waiting, map(describe_listing, new)).items():
        said[place_id] = values = dict(each.values)
        if values.get("private"):
            private_marks.add(connection, [place_id])
            del values["private"]
        corrections.put(connection, each.key, {})
    for place_id in said:
        corrections.put(connection, place_id, {})  # its place may turn out to have another id
    return said


def put_plain(
    connection: Connection,
    offered: Mapping[str, Sequence[Any]],
    origin: Origin,
    source: str,
    same_as: Container[str],
) -> tuple[int, list[int]]:
    """Do as `put` does for the places that need no merging, which in a large file is nearly all.

    They are those that are new, and those of which nothing new is said. `offered` has a column for
    `id`, `private` and each of `STATED`. Returns how many are new, and the rows left for `put`.
    """
    ids = offered["id"]
    stored = {row[0]: row for row in where_in(connection, _PLAIN, _TABLE.c.id, ids)}
    special = {*listings.place_keys(connection, ids), *corrections.of_places(connection, ids)}
    special |= private_marks.among(connection, stored) | tenants.ids_among(connection, ids)
    if waiting := corrections.waiting(connection):
        special.update(corrections.waiting_for(waiting, described(offered, range(len(ids)))))
    new, repeated, left, can_add = [], [], [], True
    values = zip(*(offered[name] for name in _PLAIN_VALUES), strict=True)
    flags = zip(ids, offered["private"], offered["closed"], offered["names"], values, strict=True)
    for index, (place_id, private, closed, names, said) in enumerate(flags):
        is_plain = not (names or place_id in special)
        if place_id in same_as:
            left.append(index)
        elif (found := stored.get(place_id)) is None:
            new.append(index)
            can_add &= is_plain and (origin != "map" or said[3:5] != (None, None))
        elif (
            is_plain
            and found[2]
            and not (private or closed or (found[3] and origin != "log"))
            and _repeats(said, found[4:], origin)
        ):
            repeated.append(found[1])
        else:
            left.append(index)
    places.add_source(connection, repeated, source, origin != "log")
    if not can_add:  # then `put` adds them all, so that their keys are in the order of the file
        return 0, sorted(left + new)
    _add_plain(connection, {x: [offered[x][i] for i in new] for x in offered}, origin, source)
    return len(new), left


def _repeats(said: tuple, stored: tuple, origin: Origin) -> bool:
    """A log only fills gaps."""
    if said == stored:
        return True
    return origin == "log" and all(
        a is None or b is not None for a, b in zip(said, stored, strict=True)
    )


def _add_plain(
    connection: Connection, new: Mapping[str, Sequence[Any]], origin: Origin, source: str
) -> None:
    ids = new["id"]
    marked = private_marks.among(connection, ids)
    private = [flag or x in marked for x, flag in zip(ids, new["private"], strict=True)]
    columns: dict[str, Iterable[Any]] = {
        name: new[name] for name in _PLAIN_VALUES if new[name].count(None) < len(ids)
    }
    pairs = zip(private, new["category"], strict=True)
    is_vetted = [origin == "log" and not flag and vetting.is_needed(x) for flag, x in pairs]
    columns |= {"id": ids, "private": map(or_, private, is_vetted)}
    columns["closed"] = map(bool, new["closed"])
    same: dict[str, Any] = {"withdrawn": False, "revision": revision(connection), "origin": origin}
    same |= dict.fromkeys(
        ("sources", "catalogues")[: 1 + (origin != "log")], sources.text_of([source])
    )
    columns |= {x: repeat(y) for x, y in same.items()}
    insert_new(connection, _TABLE, list(columns), list(zip(*columns.values(), strict=False)))
    private_marks.add(connection, compress(ids, private))
    vetting.begin(connection, places.keys(connection, list(compress(ids, is_vetted))).values())
    _announce(connection, ids, new["lat"], new["lon"], new["outline"])


def _announce(
    connection: Connection,
    ids: Sequence[str],
    lat: Sequence[float],
    lon: Sequence[float],
    outlines: Sequence[str | None],
) -> None:
    """Let timelines, users' copies and waiting feedback follow new places."""
    pending.add_regrouping(connection, areas.users_near_to(connection, lat, lon, outlines))
    copies.link_by_id(connection, ids)
    copies.link_large(connection, list(compress(ids, outlines)))
    copies.link_near(connection, lat, lon)


def correct(connection: Connection, stored: StoredPlace, correction: Values, private: bool) -> None:
    """Replace an unowned place's correction. Only one with `private: False` can make it public."""
    entry = _entries(connection, [stored])[stored.key]
    entry.correction, entry.private = correction, entry.private or private
    corrections.put(connection, stored.place.id, correction)
    if correction.get("private") is False:
        for place_id in {stored.place.id, *(x.id for x in entry.listings)}:
            private_marks.remove(connection, place_id)
    _save(connection, [entry])


def remove_source(connection: Connection, source: str, most: int) -> tuple[int, bool]:
    """Take back what the source said of so many places that others list.

    Gives how many changed, and whether all is done.
    """
    keys = listings.places_of_source(connection, source)
    entries = _entries(connection, list(places.with_keys(connection, keys[:most]).values()))
    for entry in entries.values():
        before = [x._replace(sources=x.sources - {source}) for x in entry.listings]
        # With none left, the place stays as it is for as long as visits name it.
        entry.listings = [x for x in before if x.sources] or before
        if {x.id for x in before} - {x.id for x in entry.listings} - {entry.stored.place.id}:
            removals.note(connection)
    return _save(connection, list(entries.values())), len(keys) <= most


def settle(connection: Connection, keys: Sequence[int]) -> None:
    """Let the places follow from what is stored of them, which has changed behind their rows."""
    for start in range(0, len(keys), 20_000):
        stored = places.with_keys(connection, keys[start : start + 20_000])
        _save(connection, list(_entries(connection, list(stored.values())).values()))


def vouch_for(connection: Connection, ids: Sequence[str], source: str) -> None:
    """Count a log as a catalogue of these places."""
    keys = list(places.keys(connection, ids).values())
    places.add_source(connection, keys, source, is_catalogue=True)
    settle(connection, sorted(vetting.among(connection, keys)))


def settle_privacy(connection: Connection, keys: Sequence[int] | None = None) -> None:
    """Of these or of all, vet just the places that no catalogue lists and that need it."""
    columns = select(*_TABLE.c["key", "category", "private"], vetting.applies_to(_TABLE.c.key))
    unlisted = func.coalesce(_TABLE.c.catalogues, sources.NONE) == sources.NONE
    query = columns.where(places.IS_SHARED, unlisted)
    found = (
        connection.execute(query)
        if keys is None
        else where_in(connection, query, _TABLE.c.key, keys)
    )
    rows = map(tuple, found)
    settle(
        connection,
        [
            key
            for key, category, private, is_vetted in rows
            if (
                not vetting.is_needed(category)
                if is_vetted
                else vetting.is_needed(category) and not private
            )
        ],
    )


def rename(connection: Connection, after_key: int, most: int) -> tuple[int, int | None]:
    """Put so many names in the language. Gives how many changed, and the key to go on after."""
    query = select(_TABLE.c.key).where(_TABLE.c.key > after_key, _TABLE.c.names.is_not(None))
    keys = connection.scalars(query.order_by(_TABLE.c.key).limit(most)).all()
    entries = _entries(connection, list(places.with_keys(connection, keys).values()))
    return _save(connection, list(entries.values())), keys[-1] if len(keys) == most else None


def _add(connection: Connection, new: Sequence[Listing], said: Mapping[str, Values]) -> None:
    now, language, rows = revision(connection), listings.language(connection), []
    marked, vetted = [], []
    for listing in new:
        correction, is_in_catalogue = said.get(listing.id, {}), listing.origin != "log"
        place = place_from(listing.id, [listing], listing.private, correction, language)
        marked += [place.id] * place.private
        if _needs_vetting(place, correction, is_in_catalogue):
            place = replace(place, private=True)
            vetted.append(place.id)
        text = sources.text_of(listing.sources)
        further = now, None, None, text, listing.origin, text if is_in_catalogue else None
        rows.append((*places.row_of(place).values(), *further))
    insert_new(connection, _TABLE, _COLUMNS, rows)
    keys = places.keys(connection, [x.id for x in new if said.get(x.id)])
    listings.replace(connection, {keys[x.id]: [x] for x in new if x.id in keys})
    for place_id in keys:
        corrections.put(connection, place_id, said[place_id])
    private_marks.add(connection, marked)
    vetting.begin(connection, places.keys(connection, vetted).values())
    lat, lon = ([x.values[axis] for x in new] for axis in ("lat", "lon"))
    _announce(connection, [x.id for x in new], lat, lon, [x.values.get("outline") for x in new])


def _needs_vetting(place: Place, correction: Values, is_in_catalogue: bool) -> bool:
    is_settled = is_in_catalogue or place.private or "private" in correction
    return not is_settled and vetting.is_needed(place.category)


def _entries(connection: Connection, stored: Sequence[StoredPlace]) -> dict[int, _Entry]:
    by_key = {x.key: x for x in stored}
    told = listings.of_places(connection, list(by_key))
    vetted = vetting.among(connection, list(by_key))
    # A correction can outlast its place, whose id a user's own place may have taken since.
    unowned = [x.place.id for x in stored if x.user_key is None]
    said = corrections.of_places(connection, unowned)
    marked = private_marks.among(connection, unowned)
    query, entries = select(*_TABLE.c["key", "origin", "sources", "catalogues"]), {}
    for key, origin, text, catalogues in where_in(connection, query, _TABLE.c.key, list(by_key)):
        place, own = by_key[key].place, told.get(key, [])
        first = own or [listing_of(place, origin or "file", frozenset(sources.listed(text)))]
        private = place.id in marked or by_key[key].user_key is not None or text is None
        flags = private, bool(sources.listed(catalogues)), key in vetted
        entries[key] = _Entry(by_key[key], first, own, said.get(place.id, {}), *flags)
    return entries


def _save(connection: Connection, entries: Sequence[_Entry]) -> int:
    """Store what the places follow from and what follows. Counts the places that changed."""
    language, changed, relisted, origins = listings.language(connection), [], {}, []
    with_new_ids, private, vetted = [], set[str](), set()
    for entry in entries:
        key, old, own = entry.stored.key, entry.stored.place, entry.listings
        place = place_from(old.id, own, entry.private, entry.correction, language)
        if place.private and entry.stored.user_key is None:
            private |= {place.id, *(x.id for x in own)}
        if _needs_vetting(place, entry.correction, entry.is_in_catalogue):
            place = replace(place, private=old.private or not entry.is_vetted)
            vetted.add(key)
        if is_former(old.id):
            place = replace(place, closed=True)
        fits_row = len(own) == 1 and own[0].id == old.id and not entry.correction
        if (rows := [] if fits_row else own) != entry.stored_listings:
            relisted[key] = rows
            origins.append({"which": key, "origin": own[0].origin})
        if place != old:
            changed.append((entry.stored, place))
        elif {x.id for x in own} - {x.id for x in entry.stored_listings} - {old.id}:
            with_new_ids.append((key, place))  # so that readers learn of them
    listings.replace(connection, relisted)
    if origins:
        connection.execute(update(_TABLE).where(_TABLE.c.key == bindparam("which")), origins)
    places.update_all(connection, with_new_ids)
    private_marks.add(connection, private)
    vetting.end(
        connection, [x.stored.key for x in entries if x.is_vetted and x.stored.key not in vetted]
    )
    vetting.begin(connection, vetted)
    count = _change(connection, changed)
    told = [place for _, place in (*changed, *with_new_ids)]
    copies.link_near(connection, [x.lat for x in told], [x.lon for x in told])
    return count


def _update_owned(connection: Connection, offered: Sequence[tuple[StoredPlace, Listing]]) -> int:
    changed = []
    for stored, listing in offered:
        both = [listing_of(stored.place, "file"), listing]
        place = place_from(stored.place.id, both, True, {}, listings.language(connection))
        changed += [(stored, place)] if place != stored.place else []
    return _change(connection, changed)


def _change(connection: Connection, changed: Sequence[tuple[StoredPlace, Place]]) -> int:
    places.update_all(connection, [(stored.key, place) for stored, place in changed])
    moved = [(old, new) for old, new in changed if _for_timelines(old.place) != _for_timelines(new)]
    touched = [place for old, new in moved for place in (old.place, new)]
    pending.add_regrouping(connection, areas.users_near(connection, touched))
    copies.note_privacy(
        connection, [old.key for old, new in moved if old.place.private != new.private]
    )
    for table in schema.recorded_visits, schema.edits:
        naming = select(table.c.user_key).distinct()
        for (key,) in where_in(connection, naming, table.c.place_key, [x.key for x, _ in moved]):
            pending.add_evidence(connection, key, [pending.ALL_TIME_S])
    return len(changed)


def _for_timelines(place: Place) -> tuple:
    return (
        place.lat,
        place.lon,
        place.name,
        place.names,
        place.category,
        place.private,
        place.outline,
    )


def _asks_for_privacy(listing: Listing) -> bool:
    """In so many words, and not by repeating the category that was corrected."""
    is_marked = listing.private and not is_residential(listing.values.get("category"))
    return listing.origin == "call" and is_marked


def _is_home(owned: Place, listing: Listing) -> bool:
    at = listing.values["lat"], listing.values["lon"]
    return is_residential(owned.category) and apart_m((owned.lat, owned.lon), at) <= SAME_HOME_M


def _give_up_id(connection: Connection, owned: StoredPlace) -> None:
    """A catalogue's id is everyone's, so an owned place that has it takes another."""
    user = users.id_of(connection, owned.user_key or 0)
    choices = places.own_id(user, owned.place.id), places.own_id(user, owned.place.id, owned.key)
    free = next(choice for choice in choices if not places.keys(connection, [choice]))
    connection.execute(update(_TABLE).where(_TABLE.c.key == owned.key).values(id=free))
    removals.note(connection)
    pending.add_regrouping(connection, [owned.user_key or 0])
