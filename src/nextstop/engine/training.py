"""Training a model on everything that is stored."""

import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

from nextstop.core.errors import ModelError
from nextstop.core.progress import Progress, silent
from nextstop.engine.erasing import scrub_model
from nextstop.engine.live import Live
from nextstop.evaluation.split import by_time
from nextstop.models.base import Lesson, Model
from nextstop.models.counting import Counting
from nextstop.models.folder import Trained
from nextstop.models.metrics import validation_mrr
from nextstop.models.registry import DEFAULT_MODEL, create
from nextstop.store.erasure import last_erasure

HELD_OUT = 0.1
MIN_HELD_OUT = 10
MIN_UNSEEN = 50


@dataclass(frozen=True)
class TrainReport:
    model: str  # the one chosen
    summary: str
    asked_for: str
    settings: dict[str, Any]
    validation_mrr: dict[str, float]  # of the model asked for, and of `counting`
    validation_targets: int
    visits: int
    latest_visit_s: int
    seed: int
    seconds: float
    trained_at: str


def train(
    live: Live,
    name: str,
    settings: Mapping[str, Any],
    seed: int,
    progress: Progress,
    to_beat: Trained | None = None,
) -> TrainReport | None:
    """Fit on the older visits, choose on the latest tenth, and then learn from that too.

    The default model must beat `counting` to be kept. Any other was asked for by name, and is.
    With `to_beat`, nothing changes and None is returned unless the new model is at least as good.
    """
    started, model = time.perf_counter(), create(name, settings)
    revision, version, world = live.database.revision(), live.shelf.version(), live.snapshot()
    rows = world.in_time_order()
    if not len(rows):
        raise ModelError("There are no visits to learn from. Import some first.")
    lesson = by_time(world, 1 - HELD_OUT, HELD_OUT).lesson(world, seed, progress)
    chosen, model, mrr, summary = _fit_and_choose(name, model, lesson)
    if to_beat is not None and _is_worse(model, to_beat, lesson):
        return None
    model.catch_up(lesson, rows[len(lesson.train) :])
    report = TrainReport(
        model=chosen,
        summary=summary,
        asked_for=name,
        settings=dict(settings),
        validation_mrr=mrr,
        validation_targets=len(lesson.valid),
        visits=len(rows),
        latest_visit_s=int(world.visits["time_s"][rows[-1]]),
        seed=seed,
        seconds=round(time.perf_counter() - started, 1),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    # A model that someone has put in use meanwhile is not the one that was beaten.
    stored = live.shelf.put(
        Trained(chosen, model, asdict(report)),
        unless=lambda: to_beat is not None and live.shelf.version() != version,
    )
    with live.database.read() as connection:
        erased_meanwhile = last_erasure(connection) > revision
    if erased_meanwhile:
        scrub_model(live)
    return report if stored else None


def retrain(live: Live) -> TrainReport | None:
    """Train again as was last asked, and keep the result only if it is no worse."""
    current = live.shelf.current() or Trained("counting", Counting(), {})
    last = current.report
    asked = last.get("asked_for", DEFAULT_MODEL), last.get("settings", {}), last.get("seed", 0)
    return train(live, *asked, silent, to_beat=current)


def _fit_and_choose(
    name: str, model: Model, lesson: Lesson
) -> tuple[str, Model, dict[str, float], str]:
    if name == DEFAULT_MODEL and len(lesson.valid) < MIN_HELD_OUT:
        summary = "Now using counting: there are too few visits yet to test a trained model on."
        return "counting", Counting(), {}, summary
    model.fit(lesson)
    lesson.progress("Comparing with counting", 0, None)
    mrr = {
        label: validation_mrr(rival, lesson.world, lesson.valid, "time-not-given")
        for label, rival in {name: model, "counting": Counting()}.items()
    }
    if name == DEFAULT_MODEL and mrr[name] < mrr["counting"]:
        name, model = "counting", Counting()
    scores = ", ".join(f"{label} {value:.3f}" for label, value in mrr.items())
    return (
        name,
        model,
        mrr,
        f"Now using {name}. MRR on {len(lesson.valid):,} held-out visits: {scores}.",
    )


def _is_worse(model: Model, current: Trained, lesson: Lesson) -> bool:
    """Judged, where there are enough, on visits that the current model has not learnt either."""
    times_s = lesson.world.visits["time_s"][lesson.valid]
    unseen = lesson.valid[times_s > current.report.get("latest_visit_s", 0)]
    targets = unseen if len(unseen) >= MIN_UNSEEN else lesson.valid
    new, old = (
        validation_mrr(m, lesson.world, targets, "time-not-given") for m in (model, current.model)
    )
    return new < old
