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
from nextstop.core.places.kinds import KINDS
from nextstop.core.world import World
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation import first_visits
from nextstop.models.discovery.candidates import REACH_M, candidates
from nextstop.models.discovery.examples import from_nearby, questions_at, some_of
from nextstop.models.discovery.guide import search_for
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.discovery.renown import renown_of
from nextstop.models.discovery.repute import as_a_visitor
from nextstop.models.discovery.targets import HORIZON_S
from nextstop.models.query import NO_PLACES, query_at

CITY, QUESTIONS = "Petaling Jaya", 3000


def lists_of(world: World, guide: BuiltInGuide, how: str) -> Iterator[tuple[np.ndarray, ...]]:
    """From months that end before the first validation moment."""
    last_s, rng = first_visits.moments_of(world, "valid")[0] - HORIZON_S, np.random.default_rng(0)
    asked = questions_at(world, last_s - HORIZON_S * np.arange(4)[::-1])
    for moment_s, user, right in some_of(asked, QUESTIONS, rng):
        query = query_at(world, user, moment_s)
        if how != "anywhere":
            query, right = from_nearby(world, query, right, rng)
        search = search_for(world, query)
        if how == "food nearby":
            search = search._replace(kinds=np.array([KINDS.index("food")]))
        found = candidates(search, NO_PLACES, REACH_M)
        if (is_right := np.isin(found["place"], right)).any():
            judged, appeal = guide.judge(search, found), search.place_index.appeal
            parts = [renown_of(world.places, found["place"], appeal, (*x,))[0] for x in np.eye(2)]
            away = as_a_visitor(search.profile.places, search.profile.here)
            parts = np.concatenate([np.multiply(parts, away), np.multiply(parts, 1 - away)])
            yield judged.logits - judged.repute["rating"], parts, is_right


def best_weights(lists: list[tuple[np.ndarray, ...]]) -> list[float]:
    """Beside the network's logits."""

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros(4)
        for logits, parts, is_right in lists:
            chances = scipy.special.softmax(logits + weights @ parts)
            total -= np.log(chances[is_right]).mean()
            slope += parts @ (chances - is_right / is_right.sum())
        return total / len(lists), slope / len(lists)

    return scipy.optimize.minimize(loss, np.zeros(4), jac=True, tol=1e-3).x.tolist()


def recall(world: World, guide: BuiltInGuide, part: str) -> float:
    rankers, moments_s = {"": first_visits.guided_by(guide)}, first_visits.moments_of(world, part)
    return first_visits.compare(world, rankers, moments_s)[""]["recall@10"]


def main(run: Run, part: str) -> None:
    seen = [run.world(CITY), load_experiment(sorted(run.data.rglob(SETS[CITY]))).world]
    hidden = [copy_of(x, x.in_time_order(), crowd=False, catalogue=True) for x in seen]
    guide, ways = BuiltInGuide(run.weights(CITY)), {"Hidden": hidden, "Seen": seen}
    found = ((label, *(recall(x, guide, part) for x in worlds)) for label, worlds in ways.items())
    table(
        ["The crowd", "Without ratings", "With", "Times"],
        ([*row, f"{row[2] / row[1]:.2f}"] for row in found),
    )
    table(
        ["Asked for", "A visitor's, per log count", "Per star", "A resident's", "Per star"],
        (
            [how, *best_weights(list(lists_of(hidden[1], guide, how)))]
            for how in ("anywhere", "nearby", "food nearby")
        ),
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    parser.add_argument("--keep", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(Run(given.data, given.keep or Path(scratch)), given.part)
