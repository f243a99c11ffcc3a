"""The time of every operation, through each door, on a store and on one ten times as large.

    python -m benchmarks.speed.operations [--only recommend discover] [--keep FOLDER]

The stores are simulated. A time is the median of several calls, in milliseconds. "After a write"
has another user check in before each call. "Next answer" is a `recommend` just after the call,
which pays for whatever the operation left to be read. Over HTTP, the caller is the Python client.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import Any

import nextstop
from benchmarks.common import command, table
from benchmarks.speed.operation_cases import COMMANDS, EXAMPLES, USER, WITHOUT_EXAMPLE, Scene, fill
from nextstop.operations.table import OPERATIONS
from tests.support.serving import serving

SCALES = 1, 10
CALLS, FEW_CALLS, SLOW_S = 7, 3, 0.1
HEADERS = "Small", "Large", "Next answer", "After a write", "HTTP", "HTTP after a write", "Command"


def timed(scene: Scene, door: Any, name: str, after_write: bool = False) -> tuple[float, float]:
    """Of the call, and of the answer after it. The first call only warms up."""
    operation, times = OPERATIONS[name], []
    while len(times) <= (FEW_CALLS if times and times[-1][0] > SLOW_S else CALLS):
        arguments = operation.bound(EXAMPLES[name](scene))
        door.recommend(USER)
        if after_write:
            scene.engine.add_visits(scene.stranger, [scene.check_in()])
        started = time.perf_counter()
        door._perform(operation, arguments)
        done = time.perf_counter()
        door.recommend(USER)
        times.append((done - started, time.perf_counter() - done))
    call_s, answer_s = map(median, zip(*times[1:], strict=True))
    return 1000 * call_s, 1000 * answer_s


def measure(small: Path, large: Path, names: list[str], has_doors: bool) -> Iterator[list[str]]:
    commands_ms = {
        name: 1000 * min(command(*line.split(), "--home", large).seconds for _ in range(2))
        for name, line in COMMANDS.items()
        if has_doors and name in names
    }
    with ExitStack() as stack:
        few, many = (Scene(stack.enter_context(nextstop.open(x))) for x in (small, large))
        if has_doors:
            server = stack.enter_context(serving(large, "--retrain-every", 0, "--rate-limit", 1e6))
            key = many.engine.add_key("operator").secret
            client = stack.enter_context(nextstop.connect(f"http://127.0.0.1:{server.port}", key))
        rows = {}
        for is_read in True, False:  # since writes leave the user with more and more edits
            some = [x for x in names if (OPERATIONS[x].effect == "reads") == is_read]
            for name in some:
                call_ms, answer_ms = timed(many, many.engine, name)
                rows[name] = [
                    timed(few, few.engine, name)[0],
                    call_ms,
                    None if is_read else answer_ms,
                ]
            # Only now, so that until here the user has made as many edits in both stores.
            for name in some:
                rows[name].append(timed(many, many.engine, name, True)[0])
                if has_doors:
                    rows[name] += [timed(many, client, name, x)[0] for x in (False, True)]
    for name, row in rows.items():
        if name in commands_ms:
            row.append(commands_ms[name])
        cells = ["" if x is None else f"{x:,.0f}" if x >= 10 else f"{x:.1f}" for x in row]
        yield [f"`{name}`", *cells, *[""] * (len(HEADERS) - len(cells))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--only", nargs="+", choices=EXAMPLES, metavar="OPERATION")
    parser.add_argument("--keep", type=Path, help="where the stores are made, and found next time")
    parser.add_argument("--library", action="store_true", help="leave out the other doors")
    asked = parser.parse_args()
    if missing := OPERATIONS.keys() - {*EXAMPLES, *WITHOUT_EXAMPLE}:
        parser.exit(1, f"These operations have no example: {', '.join(sorted(missing))}\n")
    names = sorted(asked.only or EXAMPLES)
    with tempfile.TemporaryDirectory() as folder:
        homes = []
        for scale in SCALES:
            if not (made := (asked.keep or Path(folder)) / f"scale-{scale}").exists():
                fill(made, scale)
            homes.append(shutil.copytree(made, Path(folder, f"copy-{scale}")))
            with nextstop.open(homes[-1]) as engine:
                print({x: engine.status()[x] for x in ("users", "places", "visits", "fixes")})
        table(["Operation", *HEADERS], measure(*homes, names, not asked.library))


if __name__ == "__main__":
    main()
