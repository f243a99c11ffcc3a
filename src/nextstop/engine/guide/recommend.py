"""From a caller's question to a list of recommendations."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.fields import names_of
from nextstop.core.geo import apart_m, distance_m
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.records.guide import Answer, Recommendation
from nextstop.core.world import NOTHING_SAID, World
from nextstop.engine.friends.company import friends_places
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide.boosts import mark_boosted
from nextstop.engine.guide.fallback import or_counting
from nextstop.engine.guide.questions import filters_for, query_of
from nextstop.mining.areas import first_seen
from nextstop.mining.timeline import Surroundings
from nextstop.models.base import Model
from nextstop.models.query import Query, Scores, query_at
from nextstop.models.serving.ranking import FAR_M, FilteredQuery, best, is_tied_to_position
from nextstop.models.serving.reasons import Reasons
from nextstop.models.storage.model_files import Trained
from nextstop.operations.guide import GuideOperations
from nextstop.operations.table import Request, operation_of

STILL_THERE_S = 12 * HOUR_S
SAME_SPOT_M = 150.0
NOTHING_NEAR = "No place to suggest is known near where you are"
_BLANK: dict[str, Any] = dict.fromkeys(names_of(Recommendation)) | {"boosted": False}
_NARROWING = "radius_km", "where", "kinds", "categories", "among", "only"


class Scored(NamedTuple):
    """The part of an answer that is quicker for many questions together."""

    model: Model
    query: Query
    few: Scores | None


def scored_ahead(
    model: Model, world: World, requests: Sequence[Request]
) -> Iterator[Scored | None]:
    """For each request, unless it is narrow or the model fails. `answer` then does all."""
    if len(requests) < 2 or not model.reads_only_crowd:
        yield from [None] * len(requests)
        return
    queries = {
        i: query_of(world, x.user, x.now, x.at, x.near)
        for i, x in enumerate(requests)
        if not (x.text or x.boost) and all(vars(x)[name] is None for name in _NARROWING)
    }
    done = 0
    with suppress(Exception):
        queries = {i: query for i, query in queries.items() if model.can_answer(world, query)}
        found = model.best_few_of_each(world, list(queries.values()))
        for i in range(len(requests)):
            yield Scored(model, queries[i], next(found)) if i in queries else None
            done += 1
    yield from [None] * (len(requests) - done)


def answer_from(
    in_use: Trained, world: World, request: Request, views: FriendViews, scored: Scored | None
) -> Answer:
    used, found = or_counting(in_use.model, lambda x: (x, answer(x, world, request, views, scored)))
    if used is not in_use.model:
        found.fallback = "model_failed"
    elif found.fallback is None:
        found.model = in_use.name
    return found


def answer(
    model: Model,
    world: World,
    request: Request,
    views: FriendViews | None = None,
    scored: Scored | None = None,
) -> Answer:
    if scored and scored.model is model:
        _, query, few = scored
    else:
        query, few = query_of(world, request.user, request.now, request.at, request.near), None
    if request.only not in (None, "new", "known"):
        raise InputError('only must be "new" or "known".', "only")
    page = checks.page(request.n, request.offset)
    filters = filters_for(world, query, request)
    if request.only or request.exclude_current:
        here = _current(world, query) if request.exclude_current else ()
        filters = replace(filters, only=request.only, unwanted=[*filters.unwanted, *here])
    scores = best(model, world, FilteredQuery(query, filters, page.stop, few))
    scores = scores.take(page) if page.start else scores
    items = Answer(explained(world, query, scores))
    mark_boosted(items, filters.boosts, scores.places)
    if not model.can_answer(world, query):
        items.fallback = "new_user"
    # Friends give reasons and no score, since they did not make the ranking better.
    if views and (friends := friends_places(views, world, query, request.confined)):
        add_reasons(items, friends.reasons(scores.places))
    return items


def add_reasons(items: Sequence[Recommendation], reasons: Sequence[list[str]]) -> None:
    """They come first for a new place, and otherwise after the user's own main reason."""
    for item, more in zip(items, reasons, strict=True):
        at = int(not item.is_new or item.reasons[:1] == [NOTHING_NEAR])
        item.reasons[at:at] = more


def _current(world: World, query: Query) -> list[int]:
    """The place where the user is: that of their last visit, unless they must have left it."""
    if not len(query.history):
        return []
    last_s, place = world.visits[["time_s", "place"]][query.history[-1]].item()
    if query.near is None:
        return [place] if (query.at_s or query.now_s) - last_s <= STILL_THERE_S else []
    # They may be back at a place of their own, which no check-in or stay shows yet.
    table, visited = world.places.table, np.unique(world.visits["place"][query.history])
    rows = np.append(place, visited[table["private"][visited]])
    away_m = distance_m(*query.near, table["lat"][rows], table["lon"][rows])
    return [int(rows[away_m.argmin()])] if away_m.min() <= SAME_SPOT_M else []


def explained(
    world: World, query: Query, scores: Scores, reasons: Reasons | None = None
) -> list[Recommendation]:
    reasons = reasons or Reasons(world, query, scores.places)
    catalogue, position, items = world.places, query.position(world), []
    names = world.personal.get(query.user, NOTHING_SAID).names
    are_chances, time_s = scores.are_probabilities, query.at_s or query.now_s
    for row, score in zip(scores.places.tolist(), scores.values.tolist(), strict=True):
        lasting, spot, run, hours = catalogue.summary(row)
        fields = _BLANK | lasting
        away_m = fields["distance_m"] = position and round(apart_m(position, spot) * 10) / 10
        fields["score"], fields["probability"] = score, score if are_chances else None
        fields["is_new"], fields["reasons"] = reasons.is_new(row), reasons.of(row, away_m)
        fields["tags"] = catalogue.tags.tags(*run) if run[1] else {}
        if hours:
            told = catalogue.hours.told(hours, spot, time_s)
            fields["is_open"], fields["open_until"], fields["holiday"] = told
        if row in names:
            fields["name"] = names[row]
        elif not fields["name"] and not fields["category"]:
            fields["name"] = _stand_in_name(world, query, row)
        # Filled in directly, since a frozen record's own `__init__` would cost more than its score.
        items.append(item := object.__new__(Recommendation))
        object.__setattr__(item, "__dict__", fields)
    if items and (items[0].distance_m or 0) > FAR_M and is_tied_to_position(world, query):
        for item in items:
            item.reasons.insert(0, NOTHING_NEAR)
    return items


def _stand_in_name(world: World, query: Query, row: int) -> str | None:
    """For a private place with nothing to go by. A derived timeline has named its own already."""
    if not world.places.table["private"][row]:
        return None
    name = Surroundings(world.places.near).name_near(world.places.position(row))
    for own in world.visits[query.history[world.visits["place"][query.history] == row][:1]]:
        name = name or f"the spot {first_seen(int(own['time_s'] + own['offset_s']) // DAY_S)}"
    return name


def prepare(model: Model, world: World, users: int) -> None:
    latest = world.visits["user"][world.in_time_order()[-users:]]
    queries = [query_at(world, user, int(time.time())) for user in set(latest.tolist())]
    model.prepare(world, queries)
    # One answer loads or compiles all that the next will need.
    for query in queries[:1]:
        answer(model, world, question(world.users[query.user]))


def question(user: str, **arguments: Any) -> Request:
    """As `recommend` would ask it, for work that needs no caller."""
    return Request(**operation_of(GuideOperations.recommend).defaults | arguments, user=user)
