"""Real servers on one PostgreSQL database and one data folder."""

import itertools
import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.api import as_fixes, items, ok, visit
from tests.support.postgres import PASSWORD
from tests.support.serving import serving, wait_for
from tests.support.stores import add_pairs

pytestmark = pytest.mark.only_on("postgresql")
UNLIMITED = "--rate-limit", 10**6
QUICKLY = "--mine-every", 0.1, "--retrain-every", 0.1, *UNLIMITED
TASKS = {"events", "mining", "push", "retraining", "scoring", "snapshot"}
START = datetime(2024, 1, 1, tzinfo=UTC)


def duties(client):
    return set(re.findall(r'background_duty\{task="(\w+)"\} 1', client.get("/metrics").text))


def mines(client, user):
    """Asking for the status mines nothing, so only a background task can have."""
    before = ok(client.get("/v1/status"))["visits"]
    track = [(START + timedelta(minutes=5 * step), 47.1, 8.7) for step in range(12)]
    ok(client.post(f"/v1/users/{user}/fixes", json=as_fixes(track)))
    return wait_for(lambda: ok(client.get("/v1/status"))["visits"] == before + 1)


def test_they_share_everything_and_one_takes_over_from_another(engine, database_url, tmp_path):
    engine.add_place("cafe", 40.73, -73.99)
    key = engine._context.access.issue("operator")[1]
    with serving(engine.home, *QUICKLY, database_url=database_url) as one, one.client(key) as a:
        wait_for(lambda: duties(a) == TASKS)
        with serving(engine.home, *QUICKLY, database_url=database_url) as two, two.client(key) as b:
            ok(a.post("/v1/users/ada/visits", json=[visit("cafe")]))
            known = b.post("/v1/users/ada/recommendations", json={"only": "known"})
            assert items(known, "place_id") == ["cafe"]
            engine.train("popular")
            assert mines(b, "bob")
            assert {ok(client.get("/v1/status"))["model"] for client in (a, b)} == {"popular"}
            engine.backup(tmp_path / "backup")
            assert (duties(a), duties(b)) == (TASKS, set())

            one.process.kill()
            wait_for(lambda: duties(b) == TASKS)
            assert mines(b, "eve")
            days = [("cafe", START + timedelta(days=day)) for day in range(120)]
            add_pairs(engine, "ada", days)
            wait_for(lambda: "Retraining on 123 visits: replaced" in two.log.read_text())
            assert engine.status()["training"]["visits"] == 123


def test_a_retraining_ends_with_its_server(engine, database_url):
    """Or it would run beside that of the server which takes over."""
    script = (
        "import os, threading; from nextstop.server.tasks import subprocess_main as worker; "
        "say = lambda: print(os.path.samestat(os.fstat(0), os.stat(os.devnull)), flush=True); "
        "worker.retrain = lambda _: (say(), threading.Event().wait()); worker.main()"
    )
    order = {"home": str(engine.home), "database_url": database_url, "task": "retrain"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as worker:
        try:
            print(json.dumps(order), file=worker.stdin, flush=True)
            # On Windows, OpenBLAS cannot load while a thread waits on standard input itself.
            assert worker.stdout.readline() == "True\n" and worker.poll() is None
            worker.stdin.close()  # as the server's death does
            assert worker.wait(120) == 1
        finally:
            worker.kill()


def test_a_database_restart_gives_503s_and_loses_nothing(engine, postgres, database_url):
    engine.add_place("cafe", 40.73, -73.99)
    key, done, replies = engine._context.access.issue("operator")[1], threading.Event(), []

    def keep_writing(client):
        for minute in itertools.takewhile(lambda _: not done.is_set(), itertools.count()):
            time = START + timedelta(minutes=minute)
            body = [{"place_id": "cafe", "time": time.isoformat()}]
            replies.append((time, client.post("/v1/users/ada/visits", json=body).status_code))

    def five_more(is_wanted):
        start = len(replies)
        wait_for(lambda: sum(is_wanted(status) for _, status in replies[start:]) >= 5)

    with (
        serving(
            engine.home,
            "--mine-every",
            0.1,
            "--retrain-every",
            0,
            *UNLIMITED,
            database_url=database_url,
        ) as server,
        server.client(key) as writer,
        server.client(key) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        writing = pool.submit(keep_writing, writer)
        try:
            five_more(lambda status: status < 300)
            postgres.crash()
            try:
                five_more(lambda status: status == 503)
                for reply in (client.get("/health"), client.post("/v1/users/ada/recommendations")):
                    assert (reply.status_code, reply.headers["retry-after"]) == (503, "5")
                wait_for(lambda: "Background mining failed" in server.log.read_text())
            finally:
                postgres.start()
            five_more(lambda status: status < 300)
        finally:
            done.set()
        writing.result()
        assert items(client.post("/v1/users/ada/recommendations"), "place_id") == ["cafe"]
        assert mines(client, "bob")
        log = server.log.read_text()
    phases = [status for status, _ in itertools.groupby(status for _, status in replies)]
    assert phases[1] == 503 and phases[0] == phases[2] < 300 and len(phases) == 3
    stored = {found.time for found in engine.visits("ada")}
    assert stored >= {time for time, status in replies if status < 300}
    assert PASSWORD not in log and "Traceback" not in log
