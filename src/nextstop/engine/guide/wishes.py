"""What a request in plain words sets, and which of its wishes left a list empty."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from typing import Any

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.places import lexicon
from nextstop.core.places.folding import fold
from nextstop.core.places.selection import ADDITIVE
from nextstop.core.places.vocabulary import key_of
from nextstop.core.places.wishes import NAME_KEY, WEEKDAYS, understand, unused
from nextstop.core.records.guide import Answer, Wish
from nextstop.core.world import World
from nextstop.engine.places.selecting import known_keys, names_for
from nextstop.engine.places.whereabouts import landmark_at, town_at
from nextstop.engine.services import Context
from nextstop.operations.table import Request

MIDDLE_OF_A_DAY = time(14)
STILL_NOW = timedelta(hours=4)  # "tonight", when asked at 22:00
MAX_LOOSE_WORDS = 5  # each costs a question
Granted = tuple[Wish, Mapping[str, Any]]
Wishes = Sequence[Granted]


def wishes_in(context: Context, request: Request, text: str) -> Wishes:
    """Each with the arguments that it sets. Words come before the arguments that were given."""

    def areas() -> Mapping[str, Any]:
        # Or an assistant could learn a hidden area's name by trying words.
        user = request.user
        return {} if user is None else context.habits.area_positions(user, with_hidden=False)

    wishes, found = understand(checks.text("text", text), areas), []
    located = [_located(context, x, areas, request.near) for x in wishes]
    near = next((spot for _, spot in reversed(located) if spot), request.near)
    for wish, spot in located:
        sets = {
            "near": spot and near,
            "radius_km": wish.radius_km and min(wish.radius_km, _given_radius_km(request)),
            "open_only": wish.open_only,
        }
        when = "start" if "start" in vars(request) else "at"
        is_default = (wish.day, wish.clock) == ("today", None) and not vars(request).get(when)
        if (wish.day or wish.clock) and not (is_default and when == "at"):
            sets[when] = _moment(context, request, near, wish)
        found.append((wish, {name: value for name, value in sets.items() if value}))
    return found


def granting(request: Request, wishes: Wishes) -> Request:
    """The request with just these wishes, and what they set."""
    sets = {name: value for _, each in wishes for name, value in each.items()}
    return Request(**vars(request) | sets | {"wishes": wishes})


def answered(world: World, request: Request, answer: Callable[[Request], Answer]) -> Answer:
    if not (wishes := request.wishes):
        return answer(request)

    def is_empty(some: Wishes) -> bool:
        return not answer(Request(**vars(granting(request, some)) | {"n": 1, "offset": 0}))

    def is_left_empty() -> bool:
        return not found and (not vars(request).get("offset") or is_empty(wishes))

    found = answer(granting(request, wishes))
    if any(x.name for x, _ in wishes) and is_left_empty():
        wishes = [y for x in wishes for y in _respelt(world, request.user, x)]
        wishes = _without_loose_words(wishes, is_empty)
        found = answer(granting(request, wishes))
    found.understood = [wish for wish, _ in wishes]
    if is_left_empty() and (blamed := _blamed(wishes, is_empty)):
        found.emptied_by = replace(blamed, note=_lack(world, request.user, blamed))
    return found


def _respelt(world: World, user: str | None, granted: Granted) -> Wishes:
    """A word that is in no place's name may be a known one with a slip, as "resturant" is."""
    wish = granted[0]
    words = wish.name.split() if wish.name else []
    keys = [lexicon.respelt(key_of(x)) for x in words[:MAX_LOOSE_WORDS]]
    meant = [x for key in keys if key for x in understand(key) if x.any_of]
    if not words or len(meant) != len(words) or len(names_for(world, user).named(wish.words)):
        return [granted]
    return [(replace(x, words=word), {}) for x, word in zip(meant, words, strict=True)]


def _without_loose_words(wishes: Wishes, is_empty: Callable[[Wishes], bool]) -> Wishes:
    kept = [x for x in wishes if not x[0].optional]
    for each in [x for x in wishes if x[0].optional][:MAX_LOOSE_WORDS]:
        if not is_empty([*kept, each]):
            kept.append(each)
    why = "No place that fits the other words has this in its name."
    return [x if x in kept else (unused(x[0].words, why), {}) for x in wishes]


def _blamed(wishes: Wishes, is_empty: Callable[[Wishes], bool]) -> Wish | None:
    """Where to look is no wish to blame, unless there is nothing at all there."""
    spot = [x for x in wishes if "near" in x[1]]
    rest = [x for x in wishes if "near" not in x[1]]
    tries = [(None, []), *((x, spot) for x in spot), *((x, [*spot, x]) for x in rest)]
    tries += [(x, [*spot, *rest[: i + 1]]) for i, x in enumerate(rest)]
    blamed = next((x for x, some in tries[bool(spot) :] if is_empty(some)), None)
    return blamed[0] if blamed else None


def _lack(world: World, user: str | None, wish: Wish) -> str | None:
    keys = wish.any_of.keys()
    if keys and keys.isdisjoint({*known_keys(world, user), *ADDITIVE, NAME_KEY}):
        return f"No place has the tag {' or '.join(keys)}, so none is known to fit."
    return None


def _located(
    context: Context, wish: Wish, areas: Callable[[], Mapping[str, Any]], near: Any
) -> tuple[Wish, Position | None]:
    """A wish with both `near` and `name` stays a name unless it is a town or a landmark."""
    if wish.near is None:
        return wish, None
    if not wish.name:
        if (spot := areas().get(fold(wish.near))) is None:
            message = f"{wish.words!r} names none of the user's areas. Name one, or give near."
            raise InputError(message, "text")
        return wish, spot
    if town := town_at(context, wish.near):
        return Wish(wish.words, f"near {wish.near}"), town
    is_after_near = wish.name != wish.near  # and not after "in"
    if is_after_near and (found := landmark_at(context, wish.near, near)):
        return Wish(wish.words, f"near {found[0]}"), found[1]
    return replace(wish, near=None), None


def _given_radius_km(request: Request) -> float:
    """Words may narrow it, but "nearby" does not widen it."""
    given = vars(request).get("radius_km")
    return math.inf if given is None else checks.positive("radius_km", given)


def _moment(context: Context, request: Request, near: Any, wish: Wish) -> datetime:
    def local(clock: datetime) -> datetime:
        return context.days.local_moment(request.user or "", "text", clock, near)

    now = vars(request).get("now") or datetime.now(UTC)
    here = now.astimezone(local(now.astimezone(UTC).replace(tzinfo=None)).tzinfo)
    clock = time.fromisoformat(wish.clock) if wish.clock else None
    days = int(wish.day == "tomorrow")
    if wish.day in WEEKDAYS:
        days = (WEEKDAYS.index(wish.day) - here.weekday()) % 7
    if not (days or clock):
        return now
    wanted = datetime.combine(here.date() + timedelta(days), clock or MIDDLE_OF_A_DAY)
    if wish.day != "today" and local(wanted) < now - STILL_NOW:
        wanted += timedelta(7 if wish.day else 1)
    return max(local(wanted), now)
