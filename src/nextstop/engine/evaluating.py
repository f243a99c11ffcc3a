"""Comparing models on files, in memory. No stored data is read or written."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.core.records import Place
from nextstop.core.world import World
from nextstop.engine import checks
from nextstop.engine.importing import place_frame, places_in
from nextstop.evaluation.experiment import Experiment, Part
from nextstop.evaluation.split import Split, as_marked, by_time
from nextstop.formats import ReadOptions, catalogues_first, read_file
from nextstop.models.query import BOARDS, Board
from nextstop.models.ranking import Only
from nextstop.models.registry import DEFAULT_MODEL, create

DEFAULT_MODELS = ("popular", "counting", DEFAULT_MODEL)
MAX_SEEDS = 100


def evaluate(
    *files: str | PathLike[str],
    models: Sequence[str] | None = None,
    board: Board = "time-not-given",
    part: Part = "test",
    only: Only | None = None,
    seed: int = 0,
    seeds: int = 1,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    user: str | None = None,
    timezone: str | None = None,
    columns: Mapping[str, str] | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    progress: Progress = silent,
) -> dict[str, dict[str, Any]]:
    """Fit each model on the files' train part and score it. `settings` is keyed by model.

    Figures are means over `seeds` runs, with seeds that count up from `seed`.
    """
    if board not in BOARDS:
        raise InputError(f"board must be one of: {', '.join(BOARDS)}.")
    if part not in ("valid", "test") or only not in (None, "new", "known"):
        raise InputError('part must be "valid" or "test", and only must be "new" or "known".')
    models, settings = models or DEFAULT_MODELS, settings or {}
    if strays := sorted(set(settings) - set(models)):
        raise InputError(f"There are settings for {strays[0]}, which is not being evaluated.")
    for name in models:  # refuse a wrong name before the slow part
        create(name, settings.get(name))
    runs = range(checks.seed(seed), seed + checks.count("seeds", seeds, MAX_SEEDS))
    options = ReadOptions(user, timezone, columns or {}, date_order)
    experiment = load_experiment([Path(file) for file in files], options, progress)
    experiment.targets(part, only)
    return {
        name: experiment.score(experiment.fit(name, settings.get(name), runs), board, part, only)
        for name in dict.fromkeys(models)
    }


def load_experiment(
    paths: Sequence[Path], options: ReadOptions | None = None, progress: Progress = silent
) -> Experiment:
    places, visits = _read(paths, options or ReadOptions(), progress)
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
    paths: Sequence[Path], options: ReadOptions, progress: Progress
) -> tuple[dict[str, Place], pl.DataFrame]:
    places: dict[str, Place] = {}
    frames = []

    def known_places(ids: list[str]) -> pl.DataFrame:
        return place_frame([places[place] for place in ids if place in places])

    for path in catalogues_first(paths, options):
        for batch in read_file(path, options, known_places, progress):
            for place in places_in(batch.places):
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
