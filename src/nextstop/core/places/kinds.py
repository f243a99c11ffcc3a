"""The kind and the readable label of a category, whichever catalogue it comes from."""

import re
from functools import lru_cache

from nextstop.core.places.kind_rules import KINDS, Kind, Rules, plain, rule_files
from nextstop.core.places.vocabulary import foreign_meanings

__all__ = [
    "DESTINATIONS",
    "KINDS",
    "Kind",
    "category_key",
    "is_residential",
    "kind_of",
    "label_of",
]

DESTINATIONS = KINDS[: KINDS.index("errand")]

# Between the levels of a hierarchy ("Food:Pizza"), a tag and its value, or the items of a list.
_LEVELS = re.compile(r"[:;,|>=]")
# The top level of Foursquare's early hierarchy, which holds offices as well.
_MIXED_GROUP = re.compile(r"homes?\W+work\W+others?", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(r"[:>=](?=\s*[^\W\d])")  # and so not in "Open from 9:00"
_TAG = re.compile(r"\s*(\w+)\s*[=:]")
_MAX_WORDS = 12  # of a label; matching takes time in the square of their number


@lru_cache(maxsize=16384)
def kind_of(category: str | None) -> Kind | None:
    """One of `KINDS`, or None if there is no category."""
    if not category or category.isspace():
        return None
    return _by_rules(category) or _by_vocabulary(category) or "other"


@lru_cache(maxsize=16384)
def label_of(category: str | None) -> str | None:
    """The category as people read it: "Fast food" for `amenity=fast_food`."""
    if not category or category.isspace():
        return None
    item = next((x for x in re.split(r"[;|]", category) if x.strip()), category)
    levels = [x for x in _BEFORE_A_NAME.split(item) if x.strip() not in ("", "yes")]
    name = levels[-1] if levels and "<" not in category else category  # "<b>" is no hierarchy
    for rules in rule_files():
        for text in category, name:
            if (entry := rules.categories.get(plain(text))) and entry.label:
                return entry.label
    name = re.sub(r"^(TYPE|INFERRED)_|\s*\(private\)", "", name)
    if "_" in name or (name.isupper() and name != category):
        name = name.replace("_", " ").lower()
    name = " ".join(name.split()) or category.strip()
    return name[0].upper() + name[1:] if name.islower() else name


@lru_cache(maxsize=16384)
def category_key(category: str) -> str:
    """The same for all spellings of one label, such as `post_office` and "Post Office"."""
    return plain(label_of(category) or "") or category.casefold()


def is_residential(category: str | None) -> bool:
    """Whether such a place is someone's home, and so private by default."""
    return kind_of(category) == "home"


def _by_rules(category: str) -> Kind | None:
    files = rule_files()
    for rules in files:
        if (entry := rules.categories.get(plain(category))) and entry.kind:
            return entry.kind
    text = _MIXED_GROUP.sub("", category)
    tag = _TAG.match(text)
    of_key = tag and next(filter(None, (r.keys.get(plain(tag[1])) for r in files)), None)
    if not of_key and any(_is_dwelling(x, r) for x in _LEVELS.split(text) for r in files):
        return "home"
    if of_key in ("shopping", "work") and tag and (kind := _match_any(text[tag.end() :], files)):
        # shop=art sells art and office=travel_agent is no station, but shop=bakery is a bakery.
        return kind if kind in ("cafe", "errand", "health") else of_key
    # A list is judged by its first item, and a hierarchy by its deepest level that is known.
    for item in re.split(r"[;|]", text):
        for level in reversed(re.split(r"[:>=]", item)):
            if kind := _match_any(level, files):
                return kind
    return of_key or None


def _by_vocabulary(category: str) -> Kind | None:
    """A kind makes a place public, so only a whole label counts, and only if it has one meaning."""
    levels = [x for x in _LEVELS.split(category) if x.strip()]
    kinds = [{_by_rules(x) for x in foreign_meanings(level)} for level in levels]
    if any("home" in x for x in kinds):
        return "home"
    # A list is judged by its first item, and a hierarchy by its deepest level.
    judged = kinds[-1 if re.search("[:>=]", category) else 0] if kinds else set()
    return judged.pop() if len(judged) == 1 else None


def _is_dwelling(label: str, rules: Rules) -> bool:
    # "Home (private)" is judged by its head, "Apartment / Condo" by all of its alternatives:
    # one of them is not enough, or "Furniture / Home" would count.
    if not (dwelling := rules.whole.get("home")):
        return False
    # Numbers and other scripts are also left out, so that "Home 2" and "家 Home" count.
    return all(
        dwelling.fullmatch(" ".join(re.findall(r"[a-z]+", x))) or dwelling.fullmatch(plain(x))
        for x in label.casefold().partition("(")[0].split("/")
    )


def _match_any(level: str, files: tuple[Rules, ...]) -> Kind | None:
    """What is in brackets counts only if the rest says nothing."""
    labels = map(plain, level.partition("(")[::2])
    return next(filter(None, (_match(label, rules) for label in labels for rules in files)), None)


def _match(label: str, rules: Rules) -> Kind | None:
    """English names a thing by its last noun, so the match that ends last wins."""
    for kind, pattern in rules.whole.items():
        if kind != "home" and pattern.fullmatch(label):
            return kind
    words = label.split()[-_MAX_WORDS:]
    for patterns in rules.words, rules.hints:
        for end in range(len(words), 0, -1):
            text = " ".join(words[:end])
            texts = {text, re.sub("ies$", "y", text)}  # the patterns allow for the other plurals
            found = [
                (match.start(), kind)
                for kind, pattern in patterns.items()
                for match in filter(None, map(pattern.search, texts))
            ]
            if found:
                return min(found, key=lambda x: x[0])[1]
    return None
