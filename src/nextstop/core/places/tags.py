"""A place's tags, and how their values are read from the ways in which people write them."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from numbers import Real
from typing import Any, cast

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_TAG_LENGTH, MAX_TAG_VALUES, MAX_TAGS
from nextstop.core.text import UNSTORABLE

TagValue = list[str] | int | float
Tags = dict[str, TagValue]

WHAT_IT_IS = "categories", "cuisine", "diet", "sport", "brand"
NUMBERS = "price", "rating", "ratings", "fame", "confidence"
YES_OR_NO = "fee", "wheelchair", "outdoor_seating", "takeaway", "wifi", "kids", "dogs", "indoor"
STANDARD = *WHAT_IT_IS, *NUMBERS, *YES_OR_NO
KINDS_KEY = "kinds"  # filtered like a tag, but always derived from the categories
BEST_RATING = 5

_YES = "yes true ja oui si sí wahr vrai verdadero はい ✓ ✔"
_NO = "no false nein non falsch faux falso いいえ"
_ANSWERS = dict.fromkeys(_YES.split(), "yes") | dict.fromkeys(_NO.split(), "no")
# These are answers only under a key that is known to ask for one.
_SHORT_ANSWERS = dict.fromkeys(("y", "1", "1.0", "x", "t", "only", "designated"), "yes")
_SHORT_ANSWERS |= dict.fromkeys(("n", "0", "0.0", "f", "none"), "no")
_SHORT_ANSWERS |= dict.fromkeys(("limited", "partial"), "limited")
_PRICES = {"cheap": 1, "inexpensive": 1, "moderate": 2, "expensive": 3, "very expensive": 4}
_BLANKS = "", "-", "n/a", "null", "nan", "unknown"
_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")  # and so not the postcode 00100
_EXPECTED = {
    "price": "a level from 1 to 4, or from $ to $$$$",
    "rating": "a number up to 5, or up to 10",
    "ratings": "a whole number",
    "fame": "a number from 0",
    "confidence": "a number from 0 to 1",
} | dict.fromkeys(YES_OR_NO, "yes, no or limited")


def tag_key(name: str) -> str:
    """`outdoor_seating` for "Outdoor seating"."""
    return re.sub(r"[^\w:]+", "_", name.casefold()).strip("_")


def tag_value(key: str, given: object) -> TagValue | None:
    """None for a blank. Raises ValueError, with what the key takes, for what cannot be read."""
    texts = [x for x in _texts(given, key) if x.casefold() not in _BLANKS]
    if not texts:
        return None
    if key in _EXPECTED:
        with suppress(ValueError, KeyError, ZeroDivisionError, OverflowError):
            (text,) = {x.casefold() for x in texts}
            return _number(key, text) if key in NUMBERS else [_answer(key, text)]
        raise ValueError(_EXPECTED[key])
    if key in ("cuisine", "diet", "sport"):
        texts = list(filter(None, map(tag_key, texts)))
    elif key not in WHAT_IT_IS:
        if len(texts) == 1 and _PLAIN_NUMBER.fullmatch(texts[0]):
            return plain_number(float(texts[0]))
        texts = [_ANSWERS.get(x.casefold(), x) for x in texts]
    return list(dict.fromkeys(texts)) or None


def read_tags(fields: Mapping[str, object]) -> Tags:
    """From a file: what cannot be read is left out, and what is past a limit is cut."""
    tags: Tags = {}
    for name, given in fields.items():
        key = tag_key(name)[:MAX_TAG_LENGTH]
        with suppress(ValueError):
            value = tag_value(key, given) if key and key != KINDS_KEY else None
            if isinstance(value, list):
                tags[key] = [x[:MAX_TAG_LENGTH] for x in value[:MAX_TAG_VALUES]]
            elif value is not None:
                tags[key] = value
    return within_limit(tags)


def checked_tags(given: object) -> dict[str, TagValue | None]:
    """From a caller, who is told of any fault. A blank is None."""
    if not isinstance(given, Mapping) or len(given) > MAX_TAGS:
        raise InputError(f"tags must map at most {MAX_TAGS} keys to their values.", "tags")
    tags = {}
    for name, value in given.items():
        if (key := checked_key("tags", name)) == KINDS_KEY:
            raise InputError("A place's kinds follow from its categories. Tag those.", "tags")
        tags[key] = found = checked_value("tags", key, value)
        if isinstance(found, list) and (
            len(found) > MAX_TAG_VALUES or max(map(len, found)) > MAX_TAG_LENGTH
        ):
            limit = f"{MAX_TAG_VALUES} values of at most {MAX_TAG_LENGTH} characters"
            raise InputError(f"The tag {key!r} may have at most {limit}.", "tags")
    return tags


def checked_key(argument: str, name: object) -> str:
    key = tag_key(name) if isinstance(name, str) and len(name) <= MAX_TAG_LENGTH else ""
    if not key:
        message = f"Each key of {argument} must be a word of at most {MAX_TAG_LENGTH} characters."
        raise InputError(message, argument)
    return key


def checked_value(argument: str, key: str, given: object) -> TagValue | None:
    try:
        return tag_value(key, given)
    except ValueError as error:
        raise InputError(f"In {argument}, {key!r} takes {error}.", argument) from None


def overlaid(old: Mapping[str, Any], new: Mapping[str, Any]) -> Tags:
    """The new value of each key wins, and None removes one."""
    return within_limit({key: x for key, x in {**old, **new}.items() if x is not None})


def within_limit(tags: Tags) -> Tags:
    """In the order of their keys. Standard tags are the last to go."""
    kept = tags if len(tags) <= MAX_TAGS else sorted(tags, key=lambda x: x not in STANDARD)
    return {key: tags[key] for key in sorted(list(kept)[:MAX_TAGS])}


def tags_as_json(tags: Tags | None) -> str | None:
    """The same text for the same tags, so that stored ones can be compared unread."""
    return _ENCODER.encode(tags) if tags else None


def plain_number(number: float) -> int | float:
    return int(number) if number.is_integer() else number


_ENCODER = json.JSONEncoder(ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def _texts(given: object, key: str) -> list[str]:
    if isinstance(given, list | tuple | set | frozenset):
        if any(isinstance(x, list | tuple | set | frozenset) for x in given):
            raise ValueError("a list of texts, with no list inside it")
        return [text for item in given for text in _texts(item, key)]
    if isinstance(given, str):
        parts = re.split("[;|,]" if key in ("cuisine", "diet", "sport") else "[;|]", given)
        return [" ".join(UNSTORABLE.sub("", x).split()) for x in parts]
    if given is None or isinstance(given, bool):
        return [] if given is None else ["yes" if given else "no"]
    if isinstance(given, Real) and not abs(cast(float, given)) >= 1e15:
        return [f"{float(given):.10f}".rstrip("0").rstrip(".")]
    raise ValueError("a text, a list of texts or a number")


def _answer(key: str, text: str) -> str:
    if text in ("free", "paid") and key in ("fee", "wifi"):
        return "no" if (key, text) == ("fee", "free") else "yes"
    return _ANSWERS.get(text) or _SHORT_ANSWERS[text]


def _number(key: str, text: str) -> int | float | None:
    if key == "ratings":
        count = int(re.sub(r"[,.'\s](?=[0-9]{3}\b)|[.,]0$", "", text))
        if not 0 <= count < 10**12:
            raise ValueError
        return count
    if key == "price" and (signs := re.match(r"([$€£¥₩₹])\1*(?![\d\s]*\d)", text)):
        text = str(len(signs[0]))
    stated, _, scale = text.replace(",", ".").partition("/")
    number = float(_PRICES[stated] if key == "price" and stated in _PRICES else stated)
    if key == "rating":
        out_of = float(scale) if scale else BEST_RATING * (2 if number > BEST_RATING else 1)
        number = number * BEST_RATING / out_of
    most = {"price": 4, "rating": BEST_RATING, "confidence": 1}.get(key, 1e6)
    if not (math.isfinite(number) and 0 <= number <= most) or (key == "price" and number % 1):
        raise ValueError
    if not number and key in ("price", "rating"):  # how tables say that there is none
        return None
    return plain_number(round(number, 1 if key == "fame" else 2))
