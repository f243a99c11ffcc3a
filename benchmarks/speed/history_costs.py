"""Importing GPS and adding one more fix, beside the released commit, in CPU time.

python -m benchmarks.speed.history_costs --geolife FOLDER
"""

import argparse
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

import nextstop
from benchmarks import released
from benchmarks.common import table
from nextstop.formats import RawFix
from nextstop.simulation import simulate

DAYS, TIMED_FIXES, ROUNDS = 90, 200, 2


def add_fix(engine: nextstop.Engine, fix: RawFix) -> None:
    """As a tracker's route does, on either commit."""
    if released.COMMIT in nextstop.__file__:
        engine.history.add_fixes("ann", [fix])
        return
    from nextstop.engine.history.recording import store_fixes
    from nextstop.operations.caller import OPERATOR

    store_fixes(engine._context, OPERATOR, "ann", [fix])


def measure(geolife: Path) -> None:
    """Prints seconds for the import, and milliseconds for a fix. It runs on either commit."""
    town = simulate(people=1, days=DAYS, until=datetime(2024, 6, 4, 18, tzinfo=UTC))
    frame, costs = town.fix_table([town.people[0].id]).drop("user"), []
    with tempfile.TemporaryDirectory() as folder, nextstop.open(folder) as engine:
        engine.import_frame(town.place_table())
        engine.import_frame(frame[:-TIMED_FIXES], user="ann")
        for when, *rest in frame[-TIMED_FIXES:].select("time", "lat", "lon", "accuracy").rows():
            fix = RawFix("", round(datetime.fromisoformat(when).timestamp() * 1000), *rest)
            started = time.process_time()
            add_fix(engine, fix)
            engine.mine()
            costs.append(time.process_time() - started)
    with tempfile.TemporaryDirectory() as folder, nextstop.open(folder) as engine:
        started = time.process_time()
        engine.import_file(geolife)
        print(time.process_time() - started, 1000 * np.median(costs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--geolife", type=Path, required=True, help="a folder of GeoLife users")
    parser.add_argument("--once", action="store_true", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.once:
        measure(asked.geolife)
        return
    line = [sys.executable, "-m", "benchmarks.speed.history_costs", *sys.argv[1:], "--once"]
    runs = [
        subprocess.check_output(line, env=released.environment(is_released)).split()
        for is_released in [True, False] * ROUNDS
    ]
    old, new = np.array(runs, float).reshape(ROUNDS, 2, -1).min(axis=0)
    names = "The import, s", "One more fix, ms"
    rows = [
        [x, f"{a:.1f}", f"{b:.1f}", f"{b / a:.2f}"] for x, a, b in zip(names, old, new, strict=True)
    ]
    table(["CPU time", "Released", "Now", "Ratio"], rows)


if __name__ == "__main__":
    main()
