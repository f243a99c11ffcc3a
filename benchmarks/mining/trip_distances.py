"""The distances of trips against the true ones, on simulated phones.

    python -m benchmarks.mining.trip_distances

Simulated people follow a grid of streets, so a true trip has one corner.
"""

import tempfile
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import polars as pl

import nextstop
from benchmarks.common import table
from nextstop.simulation import simulate
from nextstop.simulation.gps import OWNTRACKS_ANDROID, OWNTRACKS_IOS, Phone
from nextstop.simulation.town import Person

PHONES = {
    "Every 5 s": Phone(5),
    "Every 30 s": Phone(30),
    "Every 90 s": Phone(),
    "Every 90 s, asleep at visits": Phone(sleeps=True),
    "Every 90 s, 30 m of scatter indoors": Phone(scatter_m=30),
    "Every 5 min": Phone(300),
    "OwnTracks on Android": OWNTRACKS_ANDROID,
    "OwnTracks on iOS": OWNTRACKS_IOS,
}
PEOPLE, DAYS, LEAST_M = 8, 14, 500


def true_trips(person: Person) -> np.ndarray:
    """Rows of the start, the end and the metres."""
    return np.array(
        [
            (a.departure_s, b.arrival_s, abs(x.east_m - y.east_m) + abs(x.north_m - y.north_m))
            for a, b in pairwise(person.diary)
            for x, y in [(a.place, b.place)]
        ]
    )


def at_home_m(person: Person, found: np.ndarray) -> Iterator[float]:
    """For each stay at home of over six hours, the metres of trips that lie within it."""
    for place, start_s, end_s in person.diary:
        if place is person.home and end_s - start_s > 6 * 3600:
            is_within = (found[:, 0] > start_s) & (found[:, 1] < end_s)
            yield found[is_within, 2].sum()


def rows() -> Iterator[list[object]]:
    town = simulate(people=PEOPLE, days=DAYS, seed=1)
    for name, phone in PHONES.items():
        errors, nights, count, totals = [], [], 0, np.zeros(2)
        with tempfile.TemporaryDirectory() as folder, nextstop.open(folder) as engine:
            for person in town.people:
                fixes = pl.DataFrame(town.track(person, phone=phone))
                fixes = fixes.rename({"time_ms": "timestamp", "accuracy_m": "accuracy"})
                engine.import_frame(fixes, user=person.id)
                trips, true = engine.trips(person.id), true_trips(person)
                found = np.array(
                    [
                        (x.start.timestamp(), x.end.timestamp(), x.distance_m, x.inferred)
                        for x in trips
                    ]
                )
                nights += at_home_m(person, found)
                totals += found[:, 2].sum(), true[:, 2].sum()
                meets = (found[:, None, 0] < true[:, 1]) & (found[:, None, 1] > true[:, 0])
                is_alone = (meets.sum(axis=1, keepdims=True) == 1) & (meets.sum(axis=0) == 1)
                count += (is_long := true[:, 2] >= LEAST_M).sum()
                ours, theirs = np.nonzero(meets & is_alone & is_long & (found[:, 3:] == 0))
                errors += (found[ours, 2] / true[theirs, 2] - 1).tolist()
        off = np.abs(errors)
        shares = len(off) / count, np.median(off), (off <= 0.1).mean(), totals[0] / totals[1]
        yield [name, *(f"{x:.0%}" for x in shares), f"{np.count_nonzero(nights)} of {len(nights)}"]


if __name__ == "__main__":
    measures = "Tracked", "Median error", "Within 10%", "Total distance", "Nights with a trip"
    table(["Phone", *measures], rows())
