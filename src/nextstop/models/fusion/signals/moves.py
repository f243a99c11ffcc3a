"""Where the user went next at past moments that were like this one."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine
from nextstop.core.local_time import HOUR_S
from nextstop.models.fusion.kernels import (
    bell,
    fading,
    hours_apart,
    part,
    to_shares,
    vote,
)
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray

NAMES = (
    "from_last_place",
    "from_last_place_lately",
    "from_last_two_places",
    "two_after_last_place",
    "to_last_place",
    "from_last_category",
    "from_around_here",
    "from_this_hour",
    "from_this_hour_and_weekday",
    "from_last_place_at_this_hour",
    "after_such_a_gap",
    "from_last_place_after_such_a_gap",
    "from_this_hour_after_such_a_gap",
    "same_outing",
)
COUNT = len(NAMES)


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    for i in range(len(batch.queries)):
        query, past = batch.queries[i], part(recent_visits, i)
        out = signals[candidates.bounds[i] : candidates.bounds[i + 1]]
        totals, last = np.zeros(COUNT), past[-1]
        second_last = past[-2].place if len(past) > 1 else -1
        waited_h = (query.when_s - last.time_s) / HOUR_S
        outing = 0.0  # how lately before the step the user was at the last place
        for j in range(1, len(past)):
            step, origin = past[j], past[j - 1]
            same = 1.0 * (origin.place == last.place)
            two_back = past[j - 2].place if j > 1 else -2
            ahead = past[j + 1].place if j + 1 < len(past) else -1
            hour = bell(hours_apart(origin.hour, last.hour), 2.0)
            hour *= 1.0 if origin.day_off == last.day_off else 0.3
            gap = _gap_fit(step.gap_h, waited_h, query.has_at)
            outing = max(outing * 0.7, same) * fading(step.gap_h, 12.0)
            weight = 1.0 * step.weight
            weights = (
                weight * same,
                fading(step.age_days, 7.0) * same,
                weight * same * (two_back == second_last),
                weight * (two_back == last.place),
                weight * (ahead == last.place),
                weight * (origin.category == last.category),
                weight * fading(origin.dx**2 + origin.dy**2 + origin.dz**2, 0.5),
                weight * hour,
                weight * hour * ((last.day - origin.day) % 7 == 0),
                weight * hour * same,
                weight * gap,
                weight * gap * same,
                weight * gap * hour,
                weight * outing,
            )
            vote(out, totals, step.slot, weights)
        to_shares(out, totals, 0.5)


@subroutine
def _gap_fit(gap_h: float, waited_h: float, is_whole_gap: bool) -> float:
    """Whether a past gap is like this one or, while this one is still open, at least as long."""
    ratio = (gap_h + 0.1) / (waited_h + 0.1)
    if is_whole_gap:
        return bell(max(ratio, 1 / ratio) - 1, 1.5)
    return min(ratio, 1.0) ** 2
