"""A large catalogue: importing it, cutting it to a box, searching it, and its opening hours.

    python -m benchmarks.speed.catalogue [PLACES]

The places are simulated, in Overture's layout, over an area of about 110 km by 110 km.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import shapely

import nextstop
from benchmarks.common import command, table
from nextstop.core.places.catalogue import Catalogue

CENTRE = 60.5, 25.0
SYLLABLES = "ka lo mé ri su ta vé ni po da lu bö ge hi jo 东 门 山 園 юж ки".split()  # noqa: SIM905
CATEGORIES = ["cafe", "restaurant", "bar", "museum", "park", "pharmacy", "bakery", "hotel"]


def write_places(path: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    lat = np.sort(CENTRE[0] + rng.uniform(-0.5, 0.5, count))  # published files are sorted by space
    lon = CENTRE[1] + rng.uniform(-1, 1, count)
    parts = [pl.Series(SYLLABLES).gather(rng.integers(0, len(SYLLABLES), count)) for _ in range(6)]
    name = parts[0] + parts[1] + parts[2] + " " + parts[3] + parts[4] + parts[5]
    pl.select(
        id=pl.int_range(count).cast(pl.String),
        geometry=pl.Series(shapely.to_wkb(shapely.points(lon, lat)).tolist()),
        bbox=pl.struct(xmin=lon, xmax=lon, ymin=lat, ymax=lat),
        names=pl.struct(primary=name),
        categories=pl.struct(primary=pl.Series(rng.choice(CATEGORIES, count))),
    ).write_parquet(path, row_group_size=20_000)


def times_ms(call: Callable[[], object], repeats: int) -> np.ndarray:
    found = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        found.append(1000 * (time.perf_counter() - started))
    return np.array(found)


def beside(work: Callable[[], object], call: Callable[[], object]) -> np.ndarray:
    """The times of a call, made every 10 ms while another thread works."""
    found = []
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not found or not running.done():
            found.append(times_ms(call, 1)[0])
            time.sleep(0.01)
        running.result()
    return np.array(found)


def row(title: str, found_ms: np.ndarray) -> list[str]:
    return [
        title,
        *(f"{x:.3g}" if x < 1000 else f"{x:,.0f}" for x in np.quantile(found_ms, [0.5, 1])),
    ]


def searches(home: Path) -> list[list[str]]:
    with nextstop.open(home) as engine:
        other = partial(engine.recommend, "ann", near=CENTRE)
        other()
        search = partial(engine.search_places, near=CENTRE)
        first: list[np.ndarray] = []
        building = beside(lambda: first.append(times_ms(partial(search, "kalo"), 1)), other)
        rows = [row("The first search, which builds the index", first[0])]
        for title, text in [
            ("A rare name", "kalome risuta"),
            ("No match", "zzz"),
            ("A category: an eighth of all places", "cafe"),
            ("One letter: most places", "a"),
            ("No text", ""),
        ]:
            rows.append(row(title, times_ms(partial(search, text), 15)))
        engine.add_place("new", *CENTRE, name="Heron")
        other()
        return [
            *rows,
            row("The first search after a place was added", times_ms(partial(search, "heron"), 1)),
            row("`recommend`, alone", times_ms(other, 100)),
            row("`recommend`, while the index is built", building),
            row(
                "`recommend`, beside one-letter searches",
                beside(lambda: times_ms(partial(search, "a"), 15), other),
            ),
        ]


def hours() -> list[list[str]]:
    rows, everyone, noon_s = [], np.arange(500), 1_712_048_400
    for count in 10, 500:
        catalogue = Catalogue()
        stated = [f"Mo-Fr {6 + i % 9:02}:{i % 60:02}-{16 + i % 7}:00; PH off" for i in range(count)]
        catalogue.put(
            [
                nextstop.Place(str(i), *CENTRE, "Europe/Helsinki", False, opening_hours=text)
                for i, text in enumerate(stated + [None] * (500 - count))
            ]
        )
        found = times_ms(partial(catalogue.open_at, everyone, noon_s), 200)
        rows.append(row(f"Whether 500 places are open, {count} with hours", found))
    return rows


def main(count: int = 1_000_000) -> None:
    with tempfile.TemporaryDirectory() as name:
        path, home = Path(name, "places.parquet"), Path(name, "all")
        with ProcessPoolExecutor(1) as pool:  # a child's peak of memory starts from its parent's
            pool.submit(write_places, path, count).result()
        runs = {
            "A hundredth of them, with `--box`": (f"{name}/part", "--box", "60.45,24.9,60.55,25.1"),
            "All": (home,),
        }
        done = ((title, command("import", path, "--home", *more)) for title, more in runs.items())
        table(
            [f"Importing {count:,} places", "CPU seconds", "Peak MB"],
            ([title, f"{x.cpu_seconds:.0f}", f"{x.peak_mb:,.0f}"] for title, x in done),
        )
        table(["Call", "Median ms", "Slowest ms"], [*searches(home), *hours()])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
