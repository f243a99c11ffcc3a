"""Places on the way from one spot to another."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import Position, apart_m
from nextstop.core.records.guide import Answer
from nextstop.core.records.trips import Journey
from nextstop.engine.guide.recommend import NOTHING_NEAR
from nextstop.engine.places.whereabouts import position_of
from nextstop.engine.services import Context
from nextstop.models.serving.corridor import Corridor
from nextstop.models.serving.reasons import format_distance
from nextstop.operations.table import Request

SHARE_OF_THE_WAY, LEAST_REACH_M, MOST_REACH_M, WALKED_REACH_M = 0.1, 300.0, 3000.0, 400.0
NO_DETOUR_M = 60


def way_of(context: Context, request: Request) -> Journey | None:
    """The usual journey that `along` names, or the straight line."""
    if (along := request.along) is None:
        return None
    if isinstance(along, str) or not isinstance(along, Sequence) or len(along) != 2:
        raise InputError('along must be two spots, such as ("work", "home").', "along")
    if request.near is not None or any(wish.near for wish, _ in request.wishes):
        raise InputError("along says where to look, so near cannot be given too.", "along")
    user = request.user
    ends: list[Position] = [position_of(context, user, x, "along") for x in along]
    if user is not None and (own := context.travels.of(user)):
        now_s = context.days.now_s(user, request.now)
        time_s = now_s if request.at is None else context.days.now_s(user, request.at)
        found = own.journey(ends[0], ends[1], time_s, min(now_s, time_s))
        if found and found.trips and found.mode != "flight":
            return replace(found, path=[ends[0], *found.path, ends[1]])
    return Journey("unknown", 0, 0, 0, apart_m(*ends), 0, ends)


def on_the_way(
    way: Journey | None, request: Request, answer: Callable[[Request], Answer]
) -> Answer:
    if way is None:
        return answer(request)
    most_m = WALKED_REACH_M if way.mode == "walk" else MOST_REACH_M
    reach_m = min(max(SHARE_OF_THE_WAY * way.distance_m, LEAST_REACH_M), most_m)
    if request.radius_km is not None:
        reach_m = 1000 * checks.positive("radius_km", request.radius_km)
    corridor = Corridor(way.path, reach_m)
    around = {"near": way.path[0], "radius_km": (corridor.length_m + reach_m) / 1000}
    found = answer(Request(**vars(request) | around | {"corridor": corridor}))
    away_m = corridor.away_m(np.array([x.lat for x in found]), np.array([x.lon for x in found]))
    which = "your usual way" if way.trips else "the way"
    for i, (item, detour_m) in enumerate(zip(found, (2 * away_m).round().tolist(), strict=True)):
        said = f"A detour of {format_distance(detour_m)} from {which}"
        from_the_start = f"{format_distance(item.distance_m or 0)} away"
        others = [x for x in item.reasons if x not in (from_the_start, NOTHING_NEAR)]
        reasons = [f"Right on {which}" if detour_m < NO_DETOUR_M else said, *others[:1]]
        found[i] = replace(item, detour_m=detour_m, reasons=reasons)
    return found
