"""Trains the guide's weights, and scores weights trained with each data set left out in turn.

    python -m benchmarks.accuracy.guide DATA [--write] [--part valid]

DATA holds the files in `SETS`. `--write` replaces the weights in the package. If `implicit` is
installed, its ALS is scored too, with the best of `ALS_SETTINGS` on the validation moments.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import scipy.sparse
import torch

from benchmarks.accuracy.built_in import SETS, copy_of
from benchmarks.common import table
from nextstop.core.geo import METRES_PER_DEGREE, distance_m
from nextstop.core.world import World
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation import first_visits
from nextstop.models.discovery import network, signals
from nextstop.models.discovery.candidates import REACH_M, candidates
from nextstop.models.discovery.guide import search_for
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.query import NO_PLACES, Query, query_at

SCORED = {
    "New York": "foursquare-nyc.tsv.gz",
    "Charlotte": "charlotte.csv.gz",
    "Weeplaces": "weeplaces.csv.gz",
    "Tokyo": "foursquare-tokyo-sample.csv.gz",
    "Gowalla": "gowalla.tsv.gz",
}
QUESTIONS, MOMENTS = 10_000, 10  # of each set
SAMPLED = 160  # candidates of a question, its right answers among them
NEAR_M = 3000  # with `near`, the right answers are those this close
# How often a question has no crowd, has `near`, and then is from a newcomer or from a traveller.
ALONE, NEAR, NEWCOMER, TRAVELLER = 0.2, 0.3, 0.2, 0.25
WIDTHS, EPOCHS, BATCH, LEARNING_RATE, DECAY = (48, 24), 6, 64, 4e-3, 0.6
ALS_SETTINGS = [
    {"factors": factors, "regularization": regularization, "alpha": alpha}
    for factors in (4, 16, 64)
    for regularization, alpha in ((1, 2), (30, 5), (100, 20))
]


class Examples(NamedTuple):
    signals: np.ndarray  # question, candidate, signal
    is_real: np.ndarray  # and not padding
    answers: np.ndarray  # each right candidate's share of the question's targets


def drawn_from(source: World, rows: np.ndarray, rng: np.random.Generator) -> Examples:
    worlds = [copy_of(source, rows, crowd=crowd, catalogue=True) for crowd in (True, False)]
    times_s = np.sort(worlds[0].visits["time_s"])
    times_s = times_s[times_s <= times_s[-1] - first_visits.HORIZON_S]
    asked = [
        (int(moment_s), *pair)
        for moment_s in np.quantile(times_s, np.linspace(0.15, 1, MOMENTS))
        for pair in first_visits.targets_after(worlds[0], int(moment_s)).items()
    ]
    chosen = np.sort(np.resize(rng.permutation(len(asked)), min(QUESTIONS, 2 * len(asked))))
    found = (example(worlds[int(rng.random() < ALONE)], *asked[i], rng) for i in chosen)
    return Examples(*map(np.stack, zip(*filter(None, found), strict=True)))


def example(
    world: World, moment_s: int, user: int, targets: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, ...] | None:
    query, right, places = (
        query_at(world, user, moment_s),
        world.visits["place"][targets],
        world.places.table,
    )
    is_traveller = False
    if rng.random() < NEAR:  # a short walk or ride from somewhere that they will go
        lat, lon = world.places.position(rng.choice(right))
        north, east = rng.normal(0, rng.choice([300, 700, 1500]), 2) / METRES_PER_DEGREE
        query = query._replace(near=(lat + north, lon + east / np.cos(np.radians(lat))))
        right = right[distance_m(*query.near, places["lat"][right], places["lon"][right]) <= NEAR_M]
        if (chance := rng.random()) < NEWCOMER:
            query = query._replace(history=NO_PLACES)
        is_traveller = chance > 1 - TRAVELLER
    search = search_for(world, query)
    if is_traveller:  # their taste alone is known: their places lie far off, and nobody shares them
        own = search.profile.places
        own["x"], own["place"] = (
            own["x"] + 0.1,
            np.flatnonzero(world.crowd(moment_s).by_place.spans["count"] == 0)[0],
        )
    found = candidates(search, NO_PLACES, REACH_M)
    is_right = np.isin(found["place"], right)
    if not is_right.any():
        return None
    order = np.argsort(rng.random(len(found)) - is_right)[:SAMPLED]
    padding = 0, SAMPLED - len(order)
    return (
        np.pad(signals.signals_of(search, found)[order].astype(np.float16), (padding, (0, 0))),
        np.pad(np.ones(len(order), bool), padding),
        np.pad((is_right[order] / len(right)).astype(np.float32), padding),
    )


def trained(parts: list[Examples]) -> network.Weights:
    torch.manual_seed(0)
    x, is_real, answers = (
        torch.from_numpy(np.concatenate(each)) for each in zip(*parts, strict=True)
    )
    sample = x[::10][is_real[::10]].float()
    mean, scale = sample.mean(0), 1 / (sample.std(0) + 0.05)
    first, second = WIDTHS
    layers = torch.nn.Sequential(
        torch.nn.Linear(len(mean), first),
        torch.nn.ReLU(),
        torch.nn.Linear(first, second),
        torch.nn.ReLU(),
        torch.nn.Linear(second, 1, bias=False),
    )
    optimiser = torch.optim.AdamW(layers.parameters(), weight_decay=DECAY)
    batches = [rows for _ in range(EPOCHS) for rows in torch.randperm(len(x)).split(BATCH)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, len(batches))
    for rows in batches:
        logits = layers((x[rows].float() - mean) * scale)[..., 0].masked_fill(~is_real[rows], -1e4)
        optimiser.zero_grad()
        (-(logits.log_softmax(1) * answers[rows]).sum(1).mean()).backward()
        optimiser.step()
        schedule.step()
    return {
        name: value.numpy()
        for name, value in (layers.state_dict() | {"mean": mean, "scale": scale}).items()
    }


def als(**settings: float) -> first_visits.Ranker:
    """Fitted at each moment on every visit so far, with no crowd's limits to keep."""
    from implicit.als import AlternatingLeastSquares

    @cache
    def fitted(world: World, moment_s: int) -> AlternatingLeastSquares:
        known = world.visits[world.visits["time_s"] <= moment_s]
        shape = len(world.users), len(world.places)
        counts = scipy.sparse.csr_matrix(
            (np.ones(len(known)), (known["user"], known["place"])), shape
        )
        model = AlternatingLeastSquares(**settings, iterations=10, num_threads=1, random_state=0)
        model.fit(counts.log1p().astype(np.float32), show_progress=False)
        return model

    def rank(world: World, query: Query) -> np.ndarray:
        model = fitted(world, query.now_s)
        values = model.item_factors @ model.user_factors[query.user]
        values[values < np.partition(values, -1000)[-1000]] = 0  # sorting them all is slow
        return first_visits.best_destinations(world, query, values)

    return rank


