"""A restarted server's first answer, and a second server's memory, beside the released commit's.

The data is that of `scale`, and is simulated. Only the start is timed, so it goes straight into
each version's tables. No model is trained. The stores are kept in --folder. Linux only.
"""

import argparse
import http.client
import json
import random
import re
import shutil
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks import released
from benchmarks.common import table
from benchmarks.speed.scale import write_files
from nextstop.store.schema import VERSION

ZONE = "America/Chicago"
CREATE = """import sys, nextstop
with nextstop.open(sys.argv[1]) as engine:
    print(engine._context.access.issue("operator")[1])"""
SETTLE_S = 20  # for a server's first round of background work


class Store(NamedTuple):
    home: Path
    is_released: bool
    secret: str


class Server(NamedTuple):
    store: Store
    pid: int
    connection: http.client.HTTPConnection

    def post(self, path: str, body: object) -> dict:
        headers = {"authorization": f"Bearer {self.store.secret}"}
        headers["content-type"] = "application/json"
        self.connection.close()  # the server ends idle connections
        self.connection.request("POST", f"/v1/users/{path}", json.dumps(body), headers)
        reply = self.connection.getresponse()
        text = reply.read()
        assert reply.status < 300, text
        return json.loads(text)

    def ask(self, user: int) -> None:
        assert len(self.post(f"{user}/recommendations", {"n": 10})["items"]) == 10

    def memory_mb(self) -> float:
        """Its proportional set size, in which a page that two processes share counts half."""
        counts = Path(f"/proc/{self.pid}/smaps_rollup").read_text()
        return int(re.findall(r"Pss: +(\d+)", counts)[0]) / 1024

    def cpu_seconds(self) -> float:
        return sum(map(int, Path(f"/proc/{self.pid}/stat").read_text().split()[13:15])) / 100


def store_of(folder: Path, size: int, is_released: bool) -> Store:
    files = folder / str(size)
    if not (files / "checkins.parquet").exists():
        files.mkdir(parents=True, exist_ok=True)
        write_files(size, files)
        log = pl.scan_csv(files / "checkins.csv").select("user", "place", "time")
        log.with_columns(pl.col("place").str.slice(1).cast(int)).unique(
            maintain_order=True
        ).collect().write_parquet(files / "checkins.parquet")
        (files / "checkins.csv").unlink()
    name = released.COMMIT if is_released else f"schema-{VERSION}"
    home, secret = files / name, files / f"{name}.token"
    if not secret.exists():
        shutil.rmtree(home, ignore_errors=True)
        line = sys.executable, "-c", CREATE, home
        made = subprocess.check_output(line, env=released.environment(is_released), text=True)
        fill(home / "nextstop.db", files, size)
        secret.write_text(made.strip())
    return Store(home, is_released, secret.read_text())


