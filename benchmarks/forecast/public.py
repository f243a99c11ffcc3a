"""The forecast as a caller gets it, scored with nothing but the public methods of the engine."""

import argparse
import tempfile
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import nextstop
from benchmarks.common import table
from benchmarks.forecast import data, train
from nextstop.core.geo import distance_m
from nextstop.mining.forecast import Backtest, chances, score_of
from nextstop.mining.forecast.backtesting import PAIR

MATCH_M = 200
FIRST_DAY, LONGEST_SILENCE_DAYS = 28, 10
FOLDS = 4
WEEK = timedelta(days=7)


class Scored(NamedTuple):
    backtest: Backtest
    times: list[tuple[float, float, float]]  # if in the range, the range and the error, or NaNs


def check(engine: nextstop.Engine, user: str, every_weeks: int) -> Scored:
    """An (area, day) pair has the chance of its likeliest arrival."""
    nearest = matcher(engine.areas(user))
    visits = engine.visits(user)
    came: dict[tuple[int, date], list[datetime]] = {}
    for visit in visits:
        if (area := nearest(visit.lat, visit.lon)) is not None:
            came.setdefault((area, visit.time.date()), []).append(visit.time)
    rows, times, weeks = [], [], 0
    for start, days in scored_weeks(sorted({x.time.date() for x in visits}), every_weeks):
        said: dict[tuple[int, date], float] = {}
        for x in engine.forecast(user, 7, n=1, now=datetime.combine(start, time())):
            if (area := nearest(x.lat, x.lon)) is not None and x.time.date() in days:
                pair = area, x.time.date()
                said[pair] = max(said.get(pair, 0), x.probability)
                times += [_timing(x, came[pair])] if pair in came else []
        again = {(area, day + WEEK) for area, day in came if day + WEEK in days}
        pairs = {*said, *again, *(pair for pair in came if pair[1] in days)}
        rows += [(said.get(x, 0), x in again, x in came) for x in sorted(pairs)]
        weeks += 1
    return Scored(Backtest(weeks, np.array(rows, PAIR)), times)


def matcher(areas: Sequence[nextstop.Area]) -> Callable[[float, float], int | None]:
    lats, lons = np.array([(x.lat, x.lon) for x in areas]).reshape(-1, 2).T

    def nearest(lat: float, lon: float) -> int | None:
        away_m = distance_m(lat, lon, lats, lons)
        return int(away_m.argmin()) if away_m.min(initial=np.inf) <= MATCH_M else None

    return nearest


def scored_weeks(active: list[date], every_weeks: int) -> Iterator[tuple[date, set[date]]]:
    """Each week's first day, and its days but those inside a long silence or after the record."""
    known = set(active)
    if not active:
        return
    for before, after in pairwise(active):
        if (gap := (after - before).days) <= LONGEST_SILENCE_DAYS:
            known.update(before + timedelta(x) for x in range(gap))
    for ahead in range(FIRST_DAY, (active[-1] - active[0]).days + 1, 7 * every_weeks):
        start = active[0] + timedelta(ahead)
        if days := known & {start + timedelta(x) for x in range(7)}:
            yield start, days


def _timing(arrival: nextstop.Arrival, came: list[datetime]) -> tuple[float, float, float]:
    if not arrival.time_known:
        return np.nan, np.nan, np.nan
    return (
        any(arrival.earliest <= x <= arrival.latest for x in came),
        (arrival.latest - arrival.earliest).total_seconds() / 60,
        min(abs(x - arrival.time) for x in came).total_seconds() / 60,
    )


def report(name: str, found: list[Scored]) -> None:
    score = score_of(x.backtest for x in found)
    rule = score.last_week_precision, score.last_week_recall
    matched = score.precision_at_last_week_recall or 0.0
    listed = score.precision, score.recall
    table(
        [name, "Weeks", "Listed: precision", "Recall", "Last week", "Recall", "At that", "Ratio"],
        [[score.users, score.weeks, *listed, *rule, matched, matched / rule[0]]],
    )
    bands = score.calibration
    table(
        ["Chance up to", "Pairs", "Mean", "Came true"],
        ([x.high, x.forecasts, x.probability, x.came_true / x.forecasts] for x in bands),
    )
    times = np.array([row for x in found for row in x.times])
    timed = times[np.isfinite(times[:, 0])]
    medians = np.median(timed[:, 1:], axis=0).round().astype(int)
    table(
        ["Arrivals whose day came true", "With a time", "In the range", "Range, min", "Error, min"],
        [[len(times), len(timed) / len(times), timed[:, 0].mean(), *medians]],
    )


def new_york(engine: nextstop.Engine) -> None:
    report("New York", [check(engine, str(user), 5) for user in range(1, 600, 2)])


def student_life(engine: nextstop.Engine, examples: dict[str, train.Examples]) -> None:
    """Each person is forecast by weights that were trained without them."""
    users, found = engine._context.habits.users(), []
    for fold in range(FOLDS):
        weights = train.train(examples, {f"{data.STUDENTLIFE}/{x}" for x in users[fold::FOLDS]})
        with mock.patch.object(chances, "built_in_weights", return_value=weights):
            found += [check(engine, user, 1) for user in users[fold::FOLDS]]
    report("StudentLife", found)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=[data.NEW_YORK, data.STUDENTLIFE, "geolife"])
    parser.add_argument("data", type=Path, help="has checkins/ and gps/, or GeoLife's users")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, nextstop.open(home) as engine:
        if given.set == data.NEW_YORK:
            engine.import_file(given.data / data.CHECK_INS[data.NEW_YORK])
            new_york(engine)
        elif given.set == data.STUDENTLIFE:
            engine.import_file(given.data / data.STUDENTLIFE_FILE)
            student_life(engine, train.all_examples(given.data))
        else:
            folders = sorted(x for x in given.data.iterdir() if x.is_dir())
            for folder in folders:
                engine.import_file(folder, user=folder.name)
            report("GeoLife", [check(engine, x.name, 1) for x in folders])