def tuned_als(world: World) -> first_visits.Ranker:
    rivals = {str(i): als(**settings) for i, settings in enumerate(ALS_SETTINGS)}
    results = first_visits.compare(world, rivals, first_visits.moments_of(world, "valid"))
    return rivals[max(results, key=lambda label: results[label]["recall@10"])]


def examples_in(data: Path) -> dict[str, Examples]:
    rng, drawn = np.random.default_rng(0), {}
    for name, files in SETS.items():
        experiment = load_experiment([next(data.rglob(files[0]))])
        rows = experiment.split.train if name == "New York" else experiment.world.in_time_order()
        drawn[name] = drawn_from(experiment.world, rows, rng)
    return drawn


def measure(given: argparse.Namespace) -> Iterator[list[object]]:
    drawn = examples_in(given.data)
    if given.write:
        safetensors.numpy.save_file(trained(list(drawn.values())), network.FILE)
    for name, file in SCORED.items():
        world = load_experiment([next(given.data.rglob(file))]).world
        model = BuiltInGuide(trained([x for its, x in drawn.items() if its != name]))
        rankers = first_visits.rankers() | {"discover": first_visits.guided_by(model)}
        if find_spec("implicit"):
            rankers["ALS"] = tuned_als(world)
        moments_s = first_visits.moments_of(world, given.part)
        for label, found in first_visits.compare(world, rankers, moments_s).items():
            interval = "{:.3f}-{:.3f}".format(*found["interval"])
            measures = (
                found[x] for x in ("hit@10", "coverage", "categories", "kinds", "destinations")
            )
            yield [name, found["questions"], label, found["recall@10"], interval, *measures]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    measures = "Hit@10", "Coverage", "Categories", "Kinds", "Destinations"
    table(
        ["Left out", "Questions", "Ranker", "Recall@10", "95%", *measures],
        measure(parser.parse_args()),
    )
