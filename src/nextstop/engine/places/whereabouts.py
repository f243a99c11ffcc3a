"""Where `near` is: a position, one of the user's areas, a place or a town."""

from contextlib import suppress

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position
from nextstop.core.places import lexicon
from nextstop.core.places.folding import fold
from nextstop.core.places.vocabulary import key_of
from nextstop.core.towns import towns_called
from nextstop.engine.places.name_index import NameIndex, nearest_first
from nextstop.engine.services import Context

TOWN_RADIUS_M = 10_000


def position_of(
    context: Context, user: str | None, near: Position | str, argument: str = "near"
) -> Position:
    """A place that the user may not see is like one that does not exist."""
    if not isinstance(near, str):
        return checks.position(argument, near)
    name = fold(checks.identifier(argument, near))
    if user is not None and (found := context.habits.area_positions(user).get(name)):
        return found
    with suppress(NotFoundError):
        place = context.places.get(near, user)
        return place.lat, place.lon
    if found := town_at(context, near):
        return found
    message = f"{argument} is not an area's name, a place's id or a town that has places."
    raise NotFoundError(message, argument)


def town_at(context: Context, name: str) -> Position | None:
    """The largest of that name with public places. Many a word, even Home, is some town's name."""
    is_an_area = any(key_of(name) in lexicon.keys_under("areas", x) for x in ("home", "work"))
    towns = [] if is_an_area else towns_called(name)
    with context.world() as world:
        return next((x for x in towns if len(world.places.nearest(x, 1, TOWN_RADIUS_M))), None)


def landmark_at(context: Context, name: str, near: Position | None) -> tuple[str, Position] | None:
    """The public place of that name. Two or more words of a famous one's name will do."""
    with context.world() as world:
        catalogue = world.places
    names = NameIndex.of(catalogue).seen_with(catalogue, np.zeros(0, np.int32), {})
    rows, pulls = names.called(name, True), names.matching(name).pulls
    if not len(rows) and " " in name:
        rows = names.called(name, False)
        rows = rows[pulls[rows] > 0]
    with context.world():
        rows = rows[~(catalogue.table["private"][rows] | catalogue.table["withdrawn"][rows])]
        if not len(rows):
            return None
        if near:
            rows = nearest_first(catalogue, rows, checks.position("near", near), 1, pulls=pulls)
        place = catalogue[int(rows[np.argmax(pulls[rows])])]
    return place.name or name, (place.lat, place.lon)
