"""What the network reads about one area on one coming day. No signal names a person or place."""

from typing import NamedTuple

import numpy as np

from nextstop.core.geo import distance_m
from nextstop.core.local_time import DAY_S, HOUR_S, is_day_off
from nextstop.mining.forecast.days_off import are_holidays
from nextstop.mining.forecast.history import History
from nextstop.mining.routines import Kind
from nextstop.mining.routines.schedule import SATURDAY, weekdays_of

MEMORY_DAYS = 365  # observed ones; mined routines look further back
FORGOTTEN_DAYS = 120  # an area with no visit for this long needs a routine to be considered
NEW_DAYS = 7  # and one with a single visit is considered for this long
LONGEST_LEAD_DAYS = 42  # the furthest that training looks ahead
SCORED_DAYS = 70
REGION_M = 50_000
WEEKLY_KINDS = (Kind.MOST_DAYS, Kind.WEEKDAYS, Kind.WEEKENDS, Kind.WEEKLY)


class Signals(NamedTuple):
    areas: np.ndarray  # the labels of those that the user may well come to
    values: np.ndarray  # by area, day and signal


class _Record(NamedTuple):
    days: np.ndarray  # the observed ones
    came: np.ndarray  # by area and day: 1 where there was an arrival


def signals_of(past: History, latest: int, today: int, days: np.ndarray) -> Signals:
    """`past` ends before `today`, and `latest` is the area where the user was last seen."""
    seen = past.observed[-MEMORY_DAYS:]
    came = past.arrivals_on(seen).astype(float)
    since = seen[-1] - (came * seen).max(axis=1)
    count = came.sum(axis=1)
    considered = (count > 0) & (since <= np.where(count > 1, FORGOTTEN_DAYS, NEW_DAYS))
    considered[[label for label, routine in past.routines if not routine.ended]] = True
    areas = np.flatnonzero(considered & (count > 0))
    everywhere, record = _Record(seen, came), _Record(seen, came[areas])
    is_active = came.sum(axis=0) > 0
    columns = [
        *_rates(record, is_active, days, past.zones[latest]),
        *_recency(record, days),
        *_routines(past, areas, days),
        *_whereabouts(past, everywhere, areas, latest),
        *_person(everywhere, today, days),
        *_calendar(days, past.zones[latest]),
        *_echoes(record, is_active, days),
        *_manner(past, areas, latest),
        *_track_record(everywhere, areas),
    ]
    values = np.empty((len(areas), len(days), len(columns)), np.float32)
    for number, column in enumerate(columns):
        values[:, :, number] = column
    return Signals(areas, values)


