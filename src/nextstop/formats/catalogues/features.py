"""A GeoJSON feature as a place."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from nextstop.core.places.kinds import is_residential
from nextstop.core.records.places import PLACE_DETAILS
from nextstop.formats.catalogues import directories
from nextstop.formats.catalogues.directories import Position
from nextstop.formats.catalogues.osm import PLACE_KEYS, feature_osm_id, osm_place
from nextstop.formats.catalogues.properties import Properties
from nextstop.formats.gps.trackers import position_of
from nextstop.formats.places import RawPlace, language_of
from nextstop.formats.tables.headers import CATALOGUE_IDS, CLOSING_DATES, SPELLINGS, header_keys
from nextstop.formats.tag_reader import several_categories
from nextstop.formats.values import (
    as_dict,
    as_list,
    as_text,
    first_of,
    is_closed,
    is_dated,
    is_not_false,
)

LINES = ("LineString", "MultiLineString")
# The tags among these are judged by OSM's rules: a shop in a block of flats is not a home.
_CATEGORIES = [
    "subcategory",
    *(x for x in SPELLINGS["category"] if x not in ("amenity", "building")),
]
_FIRST_COUNTS = [
    [*SPELLINGS["place"], *CATALOGUE_IDS],
    *(SPELLINGS[x] for x in (*PLACE_DETAILS, "private", "lat", "lon") if x != "category"),
]
_EACH_COUNTS = [*_CATEGORIES, *SPELLINGS["closed"]]
# The keys that `osm_place` reads for what a place is, where it is, and how well it is known.
_DESCRIBING = re.compile(
    rf"(\w+:)?({'|'.join(PLACE_KEYS)})|historic|craft|office|healthcare|railway|natural|building"
    r"|addr:(street|place|housenumber|postcode|city|full)|@id|@type|osm_(way_)?id|osm_type|bbox"
    r"|access|disused|abandoned|wikidata|wikipedia|internet_access|kids_area|highchair|min_age"
)
_OSM_WORDS = re.compile(
    r"cuisine|diet:.*|sport|brand(:en)?|fee|charge|wheelchair|(out|in)door_seating|takeaway|wifi"
    r"|kids|dogs?|indoor"
)


def place_in(feature: dict[str, Any], properties: Properties, line: int) -> RawPlace:
    geometry = as_dict(feature.get("geometry"))
    if geometry.get("type") == "Point":
        return place_at(feature, position_of(geometry.get("coordinates")), None, properties, line)
    from nextstop.formats.catalogues import (
        geometries,
    )  # slow to load, and most files hold only points

    ((lat, lon, outline),) = geometries.placed([geometries.from_geojson(geometry)])
    return place_at(feature, (lat, lon), outline, properties, line)


def place_at(
    feature: dict[str, Any],
    at: Position,
    outline: str | None,
    properties: Properties,
    line: int | None,
) -> RawPlace:
    record, used = as_dict(feature.get("properties")), _used_of_any
    if "primary" in as_dict(record.get("names")):
        place = directories.overture_place({"id": feature.get("id")} | record, at)
        used = directories.used_of_overture
    elif "fsq_place_id" in record and "category" not in record:
        place, used = directories.foursquare_place(record, at), directories.used_of_foursquare
    else:
        osm_id = feature_osm_id(feature)
        place = _any_place(feature, osm_id, at, outline)
        used = _used_of_openstreetmap if osm_id else used
        if category := _category_list(record):
            place = properties.with_categories(place, record, category, line)
        if isinstance(record.get("tags"), dict):
            record = {x: y for x, y in record.items() if x != "tags"} | record["tags"]
    return properties.tagged(
        place._replace(outline=outline) if outline else place, record, used, line
    )


def _any_place(
    feature: dict[str, Any], osm_id: str | None, at: Position, outline: str | None
) -> RawPlace:
    properties = as_dict(feature.get("properties"))
    fields = header_keys(properties)
    own_id = first_of(fields, *SPELLINGS["place"], *CATALOGUE_IDS) if not osm_id else None
    tags = properties | fields | as_dict(fields.get("tags"))
    tagged = osm_place(
        osm_id or as_text(own_id) or as_text(feature.get("id")),
        {key: value for key, value in tags.items() if value is not None},
        at,
        outline,
    )
    keys = [key for key in _CATEGORIES if key in fields and not (osm_id and key == "type")]
    labels = [label for key in keys if (label := _label(fields.get(key)))]
    specific = next((label for label in labels if label not in PLACE_KEYS), None)
    is_marked = is_not_false(first_of(fields, *SPELLINGS["private"]))
    details = {
        detail: value or as_text(first_of(fields, *SPELLINGS[detail]))
        for detail, value in tagged.details.items()
    }
    details["category"] = specific or tagged.details["category"] or next(iter(labels), None)
    is_private = tagged.private or is_marked or any(map(is_residential, labels))
    closures = [
        (is_dated if key in CLOSING_DATES else is_closed)(fields[key])
        for key in SPELLINGS["closed"]
        if key in fields
    ]
    closed = tagged.closed or (any(closures) if closures or osm_id else None)
    return tagged._replace(private=is_private, details=details, closed=closed)


def _used_of_any(fields: Sequence[str]) -> Collection[str]:
    keys = header_keys({x: x for x in fields})
    firsts = (first_of(keys, *spellings) for spellings in _FIRST_COUNTS)
    others = (x for x in fields if language_of(x[:100]) or _DESCRIBING.fullmatch(x))
    return {*firsts, *others, *(keys[x] for x in _EACH_COUNTS if x in keys)} - {None}


def _used_of_openstreetmap(fields: Sequence[str]) -> Collection[str]:
    """Its own words for the standard tags are read by its own rules."""
    return {*_used_of_any(fields), *filter(_OSM_WORDS.fullmatch, fields)}


def _label(value: object) -> str | None:
    return (
        ", ".join(filter(None, map(as_text, value))) if isinstance(value, list) else as_text(value)
    )


def _category_list(record: dict[str, Any]) -> str | None:
    """The field that has several categories."""
    for field in "categories", "category", "Categories", "Category":
        cell = record.get(field)
        if len(as_list(cell)) > 1 or (isinstance(cell, str) and several_categories(field, cell)):
            return field
    return None
