"""From the arrivals at an area to its routines."""

from dataclasses import asdict

import numpy as np

from nextstop.core.local_time import DAY_S
from nextstop.mining.routines.activity import next_probability
from nextstop.mining.routines.contrast import MIN_HITS
from nextstop.mining.routines.days import Arrivals, Record, record_of
from nextstop.mining.routines.pattern import Pattern
from nextstop.mining.routines.search import Finding, Search
from nextstop.mining.routines.timing import usual_timing

HOLIDAY_DAYS = 20  # a shorter break lowers the probability but ends nothing


def find_routines(arrivals: Arrivals, observed: np.ndarray) -> list[Pattern]:
    """The routines at one area: those still kept first, and among them the likeliest.

    `observed` is the user's `observed_days`. Other days are unknown, not missed.
    """
    if len(arrivals.local_s) < MIN_HITS or len(np.unique(arrivals.local_s // DAY_S)) < MIN_HITS:
        return []
    record = record_of(arrivals, observed)
    patterns = [_pattern(finding, record, arrivals) for finding in Search(record).findings()]
    return sorted(patterns, key=lambda pattern: (pattern.ended, -pattern.probability))


def _pattern(finding: Finding, record: Record, arrivals: Arrivals) -> Pattern:
    schedule, rows, active = finding
    hit_days = record.days[rows[active & record.visited[rows]]]
    first_day, last_day = int(hit_days[0]), int(hit_days[-1])
    ended = not active[-1] and record.days[-1] - last_day > HOLIDAY_DAYS
    own = np.isin(record.arrival_days, hit_days)
    timing = usual_timing(arrivals.local_s[own], arrivals.stay_s[own], record.arrival_days[own])
    after_midnight = timing.arrival_minute * 60 < record.day_start_s
    # Days spent there without arriving, or explained by another routine, count for the forecast.
    since = schedule.due(record.days) & (record.days >= first_day)
    return Pattern(
        **asdict(schedule),
        **timing._asdict(),
        probability=next_probability(record.days[since], record.visited[since]),
        first_day=first_day + after_midnight,
        last_day=last_day + after_midnight,
        ended=bool(ended),
        hits=len(hit_days),
        chances=int((active & (record.days[rows] >= first_day)).sum()),
        after_midnight=after_midnight,
    )