def fill(database: Path, files: Path, size: int) -> None:
    """The rows that importing the two files gives, as far as a start reads them."""
    users = pl.DataFrame({"key": range(1, size // 100 + 1)})
    users = users.with_columns(id=(pl.col("key") - 1).cast(str), revision=1)
    places = pl.read_csv(files / "places.csv").rename({"place": "id"}).with_row_index("key", 1)
    places = places.with_columns(zone=pl.lit(ZONE), private=0, closed=0, withdrawn=0, revision=1)
    places = places.with_columns(sources=pl.lit(",1,2,"), origin=pl.lit("file"))
    local = pl.from_epoch("time").dt.replace_time_zone("UTC").dt.convert_time_zone(ZONE).dt
    visits = pl.read_parquet(files / "checkins.parquet").select(
        user_key=pl.col("user") + 1,
        place_key=pl.col("place") + 1,
        time_s="time",
        offset_s=(local.base_utc_offset() + local.dst_offset()).dt.total_seconds(),
        sources=pl.lit(",2,"),
    )
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA cache_size = -2000000")
        for name, rows in ("users", users), ("places", places), ("visits", visits):
            stored = {row[1] for row in connection.execute(f"PRAGMA table_info({name})")}
            columns = [column for column in rows.columns if column in stored]
            sql = (
                f"INSERT INTO {name} ({','.join(columns)}) VALUES ({','.join('?' * len(columns))})"
            )
            connection.executemany(sql, rows.select(columns).iter_rows())
        connection.execute("UPDATE state SET revision = revision + 1")


@contextmanager
def serving(store: Store) -> Iterator[Server]:
    line = [sys.executable, "-m", "nextstop", "serve", "--home", store.home, "--port", "0"]
    line += ["--retrain-every", "0", "--rate-limit", "1000000"]
    environment = released.environment(store.is_released)
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    with subprocess.Popen(line, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr is not None
            said = ""
            while not (port := re.search(r"Serving .*:(\d+)", said)):
                said += (more := process.stderr.readline())
                assert more, said
            with closing(http.client.HTTPConnection("127.0.0.1", int(port[1]), 600)) as connection:
                yield Server(store, process.pid, connection)
        finally:
            process.terminate()


def first_answer(store: Store) -> tuple[float, float]:
    """Seconds from the command to the reply: on the clock, and of the processor."""
    started = time.perf_counter()
    with serving(store) as server:
        server.ask(0)
        return time.perf_counter() - started, server.cpu_seconds()


def work(server: Server, size: int, check_ins: int) -> None:
    """Answers for users from all over the data, and check-ins for a later start to catch up on."""
    chance = random.Random()
    for number in range(2000):
        server.ask(user := chance.randrange(size // 100))
        if number < check_ins:
            place = f"p{chance.randrange(size // 10)}"
            visit = {"place_id": place, "time": datetime.now(UTC).isoformat()}
            server.post(f"{user}/visits", [visit])


def measure(store: Store, size: int, asked: argparse.Namespace) -> list[float]:
    first_answer(store_of(asked.folder, 10_000, store.is_released))  # compiles the code
    (store.home / "nextstop.snapshot").unlink(missing_ok=True)
    unprepared_s = 0 if store.is_released else first_answer(store)[0]
    with serving(store) as first:
        work(first, size, asked.check_ins)
        time.sleep(SETTLE_S)
        one_mb = first.memory_mb()
        with serving(store) as second:
            work(second, size, 0)
            time.sleep(SETTLE_S)
            added_mb = first.memory_mb() + second.memory_mb() - one_mb
    clock_s, cpu_s = map(
        statistics.median, zip(*(first_answer(store) for _ in range(asked.runs)), strict=True)
    )
    return [clock_s, cpu_s, unprepared_s or clock_s, one_mb, added_mb]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("visits", nargs="?", type=int, default=10**7)
    parser.add_argument(
        "--folder", type=Path, default=Path(tempfile.gettempdir(), "nextstop-start")
    )
    parser.add_argument("--runs", type=int, default=3, help="Restarts, of which the median counts.")
    parser.add_argument("--check-ins", type=int, default=500, help="Sent before the restarts.")
    parser.add_argument("--only", choices=["released", "today"])
    asked = parser.parse_args()
    found = {
        name: measure(store_of(asked.folder, asked.visits, name == "released"), asked.visits, asked)
        for name in ([asked.only] if asked.only else ["today", "released"])
    }
    table(
        ["Version", "Restart", "Its CPU", "With no snapshot", "One server", "A second adds"],
        (
            [name, *(f"{x:.1f} s" for x in row[:3]), *(f"{x:,.0f} MB" for x in row[3:])]
            for name, row in found.items()
        ),
    )
    if "today" in found:
        print(f"\nA second server adds {found['today'][4] / found['today'][3]:.0%} of the first's.")
    if not asked.only:
        print(f"A restart is {found['released'][0] / found['today'][0]:.1f} times as fast.")
