"""What a phrase means, in any of the vocabulary's languages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from functools import cache, lru_cache
from typing import Any, NamedTuple

from nextstop.core.places.kinds import kind_of
from nextstop.core.places.tags import KINDS_KEY, tag_key
from nextstop.core.places.vocabulary import (
    adjectives,
    conjugations,
    key_of,
    listed,
    own_words,
    plurals,
    translated,
    vocabulary,
)

# Of presets with one name, the first under these keys wins.
_KEYS = "amenity", "tourism", "leisure", "historic", "shop"
_RESTAURANT = re.compile("restaurant|レストラン", re.IGNORECASE)
_SPELT_OUT = re.compile("(?<=[aou])e")
MAX_SENSES_OF_A_TERM = 3
LEAST_LIKENESS = 0.86  # one slip in a word of seven letters, or one letter left out of five


class Sense(NamedTuple):
    """One meaning of a phrase.

    Attributes:
        role: `thing`, `quality`, `day`, `hour`, or one under `[grammar]` in `words.toml`.
        value: Which one. A thing's is the value of its tag.
        key: The key of a thing's tag. `shop` stands for a category that `thing` has yet to name.
    """

    role: str
    value: str = ""
    key: str = ""
    label: str = ""
    parent: str = ""  # the category of a thing that maps tell by a tag which places do not keep


class Thing(NamedTuple):
    """A sort of place. `tags` are as in `where`, and one of them is enough."""

    key: str
    value: str
    label: str
    tags: Mapping[str, list[str]]
    kind: str | None
    hour: str | None = None
    parent: str = ""


def senses(key: str) -> list[Sense]:
    """Of a phrase's `key_of`, the likeliest first."""
    found = _phrases().get(key) or _phrases().get(_SPELT_OUT.sub("", key) if len(key) > 5 else "")
    return [x for x in found or () if x.role != "thing" or thing(x).kind not in ("home", "other")]


def sense_as_spelt(word: str) -> Sense | None:
    """Where accents tell words apart: `thé` is not `the`."""
    return _spellings().get(word.casefold())


def respelt(key: str) -> str | None:
    """The key of the thing or quality that this may be a misspelling of."""
    alike = [x for x in _spellable().get(key[:1], ()) if abs(len(x) - len(key)) <= 1]
    return next(iter(get_close_matches(key, alike, 1, LEAST_LIKENESS)), None)


def related(key: str) -> list[Thing]:
    """The things that the vocabulary's search terms lead to, if they are few and alike."""
    senses = _terms().get(key) or _terms().get(key.removesuffix("s")) or []
    found = {x.value: x for x in map(thing, senses)}
    kinds = {x.kind for x in found.values()}
    is_clear = len(found) <= MAX_SENSES_OF_A_TERM and len(kinds) == 1
    return (
        list(found.values())
        if is_clear and not kinds & {"home", "other", "transport", "work"}
        else []
    )


@lru_cache(maxsize=4096)
def thing(sense: Sense) -> Thing:
    key, value = sense.key, sense.value
    if key == "shop":  # as the reader of OpenStreetMap names it
        is_plain = kind_of(value) == kind_of(f"shop={value}")
        key, value = "categories", value if is_plain else f"{value}_shop"
    own = own_words()["things"].get(value if key == "categories" else f"{key}={value}", {})
    tags = {name: values.split() for name, values in own.get("means", {key: ""}).items()}
    if "means" in own:
        key = next(iter(tags))
    else:
        tags[key] = [value]
    for name, values in own.get("also", {}).items():
        tags[name] = [*tags.get(name, ()), *values.split()]
    parent = own.get("parent", sense.parent)
    kind: str | None = tags[key][0] if key == KINDS_KEY else kind_of(parent or tags[key][0])
    if key in ("cuisine", "diet", "sport"):
        kind = "sport" if key == "sport" else "cafe" if kind == "cafe" else "food"
    label = own.get("label") or sense.label or value.replace("_", " ")
    return Thing(key, value, label, tags, kind, own.get("hour"), parent)


@cache
def keys_under(table: str, name: str) -> frozenset[str]:
    return frozenset(key_of(x) for _, x in listed(own_words()[table][name]))


@cache
def longest_key() -> int:
    return max(map(len, _phrases()))


