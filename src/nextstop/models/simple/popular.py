"""What the crowd visits, anywhere or nearby."""

from collections.abc import Sequence

import numpy as np

from nextstop.core.crowd import cutoff_s
from nextstop.core.geo import distance_m
from nextstop.core.indexes.arrays import among
from nextstop.core.world import World
from nextstop.models.base import Model
from nextstop.models.query import Query, Scores

HALF_APPEAL_M = 200
NEARBY_PLACES = 1000
RECENT_VISITS = 2000


class Popular(Model):
    """Ranks the whole catalogue by its visitors so far, and ties by the user's own visits."""

    reads_only_crowd = True

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        places = np.arange(len(world.places), dtype=np.int32)
        answers = []
        for query in queries:
            own = np.bincount(world.visits["place"][query.history], minlength=len(places))
            others = world.crowd(query.now_s).others(query.user, places, query.now_s)
            answers.append(Scores(places, others + own / (own + 1)))
        return answers


class NearbyPopular(Model):
    """Ranks the places around the user by their distinct visitors, discounted by distance."""

    reads_only_crowd = True

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        return [nearby_popular(world, self._widened(world, query)) for query in queries]

    def _widened(self, world: World, query: Query) -> Query:
        if (position := query.position(world)) is None:
            return query
        around = world.places.nearest(position, NEARBY_PLACES)
        return query._replace(extra=np.append(around, query.extra))


def nearby_popular(world: World, query: Query) -> Scores:
    """Scores above zero. With no position, the places that people went to lately."""
    position = query.position(world)
    if position is None:
        crowd = world.crowd(query.now_s)
        lately = crowd.everyone.until(crowd.visits, 0, cutoff_s(query.now_s), 0)
        around = crowd.visits["place"][lately[-RECENT_VISITS:]]
        around = around[crowd.others(query.user, around, query.now_s) > 0]
    else:
        around = world.places.neighbours(position)
    own = world.visits["place"][query.history]
    places = np.unique(np.concatenate([around, own, query.extra]))
    appeal = visitors(world, query, places) + 0.5
    if position is not None:
        table = world.places.table
        away_m = distance_m(*position, table["lat"][places], table["lon"][places])
        appeal /= 1 + away_m / HALF_APPEAL_M
    return Scores(places, appeal)


def visitors(world: World, query: Query, places: np.ndarray) -> np.ndarray:
    """The crowd's people at each place, and the user, whose own visits are live."""
    others = world.crowd(query.now_s).others(query.user, places, query.now_s)
    own = among(places, world.visits["place"][query.history], len(world.places))
    return np.asarray(others + own, float)
