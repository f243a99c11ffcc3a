"""Training a model on everything that is stored."""

import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import Any, NamedTuple

from nextstop.core.errors import ModelError, StoreError
from nextstop.core.progress import Progress, silent
from nextstop.core.workers.parallel import Workers
from nextstop.core.world import World
from nextstop.engine.accounts.erasure import scrub_model
from nextstop.engine.accounts.erasure_guard import ErasureGuard
from nextstop.engine.context import EngineContext
from nextstop.engine.guide.fallback import or_counting
from nextstop.evaluation.split import by_time
from nextstop.models import pytorch
from nextstop.models.base import Model, TrainingData
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.metrics import validation_mrr
from nextstop.models.neural.process_group import joined
from nextstop.models.registry import BUILT_IN, DEFAULT_MODEL, GUIDE, create, create_to_fit
from nextstop.models.simple.counting import Counting
from nextstop.models.storage.model_files import Trained, is_tuned_by_default
from nextstop.store import monitoring
from nextstop.store.accounts.erasure import checksum_of, last_erasure

HELD_OUT = 0.1
MIN_HELD_OUT = 10
MIN_UNSEEN = 50
MIN_TO_PREFER_COUNTING = 200  # on fewer held-out visits, it beats the built-in model by chance


@dataclass(frozen=True)
class TrainReport:
    """What came of training. `Engine.train` and `Engine.retrain` return it.

    Attributes:
        model: The name of the model that was put in use. It is `guide` if, for want of PyTorch,
            only `discover` could be tuned.
        summary: The outcome, in sentences to show to a person.
        asked_for: The model that was asked for. `fusion` can give way to `built-in` or `counting`.
        settings: The changes to that model's default settings.
        validation_mrr: The mean reciprocal rank on held-out visits, from 0 to 1, of the model
            asked for and of its rivals, by name. It is empty for a guide, or if there were too few
            to try `fusion`.
        validation_targets: How many held-out visits there were to score.
        visits: How many visits were learnt from, the held-out ones included.
        latest_visit_s: The time of the latest of them, in seconds since 1970 UTC.
        seed: The seed that was used.
        seconds: How long the training took.
        trained_at: When it ended, in ISO 8601 and UTC.
    """

    model: str
    summary: str
    asked_for: str
    settings: dict[str, Any]
    validation_mrr: dict[str, float]
    validation_targets: int
    visits: int
    latest_visit_s: int
    seed: int
    seconds: float
    trained_at: str


class Request(NamedTuple):
    name: str
    settings: Mapping[str, Any]
    seed: int


def train(
    context: EngineContext, asked: Request, workers: Workers, progress: Progress
) -> TrainReport:
    """Fit on the older visits, choose on the latest tenth, and then learn from that too.

    The default model must beat its rivals to be kept, and the guide is tuned with it. Any other
    was asked for by name, and is kept.
    """
    if not asked.settings and context.model_store.current() is None:  # as after an upgrade
        last = _last_request(context)
        asked = asked._replace(settings=last.settings) if last.name == asked.name else asked
    started = time.perf_counter()
    if asked.name == DEFAULT_MODEL and not pytorch.is_installed():
        return _tune_only(context, asked, progress, started)
    model, group = create_to_fit(asked.name, asked.settings), joined()
    guard = ErasureGuard(context.database, None)
    # Ranks that each read the store could see different visits.
    revision, world = group.from_leader(lambda: (context.database.revision(), context.snapshot()))
    data = replace(_training_data(world, asked.seed, progress), workers=workers, group=group)
    choice = _fit_and_choose(asked.name, model, data)
    guide = (
        group.from_leader(lambda: _tuned(context, data)) if asked.name == DEFAULT_MODEL else None
    )
    trained = _finish(asked, choice, data, started, guide)
    if group.rank == 0:
        context.model_store.put(trained)
        _scrub_if_erased(context, revision, guard)
        if not model.discovers:
            _note_run(context, "replaced", asked, choice, data, started)
    return TrainReport(**trained.report)


def retrain(context: EngineContext) -> TrainReport | None:
    """Train again as was last asked, and keep the result only if it is no worse.

    The guide is tuned whatever comes of the model.
    """
    started, version = time.perf_counter(), context.model_store.version()
    current, asked = context.model_in_use(), _last_request(context)
    if asked.name == DEFAULT_MODEL and not pytorch.is_installed():
        report = _tune_only(context, asked, silent, started)
        return report if context.model_store.version() != version else None
    model = create_to_fit(asked.name, asked.settings)
    guard = ErasureGuard(context.database, None)
    revision, data = (
        context.database.revision(),
        _training_data(context.snapshot(), asked.seed, silent),
    )
    choice = _fit_and_choose(asked.name, model, data)
    guide = _tuned(context, data)
    if _is_worse(choice.model, current, data):
        _put_guide(context, guide, version)
        _note_run(context, "not_better", asked, choice, data, started)
        return None
    trained = _finish(asked, choice, data, started, guide)
    # A model that someone has put in use meanwhile is not the one that was beaten.
    stored = context.model_store.put(
        trained, unless=lambda: context.model_store.version() != version
    )
    _scrub_if_erased(context, revision, guard)
    _note_run(context, "replaced" if stored else "not_better", asked, choice, data, started)
    return TrainReport(**trained.report) if stored else None


def _tune_only(
    context: EngineContext, asked: Request, progress: Progress, started: float
) -> TrainReport:
    """All that can be trained by default without PyTorch."""
    create(asked.name, asked.settings)  # to refuse an unknown setting
    version, missing = context.model_store.version(), pytorch.missing(f"Training {DEFAULT_MODEL}")
    if not len((world := context.snapshot()).in_time_order()):
        raise missing
    guide = _tuned(context, data := _training_data(world, asked.seed, progress))
    _put_guide(context, guide, version)
    if not guide or not guide.was_tested:
        raise missing
    choice = _Choice(GUIDE, guide, {}, f"{guide.remark} {missing}")
    return TrainReport(**_finish(asked, choice, data, started).report)


