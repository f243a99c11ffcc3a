"""From a caller's boosts to the places that they match, and marking those in an answer."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_BOOST, MAX_BOOSTS, MAX_PLACE_IDS
from nextstop.core.places.selection import Selection, Selector
from nextstop.core.records.guide import Recommendation
from nextstop.core.world import World
from nextstop.engine.places.selecting import conditions_in, names_for, refuse_unknown_keys, rows_of
from nextstop.models.serving.boosts import Boost, factors_of
from nextstop.operations.table import Request

_KEYS = frozenset(("where", "kinds", "categories", "among", "times"))
NAMESAKE_TIMES = 30.0


def checked_boosts(world: World, user: str | None, given: Any) -> Sequence[Mapping[str, Any]]:
    if not isinstance(given, list | tuple) or len(given) > MAX_BOOSTS:
        raise InputError(f"boost must be a list of at most {MAX_BOOSTS} mappings.", "boost")
    for each in given:
        if not isinstance(each, Mapping) or not each.keys() <= _KEYS:
            message = "A boost has times, and any of where, kinds, categories and among."
            raise InputError(message, "boost")
        times: Any = each.get("times")
        is_number = isinstance(each.get("times"), Real) and not isinstance(times, bool)
        if not (is_number and 1 / MAX_BOOST <= times <= MAX_BOOST):
            message = f"A boost's times must be from {1 / MAX_BOOST:f} to {MAX_BOOST:,.0f}."
            raise InputError(message, "boost")
        try:
            refuse_unknown_keys(world, user, conditions := conditions_in(each))
            if each.get("among") is not None:
                checks.texts("among", each["among"], MAX_PLACE_IDS)
            elif not conditions:
                raise InputError("It needs where, kinds, categories or among.")
        except InputError as error:
            raise InputError(f"A boost cannot be used. {error}", "boost") from None
    return given


def boosts_of(
    world: World, user: str, given: Sequence[Mapping[str, Any]], within: Selection | None
) -> list[Boost]:
    """Narrowed by the list's filters, so that the candidates that they add can be shown."""
    found, conditions = [], within.conditions if within else ()
    for each in given:
        among = within.among if within else None
        if each.get("among") is not None:
            own = np.unique(rows_of(world, user, "among", each["among"])).astype(np.int32)
            among = own if among is None else np.intersect1d(own, among)
        selection = Selector.of(world.places).select([*conditions_in(each), *conditions], among)
        found.append(Boost(selection, float(each["times"])))
    return found


def namesakes_first(world: World, request: Request, within: Selection | None) -> list[Boost]:
    """A place that is called just what was asked for comes before those that only mention it."""
    asking = [x for x, _ in request.wishes if x.name or x.any_of]
    if within is None or not any(x.name for x in asking):
        return []
    names = names_for(world, request.user)
    phrases = {" ".join(x.words for x in asking), vars(request).get("text") or ""} - {""}
    rows = np.unique(np.concatenate([names.called(x, True) for x in phrases]))
    if not len(rows := rows[within.passes(rows)]):
        return []
    return [Boost(Selector.of(world.places).select([], rows), NAMESAKE_TIMES, is_shown=False)]


def mark_boosted(
    items: Sequence[Recommendation], boosts: Sequence[Boost], places: np.ndarray
) -> None:
    """A boost changes a place's score, and not its chance."""
    if not boosts:
        return
    factors, shown = (factors_of(x, places) for x in (boosts, [y for y in boosts if y.is_shown]))
    for item, times, is_raised in zip(items, factors.tolist(), (shown > 1).tolist(), strict=False):
        vars(item).update(
            boosted=is_raised, probability=item.probability and item.probability / times
        )
