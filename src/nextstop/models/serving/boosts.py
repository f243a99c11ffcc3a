"""Raising and lowering places. A boost only orders what the filters have let through."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.limits import MAX_BOOST
from nextstop.core.places.selection import Selection
from nextstop.models.query import NO_PLACES, Scores

OF_EACH = 50  # places that a boost adds to the candidates


class Boost(NamedTuple):
    selection: Selection
    times: float
    is_shown: bool = True  # as the caller's own are


def factors_of(boosts: Sequence[Boost], places: np.ndarray) -> np.ndarray:
    factors = np.ones(len(places))
    for selection, times, _ in boosts:
        factors[selection.passes(places)] *= times
    return factors.clip(1 / MAX_BOOST, MAX_BOOST)


def boosted(boosts: Sequence[Boost], scores: Scores) -> Scores:
    """A model that gives scores below zero is taken to give logarithms."""
    if not boosts:
        return scores
    factors, values = factors_of(boosts, scores.places), scores.values
    return scores._replace(
        values=values + np.log(factors) if (values < 0).any() else values * factors
    )


def raised_near(
    boosts: Sequence[Boost], around: Position | None, radius_m: float = math.inf
) -> np.ndarray:
    """Without these among the candidates, a boost could not lift a place that nobody goes to."""
    found = [
        selection.nearest(around, OF_EACH, radius_m) if around else selection.rows[:OF_EACH]
        for selection, times, _ in boosts
        if times > 1
    ]
    return np.unique(np.concatenate([NO_PLACES, *found])).astype(np.int32)
