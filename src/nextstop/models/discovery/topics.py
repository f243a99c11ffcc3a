"""What a place is about, in terms that carry from one catalogue to another.

A topic is a category's label without its general words, so that Foursquare's "Climbing Gym" and
OpenStreetMap's `climbing` are one topic.
"""

import zlib
from functools import lru_cache

from nextstop.core.places.kind_rules import flag_patterns, plain
from nextstop.core.places.kinds import KINDS, kind_of, label_of

NO_TOPIC = 0
ADULT = -2
NO_KIND = len(KINDS)  # the code of a place with no category, after those of `KINDS`
_GENERAL = {
    "restaurant", "joint", "place", "spot", "shop", "store", "house", "room", "venue", "gym",
    "studio", "centre", "center", "court", "field", "general", "and", "or",
}  # fmt: skip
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
}


@lru_cache(maxsize=16384)
def codes_of(category: str) -> tuple[int, int]:
    """The number of its kind, and one of 30 bits for its topic."""
    if (kind := kind_of(category)) is None:
        return NO_KIND, NO_TOPIC
    words = [
        word.removesuffix("s") if word[-2:] != "ss" else word
        for word in plain(label_of(category) or "").split()
    ]
    topic = " ".join([word for word in words if word not in _GENERAL] or words)
    return KINDS.index(kind), zlib.crc32(f"{kind} {_SAME.get(topic, topic)}".encode()) >> 2 or 1


@lru_cache(maxsize=16384)
def appeal_of(category: str) -> int:
    """1 for what a guidebook would list, -1 for what it would pass over, ADULT, or else 0."""
    words = plain(label_of(category) or "")
    if any(pattern.search(words) for pattern in flag_patterns("adult")):
        return ADULT
    if any(pattern.search(words) for pattern in flag_patterns("minor")):
        return -1
    return int(any(pattern.search(words) for pattern in flag_patterns("highlight")))
