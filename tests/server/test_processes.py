"""`nextstop serve --processes 2`."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from nextstop.engine.ingest.upload_jobs import INTERRUPTED
from nextstop.server.tasks import import_slots
from nextstop.server.tasks.subprocesses import Subprocesses
from tests.support.api import items, ok, upload, visit
from tests.support.serving import serving, wait_for

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="--processes needs Linux")
ASK = "/v1/users/ada/recommendations"
OPTIONS = "--processes", 2, "--mine-every", 0.1, "--retrain-every", 0


def workers_of(server):
    found = psutil.Process(server.process.pid).children()
    return [child for child in found if child.status() != psutil.STATUS_ZOMBIE]


@contextmanager
def client_of(server, worker, secret):
    """With a connection that happens to have reached that process."""
    for _ in range(50):
        with server.client(secret) as client:
            stream = client.get("/health").extensions["network_stream"]
            own = stream.get_extra_info("client_addr")
            if any(connection.raddr == own for connection in worker.net_connections()):
                yield client
                return
    pytest.fail("One process takes every connection.")


def metric(client, name, **labels):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (x for family in families for x in family.samples if x.name == name)
    return [x.value for x in samples if labels.items() <= x.labels.items()]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def refusal(home, port):
    """The one line with which a server fails to start."""
    line = [sys.executable, "-m", "nextstop", "serve", "--home", home, "--port", port, *OPTIONS]
    ended = subprocess.run(list(map(str, line)), capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1
    (said,) = ended.stderr.splitlines()
    return said


def test_they_act_as_one_server(engine, database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    engine.add_place("cafe", 40.73, -73.99, "Corner Cafe")
    key = engine._context.access.issue("operator")[1]
    (token, ada), bob = (
        engine._context.access.issue("user", "ada"),
        engine._context.access.issue("user", "bob")[1],
    )
    options = *OPTIONS, "--rate-limit", 1, "--sign-in", "ada"
    with serving(engine.home, *options, database_url=database_url) as server:
        one, two = workers_of(server)
        # Polars hangs in a process that was forked after its pool of threads had started.
        threads = [x.read_text() for x in Path(f"/proc/{server.process.pid}").glob("task/*/comm")]
        assert "polars-0\n" not in threads
        assert len(list(tmp_path.glob("nextstop-*"))) == 1

        with client_of(server, one, ada) as a, client_of(server, two, ada) as b:
            assert items(b.post(ASK, json={"only": "known"})) == []
            ok(a.post("/v1/users/ada/visits", json=[visit("cafe")]))
            for client in a, b:
                assert items(client.post(ASK, json={"only": "known"}), "place_id") == ["cafe"]
            assert items(b.post("/v1/place-search", json={"text": "corner"}), "id") == ["cafe"]
            ok(a.delete(f"/v1/users/ada/tokens/{token.id}"))
            assert [client.post(ASK).status_code for client in (b, a)] == [401, 401]

        # Alone, the second process would allow a burst of 15.
        with client_of(server, one, bob) as a, client_of(server, two, bob) as b:
            assert 429 in (a.get("/v1/session").status_code for _ in range(100))
            assert 429 in (b.get("/v1/session").status_code for _ in range(10))

        def answered(client):
            route = "/v1/users/{user}/recommendations"
            return metric(client, "nextstop_requests_total", route=route, status="200")

        with client_of(server, two, key) as operator:
            assert answered(operator) == [3]
            wait_for(lambda: ok(operator.get("/v1/monitoring"))["total"]["answers"] == 3)
            wait_for(
                lambda: metric(operator, "nextstop_sampled_visits_total", outcome="first") == [1]
            )
            assert len(metric(operator, "process_resident_memory_bytes")) == 2
        wait_for(lambda: "now does the mining" in server.log.read_text())

        # Whichever does the mining is among them.
        for killed, worker in enumerate((one, two), 1):
            assert server.log.read_text().count("now does the mining") <= killed
            worker.kill()
            wait_for(lambda n=killed: server.log.read_text().count("answers again") == n)
        wait_for(lambda: server.log.read_text().count("now does the mining") >= 2)
        workers = workers_of(server)
        assert len(workers) == 2 and not {one, two} & set(workers)
        with server.client(key) as operator:
            assert answered(operator) == [3]
            wait_for(lambda: metric(operator, "nextstop_background_duty", task="mining") == [1])
            total = ok(operator.get("/v1/monitoring"))["total"]
            assert (total["answers"], total["visits"], total["unscored"]["first"]) == (3, 1, 1)
            rows = "place,time,lat,lon\nden,2024-01-03T12:00:00Z,47.2,8.8\n"
            assert database_url or upload(operator, "/v1/users/eve/imports", rows)["added"] == 1

        head = f"Host: x\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json\r\n"
        with socket.create_connection(("127.0.0.1", server.port), 60) as slow:
            expect = "Expect: 100-continue\r\nContent-Length: 2\r\n\r\n"
            slow.sendall(f"POST {ASK} HTTP/1.1\r\n{head}{expect}".encode())
            assert b" 100 " in slow.recv(1000)
            for pid in server.process.pid, *(worker.pid for worker in workers):  # as Ctrl-C does
                os.kill(pid, signal.SIGINT)
            slow.sendall(b"{}")
            assert b" 200 " in slow.recv(1000)
        assert server.process.wait(60) == 0
        log = server.log.read_text()
    assert all(map(has_ended, workers)) and not list(tmp_path.glob("nextstop-*"))
    assert (log.count("Serving"), log.count("#sign-in="), log.count("by signal 9")) == (1, 1, 2)
    assert "Traceback" not in log


def test_they_keep_their_port_and_end_with_a_supervisor_that_is_killed(home, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with serving(home, *OPTIONS) as server:
        workers = workers_of(server)
        assert f"Cannot listen on 127.0.0.1, port {server.port}" in refusal(home, server.port)
        server.process.kill()
        wait_for(lambda: all(map(has_ended, workers)))
        assert "Traceback" not in server.log.read_text()
    assert len(workers) == 2 and not list(tmp_path.glob("nextstop-*"))


def test_a_store_that_will_not_open_is_reported_once(home):
    home.mkdir()
    (home / "database-name").write_text("elsewhere")
    said = refusal(home, 0)
    assert said.startswith(f"Error: The data of {home} is in the PostgreSQL database 'elsewhere'.")


@pytest.mark.only_on("sqlite")
def test_imports_run_one_for_each_user_and_three_in_all(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(import_slots, "hash", ord, raising=False)
    monkeypatch.setattr(import_slots, "POLL_S", 0.005)
    begun, ends, polls = [], {}, []

    def run(_, task, job_id, path, options):
        begun.append(path)
        return ends[path].wait(60) and 0

    def start(process, name):
        job, ends[name] = engine._context.jobs.create(name[0]), threading.Event()
        process.start_import(job.id, Path(name), {"user": name[0], "confined": True})
        return job

    def waits():
        """Returns once those who wait have had many chances to begin."""
        seen = len(polls)
        wait_for(lambda: len(polls) > seen + 10)

    monkeypatch.setattr(Subprocesses, "run", run)
    monkeypatch.setattr(
        import_slots, "time", SimpleNamespace(sleep=lambda s: polls.append(time.sleep(s)))
    )
    one, two = Subprocesses(engine, tmp_path), Subprocesses(engine, tmp_path)
    try:
        for process, name in (one, "a1"), (one, "b1"), (two, "c1"):
            start(process, name)
        wait_for(lambda: len(begun) == 3)
        start(two, "d1")
        last = start(two, "a2")
        waits()
        assert len(begun) == 3
        ends["b1"].set()
        wait_for(lambda: "d1" in begun)
        ends["c1"].set()
        ends["d1"].set()
        waits()
        two.stop()
        assert "a2" not in begun and engine._context.jobs.get(last.id).error == INTERRUPTED
    finally:
        for end in ends.values():
            end.set()
        one.stop()
