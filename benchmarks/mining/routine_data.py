"""People as the routine benchmark needs them: their arrivals at each area, and their days."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from nextstop.core.local_time import DAY_S, offset_at, zone_at
from nextstop.core.tracks import FIX, STAY
from nextstop.engine.models.research import load_experiment
from nextstop.formats import ImportOptions, read_file
from nextstop.mining.areas import find_areas
from nextstop.mining.routines import Arrivals, Pattern, find_routines, observed_days
from nextstop.mining.stays import find_stays, join_stays

VISIT = np.dtype([("local_s", "i8"), ("stay_s", "f8"), ("lat", "f8"), ("lon", "f8")])
QUARTER_HOUR_S = 900  # every zone's midnight falls on one


class History(NamedTuple):
    user: str
    visits: np.ndarray  # VISIT, in time order
    tracked_days: np.ndarray

    @property
    def days(self) -> np.ndarray:
        return self.visits["local_s"] // DAY_S

    def observed(self) -> np.ndarray:
        return observed_days(self.tracked_days, self.days)


class Mined(NamedTuple):
    labels: np.ndarray  # for each visit, its area
    lat: np.ndarray  # for each area
    lon: np.ndarray
    routines: list[tuple[int, Pattern]]


def mine(history: History, shuffle: np.random.Generator | None = None) -> Mined:
    """`shuffle` deals the observed days out again, each with its visits, as a control."""
    visits, observed = history.visits.copy(), history.observed()
    areas = find_areas(visits["lat"], visits["lon"])
    if shuffle:
        moves = shuffle.permutation(observed) - observed
        visits["local_s"] += moves[np.searchsorted(observed, history.days)] * DAY_S
    routines = []
    for area in np.flatnonzero(np.bincount(areas.labels) > 1).tolist():
        here = np.sort(visits[areas.labels == area], order="local_s")
        arrivals = Arrivals(here["local_s"], here["stay_s"])
        routines += [(area, pattern) for pattern in find_routines(arrivals, observed)]
    return Mined(*areas, routines)


def from_fixes(user: str, fixes: np.ndarray, silences: bool = False) -> History:
    stays = join_stays(find_stays(fixes))
    if silences:
        stays = _with_silences(stays, fixes)
    visits = np.zeros(len(stays), VISIT)
    visits["local_s"], visits["lat"], visits["lon"] = (
        _local_s(stays["start_ms"], stays),
        stays["lat"],
        stays["lon"],
    )
    visits["stay_s"] = (stays["end_ms"] - stays["start_ms"]) / 1000
    sample = fixes[np.unique(fixes["time_ms"] // 1000 // QUARTER_HOUR_S, return_index=True)[1]]
    return History(user, visits, np.unique(_local_s(sample["time_ms"], sample) // DAY_S))


def from_geolife(folder: Path, silences: bool = False) -> Iterator[History]:
    for user in sorted(path for path in folder.iterdir() if path.is_dir()):
        batches = read_file(user, ImportOptions(user.name), lambda _: pl.DataFrame())
        frame = pl.concat([batch.fixes for batch in batches]).sort("time_ms", maintain_order=True)
        fixes = np.zeros(frame.height, FIX)
        for column in FIX.names:
            fixes[column] = frame[column].to_numpy()
        yield from_fixes(user.name, fixes, silences)


def from_checkins(file: Path) -> Iterator[History]:
    world = load_experiment([file]).world
    for user in range(len(world.users)):
        rows = world.visits[world.by_user[user]]
        places = world.places.table[rows["place"]]
        visits = np.zeros(len(rows), VISIT)
        visits["local_s"], visits["stay_s"] = rows["time_s"] + rows["offset_s"], np.nan
        visits["lat"], visits["lon"] = places["lat"], places["lon"]
        yield History(world.users[user], visits, np.zeros(0, np.int64))


def _with_silences(stays: np.ndarray, fixes: np.ndarray) -> np.ndarray:
    """Add a stay wherever the logger was switched off outside one, wherever it woke."""
    times_ms = fixes["time_ms"]
    gaps_s = np.diff(times_ms) / 1000
    last = np.flatnonzero((gaps_s >= QUARTER_HOUR_S) & (gaps_s <= DAY_S))
    begun = np.searchsorted(stays["start_ms"], times_ms[last], side="right")
    last = last[begun == np.searchsorted(stays["end_ms"], times_ms[last])]
    added = np.zeros(len(last), STAY)
    added["start_ms"], added["end_ms"] = times_ms[last], times_ms[last + 1]
    added["lat"], added["lon"] = fixes["lat"][last], fixes["lon"][last]
    return np.sort(np.concatenate([stays, added], dtype=STAY), order="start_ms")


def _local_s(times_ms: np.ndarray, positions: np.ndarray) -> np.ndarray:
    rows = zip((times_ms // 1000).tolist(), positions[["lat", "lon"]].tolist(), strict=True)
    return np.array([time_s + offset_at(zone_at(*spot), time_s) for time_s, spot in rows], np.int64)
