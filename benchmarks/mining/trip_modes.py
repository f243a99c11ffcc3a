"""Modes of travel against people's own labels, through `Engine.trips`, beside a rule of thumb.

python -m benchmarks.mining.trip_modes --geolife dataset/Data --mobilitynet mobilitynet.csv.gz

Only GeoLife's even-numbered users are read. The costs were chosen on the multiples of four.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import ndimage

import nextstop
from benchmarks.common import table
from nextstop.core.geo import distance_m

STEP_S, WINDOW, LONGEST_GAP_S, MOVING_M_S = 20, 15, 300, 0.4
MODES = "walk", "bike", "vehicle"
LABELS = {"walk": 0, "run": 0, "bike": 1} | dict.fromkeys(["bus", "car", "taxi", "train"], 2)
LABELS |= {"subway": 2, "walking": 0, "bicycling": 1, "light_rail": 2}


class Person(NamedTuple):
    name: str
    fixes: pl.DataFrame  # timestamp, lat, lon and perhaps accuracy
    labels: list[tuple[int, int, int]]  # the start, the end and an index into MODES


def geolife(folder: Path) -> Iterator[Person]:
    for path in sorted(folder.glob("*[02468]/labels.txt")):
        said = pl.read_csv(path, separator="\t", new_columns=["start", "end", "mode"])
        said = said.with_columns(
            pl.col("start", "end").str.to_datetime("%Y/%m/%d %T").dt.epoch("s")
        )
        columns = ["lat", "lon", "", "feet", "days", "date", "time"]
        rows = pl.scan_csv(
            path.parent / "Trajectory/*.plt",
            has_header=False,
            skip_lines=6,
            schema=dict.fromkeys(columns, pl.String),
        )
        timestamp = (pl.col("date") + " " + pl.col("time")).str.to_datetime("%F %T").dt.epoch("s")
        fixes = rows.select(pl.col("lat", "lon").cast(float), timestamp=timestamp).collect()
        labels = [(a, b, LABELS[mode]) for a, b, mode in said.rows() if mode in LABELS]
        yield Person(path.parent.name, one_in(fixes, 1), labels)


def mobilitynet(path: Path) -> Iterator[Person]:
    """Scooters and electric bicycles are not scored, since they are none of the three modes."""
    rows = pl.read_csv(path, try_parse_dates=True, infer_schema_length=None)
    rows = rows.with_columns(timestamp=pl.col("time").dt.epoch("s"))
    for (name,), own in rows.sort("timestamp").group_by("user", maintain_order=True):
        runs = own.group_by(run=pl.col("mode").rle_id()).agg(
            start=pl.min("timestamp"), end=pl.max("timestamp"), mode=pl.first("mode")
        )
        said = ((a, b, (mode or "").lower()) for _, a, b, mode in runs.rows())
        labels = [(a, b, LABELS[mode]) for a, b, mode in said if mode in LABELS]
        yield Person(str(name), own.select("timestamp", "lat", "lon", "accuracy"), labels)


def one_in(fixes: pl.DataFrame, seconds: int) -> pl.DataFrame:
    return fixes.sort("timestamp").filter((pl.col("timestamp") // seconds).is_first_distinct())


def speeds(fixes: pl.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The middles and the speeds of even steps, for each stretch with no long gap."""
    time_s, lat, lon = (fixes[name].to_numpy() for name in ("timestamp", "lat", "lon"))
    for rows in np.split(np.arange(len(lat)), np.flatnonzero(np.diff(time_s) > LONGEST_GAP_S) + 1):
        grid_s = np.arange(time_s[rows[0]], time_s[rows[-1]], STEP_S)
        if len(grid_s) > 1:
            y, x = (np.interp(grid_s, time_s[rows], axis[rows]) for axis in (lat, lon))
            yield grid_s[1:] - STEP_S // 2, distance_m(y[:-1], x[:-1], y[1:], x[1:]) / STEP_S


def painted(time_s: np.ndarray, spans: list[tuple[int, int, int]]) -> np.ndarray:
    found = np.full(len(time_s), -1)
    for start_s, end_s, mode in spans:
        found[slice(*np.searchsorted(time_s, [start_s, end_s]))] = mode
    return found


def truth_of(person: Person) -> tuple[np.ndarray, np.ndarray]:
    """The labelled moments on the move, and their modes."""
    moving = [
        time_s[ndimage.uniform_filter1d(speed, WINDOW) > MOVING_M_S]
        for time_s, speed in speeds(person.fixes)
    ]
    time_s = np.concatenate([np.zeros(0, int), *moving])
    modes = painted(time_s, person.labels)
    return time_s[modes >= 0], modes[modes >= 0]


def by_rule(fixes: pl.DataFrame, time_s: np.ndarray) -> np.ndarray:
    found = np.full(len(time_s), -1)
    for grid_s, speed in speeds(fixes):
        fast = ndimage.median_filter(ndimage.percentile_filter(speed, 85, WINDOW), 9)
        rows = slice(*np.searchsorted(time_s, [grid_s[0] - STEP_S, grid_s[-1] + STEP_S]))
        found[rows] = np.digitize(np.interp(time_s[rows], grid_s, fast), [2.3, 5.6])
    return found


def by_trips(engine: nextstop.Engine, user: str, time_s: np.ndarray) -> np.ndarray:
    legs = [x for trip in engine.trips(user) for x in trip.legs if x.mode != "unknown"]
    modes = (*MODES, "flight")
    return painted(
        time_s, [(x.start.timestamp(), x.end.timestamp(), modes.index(x.mode)) for x in legs]
    )


def row(title: str, pairs: list[tuple[np.ndarray, np.ndarray]]) -> list[object]:
    true, found = (np.concatenate(side) for side in zip(*pairs, strict=True))
    hours, known = round(len(true) * STEP_S / 3600), found >= 0
    true, found = true[known], found[known]
    f1 = [
        2 * ((true == x) & (found == x)).sum() / ((true == x).sum() + (found == x).sum())
        for x in range(3)
    ]
    return [title, hours, f"{known.mean():.1%}", f"{(true == found).mean():.1%}", *f1]


def score(engine: nextstop.Engine, title: str, people: Iterator[Person]) -> None:
    found: dict[str, dict[str, tuple[np.ndarray, np.ndarray]]] = {}
    for person in people:
        time_s, true = truth_of(person)
        for rate, fixes in ("all fixes", person.fixes), ("one a minute", one_in(person.fixes, 60)):
            if (user := f"{person.name}, {rate}") not in engine.users():
                engine.import_frame(fixes, user=user)
            ours = by_trips(engine, user, time_s)
            for name, modes in ("nextstop", ours), ("The rule", by_rule(fixes, time_s)):
                found.setdefault(f"{name}, {rate}", {})[person.name] = true, modes
    rows = []
    for name, by_person in found.items():
        rows.append(row(name, list(by_person.values())))
        for rest, part in ((0, "chosen on"), (2, "held out")) if title == "GeoLife" else ():
            rows.append(row(f"... {part}", [y for x, y in by_person.items() if int(x) % 4 == rest]))
    table([title, "Hours", "Known", "Right", *(f"F1: {mode}" for mode in MODES)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--geolife", type=Path, help="the folder of its users' folders")
    parser.add_argument("--mobilitynet", type=Path)
    parser.add_argument("--home", type=Path, help="a data folder that keeps the imports")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, nextstop.open(asked.home or folder) as engine:
        if asked.geolife:
            score(engine, "GeoLife", geolife(asked.geolife))
        if asked.mobilitynet:
            score(engine, "MobilityNet", mobilitynet(asked.mobilitynet))


if __name__ == "__main__":
    main()
