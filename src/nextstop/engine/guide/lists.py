"""Answering for lists of places, from a world in which the asker's own data is current."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from nextstop.core.records.guide import Answer
from nextstop.core.world import World
from nextstop.engine.dispatch import performs
from nextstop.engine.guide import discover, recommend
from nextstop.engine.guide.along import on_the_way, way_of
from nextstop.engine.guide.wishes import answered
from nextstop.engine.history import mining
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.guide import GuideOperations
from nextstop.operations.table import Request


@performs(GuideOperations.recommend)
def recommend_one(context: Context, caller: Caller, request: Request) -> Answer:
    return recommend_many(context, [request])[0]


def recommend_many(context: Context, requests: Sequence[Request]) -> list[Answer]:
    with world_for(context, (request.user for request in requests)) as world:
        in_use, views = context.model_in_use(), context.friend_views
        return [
            answered(x, lambda x: recommend.answer_from(in_use, world, x, views)) for x in requests
        ]


@performs(GuideOperations.discover)
def discoveries(context: Context, caller: Caller, request: Request) -> Answer:
    way = way_of(context, request)
    with world_for(context, [request.user]) as world:
        views, model = context.friend_views, context.model_in_use().guide
        ranked = partial(discover.discover, world, views=views, model=model)
        return answered(request, lambda x: on_the_way(way, x, ranked))


@performs(GuideOperations.similar)
def similar(context: Context, caller: Caller, request: Request) -> Answer:
    place = context.places.get(request.place_id, request.user)
    with context.world() as world:
        return answered(request, lambda x: discover.similar(world, place.id, x))


@contextmanager
def world_for(context: Context, users: Iterable[str]) -> Iterator[World]:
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
