"""FPMC and SHAN beside RecBole's, on the same split.

Both rank the places seen in training, with no fallback: any other target, or any by a user whom
training never saw, is a miss for both. Times are CPU seconds, validation included.
"""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.common import table
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.experiment import Experiment
from nextstop.evaluation.summary import differences, measures
from nextstop.models.metrics import rank_of
from nextstop.models.query import Scores, queries_before

HISTORY = 50
MEASURES = "acc@1", "acc@5", "acc@10", "mrr"


def write_parts(experiment: Experiment, folder: Path) -> np.ndarray:
    """RecBole's files. Returns the test targets that are in them."""
    world, split = experiment.world, experiment.split
    users, places = world.visits["user"], world.visits["place"]
    known = np.isin(places, places[split.train]) & np.isin(users, users[split.train])
    (folder / "visits").mkdir()
    for part in ("train", "valid", "test"):
        lines, kept, rows = (
            ["user_id:token\titem_id_list:token_seq\titem_id:token"],
            [],
            getattr(split, part),
        )
        for row, query in zip(rows, queries_before(world, rows, "time-not-given"), strict=True):
            history = places[query.history[known[query.history]]][-HISTORY:]
            if known[row] and len(history):
                lines.append(f"{users[row]}\t{' '.join(map(str, history))}\t{places[row]}")
                kept.append(row)
        (folder / "visits" / f"visits.{part}.inter").write_text("\n".join(lines))
    return np.array(kept)


def side_by_side(experiment: Experiment, python: Path, folder: Path) -> Iterator[list[object]]:
    world, test = experiment.world, experiment.split.test
    rows = write_parts(experiment, folder)

    def marked(answers: list[Scores]) -> dict[str, np.ndarray]:
        ranks = np.full(len(test), np.inf)
        ranks[np.isin(test, rows)] = list(map(rank_of, answers, world.visits["place"][rows]))
        return measures(ranks[None, :, None])

    for name in ("fpmc", "shan"):
        script = Path(__file__).with_name("recbole_peer.py").resolve()
        subprocess.run([python, script, name.upper(), folder], check=True, cwd=folder)
        peer = dict(np.load(folder / f"{name.upper()}.npz"))
        theirs = marked([Scores(peer["places"], scores) for scores in peer["scores"]])
        yield [
            f"RecBole {peer['version']} {name}",
            *(theirs[m].mean() for m in MEASURES),
            "",
            f"{peer['seconds']:.0f} s",
        ]
        fitted = experiment.fit(name)
        ours = marked(fitted.models[0].score(world, queries_before(world, rows, "time-not-given")))
        gaps = differences({"ours": ours, "theirs": theirs}, world.visits["user"][test])
        lead = "{:+.3f} ({:+.3f} to {:+.3f})".format(*gaps["ours"]["theirs"]["mrr"])
        spent = (
            f"{fitted.train_cpu_s:.0f} s, {fitted.train_cpu_s / peer['seconds']:.2f} of RecBole's"
        )
        yield [name, *(ours[m].mean() for m in MEASURES), lead, spent]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--peer", type=Path, required=True, help="A Python that has RecBole.")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        results = side_by_side(load_experiment([given.file]), given.peer.absolute(), Path(scratch))
        table(["Model", *MEASURES, "Lead in MRR", "Training"], results)
