"""Mining many people's simulated GPS in one process, on local workers, and on Dask over loopback.

Each run mines a fresh copy of one data folder, from a new process. Its time is that of
`engine.mine`, which includes starting local workers. A Dask cluster is started beforehand, as one
would be, but has run nothing, so its workers load nextstop within the time too.
"""

import argparse
import hashlib
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import nextstop
from benchmarks.common import table

# Whether on Dask, and how many workers.
WAYS = {
    "One process": (False, 0),
    "One local worker": (False, 1),
    "Two local workers": (False, 2),
    "Dask, one worker": (True, 1),
    "Dask, two workers": (True, 2),
}


def store_fixes(home: Path, people: int, days: int) -> int:
    # Imported late here and below, since every worker imports this module.
    from nextstop.engine.history import recording
    from nextstop.formats import RawFix
    from nextstop.operations.caller import OPERATOR
    from nextstop.simulation import simulate

    town = simulate(people=people, days=days)
    with nextstop.open(home) as engine:
        engine.import_frame(town.place_table())
        for person in town.people:
            fixes = [RawFix("phone", *fix) for fix in town.track(person).tolist()]
            recording.store_fixes(engine._context, OPERATOR, person.id, fixes)
        return int(engine.status()["fixes"])


def mine(home: Path, workers: int | str | None) -> tuple[float, float, str]:
    """The time, the calling process's CPU time, and a digest of the stays and visits."""
    with nextstop.open(home) as engine:
        started, used = time.perf_counter(), time.process_time()
        engine.mine(workers=workers)
        spent = time.perf_counter() - started, time.process_time() - used
        found = [
            (engine.stays(user), [(v.name, v.time, v.end) for v in engine.visits(user)])
            for user in engine._context.access.users()[::10]
        ]
    return *spent, hashlib.sha256(repr(found).encode()).hexdigest()


@contextmanager
def started(is_dask: bool, count: int) -> Iterator[int | str | None]:
    if not is_dask:
        yield count or None
        return
    from distributed import LocalCluster

    where = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=count, threads_per_worker=1, **where) as cluster:
        yield cluster.scheduler_address


def run(stored: Path, way: str) -> tuple[float, float, str]:
    with TemporaryDirectory() as scratch, started(*WAYS[way]) as workers:
        home = shutil.copytree(stored, Path(scratch, "home"))
        with ProcessPoolExecutor(1, get_context("spawn")) as caller:
            return caller.submit(mine, home, workers).result()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--runs", type=int, default=3, help="of each way; the median counts")
    asked = parser.parse_args()
    with TemporaryDirectory() as folder:
        store_fixes(small := Path(folder, "small"), 2, 2)
        mine(small, None)  # so that nothing is compiled in a timed run
        count = store_fixes(stored := Path(folder, "stored"), asked.people, asked.days)
        print(f"{asked.people} people, {asked.days} days, {count:,} fixes")
        rounds = [{way: run(stored, way) for way in WAYS} for _ in range(asked.runs)]
    seconds = {way: median(each[way][0] for each in rounds) for way in WAYS}
    one_worker = {
        "Two local workers": "One local worker",
        "Dask, two workers": "Dask, one worker",
    }
    table(
        [
            "Where",
            "Time",
            "Caller's CPU",
            "Against one process",
            "Against one worker",
            "Same result",
        ],
        (
            [
                way,
                f"{seconds[way]:.1f} s",
                f"{median(each[way][1] for each in rounds):.1f} s",
                f"{seconds['One process'] / seconds[way]:.2f}",
                f"{seconds[one_worker[way]] / seconds[way]:.2f}" if way in one_worker else "",
                all(each[way][2] == each["One process"][2] for each in rounds),
            ]
            for way in WAYS
        ),
    )
