"""The guide's question: to which destinations will a user first go in the next month?"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.core.world import Personal, World
from nextstop.evaluation.guard import Guard, Guarded
from nextstop.evaluation.split import Part, Split
from nextstop.models.base import Model
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.targets import HORIZON_S, is_destination, targets_after
from nextstop.models.query import Query, query_at
from nextstop.models.registry import BUILT_IN, GUIDE, create
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.ranking import FilteredQuery, best
from nextstop.models.simple.item_cf import taste

LENGTH = 10
TEST_SHARES = 0.8, 0.85, 0.9  # of all visits, before each moment
VALID_STEPS = 1.0, 1.5, 2.0  # horizons before the first of those
MAX_USERS = 2000  # at each moment
RESAMPLES = 1000

Ranker = Callable[[World, Query], np.ndarray]  # gives up to LENGTH places
Asked = list[tuple[Query, np.ndarray]]  # each with the rows of its right answers


def moments_of(world: World, part: Part, user: int | None = None) -> list[int]:
    """No validation moment's month reaches the first test moment."""
    times_s = world.visits["time_s"][world.in_time_order() if user is None else world.by_user[user]]
    if not len(times_s):
        return []
    test = [int(times_s[int(share * (len(times_s) - 1))]) for share in TEST_SHARES]
    return test if part == "test" else [test[0] - int(k * HORIZON_S) for k in VALID_STEPS[::-1]]


def guided_by(model: Model) -> Ranker:
    return lambda world, query: (
        Guide(world, query, _filters(world, query), model).best(LENGTH).places
    )


def guarded_rankers(
    world: World, models: Mapping[str, Model], moments_s: list[int], progress: Progress = silent
) -> dict[str, Ranker]:
    """Fits each model on the visits before the first moment, and keeps the future from it."""
    rows = world.in_time_order()
    known, none = rows[world.visits["time_s"][rows] <= min(moments_s, default=0)], rows[:0]
    if not len(known):
        raise InputError("There are no visits before the first moment for a model to learn from.")
    guard = Guard(world, Split(known, none, none, {}, none))
    for model in models.values():
        guard.fit(model, "valid", 0, progress)  # which holds out the latest of the train part
    return {label: guided_by(Guarded(model, guard)) for label, model in models.items()}


def rankers() -> dict[str, Ranker]:
    model = create(BUILT_IN)

    def next_new(world: World, query: Query) -> np.ndarray:
        return best(model, world, FilteredQuery(query, _filters(world, query), LENGTH)).places

    def most_visitors(world: World, query: Query) -> np.ndarray:
        places = world.places.public()
        counts = np.zeros(len(world.places))
        counts[places] = world.crowd(query.now_s).others(query.user, places, query.now_s)
        return best_destinations(world, query, counts)

    def item_cf(world: World, query: Query) -> np.ndarray:
        return best_destinations(world, query, taste(world, query))

    return {
        "discover": guided_by(create(GUIDE)),
        "recommend-new": next_new,
        "most-visitors": most_visitors,
        "item-cf": item_cf,
    }


def best_destinations(world: World, query: Query, values: np.ndarray) -> np.ndarray:
    """By a value for every place, where 0 means no opinion."""
    places = np.flatnonzero(values)
    places = places[is_destination(world, places)]
    places = places[allowed(world, query, places, _filters(world, query))]
    return np.asarray(places[np.argsort(-values[places], kind="stable")[:LENGTH]])


def compare(
    world: World,
    entries: Mapping[str, Ranker],
    moments_s: list[int],
    user: int | None = None,
    progress: Progress = silent,
) -> dict[str, dict[str, Any]]:
    asked = questions(world, moments_s, user)
    lists: dict[str, list[np.ndarray]] = {label: [] for label in entries}
    # They go through time together, so that none can pass the future to another.
    for done, (query, _) in enumerate(asked):
        progress("Asking", done, len(asked))
        for label, ranker in entries.items():
            lists[label].append(ranker(world, query))
    return {label: measures(world, asked, own) for label, own in lists.items()}


def questions(world: World, moments_s: list[int], user: int | None = None) -> Asked:
    """About each user who has a visit before a moment, and a target after it."""
    rng, asked = np.random.default_rng(0), []
    for moment_s in moments_s:
        targets = targets_after(world, moment_s).items()
        pairs = [(query_at(world, x, moment_s), rows) for x, rows in targets if user in (None, x)]
        pairs = [pair for pair in pairs if len(pair[0].history)]
        asked += [pairs[i] for i in sorted(rng.permutation(len(pairs))[:MAX_USERS])]
    if not asked:
        raise InputError(
            "Nobody here made a first visit to a public destination late enough to score."
        )
    return asked


def recalls_of(world: World, asked: Asked, lists: list[np.ndarray]) -> np.ndarray:
    places, pairs = world.visits["place"], zip(asked, lists, strict=True)
    return np.array([np.isin(places[rows], top).mean() for (_, rows), top in pairs])


def interval(asked: Asked, values: np.ndarray) -> list[float]:
    """The 95% interval of the questions' mean, by resampling users."""
    _, users = np.unique([query.user for query, _ in asked], return_inverse=True)
    drawn = np.random.default_rng(0).integers(0, users.max() + 1, (RESAMPLES, users.max() + 1))
    means = np.bincount(users, values)[drawn].sum(axis=1) / np.bincount(users)[drawn].sum(axis=1)
    return list(np.quantile(means, [0.025, 0.975]).tolist())


def measures(world: World, asked: Asked, lists: list[np.ndarray]) -> dict[str, Any]:
    recalls = recalls_of(world, asked, lists)
    index, categories, shown = (
        PlaceIndex.of(world),
        world.places.table["guide_category"],
        np.concatenate(lists),
    )
    is_fit = is_destination(world, shown)
    return {
        "questions": len(asked),
        "recall@10": float(recalls.mean()),
        "interval": interval(asked, recalls),
        "hit@10": float(np.mean(recalls > 0)),
        "coverage": len(np.unique(shown[is_fit]))
        / int(is_destination(world, np.arange(len(categories))).sum()),
        "categories": float(np.mean([len(set(categories[top].tolist())) for top in lists])),
        "kinds": float(np.mean([len(set(index.kinds[categories[top]].tolist())) for top in lists])),
        "destinations": float(is_fit.mean()) if len(shown) else 0.0,
    }


def _filters(world: World, query: Query) -> Filters:
    personal = world.personal.get(query.user, Personal())
    unwanted = personal.unwanted(world.places)
    return Filters(only="new", unwanted=unwanted, listed=personal.listed, open_at_s=query.now_s)
