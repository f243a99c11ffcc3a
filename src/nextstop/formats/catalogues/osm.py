"""What OpenStreetMap's objects have in common, whichever format they come in."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from nextstop.core.geo import is_position
from nextstop.core.local_time import country_of, zone_at
from nextstop.core.places.outlines import area_m2
from nextstop.core.places.tags import plain_number, read_tags
from nextstop.core.places.twins import ACCESS, BARRED
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.formats.catalogues.osm_categories import PLACE_KEYS, categories_of, is_district
from nextstop.formats.catalogues.osm_fame import fame_of
from nextstop.formats.catalogues.osm_status import is_barred, is_closed
from nextstop.formats.catalogues.osm_tags import standard_tags
from nextstop.formats.places import RawPlace, address_of, names_by_language
from nextstop.formats.values import as_dict, as_text, first_of

__all__ = ["OSM_TYPES", "PLACE_KEYS", "centre", "closure", "feature_osm_id", "osm_place"]

OSM_TYPES = {x: kind for kind in ("node", "way", "relation") for x in (kind, kind[0])}
# Elsewhere the number comes after the street.
_NUMBER_FIRST = frozenset("AU CA FR GB IE IN LU MC MY NZ PH SG US ZA".split())  # noqa: SIM905


def osm_place(
    id_: str | None,
    tags: Mapping[str, Any],
    position: tuple[float | None, float | None],
    outline: str | None = None,
) -> RawPlace:
    """Its category is the value of its first telling tag: `cafe` for amenity=cafe.

    The outline is from `pin_and_outline`. Its size adds to the place's fame.
    """
    osm = {key: text for key, value in tags.items() if (text := _text(value))}
    details = {detail: as_text(tags.get(detail)) for detail in PLACE_DETAILS}
    details["address"] = details["address"] or _address(tags, position)
    website = as_text(first_of(osm, "website", "contact:website", "url"))
    details["website"] = website and website.partition(";")[0]
    categories, is_home = categories_of(osm)
    outline = None if is_district(osm) else outline  # a stay there is at one of its many places
    details["category"] = next(iter(categories), None)
    told = standard_tags(osm)
    if len(categories) > 1:
        told |= read_tags({"categories": categories})
    if not is_home and (fame := fame_of(osm, categories, area_m2(outline))):
        told["fame"] = plain_number(fame)
    if is_barred(osm):
        told[ACCESS] = list(BARRED)
    names = names_by_language(tags)
    return RawPlace(id_, *position, is_home, details, is_closed(osm), names, told or None, outline)


def _text(value: object) -> str | None:
    if isinstance(value, bool):  # as converters write yes and no
        return "yes" if value else "no"
    return (as_text(value) or "").strip()


def closure(id_: str, position: tuple[float | None, float | None]) -> RawPlace:
    """See `Listing.is_only_a_closure`."""
    return RawPlace(id_, *position, False, {}, True)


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
