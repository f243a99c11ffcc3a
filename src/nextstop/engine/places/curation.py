"""What the operator says of places: adding, correcting and withdrawing them, and their language."""

from collections.abc import Callable, Mapping
from typing import Any

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.limits import MAX_NAMES, MAX_TAGS
from nextstop.core.local_time import zone_at
from nextstop.core.places.hours_syntax import is_readable
from nextstop.core.places.kinds import is_residential
from nextstop.core.places.listings import LANGUAGE, Listing, Values, stated, with_listing
from nextstop.core.places.tags import checked_tags, overlaid
from nextstop.core.records.places import (
    LOCAL_NAME,
    PLACE_DETAILS,
    Place,
    PlaceChange,
    PlaceCorrection,
    PlaceLanguage,
    PlacesStored,
)
from nextstop.core.text import web_address
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.places import PlaceOperations
from nextstop.operations.table import Request
from nextstop.store import sources
from nextstop.store.places import catalogue, corrections, duplicates, listings, places, vetting
from nextstop.store.sql.database import Connection

CORRECTABLE = *PLACE_DETAILS, "lat", "lon", "private", "closed", "tags"
RENAMED_PER_TRANSACTION = 5000

STAYS_PRIVATE = "A private place stays private until a correction sets private to false."
IS_RESIDENTIAL = "A place with a residential category is private. Correct its category too."
IS_CORRECTED = "The place has a correction, which holds. Correct it again, or undo the correction."
IS_KEPT = "An empty value keeps the stored one. A correction can clear it."
TOO_MANY_TAGS = f"A place keeps {MAX_TAGS} tags, and a second catalogue only fills gaps."
UNREADABLE_HOURS = (
    "They are stored, but not in OpenStreetMap's syntax, such as 'Mo-Fr 09:00-17:00', "
    "so they count as unknown."
)


@performs(PlaceOperations.add_places)
def add_places(context: Context, caller: Caller, request: Request) -> PlacesStored:
    asked: dict[str, Values] = {}
    merged: dict[str, Listing] = {}
    for fields in checks.mappings("places", request.places):
        for name in sorted({"id", "lat", "lon"} - fields.keys()):
            raise InputError(f"Each place needs {name!r}.", name)
        place_id = checks.identifier("place_id", fields["id"])
        values = _checked({x: value for x, value in fields.items() if x != "id"}, "names")
        private = bool(values.get("private")) or is_residential(values.get("category"))
        said = stated(values | {"tags": overlaid({}, values.get("tags", {}))})
        listing = Listing(place_id, "call", said, private)
        if earlier := merged.get(place_id):
            private |= earlier.private
            listing = with_listing([earlier], listing)[0]._replace(private=private)
        asked[place_id], merged[place_id] = {**asked.get(place_id, {}), **values}, listing
    with context.database.write() as connection:
        secret = duplicates.of_private_places(connection, duplicates.columns_of(merged.values()))
        listed = [x._replace(private=x.private or x.id in secret) for x in merged.values()]
        outcome = catalogue.put(connection, listed, sources.DIRECT)
        found = places.find(connection, list(asked))
        corrected = corrections.of_places(connection, [x.place.id for x in found.values()])
    reasons = {
        x: _not_applied(asked[x], found[x].place, corrected.get(found[x].place.id, {}))
        for x in asked
    }
    not_applied = {x: why for x, why in reasons.items() if why}
    return PlacesStored(outcome.added, outcome.updated, not_applied or None)


@performs(PlaceOperations.correct_place)
def correct_place(context: Context, caller: Caller, request: Request) -> PlaceChange:
    place_id, changes = request.place_id, request.changes
    values, not_applied = _checked(changes), {}
    for name in {"private", "closed"} & {x for x in values if values[x] is None}:
        raise InputError(f"{name} must be true or false.", name)
    with context.database.write() as connection:
        stored, correction = _unowned(connection, place_id)
        old, wants_private = stored.place, values.pop("private", None)
        if tags := {**correction.get("tags", {}), **values.pop("tags", {})}:
            correction["tags"] = checked_tags(tags)
        correction |= values
        category = correction.get("category", old.category)
        private = bool(wants_private) or is_residential(category)
        if wants_private or is_residential(category):
            correction.pop("private", None)
        if wants_private is False and is_residential(category):
            not_applied["private"] = IS_RESIDENTIAL
        elif wants_private is False and (old.private or vetting.among(connection, [stored.key])):
            # With its category, so that no source can make it a home that everyone sees.
            correction |= {"private": False, "category": category}
        if (hours := values.get("opening_hours")) and not is_readable(hours):
            not_applied["opening_hours"] = UNREADABLE_HOURS
        return _corrected(connection, stored, correction, private, not_applied)


