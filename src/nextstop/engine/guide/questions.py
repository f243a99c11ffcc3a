"""What every request for a list of places has: a user, a moment, a position and filters."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.local_time import zone_at
from nextstop.core.world import NOTHING_SAID, World
from nextstop.engine.guide.boosts import boosts_of, checked_boosts, namesakes_first
from nextstop.engine.places.selecting import rows_of, selection_for
from nextstop.models.query import Query, query_at
from nextstop.models.serving.filters import Filters
from nextstop.operations.table import Request

FAST_CLOCK_S = 10 * 60


def query_of(
    world: World, user: str, now: datetime | None, at: datetime | None, near: Position | None
) -> Query:
    row = world.users.find(user)
    near = None if near is None else checks.position("near", near)
    now_s = seconds(world, user, near, "now", now)
    at_s = None if at is None else seconds(world, user, near, "at", at)
    # A question about a past moment is asked from that moment.
    query = query_at(world, row, now_s if at_s is None else min(now_s, at_s), at_s=at_s, near=near)
    if now is None and query.now_s == now_s:
        # To the minute, so that asking twice, as for a second page, gives the same order.
        last_s = int(world.visits["time_s"][query.history[-1]]) if len(query.history) else 0
        query = Query(row, max(last_s, now_s // 60 * 60), *query[2:])
    return query


def filters_of(
    world: World,
    query: Query,
    user: str,
    radius_km: float | None = None,
    exclude: Sequence[str] = (),
) -> Filters:
    if radius_km is not None and query.near is None and not len(query.history):
        message = "radius_km needs near, since this user has no visit to measure from."
        raise InputError(message, "radius_km")
    personal = world.personal.get(query.user, NOTHING_SAID)
    return Filters(
        radius_m=None if radius_km is None else checks.positive("radius_km", radius_km) * 1000,
        unwanted=personal.unwanted(world.places)
        + rows_of(world, user, "exclude", () if exclude is None else exclude),
        listed=personal.listed,
        open_at_s=query.at_s or query.now_s,
    )


def filters_for(world: World, query: Query, request: Request) -> Filters:
    """The filters that every list takes."""
    user = request.user or ""
    filters = filters_of(world, query, user, request.radius_km, request.exclude)
    if corridor := vars(request).get("corridor"):
        filters = replace(filters, corridor=corridor)
    if (selection := selection_for(world, request)) or request.open_only:
        among = None if request.among is None else rows_of(world, user, "among", request.among)
        open_only = bool(request.open_only)
        filters = replace(filters, selection=selection, among=among, open_only=open_only)
    boosts = [*checked_boosts(world, user, given)] if (given := vars(request).get("boost")) else []
    for rules in request.rules:
        filters, boosts = (
            _narrowed(world, query, filters, rules),
            [*boosts, *rules.get("boost", ())],
        )
    if not (boosts or request.wishes):
        return filters
    named = namesakes_first(world, request, selection)
    return replace(filters, boosts=[*boosts_of(world, user, boosts, selection), *named])


def _narrowed(world: World, query: Query, filters: Filters, rules: Mapping[str, Any]) -> Filters:
    radius_m = filters.radius_m
    if "radius_km" in rules and query.position(world):
        radius_m = min(radius_m or math.inf, rules["radius_km"] * 1000)
    excluded = (row for row in map(world.places.ids.find, rules.get("exclude", ())) if row >= 0)
    return replace(
        filters,
        radius_m=radius_m,
        unwanted=[*filters.unwanted, *excluded],
        open_only=filters.open_only or "open_only" in rules,
    )


def seconds(
    world: World, user: str, near: Position | None, name: str, moment: datetime | None
) -> int:
    """A moment as UTC seconds. None is the clock, and one with no zone is local time at `near`."""
    if moment is None:
        return _clock_s(world, user)
    is_local = near and isinstance(moment, datetime) and moment.utcoffset() is None
    return checks.moment_s(name, moment, zone_at(*near) if near and is_local else None)


def _clock_s(world: World, user: str) -> int:
    """The user's own phone may be a little fast, and its check-in must count all the same."""
    now_s, row = int(time.time()), world.users.find(user)
    if row >= 0 and len(rows := world.by_user[row]) and world.visits["time_s"][rows[-1]] > now_s:
        times_s = world.visits["time_s"][rows]
        return int(times_s[times_s <= now_s + FAST_CLOCK_S].max(initial=now_s))
    return now_s
