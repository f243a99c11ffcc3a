"""What a place is about, in terms that carry from one catalogue to another.

A topic is a category's label without its general words, so that Foursquare's "Climbing Gym" and
OpenStreetMap's `climbing` are one topic.
"""

import zlib
from functools import lru_cache

from nextstop.core.places.kind_rules import flag_patterns, plain
from nextstop.core.places.kinds import KINDS, kind_of, label_of
from nextstop.core.places.tags import Tags

NO_TOPIC = 0
ADULT = -2
NO_KIND = len(KINDS)  # the code of a place with no category, after those of `KINDS`
_GENERAL = {
    "restaurant", "joint", "place", "spot", "shop", "store", "house", "room", "venue", "gym",
    "studio", "centre", "center", "court", "field", "general", "and", "or",
}  # fmt: skip
# These say nothing of what a place is like.
_VAGUE = {
    "tourism", "amenity", "leisure", "shop", "store", "building", "yes", "other", "general",
    "place", "venue", "establishment", "point of interest", "poi", "attraction",
    "tourist attraction", "regional", "local", "international", "multi", "unknown", "miscellaneous",
}  # fmt: skip
# These say no more than its kind does.
_BROAD = {"restaurant", "food", "fast food", "eatery", "casual eatery", "cafe"}
_FAMILIES = {"gallery": "museum", "garden": "park", "coffee": "cafe", "fitness": "gym"}
_FAMILIES |= dict.fromkeys(("pub", "tavern", "taproom", "lounge", "brewery", "biergarten"), "bar")
_SAME = {
    "coffee": "cafe",
    "movie theater": "cinema",
    "multiplex": "cinema",
    "theater": "theatre",
    "fitness": "gym",
    "art gallery": "gallery",
    "bookstore": "book",
    "clothing": "clothe",
    "rock climbing": "climbing",
    "bouldering": "climbing",
    "swimming pool": "pool",
    "beer garden": "biergarten",
    "scenic lookout": "viewpoint",
    "pizzeria": "pizza",
    "pizzaria": "pizza",
    "steakhouse": "steak",
    "bbq": "barbecue",
    "hamburger": "burger",
    "doughnut": "donut",
}


@lru_cache(maxsize=16384)
def codes_of(category: str) -> tuple[int, int]:
    """The number of its kind, and one of 30 bits for its topic."""
    if (kind := kind_of(category)) is None:
        return NO_KIND, NO_TOPIC
    return KINDS.index(kind), _code(kind, _topic(category))


def narrow_topic_of(category: str) -> int:
    """Its topic, unless that is as broad as its kind."""
    return NO_TOPIC if _topic(category) in _BROAD else codes_of(category)[1]


def says_little(category: str) -> bool:
    return _topic(category) in ("", "landmark", "of worship")


def narrower_category(tags: Tags) -> str | None:
    """The first of a place's categories that says what it is, as "park" beside "attraction"."""
    listed = tags.get("categories")
    return (
        next((x for x in listed if not says_little(x)), None) if isinstance(listed, list) else None
    )


def topic_of_tag(key: str, value: str) -> int:
    """The topic that a category for the same thing has: `sushi` is "Sushi Restaurant"."""
    kinds = {"cuisine": ("food", "cafe"), "sport": ("sport",)}.get(key, ())
    if not kinds or kind_of(value) in kinds:
        return narrow_topic_of(value)
    return _code(kinds[0], _topic(value))


@lru_cache(maxsize=16384)
def family_of(category: str) -> str | None:
    """One word, by which an art museum is like a history museum and a pub like a bar."""
    last = _topic(category).rpartition(" ")[2]
    is_head = (_words(category) or [""])[-1] not in _GENERAL and last not in ("", "food", "club")
    return _FAMILIES.get(last, last) if is_head else None


def _words(category: str) -> list[str]:
    words = plain(label_of(category) or "").split()
    return [word.removesuffix("s") if word[-2:] != "ss" else word for word in words]


def _topic(category: str) -> str:
    words = _words(category)
    topic = " ".join([word for word in words if word not in _GENERAL] or words)
    return "" if " ".join(words) in _VAGUE else _SAME.get(topic, topic)


def _code(kind: str, topic: str) -> int:
    return (zlib.crc32(f"{kind} {topic}".encode()) >> 2 or 1) if topic else NO_TOPIC


@lru_cache(maxsize=16384)
def appeal_of(category: str) -> int:
    """1 for what a guidebook would list, -1 for what it would pass over, ADULT, or else 0."""
    words = plain(label_of(category) or "")
    if any(pattern.search(words) for pattern in flag_patterns("adult")):
        return ADULT
    if any(pattern.search(words) for pattern in flag_patterns("minor")):
        return -1
    return int(any(pattern.search(words) for pattern in flag_patterns("highlight")))
