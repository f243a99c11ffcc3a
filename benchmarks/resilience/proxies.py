"""Post through a real Caddy, to a server behind a real PgBouncer, with idle gaps. About 3 minutes.

    python -m benchmarks.resilience.proxies [--clients 100] [--posts 10]

`caddy` and `pgbouncer` must be on the PATH. Everything stays on loopback or a private socket.

A post fails if it crosses the closing of an idle connection. So each client has a proxy handler,
and with it an upstream connection, of its own, and its gaps end within 10 ms of uvicorn's default
of 5 s. One gap of each client ends at Caddy's 2 minutes or at the server's own limit instead.
PgBouncer is in transaction mode, and gives each transaction another session where it can.
Afterwards a user is erased and a backup is made through it. The run fails unless all of it works.
"""

import argparse
import os
import random
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import httpx
from sqlalchemy import make_url

import nextstop
from benchmarks.common import table
from tests.support import postgres
from tests.support.serving import serving, wait_for
from tests.support.write_load import SPOT, START_S, request

SHORT_GAP_S, LONG_GAPS_S = 5, (120, 130)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(line: list[Any], port: int, folder: Path, **how: Any) -> Iterator[None]:
    log = folder / f"{line[0]}.log"
    with (
        log.open("wb") as out,
        subprocess.Popen(line, stdout=out, stderr=out, cwd=folder, **how) as process,
    ):
        try:
            wait_for(lambda: process.poll() is not None or is_listening(port))
            if process.poll() is not None:
                sys.exit(f"{line[0]} did not start:\n{log.read_text()}")
            yield
        finally:
            process.kill()


@contextmanager
def pgbouncer(folder: Path, direct_url: str) -> Iterator[str]:
    """The database's URL through it."""
    url, port, how = make_url(direct_url), free_port(), {}
    (folder / "users.txt").write_text(f'"{url.username}" "{url.password}"\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={url.query['host']} port={url.query['port']}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = scram-sha-256\nauth_file = users.txt\n"
        "pool_mode = transaction\nserver_round_robin = 1\n"
    )
    if os.geteuid() == 0:  # which it refuses
        shutil.chown(folder, "postgres")
        how = {"user": "postgres", "group": "postgres", "extra_groups": []}
    with running(["pgbouncer", "pgbouncer.ini"], port, folder, **how):
        yield url.set(host="127.0.0.1", port=port, query={}).render_as_string(hide_password=False)


@contextmanager
def caddy(folder: Path, upstream: int, clients: int) -> Iterator[int]:
    port = free_port()
    handlers = "".join(
        f"@c{i} header Client {i}\nreverse_proxy @c{i} 127.0.0.1:{upstream}\n"
        for i in range(clients)
    )
    (folder / "Caddyfile").write_text(
        "{\nadmin off\nauto_https off\n"
        "log default {\nformat filter {\nwrap json\nfields {\nrequest>uri delete\n}\n}\n}\n}\n"
        f"http://127.0.0.1:{port} {{\nbind 127.0.0.1\n{handlers}}}\n"
    )
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    with running(["caddy", "run"], port, folder, env=env):
        yield port


def post_with_gaps(port: int, number: int, secret: str, posts: int) -> list[tuple[str, str]]:
    """The kind and the outcome of each post. The user's id has a slash, which must stay escaped."""
    rng, outcomes, user = random.Random(number), [], f"/v1/users/user%2F{number}"
    gaps_s = [SHORT_GAP_S] * (posts - 2) + [LONG_GAPS_S[number % 2], 0]
    headers = {"Authorization": f"Bearer {secret}", "Client": str(number)}
    how = {"headers": headers, "timeout": 60, "trust_env": False, "verify": False}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", **how) as client:
        time.sleep(rng.uniform(0, SHORT_GAP_S))
        for turn, gap_s in enumerate(gaps_s):
            kind = ("owntracks", "visits", "owntracks", "recommendations")[(number + turn) % 4]
            path, body = request(kind, [START_S + turn * 3600])
            if kind != "owntracks":
                path, body = f"{user}/{kind}", body if kind == "visits" else {"n": 1}
            try:
                outcomes.append((kind, str(client.post(path, json=body).status_code)))
            except httpx.TransportError as error:
                outcomes.append((kind, type(error).__name__))
            time.sleep(gap_s and gap_s + rng.uniform(-0.01, 0.002))
    return outcomes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=100)
    parser.add_argument("--posts", type=int, default=10, help="of each client")
    asked = parser.parse_args()
    for line in ["caddy", "version"], ["pgbouncer", "--version"]:
        print(line[0], subprocess.check_output(line, text=True).splitlines()[0].split()[-1])
    users = [f"user/{i}" for i in range(asked.clients)]
    with ExitStack() as stack:
        enter = stack.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory()))
        home = Path(enter(tempfile.TemporaryDirectory()))
        url = enter(pgbouncer(folder, enter(enter(postgres.running()).database())))
        with nextstop.open(home, database_url=url) as engine:
            engine.add_place("cafe", SPOT["lat"], SPOT["lon"], "Cafe")
            secrets = [engine._context.access.issue("user", user)[1] for user in users]
        server = enter(serving(home, "--retrain-every", 0, database_url=url))
        port = enter(caddy(folder, server.port, asked.clients))
        with ThreadPoolExecutor(asked.clients) as pool:
            jobs = [pool.submit(post_with_gaps, port, *x, asked.posts) for x in enumerate(secrets)]
        outcomes = Counter(outcome for job in jobs for outcome in job.result())
        table(["Post", "Status", "Count"], ((*key, n) for key, n in sorted(outcomes.items())))
        failed = sum(n for (_, status), n in outcomes.items() if status != "200")
        faults = [x for x in server.log.read_text().splitlines() if "failed" in x]
        print(f"\n{failed} of {outcomes.total():,} failed. Faults in the log: {len(faults)}.")
        if failed or faults:
            sys.exit("\n".join(faults[:10]) or 1)

        with nextstop.open(home, database_url=url) as engine:
            fixes = sum(len(engine._context.days.fixes(user, 0, 2**32, 2**31)) for user in users)
            if fixes != outcomes["owntracks", "200"]:
                sys.exit(f"Only {fixes} reports were stored.")
            engine.forget(users[0])
            engine.backup(folder / "all.backup")
            print(f"All {fixes} reports were stored. Erasure and a backup worked.")


if __name__ == "__main__":
    main()
