"""One data set and its split, on which models are fitted and scored."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.core.world import World
from nextstop.evaluation.split import Split
from nextstop.evaluation.summary import calibration_error, chance_calibration_error, summarise
from nextstop.models.base import Model
from nextstop.models.metrics import replay
from nextstop.models.query import Board
from nextstop.models.ranking import Only
from nextstop.models.registry import create

Part = Literal["valid", "test"]


@dataclass(frozen=True)
class Fitted:
    models: Sequence[Model]  # one for each seed
    train_s: float  # the mean for one


@dataclass(frozen=True)
class Experiment:
    world: World
    split: Split
    progress: Progress = silent

    def fit(
        self, name: str, settings: Mapping[str, Any] | None = None, seeds: Sequence[int] = (0,)
    ) -> Fitted:
        models = [create(name, settings) for _ in seeds]
        started = time.perf_counter()
        for model, seed in zip(models, seeds, strict=True):
            model.fit(self.split.lesson(self.world, seed, self.progress))
        return Fitted(models, (time.perf_counter() - started) / len(seeds))

    def targets(self, part: Part, only: Only | None = None) -> np.ndarray:
        """With `only`, just the first visits or just the revisits."""
        rows = self.split.valid if part == "valid" else self.split.test
        if only is not None:
            rows = rows[self.world.visits["first"][rows] == (only == "new")]
        if not len(rows):
            raise InputError(f"There is nothing to score: the {part} part has no targets.")
        return rows

    def score(
        self, fitted: Fitted, board: Board, part: Part = "test", only: Only | None = None
    ) -> dict[str, Any]:
        rows = self.targets(part, only)
        runs = [replay(m, self.world, rows, board, only, self.progress) for m in fitted.models]
        visits = self.world.visits[rows]
        return {
            "board": board,
            "part": part,
            "seeds": len(fitted.models),
            "train_s": fitted.train_s,
            **summarise(np.array([run.ranks for run in runs]), visits["user"], visits["first"]),
            # Probabilities are of any next visit, so they cannot be checked on just one kind.
            "ece": None if only else calibration_error(runs),
            "ece_by_chance": None if only else chance_calibration_error(runs),
        }
