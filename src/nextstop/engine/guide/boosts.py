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
from nextstop.engine.places.selecting import conditions_in, refuse_unknown_keys, rows_of
from nextstop.models.serving.boosts import Boost, factors_of

_KEYS = frozenset(("where", "kinds", "categories", "among", "times"))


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


def mark_boosted(
    items: Sequence[Recommendation], boosts: Sequence[Boost], places: np.ndarray
) -> None:
    """A boost changes a place's score, and not its chance."""
    for item, times in zip(
        items, factors_of(boosts, places).tolist() if boosts else (), strict=False
    ):
        vars(item).update(
            boosted=times > 1, probability=item.probability and item.probability / times
        )
