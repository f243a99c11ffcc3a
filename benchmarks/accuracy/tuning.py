"""Four trials on validation for each baseline. Each changes one setting of the best so far."""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.common import table
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.checkpoints import Checkpoints
from nextstop.evaluation.evaluator import Task
from nextstop.evaluation.experiment import Experiment
from nextstop.models.registry import BASELINES

START = {"loss": "paper", "learning_rate": 0.005, "weight_decay": 0}
# The defaults of shan came from further trials. These four start from what the others have.
PLAIN = {"shan": {"size": 50, "batch_size": 128, "negatives": 64, "patience": 2}}
CHANGES = {
    "Paper's loss": {},
    "Softmax": {"loss": "softmax"},
    "Weight decay 0.1": {"weight_decay": 0.1},
    "Learning rate 0.002": {"learning_rate": 0.002},
}


def tune(experiment: Experiment, name: str) -> Iterator[object]:
    best, best_mrr = START, 0.0
    for change in CHANGES.values():
        fitted = experiment.fit(name, PLAIN.get(name, {}) | best | change)
        mrr = experiment.score(fitted, Task(part="valid"))["mrr"]
        if mrr > best_mrr:
            best, best_mrr = best | change, mrr
        yield mrr
    yield ", ".join(f"{key}={value}" for key, value in best.items())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--checkpoints", type=Path, default=Path("tuning.models"))
    given = parser.parse_args()
    loaded = replace(load_experiment([given.file]), checkpoints=Checkpoints(given.checkpoints))
    rows = ([name, *tune(loaded, name)] for name in given.model or BASELINES)
    table(["Validation MRR", *CHANGES, "Chosen"], rows)
