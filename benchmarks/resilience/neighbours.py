"""Time one user's tracker and answers while another does the worst that the limits allow.

    python -m benchmarks.resilience.neighbours [--seconds 15] [--postgresql] [LOAD ...]

Ann has two years of simulated fixes. For each load she repeats one thing without pause, from a
process of her own, while Bob posts a point and asks for recommendations in turn. It fails if a
99th percentile reaches 0.5 s, or if Bob is ever refused.
"""

import argparse
import gzip
import itertools
import json
import multiprocessing
import random
import socket
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from datetime import UTC, datetime
from multiprocessing.connection import Connection
from pathlib import Path

import httpx
import numpy as np

import nextstop
from benchmarks.common import table
from nextstop.core.limits import MAX_DEVICES
from nextstop.operations.arguments import MAX_BATCH
from nextstop.server.settings import MAX_BATCH_BYTES, MAX_BATCH_VALUES
from nextstop.simulation import simulate
from tests.support import postgres
from tests.support.serving import serving

TARGET_S = 0.5
ANN = "/v1/users/ann"
START_S, DAYS, DAY_S = 1_600_000_000, 730, 86_400
Load = Callable[[httpx.Client, int], httpx.Response]  # given the number of the attempt


def iso(time_s: int) -> str:
    return datetime.fromtimestamp(time_s, UTC).isoformat()


def commute(start_s: int, days: int, step_s: int) -> str:
    """CSV of someone who is at work from 9 to 17."""
    times_s = range(start_s, start_s + days * DAY_S, step_s)
    rows = (f"{t},{50.42 if 9 <= t % DAY_S // 3600 < 17 else 50.4},9.6\n" for t in times_s)
    return "time,lat,lon\n" + "".join(rows)


def post(client: httpx.Client, path: str, body: object) -> httpx.Response:
    content = body if isinstance(body, bytes) else json.dumps(body)
    return client.post(path, content=content, headers={"Content-Type": "application/json"})


def routines(client: httpx.Client, n: int) -> httpx.Response:
    return client.get(f"{ANN}/routines", params={"now": iso(START_S + (DAYS - n % 600) * DAY_S)})


def answers(client: httpx.Client, n: int) -> httpx.Response:
    return post(client, f"{ANN}/recommendations", {"n": 100, "radius_km": 1000, "near": [50, 9]})


def export(client: httpx.Client, n: int) -> httpx.Response:
    return client.get(f"{ANN}/export")


def fixes(client: httpx.Client, n: int) -> httpx.Response:
    """Each in another hour and of one of many devices, so the whole history is mined again."""
    batch = [
        {
            "time": iso(START_S + 3600 * k + n + 1),
            "lat": 50.4,
            "lon": 9.6,
            "device": f"d{k % MAX_DEVICES}",
        }
        for k in range(MAX_BATCH)
    ]
    return post(client, f"{ANN}/fixes", batch)


def tracker_batches(client: httpx.Client, n: int) -> httpx.Response:
    point = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [9.6, 50.4]}}
    times_s = range(START_S + n, START_S + n + 3600 * MAX_BATCH, 3600)
    batch = {"locations": [point | {"properties": {"timestamp": iso(t)}} for t in times_s]}
    return post(client, "/v1/trackers/overland", gzip.compress(json.dumps(batch).encode(), 1))


def check_ins(client: httpx.Client, n: int) -> httpx.Response:
    batch = [
        {
            "place_id": f"shop{k % 1000}",
            "time": iso(START_S + 6000 * k + n),
            "client_id": f"{n}-{k}",
        }
        for k in range(MAX_BATCH)
    ]
    return post(client, f"{ANN}/visits", batch)


