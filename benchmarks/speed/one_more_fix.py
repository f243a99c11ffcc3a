"""What one more fix costs after a month of history and after five years, on a simulated phone.

    python -m benchmarks.speed.one_more_fix

Each fix of the following days is stored and mined by itself, for the two people in turn.
"""

import tempfile
import time
from datetime import UTC, datetime

import numpy as np

import nextstop
from benchmarks.common import table
from nextstop.engine.history.recording import store_fixes
from nextstop.formats import RawFix
from nextstop.operations.caller import OPERATOR
from nextstop.simulation import simulate

HISTORIES = {"A month": 30, "Five years": 1826}
TIMED_DAYS = 3
DAY_MS = 86_400_000


def main() -> None:
    town = simulate(people=1, days=max(HISTORIES.values()) + TIMED_DAYS, until=datetime.now(UTC))
    frame = town.fix_table([town.people[0].id]).drop("user")
    times_ms = frame["time"].str.to_datetime(time_zone="UTC").dt.epoch("ms")
    first_ms = int(times_ms[-1]) - TIMED_DAYS * DAY_MS
    later = frame.with_columns(time=times_ms).filter(times_ms >= first_ms)
    costs_s: dict[str, list[float]] = {user: [] for user in HISTORIES}
    with tempfile.TemporaryDirectory() as folder, nextstop.open(folder) as engine:
        engine.import_frame(town.place_table())
        for user, days in HISTORIES.items():
            past = times_ms.is_between(first_ms - days * DAY_MS, first_ms, "left")
            engine.import_frame(frame.filter(past), user=user, device="phone")
        for fix in later.select("time", "lat", "lon", "accuracy").iter_rows():
            for user, costs in costs_s.items():
                started = time.process_time()
                store_fixes(engine._context, OPERATOR, user, [RawFix("phone", *fix)])
                engine.mine()
                costs.append(time.process_time() - started)
        rows = [
            [user, len(engine.visits(user)), len(costs), *milliseconds(costs)]
            for user, costs in costs_s.items()
        ]
    table(["History", "Visits", "Fixes timed", "Median, ms", "Mean, ms", "Worst, ms"], rows)


def milliseconds(costs_s: list[float]) -> list[str]:
    return [f"{1000 * summary(costs_s):.1f}" for summary in (np.median, np.mean, np.max)]


if __name__ == "__main__":
    main()
