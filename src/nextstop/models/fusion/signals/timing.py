"""Where the user has been at, or soon after, this time of day and week."""

import math

import numpy as np

from nextstop.core.compiled import allocating_subroutine
from nextstop.core.local_time import DAY_S
from nextstop.models.fusion.kernels import (
    bell,
    fading,
    hours_apart,
    hours_until,
    local_hour,
    part,
    to_shares,
    vote,
)
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray

NAMES = (
    "at_this_minute",
    "at_this_hour",
    "at_this_part_of_day",
    "at_this_hour_lately",
    "at_this_hour_and_day_type",
    "at_this_hour_and_weekday",
    "at_this_hour_from_last_place",
    "on_this_weekday",
    "on_this_day_type",
    "in_coming_hours",
    "in_coming_hours_on_this_weekday",
    "next_at_this_time_of_day",
    "next_at_this_time_of_week",
    "first_of_the_day",
)
COUNT = len(NAMES)


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    for i in range(len(batch.queries)):
        query, past = batch.queries[i], part(recent_visits, i)
        out = signals[candidates.bounds[i] : candidates.bounds[i + 1]]
        totals = np.zeros(COUNT)
        hour = local_hour(query.when_s, query.when_offset_s)
        today = (query.when_s + query.when_offset_s) // DAY_S
        for j in range(len(past)):
            step = past[j]
            weight, apart = 1.0 * step.weight, hours_apart(step.hour, hour)
            near = bell(apart, 1.5)
            weekday = 1.0 * ((today - step.day) % 7 == 0)
            day_type = 1.0 if step.day_off == query.when_day_off else 0.1
            # How long after this time of day, and of the week, the visit came.
            ahead_h = hours_until(hour, step.hour)
            week_ahead_h = ahead_h + 24 * ((step.day - today - (step.hour < hour)) % 7)
            weights = (
                weight * bell(apart, 0.4) * day_type,
                weight * near,
                weight * bell(apart, 4.0),
                fading(step.age_days, 7.0) * near,
                weight * near * day_type,
                math.sqrt(weight) * bell(apart, 2.5) * weekday,
                weight * bell(apart, 2.5) * (j > 0 and past[j - 1].place == past[-1].place),
                weight * weekday,
                weight * day_type,
                weight * fading(ahead_h, 4.0) * day_type,
                weight * fading(week_ahead_h, 12.0),
                weight * (ahead_h <= step.gap_h) * day_type,
                weight * (week_ahead_h <= step.gap_h),
                weight * (step.gap_h > 7),
            )
            vote(out, totals, step.slot, weights)
        to_shares(out, totals, 0.5)
