"""From files to an experiment in memory."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.core.records import Place
from nextstop.core.world import World
from nextstop.engine.importing import place_frame, places_in
from nextstop.evaluation.experiment import Experiment
from nextstop.evaluation.split import Split, as_marked, by_time
from nextstop.formats import ReadOptions, catalogues_first, read_file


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
