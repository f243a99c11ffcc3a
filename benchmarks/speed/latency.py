"""The time of a warm answer, store read and reasons included, beside the released commit's.

    python -m benchmarks.speed.latency CHECKINS [--more-places 1000000]

Each version imports the file and trains its default model, which is timed too. Their processes
then take turns, a few questions at a time, so that a slow spell of the machine slows both alike.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import polars as pl

import nextstop
from benchmarks import released
from benchmarks.common import table

AT_A_TURN = 150
PAUSE_S = 0.15  # before a turn, so that the last one's BLAS threads have stopped spinning
Question = tuple[str, str, dict]  # the method, the user and further arguments


def answer_questions(home: str, clock: Callable[[], float]) -> None:
    """In a process of either version: a line of questions in, and a line of their times out."""
    with nextstop.open(home) as engine:
        engine.prepare()
        for line in sys.stdin:
            times = []
            for method, user, more in json.loads(line):
                ask, started = getattr(engine, method), clock()
                ask(user, **more)
                times.append(clock() - started)
            print(json.dumps(times), flush=True)


def run(is_released: bool, *arguments: object) -> tuple[float, str]:
    line, started = [sys.executable, "-m", "nextstop", *map(str, arguments)], time.perf_counter()
    done = subprocess.run(
        line, env=released.environment(is_released), capture_output=True, check=True
    )
    return time.perf_counter() - started, done.stdout.decode()


def training(file: Path, homes: dict[bool, Path]) -> Iterator[list[object]]:
    for is_released, home in homes.items():
        run(is_released, "import", file, "--home", home)
        run(is_released, "train", "--home", home, "--set", "examples=500")  # compiles, if need be
    for is_released, home in homes.items():
        seconds, out = run(is_released, "train", "--home", home, "--json")
        mrr = json.loads(out)["validation_mrr"]["fusion"]
        yield [released.COMMIT if is_released else "This one", f"{seconds:.1f} s", mrr]


@contextmanager
def answering(
    homes: dict[bool, Path], clock: str = "perf_counter"
) -> Iterator[Callable[[bool, list[Question]], list[float]]]:
    """Gives a function that times questions in the released version's process, or in this one's."""
    with ExitStack() as stack:
        line = [sys.executable, "-m", "benchmarks.speed.latency", "--answer", clock]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = {
            x: stack.enter_context(
                subprocess.Popen([*line, home], env=released.environment(x), **pipes)
            )
            for x, home in homes.items()
        }

        def timed(is_released: bool, questions: list[Question]) -> list[float]:
            time.sleep(PAUSE_S)
            print(json.dumps(questions), file=processes[is_released].stdin, flush=True)
            return json.loads(processes[is_released].stdout.readline())

        yield timed


def latencies(homes: dict[bool, Path], users: list[str], spots: np.ndarray) -> Iterator[list[str]]:
    rng = np.random.default_rng(0)

    def near() -> dict:
        return {"near": (rng.choice(spots) + rng.normal(0, 0.002, 2)).tolist()}

    requests = {
        "each user's first": dict,
        "again": dict,
        "from a new position": near,
        "only new": lambda: {"only": "new"},
        "within 1 km": lambda: {"radius_km": 1},
    }
    with answering(homes) as timed:
        askers = [(True, "recommend"), (False, "recommend"), (False, "discover")]
        for is_released, method in askers:
            timed(is_released, [(method, "nobody", near())])
        for request, more in requests.items():
            times: dict[tuple[bool, str], list[float]] = {asker: [] for asker in askers}
            for part in np.array_split(rng.permutation(users), len(users) // AT_A_TURN + 1):
                asked = [(user, more()) for user in part.tolist()]
                for is_released, method in askers[: 2 if request == "only new" else 3]:
                    times[is_released, method] += timed(is_released, [(method, *x) for x in asked])
            (old, _), (new, p99), (guide, _) = (
                np.percentile(x or [np.nan], [50, 99]) * 1000 for x in times.values()
            )
            discover = ["", ""] if np.isnan(guide) else [f"{guide:.2f}", f"{guide / new:.1f}"]
            yield [request, f"{old:.2f}", f"{new:.2f}", f"{p99:.2f}", f"{old / new:.1f}", *discover]


def main(file: Path, more_places: int, folder: Path) -> None:
    from nextstop.engine.models.research import load_experiment

    world, homes = load_experiment([file]).world, {True: folder / "released", False: folder / "new"}
    users, known = list(world.users.names), world.places.table
    spots = np.column_stack([known["lat"], known["lon"]])
    table(["Commit", "`train`", "Validation MRR"], training(file, homes))
    headers = [
        "Request",
        "Released, ms",
        "Median, ms",
        "p99, ms",
        "Times as fast",
        "`discover`, ms",
        "Times as long",
    ]
    table(headers, latencies(homes, users, spots))
    if not more_places:
        return
    # Simulated places, scattered around the real ones and with their categories.
    rng = np.random.default_rng(0)
    like = rng.integers(len(spots), size=more_places)
    lat, lon = (spots[like] + rng.normal(0, 0.02, (more_places, 2))).T
    categories = np.array(world.places.categories.names)[known["category"][like]]
    columns = {"id": [f"simulated-{i}" for i in range(more_places)], "category": categories}
    pl.DataFrame(columns | {"lat": lat, "lon": lon}).write_parquet(folder / "more.parquet")
    for is_released, home in homes.items():
        run(is_released, "import", folder / "more.parquet", "--home", home)
    print(f"\nWith {more_places:,} more places:")
    table(headers, latencies(homes, users, spots))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--more-places", type=int, default=1_000_000)
    parser.add_argument("--answer", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.answer:
        answer_questions(str(given.file), getattr(time, given.answer))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(given.file, given.more_places, Path(scratch))