@performs(PlaceOperations.undo_place_correction)
def undo_place_correction(context: Context, caller: Caller, request: Request) -> PlaceChange:
    place_id = request.place_id
    with context.database.write() as connection:
        if gone := _amend_waiting(connection, place_id, lambda x: x in ("withdrawn", "private")):
            return gone
        stored, correction = _unowned(connection, place_id)
        private = "private" in correction
        kept = {x: value for x, value in correction.items() if x == "withdrawn"}
        return _corrected(connection, stored, kept, private, {})


@performs(PlaceOperations.withdraw_place)
def withdraw_place(context: Context, caller: Caller, request: Request) -> PlaceChange:
    place_id, withdrawn = request.place_id, request.withdrawn
    with context.database.write() as connection:
        if not withdrawn and (
            gone := _amend_waiting(connection, place_id, lambda x: x != "withdrawn")
        ):
            return gone
        stored, correction = _unowned(connection, place_id)
        correction.pop("withdrawn", None)
        correction |= {"withdrawn": True} if withdrawn else {}
        return _corrected(connection, stored, correction, False, {})


@performs(PlaceOperations.place_corrections)
def list_corrections(context: Context, caller: Caller, request: Request) -> list[PlaceCorrection]:
    with context.database.read() as connection:
        said, waiting = corrections.of_places(connection), corrections.waiting(connection)
        found = places.find(connection, list(said))
    told = [(found[x].place, said[x]) for x in said if x in found and not found[x].user_key]
    told += [(_as_it_was(x), x.values) for x in waiting if x.values != {"private": True}]
    told.sort(key=lambda pair: pair[0].id)
    return [PlaceCorrection(place, sorted(values.keys() - {"zone"})) for place, values in told]


@performs(PlaceOperations._get_place_language)
def get_place_language(context: Context, caller: Caller, request: Request) -> PlaceLanguage:
    with context.database.read() as connection:
        return PlaceLanguage(listings.language(connection))


@performs(PlaceOperations._set_place_language)
def set_place_language(context: Context, caller: Caller, request: Request) -> PlaceLanguage:
    """If it is interrupted, calling it again finishes."""
    language = request.language
    code = None if language in (None, LOCAL_NAME) else _language("language", language)
    with context.database.write() as connection:
        listings.set_language(connection, code)
    after: int | None = 0
    total = 0
    while after is not None:
        with context.database.write() as connection:
            renamed, after = catalogue.rename(connection, after, RENAMED_PER_TRANSACTION)
        total += renamed
    mining.mine_due(context)  # areas are named after places
    return PlaceLanguage(code, total)


def _checked(fields: Mapping[str, Any], *more: str) -> dict[str, Any]:
    """Empty text becomes None, and a position gains its zone."""
    values = dict(fields)
    for name in sorted(values.keys() - {*CORRECTABLE, *more}):
        raise InputError(f"A place has no {name!r}. It has {', '.join(CORRECTABLE)}.", name)
    for name in values.keys() & PLACE_DETAILS:
        values[name] = None if values[name] in (None, "") else checks.text(name, values[name])
    for name in values.keys() & {"private", "closed"}:
        if values[name] not in (None, True, False):
            raise InputError(f"{name} must be true or false.", name)
        values[name] = None if values[name] is None else bool(values[name])
    if values.get("website"):
        values["website"] = web_address(values["website"])
        if values["website"] is None:
            raise InputError("website must be an http or https address.", "website")
    if (names := values.pop("names", None)) is not None:
        if not isinstance(names, Mapping) or len(names) > MAX_NAMES:
            raise InputError(f"names must map at most {MAX_NAMES} languages to names.", "names")
        values["names"] = {
            _language("names", code): checks.text("names", x) for code, x in names.items() if x
        }
    if (tags := values.pop("tags", None)) is not None:
        values["tags"] = checked_tags(tags)
    if "lat" in values or "lon" in values:
        at: Any = values.get("lat"), values.get("lon")
        lat, lon = checks.position("lat, lon", at)
        values |= {"lat": lat, "lon": lon, "zone": zone_at(lat, lon)}
    return values


