"""Freeze PostgreSQL with SIGSTOP under write load, time the replies, wake it, and look for losses.

    python -m benchmarks.resilience.frozen_database [--frozen-s 25]

It fails unless every request ends within 15 s, with 503 if it began and ended while the database
was frozen, the app's page loads meanwhile, and every acknowledged write is there afterwards.
"""

import argparse
import itertools
import sys
import tempfile
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nextstop
from benchmarks.common import table
from tests.support import postgres
from tests.support.serving import serving, wait_for
from tests.support.write_load import BATCH, SPOT, START_S, STEP_S, Writer, request

TARGET_S = 15
READS = {
    "health": ("GET", "/health"),
    "answer": ("POST", "/v1/users/visits/recommendations"),
    "timeline": ("GET", "/v1/users/visits/visits"),
    "page": ("GET", "/"),
}
CLIENTS = 4  # of each kind, so that some wait for their turn


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frozen-s", type=float, default=25)
    frozen_s, stopping = parser.parse_args().frozen_s, threading.Event()
    calls, clock = defaultdict(list), itertools.count(START_S, STEP_S)
    with (
        postgres.running() as database,
        database.database() as url,
        tempfile.TemporaryDirectory() as home,
        nextstop.open(home, database_url=url) as engine,
        serving(Path(home), "--mine-every", 1, database_url=url) as server,
        ThreadPoolExecutor(100) as pool,
    ):
        engine.add_place("cafe", **SPOT)
        writers = {kind: Writer(engine, kind) for kind in BATCH}

        def call_repeatedly(kind: str) -> None:
            user = kind if kind in writers else "visits"
            with server.client(engine._context.access.issue("user", user)[1]) as client:
                while not stopping.wait(0.05):
                    started = time.monotonic()
                    if kind in READS:
                        reply = client.request(*READS[kind])
                    else:
                        times_s = [next(clock) for _ in range(BATCH[kind])]
                        path, body = request(kind, times_s)
                        if (reply := client.post(path, json=body)).is_success:
                            writers[kind].acknowledged.update(times_s)
                    calls[kind].append((started, time.monotonic(), reply.status_code))

        def all_succeed_after(moment: float) -> bool:
            return all(any(x[0] > moment and x[2] == 200 for x in calls[kind]) for kind in kinds)

        kinds = [*writers, *READS]
        running = [pool.submit(call_repeatedly, kind) for kind in kinds * CLIENTS]
        try:
            wait_for(lambda: all_succeed_after(0), 30)  # the page needs `make web`
            time.sleep(3)
            with database.frozen():
                froze = time.monotonic()
                time.sleep(frozen_s)
                woke = time.monotonic()
            wait_for(lambda: all_succeed_after(woke), 60)
            resumed_s = time.monotonic() - woke
        finally:
            stopping.set()
        for each in running:
            each.result()
        rows = [
            (
                kind,
                sorted(
                    {status for start, end, status in calls[kind] if froze < start < end < woke}
                ),
                max(end - start for start, end, _ in calls[kind]),
                len(writers[kind].acknowledged) if kind in writers else "",
                writers[kind].lost(engine) if kind in writers else "",
            )
            for kind in kinds
        ]
    table(["Request", "Replies while frozen", "Slowest (s)", "Rows acknowledged", "Lost"], rows)
    print(f"\nAll were answered again {resumed_s:.1f} s after it woke.")
    sys.exit(
        any(
            statuses != [200 if kind == "page" else 503] or slowest_s >= TARGET_S or bool(lost)
            for kind, statuses, slowest_s, _, lost in rows
        )
    )


if __name__ == "__main__":
    main()
