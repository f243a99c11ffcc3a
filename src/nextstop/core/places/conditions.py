"""What a caller asks of places' tags, checked and in one form."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple, cast

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_CATEGORIES, MAX_TAGS
from nextstop.core.places.kinds import KINDS
from nextstop.core.places.tags import BEST_RATING, KINDS_KEY, checked_key, checked_value

NO_RANGE = math.inf, -math.inf
# A caller who says what a place is wants it even if it is no destination.
_DEFINING = KINDS_KEY, "categories", "cuisine", "sport", "brand"
_SHAPE = "a value, a list of values, or a mapping with any of min, max and not"


class TagTest(NamedTuple):
    """A place passes if, under the key, it has one of the values or a number in the range."""

    key: str
    values: tuple[str | float, ...] = ()
    range: tuple[float, float] = NO_RANGE


class Condition(NamedTuple):
    any_of: tuple[TagTest, ...]
    is_negated: bool = False  # then a place that says nothing passes
    is_broad: bool = False  # then a category also counts as the sort of place that it is
    # The rows, in order and as int32, that pass and that fail whatever their tags.
    passing: bytes = b""
    failing: bytes = b""

    @property
    def says_what(self) -> bool:
        return not self.is_negated and all(test.key in _DEFINING for test in self.any_of)


def conditions_of(
    where: object = None, kinds: object = None, categories: object = None
) -> list[Condition]:
    """A place must meet all of them."""
    if where is not None and (not isinstance(where, Mapping) or len(where) > MAX_TAGS):
        raise InputError(f"where must map at most {MAX_TAGS} keys of tags to values.", "where")
    found = [x for key, asked in (where or {}).items() for x in _on(key, asked)]
    if kinds is not None and (named := checked_kinds(checks.texts("kinds", kinds, len(KINDS)))):
        found.append(Condition((TagTest(KINDS_KEY, named),)))
    if categories is not None and (some := checks.texts("categories", categories, MAX_CATEGORIES)):
        found.append(Condition((TagTest("categories", tuple(some)),)))
    return found


def either_of(where: Mapping[str, object]) -> list[Condition]:
    """As `conditions_of`, but one of the keys is enough. Each `not` still holds by itself."""
    found = conditions_of(where)
    tests = tuple(test for x in found if not x.is_negated for test in x.any_of)
    return [Condition(tests)] * bool(tests) + [x for x in found if x.is_negated]


def checked_kinds(given: Sequence[object], argument: str = "kinds") -> tuple[str, ...]:
    kinds = tuple(str(kind).strip().casefold() for kind in given)
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"{kind!r} is not one of the kinds: {', '.join(KINDS)}.", argument)
    return kinds


def _on(name: object, asked: object) -> list[Condition]:
    key = checked_key("where", name)
    if not isinstance(asked, Mapping):
        return [Condition((TagTest(key, _values(key, asked)),))]
    if not asked or not asked.keys() <= {"min", "max", "not"}:
        raise InputError(f"In where, {key!r} takes {_SHAPE}.", "where")
    found = []
    if asked.keys() - {"not"}:
        ends = _bound(key, asked.get("min", -math.inf)), _bound(key, asked.get("max", math.inf))
        if ends[0] > ends[1]:
            raise InputError(f"In where, the min of {key!r} is above its max.", "where")
        found.append(Condition((TagTest(key, range=ends),)))
    if "not" in asked:
        found.append(Condition((TagTest(key, _values(key, asked["not"])),), is_negated=True))
    return found


def _values(key: str, asked: object) -> tuple[str | float, ...]:
    given = list(asked) if isinstance(asked, list | tuple | set | frozenset) else [asked]
    if len(given) > MAX_CATEGORIES:
        raise InputError(f"In where, {key!r} takes at most {MAX_CATEGORIES} values.", "where")
    values: list[str | float] = []
    for item in given:
        if (value := checked_value("where", key, item)) is not None:
            values += value if isinstance(value, list) else [value, str(value)]
    if not values:
        raise InputError(f"In where, {key!r} has no value. It takes {_SHAPE}.", "where")
    return checked_kinds(values, "where") if key == KINDS_KEY else tuple(values)


def _bound(key: str, given: object) -> float:
    if isinstance(given, str):  # such as $$
        given = checked_value("where", key, given)
    if isinstance(given, bool) or not isinstance(given, Real) or given != given:
        raise InputError(f"In where, the min and max of {key!r} must be numbers.", "where")
    number = float(max(min(cast(float, given), 1e300), -1e300))  # an int may be larger
    return number / 2 if key == "rating" and number > BEST_RATING else number
