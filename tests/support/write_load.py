"""Writers that keep count of what a server acknowledged, and killing the server under them."""

import itertools
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import httpx

import nextstop
from tests.support.serving import Server, serving, wait_for

START_S = 1_700_000_000
STEP_S = 10
SPOT = {"lat": 40.73, "lon": -73.99}
BATCH = {"visits": 3, "fixes": 50, "owntracks": 1}  # each kind is written by a user of that name


def request(kind: str, times_s: list[int]) -> tuple[str, object]:
    if kind == "owntracks":
        return "/v1/trackers/owntracks", {"_type": "location", "tst": times_s[0], **SPOT}
    where = {"place_id": "cafe"} if kind == "visits" else SPOT
    rows = [{"time": datetime.fromtimestamp(t, UTC).isoformat(), **where} for t in times_s]
    return f"/v1/users/{kind}/{kind}", rows


class Writer:
    def __init__(self, engine: nextstop.Engine, kind: str) -> None:
        self.kind, self.acknowledged = kind, set[int]()
        self._secret = engine._context.access.issue("user", kind)[1]
        self._clock = itertools.count(START_S, STEP_S)

    def write_until_killed(self, server: Server) -> None:
        with server.client(self._secret) as client:
            while True:
                times_s = list(itertools.islice(self._clock, BATCH[self.kind]))
                path, body = request(self.kind, times_s)
                try:
                    client.post(path, json=body).raise_for_status()
                except httpx.TransportError:
                    return
                self.acknowledged.update(times_s)

    def lost(self, engine: nextstop.Engine) -> int:
        stored = (engine.visits if self.kind == "visits" else engine.fixes)(self.kind)
        return len(self.acknowledged - {int(row.time.timestamp()) for row in stored})


def kill_under_load(home: Path, writers: list[Writer], after_s: float) -> None:
    options = "--rate-limit", 10**6, "--mine-every", 0.2, "--retrain-every", 0
    before = {writer: len(writer.acknowledged) for writer in writers}
    with ThreadPoolExecutor(len(writers)) as pool, serving(home, *options) as server:
        running = [pool.submit(writer.write_until_killed, server) for writer in writers]
        wait_for(lambda: all(len(w.acknowledged) > count for w, count in before.items()))
        time.sleep(after_s)
        server.process.kill()
        for writing in running:
            writing.result()


def survive_kills(home: Path, rounds: int) -> tuple[list[tuple[str, int, int]], str]:
    """Each route with its rows acknowledged and lost, and SQLite's verdict on the file."""
    chance = random.Random(0)
    with nextstop.open(home) as engine:
        engine.add_place("cafe", **SPOT)
        writers = [Writer(engine, kind) for kind in BATCH]
    # Nothing else has the database open, so each server recovers from the last one's death.
    for _ in range(rounds):
        kill_under_load(home, writers, chance.uniform(0.1, 1))
    with nextstop.open(home) as engine:
        rows = [(w.kind, len(w.acknowledged), w.lost(engine)) for w in writers]
    with closing(sqlite3.connect(home / "nextstop.db")) as database:
        return rows, database.execute("PRAGMA integrity_check").fetchone()[0]
