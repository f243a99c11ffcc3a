"""Where `near` is: a position, one of the user's areas by name, or a place by its id."""

from contextlib import suppress

from nextstop.core import checks
from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position
from nextstop.core.places.folding import fold
from nextstop.engine.services import Context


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
    message = f"{argument} is neither the name of one of the user's areas nor the id of a place."
    raise NotFoundError(message, argument)
