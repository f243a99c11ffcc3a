"""What a request in plain words sets, and which of its wishes left a list empty."""

import math
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, time, timedelta
from typing import Any

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.places.folding import fold
from nextstop.core.places.wishes import WEEKDAYS, understand
from nextstop.core.records.guide import Answer, Wish
from nextstop.engine.services import Context
from nextstop.operations.table import Request

MIDDLE_OF_A_DAY = time(14)
STILL_NOW = timedelta(hours=4)  # "tonight", when asked at 22:00
Wishes = Sequence[tuple[Wish, Mapping[str, Any]]]


def wishes_in(context: Context, request: Request, text: str) -> Wishes:
    """Each with the arguments that it sets. Words come before the arguments that were given."""

    def areas() -> Mapping[str, Any]:
        return {} if request.user is None else context.habits.area_positions(request.user)

    wishes, near, found = understand(checks.text("text", text), areas), request.near, []
    for wish in (x for x in wishes if x.near is not None):
        if (near := areas().get(fold(wish.near or ""))) is None:
            message = f"{wish.words!r} names none of the user's areas. Name one, or give near."
            raise InputError(message, "text")
    for wish in wishes:
        sets = {
            "near": wish.near and near,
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


def answered(request: Request, answer: Callable[[Request], Answer]) -> Answer:
    if not (wishes := request.wishes):
        return answer(request)
    found = answer(granting(request, wishes))
    found.understood = [wish for wish, _ in wishes]

    def is_empty(some: Wishes) -> bool:
        return not answer(Request(**vars(granting(request, some)) | {"n": 1, "offset": 0}))

    if not found and (not vars(request).get("offset") or is_empty(wishes)):
        # Where to look is no wish to blame, unless there is nothing at all there.
        spot = [x for x in wishes if x[0].near]
        rest = [x for x in wishes if not x[0].near]
        tries = [(None, []), *((x, spot) for x in spot), *((x, [*spot, x]) for x in rest)]
        tries += [(x, [*spot, *rest[: i + 1]]) for i, x in enumerate(rest)]
        blamed = next((x for x, some in tries[bool(spot) :] if is_empty(some)), None)
        found.emptied_by = blamed and blamed[0]
    return found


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
