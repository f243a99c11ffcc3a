"""A map may have one place twice, as a point and as its building. It has the tags of both."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from nextstop.core.limits import MAX_TAG_VALUES
from nextstop.core.places.kinds import kind_of
from nextstop.core.places.outlines import area_m2, holds
from nextstop.core.places.tags import WHAT_IT_IS, within_limit

ACCESS = "access"  # the tag of a place that a map has as closed to the public
BARRED = ["private"]
ANY_SIGHT = "attraction"  # a category that does not say what the place is
BARE_BUILDING = "building"  # the category of one whose use the map does not give
_SENSITIVE = "health", "worship"


def main_first(categories: Iterable[str]) -> list[str]:
    """A clinic or a place of worship is mainly that, so that friends do not see visits to it."""
    return sorted(dict.fromkeys(categories), key=lambda x: kind_of(x) not in _SENSITIVE)


def is_barred(tags: Mapping[str, Any] | None) -> bool:
    return tags is not None and tags.get(ACCESS) == BARRED


def shared_by(twins: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The fields of `Place` that follow from all of them. Where they disagree, the first wins."""
    each = [x.get("tags", {}) for x in twins]
    tags = {key: value for own in reversed(each) for key, value in own.items()}
    for key in tags.keys() & WHAT_IT_IS:
        tags[key] = list(dict.fromkeys(x for own in each for x in own.get(key, ())))
    if "fame" in tags:
        tags["fame"] = max(own.get("fame", 0) for own in each)
    # A park is not mainly the pitch that has its name.
    largest = max(twins, key=lambda x: area_m2(x.get("outline")))
    named = (x.get("tags", {}).get("categories") or [x.get("category")] for x in (largest, *twins))
    categories = main_first(x for own in named for x in own if x and x != BARE_BUILDING)
    found: dict[str, Any] = {"category": categories[0]} if categories else {}
    tags |= {"categories": categories} if len(categories) > 1 else {}
    tags = {key: x[:MAX_TAG_VALUES] if isinstance(x, list) else x for key, x in tags.items()}
    found["tags"] = within_limit(tags)
    if outline := largest.get("outline"):
        pinned = next((x for x in twins if holds(outline, (x["lat"], x["lon"]))), largest)
        found |= {"outline": outline, "lat": pinned["lat"], "lon": pinned["lon"]}
    return found | ({"closed": True} if is_barred(tags) else {})
