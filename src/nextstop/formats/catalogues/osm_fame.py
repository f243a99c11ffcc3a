"""How well known a place is, by how much care mappers have spent on it."""

import math
import re
from collections.abc import Mapping, Sequence

from nextstop.core.places.kinds import DESTINATIONS, kind_of

NEGLIGIBLE = 1.0
MOST_FOR_SIZE = 1.5
_TRANSLATION = re.compile(r"name:[a-z]{2,3}(-[A-Za-z]{2,4})?")
_SIGHTS = frozenset({"attraction", "museum", "zoo", "aquarium", "theme_park", "castle", "palace"})
_SMALL = frozenset({"artwork", "memorial", "fountain", "tomb", "clock", "information", "bench"})
# The share of its score that a place keeps.
_SMALL_SHARE, _VENUE_SHARE, _OTHER_SHARE = 0.45, 0.75, 0.3


def languages(osm: Mapping[str, str]) -> int:
    return sum(1 for key in osm if key.startswith("name:") and _TRANSLATION.fullmatch(key))


def has_article(osm: Mapping[str, str], key: str = "wikidata") -> bool:
    """Of its own, and not about its chain, its operator or whom it portrays."""
    others = (osm.get(f"{x}:{key}") for x in ("brand", "operator", "network", "subject"))
    return key in osm and osm[key] not in others


def fame_of(osm: Mapping[str, str], categories: Sequence[str], area_m2: float) -> float | None:
    """From about 1 to 9, or None for the many places that have none to speak of."""
    is_sight = not _SIGHTS.isdisjoint(categories)
    articles = has_article(osm) + 0.7 * has_article(osm, "wikipedia")
    names = languages(osm)
    # A branch carries its chain's names, and often its articles. A flagship has an entry besides.
    if ("brand" in osm or "brand:wikidata" in osm) and not (
        "brand:wikidata" in osm and has_article(osm)
    ):
        articles = names = 0
    # Where every sign is in two or three languages, so is every name. Chains have many more.
    if not (articles or is_sight or (names > 3 and _is_to_be_seen(categories))):
        return None
    is_on_show = is_sight or "gallery" in categories or "landmark" in categories
    size = min(0.3 * math.log1p(area_m2 / 5000), MOST_FOR_SIZE)
    score = math.log1p(names) + articles + is_on_show + 0.4 * math.log(len(osm)) + size
    score *= _share(categories, is_sight)
    return round(score, 1) if score >= NEGLIGIBLE else None


def _share(categories: Sequence[str], is_sight: bool) -> float:
    if not _SMALL.isdisjoint(categories):
        return _VENUE_SHARE if is_sight else _SMALL_SHARE
    if is_sight or _is_to_be_seen(categories):
        return 1
    return _VENUE_SHARE if any(kind_of(x) in DESTINATIONS for x in categories) else _OTHER_SHARE


def _is_to_be_seen(categories: Sequence[str]) -> bool:
    return any(kind_of(x) in ("culture", "outdoors") for x in categories)
