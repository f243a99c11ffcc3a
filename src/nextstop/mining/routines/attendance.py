"""A routine's latest due days, so that its words, its chance and its calendar tell one story."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.records.habits import DayOutcome
from nextstop.mining.routines.activity import next_probability
from nextstop.mining.routines.days import Arrivals
from nextstop.mining.routines.pattern import Pattern
from nextstop.mining.routines.timing import PARTS, part_numbers

CALENDAR_DUE_DAYS = 21
ON_TIME_S = 3 * HOUR_S


class Attendance(NamedTuple):
    pattern: Pattern  # with the hits and chances of the calendar, and a probability to match
    calendar: dict[int, DayOutcome]  # by local day


def attendance_of(pattern: Pattern, arrivals: Arrivals, observed: np.ndarray) -> Attendance:
    last = int(observed[-1])
    days = np.array(pattern.days_from(pattern.first_day, last), np.int64)
    kept = _came(pattern, arrivals, days) | _was_there(pattern, arrivals, days)
    # The last observed day may not be over, so it can only be a hit.
    is_over = kept | (days < last)
    counts = is_over & (kept | np.isin(days, observed))
    in_span = days <= (pattern.last_day if pattern.ended else last)
    shown = np.flatnonzero(is_over & in_span)[-CALENDAR_DUE_DAYS:]
    states = np.where(kept, "hit", np.where(counts, "miss", "unobserved"))
    if counts[shown].any():
        pattern = replace(pattern, hits=int(kept[shown].sum()), chances=int(counts[shown].sum()))
    if kept.any():
        pattern = replace(
            pattern,
            probability=next_probability(days[counts], kept[counts]),
            last_day=int(days[kept & in_span].max(initial=pattern.first_day)),
        )
    calendar = dict(zip(days[shown].tolist(), states[shown].tolist(), strict=True))
    return Attendance(pattern, calendar)


def _came(pattern: Pattern, arrivals: Arrivals, days: np.ndarray) -> np.ndarray:
    """Whether there was an arrival at the time that the routine's words give."""
    local_s = arrivals.local_s
    # An arrival belongs to the day on whose usual time it is centred, even across midnight.
    nearest, late_s = np.divmod(local_s - pattern.arrival_minute * 60 + DAY_S // 2, DAY_S)
    on_time = np.abs(late_s - DAY_S // 2) <= ON_TIME_S
    if pattern.punctual:
        return np.isin(days, nearest[on_time])
    if pattern.part_of_day:
        in_part = np.array([*PARTS.values()])[part_numbers(local_s % DAY_S / 60)]
        return np.isin(days, nearest[on_time | (in_part == pattern.part_of_day)])
    return np.isin(days, np.where(on_time, nearest, local_s // DAY_S))


def _was_there(pattern: Pattern, arrivals: Arrivals, days: np.ndarray) -> np.ndarray:
    """Whether a stay that began earlier was going on at the usual time."""
    usual_s = days * DAY_S + pattern.arrival_minute * 60
    order = np.argsort(arrivals.local_s)
    ends_s = np.maximum.accumulate((arrivals.local_s + np.nan_to_num(arrivals.stay_s))[order])
    begun = np.searchsorted(arrivals.local_s[order], usual_s)
    return np.asarray((begun > 0) & (ends_s[begun - 1] > usual_s))