def _tuned(context: EngineContext, data: TrainingData) -> BuiltInGuide | None:
    """None if another guide has been chosen, or tuning has been turned off."""
    with suppress(ModelError):  # training is how a damaged model is replaced
        if (stored := context.model_store.guide()) and not is_tuned_by_default(*stored):
            return None
    guide = BuiltInGuide()
    guide.fit(data)
    return guide


def _put_guide(context: EngineContext, guide: BuiltInGuide | None, version: str | None) -> None:
    """By itself, unless that would change nothing, or lose a model that cannot be read."""
    store = context.model_store
    try:
        stored = store.guide()
    except ModelError:
        return
    if guide and (stored or guide.state()[1]):
        store.put(Trained(GUIDE, guide, {}), unless=lambda: store.version() != version)


def _last_request(context: EngineContext) -> Request:
    """What the stored model was trained with, if that can still be asked for."""
    with suppress(ModelError):  # training is how a damaged model is replaced
        last = context.model_store.report()
        name, settings = last.get("asked_for", DEFAULT_MODEL), last.get("settings", {})
        create(name, settings)
        return Request(name, settings, last.get("seed", 0))
    return Request(DEFAULT_MODEL, {}, 0)


class _Choice(NamedTuple):
    name: str
    model: Model
    mrr: dict[str, float]
    summary: str


def _training_data(world: World, seed: int, progress: Progress) -> TrainingData:
    if not len(world.in_time_order()):
        raise ModelError("There are no visits to learn from. Import some first.")
    return by_time(world, 1 - HELD_OUT, HELD_OUT).training_data(world, seed, progress)


def _fit_and_choose(name: str, model: Model, data: TrainingData) -> _Choice:
    rivals: dict[str, Model] = {name: model, "counting": Counting()}
    is_default = name == DEFAULT_MODEL
    if is_default and getattr(model.config, "pretrained", False):
        rivals = {BUILT_IN: create(BUILT_IN)} | rivals  # first, so that it wins a tie
    if is_default and len(data.valid) < MIN_HELD_OUT:
        summary = f"Now using {BUILT_IN}: there are too few visits yet to test a trained model on."
        return _Choice(BUILT_IN, create(BUILT_IN), {}, summary)
    model.fit(data)
    if model.discovers:  # the next visit is not its question
        return _Choice(name, model, {}, f"Now using {name} for discover. {model.remark}".rstrip())
    data.progress("Comparing with other models", 0, None)
    mrr = data.group.from_leader(
        lambda: {
            label: validation_mrr(rival, data.world, data.valid, "time-not-given")
            for label, rival in rivals.items()
        }
    )
    if is_default:
        is_enough = BUILT_IN not in rivals or len(data.valid) >= MIN_TO_PREFER_COUNTING
        name = max((x for x in mrr if x != "counting" or is_enough), key=mrr.__getitem__)
        model = rivals[name]
    scores = ", ".join(f"{label} {value:.3f}" for label, value in mrr.items())
    summary = f"Now using {name}. MRR on {len(data.valid):,} held-out visits: {scores}."
    return _Choice(name, model, mrr, f"{summary} {model.remark}".rstrip())


def _finish(
    asked: Request,
    choice: _Choice,
    data: TrainingData,
    started: float,
    guide: BuiltInGuide | None = None,
) -> Trained:
    rows = data.world.in_time_order()
    choice.model.catch_up(data, rows[len(data.train) :])
    report = TrainReport(
        model=choice.name,
        summary=f"{choice.summary} {guide.remark}"
        if guide and guide.was_tested
        else choice.summary,
        asked_for=asked.name,
        settings=dict(asked.settings),
        validation_mrr=choice.mrr,
        validation_targets=len(data.valid),
        visits=len(rows),
        latest_visit_s=int(data.world.visits["time_s"][rows[-1]]),
        seed=asked.seed,
        seconds=round(time.perf_counter() - started, 1),
        trained_at=datetime.now(UTC).isoformat(timespec="seconds"),
    )
    return Trained(choice.name, choice.model, asdict(report), guide)


def _note_run(
    context: EngineContext,
    outcome: str,
    asked: Request,
    choice: _Choice,
    data: TrainingData,
    started: float,
) -> None:
    """For the operator's page. A busy database must not fail a training that has succeeded."""
    run = {
        "outcome": outcome,
        "asked_for": asked.name,
        "model": choice.name,
        "visits": len(data.world.in_time_order()),
        "seconds": round(time.perf_counter() - started, 1),
        "validation_mrr": choice.mrr,
    }
    with suppress(StoreError), context.database.exclusive() as connection:
        monitoring.add_run(connection, int(time.time()), run)


def _scrub_if_erased(context: EngineContext, since: int, guard: ErasureGuard) -> None:
    with context.database.read() as connection:
        if last_erasure(connection) <= since:
            return
        erased = guard.all_erased(connection)
    scrub_model(context, set(map(checksum_of, erased)))


def _is_worse(model: Model, current: Trained, data: TrainingData) -> bool:
    """Judged, where there are enough, on visits that the current model has not learnt either."""
    times_s = data.world.visits["time_s"][data.valid]
    unseen = data.valid[times_s > current.report.get("latest_visit_s", 0)]
    targets = unseen if len(unseen) >= MIN_UNSEEN else data.valid

    def mrr(rival: Model) -> float:
        return validation_mrr(rival, data.world, targets, "time-not-given")

    return mrr(model) < or_counting(current.model, mrr)
