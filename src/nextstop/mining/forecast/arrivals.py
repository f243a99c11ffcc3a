"""From the chances of each day to arrivals, with their times."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S, EPOCH, HOUR_S, date_of, is_day_off, zone_named
from nextstop.mining.forecast.chances import LISTED_FROM, chances_of, earliest_arrivals_s, freshness
from nextstop.mining.forecast.history import History
from nextstop.mining.forecast.network import Weights
from nextstop.mining.forecast.signals import WEEKLY_KINDS
from nextstop.mining.forecast.time_of_day import TimeOfDay, time_of_day
from nextstop.mining.routines import Attendance, KindRoutine, attendance_of

EARLY_S = 3 * HOUR_S  # someone who came this much before the usual time has already come
LONGEST_PERIOD_DAYS = 70
DAYS_BEYOND = 3  # an arrival after the forecast's end may still cut a stay short
SAME_TYPE, OTHER_TYPE = 0.15, 0.02  # what other working days, or days off, count against a weekday
APART = timedelta(minutes=5)


class Expected(NamedTuple):
    label: int
    day: int
    probability: float
    time: datetime
    earliest: datetime
    latest: datetime
    stay_minutes: int | None
    by_kind: KindRoutine | None = None


def expected_arrivals(
    history: History,
    now_s: int,
    days: int,
    hidden: frozenset[int] = frozenset(),
    weights: Weights | None = None,
) -> list[Expected]:
    """From now, at which `history` ends, to the end of the local day `days` days on."""
    today = today_of(history, now_s)
    last_day = today_of(history, now_s - 1) + days  # asked at midnight, it gains no further day
    coming = np.arange(today, last_day + DAYS_BEYOND + 1)
    soonest_s = np.maximum(earliest_arrivals_s(history), now_s + 1)
    found = []
    for label, chances in zip(*chances_of(history, today, coming, weights), strict=True):
        if label not in hidden and (likely := chances >= LISTED_FROM).any():
            at_area = _at_area(history, int(label), now_s, coming[likely], chances[likely])
            found += [x for x in at_area if x.time.timestamp() >= soonest_s[label]]
    for routine in history.kind_routines:
        outings = _by_kind(history, routine, today, coming)
        found += [x for x in outings if x.time.timestamp() >= soonest_s[x.label]]
    return [x for x in _one_at_a_time(found) if x.day <= last_day]


def next_due(
    history: History, label: int, routine: Attendance, now_s: int, came_s: int = 0
) -> datetime | None:
    """The next arrival that a routine names and that the user could make."""
    pattern, today = routine.pattern, today_of(history, now_s)
    if pattern.ended or not freshness(history, today):
        return None
    came_s = came_s or history.presences["start_s"][history.labels == label][-1]
    after_s = max(now_s, came_s + EARLY_S, earliest_arrivals_s(history)[label] - 1)
    due = pattern.days_from(today - 1, today + LONGEST_PERIOD_DAYS)
    times = (_moment(day, pattern.arrival_minute, history.zones[label]) for day in due)
    return next(
        (x for x in times if x.timestamp() > after_s and x.weekday() not in routine.stays_in), None
    )


def today_of(history: History, now_s: int) -> int:
    """By the clocks where the user was last seen."""
    zone = zone_named(history.zones[history.latest[0]])
    return (datetime.fromtimestamp(now_s, zone).date() - EPOCH).days


def _at_area(
    history: History, label: int, now_s: int, days: np.ndarray, chances: np.ndarray
) -> Iterator[Expected]:
    arrivals, zone = history.arrivals(label), history.zones[label]
    if label == history.latest[0]:
        arrivals.stay_s[-1] = np.nan  # it may not be over
    came = arrivals.local_s // DAY_S
    came_s = history.presences["start_s"][history.labels == label][-1]
    was_off = np.array([is_day_off(zone, day) for day in came.tolist()])
    cycles = [
        routine
        for area, routine in history.routines
        if area == label and routine.kind not in WEEKLY_KINDS
    ]
    times: dict[bytes, TimeOfDay] = {}
    for day, chance in zip(days.tolist(), chances.tolist(), strict=True):
        same_type = was_off == is_day_off(zone, day)
        likeness = np.where(same_type, np.where((day - came) % 7, SAME_TYPE, 1), OTHER_TYPE)
        for routine in cycles:
            if routine.falls_on(day):
                likeness[routine.due(came - routine.after_midnight)] = 2
        if (key := likeness.tobytes()) not in times:
            times[key] = time_of_day(arrivals, likeness)
        usual, earliest, latest = (_moment(day, minute, zone) for minute in times[key][:3])
        if day == came[-1]:
            clock_s = arrivals.local_s[-1] + now_s - came_s - day * DAY_S
            chance = min(chance, _chance_of_returning(arrivals.local_s, clock_s, chance))
        if chance >= LISTED_FROM and usual.timestamp() > came_s + EARLY_S:
            yield Expected(label, day, chance, usual, earliest, latest, times[key].stay_minutes)


def _by_kind(
    history: History, routine: KindRoutine, today: int, days: np.ndarray
) -> Iterator[Expected]:
    pattern = attendance_of(routine.pattern, routine.arrivals, history.observed).pattern
    chance, label = (
        pattern.probability * freshness(history, today),
        int(routine.outings["area"][-1]),
    )
    if pattern.ended or chance < LISTED_FROM:
        return
    when = time_of_day(routine.arrivals, np.ones(len(routine.outings)))
    for day in pattern.days_from(days[0], days[-1]):
        usual, earliest, latest = (_moment(day, x, history.zones[label]) for x in when[:3])
        if usual.timestamp() > routine.outings["start_s"][-1] + EARLY_S:
            yield Expected(label, day, chance, usual, earliest, latest, when.stay_minutes, routine)


def _chance_of_returning(local_s: np.ndarray, clock_s: int, prior: float) -> float:
    """Of the earlier days with an arrival by this time of day, the share with another after it."""
    days, clocks_s = np.divmod(local_s[local_s // DAY_S < local_s[-1] // DAY_S], DAY_S)
    early = np.unique(days[clocks_s <= clock_s])
    return float((np.isin(early, days[clocks_s > clock_s]).sum() + prior) / (len(early) + 1))


def _one_at_a_time(found: list[Expected]) -> list[Expected]:
    """In time order, each stay ending by the next arrival."""
    found = sorted(found, key=lambda x: (x.time.timestamp(), -x.probability))
    for row, (_, later) in enumerate(pairwise(found.copy())):
        this = found[row]
        if later.time.timestamp() < (free := this.time + APART).timestamp():
            moved = free.astimezone(later.time.tzinfo)
            later = found[row + 1] = later._replace(time=moved, latest=max(later.latest, moved))
        room = int(later.time.timestamp() - this.time.timestamp()) // 60
        if this.stay_minutes is not None:
            found[row] = this._replace(stay_minutes=min(this.stay_minutes, room))
    return found


def _moment(day: int, minute: int, zone: str) -> datetime:
    return datetime.combine(date_of(day), time(*divmod(minute % 1440, 60)), zone_named(zone))
