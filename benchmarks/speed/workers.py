"""Mining many people's simulated GPS in one process, on local workers, and on Dask over loopback.

    python -m benchmarks.speed.workers [--postgresql]

Each run mines a fresh copy of one store, from a new process. Its time is that of
`engine.mine`, which includes starting local workers. A Dask cluster is started beforehand, as one
would be, but has run nothing, so its workers load nextstop within the time too.
"""

import argparse
import hashlib
import shutil
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil

import nextstop
from benchmarks.common import table
from tests.support import postgres

# Whether on Dask, and how many workers.
WAYS = {
    "One process": (False, 0),
    "One local worker": (False, 1),
    "Two local workers": (False, 2),
    "Dask, one worker": (True, 1),
    "Dask, two workers": (True, 2),
}


class Run(NamedTuple):
    seconds: float
    callers_cpu_s: float
    all_cpu_s: float  # of the whole machine, and so of the workers and the database too
    digest: str  # of the stays and visits


def store_fixes(home: Path, people: int, days: int, url: str | None = None) -> int:
    # Imported late here and below, since every worker imports this module.
    from nextstop.engine.history import recording
    from nextstop.formats import RawFix
    from nextstop.operations.caller import OPERATOR
    from nextstop.simulation import simulate

    town = simulate(people=people, days=days)
    with nextstop.open(home, database_url=url) as engine:
        engine.import_frame(town.place_table())
        for person in town.people:
            fixes = [RawFix("phone", *fix) for fix in town.track(person).tolist()]
            recording.store_fixes(engine._context, OPERATOR, person.id, fixes)
        return int(engine.status()["fixes"])


def clocks() -> tuple[float, float, float]:
    machine = psutil.cpu_times()
    return time.perf_counter(), time.process_time(), machine.user + machine.system


def mine(home: Path, workers: int | str | None, url: str | None = None) -> Run:
    with nextstop.open(home, database_url=url) as engine:
        before = clocks()
        engine.mine(workers=workers)
        spent = [after - start for after, start in zip(clocks(), before, strict=True)]
        found = [
            (engine.stays(user), [(v.name, v.time, v.end) for v in engine.visits(user)])
            for user in engine._context.access.users()[::10]
        ]
    return Run(*spent, hashlib.sha256(repr(found).encode()).hexdigest())


@contextmanager
def started(is_dask: bool, count: int) -> Iterator[int | str | None]:
    if not is_dask:
        yield count or None
        return
    from distributed import LocalCluster

    where = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=count, threads_per_worker=1, **where) as cluster:
        yield cluster.scheduler_address


def run(stored: Path, way: str, server: postgres.Postgres | None, url: str | None) -> Run:
    with (
        TemporaryDirectory() as scratch,
        started(*WAYS[way]) as workers,
        server.database(url) if server else nullcontext() as copy,
    ):
        home = Path(scratch) if server else shutil.copytree(stored, Path(scratch, "home"))
        with ProcessPoolExecutor(1, get_context("spawn")) as caller:
            return caller.submit(mine, home, workers, copy).result()


def rows(rounds: list[dict[str, Run]]) -> Iterator[list[object]]:
    alone_s = median(each["One process"].seconds for each in rounds)
    for way in WAYS:
        seconds, callers_s, all_s = (median(each[way][i] for each in rounds) for i in range(3))
        is_same = all(each[way].digest == each["One process"].digest for each in rounds)
        shares = f"{all_s:.1f} s", f"{callers_s / all_s:.1%}"
        yield [way, f"{seconds:.1f} s", f"{alone_s / seconds:.2f}", *shares, is_same]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=200)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--runs", type=int, default=3, help="of each way; the median counts")
    parser.add_argument("--postgresql", action="store_true")
    asked = parser.parse_args()
    with TemporaryDirectory() as folder, ExitStack() as stack:
        store_fixes(small := Path(folder, "small"), 2, 2)
        mine(small, None)  # so that nothing is compiled in a timed run
        server = stack.enter_context(postgres.running()) if asked.postgresql else None
        url = stack.enter_context(server.database()) if server else None
        count = store_fixes(stored := Path(folder, "stored"), asked.people, asked.days, url)
        print(f"{asked.people} people, {asked.days} days, {count:,} fixes")
        rounds = [{way: run(stored, way, server, url) for way in WAYS} for _ in range(asked.runs)]
    headers = "Where", "Time", "Speed-up", "All CPU time", "The caller's share", "Same result"
    table(headers, rows(rounds))
