"""From a model's scores to the list that a user may see. Serving and evaluation both end here."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled_with_gil
from nextstop.core.geo import EARTH_RADIUS_M, distance_m, unit_vector
from nextstop.core.local_time import DAY_S
from nextstop.core.world import World
from nextstop.models.base import Model
from nextstop.models.query import NO_PLACES, Query, Scores
from nextstop.models.serving.boosts import boosted, raised_near
from nextstop.models.serving.filters import Filters, allowed, nearest_open
from nextstop.models.simple.counting import Counting
from nextstop.models.simple.popular import visitors

WIDENINGS = 100, 500, 2500, 12_500  # nearest places
FAR_M = 300_000
RECENT_S = 3 * DAY_S  # an older visit does not say where the user is


class FilteredQuery(NamedTuple):
    query: Query
    filters: Filters
    length: int
    few: Scores | None = None  # from `Model.best_few`, if that has been asked already


def allowed_scores(
    model: Model, world: World, queries: Sequence[Query], filters: Filters, is_served: bool = False
) -> list[Scores]:
    """Each query's candidates that pass privacy and the filters, in no order."""
    pairs = zip(queries, _scores(model, world, queries, is_served), strict=True)
    return [scores.take(allowed(world, query, scores.places, filters)) for query, scores in pairs]


def best(model: Model, world: World, request: FilteredQuery) -> Scores:
    """The best places, best first. A shorter list is always the start of a longer one."""
    query, filters, length, _ = request
    few = _best_few(model, world, request)
    if few and len(few.places) == length:
        return few

    def rounds() -> Iterator[Scores]:
        if few:
            yield few
        for asked in _ever_wider(world, query, filters):
            if filters.boosts:
                raised = raised_near(filters.boosts, query.position(world))
                asked = asked._replace(extra=np.union1d(asked.extra, raised))
            scores = allowed_scores(model, world, [asked], filters, is_served=True)[0]
            scores = far_places_last(world, query, boosted(filters.boosts, scores))
            yield scores.take(np.lexsort((scores.places, -scores.values)))

    return first_of(rounds(), length)


def _best_few(model: Model, world: World, request: FilteredQuery) -> Scores | None:
    """Not where the filters would leave few of them, or where other places could outrank them."""
    query, filters, length, few = request
    is_narrow = filters.only == "new" or filters.radius_m or filters.selection or filters.boosts
    if is_narrow or filters.listed or filters.among is not None or not model.reads_only_crowd:
        return None
    if not (few or (model.can_answer(world, query) and (few := model.best_few(world, query)))):
        return None
    keep = allowed(world, query, few.places, filters)
    if (is_far := _is_far(world, query, few.places)) is not None:
        keep[is_far] = False
    order = np.lexsort((few.places, -few.values))
    return few.take(order[keep[order]][:length])


def first_of(rounds: Iterable[Scores], length: int) -> Scores:
    """Joins ranked lists until there are enough places. Each follows the last, and scores lower."""
    found = Scores(NO_PLACES, np.zeros(0))
    for more in rounds:
        if len(found.places):
            more = more.take(~np.isin(more.places, found.places))
            values = np.append(found.values, np.minimum(more.values, found.values[-1]))
            is_chance = found.are_probabilities and more.are_probabilities
            more = Scores(np.append(found.places, more.places), values, is_chance)
        if len((found := more).places) >= length:
            break
    return Scores(found.places[:length], found.values[:length], found.are_probabilities)


def _ever_wider(world: World, query: Query, filters: Filters) -> Iterator[Query]:
    """The query with more and more further candidates, while there are any that could be shown."""
    if filters.among is not None:
        given = np.unique(np.array(filters.among, np.int32))
        yield query._replace(extra=given[allowed(world, query, given, filters)])
        return
    # A model's own candidates hold few places with any one tag, and none from a user's lists.
    if not (filters.selection or filters.listed):
        yield query
    reached = -1
    for count in WIDENINGS:
        wider = _widened(world, query, filters, count)
        if len(wider.extra) == reached:
            return
        reached, is_shown = len(wider.extra), allowed(world, query, wider.extra, filters)
        if is_shown.any():
            yield wider._replace(extra=wider.extra[is_shown])
    if filters.open_only and filters.open_at_s is not None:
        rows = nearest_open(world, filters, query.position(world), filters.open_at_s)
        yield query._replace(extra=np.unique(rows[allowed(world, query, rows, filters)]))


def is_tied_to_position(world: World, query: Query) -> bool:
    """Whether it is known where the user is, and the visit is too soon for them to go far."""
    if query.at_s is not None and query.at_s - query.now_s > DAY_S:
        return False
    last_s = world.visits["time_s"][query.history[-1]] if len(query.history) else 0
    return query.near is not None or bool(query.now_s - last_s <= RECENT_S)


