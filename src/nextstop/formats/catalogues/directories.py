"""A record of Overture Places or Foursquare OS Places as a place, from GeoParquet or GeoJSON."""

from typing import Any

from nextstop.core.places.kinds import is_residential
from nextstop.formats.places import RawPlace, address_of, names_by_language
from nextstop.formats.values import as_dict, as_list, as_text, is_closed, is_dated

Record = dict[str, Any]
Position = tuple[float | None, float | None]

OVERTURE_FIELDS = (
    *("id", "names", "categories", "taxonomy", "basic_category", "category", "confidence"),
    *("operating_status", "addresses", "websites"),
)
FOURSQUARE_FIELDS = (
    *("fsq_place_id", "name", "fsq_category_labels", "date_closed", "unresolved_flags"),
    *("address", "postcode", "locality", "website"),
)
_GONE = {"closed", "doesnt_exist", "delete"}  # what Foursquare's users have reported


def overture_place(record: Record, at: Position) -> RawPlace:
    names, address = as_dict(record.get("names")), as_dict(_first(record.get("addresses")))
    categories = (
        *(as_dict(record.get(key)).get("primary") for key in ("categories", "taxonomy")),
        *(record.get(key) for key in ("basic_category", "category")),
    )
    details = {
        "name": as_text(names.get("primary")),
        "category": next(filter(None, map(as_text, categories)), None),
        "address": address_of(*map(address.get, ("freeform", "postcode", "locality"))),
        "website": as_text(_first(record.get("websites"))),
    }
    rules = [x for x in map(as_dict, as_list(names.get("rules"))) if x.get("variant") == "language"]
    translations = {as_text(x.get("language")): x.get("value") for x in rules}
    translations |= _as_mapping(names.get("common"))
    closed = is_closed(record["operating_status"]) if "operating_status" in record else None
    return RawPlace(
        as_text(record.get("id")),
        *at,
        is_residential(details["category"]),
        details,
        True if record.get("confidence") == 0 else closed,  # sure that it does not exist
        names_by_language({f"name:{code}": name for code, name in translations.items()}),
    )


def foursquare_place(record: Record, at: Position) -> RawPlace:
    labels, flags = (_texts(record.get(x)) for x in ("fsq_category_labels", "unresolved_flags"))
    details = {
        "name": as_text(record.get("name")),
        "category": next(iter(labels), None),
        "address": address_of(*map(record.get, ("address", "postcode", "locality"))),
        "website": as_text(record.get("website")),
    }
    closed = is_dated(record["date_closed"]) if "date_closed" in record else None
    private = "privatevenue" in flags or any(map(is_residential, labels))
    closed = closed if _GONE.isdisjoint(flags) else True
    return RawPlace(as_text(record.get("fsq_place_id")), *at, private, details, closed)


def _first(values: object) -> object:
    return next(iter(as_list(values)), None)


def _texts(value: object) -> list[str]:
    return [text for text in map(as_text, as_list(value) or [value]) if text]


def _as_mapping(value: object) -> dict[str | None, object]:
    """Converters write a Parquet map as an object, as pairs, or as `key` and `value` records."""
    pairs = [(x.get("key"), x.get("value")) if isinstance(x, dict) else x for x in as_list(value)]
    found = {as_text(x[0]): x[1] for x in pairs if isinstance(x, list | tuple) and len(x) == 2}
    return found | {as_text(key): name for key, name in as_dict(value).items()}
