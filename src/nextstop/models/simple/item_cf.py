"""Item-based collaborative filtering: places are alike when the same people go to them."""

from collections.abc import Sequence

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.crowd import cutoff_s
from nextstop.core.indexes.visit_index import until
from nextstop.core.world import World
from nextstop.models.base import Model
from nextstop.models.query import Query, Scores
from nextstop.models.simple.popular import visitors


class ItemCf(Model):
    """Ranks places by the user's taste for them, wherever they are."""

    reads_only_crowd = True

    def can_answer(self, world: World, query: Query) -> bool:
        return len(query.history) > 0

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        answers = []
        for query in queries:
            liking = taste(world, query)
            places = np.union1d(np.flatnonzero(liking), query.extra).astype(np.int32)
            answers.append(Scores(places, liking[places]))
        return answers


def taste(world: World, query: Query) -> np.ndarray:
    """For every place, the sum of its similarities to the places that the user has visited.

    Similarity is the cosine of two places' sets of visitors: the user, and the crowd.
    """
    own, crowd = np.unique(world.visits["place"][query.history]), world.crowd(query.now_s)
    others = crowd.others(query.user, own, query.now_s)
    weights, until_s, shared = (others + 1) ** -0.5, cutoff_s(query.now_s), others > 0
    lists = crowd.by_place
    overlap = np.zeros(len(world.users))
    _spread(
        lists.spans, lists.pool, crowd.visits, own[shared], weights[shared], until_s, overlap, True
    )
    overlap[query.user] = 0
    peers, lists, liking = (
        np.flatnonzero(overlap).astype(np.int32),
        crowd.by_user,
        np.zeros(len(world.places)),
    )
    _spread(lists.spans, lists.pool, crowd.visits, peers, overlap[peers], until_s, liking, False)
    reached = np.flatnonzero(liking).astype(np.int32)
    liking[reached] *= crowd.others(query.user, reached, query.now_s) > 0
    liking[own] += weights.sum()
    reached = np.flatnonzero(liking).astype(np.int32)
    liking[reached] /= np.sqrt(visitors(world, query, reached))
    return liking


@compiled
def _spread(
    spans: np.ndarray,
    pool: np.ndarray,
    visits: np.ndarray,
    keys: np.ndarray,
    weights: np.ndarray,
    until_s: int,
    totals: np.ndarray,
    to_users: bool,
) -> None:
    """Pass each place's weight to its visitors, or each user's to their places."""
    for i in range(len(keys)):
        for row in until(spans, pool, visits, keys[i], until_s, 0):
            totals[visits[row].user if to_users else visits[row].place] += weights[i]
