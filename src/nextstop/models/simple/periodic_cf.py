"""Item CF near the area where a routine expects the user (doi 10.1155/2017/7871502)."""

from collections.abc import Sequence

import numpy as np
from pydantic import Field

from nextstop.core.geo import Position, distance_m
from nextstop.core.places.catalogue import NO_CATEGORY
from nextstop.core.world import World
from nextstop.models.base import Config, Model
from nextstop.models.query import Query, Scores
from nextstop.models.routine_cache import RoutineCache
from nextstop.models.simple.item_cf import taste


class PeriodicConfig(Config):
    half_appeal_m: float = Field(default=300, gt=0)  # the distance at which a place's appeal halves
    category_weight: float = Field(default=1.0, ge=0)
    elsewhere: float = Field(default=0.3, gt=0)  # the weight left for places far from the area


class PeriodicCf(Model):
    """For a user with no routine due, this is item CF."""

    uses_target_time = reads_only_crowd = True
    config: PeriodicConfig = PeriodicConfig()

    def __init__(self) -> None:
        self._routine_cache = RoutineCache()

    def can_answer(self, world: World, query: Query) -> bool:
        return len(query.history) > 0

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        return [self._score(world, query) for query in queries]

    def _score(self, world: World, query: Query) -> Scores:
        liking, expected = taste(world, query), self._routine_cache.expected(world, query)
        places = np.union1d(np.flatnonzero(liking), query.extra).astype(np.int32)
        nearness = np.full(1, self.config.elsewhere)
        if expected:
            area = max(expected, key=lambda one: one.chance)
            places = np.union1d(places, world.places.neighbours(area[:2]))
            nearness = nearness + area.chance * _nearness(world, area[:2], places, self.config)
        return Scores(places, _appeal(world, query, places, liking, self.config) * nearness)


def _appeal(
    world: World, query: Query, places: np.ndarray, liking: np.ndarray, config: PeriodicConfig
) -> np.ndarray:
    """With one user there are no neighbours, so taste also comes from categories."""
    categories = world.places.table["category"]
    visited = categories[world.visits["place"][query.history]]
    shares = np.bincount(visited, minlength=len(world.places.categories)) / len(visited)
    shares[NO_CATEGORY] = 0
    by_category = config.category_weight * np.sqrt(shares[categories[places]])
    return np.asarray(liking[places] / liking.max() + by_category + 0.01)


def _nearness(world: World, to: Position, places: np.ndarray, config: PeriodicConfig) -> np.ndarray:
    spots = world.places.table[places]
    away_m = distance_m(*to, spots["lat"], spots["lon"])
    return np.asarray(config.half_appeal_m / (config.half_appeal_m + away_m))
