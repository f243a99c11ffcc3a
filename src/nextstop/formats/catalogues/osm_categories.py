"""What one of OpenStreetMap's objects is, which may be several things."""

from collections.abc import Mapping

from nextstop.core.places.kinds import is_residential, kind_of
from nextstop.core.places.twins import main_first
from nextstop.formats.catalogues.osm_fame import has_article, languages

PLACE_KEYS = ("amenity", "shop", "tourism", "leisure")
# Too broad to choose places by, but they describe one that a query has chosen.
_OTHER_KEYS = ("historic", "craft", "office", "healthcare", "railway", "natural", "building")
# Tags that make a named object worth a visit, though it has none of `PLACE_KEYS`.
SIGHTS = {
    "historic": (
        *("castle", "palace", "fort", "manor", "city_gate", "citywalls", "tower", "monument"),
        *("ruins", "archaeological_site", "aqueduct", "ship", "church", "monastery"),
    ),
    "natural": ("beach", "hot_spring"),
    "waterway": ("waterfall",),
    "building": ("cathedral",),
}
# These do so only if it also has an entry in Wikidata. Most are plaques, houses and hillocks.
NOTED_SIGHTS = {
    "historic": ("memorial", "tomb", "building", "house", "heritage", "battlefield", "yes"),
    "natural": ("peak", "volcano", "cave_entrance"),
    "man_made": ("lighthouse", "windmill", "watermill", "observatory", "obelisk"),
    "place": ("square",),
}
TRIFLES = "plaque", "blue_plaque", "stolperstein", "grave"  # among memorials
_SPELT_OUT = {"citywalls": "historic_wall", "cave_entrance": "cave", "yes": "historic_site"}
_BY_RELIGION = {
    "christian": "church", "muslim": "mosque", "jewish": "synagogue", "buddhist": "temple",
    "hindu": "temple", "sikh": "temple", "taoist": "temple", "shinto": "shrine",
}  # fmt: skip
_FOR_ANY_SPORT = "sports_centre", "sports_hall", "fitness_centre"
_DISTRICTS = "city", "town", "village", "hamlet", "borough", "suburb", "quarter", "neighbourhood"


def categories_of(osm: Mapping[str, str]) -> tuple[list[str], bool]:
    """All of them, with the main one first, and whether it is a home."""
    uses = [(key, x) for key in PLACE_KEYS for x in _values(osm, key)]
    sights = _sights(osm)
    if not (uses or sights):
        uses = [(key, x) for key in _OTHER_KEYS for x in _values(osm, key)][:1]
    if not (uses or sights):
        return [key for key in PLACE_KEYS + _OTHER_KEYS if osm.get(key) == "yes"][:1], False
    found = [_category(key, value, osm) for key, value in uses]
    if uses and is_residential("=".join(uses[0])):
        return found[:1], True
    found = [x for x in found if not is_residential(x)] + sights
    if (care := _values(osm, "healthcare")) and "health" not in map(kind_of, found):
        found.append(care[0] if kind_of(care[0]) == "health" else "healthcare")
    if "place_of_worship" in found:
        found += [_BY_RELIGION[x] for x in _values(osm, "religion") if x in _BY_RELIGION]
    if "museum" in found and "art" in _values(osm, "museum"):
        found.append("art_museum")
    if _is_landmark(osm, found):
        found += ["cathedral", "landmark"] if osm.get("building") == "cathedral" else ["landmark"]
    return main_first(found), False


def is_sight(osm: Mapping[str, str]) -> bool:
    return bool(_sights(osm))


def is_district(osm: Mapping[str, str]) -> bool:
    """Such as an old town that is tagged as an attraction."""
    return (
        osm.get("place") in _DISTRICTS
        or osm.get("boundary") == "administrative"
        or osm.get("historic") == "district"
    )


def _values(osm: Mapping[str, str], key: str) -> list[str]:
    if key not in osm:
        return []
    return [y for x in osm[key].split(";") if (y := x.strip()) not in ("", "yes", "no")]


def _category(key: str, value: str, osm: Mapping[str, str]) -> str:
    """The value alone, unless it misleads: shop=art is no gallery, and shop=outdoor no park."""
    sport = osm.get("sport", "")
    if key == "shop" and kind_of(value) != kind_of(f"shop={value}"):
        return f"{value}_shop"
    if value in _FOR_ANY_SPORT and ";" not in sport and kind_of(sport) == "sport":
        return f"{sport}_centre"
    return value


def _sights(osm: Mapping[str, str]) -> list[str]:
    """A bank, a school or an office in an old building is not open to sightseers."""
    is_in_use = any(x in osm for x in (*PLACE_KEYS, "office", "craft", "healthcare"))
    if is_in_use and osm.get("tourism", "hotel") == "hotel" and "leisure" not in osm:
        return []
    if is_residential(osm.get("building")) and not is_in_use:
        return []
    found = [(key, osm[key]) for key, values in SIGHTS.items() if osm.get(key) in values]
    if (
        "wikidata" in osm
        and not is_in_use
        and has_article(osm)
        and osm.get("memorial") not in TRIFLES
    ):
        found += [(key, osm[key]) for key, values in NOTED_SIGHTS.items() if osm.get(key) in values]
    return [_sight(key, value) for key, value in found]


def _sight(key: str, value: str) -> str:
    if value in _SPELT_OUT:
        return _SPELT_OUT[value]
    if kind_of(value) in ("culture", "outdoors", "worship"):
        return value
    return f"historic_{value}" if key != "natural" else value


def _is_landmark(osm: Mapping[str, str], categories: list[str]) -> bool:
    """Mappers seldom tag a famous church as an attraction too."""
    kinds = set(map(kind_of, categories))
    if "worship" not in kinds or "culture" in kinds:
        return False
    if osm.get("building") in ("cathedral", "basilica") or osm.get("historic") in categories:
        return True
    is_noted = "historic" in osm or "heritage" in osm or languages(osm) > 3
    return is_noted and has_article(osm)
