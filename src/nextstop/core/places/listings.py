"""A place with no owner follows from what each source says of it, and the operator's correction."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from nextstop.core.places.outlines import outside_m
from nextstop.core.places.tags import overlaid
from nextstop.core.places.twins import ACCESS, ANY_SIGHT, is_barred, shared_by
from nextstop.core.records.places import LOCAL_NAME, PLACE_DETAILS, Place

# A log of visits only fills gaps. A file's or a call's values replace earlier ones. A map gives
# whole objects, so it also takes back what an earlier map said.
Origin = Literal["log", "file", "map", "call"]
Values = Mapping[str, Any]  # by the names of `Place`'s fields

OPENSTREETMAP_ID = r"^(node|way|relation)/[0-9]+$"
DERIVED_ID_PREFIX = "p-"
MOVED_M = 150  # a pin so far outside an outline has left it behind
LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,2}")
STATED = "lat", "lon", "zone", *PLACE_DETAILS, "names", "closed", "tags", "outline"


class Listing(NamedTuple):
    """What one source says of a place. It has no entry for what the source leaves unsaid."""

    id: str
    origin: Origin
    values: Values
    private: bool = False
    sources: frozenset[str] = frozenset()

    @property
    def is_only_a_closure(self) -> bool:
        """As a map keeps of a shop that has gone. It closes a stored place, and adds none."""
        return self.origin == "map" and self.values.keys().isdisjoint(("name", "category"))


def listing_of(place: Place, origin: Origin, sources: frozenset[str] = frozenset()) -> Listing:
    """The listing that gives this place."""
    names = {code: name for code, name in place.names.items() if code != LOCAL_NAME}
    values = vars(place) | {"name": local_name(place), "names": names}
    return Listing(place.id, origin, stated(values), place.private, sources)


def local_name(place: Place) -> str | None:
    """Its name whatever the preferred language."""
    return place.names.get(LOCAL_NAME) if place.names else place.name


def in_language(place: Place, language: str | None) -> Place:
    if not place.names:
        return place
    return place_from(place.id, [listing_of(place, "file")], place.private, {}, language)


def stated(values: Values) -> dict[str, Any]:
    return {name: x for name in STATED if (x := values.get(name)) is not None and x != {}}


def with_listing(listings: Sequence[Listing], new: Listing) -> list[Listing]:
    """The listings, oldest first. Saying the same again adds only a source."""
    if new.is_only_a_closure and listings:
        own = [x for x in listings if _series(x.id) == _series(new.id)]
        new = new._replace(values=combined(own) | {"closed": True})
    longer = [*listings, new]
    if not listings:
        return longer
    last = listings[-1]
    if new.origin == last.origin == "call" and new.id == last.id:  # no call is ever undone
        return [*listings[:-1], last._replace(values=_overlaid(last.values, new.values))]
    if (at := max((i for i, x in enumerate(listings) if x.id == new.id), default=None)) is None:
        return longer
    same, later = listings[at], listings[at + 1 :]
    is_repeat = {"closed": False, **same.values} == {"closed": False, **new.values}
    # One file may list a place under several ids, and does so again at each import.
    is_one_file = bool(later) and all(x.sources & same.sources for x in later)
    if not (is_repeat and is_one_file) and combined(longer) != combined(listings):
        return longer
    if is_repeat:
        return [*listings[:at], same._replace(sources=same.sources | new.sources), *later]
    return list(listings) if new.origin == "log" else longer


def combined(listings: Sequence[Listing]) -> dict[str, Any]:
    """Each catalogue's newest word counts. The first catalogue wins, and later ones fill gaps."""
    by_series: dict[str, dict[str, Any]] = {}
    closed_by: dict[str | None, bool] = {}
    maps = [x for x in listings if x.origin == "map"]
    # The last map may have the place twice, as a point and as its building.
    current = {x.id: x for x in maps if x is maps[-1] or x.sources & maps[-1].sources}
    mapped: dict[str, Any] = {}  # the first of them wins, or a bank would become its cash machine
    for listing in reversed(
        [current[x] for x in dict.fromkeys(x.id for x in maps) if x in current]
    ):
        mapped = _overlaid(mapped, listing.values)
    last, twins = _twins(listings)
    for listing in listings:
        place_id, origin, values, *_ = listing
        known = by_series.setdefault(series := _series(place_id), {})
        if origin == "map" and current.get(place_id) is not listing:
            continue
        if origin == "map":
            values = {x: y for x, y in mapped.items() if x != "closed"} | _closure(values)
        by_series[series] = {**values, **known} if origin == "log" else _overlaid(known, values)
        if listing is last:
            shared = shared_by(twins)
            values = {**values, **_closure(shared)}
            by_series[series] = _with_shared(by_series[series], shared)
        if origin == "call" and values.get("closed") is False:
            closed_by.clear()
        elif origin != "log" and "closed" in values:
            closed_by[None if origin == "call" else series] = values["closed"]
    found: dict[str, Any] = {}
    listed = {_series(x.id) for x in listings if x.origin != "log"}
    for series in sorted(by_series, key=lambda x: x not in listed)[::-1]:  # logs count least
        values = by_series[series]
        tags = overlaid(found.get("tags", {}), values.get("tags", {}))
        found |= {**values, "names": found.get("names", {}) | values.get("names", {}), "tags": tags}
    return found | {"closed": any(closed_by.values())}


