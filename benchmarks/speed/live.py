"""Answers while the data is being written, beside the released commit and implicit's ALS.

    python -m benchmarks.speed.live CHECKINS        # ALS needs `pip install implicit`

Each version has a process and a store of its own, with the built-in model. They take turns with
ALS, a few questions at a time, so that a slow spell of the machine slows all alike. The writes come
through a second engine, as another process's would, and are not timed. Times are medians.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from random import Random
from statistics import median

import numpy as np

import nextstop
from benchmarks import released
from benchmarks.common import table
from benchmarks.speed.latency import PAUSE_S, run

AT_A_TURN, COMMAND_RUNS = 270, 7
BATCH = "`recommend_many`, for each user"
# The method, whether it is given a position, and what is written just before it.
CASES = {
    "`recommend`, a user's first": ("recommend", False, None),
    "`recommend`": ("recommend", False, None),
    "`recommend` with `near`": ("recommend", True, None),
    BATCH: ("recommend_many", False, None),
    "`discover`": ("discover", False, None),
    "`recommend` after a stranger's check-in": ("recommend", False, "stranger"),
    "`recommend` after the user's check-in": ("recommend", False, "own"),
    "`recommend` after the user's like": ("recommend", False, "like"),
    "`discover` after a stranger's check-in": ("discover", False, "stranger"),
    "`discover` after the user's check-in": ("discover", False, "own"),
}
ALS, ALS_BATCH = "ALS, with the user's vector worked out afresh", "ALS, for each user of a batch"


def seconds(call: Callable, *arguments: object, **named: object) -> float:
    started = time.perf_counter()
    call(*arguments, **named)
    return time.perf_counter() - started


def answer_turns(home: str) -> None:
    """In a process of either version: a case and its users in, and a line of their times out."""
    with nextstop.open(home) as engine, nextstop.open(home) as writer:
        engine.prepare()
        for case, users, stranger, places in map(json.loads, sys.stdin):
            (method, is_near, write), times = CASES[case], []
            if case == BATCH:
                times = [seconds(engine.recommend_many, [{"user": x} for x in users]) / len(users)]
            for user, (place, *near) in zip(users, places, strict=True) if not times else ():
                if write == "like":
                    writer.add_feedback(user, place, "like")
                elif write:
                    writer.add_visit(user if write == "own" else stranger, place, datetime.now(UTC))
                times.append(seconds(getattr(engine, method), user, near=near if is_near else None))
            print(json.dumps(times), flush=True)


def als_turns(home: Path) -> Callable[[list[str]], dict[str, list[float]]]:
    from implicit.als import AlternatingLeastSquares
    from scipy.sparse import csr_matrix

    with nextstop.open(home) as engine:
        world = engine._context.snapshot()
    pairs = world.visits["user"], world.visits["place"]
    counts = csr_matrix((np.ones(len(world.visits), np.float32), pairs))
    model = AlternatingLeastSquares(factors=64, iterations=10, num_threads=1, random_state=0)
    model.fit(counts, show_progress=False)

    def afresh(row: int) -> object:
        return model.recommend(row, counts[row], recalculate_user=True)

    def turn(users: list[str]) -> dict[str, list[float]]:
        rows = np.array([world.users.find(user) for user in users])
        batch_s = seconds(model.recommend, rows, counts[rows]) / len(rows)
        return {ALS: [seconds(afresh, row) for row in rows.tolist()], ALS_BATCH: [batch_s]}

    return turn


def measure(homes: dict[bool, Path]) -> Iterator[list[str]]:
    with nextstop.open(homes[False]) as engine:
        users, rng = engine.users(), Random(0)
        known = {(x.place_id, x.lat, x.lon) for user in users[:100] for x in engine.discover(user)}
    rng.shuffle(users)
    als = als_turns(homes[False]) if find_spec("implicit") else lambda _: {}
    times: dict[str, dict[bool, list[float]]] = defaultdict(lambda: {True: [], False: []})
    for _ in range(COMMAND_RUNS):
        for is_released, home in homes.items():
            taken_s = run(is_released, "recommend", users[0], "--home", home)[0]
            times["The whole command `nextstop recommend`"][is_released].append(taken_s)
    with ExitStack() as stack:
        line = [sys.executable, "-m", "benchmarks.speed.live", "--answer"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        processes = {
            x: stack.enter_context(
                subprocess.Popen([*line, home], env=released.environment(x), **pipes)
            )
            for x, home in homes.items()
        }
        for turn, start in enumerate([0, *range(0, len(users), AT_A_TURN)]):  # the first warms up
            part = users[start : start + AT_A_TURN]
            found = {(name, False): x for name, x in als(part).items()}
            for case in CASES:
                asked = json.dumps([case, part, users[-1], rng.choices(sorted(known), k=len(part))])
                for is_released, process in processes.items():
                    time.sleep(PAUSE_S)
                    print(asked, file=process.stdin, flush=True)
                    found[case, is_released] = json.loads(process.stdout.readline())
            for (name, is_released), each in found.items() if turn else ():
                times[name][is_released] += each
    for name, both in times.items():
        yield [name, *(f"{1000 * median(x):,.2f}" if x else "" for x in both.values())]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", type=Path)
    parser.add_argument("--answer", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.answer:
        answer_turns(str(given.file))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            folders = {True: Path(scratch, "released"), False: Path(scratch, "new")}
            for version, folder in folders.items():
                run(version, "import", given.file, "--home", folder)
            table(["Answer", "Released, ms", "This commit, ms"], measure(folders))
