"""What filters, plain words, tags and search cost in a large catalogue.

    python -m benchmarks.speed.asking [PLACES] [--stores FOLDER]

The places and their visitors are simulated, over an area of about 110 km by 110 km. With `--stores`
the three data folders are kept there, and a later run with the same number of places reuses them.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import psutil

import nextstop
from benchmarks import released
from benchmarks.common import table

CENTRE, NOW = (60.5, 25.0), datetime(2026, 6, 3, 10, tzinfo=UTC)
SYLLABLES = "ka lo mé ri su ta vé ni po da lu bö ge hi jo 东 门 山 園 юж ки".split()  # noqa: SIM905
CATEGORIES = [
    "restaurant", "restaurant", "restaurant", "cafe", "bar", "museum", "park", "pharmacy", "bakery",
    "hotel", "clothes", "books", "florist", "cinema", "pub", "gallery", "playground", "bank",
    "hairdresser", "library",
]  # fmt: skip
CUISINES = [
    "pizza", "burger", "italian", "chinese", "sushi", "kebab", "indian", "thai", "mexican", "greek",
    "french", "korean",
]  # fmt: skip
NAMES = [a + b + "ge" for a in ("ka", "lo", "su", "ta") for b in ("ni", "po", "da")]
RARE = 10_000  # one place in so many has the cuisine `ethiopian`
USERS, VISITS_EACH, ASKS = 300, 60, len(CUISINES)
STORES = "tagged", "untagged", "released"


def write_files(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)

    def some(share: float | np.ndarray, values: object) -> pl.Series:
        chosen = pl.Series(values)
        chosen = chosen.gather(rng.integers(0, len(chosen), count))
        return chosen.set(pl.Series(rng.random(count) >= share), None)

    parts = [some(1, SYLLABLES) for _ in range(6)]
    places = pl.select(
        id=pl.int_range(count).cast(pl.String),
        lat=np.sort(CENTRE[0] + rng.uniform(-0.5, 0.5, count)),
        lon=CENTRE[1] + rng.uniform(-1, 1, count),
        name=parts[0] + parts[1] + parts[2] + " " + parts[3] + parts[4] + parts[5],
        category=some(1, CATEGORIES),
        opening_hours=some(0.4, ["10:00-22:00", "Mo-Fr 09:00-17:00", "17:00-23:00"]),
    )
    is_rare = pl.int_range(count) % RARE == RARE // 2
    places = places.with_columns(
        category=pl.when(is_rare).then(pl.lit("restaurant")).otherwise("category")
    )
    cuisines = some((places["category"] == "restaurant").to_numpy() * 1.0, CUISINES)
    places.write_parquet(folder / "untagged.parquet")
    places.with_columns(
        cuisine=pl.when(is_rare).then(pl.lit("ethiopian")).otherwise(cuisines),
        wheelchair=some(1, ["yes", "no", "limited"]),
        price=some(0.4, [1, 2, 3, 4]),
        rating=some(0.4, np.arange(10, 51) / 10),
        ratings=some(0.4, np.arange(1, 2000)),
        brand=some(0.1, [f"Chain {i}" for i in range(2000)]),
        fame=some(1, np.round(rng.exponential(0.6, 1000), 1)),
    ).write_parquet(folder / "tagged.parquet")
    away = (places["lat"] - CENTRE[0]).abs() + (places["lon"] - CENTRE[1]).abs() / 2
    central, visits = places["id"].gather(away.arg_sort()[:3000]), USERS * VISITS_EACH
    pl.select(
        user=pl.Series([f"u{i % USERS}" for i in range(visits)]),
        place=central.gather((rng.random(visits) ** 2 * len(central)).astype(int)),
        time=pl.Series(
            [NOW - timedelta(minutes=int(x)) for x in rng.integers(1500, 10**5, visits)]
        ),
    ).write_csv(folder / "visits.csv")


def make_stores(folder: Path, count: int) -> None:
    if not (folder / "visits.csv").exists():
        subprocess.run(
            [sys.executable, "-m", __spec__.name, str(count), "--write", folder], check=True
        )
    for store in (x for x in STORES if not (folder / f"{x}.done").exists()):
        for file in f"{'tagged' if store == 'tagged' else 'untagged'}.parquet", "visits.csv":
            line = [
                sys.executable,
                "-m",
                "nextstop",
                "import",
                folder / file,
                "--home",
                folder / store,
            ]
            subprocess.run(
                line, env=released.environment(store == "released"), check=True, stdout=sys.stderr
            )
        (folder / f"{store}.done").touch()


def time_ms(call: Callable[[], object]) -> float:
    """Of this process's CPU, which a busy machine disturbs less than the clock."""
    started = time.process_time()
    call()
    return 1000 * (time.process_time() - started)


def serve(home: str) -> None:
    """In a process of either version: a call in, and its time and the memory in use out."""
    with nextstop.open(home) as engine:
        for line in sys.stdin:
            method, first, more = json.loads(line)
            more |= {"now": NOW} if method == "discover" else {}
            more |= {"near": CENTRE} if first else {}
            found: list[list] = []
            ask = partial(getattr(engine, method), *first, **more)
            took = time_ms(lambda: found.append(ask() or []))  # noqa: B023
            print(json.dumps([took, len(found[0]), psutil.Process().memory_info().rss]), flush=True)


