"""From a caller's question to the guide's answer: discoveries, similar and trending places."""

from dataclasses import replace

import numpy as np

from nextstop.core import checks
from nextstop.core.limits import MAX_SEEN
from nextstop.core.records.guide import Answer, Recommendation
from nextstop.core.world import World
from nextstop.engine.friends.company import friends_places, group_with
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide.boosts import mark_boosted
from nextstop.engine.guide.fallback import or_built_in_guide
from nextstop.engine.guide.questions import filters_for, query_of
from nextstop.engine.guide.recommend import NOTHING_NEAR, add_reasons, explained
from nextstop.models.base import Model
from nextstop.models.discovery.group import towards
from nextstop.models.discovery.guide import Company, Guide
from nextstop.models.discovery.reasons import MAX_REASONS, GuideReasons
from nextstop.models.discovery.similar import similar as most_similar
from nextstop.models.discovery.trending import NEARBY_M, trending as most_unusual
from nextstop.models.query import Query, Scores
from nextstop.models.serving.filters import Filters
from nextstop.operations.table import Request


def discover(
    world: World, request: Request, views: FriendViews, model: Model | None = None
) -> Answer:
    """`model` is the guide in use, or None for the built-in one."""
    query = query_of(world, request.user, request.now, request.at, request.near)
    page = checks.page(request.n, request.offset)
    filters = filters_for(world, query, request)
    if seen := vars(request).get("seen"):
        query = query._replace(seen=_public_rows(world, checks.texts("seen", seen, MAX_SEEN)))
        filters = replace(filters, unwanted=[*filters.unwanted, *query.seen.tolist()])
    company = company_for(views, world, query, request)
    if company.group and (around := company.group.centre):
        if filters.radius_m and (position := query.position(world)):
            around = towards(position, around, filters.radius_m)
        company = company._replace(around=around)

    def answer(ranker: Model) -> list[Recommendation]:
        guide = Guide(world, query, replace(filters, only="new"), ranker, company)
        items = explained_by(guide, scores := guide.best(page.stop).take(page), query.at_s)
        mark_boosted(items, filters.boosts, scores.places)
        return items

    return _from_the_guide(or_built_in_guide(model, answer))


def explained_by(guide: Guide, scores: Scores, at_s: int | None) -> list[Recommendation]:
    world, query = guide.world, guide.query._replace(at_s=at_s)
    items = explained(world, query, scores, GuideReasons(guide, scores.places, at_s))
    if group := guide.company.group:
        add_reasons(items, group.reasons(world, scores.places))
    if friends := guide.company.friends:
        add_reasons(items, friends.reasons(scores.places))
    for item in items if group or friends else ():
        del item.reasons[MAX_REASONS + (item.reasons[0] == NOTHING_NEAR) :]
    return items


def company_for(views: FriendViews, world: World, query: Query, request: Request) -> Company:
    return Company(
        friends_places(views, world, query, request.confined),
        group_with(views, world, query, request.user, request.with_users),
    )


def similar(world: World, place_id: str, request: Request) -> Answer:
    """The caller has checked that the user may see the place."""
    row, length = world.places.ids.find(place_id), checks.page(request.n, 0).stop
    near = world.places.position(row) if request.near is None else request.near
    query = query_of(world, request.user or "", None, request.at, near)
    filters = filters_for(world, query, request)
    if query.at_s is None and not filters.open_only:
        filters = replace(filters, open_at_s=None)
    scores, reasons = most_similar(world, query, filters, row, length, bool(request.across_kinds))
    return _from_the_guide(_with_reasons(world, query, filters, scores, reasons))


def trending(world: World, request: Request) -> Answer:
    near = checks.position("near", request.near)
    query = query_of(world, request.user, request.now, request.at, near)
    page, filters = checks.page(request.n, request.offset), filters_for(world, query, request)
    filters = replace(filters, radius_m=filters.radius_m or NEARBY_M)
    scores, reasons = most_unusual(world, query, filters, page.stop)
    found = Answer(_with_reasons(world, query, filters, scores.take(page), reasons[page]))
    found.model = "trending"
    return found


def _with_reasons(
    world: World, query: Query, filters: Filters, scores: Scores, reasons: list[list[str]]
) -> list[Recommendation]:
    pairs = zip(explained(world, query, scores), reasons, strict=True)
    mark_boosted(
        items := [replace(x, reasons=why) for x, why in pairs], filters.boosts, scores.places
    )
    return items


def _public_rows(world: World, ids: list[str]) -> np.ndarray:
    rows = np.unique(np.array(list(map(world.places.ids.find, ids)), np.int32))
    return np.asarray((rows := rows[rows >= 0])[~world.places.table["private"][rows]])


def _from_the_guide(items: list[Recommendation]) -> Answer:
    found = Answer(items)
    found.model = "guide"
    return found
