"""From a caller's question to the guide's answer: discoveries, similar places and plans."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache, partial
from typing import cast

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.limits import MAX_CATEGORIES, MAX_STOPS
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.core.places.kinds import KINDS, Kind
from nextstop.core.records.guide import PlannedStop, Recommendation
from nextstop.core.world import World
from nextstop.engine.friends.company import friends_places, group_with
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide.fallback import or_built_in_guide
from nextstop.engine.guide.questions import filters_of, query_of, seconds
from nextstop.engine.guide.recommend import add_reasons, explained
from nextstop.models.base import Model
from nextstop.models.discovery import outing
from nextstop.models.discovery.group import towards
from nextstop.models.discovery.guide import Company, Guide, Wanted
from nextstop.models.discovery.reasons import GuideReasons
from nextstop.models.discovery.similar import similar as most_similar
from nextstop.models.query import NO_PLACES, Query, Scores
from nextstop.models.serving.filters import Filters
from nextstop.models.serving.reasons import format_distance
from nextstop.operations.table import Request


def discover(
    world: World, request: Request, views: FriendViews, model: Model | None = None
) -> list[Recommendation]:
    """`model` is the guide in use, or None for the built-in one."""
    query = query_of(world, request.user, request.now, request.at, request.near)
    page = checks.page(request.n, request.offset)
    filters = filters_of(world, query, request.user, request.radius_km, request.exclude)
    categories = () if request.categories is None else request.categories
    wanted = Wanted(
        _checked_kinds(() if request.kinds is None else request.kinds, len(KINDS)),
        checks.texts("categories", categories, MAX_CATEGORIES),
        bool(request.open_only),
    )
    company = _company(views, world, query, request)
    if company.group and (around := company.group.centre):
        if filters.radius_m and (position := query.position(world)):
            around = towards(position, around, filters.radius_m)
        company = company._replace(around=around)

    def answer(ranker: Model) -> list[Recommendation]:
        guide = Guide(world, query, replace(filters, only="new"), wanted, ranker, company)
        return explained_by(guide, guide.best(page.stop).take(page), query.at_s)

    return or_built_in_guide(model, answer)


def explained_by(guide: Guide, scores: Scores, at_s: int | None) -> list[Recommendation]:
    world, query = guide.world, guide.query._replace(at_s=at_s)
    reasons = GuideReasons(world, query, scores.places, guide.peers(scores.places))
    items = explained(world, query, scores, reasons)
    if group := guide.company.group:
        add_reasons(items, group.reasons(world, scores.places))
    if friends := guide.company.friends:
        add_reasons(items, friends.reasons(scores.places))
    return items


def _company(views: FriendViews, world: World, query: Query, request: Request) -> Company:
    return Company(
        friends_places(views, world, query, request.confined),
        group_with(views, world, query, request.user, request.with_users),
    )


def plan(
    world: World, request: Request, views: FriendViews, model: Model | None = None
) -> list[PlannedStop]:
    if not (kinds := _checked_kinds(request.kinds, MAX_STOPS)):
        raise InputError("kinds must name the kind of each stop, such as food.", "kinds")
    query = query_of(world, request.user, request.now, None, request.near)
    if request.start is not None:
        seconds(world, request.user, query.near, "start", request.start)  # so that it is named
        query = query_of(world, request.user, request.now, request.start, request.near)
    filters = filters_of(world, query, request.user, None, request.exclude)
    company, origin = _company(views, world, query, request), query.position(world)
    if company.group and query.near is None:
        origin = company.group.centre

    def guide_for(
        ranker: Model, kind: Kind, near: Position | None, radius_m: float | None
    ) -> Guide:
        within = replace(filters, radius_m=radius_m)
        return Guide(world, query._replace(near=near), within, Wanted([kind]), ranker, company)

    def legs(ranker: Model) -> list[outing.Leg]:
        guides = cache(partial(guide_for, ranker))
        return outing.outing(guides, kinds, query.at_s or query.now_s, origin)

    stops: list[PlannedStop] = []
    for leg in or_built_in_guide(model, legs):
        scores = Scores(np.array([leg.place]), np.array([leg.value]))
        (place,) = explained_by(leg.guide, scores, leg.arrival_s)
        if place.distance_m is not None and (stops or query.near is None):
            away = format_distance(place.distance_m)
            first = "the middle of your group" if company.group else "your last visit"
            where = "the stop before" if stops else first
            place.reasons[place.reasons.index(f"{away} away")] = f"{away} from {where}"
        arrival = local_datetime(
            leg.arrival_s, offset_at(world.places[leg.place].zone, leg.arrival_s)
        )
        stops.append(PlannedStop(place, arrival, leg.stay_minutes, leg.travel_minutes))
    return stops


def similar(
    world: World, place_id: str, n: int, user: str | None, at: datetime | None
) -> list[Recommendation]:
    """The caller has checked that the user may see the place."""
    row, length = world.places.ids.find(place_id), checks.page(n, 0).stop
    position = world.places.position(row)
    if user is None:
        now_s = seconds(world, "", position, "at", None)
        at_s = None if at is None else seconds(world, "", position, "at", at)
        query, filters = (
            Query(-1, min(now_s, at_s or now_s), NO_PLACES, at_s=at_s, near=position),
            Filters(),
        )
    else:
        query = query_of(world, user, None, at, position)
        filters = filters_of(world, query, user)
    scores, reasons = most_similar(
        world, query, replace(filters, open_at_s=query.at_s), row, length
    )
    return [
        replace(x, reasons=why)
        for x, why in zip(explained(world, query, scores), reasons, strict=True)
    ]


def _checked_kinds(given: Sequence[str], most: int) -> list[Kind]:
    kinds = [kind.strip().casefold() for kind in checks.texts("kinds", given, most)]
    for kind in kinds:
        if kind not in KINDS:
            raise InputError(f"{kind!r} is not one of the kinds: {', '.join(KINDS)}.", "kinds")
    return cast(list[Kind], kinds)