def bad_bodies(client: httpx.Client, n: int) -> httpx.Response:
    """As many values as are parsed, or as many bytes as are read."""
    count = (MAX_BATCH_VALUES // 2 if n % 2 else MAX_BATCH_BYTES // 3) - 2
    return post(client, f"{ANN}/fixes", b"[" + b"[]," * count + b"[]]")


def imported(client: httpx.Client, content: str) -> httpx.Response:
    reply = client.post(f"{ANN}/imports", content=content)
    while reply.is_success and reply.json()["state"] not in ("done", "failed"):
        time.sleep(0.2)
        reply = client.get(f"/v1/imports/{reply.json()['id']}")
    return reply


def uploads(client: httpx.Client, n: int) -> httpx.Response:
    if n % 2:
        return imported(client, commute(START_S + n, DAYS, 600))
    rows = (
        f"own{k},{START_S + 3000 * k + n},{50 + k % 100 / 100},{9 + k / 1e4}\n"
        for k in range(20_000)
    )
    return imported(client, "place,time,lat,lon\n" + "".join(rows))


def stalled_bodies(client: httpx.Client, n: int) -> httpx.Response:
    route, token = ("imports", "fixes")[n % 2], client.headers["authorization"]
    head = f"POST {ANN}/{route} HTTP/1.1\r\nHost: x\r\nAuthorization: {token}\r\n"
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as link:
        link.sendall(f"{head}Content-Length: {MAX_BATCH_BYTES}\r\n\r\n[".encode())
        status = int(link.recv(12)[9:])
    time.sleep(1)
    return httpx.Response(status)


def edits(client: httpx.Client, n: int) -> httpx.Response:
    """Delete a week, and ask for what then has to be derived again."""
    since_s = START_S + n % 100 * 7 * DAY_S
    client.delete(
        f"{ANN}/history", params={"since": iso(since_s), "until": iso(since_s + 7 * DAY_S)}
    )
    return client.get(
        f"{ANN}/forecast", params={"days": 62, "n": 20, "now": iso(START_S + DAYS * DAY_S)}
    )


def undoing(client: httpx.Client, n: int) -> httpx.Response:
    reply = imported(client, commute(START_S - DAYS * DAY_S, DAYS, 900))
    return client.delete(f"/v1/imports/{reply.json()['id']}") if reply.is_success else reply


def erasure(client: httpx.Client, n: int) -> httpx.Response:
    reply = client.delete(ANN)
    time.sleep(1)
    return reply


def nothing(client: httpx.Client, n: int) -> httpx.Response:
    time.sleep(1)
    return client.get("/health")


# With how many of each Ann has under way at once.
LOADS: dict[str, tuple[Load, int]] = {
    load.__name__: (load, at_once)
    for load, at_once in [
        (nothing, 1),
        (routines, 100),
        (answers, 100),
        (export, 20),
        (fixes, 4),
        (tracker_batches, 4),
        (check_ins, 4),
        (bad_bodies, 8),
        (uploads, 5),
        (stalled_bodies, 100),
        (edits, 10),
        (undoing, 1),
        (erasure, 1),
    ]
}


def be_ann(name: str, port: int, secret: str, link: Connection) -> None:
    """Until told to stop. Then sends how often she got each status."""
    (load, at_once), numbers, statuses = LOADS[name], itertools.count(), []
    client = httpx.Client(
        base_url=f"http://127.0.0.1:{port}",
        headers={"Authorization": f"Bearer {secret}"},
        limits=httpx.Limits(max_connections=None),
        timeout=None,
        trust_env=False,
    )

    def repeat() -> None:
        while True:
            statuses.append(load(client, next(numbers)).status_code)

    link.send("ready")
    for _ in range(at_once):
        threading.Thread(target=repeat, daemon=True).start()
    link.recv()
    link.send(Counter(statuses))


def be_bob(client: httpx.Client, seconds: float) -> tuple[list[float], list[float], int]:
    """The times of his posts and of his answers, and how many were refused."""
    posts, asked, refused, end = [], [], 0, time.monotonic() + seconds
    while time.monotonic() < end:
        point = {"_type": "location", "tst": time.time(), "lat": 50.4, "lon": 9.6}
        for path, body, times in (
            ("/v1/trackers/owntracks", point, posts),
            ("/v1/users/bob/recommendations", {}, asked),
        ):
            started = time.perf_counter()
            refused += not post(client, path, body).is_success
            times.append(time.perf_counter() - started)
            time.sleep(random.uniform(0, 0.04))
    return posts, asked, refused


def prepare(folder: Path) -> dict[str, str]:
    """Write the backup from which each load starts. Returns the users' secrets."""
    simulate(people=40, days=120).checkin_table().write_csv(folder / "town.csv")
    shops = "".join(
        f"shop{k},Shop {k},{50.3 + k // 40 / 100},{9.4 + k % 40 / 100}\n" for k in range(1000)
    )
    (folder / "shops.csv").write_text("id,name,lat,lon\n" + shops)
    (folder / "ann.csv").write_text(commute(START_S, DAYS, 300))
    (folder / "bob.csv").write_text(commute(START_S, 30, 300))
    with nextstop.open(folder / "start") as engine:
        engine.import_files([folder / "town.csv", folder / "shops.csv"])
        for user in "ann", "bob":
            engine.import_file(folder / f"{user}.csv", user=user)
        secrets = {user: engine._context.access.issue("user", user)[1] for user in ("ann", "bob")}
        engine.backup(folder / "start.backup")
    return secrets


def measure(
    name: str, home: Path, url: str | None, secrets: dict[str, str], seconds: float
) -> tuple:
    nextstop.restore(home.parent / "start.backup", home, database_url=url)
    options = "--mine-every", 2, "--retrain-every", 0
    with serving(home, *options, database_url=url) as server, server.client(secrets["bob"]) as bob:
        be_bob(bob, 0.5)
        link, far_end = multiprocessing.Pipe()
        arguments = name, server.port, secrets["ann"], far_end
        ann = multiprocessing.get_context("spawn").Process(target=be_ann, args=arguments)
        ann.start()
        far_end.close()
        try:
            link.recv()
            posts, asked, refused = be_bob(bob, seconds)
            link.send("stop")
            statuses = ", ".join(f"{n} of {status}" for status, n in sorted(link.recv().items()))
        finally:
            ann.kill()
            ann.join()
    slow = (float(np.percentile(times, 99)) for times in (posts, asked))
    label = f"{name.replace('_', ' ').capitalize()}, {LOADS[name][1]} at once"
    return label, statuses or "none yet", len(posts), *slow, max(posts + asked), refused


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=", ".join(LOADS))
    parser.add_argument("--seconds", type=float, default=15, help="for each load")
    parser.add_argument("--postgresql", action="store_true", help="on a server of its own")
    asked, missed = parser.parse_args(), []
    if unknown := set(asked.loads) - set(LOADS):
        parser.error(f"There is no load {min(unknown)}.")
    with ExitStack() as stack:
        server = stack.enter_context(postgres.running()) if asked.postgresql else None
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        secrets = prepare(folder)

        def rows() -> Iterator[tuple]:
            for name in asked.loads or LOADS:
                url = server and stack.enter_context(server.database())
                yield (row := measure(name, folder / name, url, secrets, asked.seconds))
                if max(row[3:5]) >= TARGET_S or row[-1]:
                    missed.append(name)

        times = "Post, p99 (s)", "Answer, p99 (s)", "Slowest (s)"
        table(["Ann's load", "Her replies", "Bob's rounds", *times, "Refused"], rows())
    sys.exit(f"Missed: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
