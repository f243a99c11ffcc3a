"""When on a given day a user tends to come to an area, how often at each time, and for how long."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S
from nextstop.mining.routines import Arrivals
from nextstop.mining.routines.timing import DAY_MINUTES, NEAR_MINUTES, importance, minutes_apart

RECENT_ARRIVALS = 200
HALF_LIFE_ARRIVALS = 40
RANGE = (0.1, 0.9)  # quantiles
MARGIN_MINUTES, FEW_DAYS_MINUTES = 10, 120  # the second is shared among the days that were seen
OWN_MINUTES = 150  # arrivals this near a usual time belong to it, and make no other
LEAST_DAYS = 3  # with an arrival at about one time, before that time is given
KNOWN_SHARE, FURTHER_SHARE = 0.6, 0.4  # of the days with a visit: for the main time, and others
MOST_TIMES = 4
SAME_MINUTES, AGREES_MINUTES = 20, 60  # from a routine's time: to take it, and to agree with it


class TimeOfDay(NamedTuple):
    minute: int  # after local midnight. The next two may lie beyond either end of the day
    earliest: int
    latest: int
    stay_minutes: int | None
    share: float  # of the days with a visit, those with an arrival at about this time
    days: frozenset[int]  # which those were
    is_known: bool
    habits: tuple[int, ...]  # the routines that it keeps


def times_of_day(
    arrivals: Arrivals, likeness: np.ndarray, usual: Mapping[int, int]
) -> list[TimeOfDay]:
    """The main time first. `likeness` says how like the coming day each arrival's day was.

    `usual` has the minute of each routine that is due at a set time. Every one gets a time.
    """
    past = _Past(*(x[-RECENT_ARRIVALS:] for x in (*arrivals, likeness)))
    found: list[TimeOfDay] = []
    left = dict(usual)
    is_free = np.ones(len(past.minutes), bool)
    for _ in range(MOST_TIMES):
        minute = past.densest(is_free)
        habits = tuple(x for x, at in left.items() if abs(at - minute) <= AGREES_MINUTES)
        if habits and abs(left[habits[0]] - minute) <= SAME_MINUTES:
            minute = left[habits[0]]
        time = past.around(minute, habits)
        is_usual = time.share >= FURTHER_SHARE and len(time.days) >= LEAST_DAYS
        if not found or habits or (is_usual and not any(_overlap(time, x) for x in found)):
            found.append(time)
            left = {x: at for x, at in left.items() if x not in habits}
        is_free &= np.abs(minutes_apart(past.minutes, minute)) > OWN_MINUTES
        if not is_free.any():
            break
    for habit, minute in left.items():
        # A day that has its own time for the same visit is not given the routine's as well.
        for row, time in enumerate(found):
            if time.is_known and abs(time.minute - minute) <= OWN_MINUTES:
                found[row] = time._replace(habits=(*time.habits, habit))
                break
        else:
            found.append(past.around(minute, (habit,)))
    # Beside a time that is known, "some time that day" would only be the same visit again.
    known = [x for x in found[1:] if x.habits or x.share >= KNOWN_SHARE]
    if found[0].is_known:
        return [found[0], *(x._replace(is_known=True) for x in found[1:])]
    return sorted(known, key=lambda x: -x.share) or [past.at_any_time(found[0])]


def _overlap(*two: TimeOfDay) -> bool:
    """Then they are one stay that begins early or late, and not two arrivals."""
    first, second = sorted(two, key=lambda x: x.minute)
    return first.minute + (first.stay_minutes or 0) > second.minute


class _Past:
    def __init__(self, local_s: np.ndarray, stay_s: np.ndarray, likeness: np.ndarray) -> None:
        self.minutes, self._stay_s = local_s % DAY_S / 60, stay_s
        self._days = local_s // DAY_S
        self._weights = likeness * 0.5 ** (np.arange(len(local_s))[::-1] / HALF_LIFE_ARRIVALS)
        self._pull = self._weights * importance(local_s, stay_s)
        self._apart = np.abs(self.minutes - self.minutes[:, None])

    def densest(self, is_free: np.ndarray) -> int:
        density = np.maximum(0, 1 - self._apart / NEAR_MINUTES) @ (self._pull * is_free)
        near = is_free & (self._apart[(density * is_free).argmax()] <= NEAR_MINUTES)
        return min(round(self._quantile(self.minutes, near, 0.5)), DAY_MINUTES - 1)

    def around(self, minute: int, habits: tuple[int, ...]) -> TimeOfDay:
        late = minutes_apart(self.minutes, minute)
        # Of each day only the arrival nearest that time, so that a second visit widens nothing.
        order = np.lexsort((np.abs(late), self._days))
        nearest = order[np.unique(self._days[order], return_index=True)[1]]
        own = nearest[np.abs(late[nearest]) <= OWN_MINUTES]
        if not len(own):  # a routine that was last kept before the arrivals that are read
            return TimeOfDay(minute, minute, minute, None, 0, frozenset(), True, habits)
        weights = self._weights[own]
        share = float(weights.sum() / self._weights[nearest].sum())
        low, high = (self._quantile(late, own, x) for x in RANGE)
        margin = MARGIN_MINUTES + FEW_DAYS_MINUTES * (weights**2).sum() / weights.sum() ** 2
        return TimeOfDay(
            minute,
            int(minute + min(low, 0) - margin) // 5 * 5,
            -(int(minute + max(high, 0) + margin) // -5) * 5,
            self._stay_minutes(np.abs(late) <= NEAR_MINUTES),
            share,
            frozenset(self._days[own].tolist()),
            bool(habits) or (share >= KNOWN_SHARE and len(own) >= LEAST_DAYS),
            habits,
        )

    def at_any_time(self, time: TimeOfDay) -> TimeOfDay:
        every = np.ones(len(self.minutes), bool)
        low, high = (int(self._quantile(self.minutes, every, x)) for x in RANGE)
        return time._replace(
            earliest=min(low, time.minute),
            latest=max(high, time.minute),
            stay_minutes=self._stay_minutes(every),
        )

    def _stay_minutes(self, chosen: np.ndarray) -> int | None:
        timed = chosen & np.isfinite(self._stay_s)
        return round(self._quantile(self._stay_s, timed, 0.5) / 60) if timed.any() else None

    def _quantile(self, values: np.ndarray, rows: np.ndarray, share: float) -> float:
        order = np.argsort(values[rows])
        below = self._weights[rows][order].cumsum()
        return float(values[rows][order][np.searchsorted(below, share * below[-1])])
