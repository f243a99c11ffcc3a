"""From the chances of each day to arrivals, with their times. Routines take theirs from here."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta

import numpy as np

from nextstop.core.local_time import DAY_S, EPOCH, HOUR_S, date_of, is_day_off, zone_named
from nextstop.mining.forecast.agenda import as_agenda
from nextstop.mining.forecast.chances import LISTED_FROM, chances_of, earliest_arrivals_s
from nextstop.mining.forecast.expected import Expected
from nextstop.mining.forecast.history import History
from nextstop.mining.forecast.network import Weights
from nextstop.mining.forecast.signals import WEEKLY_KINDS
from nextstop.mining.forecast.time_of_day import OWN_MINUTES, TimeOfDay, times_of_day
from nextstop.mining.routines import Arrivals, Pattern
from nextstop.mining.routines.timing import part_of_day

EARLY_S = 3 * HOUR_S  # someone who came this much before the usual time has already come
SOON_DAYS, LONGEST_PERIOD_DAYS = 8, 70
DAYS_BEYOND = 3  # an arrival after the forecast's end may still cut a stay short
SAME_TYPE, OTHER_TYPE = 0.15, 0.02  # what other working days, or days off, count against a weekday


def expected_arrivals(
    history: History,
    now_s: int,
    days: int,
    hidden: frozenset[int] = frozenset(),
    weights: Weights | None = None,
) -> list[Expected]:
    """From now, at which `history` ends, to the end of the local day `days` days on."""
    return _forecast(history, now_s, days, hidden, weights)[0]


def next_arrivals(
    history: History, now_s: int, hidden: frozenset[int] = frozenset()
) -> dict[int, Expected]:
    """By routine, its first arrival in the forecast, or else the first that was too unlikely."""
    live = [
        number
        for number, habit in enumerate(history.habits)
        if not habit.pattern.ended and (habit.by_kind or habit.label not in hidden)
    ]
    found = _firsts(_forecast(history, now_s, SOON_DAYS, hidden)[0]) if live else {}
    if later := [history.habits[number].pattern for number in live if number not in found]:
        listed, unlikely = _forecast(history, now_s, LONGEST_PERIOD_DAYS, hidden, around=later)
        found = _firsts(unlikely) | _firsts(listed) | found
    return found


def _firsts(arrivals: list[Expected]) -> dict[int, Expected]:
    return {number: x for x in reversed(arrivals) for number in x.habits}


def today_of(history: History, now_s: int) -> int:
    """By the clocks where the user was last seen."""
    zone = zone_named(history.zones[history.latest[0]])
    return (datetime.fromtimestamp(now_s, zone).date() - EPOCH).days


def _forecast(
    history: History,
    now_s: int,
    days: int,
    hidden: frozenset[int],
    weights: Weights | None = None,
    around: Sequence[Pattern] = (),
) -> tuple[list[Expected], list[Expected]]:
    """The arrivals that are listed, and those of routines that are too unlikely for that.

    With `around`, only on the days when one of those is due, and on the evenings before.
    """
    today = today_of(history, now_s)
    last_day = today_of(history, now_s - 1) + days  # asked at midnight, it gains no further day
    coming = np.arange(today, last_day + DAYS_BEYOND + 1)
    if around:
        due = np.array([day for x in around for day in x.days_from(coming[0], coming[-1])], int)
        coming = coming[np.isin(coming, [*due, *(due - 1), today])]
    live = {number: x for number, x in enumerate(history.habits) if not x.pattern.ended}
    found: list[Expected] = []
    for label, chances in zip(*chances_of(history, today, coming, weights), strict=True):
        own = {n: x.pattern for n, x in live.items() if x.label == label and not x.by_kind}
        if label not in hidden and (own or chances.max() >= LISTED_FROM):
            found += _at_area(history, int(label), own, now_s, coming, chances)
    for number, habit in live.items():
        if habit.by_kind:
            # As an area of their own, outings answer to trips and holidays as any area does.
            joined, label = history.with_area_of(habit.by_kind), len(history.lat)
            labels, values = chances_of(joined, today, coming, weights)
            for chances in values[labels == label]:
                outings = _at_area(joined, label, {number: habit.pattern}, now_s, coming, chances)
                found += [
                    x._replace(label=habit.label, is_outing=True) for x in outings if x.habits
                ]
    soonest_s = np.maximum(earliest_arrivals_s(history), now_s + 1)
    found = [x for x in found if x.time_s >= soonest_s[x.label]]
    listed = as_agenda(history, [x for x in found if x.probability >= LISTED_FROM])
    return (
        [x for x in listed if x.day <= last_day and x.time_s > now_s],
        [x for x in found if x.probability < LISTED_FROM],
    )


def _at_area(
    history: History,
    label: int,
    routines: dict[int, Pattern],
    now_s: int,
    days: np.ndarray,
    chances: np.ndarray,
) -> Iterator[Expected]:
    arrivals, zone = history.arrivals(label), history.zones[label]
    if label == history.latest[0]:
        arrivals.stay_s[-1] = np.nan  # it may not be over
    came = arrivals.local_s // DAY_S
    came_s = int(history.presences["start_s"][history.labels == label][-1])
    was_off = np.array([is_day_off(zone, day) for day in came.tolist()])
    due_days = {number: set(x.days_from(days[0], days[-1])) for number, x in routines.items()}
    remembered: dict[tuple, list[TimeOfDay]] = {}
    after_s = came_s + EARLY_S
    for day, chance in zip(days.tolist(), chances.tolist(), strict=True):
        due = {number: x for number, x in routines.items() if day in due_days[number]}
        if chance < LISTED_FROM and not due:
            continue
        is_off = is_day_off(zone, day)
        likeness = np.where(was_off == is_off, np.where((day - came) % 7, SAME_TYPE, 1), OTHER_TYPE)
        for routine in due.values():
            if routine.kind not in WEEKLY_KINDS:
                likeness[routine.due(came - routine.after_midnight)] = 2
        if (key := (day % 7, is_off, *due)) not in remembered:
            remembered[key] = _times(arrivals, likeness, due)
        times = remembered[key]
        main_chance = chance
        if day == came[-1]:
            clock_s = arrivals.local_s[-1] + now_s - came_s - day * DAY_S
            main_chance = min(chance, _chance_of_returning(arrivals.local_s, clock_s, chance))
        elif (short_s := after_s - _moment(day, times[0].minute, zone).timestamp()) >= 0:
            # Its small hours are taken by the evening before, but it may have a later arrival.
            is_later = arrivals.local_s % DAY_S > times[0].minute * 60 + short_s
            if not is_later.any():
                continue
            main_chance = chance * len(set(came[is_later])) / len(set(came))
            later = Arrivals(*(x[is_later] for x in arrivals))
            times = _times(later, likeness[is_later], due)
        for when in sorted(times, key=lambda x: x.minute):
            usual, earliest, latest = (_moment(day, minute, zone) for minute in when[:3])
            is_main = when is times[0]
            share = when.share * len(when.days) / (len(when.days) + 0.5)  # a few days prove little
            likely = main_chance if is_main else main_chance * share
            if usual.timestamp() > after_s:
                timing = usual, earliest, latest, when.stay_minutes, when.is_known
                yield Expected(label, day, likely, *timing, is_main, when.days, when.habits)
                if likely >= LISTED_FROM:
                    after_s = int(usual.timestamp()) + OWN_MINUTES * 60 // 2


def _times(arrivals: Arrivals, likeness: np.ndarray, due: dict[int, Pattern]) -> list[TimeOfDay]:
    """A routine with no set time is kept by the first of them that its words allow."""
    usual = {number: x.arrival_minute for number, x in due.items() if x.punctual}
    times = times_of_day(arrivals, likeness, usual)
    for number, routine in due.items():
        for row, when in enumerate(times if not routine.punctual else ()):
            if routine.part_of_day in (None, part_of_day(when.minute)):
                times[row] = when._replace(habits=(*when.habits, number))
                break
    return times


def _chance_of_returning(local_s: np.ndarray, clock_s: int, prior: float) -> float:
    """Of the earlier days with an arrival by this time of day, the share with another after it."""
    days, clocks_s = np.divmod(local_s[local_s // DAY_S < local_s[-1] // DAY_S], DAY_S)
    early = np.unique(days[clocks_s <= clock_s])
    return float((np.isin(early, days[clocks_s > clock_s]).sum() + prior) / (len(early) + 1))


def _moment(day: int, minute: int, zone: str) -> datetime:
    return datetime.combine(date_of(day), time(), zone_named(zone)) + timedelta(minutes=minute)
