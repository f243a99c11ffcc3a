"""Accuracy on every board, and on first visits, with each model fitted once for each seed."""

import argparse
from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import table
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.evaluator import Task
from nextstop.models.query import BOARDS

LEARNERS = ("fusion", "janicp")  # the others are the same for any seed
MEASURES = ("acc@1", "acc@5", "acc@10", "mrr")


def measure(given: argparse.Namespace, file: Path) -> Iterator[list[object]]:
    experiment = load_experiment([file])
    for spec in given.model or ["counting", "nearby-popular", "item-cf", "fusion"]:
        name, *settings = spec.split(":")
        seeds = range(given.seeds if name.startswith(LEARNERS) else 1)
        fitted = experiment.fit(name, dict(pair.split("=") for pair in settings), seeds)
        tasks = [(board, None) for board in BOARDS] + [("time-not-given", "new")]
        if not fitted.models[0].uses_target_time and name != "counting":
            tasks = tasks[-1:] if name in ("nearby-popular", "item-cf") else tasks[:1]
        if given.board:
            tasks = [("time-not-given", "new") if b == "new" else (b, None) for b in given.board]
        for board, only in tasks:
            result = experiment.score(fitted, Task(board, given.part, only))
            figures = [with_interval(result, key) for key in MEASURES]
            task = "first visits" if only else board.replace("-", " ")
            ece = f"{result['ece']:.3f} ({result['ece_by_chance']:.3f})" if result["ece"] else ""
            rest = result["candidate_recall"], ece, f"{result['train_s']:.0f} s"
            yield [spec, task, result["targets"], *figures, *rest]


def with_interval(result: dict, key: str) -> str:
    low, high = result["intervals"][key]
    return f"{result[key]:.3f} ({low:.3f}-{high:.3f})".replace("0.", ".")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--model", action="append", help="NAME or NAME:KEY=VALUE:...")
    parser.add_argument("--board", action="append", choices=[*BOARDS, "new"])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--part", choices=["valid", "test"], default="test")
    given = parser.parse_args()
    for file in given.files:
        headers = [
            file.name,
            "Board",
            "Targets",
            *MEASURES,
            "Candidate recall",
            "ECE (by chance)",
            "Training",
        ]
        table(headers, measure(given, file))
