"""Explains an area's visit days with schedules, the most significant first."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import scipy  # loads its parts on first use, which keeps other commands quick to start

from nextstop.mining.routines.activity import active_chances
from nextstop.mining.routines.candidates import LOG_SHARES, LOG_SHARES_IN_WEEKDAY, labels_of
from nextstop.mining.routines.contrast import FALSE_ALARMS, MIN_HITS, Contrast, best_contrast
from nextstop.mining.routines.days import DayRecord
from nextstop.mining.routines.schedule import SATURDAY, Kind, Schedule, weekdays_of

MAX_ROUNDS = 8
MOST_DAYS_HITS = 8
MOST_DAYS_SPAN_DAYS = 10  # a week's holiday is not a routine
# The least share of its chances that a loose habit must take to be worth telling.
MIN_RATES = {Kind.WEEKLY: 0.1, Kind.WEEKENDS: 0.2, Kind.WEEKDAYS: 0.2}
MIN_RATE = 0.4  # for the other kinds
MIN_LIFT = 3  # below MIN_RATE, its days must also be this much likelier than the others


class Finding(NamedTuple):
    schedule: Schedule
    rows: np.ndarray  # of the record: its due days that no earlier finding had explained
    active: np.ndarray  # for each of those


class Search:
    def __init__(self, record: DayRecord, share: float = 1) -> None:
        self._log_shares = LOG_SHARES + np.log(share)
        self._days, self._visited = record.days, record.visited
        self._labels = labels_of(record.days)
        self._open = ~record.stayed_in

    def findings(self) -> Iterator[Finding]:
        if daily := self._most_days():
            self._open[daily.rows[daily.active]] = False
            yield daily
        for _ in range(MAX_ROUNDS):
            rows = np.flatnonzero(self._open)
            contrast = self._contrast(rows, self._log_shares)
            if contrast is None:
                return
            for schedule in contrast.schedules:
                finding = self._follow(schedule, rows, contrast)
                if schedule.kind in (Kind.WEEKLY, Kind.WEEKENDS):
                    finding = self._narrowed(finding)
                self._open[finding.rows] = False
                kept = self._visited[finding.rows[finding.active]]
                least = MIN_RATES.get(finding.schedule.kind, MIN_RATE)
                least = max(least, min(MIN_LIFT * contrast.other_rate, MIN_RATE))
                if kept.sum() >= MIN_HITS and kept.mean() >= least:
                    yield finding

    def _contrast(self, rows: np.ndarray, log_shares: np.ndarray = LOG_SHARES) -> Contrast | None:
        return best_contrast(self._labels[rows], self._visited[rows], log_shares)

    def _follow(self, schedule: Schedule, rows: np.ndarray, contrast: Contrast) -> Finding:
        """Trace a schedule through the whole record, from the window in which it stood out."""
        due = schedule.due(self._days[rows])
        sample = self._visited[rows[contrast.window][due[contrast.window]]]
        rows = rows[due]
        active = np.zeros(len(rows), bool)
        for _ in range(2):  # the window is rough, so the first rate is too
            rate = (sample.sum() + 0.5) / (len(sample) + 1.5)
            idle_rate = float(np.clip(contrast.other_rate, rate / 20, rate / 3))
            active = active_chances(self._visited[rows], rate, idle_rate)
            sample = self._visited[rows[active]]
        return Finding(schedule, rows, active)

    def _narrowed(self, weekly: Finding) -> Finding:
        """Half of the Saturdays may be every other Saturday, or the first and third."""
        rows = weekly.rows[weekly.active]
        contrast = self._contrast(rows, LOG_SHARES_IN_WEEKDAY)
        if contrast is None or contrast.other_rate >= 0.5:
            return weekly
        schedule = contrast.schedules[0]
        finer = self._follow(schedule, rows, contrast)
        all_rows = weekly.rows[schedule.due(self._days[weekly.rows])]
        return Finding(schedule, all_rows, np.isin(all_rows, finer.rows[finer.active]))

    def _most_days(self) -> Finding | None:
        """This has no other days to contrast with, so it holds unless a schedule does better."""
        rows = np.flatnonzero(self._open)
        visited = self._visited[rows]
        if visited.sum() < MOST_DAYS_HITS:
            return None
        active = active_chances(visited, 0.7, float(np.clip(visited.mean(), 0.15, 0.35)))
        days, kept = self._days[rows[active]], visited[active]
        if kept.sum() < MOST_DAYS_HITS or kept.mean() <= 0.5:
            return None
        if visited.mean() < MIN_RATE and _is_lucky_run(kept, visited[~active]):
            return None
        gaps = np.diff(days[kept])
        if np.median(gaps) > 3 or gaps[gaps <= 7].sum() < MOST_DAYS_SPAN_DAYS:
            return None
        contrast = self._contrast(rows[active])
        if contrast and contrast.other_rate < 0.5:
            return None
        weekend = weekdays_of(days) >= SATURDAY
        if kept[weekend].sum() > weekend.sum() / 4:
            return Finding(Schedule(kind=Kind.MOST_DAYS), rows, active)
        # Too few weekends were seen for a contrast, but they give no reason to promise them.
        weekdays = Schedule(kind=Kind.WEEKDAYS)
        due = weekdays.due(self._days[rows])
        return Finding(weekdays, rows[due], active[due])


def _is_lucky_run(kept: np.ndarray, others: np.ndarray) -> bool:
    """Whether the rate of the other days would give so dense a stretch somewhere in the record."""
    chance = scipy.special.bdtrc(kept.sum() - 1, len(kept), (others.sum() + 1) / (len(others) + 2))
    stretches = len(kept) + len(others)
    return bool(chance * stretches > FALSE_ALARMS / 10)
