"""Turns arrivals into days: which ones count, and which of them had a visit."""

from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S, HOUR_S

# A silence between check-ins is absence while it is short for that person, and unknown beyond.
USUAL_GAPS = 3
SILENCE_DAYS = (10, 100)  # the least and the most that "short" can mean


class Arrivals(NamedTuple):
    """At one area, in time order."""

    local_s: np.ndarray  # UTC seconds plus the local offset
    stay_s: np.ndarray  # NaN where unknown


class DayRecord(NamedTuple):
    """One area's observed days."""

    days: np.ndarray
    visited: np.ndarray
    stayed_in: np.ndarray  # there all day, so with no chance to arrive
    arrival_days: np.ndarray  # for each arrival
    day_start_s: int


def arrivals_of(rows: np.ndarray) -> Arrivals:
    """From presences or outings."""
    stay_s = np.where(rows["end_s"] > rows["start_s"], rows["end_s"] - rows["start_s"], np.nan)
    return Arrivals(rows["start_s"] + rows["offset_s"], stay_s)


def observed_days(tracked_days: np.ndarray, visit_days: np.ndarray) -> np.ndarray:
    """The sorted local days on which absence from an area means something.

    A day with a fix counts. Check-ins leave no trace of a day without one, so the days between two
    of them count too, unless the silence is unusually long for that person.
    """
    known = np.union1d(tracked_days, visit_days).astype(np.int64)
    untracked = ~np.isin(known, tracked_days)
    between = untracked[:-1] & untracked[1:]
    if not between.any():
        return known
    starts, gaps = known[:-1][between], np.diff(known)[between]
    short = gaps <= np.clip(USUAL_GAPS * np.quantile(gaps, 0.75), *SILENCE_DAYS)
    return np.union1d(known, _ranges(starts[short], gaps[short]))


def record_of(arrivals: Arrivals, observed: np.ndarray) -> DayRecord:
    day_start_s = _day_start_s(arrivals.local_s)
    start_s = arrivals.local_s.astype(np.int64) - day_start_s
    arrival_days = start_s // DAY_S
    days = np.union1d(observed, arrival_days).astype(np.int64)
    visited = np.zeros(len(days), bool)
    visited[np.searchsorted(days, arrival_days)] = True
    leaving_days = (start_s + np.nan_to_num(arrivals.stay_s).astype(np.int64)) // DAY_S
    whole_days = _ranges(arrival_days + 1, np.maximum(leaving_days - arrival_days - 1, 0))
    return DayRecord(days, visited, np.isin(days, whole_days) & ~visited, arrival_days, day_start_s)


def _day_start_s(local_s: np.ndarray) -> int:
    """Midnight, unless arrivals gather around it: then the quietest hour of the night.

    Otherwise 23:50 one week and 00:10 the next would be on different weekdays.
    """
    hourly = np.bincount((local_s % DAY_S // HOUR_S).astype(np.intp), minlength=24)
    if min(hourly[22:].sum(), hourly[:2].sum()) < 0.05 * len(local_s):
        return 0
    around = hourly[:8] + np.roll(hourly, 1)[:8]
    return (3 + int(around[3:].argmin())) * HOUR_S


def _ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The whole numbers of many ranges, end to end."""
    shifts = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
    return np.asarray(shifts + np.arange(len(shifts)))
