"""How many of next week's first visits `trending` holds, beside the places with most visitors.

    python -m benchmarks.accuracy.trending FILE... [--part valid]

Each ranker gives one list for everyone, at eight moments a week apart. The test moments end a week
before the last visit, and the validation moments are the eight weeks before those.
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.common import table
from nextstop.core.crowd import boundary_before
from nextstop.core.local_time import DAY_S
from nextstop.core.world import World
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.first_visits import is_destination
from nextstop.models.discovery.trending import trending
from nextstop.models.query import query_at
from nextstop.models.serving.filters import Filters

WEEK_S, WEEKS, LENGTHS = 7 * DAY_S, 8, (10, 50)


def moments_of(world: World, part: str) -> list[int]:
    """Weeks with few visits before or after them are passed over, since logs have gaps."""
    times_s = world.visits["time_s"][world.in_time_order()]
    edges = np.arange(boundary_before(int(times_s[-1])), times_s[0], -WEEK_S)[::-1]
    counts = np.diff(times_s.searchsorted(edges))
    is_full = np.convolve(counts > counts.mean() / 4, np.ones(3), "valid") == 3
    usable = edges[2:-1][is_full].tolist()
    return list(usable[-WEEKS:] if part == "test" else usable[-2 * WEEKS : -WEEKS])


def counts_at(world: World, moment_s: int) -> list[int]:
    visits = world.visits[world.visits["first"] & (world.visits["time_s"] >= moment_s)]
    places = visits["place"][visits["time_s"] < moment_s + WEEK_S]
    places, public = places[is_destination(world, places)], world.places.public()
    public = public[is_destination(world, public)]
    most = public[np.argsort(-world.crowd(moment_s).others(-1, public, moment_s), kind="stable")]
    found = trending(world, query_at(world, -1, moment_s), Filters(), max(LENGTHS))[0].places
    held = [int(np.isin(places, x[:n]).sum()) for n in LENGTHS for x in (found, most)]
    return [len(places), *held, len(found), int(np.isin(found[:10], most[:10]).sum())]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    given, rows = parser.parse_args(), []
    for path in given.files:
        world = load_experiment([path]).world
        counts = np.array([counts_at(world, x) for x in moments_of(world, given.part)])
        means = (f"{x:.1f}" for x in counts[:, -2:].mean(axis=0))
        rows.append([path.name, *counts[:, :-2].sum(axis=0).tolist(), *means])
    rankers = [f"{x}, {n}" for n in LENGTHS for x in ("Trending", "Most visitors")]
    table(["Data", "First visits", *rankers, "Places that trend, up to 50", "In both tens"], rows)


if __name__ == "__main__":
    main()