class Server:
    def __init__(self, stack: ExitStack, folder: Path, store: str) -> None:
        line = [sys.executable, "-m", __spec__.name, "--serve", folder / store]
        env, pipe = released.environment(store == "released"), subprocess.PIPE
        self._process = stack.enter_context(
            subprocess.Popen(line, stdin=pipe, stdout=pipe, text=True, env=env)
        )
        self.found = self.bytes = 0

    def ask(self, method: str, *first: object, **more: object) -> float:
        assert self._process.stdin and self._process.stdout
        print(json.dumps([method, first, more]), file=self._process.stdin, flush=True)
        took, self.found, self.bytes = json.loads(self._process.stdout.readline())
        return float(took)


def questions() -> dict[str, list[dict]]:
    """No two are alike, so each has a first time. A value that no place has makes a filter new."""
    asks = range(ASKS)
    rare = [{"cuisine": ["ethiopian", f"none{i}"]} for i in asks]
    filters = {
        "A cuisine: 1 place in 80": [{"cuisine": x} for x in CUISINES],
        "A least rating: 1 place in 9": [{"rating": {"min": 4 - i / 1000}} for i in asks],
        "A rare cuisine: 1 place in 10,000": rare,
        "Not a brand: nearly every place": [{"brand": {"not": f"Chain {i}"}} for i in asks],
        "A cuisine and wheelchair access": [{"cuisine": x, "wheelchair": "yes"} for x in CUISINES],
        "The rare cuisine and wheelchair access": [x | {"wheelchair": "yes"} for x in rare],
    }
    texts = {
        '"museum" and the like': CATEGORIES[3:][:ASKS],
        '"step-free sushi"': [f"step-free {x}" for x in CUISINES],
        '"cheap pizza open now"': [f"cheap {x} open now" for x in CUISINES],
        '"dinner, no pizza"': [f"dinner, no {x}" for x in CUISINES],
        "A word of a name": NAMES,
        'A word of a name, and "cafe"': [f"{x[:-2]}hi cafe" for x in NAMES],
    }
    found = {title: [{"where": x} for x in some] for title, some in filters.items()}
    return found | {title: [{"text": x} for x in some] for title, some in texts.items()}


def discoveries(server: Server) -> Iterator[list[object]]:
    """Each question comes right after a plain one of the same user."""
    for user in range(ASKS):
        server.ask("discover", f"u{user}")
    server.ask("discover", "u0", text="free zoo")  # the first filter of all lists the places by tag
    for title, asks in questions().items():
        times, found = [], []
        for user, more in enumerate(asks):
            times.append([server.ask("discover", f"u{user}", **x) for x in ({}, more, more)])
            found.append(server.found)
        plain, first, again = np.median(times, axis=0)
        ratios = (f"{x:.2f} ({x / plain:.1f})" for x in (first, again))
        yield [title, f"{np.median(found):.0f}", f"{plain:.2f}", *ratios]


def searches(old: Server, new: Server) -> Iterator[list[object]]:
    for title, text in [
        ("A rare name", "kalome risuta"),
        ("A word of a name", "kalome"),
        ("A typo", "kalomx"),
        ("No match", "zzzz"),
        ("A category: a twentieth of all places", "cafe"),
        ("One letter: most places", "a"),
        ("No text", ""),
    ]:
        times = [[x.ask("search_places", text) for x in (old, new)] for _ in range(9)]
        yield [title, *(f"{x:.3g}" for x in np.median(times, axis=0))]


def measure(folder: Path) -> None:
    with ExitStack() as stack:
        tagged, untagged, old = (Server(stack, folder, x) for x in STORES)
        for server in tagged, untagged, old:
            server.ask("prepare", search=False)
        first = [f"{x.ask('search_places', 'kalo'):,.0f}" for x in (old, tagged)]
        for server in tagged, untagged, old:
            server.ask("prepare")
        table(
            ["Search", f"{released.COMMIT}, ms", "This one, with tags, ms"],
            [["The first, which builds the index", *first], *searches(old, tagged)],
        )
        heads = "`discover` with", "Results", "Plain, ms", "First, ms (times)", "Again, ms (times)"
        table(heads, discoveries(tagged))
    with ExitStack() as stack:  # anew, so that both have been asked the same
        used = []
        for server in (Server(stack, folder, x) for x in ("untagged", "tagged")):
            server.ask("prepare")
            server.ask("search_places", "cafe")
            for user, text in enumerate(CATEGORIES):
                server.ask("discover", f"u{user}", text=text)
            used.append(server.bytes / 2**20)
    more = f"{used[1] / used[0] - 1:.0%}"
    table(["Without tags, MB", "With tags, MB", "More"], [[*(f"{x:,.0f}" for x in used), more]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("places", type=int, nargs="?", default=1_000_000)
    parser.add_argument("--stores", type=Path)
    for inner in "--serve", "--write":
        parser.add_argument(inner, type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.serve or given.write:
        serve(given.serve) if given.serve else write_files(given.write, given.places)
        return
    with tempfile.TemporaryDirectory() as name:
        folder = (given.stores or Path(name)) / str(given.places)
        folder.mkdir(parents=True, exist_ok=True)
        make_stores(folder, given.places)
        measure(folder)


if __name__ == "__main__":
    main()
