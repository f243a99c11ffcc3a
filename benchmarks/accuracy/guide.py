"""Trains the guide's weights, and scores them with each data set left out, and then tuned on it.

    python -m benchmarks.accuracy.guide DATA [--write] [--part valid] [--keep FOLDER] [--sets ...]

DATA holds the files in `SETS`. `--write` replaces the weights in the package, and scores nothing.
`--keep` saves the examples, the weights and the peers' settings, so that a later run resumes:
empty that folder after changing the guide. ALS is scored if `implicit` is installed.
"""

import argparse
import json
import tempfile
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from unittest import mock

import numpy as np
import safetensors.numpy

from benchmarks.accuracy import guide_peers
from benchmarks.accuracy.built_in import copy_of
from benchmarks.common import table
from nextstop.core.progress import silent
from nextstop.core.world import World
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation import first_visits
from nextstop.models.discovery import guide, network, tuning
from nextstop.models.discovery.candidates import candidates
from nextstop.models.discovery.examples import examples_of, questions_at, some_of
from nextstop.models.discovery.fitting import Examples, Schedule, fitted
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.discovery.targets import HORIZON_S
from nextstop.models.query import Query

SETS = {
    "Petaling Jaya": "petaling-jaya.csv.gz",
    "New York": "foursquare-nyc.tsv.gz",
    "Charlotte": "charlotte.csv.gz",
    "Weeplaces": "weeplaces.csv.gz",
    "Tokyo": "foursquare-tokyo-sample.csv.gz",
    "Gowalla": "gowalla.tsv.gz",
}
NEW_YORK_LEARNT = "nyc-benchmark.csv.gz"  # its train part alone, as for the built-in model
QUESTIONS, MOMENTS = 9000, 20  # of each set
SCHEDULE = Schedule(epochs=2, learning_rate=4e-3, decay=0.3)
LEFT_OUT, TUNED = "`discover`, left out", "`discover`, tuned"


def at_any_distance(rank: first_visits.Ranker) -> first_visits.Ranker:
    """As the peers are: they may list a place in a city where the user has never been."""

    def unbounded(world: World, query: Query) -> np.ndarray:
        with mock.patch.object(guide, "candidates", partial(candidates, range_m=np.inf)):
            return rank(world, query)

    return unbounded


class Run:
    def __init__(self, data: Path, kept: Path) -> None:
        self.data, self.kept = data, kept
        kept.mkdir(exist_ok=True)

    def file(self, name: str) -> Path:
        """Petaling Jaya's catalogue has the name of its check-ins, and sorts after them."""
        return min(self.data.rglob(name))

    @cache  # noqa: B019
    def world(self, name: str) -> World:
        return load_experiment([self.file(SETS[name])]).world

    def examples(self, name: str) -> Examples:
        if not (path := self.kept / f"{name}.examples").exists():
            world, rng = self.world(name), np.random.default_rng(0)
            if name == "New York":
                learnt = load_experiment([self.file(NEW_YORK_LEARNT)])
                world = copy_of(learnt.world, learnt.split.train, crowd=True, catalogue=True)
            times_s = world.visits["time_s"]
            times_s = times_s[times_s <= times_s.max() - HORIZON_S]
            moments_s = np.quantile(times_s, np.linspace(tuning.WARM_UP, 1, MOMENTS))
            asked = some_of(questions_at(world, moments_s), QUESTIONS, rng)
            safetensors.numpy.save_file(examples_of(world, asked, rng)._asdict(), path)
        return Examples(**safetensors.numpy.load_file(path))

    def weights(self, left_out: str | None) -> network.Weights:
        if not (path := self.kept / f"{left_out}.weights").exists():
            examples = Examples.joined([self.examples(x) for x in SETS if x != left_out])
            weights = fitted(None, examples, SCHEDULE, np.random.default_rng(0))
            safetensors.numpy.save_file(weights, path)
        return safetensors.numpy.load_file(path)

    def peers(self, name: str) -> dict[str, first_visits.Ranker]:
        if not (path := self.kept / f"{name}.json").exists():
            best = {x: guide_peers.best_settings(self.world(name), x) for x in guide_peers.PEERS}
            path.write_text(json.dumps(best))
        return {x: guide_peers.ranker(x, its) for x, its in json.loads(path.read_text()).items()}

    def rows(self, name: str, part: str) -> Iterator[list[object]]:
        """As `train` would have tuned it at the first moment."""
        world, start, rng = self.world(name), self.weights(name), np.random.default_rng(0)
        moments_s = first_visits.moments_of(world, part)
        outcome = tuning.tune(world, start, moments_s[0], rng, silent)
        tuned = outcome and outcome.weights
        guides = {TUNED: tuned or start, LEFT_OUT: start}
        rankers = {x: first_visits.guided_by(BuiltInGuide(its)) for x, its in guides.items()}
        rankers["`discover`, tuned, at any distance"] = at_any_distance(rankers[TUNED])
        asked, recalls = first_visits.questions(world, moments_s), {}
        for label, rank in (rankers | self.peers(name)).items():
            lists = [rank(world, query) for query, _ in asked]
            found = first_visits.measures(world, asked, lists)
            recalls[label] = first_visits.recalls_of(world, asked, lists)
            leads = recalls[TUNED] - recalls[label]
            yield [
                *(name, len(asked), label + " (not kept)" * (label == TUNED and not tuned)),
                f"{found['recall@10']:.4f}",
                "{:.3f}-{:.3f}".format(*found["interval"]),
                "{:+.3f} ({:+.3f} to {:+.3f})".format(
                    leads.mean(), *first_visits.interval(asked, leads)
                ),
                *(found[x] for x in ("hit@10", "coverage", "categories", "kinds")),
            ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(given.data, given.keep or Path(scratch))
        if given.write:
            safetensors.numpy.save_file(run.weights(None), network.FILE)
        else:
            headers = ["Set", "Questions", "Ranker", "Recall@10", "95%", "Lead of the tuned guide"]
            headers += ["Hit@10", "Coverage", "Categories", "Kinds"]
            table(headers, (row for name in given.sets for row in run.rows(name, given.part)))