def place_from(
    place_id: str,
    listings: Sequence[Listing],
    private: bool,
    correction: Values,
    language: str | None,
) -> Place:
    """`private` is whether any source has ever said so."""
    values = combined(listings) if len(listings) > 1 else dict(listings[0].values)
    if names := values.get("names"):
        local = values.get("name")
        values["names"] = ({LOCAL_NAME: local} if local else {}) | names
        values["name"] = _translation(names, language) or local or next(iter(names.values()))
    if correction.get("name", "") is None:
        values["names"] = {}
    tags = overlaid(values.get("tags", {}), correction.get("tags", {}))
    values |= {"private": private, **correction, "tags": tags}
    may_have_moved = values.get("outline") and (len(listings) > 1 or "lat" in correction)
    if may_have_moved and outside_m(values["outline"], (values["lat"], values["lon"])) > MOVED_M:
        del values["outline"]
    if not values.get("closed") and is_barred(tags) and re.match(OPENSTREETMAP_ID, place_id):
        del tags[ACCESS]  # it has opened since
    return Place(id=place_id, **values)


def _translation(names: Mapping[str, str], language: str | None) -> str | None:
    """For `pt-br` that name, or else `pt`. For `zh`, that or else one such as `zh-hans`."""
    if language is None:
        return None
    variants = (name for code, name in sorted(names.items()) if code.startswith(f"{language}-"))
    return names.get(language) or names.get(language.partition("-")[0]) or next(variants, None)


def _overlaid(old: Values, new: Values) -> dict[str, Any]:
    """The translations of a name do not outlast it."""
    is_renamed = "name" in old and new.get("name", old["name"]) != old["name"]
    names = ({} if is_renamed else old.get("names", {})) | new.get("names", {})
    tags = overlaid(old.get("tags", {}), new.get("tags", {}))
    return stated({**old, **new, "names": names, "tags": tags})


def _closure(values: Values) -> dict[str, Any]:
    return {"closed": values["closed"]} if "closed" in values else {}


def _twins(listings: Sequence[Listing]) -> tuple[Listing | None, list[Values]]:
    """The last of OpenStreetMap's objects, with what it and any others say of the place together.

    An object that the last file lacks may have been redrawn, so little of it still counts.
    """
    objects = [x for x in listings if x.origin in ("map", "file")]
    objects = [x for x in objects if re.match(OPENSTREETMAP_ID, x.id)]
    if len(latest := {x.id: x for x in objects}) < 2:
        return None, []
    last = objects[-1]
    is_current = {x.id: x is last or bool(x.sources & last.sources) for x in latest.values()}
    twins = [x.values for x in latest.values() if is_current[x.id]]
    kept = ["lat", "lon"] + ["outline"] * (not any("outline" in x for x in twins))
    kept += ["category"] * all(x.get("category") == ANY_SIGHT for x in twins)
    earlier = (x.values for x in reversed(latest.values()) if not is_current[x.id])
    at = last.values["lat"], last.values["lon"]
    earlier = (x for x in earlier if "outline" not in x or outside_m(x["outline"], at) <= MOVED_M)
    return last, twins + [{name: x[name] for name in kept if name in x} for x in earlier]


def _with_shared(values: Values, shared: Values) -> dict[str, Any]:
    return {**values, **shared, "tags": overlaid(values.get("tags", {}), shared["tags"])}


def _series(place_id: str) -> str:
    """Ids of one series come from one catalogue, which gives a redrawn or moved place a new one."""
    if re.match(OPENSTREETMAP_ID, place_id):
        return "\0openstreetmap"
    return "\0derived" if place_id.startswith(DERIVED_ID_PREFIX) else place_id
