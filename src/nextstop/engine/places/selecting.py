"""From a request's filters to the places that pass them, as far as its user may know."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_PLACE_IDS
from nextstop.core.places.conditions import Condition, conditions_of
from nextstop.core.places.selection import ADDITIVE, Selection, Selector
from nextstop.core.world import NOTHING_SAID, Personal, World
from nextstop.engine.places.name_index import NameIndex, Names
from nextstop.engine.places.wished import wished
from nextstop.operations.table import Request
from nextstop.store.places.places import own_id

MAX_KEYS_NAMED = 20


def selection_for(world: World, request: Request) -> Selection | None:
    """By tags, kinds, categories, ids and wishes. None is every place."""
    given, user = vars(request).get, request.user
    where, kinds, categories = request.where, request.kinds, request.categories
    category, ids = given("category"), given("among")
    is_plain = where is kinds is categories is category is ids is None
    if is_plain and not (request.wishes or request.rules):
        return None
    conditions, selector = conditions_of(where, kinds, categories), Selector.of(world.places)
    refuse_unknown_keys(world, user, conditions)
    conditions += [x for rules in request.rules for x in conditions_in(rules)]
    if category and checks.text("category", category):
        conditions += conditions_of(categories=[category])
    among = None if ids is None else np.unique(rows_of(world, user or "", "among", ids))
    if request.wishes:
        wishes, text = [wish for wish, _ in request.wishes], given("text") or ""
        conditions += wished(wishes, text, cache(lambda: names_for(world, user)))
    if not conditions and among is None:
        return None
    return selector.select(conditions, None if among is None else among.astype(np.int32))


def conditions_in(given: Mapping[str, Any]) -> list[Condition]:
    return conditions_of(*map(given.get, ("where", "kinds", "categories")))


def names_for(world: World, user: str | None) -> Names:
    own, given = own_private(world, user), personal_of(world, user).names
    return NameIndex.of(world.places).seen_with(world.places, own, given)


def rows_of(world: World, user: str, name: str, ids: Sequence[str]) -> list[int]:
    """The known ones. An id may be the one that the user's own file gave a place."""
    if type(ids) is tuple and not ids:
        return []
    find = world.places.ids.find
    rows = (
        find(x)
        for given in checks.texts(name, ids, MAX_PLACE_IDS)
        for x in (given, own_id(user, given))
    )
    return [row for row in rows if row >= 0]


def personal_of(world: World, user: str | None) -> Personal:
    return world.personal.get(-1 if user is None else world.users.find(user), NOTHING_SAID)


def own_private(world: World, user: str | None) -> np.ndarray:
    """The private places that the user may see."""
    row = -1 if user is None else world.users.find(user)
    visited = world.visits["place"][world.by_user[row] if row >= 0 else []]
    rows = np.union1d(visited, np.array(personal_of(world, user).listed, np.int32))
    return np.asarray(rows[world.places.table["private"][rows]])


def known_keys(world: World, user: str | None) -> set[str]:
    selector = Selector.of(world.places)
    return {*selector.public_keys, *selector.keys_of(own_private(world, user))}


def refuse_unknown_keys(world: World, user: str | None, conditions: Sequence[Condition]) -> None:
    """A misspelt key would otherwise empty the list, or with `not` do nothing, without a word."""
    asked = {test.key for condition in conditions for test in condition.any_of} - set(ADDITIVE)
    if not asked or asked <= Selector.of(world.places).public_keys:
        return
    known = sorted(known_keys(world, user))
    for key in sorted(asked.difference(known)):
        if close := get_close_matches(key, known):
            advice = f"Did you mean {' or '.join(map(repr, close))}?"
        else:
            advice = f"Places have tags such as {', '.join(known[:MAX_KEYS_NAMED])}."
        raise InputError(f"No place has the tag {key!r}. {advice}", "where")
