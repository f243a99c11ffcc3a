"""What a category says of a place. Filters count it wherever the place's own tags are silent."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from nextstop.core.places import lexicon
from nextstop.core.places.folding import fold
from nextstop.core.places.kind_rules import flag_patterns, plain
from nextstop.core.places.kinds import kind_of, label_of
from nextstop.core.places.lexicon import Thing
from nextstop.core.places.tags import Tags

_KEYS_BY_KIND = {"food": ("cuisine", "diet"), "cafe": ("cuisine", "diet"), "sport": ("sport",)}
_ITEMS = re.compile(r"[;|,/]| (?:and|or|&) |(?<=[a-zé])-(?=[A-Z])")
# After these the word before still says what the place is, as in "Fast Food Restaurant".
_HEADS = {"restaurant", "place", "spot", "joint", "parlor", "center", "centre", "studio", "venue"}
_NO_RESTAURANT = re.compile(r"\b(truck|stand|stall|court|cart|deli|snack|caterer|delivery)\b")
_RESTAURANT = re.compile(r"\b(restaurant|brasserie|eatery|osteria|taverna|buffet|izakaya)")
_INDOOR_KINDS = "food", "cafe", "nightlife", "shopping"
_INDOORS = {
    "museum", "gallery", "theatre", "cinema", "library", "aquarium", "planetarium", "arts_centre",
    "escape_game", "amusement_arcade", "fitness_centre", "bowling_alley", "sports_hall", "dojo",
    "indoor_play", "toy_library",
}  # fmt: skip
_IN_THE_OPEN = {
    "biergarten", "zoo", "theme_park", "monument", "memorial", "artwork", "ruins",
    "archaeological_site", "golf_course", "pitch", "miniature_golf", "amphitheater",
}  # fmt: skip
_MAY_BE_EITHER = re.compile(r"\b(truck|stand|stall|cart|market|marketplace|street|cave|roof\w*)\b")
_FOR_CHILDREN = {
    "playground", "indoor_play", "park", "beach", "zoo", "aquarium", "planetarium", "theme_park",
    "water_park", "trampoline_park", "miniature_golf", "bowling_alley", "ice_rink", "toys",
    "toy_library",
}  # fmt: skip
_SAYS_CHILDREN = re.compile(r"\b(childrens?|kids?|science museum|family restaurant)\b")
_MAX_WORDS = 8  # of a label


@lru_cache(maxsize=16384)
def implied_tags(category: str) -> Tags:
    kind, label, sorts = kind_of(category), _label(category), sorts_of(category)
    tags: dict[str, list[str]] = {}
    for key, value in _offered(category):
        tags[key] = list(dict.fromkeys([*tags.get(key, ()), value]))
    if "indoor" in label.split():
        tags["indoor"] = ["yes"]
    elif sorts & _IN_THE_OPEN or (kind == "outdoors" and "cave" not in label):
        tags["indoor"] = ["no"]
    elif sorts & _INDOORS or (kind in _INDOOR_KINDS and not _MAY_BE_EITHER.search(label)):
        tags["indoor"] = ["yes"]
    is_for_adults = any(x.search(plain(category)) for x in flag_patterns("adult"))
    if (sorts & _FOR_CHILDREN or _SAYS_CHILDREN.search(label)) and not is_for_adults:
        tags["kids"] = ["yes"]
    return dict(tags)


@lru_cache(maxsize=16384)
def sorts_of(category: str) -> frozenset[str]:
    """The vocabulary's categories that it belongs to: `museum` for "Art Museum" and "Musée".

    They are no tags, because the filter `categories=` matches only the category itself.
    """
    label = label_of(category) or ""
    found = {x for item in {label, *_ITEMS.split(label)} for x in _sorts(item, kind_of(item))}
    found.update(_sorts(label, kind_of(category)))
    has_tables = kind_of(category) == "food" and not _NO_RESTAURANT.search(fold(label))
    if has_tables and (_RESTAURANT.search(fold(label)) or any(_offered(category))):
        found.add("restaurant")
    return frozenset(found)


def broader_tags(category: str) -> list[tuple[str, str]]:
    """What a wish may ask for and be met by the category."""
    return [*(("categories", x) for x in sorts_of(category)), *_offered(category)]


def _label(category: str) -> str:
    return fold(label_of(category) or "")


def _sorts(label: str, kind: str | None) -> Iterator[str]:
    """By its longest known ending, unless that is of another kind: a juice bar is no bar."""
    words = fold(label).replace("&", " ").split()[-_MAX_WORDS:]
    for some in words, words[:-1] if words and words[-1] in _HEADS else []:
        endings = (_things(some[i:]) for i in range(len(some)))
        for thing in next(filter(None, endings), [])[:1]:
            is_itself = thing.tags.get("categories", [""])[0] == thing.value
            if is_itself and thing.kind == kind:
                yield from filter(None, (thing.value, thing.parent))


def _offered(category: str) -> Iterator[tuple[str, str]]:
    """The cuisines, diets and sports that its label names, each by the longest phrase."""
    keys = _KEYS_BY_KIND.get(kind_of(category) or "", ())
    words, start = _label(category).replace("&", " and ").split()[: _MAX_WORDS * bool(keys)], 0
    while start < len(words):
        ends = range(len(words), start, -1)
        end = next((x for x in ends if _things(words[start:x])), start + 1)
        for rank, thing in enumerate(_things(words[start:end])):
            if thing.key in keys and (not rank or thing.value == "_".join(words[start:end])):
                yield thing.key, thing.value
        start = end


def _things(words: Sequence[str]) -> list[Thing]:
    return [lexicon.thing(x) for x in lexicon.senses("".join(words)) if x.role == "thing"]
