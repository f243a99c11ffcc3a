"""Answering for lists of places, from a world in which the asker's own data is current."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from nextstop.core.records.guide import Answer
from nextstop.core.world import World
from nextstop.engine.dispatch import performs
from nextstop.engine.guide import discover, recommend, request_ids
from nextstop.engine.guide.along import on_the_way, way_of
from nextstop.engine.guide.scenarios import setting_for
from nextstop.engine.guide.wishes import answered
from nextstop.engine.history import mining
from nextstop.engine.services import Context
from nextstop.models.registry import BUILT_IN
from nextstop.operations.caller import VISITOR, Caller
from nextstop.operations.guide import GuideOperations
from nextstop.operations.rows import RowOperations
from nextstop.operations.table import Request


@performs(GuideOperations.recommend)
def recommend_one(context: Context, caller: Caller, request: Request) -> Answer:
    return recommend_many(context, [request])[0]


def recommend_many(context: Context, requests: Sequence[Request]) -> list[Answer]:
    with world_for(context, (request.user for request in requests)) as world:
        in_use, views = context.model_in_use(), context.friend_views

        def answer(scored: recommend.Scored | None, request: Request, model: str | None) -> Answer:
            trained = context.untrained(model) if model else in_use
            return recommend.answer_from(trained, world, request, views, scored)

        ahead = recommend.scored_ahead(in_use.model, world, requests)
        return [
            _listed(context, world, "recommend", request, partial(answer, scored))
            for request, scored in zip(requests, ahead, strict=True)
        ]


@performs(GuideOperations.discover)
def discoveries(context: Context, caller: Caller, request: Request) -> Answer:
    way = way_of(context, request)

    def answer(request: Request, model: str | None) -> Answer:
        ranker = context.model_in_use().guide
        if model:
            ranker = None if model == BUILT_IN else context.untrained(model).model
        ranked = partial(discover.discover, world, views=context.friend_views, model=ranker)
        found = on_the_way(way, request, ranked)
        found.model = model or found.model
        return found

    with world_for(context, [request.user]) as world:
        return _listed(context, world, "discover", request, answer)


@performs(GuideOperations.similar)
def similar(context: Context, caller: Caller, request: Request) -> Answer:
    place = context.places.get(request.place_id, request.user)
    with context.world() as world:
        return _listed(
            context, world, "similar", request, lambda x, _: discover.similar(world, place.id, x)
        )


@performs(RowOperations.trending)
def trending(context: Context, caller: Caller, request: Request) -> Answer:
    with world_for(context, [request.user]) as world:
        return _listed(
            context, world, "trending", request, lambda x, _: discover.trending(world, x)
        )


def _listed(
    context: Context,
    world: World,
    row: str,
    request: Request,
    answer: Callable[[Request, str | None], Answer],
) -> Answer:
    """Under its scenario, and with its id. `answer` is given the model of the user's variant."""
    setting = setting_for(context.scenarios, request.scenario, request.user)
    request.rules = setting.rules
    found = answered(world, request, lambda x: answer(x, setting.model))
    origin = request_ids.Origin(row, setting.scenario, setting.variant, found.model)
    place_ids = [item.place_id for item in found]
    found.request_id = request_ids.make(
        context.list_key, request.user or VISITOR, origin, place_ids
    )
    return found


@contextmanager
def world_for(context: Context, users: Iterable[str]) -> Iterator[World]:
    """Once these users' timelines have caught up with the catalogue."""
    with context.world() as world:
        if due := context.due_for_regrouping:
            due = due.intersection(users)
        if not due:
            yield world
            return
    for user in due:
        mining.mine_due(context, user)
    with context.world() as world:
        yield world
