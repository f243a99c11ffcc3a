"""The people that the forecast is trained and scored on."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import nextstop
from nextstop.core.local_time import DAY_S, HOUR_S, offset_at, zone_at
from nextstop.engine.models.research import load_experiment
from nextstop.mining.areas import find_areas
from nextstop.mining.forecast import History, local_days
from nextstop.mining.timeline import PRESENCE
from nextstop.simulation import simulate

People = dict[str, History]
Stay = tuple[int, int, float, float]  # start, end, latitude, longitude

NEW_YORK, STUDENTLIFE, SIMULATED = "new-york", "studentlife", "simulated"
CHECK_INS = {
    NEW_YORK: "checkins/foursquare-nyc.tsv.gz",
    "gowalla": "checkins/gowalla.tsv.gz",
    "weeplaces": "checkins/weeplaces.csv.gz",
    "tokyo": "checkins/foursquare-tokyo-sample.csv.gz",
    "charlotte": "checkins/charlotte.csv.gz",
}
STUDENTLIFE_FILE = "gps/studentlife.csv.gz"
TRAINING_SETS = [*CHECK_INS, STUDENTLIFE, SIMULATED]
NO_DAYS = np.zeros(0, np.int64)


def load(name: str, folder: Path) -> People:
    if name == SIMULATED:
        return dict(simulated())
    if name == STUDENTLIFE:
        return imported({folder / STUDENTLIFE_FILE: None})
    if name == NEW_YORK:
        return imported({folder / CHECK_INS[name]: None})
    return dict(from_check_ins(folder / CHECK_INS[name]))


def for_training(name: str, people: People) -> People:
    return {user: h for user, h in people.items() if name != NEW_YORK or int(user) % 2 == 0}


def outages(people: People) -> np.ndarray:
    """The days on which the source lost most check-ins, so that a miss then means nothing."""
    days = np.concatenate([np.unique(history.days) for history in people.values()])
    active = np.bincount(days - days.min())
    return days.min() + np.flatnonzero(active < np.median(active) / 3)


def imported(users_by_path: dict[Path, str | None]) -> People:
    """The timelines that importing the files gives."""
    with tempfile.TemporaryDirectory() as home, nextstop.open(home) as engine:
        for path, user in users_by_path.items():
            engine.import_file(path, user=user)
        found = {
            user: engine._context.habits.history(user) for user in engine._context.habits.users()
        }
    return {user: history for user, history in found.items() if len(history.presences)}


def from_check_ins(file: Path) -> Iterator[tuple[str, History]]:
    world = load_experiment([file]).world
    for user in range(len(world.users)):
        rows = world.visits[world.by_user[user]]
        places = world.places.table[rows["place"]]
        presences = np.zeros(len(rows), PRESENCE)
        presences["start_s"] = presences["end_s"] = rows["time_s"]
        presences["offset_s"] = rows["offset_s"]
        yield world.users[user], _history(presences, places["lat"], places["lon"], NO_DAYS)


def simulated(people: int = 60, days: int = 240) -> Iterator[tuple[str, History]]:
    """They bring long cycles, and trips by very regular people. The real data has few of either.

    A third are tracked every day, a third on some days, and a third only check in.
    """
    town, rng = simulate(people=people, days=days, seed=7), np.random.default_rng(0)
    for number, person in enumerate(town.people):
        is_tracked = number % 3 < 2
        entries = person.diary[1:] if is_tracked else person.checkins
        stays = _with_trips([(*e[1:], e.place.lat, e.place.lon) for e in entries], rng)
        rows = [(a, b if is_tracked else a, offset_at(town.zone, a)) for a, b, _, _ in stays]
        presences, (lat, lon) = np.array(rows, PRESENCE), np.array(stays)[:, 2:].T
        arrived = local_days(presences)
        span = np.arange(arrived[0], arrived[-1] + 1)
        tracked = span[rng.random(len(span)) < (1, 0.7, 1)[number % 3]]
        seen = np.isin(arrived, tracked)
        tracked = tracked if is_tracked else NO_DAYS
        yield person.id, _history(presences[seen], lat[seen], lon[seen], tracked)


def _with_trips(stays: list[Stay], rng: np.random.Generator) -> list[Stay]:
    """Some stretches of 2 to 21 days are spent far off, between a hotel and one sight a day."""
    for start_s in rng.integers(stays[0][0], stays[-1][0], rng.integers(5)).tolist():
        days = round(np.exp(rng.uniform(np.log(2), np.log(21))))
        lat, lon = stays[0][2], stays[0][3] + np.exp(rng.uniform(np.log(2), np.log(100)))
        end_s = start_s + days * DAY_S
        stays = [(a, min(b, start_s), *at) for a, b, *at in stays if a < start_s] + [
            stay for stay in stays if stay[0] > end_s
        ]
        for day_s in range(start_s, end_s, DAY_S):
            sight = lat + rng.normal(0, 0.02), lon + rng.normal(0, 0.02)
            stays += [(day_s, day_s + DAY_S // 2, lat, lon)]
            stays += [(day_s + 14 * HOUR_S, day_s + 18 * HOUR_S, *sight)]
    return sorted(stays)


def _history(
    presences: np.ndarray, lat: np.ndarray, lon: np.ndarray, tracked_days: np.ndarray
) -> History:
    areas = find_areas(lat, lon)
    zones = [zone_at(*at) for at in zip(areas.lat.tolist(), areas.lon.tolist(), strict=True)]
    return History(presences, areas.labels, areas.lat, areas.lon, zones, tracked_days)
