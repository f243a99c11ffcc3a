"""The situation, which is the same for all of a query's candidates. Each is roughly -1 to 1."""

import math

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine
from nextstop.core.local_time import HOUR_S, WEEK_S
from nextstop.models.fusion.kernels import (
    fading,
    local_hour,
    part,
)
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray

NAMES = (
    "has_at",
    "has_near",
    "just_arrived",
    "since_last_visit",
    "until_at",
    "moved_since_last_visit",
    "hour_sin",
    "hour_cos",
    "half_day_sin",
    "half_day_cos",
    "week_sin",
    "week_cos",
    "day_off",
    "last_hour_sin",
    "last_hour_cos",
    "history_length",
    "history_days",
    "visits_in_last_day",
    "last_gap",
    "last_was_new",
    "visits_to_last_place",
    "recent_variety",
    "variety",
    "repeats",
    "quick_moves",
    "quick_moves_from_last_place",
    "new_after_last_place",
    "recent_range",
)
MAX_WAIT_H = 60 * 24


@allocating_subroutine
def fill(batch: QueryBatch, recent_visits: RaggedArray, signals: np.ndarray) -> None:
    for i in range(len(batch.queries)):
        query, past = batch.queries[i], part(recent_visits, i)
        last = past[-1]
        day = here = lately = new_lately = new = repeats = quick = total = 0.0
        quick_here = new_here = near_lately = 0.0
        for j in range(len(past)):
            step, recent = past[j], fading(len(past) - 1.0 - j, 10.0)
            day += step.age_days < 1
            lately += recent
            new_lately += recent * step.first
            near_lately += recent * fading(step.dx**2 + step.dy**2 + step.dz**2, 4.0)
            total += step.weight
            new += step.weight * step.first
            quick += step.weight * (step.gap_h < 3)
            if j > 0 and past[j - 1].place == last.place:
                here += 1
                quick_here += step.gap_h < 3
                new_here += step.first
            repeats += step.weight * (j > 0 and past[j - 1].place == step.place)
        waited_h = (query.when_s - last.time_s) / HOUR_S
        turn = 2 * math.pi * local_hour(query.when_s, query.when_offset_s) / 24
        week = 2 * math.pi * ((query.when_s + query.when_offset_s) % WEEK_S) / WEEK_S
        values = (
            1.0 * query.has_at,
            1.0 * query.has_near,
            1.0 * (waited_h == 0 and not query.has_at),
            _scaled(min(waited_h, MAX_WAIT_H), 0.02),
            _scaled(min((query.when_s - query.now_s) / HOUR_S, MAX_WAIT_H), 1.0),
            _scaled(math.sqrt(last.dx**2 + last.dy**2 + last.dz**2), 1.0),
            math.sin(turn),
            math.cos(turn),
            math.sin(2 * turn),
            math.cos(2 * turn),
            math.sin(week),
            math.cos(week),
            1.0 * query.when_day_off,
            math.sin(2 * math.pi * last.hour / 24),
            math.cos(2 * math.pi * last.hour / 24),
            _scaled(1.0 * len(past), 1.0) - 1,
            _scaled(1.0 * past[0].age_days, 1.0) - 1,
            _scaled(day, 1.0),
            _scaled(1.0 * last.gap_h, 0.1),
            1.0 * last.first,
            _scaled(here, 1.0),
            2 * new_lately / lately - 1,
            2 * new / total - 1,
            _scaled(repeats / total, 0.01),
            2 * quick / total - 1,
            2 * (quick_here + 0.5) / (here + 1) - 1,
            2 * (new_here + 0.5) / (here + 1) - 1,
            2 * near_lately / lately - 1,
        )
        for k in range(len(values)):
            signals[i, k] = values[k]


@subroutine
def _scaled(amount: float, unit: float) -> float:
    return math.log(amount + unit) / 3