@cache
def _phrases() -> dict[str, list[Sense]]:
    """Own words come first, then English, and words as they are listed before their other forms."""
    exact, inflected = defaultdict(list), defaultdict(list)
    built = sorted(_built_entries(), key=lambda x: x[1] != "en")
    for sense, language, phrase in *_own_entries(), *built:
        exact[key_of(phrase)].append(sense)
        if sense.role in ("thing", "quality"):
            forms = plurals(language, phrase)
            if sense.role == "quality" or sense.key in ("cuisine", "diet", KINDS_KEY):
                forms += adjectives(language, phrase)
            for form in forms:
                inflected[form].append(sense)
    return {**_other_forms(), **inflected, **exact}


def _other_forms() -> dict[str, list[Sense]]:
    """Of the words that ask for nothing."""
    verbs = listed(own_words()["other"]["verbs"])
    found = {form: [Sense("filler")] for x in verbs for form in conjugations(*x)}
    for sense, language, phrase in _own_entries():
        if sense.role in ("best", "aside", "open"):
            found |= {form: [sense] for form in adjectives(language, phrase)}
    return found


@cache
def _spellable() -> dict[str, list[str]]:
    """The keys of things and qualities, by their first letter."""
    found = defaultdict(list)
    for key, meanings in _phrases().items():
        if meanings[0].role in ("thing", "quality") and key.isascii():
            found[key[:1]].append(key)
    return dict(found)


@cache
def _spellings() -> dict[str, Sense]:
    entries = [x for x in _own_entries() if not x[2].isascii() and x[1] != "ja"]
    return {phrase.casefold(): sense for sense, _, phrase in reversed(entries)}


@cache
def _terms() -> dict[str, list[Sense]]:
    found = defaultdict(list)
    for preset in vocabulary()["presets"]:
        if sense := _sense_of(preset):
            for _, term in translated(preset["terms"]):
                found[key_of(term)].append(sense)
    return found


@cache
def _own_entries() -> list[tuple[Sense, str, str]]:
    """Plain spellings first, since those with accents have `sense_as_spelt`."""
    own = own_words()
    entries = [(Sense(role), x) for role, x in own["grammar"].items()]
    entries += [(Sense("day", day), x) for day, x in own["days"].items()]
    entries += [(Sense("hour", hour), x) for hour, x in own["hours"].items()]
    entries += [
        (Sense("quality", name), x.get("words", "")) for name, x in own["qualities"].items()
    ]
    for name, entry in own["things"].items():
        key, _, value = name.rpartition("=")
        entries.append((Sense("thing", value, key or "categories"), entry.get("words", "")))
    found = [(sense, *each) for sense, phrases in entries for each in listed(phrases)]
    return sorted(found, key=lambda x: not x[2].isascii())


def _built_entries() -> Iterable[tuple[Sense, str, str]]:
    for option in vocabulary()["options"]:
        sense = Sense("thing", tag_key(option["value"]), option["key"])
        if sense.value not in ("multi", "motor"):
            yield from ((sense, *x) for x in translated(option["names"]))
            yield sense, "en", sense.value
    presets = sorted(vocabulary()["presets"], key=_rank)
    known = [(preset, meant) for preset in presets if (meant := _sense_of(preset))]
    for preset, sense in known:
        # "Sushi restaurant" is read word by word, as "Malay restaurant" has to be.
        names = translated(preset["names"])
        yield from (
            (sense, *x) for x in names if not (sense.key == "cuisine" and _RESTAURANT.search(x[1]))
        )
    for _, sense in known:
        yield sense, "en", sense.value
        if sense.key == "shop":
            yield from ((sense, "en", f"{sense.value} {head}") for head in ("shop", "store"))


def _rank(preset: Mapping[str, Any]) -> tuple[int, int]:
    key = preset["id"].partition("/")[0]
    return len(preset["tags"]), _KEYS.index(key) if key in _KEYS else len(_KEYS)


def _sense_of(preset: Mapping[str, Any]) -> Sense | None:
    tags, key = preset["tags"], preset["id"].partition("/")[0]
    if key == "building" or tags.get(key, "*") in ("*", "yes") or "en" not in preset["names"]:
        return None
    for name in "cuisine", "sport":
        if name in tags:
            return Sense("thing", tag_key(tags[name]), name)
    label = next(translated(preset["names"]))[1].lower()
    if preset["id"].count("/") > 1:
        return Sense("thing", tag_key(label), "categories", label, tags[key])
    return Sense("thing", tags[key], "shop" if key == "shop" else "categories", label)
