"""Every schedule that is tried, how plausible it is beforehand, and its counts on given days."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import EPOCH_WEEKDAY
from nextstop.mining.routines.schedule import LAST, Kind, Schedule, month_days, weekdays_of

PERIODS_DAYS = np.array([n for n in range(2, 31) if n not in (7, 14)])
WORKING_WEEK, WEEKEND = (0, 1, 2, 3, 4), (5, 6)
WEEKDAY_SETS = [days for size in range(1, 7) for days in combinations(range(7), size)]


class Candidate(NamedTuple):
    schedules: tuple[Schedule, ...]  # several for a set of weekdays, as in "Monday and Thursday"
    share: float  # of the false alarms that an area is allowed; the shares add up to about 1


def _on_weekdays(weekdays: tuple[int, ...]) -> Candidate:
    schedules, rest = [], set(weekdays)
    for kind, group in (Kind.WEEKDAYS, WORKING_WEEK), (Kind.WEEKENDS, WEEKEND):
        if rest.issuperset(group):
            schedules.append(Schedule(kind=kind))
            rest -= set(group)
    schedules += [Schedule(kind=Kind.WEEKLY, weekday=weekday) for weekday in sorted(rest)]
    if len(schedules) > 1:
        return Candidate(tuple(schedules), 0.0015 if len(schedules) == 2 else 0.0003)
    return Candidate(tuple(schedules), 0.05 if rest else 0.13)


def _by_calendar() -> list[Candidate]:
    """In the order of the labels that `labels_of` gives."""
    found = []

    def add(share: float, kind: Kind, **when: int) -> None:
        found.append(Candidate((Schedule(kind=kind, **when),), share))

    for day in range(14):
        add(0.08 / 14, Kind.FORTNIGHTLY, weekday=(day + EPOCH_WEEKDAY) % 7, phase=day // 7)
    for date in (*range(1, 32), LAST):
        add(0.08 / 32, Kind.MONTHLY_DATE, day_of_month=date)
    for nth in (1, 2, 3, 4, LAST):
        for weekday in range(7):
            add(0.08 / 35, Kind.MONTHLY_WEEKDAY, weekday=weekday, nth=nth)
    for period in PERIODS_DAYS.tolist():
        for phase in range(period):
            add(0.03 / period**2, Kind.EVERY_N_DAYS, period_days=period, phase=phase)
    return found


CANDIDATES = [_on_weekdays(weekdays) for weekdays in WEEKDAY_SETS] + _by_calendar()
LOG_SHARES = np.log([candidate.share for candidate in CANDIDATES])
# For a search among the days of one weekday, where only a seventh of these can have any hits.
_FINER = [
    first.kind in (Kind.FORTNIGHTLY, Kind.MONTHLY_WEEKDAY) or first.period_days in (21, 28)
    for (first, *_), _ in CANDIDATES
]
LOG_SHARES_IN_WEEKDAY = np.where(
    _FINER, LOG_SHARES + np.log(7 / np.exp(LOG_SHARES)[_FINER].sum()), -np.inf
)

# Labels: one for each weekday, then one for each calendar candidate, then one for "none".
_FORTNIGHT, _DATE, _NTH, _EVERY = np.cumsum([7, 14, 32, 35]).tolist()
_NONE = _EVERY + int(PERIODS_DAYS.sum())
_MEMBERS = np.array([np.isin(range(7), weekdays) for weekdays in WEEKDAY_SETS], np.intp)


def labels_of(days: np.ndarray) -> np.ndarray:
    """A row for each day: the weekday and the calendar candidates that name it."""
    weekday, (date, left) = weekdays_of(days), month_days(days)
    return np.column_stack(
        [
            weekday,
            _FORTNIGHT + days % 14,
            _DATE + date - 1,
            np.where(left == 0, _DATE + 31, _NONE),
            np.where(date <= 28, _NTH + (date - 1) // 7 * 7 + weekday, _NONE),
            np.where(left < 7, _NTH + 28 + weekday, _NONE),
            _EVERY + np.cumsum(PERIODS_DAYS) - PERIODS_DAYS + days[:, None] % PERIODS_DAYS,
        ]
    )


def counts_before(labels: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For each edge and candidate, how many of the rows before that edge it names."""
    pieces = np.searchsorted(edges, np.arange(len(labels)), side="right")
    cells = (labels + pieces[:, None] * (_NONE + 1)).ravel()
    counts = np.bincount(cells, minlength=len(edges) * (_NONE + 1))
    counts = counts.reshape(len(edges), -1).cumsum(axis=0)
    return np.hstack([counts[:, :7] @ _MEMBERS.T, counts[:, 7:_NONE]])