def _language(name: str, value: object) -> str:
    code = checks.text(name, value).lower().replace("_", "-")
    if not LANGUAGE.fullmatch(code):
        raise InputError(f"{name} takes the code of a language, such as en or pt-BR.", name)
    return code


def _not_applied(asked: Values, place: Place, correction: Values) -> dict[str, str]:
    reasons = {}
    for name in CORRECTABLE:
        if name not in asked or name in ("private", "tags") or asked[name] == getattr(place, name):
            continue
        if asked[name] is not None and name in correction:
            reasons[name] = IS_CORRECTED
        elif asked[name] is None and name in PLACE_DETAILS:
            reasons[name] = IS_KEPT
    for key, value in asked.get("tags", {}).items():
        if value != place.tags.get(key):
            why = IS_CORRECTED if key in correction.get("tags", {}) else TOO_MANY_TAGS
            reasons[f"tags.{key}"] = IS_KEPT if value is None else why
    is_home = is_residential(asked.get("category"))
    # A category that is no home's is how people try to take back one that was.
    seems_public = asked.get("category") and not is_home and asked.get("private") is None
    if place.private and (seems_public or asked.get("private") is False):
        reasons["private"] = IS_RESIDENTIAL if is_residential(place.category) else STAYS_PRIVATE
    elif not place.private and (is_home or asked.get("private")):
        reasons["private"] = IS_CORRECTED
    if (hours := asked.get("opening_hours")) and not is_readable(hours):
        reasons.setdefault("opening_hours", UNREADABLE_HOURS)
    return reasons


def _unowned(connection: Connection, place_id: str) -> tuple[StoredPlace, dict[str, Any]]:
    """The place, and its correction so far."""
    if (stored := places.find(connection, [place_id]).get(place_id)) is None:
        raise NotFoundError(f"There is no place {place_id!r}.", "place_id")
    if stored.user_key is not None or places.is_made_up(stored.place.id):
        raise InputError(f"{place_id!r} is a user's own place, not the catalogue's.", "place_id")
    own_id = stored.place.id
    return stored, dict(corrections.of_places(connection, [own_id]).get(own_id, {}))


def _as_it_was(waiting: corrections.Waiting) -> Place:
    told, (lat, lon) = waiting.told, waiting.told.positions[0]
    values: dict[str, Any] = {
        "name": next(iter(told.names), None),
        "category": told.category,
        "private": False,
    }
    values |= {"lat": lat, "lon": lon, "zone": zone_at(lat, lon), **waiting.values}
    values["tags"] = overlaid({}, values.get("tags", {}))
    return Place(id=told.ids[0], **values)


def _amend_waiting(
    connection: Connection, place_id: str, keeps: Callable[[str], bool]
) -> PlaceChange | None:
    """Take back some of what was said of a place that is gone. None if no such place waits."""
    if places.find(connection, [place_id]):
        return None
    for each in corrections.waiting(connection):
        if place_id in each.told.ids:
            kept = {x: value for x, value in each.values.items() if keeps(x)}
            if kept.get("private") is False and "category" not in kept:
                kept["private"] = True  # it was public only by this correction
            corrections.put(connection, each.key, kept, each.told)
            changed = sorted(each.values.keys() - kept.keys() - {"zone"})
            return PlaceChange(_as_it_was(each._replace(values=kept)), changed, {})
    return None


def _corrected(
    connection: Connection,
    stored: StoredPlace,
    correction: Values,
    private: bool,
    not_applied: dict[str, str],
) -> PlaceChange:
    catalogue.correct(connection, stored, correction, private)
    old, new = stored.place, places.with_keys(connection, [stored.key])[stored.key].place
    changed = [x for x in (*CORRECTABLE, "withdrawn") if getattr(old, x) != getattr(new, x)]
    return PlaceChange(new, changed, not_applied)
