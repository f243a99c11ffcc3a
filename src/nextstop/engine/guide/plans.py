"""From a caller's stops to an outing."""

from dataclasses import replace
from functools import cache, partial
from typing import cast

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.limits import MAX_STOPS
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.core.places.conditions import checked_kinds
from nextstop.core.places.kinds import Kind
from nextstop.core.records.guide import PlannedStop
from nextstop.core.world import World
from nextstop.engine.dispatch import performs
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide.discover import company_for, explained_by
from nextstop.engine.guide.fallback import or_built_in_guide
from nextstop.engine.guide.lists import world_for
from nextstop.engine.guide.questions import filters_for, query_of, seconds
from nextstop.engine.guide.wishes import granting
from nextstop.engine.services import Context
from nextstop.models.base import Model
from nextstop.models.discovery import outing
from nextstop.models.discovery.guide import Guide
from nextstop.models.query import Scores
from nextstop.models.serving.reasons import format_distance
from nextstop.operations.caller import Caller
from nextstop.operations.plans import PlanOperations
from nextstop.operations.table import Request


@performs(PlanOperations.plan)
def plan(context: Context, caller: Caller, request: Request) -> list[PlannedStop]:
    request = granting(request, request.wishes)
    with world_for(context, [request.user]) as world:
        return planned(world, request, context.friend_views, context.model_in_use().guide)


def planned(
    world: World, request: Request, views: FriendViews, model: Model | None = None
) -> list[PlannedStop]:
    if not (
        kinds := cast(list[Kind], checked_kinds(checks.texts("kinds", request.kinds, MAX_STOPS)))
    ):
        raise InputError("kinds must name the kind of each stop, such as food.", "kinds")
    query = query_of(world, request.user, request.now, None, request.near)
    if request.start is not None:
        seconds(world, request.user, query.near, "start", request.start)  # so that it is named
        query = query_of(world, request.user, request.now, request.start, request.near)
    company, origin = company_for(views, world, query, request), query.position(world)
    if company.group and query.near is None:
        origin = company.group.centre

    def guide_for(
        ranker: Model, kind: Kind, near: Position | None, radius_m: float | None
    ) -> Guide:
        filters = filters_for(world, query, Request(**vars(request) | {"kinds": [kind]}))
        within = replace(filters, radius_m=radius_m)
        return Guide(world, query._replace(near=near), within, ranker, company)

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
            place.reasons[:] = [x for x in place.reasons if x != f"{away} away"]
            place.reasons.append(f"{away} from {where}")
        arrival = local_datetime(
            leg.arrival_s, offset_at(world.places[leg.place].zone, leg.arrival_s)
        )
        stops.append(PlannedStop(place, arrival, leg.stay_minutes, leg.travel_minutes))
    return stops
