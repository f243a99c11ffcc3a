"""How often and how lately the user has been at the candidate."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine
from nextstop.core.local_time import DAY_S, HOUR_S, WEEK_S
from nextstop.models.fusion.kernels import (
    bell,
    fading,
    part,
    to_shares,
    vote,
)
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray

NAMES = (
    "share",
    "share_day",
    "share_week",
    "share_month",
    "share_last_visits",
    "visits",
    "visits_today",
    "days_visited",
    "days_since_first",
    "days_since_last",
    "visits_since_last",
    "last_interval_days",
    "whole_days_since",
    "whole_weeks_since",
)
SHARES = 5
VISITS, TODAY, DAYS, SINCE_FIRST, SINCE_LAST, STEPS, INTERVAL, WHOLE_DAYS, WHOLE_WEEKS = range(
    SHARES, len(NAMES)
)
NEVER = 1000.0
MAX_ABSENCE_S = 60 * DAY_S  # any longer reads the same, so that years-old data still answers well


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    for i in range(len(batch.queries)):
        query, past = batch.queries[i], part(recent_visits, i)
        out = signals[candidates.bounds[i] : candidates.bounds[i + 1]]
        totals, latest = np.zeros(SHARES), np.zeros(len(out), np.int64)
        today = (query.when_s + query.when_offset_s) // DAY_S
        away_days = min(query.when_s - past[-1].time_s, MAX_ABSENCE_S) / DAY_S
        for j in range(len(past)):
            step = past[j]
            age, slot = step.age_days, step.slot
            lately = fading(len(past) - 1.0 - j, 8.0)
            vote(
                out,
                totals,
                slot,
                (1.0, fading(age, 1.0), fading(age, 7.0), fading(age, 30.0), lately),
            )
            if slot < 0:
                continue
            if out[slot, VISITS] == 0:
                out[slot, SINCE_FIRST], out[slot, DAYS], out[slot, INTERVAL] = age, 1, NEVER
            else:
                out[slot, DAYS] += step.day != past[latest[slot]].day
                out[slot, INTERVAL] = past[latest[slot]].age_days - age
            out[slot, VISITS] += 1
            out[slot, TODAY] += step.day == today
            latest[slot] = j
        to_shares(out, totals, 0.0)
        for slot in range(len(out)):
            if out[slot, VISITS] == 0:
                out[slot, SINCE_LAST] = out[slot, STEPS] = out[slot, INTERVAL] = NEVER
                continue
            step = past[latest[slot]]
            out[slot, SINCE_LAST] = step.age_days + away_days
            out[slot, STEPS] = len(past) - 1 - latest[slot]
            elapsed_s = query.when_s - step.time_s
            out[slot, WHOLE_DAYS] = bell(_off_by_h(elapsed_s, DAY_S), 2.0)
            out[slot, WHOLE_WEEKS] = bell(_off_by_h(elapsed_s, WEEK_S), 12.0)


@subroutine
def _off_by_h(elapsed_s: int, period_s: int) -> float:
    """Hours from the nearest whole number of periods, one at least."""
    return abs(elapsed_s - max(1, round(elapsed_s / period_s)) * period_s) / HOUR_S
