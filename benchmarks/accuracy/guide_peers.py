"""The methods that `discover` is compared with.

Each is fitted at each moment on every visit so far, with none of the crowd's limits to keep.
"""

from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec

import numpy as np
import scipy.linalg
import scipy.sparse

from nextstop.core.local_time import DAY_S
from nextstop.core.world import World
from nextstop.evaluation import first_visits
from nextstop.models.query import Query

Scorer = Callable[[int], np.ndarray]  # a value of every place for a user
LARGEST_INVERSE = 6000
SORTED = 2000  # places, since sorting them all is slow


def counts_at(world: World, moment_s: int) -> scipy.sparse.csr_matrix:
    known = world.visits[world.visits["time_s"] <= moment_s]
    entries = np.ones(len(known), np.float32), (known["user"], known["place"])
    return scipy.sparse.csr_matrix(entries, (len(world.users), len(world.places)))


def new_visitors(world: World, moment_s: int, days: float = np.inf) -> Scorer:
    ages_s = moment_s - world.visits["time_s"]
    places = world.visits["place"][world.visits["first"] & (ages_s >= 0) & (ages_s < days * DAY_S)]
    counts = np.bincount(places, minlength=len(world.places))
    return lambda _: counts


def als(world: World, moment_s: int, **settings: float) -> Scorer:
    from implicit.als import AlternatingLeastSquares

    model = AlternatingLeastSquares(**settings, iterations=10, num_threads=1, random_state=0)
    model.fit(counts_at(world, moment_s).log1p(), show_progress=False)
    return lambda user: model.item_factors @ model.user_factors[user]


def ease(world: World, moment_s: int, penalty: float) -> Scorer:
    """Steck's closed form. With many users, it ranks just the most visited places."""
    x = counts_at(world, moment_s).sign()
    if x.shape[0] < min(x.shape[1], LARGEST_INVERSE):  # by Woodbury's identity
        solved = (x.T @ _inverse(x @ x.T, penalty)).T
        diagonal = (1 - np.asarray(x.multiply(solved).sum(axis=0))[0]) / penalty
        return lambda user: -solved[user] / diagonal
    kept = np.argsort(-x.getnnz(axis=0), kind="stable")[:LARGEST_INVERSE]
    x = x[:, kept]
    inverse = _inverse(x.T @ x, penalty)
    diagonal = inverse.diagonal().copy()

    def scores(user: int) -> np.ndarray:
        return np.bincount(kept, -inverse[x[user].indices].sum(0) / diagonal, len(world.places))

    return scores


def _inverse(gram: scipy.sparse.spmatrix, penalty: float) -> np.ndarray:
    matrix = gram.toarray(order="F")
    matrix[np.diag_indices_from(matrix)] += penalty
    factor, _ = scipy.linalg.lapack.spotrf(matrix, overwrite_a=True)
    upper, _ = scipy.linalg.lapack.spotri(factor, overwrite_c=True)
    return np.ascontiguousarray(upper + np.triu(upper, 1).T)


PEERS: dict[str, tuple[Callable[..., Scorer], list[dict]]] = {
    "Most visitors": (new_visitors, [{}]),
    "Most new visitors lately": (new_visitors, [{"days": x} for x in (10, 30, 60)]),
    "EASE": (ease, [{"penalty": x} for x in (30, 150, 750, 4000)]),
}
if find_spec("implicit"):
    PEERS["ALS"] = (
        als,
        [
            {"factors": factors, "regularization": regularization, "alpha": alpha}
            for factors in (4, 16, 64)
            for regularization, alpha in ((1, 2), (30, 5), (100, 20))
        ],
    )


def ranker(name: str, settings: dict) -> first_visits.Ranker:
    fitted = lru_cache(1)(PEERS[name][0])

    def rank(world: World, query: Query) -> np.ndarray:
        values = fitted(world, query.now_s, **settings)(query.user)
        values = values * (values >= np.partition(values, -SORTED)[-SORTED])
        return first_visits.best_destinations(world, query, values)

    return rank


def best_settings(world: World, name: str) -> dict:
    """On the validation moments."""
    asked = first_visits.questions(world, first_visits.moments_of(world, "valid"))

    def recall(settings: dict) -> float:
        rank = ranker(name, settings)
        return first_visits.recalls_of(world, asked, [rank(world, x) for x, _ in asked]).mean()

    return max(PEERS[name][1], key=recall)
