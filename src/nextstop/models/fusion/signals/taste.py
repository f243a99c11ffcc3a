"""The user's liking for the candidate's category, which carries over to new places."""

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.models.fusion.kernels import (
    bell,
    fading,
    hours_apart,
    hours_until,
    local_hour,
    part,
    vote,
)
from nextstop.models.fusion.scene import Lists, Scene

NAMES = (
    "category_share",
    "category_share_of_new",
    "category_at_this_hour",
    "category_in_coming_hours",
    "category_after_last_category",
    "category_just_now",
)
COUNT = len(NAMES)


@compiled
def fill(scene: Scene, trails: Lists, candidates: Lists, signals: np.ndarray) -> None:
    votes = np.zeros((scene.category_count, COUNT), np.float32)
    for i in range(len(scene.asks)):
        ask, trail, totals = scene.asks[i], part(trails, i), np.zeros(COUNT)
        hour = local_hour(ask.when_s, ask.when_offset_s)
        for j in range(len(trail)):
            step = trail[j]
            weight = 1.0 * step.weight
            weights = (
                weight,
                1.0 * step.first,
                weight * bell(hours_apart(step.hour, hour), 2.0),
                weight * fading(hours_until(hour, step.hour), 4.0),
                weight * (j > 0 and trail[j - 1].category == trail[-1].category),
                fading(step.age_days, 0.25),
            )
            vote(votes, totals, step.category, weights)
        for row in range(candidates.bounds[i], candidates.bounds[i + 1]):
            category = scene.places[candidates.items[row].place].category
            for k in range(COUNT):
                signals[row, k] = votes[category, k] / (totals[k] + 0.5)
        for j in range(len(trail)):
            for k in range(COUNT):
                votes[trail[j].category, k] = 0
