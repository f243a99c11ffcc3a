"""A GeoJSON feature as a place."""

from typing import Any

import numpy as np

from nextstop.core.places.kinds import is_residential
from nextstop.formats.catalogues.directories import foursquare_place, overture_place
from nextstop.formats.catalogues.osm import PLACE_KEYS, feature_osm_id, osm_place
from nextstop.formats.gps.trackers import position_of
from nextstop.formats.places import RawPlace
from nextstop.formats.tables.headers import CATALOGUE_IDS, CLOSING_DATES, SPELLINGS, header_keys
from nextstop.formats.values import as_dict, as_text, first_of, is_closed, is_dated, is_not_false

LINES = ("LineString", "MultiLineString")
# The tags among these are judged by OSM's rules: a shop in a block of flats is not a home.
_CATEGORIES = [
    "subcategory",
    *(x for x in SPELLINGS["category"] if x not in ("amenity", "building")),
]


def place_in(feature: dict[str, Any]) -> RawPlace:
    return place_at(feature, _position(as_dict(feature.get("geometry"))))


def place_at(feature: dict[str, Any], at: tuple[float | None, float | None]) -> RawPlace:
    properties = as_dict(feature.get("properties"))
    if "primary" in as_dict(properties.get("names")):
        return overture_place({"id": feature.get("id")} | properties, at)
    if "fsq_place_id" in properties and "category" not in properties:
        return foursquare_place(properties, at)
    fields, osm_id = header_keys(properties), feature_osm_id(feature)
    own_id = first_of(fields, *SPELLINGS["place"], *CATALOGUE_IDS) if not osm_id else None
    tags = properties | fields | as_dict(fields.get("tags"))
    tagged = osm_place(
        osm_id or as_text(own_id) or as_text(feature.get("id")),
        {key: value for key, value in tags.items() if value is not None},
        at,
    )
    keys = [key for key in _CATEGORIES if not (osm_id and key == "type")]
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


def _label(value: object) -> str | None:
    return (
        ", ".join(filter(None, map(as_text, value))) if isinstance(value, list) else as_text(value)
    )


def _position(geometry: dict[str, Any]) -> tuple[float | None, float | None]:
    """A point on the geometry, which the centre of an L-shaped building is not."""
    if geometry.get("type") == "Point":
        return position_of(geometry.get("coordinates"))
    import shapely.geometry  # slow to load, and most files hold only points

    try:
        with np.errstate(all="ignore"):
            point = shapely.geometry.shape(geometry).representative_point()
        return position_of([point.x, point.y])
    except Exception:  # Shapely raises whatever Python does on meeting a malformed geometry
        return None, None
