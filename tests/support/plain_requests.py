"""Scores the parser on requests whose meanings are written as in `everyday_requests.toml`."""

import tomllib
from pathlib import Path

from nextstop.core.places.folding import fold
from nextstop.core.places.wishes import NOT_USED, understand
from nextstop.core.records.guide import Wish

SETS = "everyday", "second", "third", "fourth", "fifth", "sixth"
AREAS = "home", "work", "grandmas"
_IDLE = "the best first", NOT_USED
_SORTS = "categories", "cuisine", "sport", "kinds"


def labelled(name: str) -> dict[str, list[str]]:
    file = tomllib.loads(
        (Path(__file__).parents[1] / "core" / f"{name}_requests.toml").read_text("utf-8")
    )
    return {text: means for requests in file.values() for text, means in requests.items()}


def differences(text: str, means: list[str]) -> tuple[list[str], list[Wish]]:
    """The meanings that no wish has, and the wishes that were not meant."""
    wishes = [x for x in understand(text, lambda: AREAS) if not x.meaning.startswith(_IDLE)]
    missed = []
    for meant in means:
        found = next((x for x in wishes if _means(x, meant)), None)
        wishes.remove(found) if found else missed.append(meant)
    return missed, wishes


def is_silently_misread(text: str, means: list[str]) -> bool:
    """A request may be missed only by showing, as a name, what was not understood."""
    missed, unmeant = differences(text, means)
    return any(not x.name for x in unmeant) or bool(missed and not unmeant)


def _means(wish: Wish, meant: str) -> bool:
    word, _, rest = meant.partition(" ")
    if word == "name":
        return fold(wish.name or "") == fold(rest)
    if word in ("on", "at"):
        said = [f"on {wish.day}"] * bool(wish.day) + [f"at {wish.clock}"] * bool(wish.clock)
        return " ".join(said) == meant
    if word in ("near", "nearby", "within", "open"):
        return {
            "near": wish.near == rest,
            "nearby": wish.radius_km == 2,
            "within": f"{wish.radius_km or 0:g}" == rest,
            "open": wish.open_only,
        }[word]
    return all(_has(wish.any_of, x) for x in meant.split(" or "))


def _has(any_of: dict, meant: str) -> bool:
    word, _, value = meant.partition(" ")
    if word == "is":
        return any(isinstance(any_of.get(key), list) and value in any_of[key] for key in _SORTS)
    if word == "not":
        unwanted = [x for asked in any_of.values() if "not" in asked for x in asked["not"]]
        return fold(value) in map(fold, unwanted)
    for sign, bound in ("<=", "max"), (">=", "min"):
        if sign in meant:
            key, number = meant.split(sign)
            return any_of.get(key) == {bound: int(number)}
    key, value = meant.split("=")
    return isinstance(any_of.get(key), list) and any_of[key][0] == value
