"""Trains the built-in weights, and scores weights trained with each data set left out in turn.

    python -m benchmarks.accuracy.built_in DATA [--write] [--part valid]

DATA holds the files in `SETS`. `--write` replaces the weights in the package.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import safetensors.numpy

import nextstop
from benchmarks.common import table
from nextstop.core.crowd import NEVER_S
from nextstop.core.places.kinds import KINDS
from nextstop.core.progress import silent
from nextstop.core.world import World
from nextstop.engine.models.research import load_experiment
from nextstop.models.base import TrainingData
from nextstop.models.fusion import built_in, examples, training
from nextstop.models.fusion.config import FusionConfig
from nextstop.models.fusion.inference import Weights
from nextstop.models.fusion.model import EPOCHS_FROM_NOTHING, BuiltIn, Fusion
from nextstop.models.metrics import replay
from nextstop.models.neural.process_group import SINGLE_PROCESS
from nextstop.models.simple.counting import Counting

# The first file of each is learnt from. Of New York, that is only the benchmark's train part.
SETS = {
    "New York": ["nyc-benchmark.csv.gz", "foursquare-nyc.tsv.gz", "foursquare-nyc-social.csv.gz"],
    "Gowalla": ["gowalla.tsv.gz"],
    "Charlotte": ["charlotte.csv.gz"],
    "Tokyo": ["foursquare-tokyo-sample.csv.gz"],
    "Weeplaces": ["weeplaces.csv.gz"],
}
GPS = "StudentLife", "studentlife.csv.gz"
# How many examples each set gives as a city, as people alone with its catalogue, and with none.
IN_A_CITY, ALONE, WITHOUT_CATALOGUE = 28_000, 6000, 4000
OF_GPS = 24_000
MAX_TARGETS = 4000


def copy_of(source: World, rows: np.ndarray, *, crowd: bool, catalogue: bool) -> World:
    world, visits = World(), source.visits[rows]
    places = (source.places[row] for row in range(len(source.places)))
    world.put_places([x if catalogue else replace(x, private=True, category=None) for x in places])
    for user in world.put_users(source.users.names).tolist():
        if not crowd:
            world.delay(user, NEVER_S, *np.zeros((3, 0), np.int64))
    world.add_visits(*(visits[name] for name in ("user", "place", "time_s", "offset_s")))
    return world


def drawn_from(world: World, count: int, rng: np.random.Generator) -> examples.Examples:
    """With kinds in place of categories, so that every world's examples mean the same."""
    rows = np.flatnonzero(world.visits["previous"] >= 0)
    inputs = examples.ExampleInputs(world, Fusion().groups, None)
    found = examples.build(inputs, rows, count, rng, TrainingData(world, rows, rows[:0]))
    codes, signals = built_in.KindCodes().of(world.places.categories), found.signals
    kinds = {name: codes[getattr(signals, name)] for name in ("category", "last_category")}
    return found._replace(signals=signals._replace(**kinds))


def timelines(file: Path) -> World:
    """With no catalogue every place is its owner's, so each person is as if alone."""
    with tempfile.TemporaryDirectory() as folder, nextstop.open(folder) as engine:
        engine.import_file(file)
        return engine._context.snapshot()


def trained(parts: list[examples.Examples]) -> Weights:
    config, drawn = FusionConfig(), examples.joined(parts)
    return training.fit(
        training.fresh(drawn, len(KINDS) + 1, config.width, seed=0),
        drawn,
        None,
        np.arange(len(KINDS) + 1),
        epochs=EPOCHS_FROM_NOTHING,
        learning_rate=config.learning_rate,
        rng=np.random.default_rng(0),
        group=SINGLE_PROCESS,
        progress=silent,
    )


def compared(name: str, weights: Weights, world: World, targets: np.ndarray) -> list[object]:
    targets = np.sort(np.random.default_rng(0).permutation(targets)[:MAX_TARGETS])
    counted = replay(Counting(), world, targets, "time-not-given").ranks
    row: list[object] = [name, len(targets), np.mean(1 / counted)]
    for board in "time-not-given", "time-given":
        ranks = replay(BuiltIn(weights), world, targets, board).ranks
        row += [np.mean(1 / ranks), f"{np.mean(1 / ranks) / np.mean(1 / counted):.2f}"]
    return [*row, np.mean(counted == 1), np.mean(ranks == 1)]


def measure(given: argparse.Namespace) -> Iterator[list[object]]:
    def path(name: str) -> Path:
        return next(given.data.rglob(name))

    rng, drawn = np.random.default_rng(0), {}
    for name, files in SETS.items():
        experiment = load_experiment([path(files[0])])
        rows = experiment.split.train if name == "New York" else experiment.world.in_time_order()
        ways = (True, True, IN_A_CITY), (False, True, ALONE), (False, False, WITHOUT_CATALOGUE)
        drawn[name] = [
            drawn_from(copy_of(experiment.world, rows, crowd=crowd, catalogue=catalogue), n, rng)
            for crowd, catalogue, n in ways
        ]
    gps = timelines(path(GPS[1]))
    drawn[GPS[0]] = [drawn_from(gps, OF_GPS, rng)]

    def without(left_out: str | None) -> Weights:
        return trained([part for name, own in drawn.items() if name != left_out for part in own])

    if given.write:
        safetensors.numpy.save_file(without(None), built_in.FILE)
    for name, files in SETS.items():
        weights = without(name)
        for file in files:
            experiment = load_experiment([path(file)])
            yield compared(file, weights, experiment.world, getattr(experiment.split, given.part))
    steps = gps.in_time_order()[gps.visits["previous"][gps.in_time_order()] >= 0]
    halves = dict(zip(("valid", "test"), np.array_split(steps, 2), strict=True))
    yield compared(GPS[1], without(GPS[0]), gps, halves[given.part])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    mrr = "MRR", "Ratio", "MRR, time given", "Ratio"
    headers = ["Left out", "Targets", "`counting`", *mrr, "Acc@1, `counting`", "Acc@1, time given"]
    table(headers, measure(parser.parse_args()))
