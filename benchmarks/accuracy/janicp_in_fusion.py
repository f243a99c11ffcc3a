"""What JANICP adds to `fusion`, by two ways of combining them.

Both models are fitted on train. The combination is fitted on the first half of the steps that
follow, which neither has seen, and scored on the second half. Test is not touched.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from benchmarks.common import table
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.summary import intervals
from nextstop.models.fusion.model import Fusion
from nextstop.models.metrics import rank_of, replay
from nextstop.models.query import Scores, queries_before

BOARD = "time-not-given"
RERANKED = 40


def shortlists(fusion: Fusion, janicp, world, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """For `fusion`'s best places: what both models think of them, and which one is right."""
    features = np.zeros((len(rows), RERANKED, 5), np.float32)
    places = np.zeros((len(rows), RERANKED), int)
    for i, query in enumerate(queries_before(world, rows, BOARD)):
        scores = fusion.score(world, [query])[0]
        best = scores.take(np.argsort(-scores.values)[:RERANKED])
        shares = np.zeros(len(world.places))
        if janicp.can_answer(world, query):
            opinion = janicp.score(world, [query])[0]
            shares[opinion.places] = opinion.values
        share, places[i] = shares[best.places], best.places
        is_new = ~np.isin(best.places, world.visits["place"][query.history])
        length = np.full(RERANKED, np.log(len(query.history)) / 3)
        columns = np.log(best.values), np.log1p(1000 * share) / 3, share > 0, is_new, length
        features[i] = np.column_stack(columns)
    return features, places, world.visits["place"][rows]


def stacked_ranks(fitting: tuple[np.ndarray, ...], scored: tuple[np.ndarray, ...]) -> np.ndarray:
    """A second small network corrects `fusion`'s scores, with JANICP's among its inputs."""
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(5, 16), torch.nn.Tanh(), torch.nn.Linear(16, 1))
    optimiser = torch.optim.AdamW(network.parameters(), 0.01, weight_decay=0.1)
    listed, slots = np.nonzero(fitting[1] == fitting[2][:, None])
    x = torch.from_numpy(fitting[0][listed])
    for _ in range(150):
        optimiser.zero_grad()
        logits = x[..., 0] + network(x)[..., 0]
        torch.nn.functional.cross_entropy(logits, torch.from_numpy(slots)).backward()
        optimiser.step()
    x = torch.from_numpy(scored[0])
    values = (x[..., 0] + network(x)[..., 0]).detach().numpy()
    return np.array([rank_of(Scores(p, v), t) for v, p, t in zip(values, *scored[1:], strict=True)])


def run(file: Path) -> None:
    experiment = load_experiment([file])
    world, split = experiment.world, experiment.split
    rows = world.in_time_order()
    rows = rows[len(split.train) : np.flatnonzero(rows == split.valid[-1])[0] + 1]
    fitting, scored = np.array_split(rows[world.visits["previous"][rows] >= 0], 2)
    fusion, janicp = (experiment.fit(name).models[0] for name in ("fusion", "janicp"))
    ranks = {"fusion": replay(fusion, world, scored, BOARD).ranks}
    ranks["janicp"] = replay(janicp, world, scored, BOARD).ranks
    stacked = stacked_ranks(
        *(shortlists(fusion, janicp, world, part) for part in (fitting, scored))
    )
    ranks["Stacked by a second network"] = np.where(np.isfinite(stacked), stacked, ranks["fusion"])
    fusion.janicp = janicp
    fusion.calibrate(replace(split.training_data(world, 0), valid=fitting))
    ranks["Weighed in, with its candidates"] = replay(fusion, world, scored, BOARD).ranks

    def row(name: str, own: np.ndarray) -> list[object]:
        gain = 1 / own - 1 / ranks["fusion"]
        low, high = intervals(gain[None], world.visits["user"][scored])[0]
        hits = (np.mean(own <= k) for k in (1, 10, 10**9))
        return [name, *hits, np.mean(1 / own), f"{gain.mean():+.4f} ({low:+.4f} to {high:+.4f})"]

    headers = [f"{len(scored):,} targets", "Acc@1", "Acc@10", "Candidate recall", "MRR", "MRR gain"]
    table(headers, (row(name, own) for name, own in ranks.items()))
    print(
        f"\nWeights of the network, none, JANICP and its knowing the place: {fusion.mixes[BOARD]}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    run(parser.parse_args().file)
