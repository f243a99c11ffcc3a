"""What models are asked in a comparison, and how their answers are scored."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from nextstop.core.errors import InputError
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.progress import Progress, silent
from nextstop.core.records.guide import Only
from nextstop.core.world import World
from nextstop.evaluation import summary
from nextstop.evaluation.guard import Guard
from nextstop.evaluation.split import Part, Split
from nextstop.models.base import Model
from nextstop.models.metrics import Outcomes, answers, rank_of
from nextstop.models.query import BOARDS, Board, Scores, queries_before

MAX_HOURS = 168


@dataclass(frozen=True)
class Task:
    board: Board = "time-not-given"
    part: Part = "test"
    only: Only | None = None  # just the first visits, or just the revisits
    hours: float | None = None  # every place visited this soon is right; None: only the next

    def __post_init__(self) -> None:
        if self.board not in BOARDS:
            raise InputError(f"board must be one of: {', '.join(BOARDS)}.")
        if self.part not in ("valid", "test") or self.only not in (None, "new", "known"):
            raise InputError('part must be "valid" or "test", and only must be "new" or "known".')
        if self.hours is None:
            return
        if not 0 < self.hours <= MAX_HOURS:
            raise InputError(f"hours must be above 0 and at most {MAX_HOURS}.")
        if self.board != "time-not-given" or self.only:
            raise InputError("hours asks straight after a visit, about all places: use it alone.")


class Run(NamedTuple):
    """What one fitted model answered for each target."""

    ranks: np.ndarray  # [targets, right places], padded with NaN; infinite for a miss
    top: np.ndarray  # the first place in each list, or -1 if the list was empty
    top_probability: np.ndarray  # NaN where the model gave none


class Evaluator:
    """A task on one data set."""

    def __init__(self, world: World, split: Split, task: Task) -> None:
        self.world, self.task = world, task
        if task.hours is None:
            rows = split.valid if task.part == "valid" else split.test
            if task.only is not None:
                rows = rows[world.visits["first"][rows] == (task.only == "new")]
            self.right = [[place] for place in world.visits["place"][rows].tolist()]
        else:
            # A file may mark only the end of each outing as a target, which nothing follows.
            within = places_within(world, split.steps[task.part], task.hours)
            rows, self.right = np.array(list(within), np.int32), list(map(sorted, within.values()))
        if not len(rows):
            raise InputError(f"There is nothing to score: the {task.part} part has no targets.")
        self.targets, self.users = rows, world.visits["user"][rows]
        self.queries = queries_before(world, rows, task.board)
        visits = world.visits[rows]
        # What intervals resample whole. One user alone would give intervals of no width.
        days = (visits["time_s"] + visits["offset_s"]) // DAY_S
        self.clusters = self.users if np.ptp(self.users) else days
        self.is_new = visits["first"]
        self.is_repeat = visits["place"] == world.visits["place"][visits["previous"]]
        self.history_lengths = np.array([len(query.history) for query in self.queries])

    def run(self, model: Model, progress: Progress) -> Run:
        """Ask a built-in model, in the whole world."""
        run = self._empty_run()
        given = answers(model, self.world, self.queries, self.task.only, progress)
        for number, scores in enumerate(given):
            self._record(run, number, scores)
        return run

    def run_guarded(
        self, models: Sequence[Model], guard: Guard, progress: Progress
    ) -> list[Run | Exception]:
        """Ask models in a world that holds only the past. One that fails gives its error.

        They go through time together, so that none can pass the future to another through a
        class attribute or a module's cache.
        """
        runs: list[Run | Exception] = [self._empty_run() for _ in models]
        done = 0
        for numbers, queries in guard.replay(self.queries):
            progress("Scoring", done, len(self.queries))
            done += len(numbers)
            for i, (model, run) in enumerate(zip(models, runs, strict=True)):
                if isinstance(run, Exception):
                    continue
                try:
                    given = answers(model, guard.world, queries, self.task.only, silent)
                    for number, scores in zip(numbers, given, strict=True):
                        self._record(run, number, guard.in_source(scores))
                except Exception as error:
                    runs[i] = error
            if all(isinstance(run, Exception) for run in runs):
                break
        return runs

    def figures(self, runs: Sequence[Run]) -> tuple[dict[str, Any], summary.Measures]:
        """The figures of one model's runs, and what each target gave."""
        ece = by_chance = None
        # Probabilities are of the next visit, of whatever kind.
        if self.task.hours is None and self.task.only is None:
            outcomes = [Outcomes(run.ranks[:, 0], run.top_probability) for run in runs]
            ece = summary.calibration_error(outcomes)
            by_chance = summary.chance_calibration_error(outcomes)
        each = summary.measures(np.array([run.ranks for run in runs]))
        figures = summary.summarise(
            each, self.clusters, self.is_new, self.is_repeat, self.history_lengths
        )
        return {**asdict(self.task), **figures, "ece": ece, "ece_by_chance": by_chance}, each

    def _empty_run(self) -> Run:
        count, most = len(self.right), max(map(len, self.right))
        return Run(np.full((count, most), np.nan), np.full(count, -1), np.full(count, np.nan))

    def _record(self, run: Run, number: int, scores: Scores) -> None:
        right = self.right[number]
        run.ranks[number, : len(right)] = [rank_of(scores, place) for place in right]
        run.top[number] = top_of(scores, right)
        if scores.are_probabilities:
            run.top_probability[number] = scores.values.max(initial=0)


def places_within(world: World, steps: np.ndarray, hours: float) -> dict[int, set[int]]:
    """For each step, the places visited within `hours` of the visit before it, if there are any.

    Only the steps themselves count, so that answers on validation never come from the test part.
    """
    visits = world.visits[steps]
    known = dict(
        zip(steps.tolist(), visits[["time_s", "place", "following"]].tolist(), strict=True)
    )
    ends_s = world.visits["time_s"][visits["previous"]] + hours * HOUR_S
    found: dict[int, set[int]] = {}
    for step, end_s in zip(known, ends_s.tolist(), strict=True):
        row = step
        while row in known and known[row][0] <= end_s:
            _, place, row = known[row]
            found.setdefault(step, set()).add(place)
    return found


def top_of(scores: Scores, right: Sequence[int]) -> int:
    """The first place, or -1. As in a rank, a tie goes against the right places."""
    if not len(scores.places):
        return -1
    tied = scores.places[scores.values == np.fmax.reduce(scores.values)]
    if len(tied) > 1 and len(wrong := np.setdiff1d(tied, right)):
        tied = wrong
    return int(tied.min()) if len(tied) else -1
