"""From the arrivals at an area to its routines."""

from dataclasses import asdict

import numpy as np

from nextstop.core.local_time import DAY_S
from nextstop.mining.routines.activity import next_probability
from nextstop.mining.routines.contrast import MIN_HITS
from nextstop.mining.routines.days import Arrivals, DayRecord, record_of
from nextstop.mining.routines.pattern import Pattern
from nextstop.mining.routines.schedule import SATURDAY, Kind, Schedule
from nextstop.mining.routines.search import Finding, Search
from nextstop.mining.routines.timing import NEAR_MINUTES, minutes_apart, usual_timing

HOLIDAY_DAYS = 20  # a shorter break lowers the probability but ends nothing
SHARED_TIME = 0.15
HALVES = {
    Kind.MOST_DAYS: [Schedule(kind=Kind.WEEKDAYS), Schedule(kind=Kind.WEEKENDS)],
    Kind.WEEKENDS: [Schedule(kind=Kind.WEEKLY, weekday=day) for day in (SATURDAY, SATURDAY + 1)],
}


def find_routines(arrivals: Arrivals, observed: np.ndarray, share: float = 1) -> list[Pattern]:
    """The routines at one area: those still kept first, and among them the likeliest.

    `observed` is the user's `observed_days`. Other days are unknown, not missed. `share` is
    how much of an area's allowance of false alarms the search may use.
    """
    if len(arrivals.local_s) < MIN_HITS or len(np.unique(arrivals.local_s // DAY_S)) < MIN_HITS:
        return []
    record = record_of(arrivals, observed)
    patterns = []
    for finding in Search(record, share).findings():
        patterns += _by_time(finding, record, arrivals) or [_pattern(finding, record, arrivals)]
    return sorted(patterns, key=lambda pattern: (pattern.ended, -pattern.probability))


def _by_time(finding: Finding, record: DayRecord, arrivals: Arrivals) -> list[Pattern]:
    """Its two halves, if each has a time that the other lacks: Saturday at 9, Sunday at 18."""
    halves, minutes = [], []
    for schedule in HALVES.get(finding.schedule.kind, ()):
        due = schedule.due(record.days[finding.rows])
        half = Finding(schedule, finding.rows[due], finding.active[due])
        hit_days = _hit_days(half, record)
        if len(hit_days) <= MIN_HITS:
            return []
        halves.append(_pattern(half, record, arrivals))
        minutes.append(arrivals.local_s[np.isin(record.arrival_days, hit_days)] % DAY_S / 60)
    for pattern, others in zip(halves, reversed(minutes), strict=True):
        shared = np.abs(minutes_apart(others, pattern.arrival_minute)) <= NEAR_MINUTES
        if not pattern.punctual or shared.mean() > SHARED_TIME:
            return []
    return halves


def _hit_days(finding: Finding, record: DayRecord) -> np.ndarray:
    return np.asarray(record.days[finding.rows[finding.active & record.visited[finding.rows]]])


def _pattern(finding: Finding, record: DayRecord, arrivals: Arrivals) -> Pattern:
    schedule, rows, active = finding
    hit_days = _hit_days(finding, record)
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