def _rate(came: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weights are by past and coming day. The root spreads out the low rates, which most are."""
    return np.asarray(np.sqrt(came @ weights / (weights.sum(axis=0) + 0.5)))


def _rates(record: _Record, is_active: np.ndarray, days: np.ndarray, zone: str) -> list[np.ndarray]:
    """How often the user came: on any day, and on days like the coming one."""
    seen, came = record
    age = np.arange(len(seen))[::-1, None]  # in observed days, so that a silence forgets nothing
    apart = days - seen[:, None]
    was_off, is_off = (np.array([is_day_off(zone, d) for d in x.tolist()]) for x in (seen, days))
    same_weekday, same_type = apart % 7 == 0, was_off[:, None] == is_off
    active = is_active[:, None]
    weights = [0.5 ** (age / half) for half in (2, 7, 25, 100)]
    weights += [
        like * 0.5 ** (age / half) for like in (same_weekday, same_type) for half in (7, 30, 120)
    ]
    weights += [(apart % 14 == phase) * 0.5 ** (age / 45) for phase in (0, 7)]
    weights += [like * 0.5 ** (age / 25) for like in (active, active & same_type)]
    evidence = [np.log1p(weights[x].sum(axis=0)) for x in (5, 8)]
    return [*(_rate(came, each) for each in weights), *evidence, is_off]


def _recency(record: _Record, days: np.ndarray) -> list[np.ndarray]:
    seen, came = record
    first, last = came.argmax(axis=1), len(seen) - 1 - came[:, ::-1].argmax(axis=1)
    count = came.sum(axis=1)
    usual_gap = (seen[last] - seen[first] + 7) / count
    coming = np.minimum(days, seen[-1] + LONGEST_LEAD_DAYS)
    of_area = [
        np.log(count),
        np.log1p(seen[-1] - seen[last]),
        np.log(len(seen) - last),
        np.log(len(seen) - first),
        np.sqrt(count / (len(seen) - first + 2)),
        np.log1p((seen[-1] - seen[last]) / usual_gap),
    ]
    return [*(x[:, None] for x in of_area), np.log(coming - seen[last][:, None])]


def _routines(past: History, areas: np.ndarray, days: np.ndarray) -> list[np.ndarray]:
    """Cycles other than the week and fortnight are known to the network only from here."""
    weekly, cyclic, kept, hits, ended, other_days = np.zeros((6, len(areas), len(days)))
    rows = {label: row for row, label in enumerate(areas.tolist())}
    for label, routine in past.routines:
        if (row := rows.get(label)) is None:
            continue
        due = routine.due(days - routine.after_midnight)
        if routine.ended:
            ended[row, due] = 1
            continue
        chance = weekly if routine.kind in WEEKLY_KINDS else cyclic
        chance[row, due] = np.maximum(chance[row, due], routine.probability)
        kept[row, due] = np.maximum(kept[row, due], routine.hits / (routine.chances + 1))
        hits[row, due] = np.maximum(hits[row, due], np.log(routine.hits))
        other_days[row] = 1
    return [weekly, cyclic, cyclic > 0, kept, hits, ended, other_days * (hits == 0)]


def _whereabouts(
    past: History, everywhere: _Record, areas: np.ndarray, latest: int
) -> list[np.ndarray]:
    """Where the user is now, and whether that and the area are in their usual region."""
    seen, came = everywhere
    visited = np.flatnonzero(came.any(axis=1))
    spots = np.append(areas, latest)
    lat, lon = past.lat[spots, None], past.lon[spots, None]
    is_near = distance_m(lat, lon, past.lat[visited], past.lon[visited]) < REGION_M
    lately, usually = (came[visited] @ 0.5 ** ((seen[-1] - seen) / half) for half in (2, 60))
    lately, usually = (is_near @ x / max(x.sum(), 1e-300) for x in (lately, usually))
    away_m = distance_m(lat[:-1], lon[:-1], past.lat[latest], past.lon[latest])
    return [
        np.log1p(away_m / REGION_M),
        away_m > REGION_M,
        lately[:-1, None],
        usually[:-1, None],
        usually[-1],
    ]


def _person(everywhere: _Record, today: int, days: np.ndarray) -> list[np.ndarray]:
    """How much the user records, how far they repeat themselves, and how old the record is."""
    seen, came = everywhere
    age = np.arange(len(seen))[::-1, None]
    per_day = came.sum(axis=0)
    is_active = (per_day > 0)[None]
    same_weekday = (days - seen[:, None]) % 7 == 0
    columns = [_rate(is_active, 0.5 ** (age / half)) for half in (3, 25)]
    columns += [_rate(is_active, same_weekday * 0.5 ** (age / 40))]
    columns += [_rate(per_day[None], 0.5 ** (age / 14))]
    for lag in 1, 7:
        later = np.flatnonzero(np.isin(seen - lag, seen))
        earlier, weights = np.searchsorted(seen, seen[later] - lag), 0.5 ** (age[later, 0] / 25)
        repeated = (came[:, later] * came[:, earlier]).sum(axis=0)
        columns.append((repeated @ weights + 0.5) / (per_day[earlier] @ weights + 3))
    waits = (np.minimum(x - seen[-1], LONGEST_LEAD_DAYS) for x in (today, days))
    return [*columns, np.log(len(seen)), *map(np.log, waits)]


def _calendar(days: np.ndarray, zone: str) -> list[np.ndarray]:
    weekday = weekdays_of(days)
    eve, holiday, morrow = (are_holidays(zone, days + x) for x in (1, 0, -1))
    return [*(weekday == x for x in (0, 4, 5, 6)), holiday, eve | morrow]


def _echoes(record: _Record, is_active: np.ndarray, days: np.ndarray) -> list[np.ndarray]:
    """Single days that averages blur, and rates among the days on which anything was recorded."""
    seen, came = record
    same_weekday = (days - seen[:, None]) % 7 == 0
    active = is_active[:, None]
    active_age = np.cumsum(active[::-1], axis=0)[::-1] - 1
    like = same_weekday & active
    like_age = np.cumsum(like[::-1], axis=0)[::-1] - 1
    weights = [like & (like_age == x) for x in range(3)]
    weights += [active & (active_age == 0)]
    weights += [active * 0.5 ** (active_age / half) for half in (3, 10, 50)]
    weights += [like * 0.5 ** (like_age / half) for half in (2, 8)]
    return [*(_rate(came, x) for x in weights), np.log1p(weights[-1].sum(axis=0))]


def _manner(past: History, areas: np.ndarray, latest: int) -> list[np.ndarray]:
    """A visit at a fixed hour, or a long one, is likelier to be a duty."""
    start_s = past.presences["start_s"] + past.presences["offset_s"]
    stay_hours = (past.presences["end_s"] - past.presences["start_s"]) / HOUR_S
    weights = 0.5 ** ((start_s[-1] - start_s) / DAY_S / 45) + 1e-9

    def total(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(past.labels, weights * values, len(past.lat))[areas, None]

    count, angle = total(1.0), start_s % DAY_S / DAY_S * 2 * np.pi
    x, y, x3, y3 = (total(f(k * angle)) / (count + 1) for k in (1, 3) for f in (np.cos, np.sin))
    clock = [x, y, np.hypot(x, y), np.hypot(x3, y3)]
    weekend = total(weekdays_of(past.days) >= SATURDAY) / (count + 0.5)
    stay = total(np.log1p(stay_hours)) / (count + 0.5)
    tracked = np.isin(past.observed[-14:], past.tracked_days).mean()
    return [*clock, weekend, np.log1p(count), stay, (areas == latest)[:, None], tracked]


def _track_record(everywhere: _Record, areas: np.ndarray) -> list[np.ndarray]:
    """How two plain forecasts would have fared lately, for this person and at each area.

    This calibrates the chances on the person, without running the network over their past.
    """
    seen, came = everywhere
    visited = np.flatnonzero(came.any(axis=1))
    came, own, scored = came[visited], np.searchsorted(visited, areas), seen[-SCORED_DAYS:]
    ahead = scored - seen[:, None]
    lately = 0.5 ** ((scored[-1] - scored) / 21)
    columns = []
    for is_used, half in (ahead >= 4, 10), ((ahead > 0) & (ahead % 7 == 0), 30):
        weights = is_used * 0.5 ** (np.abs(ahead) / half)
        guess = came @ weights / (weights.sum(axis=0) + 0.5)
        right, promised = (guess * came[:, -SCORED_DAYS:]) @ lately, guess**2 @ lately
        columns += [
            np.log((right.sum() + 1) / (promised.sum() + 1)),
            np.log((right[own] + 0.5) / (promised[own] + 0.5))[:, None],
            np.sqrt(right[own] / (guess[own] @ lately + 1))[:, None],
        ]
    return columns
