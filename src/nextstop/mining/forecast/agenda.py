"""Makes arrivals that were forecast one area at a time into days that one person could live."""

from collections import defaultdict
from datetime import datetime

import numpy as np

from nextstop.core.geo import apart_m
from nextstop.mining.forecast.chances import journey_s
from nextstop.mining.forecast.expected import Expected
from nextstop.mining.forecast.history import History
from nextstop.mining.routines.by_kind import WITHIN_MINUTES

APART_S = 600  # the least time between two arrivals
STEP_S = 300
LIKELY = 0.5
LEAST_STAY = 0.25  # of its usual length: a stay with less room than this is given no length
_NEAREST_FIRST = sorted(range(-12, 13), key=lambda steps: (abs(steps), -steps))


def as_agenda(history: History, found: list[Expected]) -> list[Expected]:
    """In time order."""
    by_day = defaultdict[int, list[Expected]](list)
    for x in found:
        by_day[x.day].append(x)
    placed = [x for day in by_day.values() for x in _placed(history, _once(history, day))]
    placed.sort(key=lambda x: x.time_s)
    return [_cut_short(x, placed[row + 1 :]) for row, x in enumerate(placed)]


def _once(history: History, day: list[Expected]) -> list[Expected]:
    """Lunch out and lunch at a favourite are one arrival: the favourite, if that is likely."""
    doubles = []
    for outing in (x for x in day if x.is_outing):
        routine = history.habits[outing.habits[0]].by_kind
        assert routine
        same = [
            x
            for x in day
            if not x.is_outing
            and x.label in routine.outings["area"]
            and abs(x.time_s - outing.time_s) <= WITHIN_MINUTES * 60
        ]
        is_clear = any(x.probability >= min(LIKELY, outing.probability) for x in same)
        doubles += [outing] if is_clear else same
    return [x for x in day if x not in doubles]


def _placed(history: History, day: list[Expected]) -> list[Expected]:
    """Where two cannot both be kept, the likelier keeps the time."""
    placed: list[Expected] = []
    for x in sorted(day, key=lambda x: (not x.is_timed, -x.probability)):
        rivals = (other for other in placed if x.is_timed and _excludes(history, other, x))
        if rival := next(rivals, None):
            if not x.is_main:
                continue
            x = x._replace(is_timed=False, rival=rival)
        placed.append(_moved_clear(x, placed))
    return placed


def _excludes(history: History, one: Expected, other: Expected) -> bool:
    a, b = one.label, other.label
    way_s = journey_s(
        np.asarray(apart_m(*((history.lat.item(x), history.lon.item(x)) for x in (a, b))))
    )
    if not one.is_timed or abs(one.time_s - other.time_s) >= max(float(way_s), APART_S):
        return False
    # A station and the office are reached minutes apart, on the same days.
    together = len(one.kept_on & other.kept_on)
    return bool(way_s > APART_S) or 2 * together <= min(len(one.kept_on), len(other.kept_on))


def _moved_clear(x: Expected, placed: list[Expected]) -> Expected:
    least_s = APART_S if x.is_timed else STEP_S
    usual_s, taken_s = x.time_s, [y.time_s for y in placed]
    for steps in _NEAREST_FIRST:
        time_s = usual_s + steps * STEP_S
        time = datetime.fromtimestamp(time_s, x.time.tzinfo)
        if time.date() == x.time.date() and all(abs(time_s - y) >= least_s for y in taken_s):
            return x._replace(time=time, earliest=min(x.earliest, time), latest=max(x.latest, time))
    return x


def _cut_short(x: Expected, later: list[Expected]) -> Expected:
    """A stay ends by the next arrival that has a time and is likelier than not."""
    following = next((y for y in later if y.is_timed and y.probability >= LIKELY), None)
    if x.stay_minutes is None or following is None or not x.is_timed:
        return x
    room = (following.time_s - x.time_s) // 60
    is_roomy = room >= min(LEAST_STAY * x.stay_minutes, 60)
    return x._replace(stay_minutes=min(x.stay_minutes, room) if is_roomy else None)
