"""Reads the words for places: the vocabulary that the build writes, and those of `words.toml`."""

import json
import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from nextstop.core.errors import NextstopError
from nextstop.core.places.folding import fold

LANGUAGES = "en", "de", "fr", "es", "ja"
_ASIDE = re.compile(r"[(\uff08].*?[)\uff09]|全般")  # "Pub (latam)", and "in general"
_DWELLINGS = {
    "apartments", "bungalow", "detached", "dormitory", "house", "houseboat", "residential",
    "semidetached_house", "static_caravan", "terrace",
}  # fmt: skip
_PUBLIC_KEYS = "amenity", "education", "healthcare", "leisure", "office", "shop", "tourism"
_PUBLIC = "aerodrome", "archaeological_site", "beach", "memorial", "monument", "ruins", "station"
# People have these at home too, or their names are everyday words.
_DOUBTFUL = {
    "*", "yes", "bleachers", "chalet", "firepit", "fitness_station", "garden", "hot_tub",
    "information", "kitchen", "outdoor_seating", "shelter", "shower", "studio", "toilets", "track",
}  # fmt: skip
_VERB_ENDINGS = {
    "de": "en e st t et",
    "fr": "er e es ons ez ent ais ait erais erait erions eriez",
    "es": "ar o as a amos an en ando aria arias ariamos arme arnos ame",
}
_ALTERNATIVES = re.compile(r"[/\n・、]")


@cache
def vocabulary() -> dict[str, Any]:
    """`presets` and `options`, as web/build/vocabulary.js writes them."""
    return dict(json.loads(_built()))


@cache
def own_words() -> dict[str, Any]:
    return tomllib.loads(_own().decode())


def fingerprint() -> bytes:
    return _built() + _own()


def key_of(text: str) -> str:
    """What all spellings of a phrase share."""
    return fold(text).replace(" ", "")


def listed(phrases: str) -> Iterator[tuple[str, str]]:
    """Each language and phrase of an entry in `words.toml`."""
    for language, some in zip(LANGUAGES, phrases.split("|"), strict=False):
        yield from ((language, x.strip()) for x in some.split(",") if x.strip())


def translated(texts: Mapping[str, Sequence[str]]) -> Iterator[tuple[str, str]]:
    """Each language and phrase of an entry in the vocabulary."""
    for language, some in texts.items():
        for text in some:
            phrases = _ALTERNATIVES.split(_ASIDE.sub("", text))
            yield from ((language, x.strip()) for x in phrases if x.strip())


def plurals(language: str, phrase: str) -> list[str]:
    """As keys. Forms that are no words do no harm, since nobody types them."""
    words = fold(phrase).split()
    whole = "".join(words)
    if language == "en":
        return [re.sub("(?<![aeou])y$", "ie", re.sub("(ch|sh|x|ss)$", r"\1e", whole)) + "s"]
    if language == "de":
        if whole.endswith(("um", "bad", "haus")):
            return [whole[:-2] + "en" if whole.endswith("um") else whole + "er"]
        return [whole + x for x in (("n", "s") if whole.endswith("e") else ("e", "en", "s"))]
    if language == "ja" or not words:
        return []
    many = [x + _romance_plural(language, x) for x in words]
    return ["".join(many), "".join([many[0], *words[1:]])]


def adjectives(language: str, phrase: str) -> list[str]:
    """The phrase in each gender, number and case, as keys."""
    key = key_of(phrase)
    if language == "de":  # "günstig", "günstigere" and "günstigsten"
        endings = "e", "em", "en", "er", "es"
        return [key + degree + x for degree in ("", "er", "st", "est") for x in endings]
    if language == "fr":
        stems = (
            key,
            key + "e",
            re.sub("(?<=en)ne$|(?<=c)que$|[es]$", "", key).replace("turqu", "turc"),
        )
        return [x + end for x in stems for end in ("", "s")]
    if language == "es" and key.endswith(("a", "o")):
        bare = ("", "es") if key.endswith(("esa", "ana", "ola")) else ()
        return [key[:-1] + x for x in ("a", "as", "o", "os", "ito", "ita", *bare)]
    return []


def conjugations(language: str, infinitive: str) -> list[str]:
    """The forms of a regular verb that a request may have, as keys."""
    return [key_of(infinitive)[:-2] + x for x in _VERB_ENDINGS[language].split()]


def foreign_meanings(label: str) -> set[str]:
    """The English categories that a whole label stands for in the other languages."""
    if "_" in label:  # a catalogue's code, and so English
        return set()
    return _foreign().get(key_of(_ASIDE.sub("", label)), set())


@cache
def _foreign() -> dict[str, set[str]]:
    """Aliases and search terms are left out: those of a playground include "children"."""
    exact, many, english = defaultdict(set), defaultdict(set), set()
    for category, phrases in _named_categories():
        for language, phrase in phrases:
            if language == "en":
                english.add(key_of(phrase))
            else:
                exact[key_of(phrase)].add(category)
                shops = [key_of(phrase) + x for x in "屋店" if language == "ja"]
                for form in plurals(language, phrase) + shops:
                    many[form].add(category)
    homes = {key_of(x): {"home"} for _, x in listed(own_words()["other"]["dwellings"])}
    return {key: x for key, x in (many | exact).items() if key not in english} | homes


def _named_categories() -> Iterator[tuple[str, Iterator[tuple[str, str]]]]:
    for preset in vocabulary()["presets"]:
        key, tags = preset["id"].partition("/")[0], preset["tags"]
        value = tags.get(key, "*")
        if key == "building" and value in _DWELLINGS:
            yield "home", translated(preset["names"])
        elif (key in _PUBLIC_KEYS or value in _PUBLIC) and value not in _DOUBTFUL:
            names = translated({language: x[:1] for language, x in preset["names"].items()})
            yield f"{key}={value} {tags.get('cuisine', '')}", names
    for name, entry in own_words()["things"].items():
        if "=" not in name and "means" not in entry and name not in _DOUBTFUL:
            yield entry.get("parent", name), listed(entry.get("words", ""))


def _romance_plural(language: str, word: str) -> str:
    if language == "fr":
        return "x" if word.endswith(("au", "eu")) else "s"
    return "s" if word[-1] in "aeiou" else "es"


def _built() -> bytes:
    try:
        return files(__package__).joinpath("vocabulary.json").read_bytes()
    except FileNotFoundError:
        message = "This copy of nextstop has no vocabulary. In a checkout, run `make install`."
        raise NextstopError(message) from None


def _own() -> bytes:
    return files(__package__).joinpath("words.toml").read_bytes()