def _is_far(world: World, query: Query, places: np.ndarray) -> np.ndarray | None:
    if not is_tied_to_position(world, query) or not (position := query.position(world)):
        return None
    return _are_beyond(world.places.table, places.astype(np.int64), unit_vector(*position))


@compiled_with_gil
def _are_beyond(table: np.ndarray, places: np.ndarray, centre: tuple) -> np.ndarray:
    is_far = np.empty(len(places), np.bool_)
    for i in range(len(places)):
        place = table[places[i]]
        cosine = place.x * centre[0] + place.y * centre[1] + place.z * centre[2]
        is_far[i] = cosine < math.cos(FAR_M / EARTH_RADIUS_M)
    return is_far


def far_places_last(world: World, query: Query, scores: Scores) -> Scores:
    """On a trip, a lifetime of habits must not outweigh all that is within reach."""
    if (is_far := _is_far(world, query, scores.places)) is None:
        return scores
    values = scores.values
    if (
        is_far.all()
        or not is_far.any()
        or (top := values[is_far].max()) < (low := values[~is_far].min())
    ):
        return scores
    lowered = values * (0.5 * low / top) if low > 0 else values - (top - low + 1)
    return scores._replace(values=np.where(is_far, lowered, values))


def _scores(model: Model, world: World, queries: Sequence[Query], is_served: bool) -> list[Scores]:
    """The model's, with `counting` standing in wherever the model cannot answer."""
    answerable = [model.can_answer(world, query) for query in queries]
    asked = [query for query, can in zip(queries, answerable, strict=True) if can]
    answers = iter(model.score(world, asked) if asked else [])
    return [
        _with_unknown_places(model, world, query, next(answers), is_served)
        if can
        else Counting().score(world, [query])[0]
        for query, can in zip(queries, answerable, strict=True)
    ]


def _widened(world: World, query: Query, filters: Filters, count: int) -> Query:
    """The query with enough further candidates to fill a list under the filters."""
    if filters.only == "new":
        count += int(world.visits["first"][query.history].sum())
    extra = world.visits["place"][query.history]
    if filters.only != "known":
        position, selection = query.position(world), filters.selection
        if position is None:
            public = (selection.rows if selection else world.places.public())[:count]
        else:
            radius_m = math.inf if filters.radius_m is None else filters.radius_m
            public = (selection or world.places).nearest(position, count, radius_m)
        extra = np.concatenate([extra, public, _nearest_listed(world, query, filters, count)])
    return query._replace(extra=np.unique(extra))


def _nearest_listed(world: World, query: Query, filters: Filters, count: int) -> np.ndarray:
    rows = np.array(filters.listed, np.int32)
    if len(rows) > count and (position := query.position(world)):
        rows, table = rows[allowed(world, query, rows, filters)], world.places.table
        rows = rows[np.argsort(distance_m(*position, table["lat"][rows], table["lon"][rows]))]
    return rows[:count]


def told_by_few(world: World, query: Query, places: np.ndarray) -> np.ndarray:
    """The places of which a model that learns ids may know from just one or two other people."""
    return np.asarray(visitors(world, query, places) == 0)


def _with_unknown_places(
    model: Model, world: World, query: Query, scores: Scores, is_served: bool
) -> Scores:
    """Slot in the places that the model cannot or may not score, each at `counting`'s rank."""
    is_limited = is_served and not model.reads_only_crowd
    if is_limited:
        scores = scores.take(~told_by_few(world, query, scores.places))
    elif model.unknown_places(world, query.extra) is None:
        return scores
    counted = Counting().score(world, [query])[0]
    if not len(scores.places):
        return counted
    by_rank = counted.places[np.lexsort((counted.places, -counted.values))]
    unknown = model.unknown_places(world, by_rank)
    if is_limited:
        unknown = told_by_few(world, query, by_rank) | (False if unknown is None else unknown)
    assert unknown is not None
    ranks = np.flatnonzero(unknown)
    # Each takes a value between those of the two known places that it falls between.
    values = np.sort(scores.values.astype(np.float64))[::-1]
    spread = max(values[0] - values[-1], 1e-6) / 100
    ladder = np.concatenate([[values[0] + spread], values, [values[-1] - spread]])
    known_above = np.minimum(ranks - np.arange(len(ranks)), len(values))
    step = (ranks + 1) / (len(by_rank) + 1)
    slotted = ladder[known_above] * (1 - step) + ladder[known_above + 1] * step
    return Scores(np.append(scores.places, by_rank[ranks]), np.append(scores.values, slotted))
