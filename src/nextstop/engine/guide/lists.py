"""Answering for lists of places, from a world in which the asker's own data is current."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from nextstop.core.records.guide import Answer, PlannedStop, Recommendation
from nextstop.core.world import World
from nextstop.engine.dispatch import performs
from nextstop.engine.guide import discover, recommend
from nextstop.engine.history import mining
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.guide import GuideOperations
from nextstop.operations.table import Request


@performs(GuideOperations.recommend)
def recommend_one(context: Context, caller: Caller, request: Request) -> list[Recommendation]:
    return recommend_many(context, [request])[0]


def recommend_many(context: Context, requests: Sequence[Request]) -> list[Answer]:
    with _world_for(context, (request.user for request in requests)) as world:
        in_use = context.model_in_use()
        return [recommend.answer_from(in_use, world, x, context.friend_views) for x in requests]


@performs(GuideOperations.discover)
def discoveries(context: Context, caller: Caller, request: Request) -> list[Recommendation]:
    with _world_for(context, [request.user]) as world:
        return discover.discover(world, request, context.friend_views, context.model_in_use().guide)


@performs(GuideOperations.plan)
def plan(context: Context, caller: Caller, request: Request) -> list[PlannedStop]:
    with _world_for(context, [request.user]) as world:
        return discover.plan(world, request, context.friend_views, context.model_in_use().guide)


@performs(GuideOperations.similar)
def similar(context: Context, caller: Caller, request: Request) -> list[Recommendation]:
    place = context.places.get(request.place_id, request.user)
    with context.world() as world:
        return discover.similar(world, place.id, request.n, request.user, request.at)


@contextmanager
def _world_for(context: Context, users: Iterable[str]) -> Iterator[World]:
    """Once these users' timelines have caught up with the catalogue."""
    with context.world() as world:
        if due := context.due_for_regrouping(world.revision):
            due = due.intersection(users)
        if not due:
            yield world
            return
    for user in due:
        mining.mine_due(context, user)
    with context.world() as world:
        yield world
