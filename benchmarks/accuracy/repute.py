"""What a catalogue's ratings add to `discover` in Petaling Jaya, and the weights that they earn.

    python -m benchmarks.accuracy.repute DATA [--part valid] [--keep FOLDER]

The network was trained without that city. `--keep` is the folder of `benchmarks.accuracy.guide`.
The ratings were collected after the visits, which flatters them.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.optimize
import scipy.special

from benchmarks.accuracy.built_in import copy_of
from benchmarks.accuracy.guide import SETS, Run
from benchmarks.common import table
from nextstop.core.world import World
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation import first_visits
from nextstop.models.discovery.candidates import REACH_M, candidates
from nextstop.models.discovery.examples import questions_at, some_of
from nextstop.models.discovery.guide import search_for
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.discovery.renown import renown_of
from nextstop.models.discovery.targets import HORIZON_S
from nextstop.models.query import NO_PLACES, query_at

CITY, QUESTIONS = "Petaling Jaya", 3000


def best_weights(world: World, guide: BuiltInGuide) -> list[float]:
    """Beside the network's logits, on months that end before the first validation moment."""
    last_s = first_visits.moments_of(world, "valid")[0] - HORIZON_S
    asked = questions_at(world, last_s - HORIZON_S * np.arange(4)[::-1])
    lists = []
    for moment_s, user, right in some_of(asked, QUESTIONS, np.random.default_rng(0)):
        search = search_for(world, query_at(world, user, moment_s))
        found = candidates(search, NO_PLACES, REACH_M)
        if (is_right := np.isin(found["place"], right)).any():
            judged, appeal = guide.judge(search, found), search.place_index.appeal
            parts = [renown_of(world.places, found["place"], appeal, (*x,))[0] for x in np.eye(3)]
            lists.append((judged.logits - judged.repute["rating"], np.array(parts), is_right))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(3)
        for logits, parts, is_right in lists:
            chances = scipy.special.softmax(logits + weights @ parts)
            total -= np.log(chances[is_right]).mean()
            slope += parts @ (chances - is_right / is_right.sum())
        return total / len(lists), slope / len(lists)

    return scipy.optimize.minimize(loss, np.zeros(3), jac=True, tol=1e-3).x.tolist()


def rows(run: Run, part: str) -> Iterator[list[object]]:
    rated = load_experiment(sorted(run.data.rglob(SETS[CITY]))).world
    guide = BuiltInGuide(run.weights(CITY))
    for has_crowd in False, True:
        recalls = []
        for source in run.world(CITY), rated:
            world = copy_of(source, source.in_time_order(), crowd=has_crowd, catalogue=True)
            rankers = {"": first_visits.guided_by(guide)}
            found = first_visits.compare(world, rankers, first_visits.moments_of(world, part))
            recalls.append(found[""]["recall@10"])
        ratio = f"{recalls[1] / recalls[0]:.2f}"
        yield ["Seen" if has_crowd else "Hidden", *recalls, ratio, *best_weights(world, guide)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        headers = ["The crowd", "Without ratings", "With", "Times", "Per log count", "Per star"]
        table(
            [*headers, "Per price"], rows(Run(given.data, given.keep or Path(scratch)), given.part)
        )
