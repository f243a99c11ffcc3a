"""How well a model ranks. It lives beside the models because they stop early on it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.progress import Progress, silent
from nextstop.core.records.guide import Only
from nextstop.core.world import World
from nextstop.models.base import Model
from nextstop.models.query import Board, Query, Scores, queries_before
from nextstop.models.serving.filters import Filters
from nextstop.models.serving.ranking import allowed_scores

QUERIES_AT_ONCE = 256


class Outcomes(NamedTuple):
    ranks: np.ndarray
    top_probability: np.ndarray  # of the first place in each list; NaN where the model gave none


def rank_of(scores: Scores, place: int) -> float:
    """From 1; infinite when the place is no candidate. Ties never favour it."""
    own = scores.values[scores.places == place]
    if not len(own) or np.isnan(own[0]):
        return np.inf
    return float(np.count_nonzero(~(scores.values < own[0])))


def replay(
    model: Model,
    world: World,
    targets: np.ndarray,
    board: Board,
    only: Only | None = None,
    progress: Progress = silent,
) -> Outcomes:
    """The rank that the model gives each target visit, when asked just before it."""
    given = answers(model, world, queries_before(world, targets, board), only, progress)
    ranks, tops = [], []
    for scores, place in zip(given, world.visits["place"][targets].tolist(), strict=True):
        ranks.append(rank_of(scores, place))
        tops.append(scores.values.max(initial=0) if scores.are_probabilities else np.nan)
    return Outcomes(np.array(ranks), np.array(tops))


def answers(
    model: Model, world: World, queries: Sequence[Query], only: Only | None, progress: Progress
) -> Iterator[Scores]:
    for start in range(0, len(queries), QUERIES_AT_ONCE):
        progress("Scoring", start, len(queries))
        batch = queries[start : start + QUERIES_AT_ONCE]
        yield from allowed_scores(model, world, batch, Filters(only=only))


def validation_mrr(model: Model, world: World, targets: np.ndarray, board: Board) -> float:
    return float(np.mean(1 / replay(model, world, targets, board).ranks)) if len(targets) else 0.0
