"""A record of Overture Places or Foursquare OS Places as a place, from GeoParquet or GeoJSON."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from nextstop.core.limits import MAX_TAG_VALUES, MAX_TEXT_LENGTH
from nextstop.core.places.kinds import is_residential, kind_of
from nextstop.core.places.tags import Tags, read_tags, tag_key
from nextstop.formats.catalogues.overture_categories import categories_of
from nextstop.formats.places import RawPlace, address_of, names_by_language
from nextstop.formats.tables.headers import DIETS
from nextstop.formats.values import as_dict, as_list, as_text, is_closed, is_dated

Record = dict[str, Any]
Position = tuple[float | None, float | None]

_OVERTURE_FIELDS = (
    *("id", "names", "categories", "taxonomy", "basic_category", "category", "brand"),
    *("operating_status", "addresses", "websites", "bbox"),
)
_FOURSQUARE_FIELDS = (
    *("fsq_place_id", "name", "fsq_category_labels", "date_closed", "unresolved_flags"),
    *("address", "postcode", "locality", "website", "latitude", "longitude", "bbox"),
)
_SERVING = re.compile(r"(pizzeria|steakhouse|\w+?(?=_restaurant|_joint))(?:_restaurant|_joint)?")
_NO_CUISINES = "fast_food", "buffet", "theme", "pop_up", "bar_and_grill", "diy_foods"
# In OpenStreetMap's words.
_SYNONYMS = {
    "pizzeria": "pizza",
    "steakhouse": "steak_house",
    "bbq": "barbecue",
    "breakfast_and_brunch": "breakfast brunch",
    "vegan": "vegan vegetarian",
    "vegan_and_vegetarian": "vegan vegetarian",
}
_GONE = {"closed", "doesnt_exist", "delete"}  # what Foursquare's users have reported


def overture_place(record: Record, at: Position) -> RawPlace:
    names, address = as_dict(record.get("names")), as_dict(_first(record.get("addresses")))
    old, new = as_dict(record.get("categories")), as_dict(record.get("taxonomy"))
    words = old.get("primary"), new.get("primary"), *map(record.get, ("basic_category", "category"))
    own = next(filter(None, map(as_text, words)), None)
    path = _texts(new.get("hierarchy"))
    alternates = *_texts(old.get("alternate")), *_texts(new.get("alternates"))
    hierarchy = (*path[:-1], own) if own else tuple(path)
    categories = categories_of(hierarchy[-MAX_TAG_VALUES:], alternates[:MAX_TAG_VALUES])
    details = {
        "name": as_text(names.get("primary")),
        "category": next(iter(categories), None),
        "address": address_of(*map(address.get, ("freeform", "postcode", "locality"))),
        "website": as_text(_first(record.get("websites"))),
    }
    rules = [x for x in map(as_dict, as_list(names.get("rules"))) if x.get("variant") == "language"]
    translations = {as_text(x.get("language")): x.get("value") for x in rules}
    translations |= _as_mapping(names.get("common"))
    closed = is_closed(record["operating_status"]) if "operating_status" in record else None
    tags = _tags_of(tuple(categories), tuple(categories))
    if brand := as_text(as_dict(as_dict(record.get("brand")).get("names")).get("primary")):
        tags = tags | read_tags({"brand": brand})
    return RawPlace(
        as_text(record.get("id")),
        *at,
        is_residential(details["category"]),
        details,
        True if record.get("confidence") == 0 else closed,  # sure that it does not exist
        names_by_language({f"name:{code}": name for code, name in translations.items()}),
        tags,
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
    tags = _foursquare_tags(tuple(labels[:MAX_TAG_VALUES]))
    return RawPlace(as_text(record.get("fsq_place_id")), *at, private, details, closed, None, tags)


def used_of_overture(fields: Sequence[str]) -> Collection[str]:
    """`confidence` is read as in any table."""
    return _OVERTURE_FIELDS


def used_of_foursquare(fields: Sequence[str]) -> Collection[str]:
    return _FOURSQUARE_FIELDS


@lru_cache(maxsize=16384)
def _foursquare_tags(labels: tuple[str, ...]) -> Tags:
    """A whole hierarchy may be too long for a tag, so each is cut to the levels that tell."""
    short, levels = [], []
    for label in labels:
        levels += (parts := [x.strip() for x in label[:MAX_TEXT_LENGTH].split(">")])[::-1]
        ends = (" > ".join(parts[i:]) for i in reversed(range(len(parts))))
        short.append(next((x for x in ends if kind_of(x) == kind_of(label)), label))
    return _tags_of(tuple(short), tuple(levels))


@lru_cache(maxsize=16384)
def _tags_of(categories: tuple[str, ...], words: tuple[str, ...]) -> Tags:
    """Both catalogues tell a cuisine or a diet only by a category, such as `sushi_restaurant`."""
    served = [found[1] for x in words if (found := _SERVING.fullmatch(tag_key(x)))]
    served = [y for x in served if x not in _NO_CUISINES for y in _SYNONYMS.get(x, x).split()]
    diets = set(DIETS.values())
    return read_tags(
        {
            "categories": categories if len(categories) > 1 else None,
            "cuisine": [x for x in served if x not in diets],
            "diet": [x for x in served if x in diets],
        }
    )


def _first(values: object) -> object:
    return next(iter(as_list(values)), None)


def _texts(value: object) -> list[str]:
    return [text for text in map(as_text, as_list(value) or [value]) if text]


def _as_mapping(value: object) -> dict[str | None, object]:
    """Converters write a Parquet map as an object, as pairs, or as `key` and `value` records."""
    pairs = [(x.get("key"), x.get("value")) if isinstance(x, dict) else x for x in as_list(value)]
    found = {as_text(x[0]): x[1] for x in pairs if isinstance(x, list | tuple) and len(x) == 2}
    return found | {as_text(key): name for key, name in as_dict(value).items()}
