"""The user's liking for the candidate's category, which carries over to new places."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine
from nextstop.models.fusion.kernels import (
    bell,
    fading,
    hours_apart,
    hours_until,
    local_hour,
    part,
    vote,
)
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray

NAMES = (
    "category_share",
    "category_share_of_new",
    "category_at_this_hour",
    "category_in_coming_hours",
    "category_after_last_category",
    "category_just_now",
)
COUNT = len(NAMES)


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    votes = np.zeros((batch.category_count, COUNT), np.float32)
    for i in range(len(batch.queries)):
        query, past, totals = batch.queries[i], part(recent_visits, i), np.zeros(COUNT)
        hour = local_hour(query.when_s, query.when_offset_s)
        for j in range(len(past)):
            step = past[j]
            weight = 1.0 * step.weight
            weights = (
                weight,
                1.0 * step.first,
                weight * bell(hours_apart(step.hour, hour), 2.0),
                weight * fading(hours_until(hour, step.hour), 4.0),
                weight * (j > 0 and past[j - 1].category == past[-1].category),
                fading(step.age_days, 0.25),
            )
            vote(votes, totals, step.category, weights)
        for row in range(candidates.bounds[i], candidates.bounds[i + 1]):
            category = batch.places[candidates.items[row].place].category
            for k in range(COUNT):
                signals[row, k] = votes[category, k] / (totals[k] + 0.5)
        for j in range(len(past)):
            for k in range(COUNT):
                votes[past[j].category, k] = 0
