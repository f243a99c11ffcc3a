"""Comparing models on files. No stored data is read or written."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.core.records.guide import Only
from nextstop.core.records.places import Place
from nextstop.core.world import World
from nextstop.engine.engine import open as open_engine
from nextstop.engine.models.comparing import (
    Comparison,
    File,
    default_models,
    entries_of,
    guides_of,
    seeds_from,
)
from nextstop.engine.models.stored_evaluation import first_visits_in
from nextstop.evaluation.checkpoints import Checkpoints
from nextstop.evaluation.comparison import compare
from nextstop.evaluation.evaluator import Task
from nextstop.evaluation.experiment import Experiment
from nextstop.evaluation.papers import data, periods
from nextstop.evaluation.papers.models import GROUPS
from nextstop.evaluation.provenance import about
from nextstop.evaluation.report.page import Report
from nextstop.evaluation.split import Part, Split, as_marked, by_time
from nextstop.formats import ImportOptions, catalogues_first, read_file
from nextstop.models.base import Model
from nextstop.models.query import Board

EXPERIMENTS = ("data", *GROUPS, "periods")


class _NeedsMining(Exception):
    """The files hold GPS fixes, of which only an engine can make visits."""


def evaluate(
    *files: File,
    models: Sequence[str | type[Model]] | None = None,
    board: Board = "time-not-given",
    part: Part = "test",
    only: Only | None = None,
    hours: float | None = None,
    seed: int = 0,
    seeds: int = 1,
    settings: Mapping[Any, Mapping[str, Any]] | None = None,
    report: File | None = None,
    predictions: File | None = None,
    checkpoints: File | None = None,
    progress: Progress = silent,
    **options: Any,
) -> dict[str, dict[str, Any]]:
    """Fit each model on the files' train part, and score it on visits that it has not seen.

    It never opens the data folder. Visits are split by time into 80% to fit, 10% to make choices
    on and 10% to test, unless the files have a `split` column. A model that is not built in is
    shown only the visits that were known at each query's moment.

    Check-ins are evaluated in memory. If any file holds GPS fixes, all are imported into a private
    temporary folder, which is deleted afterwards, and the result is that of `Engine.evaluate`, for
    the `user` option or else for everyone.

    Args:
        *files: Files of check-ins or GPS, and any catalogues of places that they refer to.
        models: Each is a registered name, `"all"`, a subclass of `Model`, `"module:Class"` or
            `"file.py:Class"`. The default is `popular`, `counting` and `fusion`. On GPS, or
            without PyTorch, `built-in` stands in for `fusion`.
        board: When a model is asked. `"time-not-given"` asks at the previous visit, `"later"` at
            a random moment between the two, and `"time-given"` at the visit, whose time it tells.
        part: The part to score. Make choices on `"valid"`, and keep `"test"` for the end.
        only: Score just the first visits (`"new"`) or the revisits (`"known"`), and rank only
            places of that kind.
        hours: Count every place visited within this many hours of the previous visit as right.
            At most 168, and only on the default board, without `only`.
        seed: The seed of the first run.
        seeds: How many runs to average, with seeds that count up from `seed`. At most 100.
        settings: Changes to each model's defaults, keyed by the model as it stands in `models`.
            A class can also be keyed by its name.
        report: An `.html` page to write. The results go beside it as JSON.
        predictions: A `.parquet` file to write, with a row for each model, seed and target. It
            says where users were, so only its owner may read it.
        checkpoints: A folder in which fitted models are kept, so that a later call resumes.
            With a report, the default is a folder beside it.
        progress: Called with the name of the current step, how much is done, and the total.
        **options: How to read the files: any field of `ImportOptions`.

    Returns:
        Each model's results, under its name as given, or under a class's `__name__`. They hold
        the measures (`"mrr"`, `"acc@1"`, `"ndcg@10"` and others, from 0 to 1), their 95%
        `"intervals"`, and the count of `"targets"`. `"new"`, `"revisit"`, `"without_repeats"` and
        each band of `"by_history"` hold the same for some of the targets. `"differences"` has,
        for each other model and a few measures, this model's lead and the two ends of its 95%
        interval. A model that failed has only an `"error"`. If all fail, the first error is raised.

    Raises:
        InputError: A file or an argument cannot be used, or there is nothing to score.
        ModelError: A model cannot be found or loaded, has no such setting, or needs PyTorch.

    Example:
        >>> results = nextstop.evaluate("checkins.csv", models=["counting", "popular"])
        >>> results["counting"]["mrr"] > results["popular"]["mrr"]
        True
        >>> lead, low, high = results["counting"]["differences"]["popular"]["mrr"]
        >>> low <= lead <= high
        True
    """
    if not files:
        raise InputError("Name a file to evaluate on. `Engine.evaluate` takes stored data.")
    paths, reading = list(map(Path, files)), ImportOptions.of(options)
    task, runs = Task(board, part, only, hours), seeds_from(seed, seeds)
    outputs: dict[str, Any] = {
        "report": report,
        "predictions": predictions,
        "checkpoints": checkpoints,
    }
    entries = entries_of(models, default_models(), settings or {})
    comparison = Comparison.of(entries, task, runs, inputs=paths, **outputs)
    with suppress(_NeedsMining):
        return comparison.run(load_experiment(paths, reading, progress, refuse_gps=True), paths)
    with TemporaryDirectory(prefix="nextstop-") as folder, open_engine(folder) as engine:
        engine.import_files(paths, progress=progress, **options)
        return engine.evaluate(
            reading.user,
            models=models,
            seed=seed,
            seeds=seeds,
            settings=settings,
            progress=progress,
            **asdict(task),
            **outputs,
        )


def evaluate_discovery(
    *files: File,
    models: Sequence[str | type[Model]] | None = None,
    settings: Mapping[Any, Mapping[str, Any]] | None = None,
    part: Part = "test",
    progress: Progress = silent,
    **options: Any,
) -> dict[str, dict[str, Any]]:
    """Say how many of the next month's first visits to destinations `discover` would have listed.

    It asks at three moments, and compares with three simple rankers. The protocol is with
    [the results](../results/new-places.md). It never opens the data folder.

    Args:
        *files: Files of check-ins or GPS, and any catalogues of places that they refer to.
        models: [Your own models](../extend/your-own-model.md) to fit and score too,
            named as for `evaluate`.
        settings: Changes to each one's defaults, keyed by the model.
        part: The moments at which to ask, `"valid"` or `"test"`.
        progress: Called with the name of the current step, how much is done, and the total.
        **options: How to read the files: any field of `ImportOptions`.

    Returns:
        For each ranker, the count of `"questions"`; the mean `"recall@10"` with its 95%
        `"interval"`; `"hit@10"`, the share of lists with a right place; `"coverage"`, the share of
        all destinations that any list held; the mean numbers of `"categories"` and `"kinds"` in a
        list; and `"destinations"`, the share of listed places that are public destinations.

    Raises:
        InputError: A file cannot be used, or there is no first visit to score.

    Example:
        >>> nextstop.evaluate_discovery("checkins.csv")["discover"]["destinations"]
        1.0
    """
    if not files:
        raise InputError(
            "Name a file to evaluate on. `Engine.evaluate_discovery` takes stored data."
        )
    paths, reading = list(map(Path, files)), ImportOptions.of(options)
    guides = guides_of(models, settings)
    with suppress(_NeedsMining):
        world = load_experiment(paths, reading, progress, refuse_gps=True).world
        return first_visits_in(world, None, part, progress, guides)
    with TemporaryDirectory(prefix="nextstop-") as folder, open_engine(folder) as engine:
        engine.import_files(paths, progress=progress, **options)
        return engine.evaluate_discovery(
            reading.user, models=models, settings=settings, part=part, progress=progress
        )


def reproduce(
    *files: File,
    report: File,
    experiments: Sequence[str] | None = None,
    hours: float = 6,
    filtered: bool = False,
    seed: int = 0,
    seeds: int = 1,
    checkpoints: File | None = None,
    progress: Progress = silent,
    **options: Any,
) -> dict[str, Any]:
    """Run the papers' experiments on the files, write the report, and return what it shows.

    It trains many neural models, so the whole set can take hours.

    Args:
        *files: Files of check-ins, and any catalogues of places that they refer to.
        report: The `.html` page to write. The results go beside it as JSON.
        experiments: Some of `data`, `baselines`, `variants`, `cache`, `ranges`, `sizes`,
            `item-cf` and `periods`. The default is all of them.
        hours: Every place visited within this many hours of the previous visit is right.
        filtered: Keep only users with 100 visits and places with 10, as JANICP's paper does.
            That looks at the future, and flatters accuracy.
        seed: The seed of the first run.
        seeds: How many runs to average, with seeds that count up from `seed`. At most 100.
        checkpoints: A folder in which fitted models are kept, so that a later call resumes.
            The default is a folder beside the report.
        progress: Called with the name of the current step, how much is done, and the total.
        **options: How to read the files: any field of `ImportOptions`.

    Returns:
        What the JSON holds: `"about"`, and `"data"` and `"periods"` if those were run. Experiments
        on models add `"task"`, `"groups"`, `"differences"` and `"models"`, which has each model's
        figures as in `evaluate`.

    Raises:
        InputError: A file or an argument cannot be used, or the filter leaves nothing.

    Example:
        >>> found = nextstop.reproduce("checkins.csv", report="papers.html", experiments=["data"])
        >>> sorted(found["data"]["statistics"]["As read"])
        ['categories', 'places', 'users', 'visits']
    """
    wanted = experiments or EXPERIMENTS
    if strays := sorted(set(wanted) - set(EXPERIMENTS)):
        raise InputError(f"No experiment is called {strays[0]!r}: {', '.join(EXPERIMENTS)}.")
    task, runs, page = Task(hours=hours), seeds_from(seed, seeds), Report(Path(report))
    paths = list(map(Path, files))
    experiment = load_experiment(paths, ImportOptions.of(options), progress)
    results = {"data": data.describe(experiment.world)} if "data" in wanted else {}
    if filtered:
        experiment = data.filtered(experiment)
    experiment = replace(experiment, checkpoints=Checkpoints(Path(checkpoints or page.checkpoints)))
    if groups := {name: group for name, group in GROUPS.items() if name in wanted}:
        entries = {label: entry for group in groups.values() for label, entry in group.items()}
        results["groups"] = {name: list(group) for name, group in groups.items()}
        results |= compare(experiment, entries, task, runs)
    if "periods" in wanted:
        results["periods"] = periods.spectrum_and_periods()
    results["about"] = about(paths, experiment.world, experiment.data_hash, filtered)
    progress("Drawing the report", 0, None)
    page.write(results)
    return results


def load_experiment(
    paths: Sequence[Path],
    options: ImportOptions | None = None,
    progress: Progress = silent,
    *,
    refuse_gps: bool = False,
) -> Experiment:
    places, visits = _read(paths, options or ImportOptions(), progress, refuse_gps)
    world = World()
    place_rows = dict(zip(places, world.put_places(list(places.values())).tolist(), strict=True))
    ids = visits["user"].unique(maintain_order=True).to_list()
    user_rows = dict(zip(ids, world.put_users(ids).tolist(), strict=True))
    world.add_visits(
        visits["user"].replace_strict(user_rows).to_numpy(),
        visits["place"].replace_strict(place_rows).to_numpy(),
        visits["time_s"].to_numpy(),
        visits["offset_s"].to_numpy(),
    )
    return Experiment(world, _split(world, visits), progress)


def _read(
    paths: Sequence[Path], options: ImportOptions, progress: Progress, refuse_gps: bool
) -> tuple[dict[str, Place], pl.DataFrame]:
    places: dict[str, Place] = {}
    frames = []

    def known_places(ids: list[str]) -> list[Place]:
        return [places[place] for place in ids if place in places]

    for path in catalogues_first(paths, options):
        for batch in read_file(path, options, known_places, progress):
            if refuse_gps and batch.fixes.height:
                raise _NeedsMining
            for place in batch.place_records():
                places[place.id] = places.get(place.id, place).merged_with(place)
            if batch.visits.height:
                frames.append(batch.visits)
    if not frames:
        raise InputError("There are no visits in these files to evaluate on.")
    visits = pl.concat(frames, how="diagonal")
    same_visit = ["user", "place", "time_s"]
    if "target" in visits.columns:
        visits = visits.with_columns(pl.col("target").fill_null(False).any().over(same_visit))
    return places, visits.unique(same_visit, keep="first", maintain_order=True)


def _split(world: World, visits: pl.DataFrame) -> Split:
    if "split" not in visits.columns:
        return by_time(world)
    if not visits["split"].is_in(["train", "valid", "test"]).fill_null(False).all():
        raise InputError("The split column must say train, valid or test on every row.")
    targets = visits["target"].to_numpy() if "target" in visits.columns else None
    return as_marked(world, visits["split"].to_numpy(), targets)
