"""The standard tags, from OpenStreetMap's own words."""

from collections.abc import Mapping

from nextstop.core.places.tags import Tags, read_tags

_YES = dict.fromkeys(("yes", "only", "designated"), "yes")
_ANSWERS = _YES | {"no": "no", "limited": "limited"}
_WIFI = dict.fromkeys(("wlan", "wifi", "wireless", "yes", "free"), "yes")
_WIFI |= dict.fromkeys(("no", "terminal", "wired"), "no")
_DOGS = _ANSWERS | dict.fromkeys(("leashed", "unleashed", "fee"), "yes") | {"outside": "limited"}
_INDOOR = dict.fromkeys(("yes", "room", "area", "shop", "indoor"), "yes")
_INDOOR |= dict.fromkeys(("no", "outdoor", "roof", "rooftop"), "no")
_FOR_KIDS = "kids_area", "kids_area:indoor", "kids_area:outdoor", "highchair", "kids_menu"
_ADULT_AGE = 16
# Mappers often give these as a cuisine.
_DIETS = frozenset({"vegetarian", "vegan", "halal", "kosher", "gluten_free"})


def standard_tags(osm: Mapping[str, str]) -> Tags:
    """All but `categories` and `fame`. A value that is not understood says nothing."""
    cuisine = _values(osm, "cuisine")
    fields = {
        "cuisine": [x for x in cuisine if x not in ("yes", "no")],
        "diet": _diets(osm, cuisine),
        "sport": _values(osm, "sport"),
        "brand": [osm[x] for x in ("brand", "brand:en") if x in osm],
        "fee": _fee(osm),
        "wheelchair": _answer(osm, "wheelchair", _ANSWERS),
        # Any other value says where the seats are, or at what times.
        "outdoor_seating": _unless_no(osm, "outdoor_seating")
        or (osm.get("amenity") == "biergarten" or osm.get("beer_garden") == "yes" or None),
        "takeaway": _unless_no(osm, "takeaway"),
        "wifi": _answer(osm, "internet_access", _WIFI) or _answer(osm, "wifi", _WIFI),
        "kids": _kids(osm),
        "dogs": _answer(osm, "dog", _DOGS) or _answer(osm, "dogs", _DOGS),
        "indoor": _indoor(osm),
    }
    return read_tags({key: value for key, value in fields.items() if value})


def _values(osm: Mapping[str, str], key: str) -> list[str]:
    return [y for x in osm[key].lower().split(";") if (y := x.strip())] if key in osm else []


def _answer(osm: Mapping[str, str], key: str, meanings: Mapping[str, str]) -> str | None:
    """Of several values, the most welcoming: `terminal;wlan` has Wi-Fi."""
    if key not in osm:
        return None
    found = {meanings.get(x) for x in _values(osm, key)}
    return next((x for x in ("yes", "limited", "no") if x in found), None)


def _unless_no(osm: Mapping[str, str], key: str) -> str | None:
    values = [x for x in _values(osm, key) if x not in ("unknown", "fixme")]
    return (_answer(osm, key, _ANSWERS | {"none": "no"}) or "yes") if values else None


def _fee(osm: Mapping[str, str]) -> str | None:
    if _values(osm, "fee") in (["donation"], ["free"]):
        return "no"
    return _unless_no(osm, "fee") or ("yes" if "charge" in osm else None)


def _diets(osm: Mapping[str, str], cuisine: list[str]) -> list[str]:
    stated = {x[5:]: _answer(osm, x, _ANSWERS) for x in osm if x.startswith("diet:")}
    stated = dict.fromkeys(_DIETS.intersection(cuisine), "yes") | stated
    if stated.get("vegan") == "yes":  # vegetarian=no is then a slip
        stated["vegetarian"] = "yes"
    return sorted(diet for diet, answer in stated.items() if answer == "yes")


def _kids(osm: Mapping[str, str]) -> str | None:
    """Having no play corner does not make a place unfit for children."""
    age = osm.get("min_age", "")
    if age.isdecimal() and len(age) < 3 and int(age) >= _ADULT_AGE:
        return "no"
    stated = _answer(osm, "kids", _ANSWERS) or _answer(osm, "children", _ANSWERS)
    is_equipped = any(_unless_no(osm, x) == "yes" and osm[x] != "0" for x in _FOR_KIDS if x in osm)
    return stated or ("yes" if is_equipped else None)


def _indoor(osm: Mapping[str, str]) -> str | None:
    if stated := _answer(osm, "indoor", _INDOOR) or _answer(osm, "location", _INDOOR):
        return stated
    if osm.get("indoor_seating") == "no" or osm.get("outdoor_seating") == "only":
        return "no"
    # A pool or a rink may be either, unless it is drawn as a building.
    is_housed = osm.get("building", "no") not in ("no", "roof", "ruins", "stadium", "grandstand")
    return "yes" if is_housed and "leisure" in osm and osm["leisure"] != "stadium" else None
