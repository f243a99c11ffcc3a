"""The words of a search, with the other ways in which each may be written."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from nextstop.core.places import lexicon
from nextstop.core.places.folding import fold
from nextstop.core.places.implied_tags import implied_tags, sorts_of
from nextstop.core.places.kinds import label_of
from nextstop.core.places.tags import KINDS_KEY
from nextstop.core.places.vocabulary import key_of

SPELT_OUT = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"}
_AND = "(?:and|und|et|y|n)"
_INITIALS = re.compile(rf"\b(\w\w?)(?:&| {_AND} )(\w\w?)\b")
_BETWEEN = re.compile(rf"(?<=\S)(?:&| {_AND} )(?=\S)")


class Word(NamedTuple):
    spellings: tuple[str, ...]
    marks: tuple[str, ...] = ()  # of the labels that mean it


def words_of(text: str) -> list[Word]:
    """A place must have them all. "And" is left out, except in the likes of H&M."""
    plain, spelt = (_parts(x) for x in (text, spelt_out(text)))
    found = []
    for word, other in zip(plain, spelt if len(spelt) == len(plain) else plain, strict=True):
        spellings = word, other, word.replace("&", "and") if len(word) > 1 else word
        found.append(Word(tuple(dict.fromkeys(spellings)), marks_of(word)))
    return list(dict.fromkeys(found))


def marks_of(phrase: str) -> tuple[str, ...]:
    """What the vocabulary takes it for: `Kino` and `cinemas` both give the mark of a cinema."""
    sense = next(iter(lexicon.senses(key_of(phrase))), None)
    if not sense or sense.role != "thing" or (thing := lexicon.thing(sense)).key == KINDS_KEY:
        return ()
    values = thing.tags[thing.key]
    return tuple(map(_mark, values[:1] if thing.key == "categories" else values))


@lru_cache(maxsize=16384)
def label_text(key: str, value: str) -> str:
    """What a search sees of a category or a tag: its words, and then its marks."""
    words, marks = value, [] if key == "brand" else [value]
    if key == "categories":
        # Of a hierarchy only its last level, or "tea" would find "Coffee and Tea > Café".
        words, implied = f"{value.rpartition('>')[2]} {label_of(value) or ''}", implied_tags(value)
        lists = (implied.get(x) for x in ("cuisine", "diet", "sport"))
        marks = [*sorts_of(value), *(x for some in lists if isinstance(some, list) for x in some)]
    return "\t".join([name_text(words), *(_mark(x) for x in marks if x.isascii())])


def name_text(*names: str) -> str:
    return "\t".join(dict.fromkeys([*map(fold, names), *(fold(spelt_out(x)) for x in names)]))


def spelt_out(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower().translate(_SPELLING)


def _mark(value: str) -> str:
    """In capitals, which no folded word has."""
    return re.sub("[^A-Z]", "", value.upper()) or "X"


def _parts(text: str) -> list[str]:
    joined = _INITIALS.sub("\\1\0\\2", fold(text))
    return [x.replace("\0", "&") for x in _BETWEEN.sub(" ", joined).split()]


_SPELLING = str.maketrans(SPELT_OUT)
