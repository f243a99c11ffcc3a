"""What OpenStreetMap's objects have in common, whichever format they come in."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from nextstop.core.geo import is_position
from nextstop.core.local_time import country_of, zone_at
from nextstop.core.places.kinds import is_residential, kind_of
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.formats.places import RawPlace, address_of, names_by_language
from nextstop.formats.values import as_dict, as_text, first_of

OSM_TYPES = {x: kind for kind in ("node", "way", "relation") for x in (kind, kind[0])}
PLACE_KEYS = ("amenity", "shop", "tourism", "leisure")
# Too broad to choose places by, but they describe one that a query has chosen.
_OTHER_KEYS = ("historic", "craft", "office", "healthcare", "railway", "natural", "building")
_ENDED = "disused", "abandoned", "was", "closed", "demolished", "razed", "removed", "destroyed"
FORMER_KEYS = frozenset(f"{stage}:{key}" for stage in _ENDED for key in PLACE_KEYS)
_IN_USE = "historic", "craft", "office", "healthcare"
_FOR_ANY_SPORT = "sports_centre", "sports_hall", "fitness_centre"
_EMPTY = "vacant", "disused", "closed", "abandoned"
# Elsewhere the number comes after the street.
_NUMBER_FIRST = frozenset("AU CA FR GB IE IN LU MC MY NZ PH SG US ZA".split())  # noqa: SIM905


def osm_place(
    id_: str | None, tags: Mapping[str, Any], position: tuple[float | None, float | None]
) -> RawPlace:
    """Its category is the value of its first telling tag: `cafe` for amenity=cafe."""
    details = {detail: as_text(tags.get(detail)) for detail in PLACE_DETAILS}
    details["address"] = details["address"] or _address(tags, position)
    website = as_text(first_of(dict(tags), "website", "contact:website", "url"))
    details["website"] = website and website.partition(";")[0]
    present = [(key, x) for key in PLACE_KEYS + _OTHER_KEYS if (x := as_text(tags.get(key)))]
    key, value = next((x for x in present if x[1] not in ("yes", "no")), (None, None))
    vague = next((key for key, value in present if value == "yes"), None)
    details["category"] = _category(key, value, tags) if key and value else vague
    private = bool(value) and is_residential(f"{key}={value}")
    return RawPlace(id_, *position, private, details, is_closed(tags), names_by_language(tags))


def _category(key: str, value: str, tags: Mapping[str, Any]) -> str:
    """The value alone, unless it misleads: shop=art is no gallery, and shop=outdoor no park."""
    value, sport = value.partition(";")[0].strip(), as_text(tags.get("sport")) or ""
    if key == "shop" and kind_of(value) != kind_of(f"shop={value}"):
        return f"{value}_shop"
    if value in _FOR_ANY_SPORT and ";" not in sport and kind_of(sport) == "sport":
        return f"{sport}_centre"
    return value


def closure(id_: str, position: tuple[float | None, float | None]) -> RawPlace:
    """See `Listing.is_only_a_closure`."""
    return RawPlace(id_, *position, False, {}, True)


def is_former_place(tags: Mapping[str, Any]) -> bool:
    """Whether a place was here and none is now. A café in a former bank is a café."""
    now = [tags[key] for key in PLACE_KEYS if key in tags]
    if now:
        return all(value in _EMPTY for value in now)
    return not FORMER_KEYS.isdisjoint(tags) and not any(key in tags for key in _IN_USE)


def is_closed(tags: Mapping[str, Any]) -> bool:
    """For good. Ruins are sights because they are abandoned."""
    is_ended = "yes" in (tags.get("disused"), tags.get("abandoned"))
    is_sight = "historic" in tags or tags.get("tourism") in ("attraction", "viewpoint")
    is_never_open = tags.get("opening_hours") in ("closed", "off")
    return is_never_open or is_former_place(tags) or (is_ended and not is_sight)


def _address(tags: Mapping[str, Any], at: tuple[float | None, float | None]) -> str | None:
    street = as_text(tags.get("addr:street") or tags.get("addr:place"))
    if street and (number := as_text(tags.get("addr:housenumber"))):
        lat, lon = at
        is_placed = lat is not None and lon is not None and is_position(lat, lon)
        country = country_of(zone_at(lat or 0, lon or 0)) if is_placed else None
        street = f"{number} {street}" if country in _NUMBER_FIRST else f"{street} {number}"
    found = address_of(street, tags.get("addr:postcode"), tags.get("addr:city"))
    return as_text(tags.get("addr:full")) or found


def feature_osm_id(feature: dict[str, Any]) -> str | None:
    """An id such as `way/42`, from the ways in which converters to GeoJSON write it."""
    fields = as_dict(feature.get("properties"))
    if way := as_text(fields.get("osm_way_id")):
        return f"way/{way}"
    kind = (as_text(first_of(fields, "@type", "osm_type", "element_type", "type")) or "").lower()
    number = as_text(first_of(fields, "@id", "osm_id", "osmid", "id")) or ""
    if kind in OSM_TYPES and number.isdecimal():
        return f"{OSM_TYPES[kind]}/{number}"
    for text in (as_text(feature.get("id")) or "", number):
        if re.fullmatch(r"(node|way|relation)/[0-9]+", text):
            return text
        # Short enough to be anyone's own id, so it counts only beside OSM's tags.
        if re.fullmatch(r"[nwra][0-9]{1,18}", text) and not fields.keys().isdisjoint(PLACE_KEYS):
            if text[0] != "a":
                return f"{OSM_TYPES[text[0]]}/{text[1:]}"
            source, is_relation = divmod(int(text[1:]), 2)  # how osmium numbers its areas
            return f"{'relation' if is_relation else 'way'}/{source}"
    return None


def centre(
    points: Iterable[tuple[float | None, float | None]],
) -> tuple[float | None, float | None]:
    """The middle of the points' bounding box, as Overpass has it, but right across 180° too."""
    known = [(lat, lon) for lat, lon in points if lat is not None and lon is not None]
    if not known:
        return None, None
    lats, lons = zip(*known, strict=True)
    if max(lons) - min(lons) > 180:
        lons = tuple(lon % 360 for lon in lons)
    lon = (min(lons) + max(lons)) / 2
    return round((min(lats) + max(lats)) / 2, 7), round(lon - 360 if 180 < lon <= 360 else lon, 7)
