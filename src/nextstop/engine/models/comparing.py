"""A comparison of models as it was asked for, whether the visits are in files or are stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.evaluation.checkpoints import Checkpoints
from nextstop.evaluation.comparison import Entry, compare
from nextstop.evaluation.evaluator import Task
from nextstop.evaluation.experiment import Experiment
from nextstop.evaluation.predictions import PredictionsFile
from nextstop.evaluation.provenance import about
from nextstop.evaluation.report.page import Report
from nextstop.models import pytorch
from nextstop.models.base import Model
from nextstop.models.registry import (
    BUILT_IN,
    DEFAULT_MODEL,
    GUIDE,
    available,
    checked_class,
    create,
    create_to_fit,
    load_class,
    name_of,
)

UNTRAINED_MODELS = ("popular", "counting", BUILT_IN)
MAX_SEEDS = 100

File = str | PathLike[str]


@dataclass(frozen=True)
class Comparison:
    """Its parts are checked as they are made, and so before the slow work."""

    entries: Mapping[str, Entry]
    task: Task
    seeds: range
    report: Report | None
    predictions: PredictionsFile | None
    checkpoints: Checkpoints | None

    @classmethod
    def of(
        cls,
        entries: Mapping[str, Entry],
        task: Task,
        seeds: range,
        *,
        report: File | None,
        predictions: File | None,
        checkpoints: File | None,
        inputs: Sequence[Path] = (),
    ) -> Self:
        page = None if report is None else Report(Path(report))
        table = None if predictions is None else PredictionsFile(Path(predictions), inputs)
        folder = checkpoints or (page and page.checkpoints)
        return cls(entries, task, seeds, page, table, Checkpoints(Path(folder)) if folder else None)

    def run(self, experiment: Experiment, inputs: Sequence[Path]) -> dict[str, dict[str, Any]]:
        """Each model's results. A report is headed with the names of `inputs`."""
        experiment = replace(experiment, checkpoints=self.checkpoints)
        results = compare(experiment, self.entries, self.task, self.seeds, self.predictions)
        for label, gaps in results["differences"].items():
            results["models"][label]["differences"] = gaps
        if self.report:
            experiment.progress("Drawing the report", 0, None)
            head = about(inputs, experiment.world, experiment.data_hash)
            self.report.write({"about": head, "groups": {"models": list(self.entries)}, **results})
        return dict(results["models"])


def default_models() -> tuple[str, ...]:
    """For files of check-ins."""
    return ("popular", "counting", DEFAULT_MODEL) if pytorch.is_installed() else UNTRAINED_MODELS


def chosen_models(asked: Sequence[str | type[Model]] | None) -> dict[str, str | type[Model]]:
    """By label, with `all` and the default spelt out. Nothing is imported yet."""
    chosen: dict[str, str | type[Model]] = {}
    for given in asked or default_models():
        if not isinstance(given, str):
            checked_class(given, getattr(given, "__name__", repr(given)))
        for model in (
            [x for x in available() if x not in (BUILT_IN, GUIDE)] if given == "all" else [given]
        ):
            if chosen.setdefault(name_of(model), model) != model:
                raise InputError(f"Two different models are called {name_of(model)}. Rename one.")
    return chosen


def entries_of(
    models: Sequence[str | type[Model]] | None,
    default: Sequence[str],
    settings: Mapping[Any, Mapping[str, Any]],
) -> dict[str, Entry]:
    """A wrong name or setting is refused here, before the slow part."""
    by_label = {getattr(key, "__name__", key): its for key, its in settings.items()}
    chosen = chosen_models(models or default)
    if not models and DEFAULT_MODEL in by_label:  # to give it settings is to ask for it
        chosen[DEFAULT_MODEL] = DEFAULT_MODEL
    if strays := [label for label in by_label if label not in chosen]:
        raise InputError(f"There are settings for {strays[0]}, which is not being evaluated.")
    entries = {}
    for label, model in chosen.items():
        source = load_class(model) if isinstance(model, str) and ":" in model else model
        entries[label] = Entry(source, by_label.get(label, {}))
        create_to_fit(source, entries[label].settings)
    return entries


def guides_of(
    models: Sequence[str | type[Model]] | None, settings: Mapping[Any, Mapping[str, Any]] | None
) -> dict[str, Model]:
    """Untrained, by label, to be scored beside the built-in guide."""
    entries = entries_of(models, [GUIDE], settings or {})
    guides = {label: create(x.name, x.settings) for label, x in entries.items() if x.name != GUIDE}
    for label, model in guides.items():
        if not model.discovers:
            raise InputError(f"{label} cannot serve discover: it must set `discovers = True`.")
    return guides


def seeds_from(first: int, count: int) -> range:
    return range(checks.seed(first), first + checks.count("seeds", count, MAX_SEEDS))
