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
from nextstop.models.registry import create

HELD_OUT = 0.1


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
    """Fit on the older visits, choose on the latest tenth, and then learn from that too."""
    started = time.perf_counter()
    model = create(name, settings)
    rows = world.in_time_order()
    if not len(rows):
        raise ModelError("There are no visits to learn from. Import some first.")
    lesson = by_time(world, 1 - HELD_OUT, HELD_OUT).lesson(world, seed, progress)
    model.fit(lesson)
    mrr = {
        label: validation_mrr(rival, world, lesson.valid, "time-not-given")
        for label, rival in {name: model, "counting": Counting()}.items()
    }
    model.catch_up(lesson, rows[len(lesson.train) :])
    scores = ", ".join(f"{label} {value:.3f}" for label, value in mrr.items())
    report = TrainReport(
        model=name,
        summary=f"Now using {name}. MRR on {len(lesson.valid):,} held-out visits: {scores}.",
        validation_mrr=mrr,
        validation_targets=len(lesson.valid),
        visits=len(rows),
        seed=seed,
        seconds=round(time.perf_counter() - started, 1),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    return Trained(name, model, asdict(report))
