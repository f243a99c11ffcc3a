"""From the words for a plan's stops, and the caller's times and kept places, to what is asked."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.places import lexicon
from nextstop.core.places.kinds import KINDS
from nextstop.core.places.phrases import phrases_in
from nextstop.core.places.tags import KINDS_KEY
from nextstop.core.records.guide import Wish
from nextstop.engine.guide.wishes import Wishes, wishes_in
from nextstop.engine.services import Context
from nextstop.models.discovery.stop_times import Meal, custom_of
from nextstop.operations.arguments import CLOCK
from nextstop.operations.table import Request

_MEALS_BEFORE: dict[str, Meal] = {
    "10:00": "breakfast",
    "12:00": "brunch",
    "16:00": "lunch",
    "24:00": "dinner",
}


class Asked(NamedTuple):
    words: str
    wishes: Wishes
    meal: Meal | None = None
    is_food: bool = False
    hour: float | None = None  # its own local time
    day: datetime | None = None  # some moment of the day that it names
    kept: str | None = None  # today's id of the place
    is_chosen: bool = True  # by the caller, and not for a whole day
    is_optional: bool = False

    @property
    def is_broad(self) -> bool:
        """Whether it says no more of the place than its kind."""
        return not any(x.name or x.any_of.keys() - {KINDS_KEY} for x, _ in self.wishes)

    @property
    def kind(self) -> str | None:
        """The kind that the place must first of all be. A club that serves food is no lunch."""
        if self.words in KINDS and self.is_chosen:
            return self.words
        return "food" if self.is_food and self.is_broad else None

    @property
    def show_hour(self) -> float | None:
        """If it asks for a show, the local hour by which most have begun."""
        customs = (custom_of(x.meaning) for x, _ in self.wishes if not x.name)
        return next((x.window.latest - 1 for x in customs if x.is_show and x.window), None)

    def sets(self, name: str) -> Any:
        """What its words give an argument such as `near`, or else None."""
        return next((x[name] for _, x in self.wishes if name in x), None)


def asked_for(context: Context, request: Request, stops: Sequence[str]) -> list[Asked]:
    return [_understood(context, request, words) for words in stops]


def with_choices(context: Context, request: Request, stops: Sequence[Asked]) -> list[Asked]:
    """With the caller's `times` and `keep`."""
    found = list(stops)
    for i, clock in _by_stop("times", request.times, len(stops)).items():
        if not re.fullmatch(CLOCK, checks.text("times", clock)):
            raise InputError("Each of times must be a local time such as 19:30.", "times")
        found[i] = found[i]._replace(hour=_hour(clock), is_optional=False)
    for i, place_id in _by_stop("keep", request.keep, len(stops)).items():
        try:
            place = context.places.get(place_id, request.user)
        except InputError as error:
            raise type(error)(str(error), "keep") from None
        if place.closed or place.withdrawn:
            raise InputError(f"{place_id!r} has closed, so it cannot be kept.", "keep")
        found[i] = found[i]._replace(kept=place.id, is_optional=False)
    return found


def _understood(context: Context, request: Request, words: str) -> Asked:
    if (kind := words.strip().casefold()) in KINDS:
        return Asked(kind, [(Wish(kind, kind, {KINDS_KEY: [kind]}), {})], is_food=kind == "food")
    try:
        wishes = wishes_in(context, request, words)
    except InputError as error:
        raise InputError(str(error), "kinds") from None
    if not wishes:
        raise InputError(f"{words!r} does not say what a stop is, as food or sushi do.", "kinds")
    phrases = phrases_in(" ".join(unicodedata.normalize("NFKC", words).split()), tuple)
    things = [lexicon.thing(x.sense) for x in phrases if x.role == "thing"]
    meals = (
        y
        for x in things
        if x.hour and x.kind in ("food", "cafe")
        for limit, y in _MEALS_BEFORE.items()
        if x.hour < limit
    )
    clock = next((x.clock for x, _ in wishes if x.clock), None)
    day = next((sets["start"] for x, sets in wishes if x.day), None)
    is_food = bool(things) and all(x.kind == "food" for x in things)
    return Asked(words, wishes, next(meals, None), is_food, _hour(clock) if clock else None, day)


def _hour(clock: str) -> float:
    return int(clock[:2]) + int(clock[3:]) / 60


def _by_stop(name: str, given: object, count: int) -> Mapping[int, Any]:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or not all(type(x) is int and 0 <= x < count for x in given):
        raise InputError(f"The keys of {name} must be stops' numbers, from 0 to {count - 1}.", name)
    return given
