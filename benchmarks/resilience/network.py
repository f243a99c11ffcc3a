"""Two hosts, each with a server and a Dask worker, share one PostgreSQL. One host is cut off.

    python -m benchmarks.resilience.network        # as root on Linux, with iproute2

The hosts are network namespaces that this makes and removes, and nothing leaves them. They share a
data folder. While the workers mine simulated people, both servers take check-ins and questions.
The second host's link goes down at the worst moment, when its worker holds the write lock.
"""

import os
import subprocess
import sys
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from itertools import count, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psycopg

import nextstop
from benchmarks.common import table
from benchmarks.speed.workers import mine, store_fixes
from tests.support import postgres
from tests.support.serving import wait_for

PEOPLE, DAYS, CUT_S = 120, 14, 60
HUB, HOSTS = "10.77.0.1", {"a": "10.77.0.2", "b": "10.77.0.3"}
WAITING = "SELECT host(client_addr) FROM pg_stat_activity WHERE wait_event = 'relation'"


def ip(line: str) -> None:
    subprocess.run(["ip", *line.split()], check=True)


@contextmanager
def network(name: str) -> Iterator[None]:
    """The namespace of that name has a bridge, to which each host's is joined."""
    with ExitStack() as made:
        for each in name, *(f"{name}-{x}" for x in HOSTS):
            ip(f"netns add {each}")
            made.callback(ip, f"netns del {each}")
            ip(f"-n {each} link set lo up")
        ip(f"-n {name} link add hub up type bridge")
        ip(f"-n {name} address add {HUB}/24 dev hub")
        for host, address in HOSTS.items():
            pair = f"type veth peer eth0 netns {name}-{host}"
            ip(f"-n {name} link add to-{host} up master hub {pair}")
            ip(f"-n {name}-{host} address add {address}/24 dev eth0")
            ip(f"-n {name}-{host} link set eth0 up")
        yield


@contextmanager
def module_on(namespace: str, line: str, url: str = "") -> Iterator[None]:
    whole = ["ip", "netns", "exec", namespace, sys.executable, "-m", *line.split()]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        whole, env=os.environ | {"NEXTSTOP_DATABASE_URL": url}, **quiet
    ) as started:
        try:
            yield
        finally:
            started.terminate()


class Phone:
    """Checks in and asks, again and again. It notes when each request succeeded."""

    def __init__(self, host: str, key: str, place_id: str) -> None:
        self.user, self._place_id = f"phone-{host}", place_id
        self.confirmed: set[datetime] = set()
        self.successes: dict[str, list[float]] = defaultdict(list)
        self._client = httpx.Client(
            base_url=f"http://{HOSTS[host]}:8000",
            headers={"Authorization": f"Bearer {key}"},
            timeout=15,
            trust_env=False,
        )

    def is_served(self) -> bool:
        with suppress(httpx.TransportError):
            return self._client.get("/health").is_success
        return False

    def repeat(self, what: str, enough: threading.Event) -> None:
        first = datetime.now(UTC).replace(microsecond=0) - timedelta(hours=1)
        for number in count():
            moment = first + timedelta(seconds=number)
            visits = [{"place_id": self._place_id, "time": moment.isoformat()}]
            with suppress(httpx.TransportError):
                body = visits if what == "visits" else {}
                if self._client.post(f"/v1/users/{self.user}/{what}", json=body).is_success:
                    self.successes[what].append(time.monotonic())
                    self.confirmed |= {moment} if what == "visits" else set()
            if enough.wait(0.2):
                return

    def longest_gap(self, what: str) -> str:
        times = self.successes[what]
        return f"{max(b - a for a, b in pairwise(times)):.1f} s"


def cut_while_writing(url: str, host: str) -> None:
    """A worker is held up in the middle of its write, at a table that only mining writes to."""
    with psycopg.connect(url) as holder, psycopg.connect(url, autocommit=True) as watcher:
        while True:
            with holder.transaction():
                holder.execute("LOCK stop_blocks IN EXCLUSIVE MODE")
                if wait_for(lambda: watcher.execute(WAITING).fetchone(), 30)[0] == HOSTS[host]:
                    return ip(f"link set to-{host} down")
            time.sleep(0.05)


def trial(name: str, folder: Path, running: ExitStack) -> Iterator[tuple[str, object]]:
    server = running.enter_context(postgres.running(HUB))
    url = running.enter_context(server.database())
    store_fixes(home := folder / "home", PEOPLE, DAYS, url)
    with server.database(url) as copy:
        expected = mine(folder / "alone", None, copy).digest
    with nextstop.open(home, database_url=url) as engine:
        key, place = engine.add_key("operator").secret, engine.search_places("cafe")[0]
    scheduler = f"tcp://{HUB}:8786"
    running.enter_context(module_on(name, f"dask scheduler --host {HUB} --no-dashboard"))
    for host, address in HOSTS.items():
        for line in (
            f"dask worker {scheduler} --nthreads 1 --host {address} --no-dashboard",
            f"nextstop serve --home {home} --host {address} --port 8000 --retrain-every 0",
        ):
            running.enter_context(module_on(f"{name}-{host}", line, url))
    phones = [Phone(host, key, place.id) for host in HOSTS]
    wait_for(lambda: all(phone.is_served() for phone in phones))

    enough, threads = threading.Event(), running.enter_context(ThreadPoolExecutor(5))
    running.callback(enough.set)
    asking = [
        threads.submit(x.repeat, what, enough)
        for x in phones
        for what in ("visits", "recommendations")
    ]
    wait_for(lambda: all(len(x.successes) == 2 for x in phones), 30)
    engine = running.enter_context(nextstop.open(home, database_url=url))
    mining = threads.submit(engine.mine, workers=scheduler, rebuild=True)
    cut_while_writing(url, "b")
    cut = time.monotonic()
    mining.result()
    yield "Mining ended, after the cut", f"{time.monotonic() - cut:.0f} s"
    time.sleep(max(0, cut + CUT_S - time.monotonic()))
    ip("link set to-b up")
    joined = time.monotonic()
    wait_for(lambda: phones[1].successes["visits"][-1] > joined)
    yield (
        "The second server took check-ins, after its link came back",
        f"{time.monotonic() - joined:.0f} s",
    )
    enough.set()
    for each in asking:
        each.result()
    yield (
        "Longest time with no answer, on the first server",
        phones[0].longest_gap("recommendations"),
    )
    yield "Longest time with no check-in, on the first server", phones[0].longest_gap("visits")
    stored = {x: [visit.time for visit in engine.visits(x.user)] for x in phones}
    yield "Confirmed check-ins", sum(len(x.confirmed) for x in phones)
    yield "Of those, lost", sum(len(x.confirmed - set(stored[x])) for x in phones)
    yield "Stored twice", sum(len(x) - len(set(x)) for x in stored.values())
    for phone in phones:
        engine.forget(phone.user)
    yield "Stays and visits are those of one process", mine(home, None, url).digest == expected


if __name__ == "__main__":
    if inside := sys.argv[1:]:
        with TemporaryDirectory() as scratch, ExitStack() as stack:
            table(["Measure", "Result"], trial(inside[0], Path(scratch), stack))
    else:
        with network(hub := f"nextstop-{os.getpid()}"):
            again = [sys.executable, "-m", "benchmarks.resilience.network", hub]
            sys.exit(subprocess.run(["ip", "netns", "exec", hub, *again], check=False).returncode)
