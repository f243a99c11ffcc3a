"""One process beside local workers, a Dask cluster that loses a worker, and two `torchrun` ranks.

Everything runs on loopback. Training uses the file; mining uses simulated GPS.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from distributed import LocalCluster

import nextstop
from benchmarks.common import table
from nextstop.core.progress import Progress, silent
from nextstop.core.workers.parallel import Workers
from nextstop.engine.history.recording import store_fixes
from nextstop.formats import RawFix
from nextstop.operations.caller import OPERATOR
from nextstop.simulation import simulate

Job = Callable[[Workers, Progress], object]


def each_way(job: Job, task: str) -> Iterator[list[object]]:
    def timed(workers: Workers, progress: Progress = silent) -> tuple[object, str]:
        started = time.perf_counter()
        return job(workers, progress), f"{time.perf_counter() - started:.0f} s"

    expected, seconds = timed(None)
    yield [task, "One process", "", seconds]
    with LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        victims = [cluster.workers[0].pid]

        def kill_a_worker(doing: str, done: float, total: float | None) -> None:
            if doing == task and victims and total and done > total / 4:
                os.kill(victims.pop(), signal.SIGKILL)

        found, seconds = timed(cluster.scheduler_address, kill_a_worker)
    assert not victims
    yield [task, "Dask, one of two workers killed", found == expected, seconds]


def training(home: Path) -> Job:
    def job(workers: Workers, progress: Progress) -> bytes:
        with nextstop.open(home) as engine:
            engine.train(workers=workers, progress=progress)
        return next(home.glob("models/*/weights.safetensors")).read_bytes()

    return job


def mining() -> Job:
    town = simulate(people=100, days=7)
    tracks = {person.id: town.track(person) for person in town.people}

    def job(workers: Workers, progress: Progress) -> object:
        with TemporaryDirectory() as home, nextstop.open(home) as engine:
            for user, track in tracks.items():
                store_fixes(
                    engine._context, OPERATOR, user, [RawFix("", *fix) for fix in track.tolist()]
                )
            engine.mine(progress, workers=workers)
            visits = {user: engine.visits(user) for user in tracks}
            return [
                (engine.stays(user), [(visit.name, visit.time, visit.end) for visit in own])
                for user, own in visits.items()
            ]

    return job


def on_two_ranks(home: Path) -> dict:
    launch = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    line = [*launch, "--nproc-per-node=2", "-m", "nextstop", "train", "--json", "--home", home]
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    return json.loads(subprocess.check_output([sys.executable, *line], env=os.environ | loopback))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    with TemporaryDirectory() as scratch, nextstop.open(scratch) as stored:
        stored.import_file(parser.parse_args().file)
        jobs = {"Mining stays": mining(), "Computing signals": training(stored.home)}
        results = (row for task, job in jobs.items() for row in each_way(job, task))
        table(["Work", "Where", "Identical result", "Whole job"], results)
        reports = {1: stored.status()["training"], 2: on_two_ranks(stored.home)}
        table(
            ["Ranks", "Validation MRR", "Targets"],
            (
                [ranks, r["validation_mrr"]["fusion"], r["validation_targets"]]
                for ranks, r in reports.items()
            ),
        )
