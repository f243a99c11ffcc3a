"""From the wishes of a request in plain words to the conditions that places must meet."""

import re
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import groupby

import numpy as np

from nextstop.core.places.conditions import Condition, either_of
from nextstop.core.places.folding import fold
from nextstop.core.places.wishes import NAME_KEY
from nextstop.core.records.guide import Wish
from nextstop.engine.places.name_index import Names

_NO_ROWS = np.zeros(0, np.int32)


def wished(wishes: Sequence[Wish], text: str, names: Callable[[], Names]) -> list[Condition]:
    """A place that is called what was typed meets them whatever its tags.

    So "Hard Rock Cafe" finds the restaurant of that name, and "No Name Bar" finds that bar.
    """
    asking = [x for x in wishes if x.any_of or x.name]
    if not asking:
        return []
    has_name = any(x.name or NAME_KEY in x.any_of for x in asking)
    # One word that is understood is a sort of place, even if some pub is called Museum.
    is_phrase = len(fold(text).split()) > 1 or len(wishes) > 1
    by_text, conditions = names().called(text, not has_name) if is_phrase else _NO_ROWS, []
    for is_what, run in groupby(map(_conditions, asking), lambda x: _says_what(*x)):
        some, namesakes = list(run), by_text
        phrase = " ".join(x.words for x, _ in some)
        if is_what and has_name and " " in phrase and phrase != text:  # as in "... open now"
            namesakes = _union([by_text, names().called(phrase, False)])
        for wish, own in some:
            conditions += _with_names(wish, own, namesakes, names)
    return conditions


def _conditions(wish: Wish) -> tuple[Wish, list[Condition]]:
    tags = {key: x for key, x in wish.any_of.items() if key != NAME_KEY}
    return wish, [x._replace(is_broad=True) for x in either_of(tags)]


def _says_what(wish: Wish, conditions: Sequence[Condition]) -> bool:
    return bool(wish.name) or any(x.says_what for x in conditions)


def _with_names(
    wish: Wish, conditions: list[Condition], namesakes: np.ndarray, names: Callable[[], Names]
) -> list[Condition]:
    asked = [wish.name] if wish.name else wish.any_of.get(NAME_KEY, [])
    if isinstance(asked, dict):
        unwanted = np.setdiff1d(_union([names().named(x) for x in asked["not"]]), namesakes)
        conditions, asked = [*conditions, Condition((), True, failing=unwanted.tobytes())], []
    passing = _union([namesakes, *(names().named(_singular(x)) for x in asked)]).tobytes()
    return [x._replace(passing=passing) for x in conditions or [Condition(())]]


def _singular(name: str) -> str:
    """A long word matches the start of another, so this finds the plural too."""
    return (
        re.sub(r"(?<=[a-z]{5})(?<!s)s$", "", name) if name.islower() and " " not in name else name
    )


def _union(rows: Sequence[np.ndarray]) -> np.ndarray:
    some = [x for x in rows if len(x)]
    return reduce(np.union1d, some) if some else _NO_ROWS
