"""Training a model on everything that is stored."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from nextstop.core.errors import ModelError
from nextstop.core.progress import Progress
from nextstop.core.world import World
from nextstop.evaluation.split import by_time
from nextstop.models.counting import Counting
from nextstop.models.folder import Trained
from nextstop.models.metrics import validation_mrr
from nextstop.models.registry import DEFAULT_MODEL, create

HELD_OUT = 0.1
MIN_HELD_OUT = 10


@dataclass(frozen=True)
class TrainReport:
    model: str  # the one now in use
    summary: str
    validation_mrr: dict[str, float]  # of the model asked for, and of `counting`
    validation_targets: int
    visits: int
    seed: int
    seconds: float
    trained_at: str


def train(
    world: World, name: str, settings: Mapping[str, Any] | None, seed: int, progress: Progress
) -> Trained:
    """Fit on the older visits, choose on the latest tenth, and then learn from that too.

    The default model must beat `counting` to be kept. Any other was asked for by name, and is.
    """
    started = time.perf_counter()
    model = create(name, settings)
    rows = world.in_time_order()
    if not len(rows):
        raise ModelError("There are no visits to learn from. Import some first.")
    lesson = by_time(world, 1 - HELD_OUT, HELD_OUT).lesson(world, seed, progress)
    mrr: dict[str, float] = {}
    if name == DEFAULT_MODEL and len(lesson.valid) < MIN_HELD_OUT:
        name, model = "counting", Counting()
        summary = "Now using counting: there are too few visits yet to test a trained model on."
    else:
        model.fit(lesson)
        progress("Comparing with counting", 0, None)
        for label, rival in {name: model, "counting": Counting()}.items():
            mrr[label] = validation_mrr(rival, world, lesson.valid, "time-not-given")
        if name == DEFAULT_MODEL and mrr[name] < mrr["counting"]:
            name, model = "counting", Counting()
        model.catch_up(lesson, rows[len(lesson.train) :])
        scores = ", ".join(f"{label} {value:.3f}" for label, value in mrr.items())
        summary = f"Now using {name}. MRR on {len(lesson.valid):,} held-out visits: {scores}."
    report = TrainReport(
        model=name,
        summary=summary,
        validation_mrr=mrr,
        validation_targets=len(lesson.valid),
        visits=len(rows),
        seed=seed,
        seconds=round(time.perf_counter() - started, 1),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    return Trained(name, model, asdict(report))
