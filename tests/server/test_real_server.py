"""`nextstop serve` in a process of its own."""

import signal
import socket
import struct
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import nextstop
from tests.support.api import as_fixes, items, ok, upload
from tests.support.serving import serving, wait_for
from tests.support.write_load import survive_kills

USER, SPOT = "zed-to-be-erased", (47.1234567, 8.7654321)
PATH = f"/v1/users/{USER}"


def python(*arguments):
    line = [sys.executable, *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, text=True).stdout


def remains(home, traces):
    """Read by another process: closing a database's file here would drop this one's locks."""
    files = [path for path in home.rglob("*") if path.is_file()]
    script = "import sys; [print(open(path, 'rb').read().hex()) for path in sys.argv[1:]]"
    contents = list(map(bytes.fromhex, python("-c", script, *files).splitlines()))
    return {trace for trace in traces if any(trace in content for content in contents)}


def live_a_little(client, public_place):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    track = [(start + timedelta(minutes=5 * step), *SPOT) for step in range(400)]
    ok(client.post(f"{PATH}/fixes", json=[{**f, "device": "zeds-phone"} for f in as_fixes(track)]))
    rows = "".join(f"den,Zeds Den,2024-01-0{day}T12:00:00Z,47.2,8.8\n" for day in range(3, 9))
    assert upload(client, f"{PATH}/imports", "place,name,time,lat,lon\n" + rows)["added"] == 6
    ok(client.post(f"{PATH}/visits", json=[{"place_id": public_place, "time": start.isoformat()}]))
    ok(client.post(f"{PATH}/dismissals", json={"place_id": public_place}))
    ok(client.post(f"{PATH}/tokens", json={"kind": "device", "label": "zeds-watch"}))
    area = items(client.get(f"{PATH}/areas"), "id")[0]
    ok(client.patch(f"{PATH}/areas/{area}", json={"name": "Zeds Haunt"}))
    return {area, *items(client.get(f"{PATH}/visits"), "place_id")} - {public_place}


def test_forget_leaves_nothing_readable(tmp_path, town_file):
    home = tmp_path / "home"
    with nextstop.open(home) as engine:
        engine.import_file(town_file)
        key, secret = (
            engine._context.access.issue("operator")[1],
            engine._context.access.issue("user", USER)[1],
        )
        public_place = engine.search_places()[0].id
    with serving(home) as server, server.client(secret) as zed, server.client(key) as operator:
        ids = live_a_little(zed, public_place)
        with nextstop.open(home) as engine:
            engine.train("janicp", settings={"epochs": 1, "size": 8})
        assert ok(operator.get("/v1/status"))["model"] == "janicp"
        assert items(zed.post(f"{PATH}/recommendations"))
        words = USER, "zeds-phone", "zeds-watch", "Zeds Den", "Zeds Haunt", *ids
        packed = struct.pack("<ii", *(round(degrees * 1e7) for degrees in SPOT))
        traces = {*(word.encode() for word in words), packed, struct.pack(">d", 47.2)}
        assert remains(home, traces) == traces
        assert remains(home / "models", traces)

        python("-m", "nextstop", "forget", USER, "--yes", "--home", home)
        traces |= {struct.pack(">d", SPOT[0]), str(SPOT[0]).encode()}
        assert remains(home, traces) == set()
        assert zed.get(PATH).status_code == 401
        assert ok(operator.get(PATH))["visits"] == 0
        assert len(items(operator.post("/v1/users/ada/recommendations"))) == 10
        assert ok(operator.get("/v1/status"))["model"] == "janicp"

        ok(operator.post(f"{PATH}/fixes", json=as_fixes([(datetime.now(UTC), *SPOT)])))
        assert remains(home, traces) >= {USER.encode(), packed}
        ok(operator.delete(PATH))
        assert remains(home, traces) == set()


def test_a_servers_life(tmp_path):
    """It mines by itself, picks up a new model, logs discreetly and finishes what it began."""
    with nextstop.open(tmp_path) as engine:
        key, secret = (
            engine._context.access.issue("operator")[1],
            engine._context.access.issue("device", USER)[1],
        )
    with serving(tmp_path, "--mine-every", 0.1) as server, server.client(key) as operator:
        report = {"id": secret, "lat": SPOT[0], "lon": SPOT[1]}
        with server.client() as phone:
            for time_s in range(1_700_000_000, 1_700_003_600, 300):
                ok(phone.get("/v1/trackers/traccar", params={**report, "timestamp": time_s}))
            assert phone.get(f"{PATH}/fixes", params=report).status_code == 401
            assert phone.get(f"/v1/{secret}/{SPOT[0]}").status_code == 404
        wait_for(lambda: ok(operator.get("/v1/status"))["visits"] == 1)
        python("-m", "nextstop", "train", "--model", "popular", "--home", tmp_path)
        assert ok(operator.get("/v1/status"))["model"] == "popular"

        body = f"id={secret}&lat=1&lon=2".encode()
        head = f"Host: x\r\nExpect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", server.port), 60) as slow:
            slow.sendall(f"POST /v1/trackers/traccar HTTP/1.1\r\n{head}".encode())
            assert b" 100 " in slow.recv(1000)
            server.process.send_signal(signal.SIGTERM)
            slow.sendall(body)
            assert b" 200 " in slow.recv(1000)
        assert server.process.wait(60) == 0
        log = server.log.read_text()
    assert "GET /v1/users/{user}/fixes 401" in log
    assert not [word for word in (key, secret, USER, "47.12", "8.765", "Traceback") if word in log]
    assert not (tmp_path / "nextstop.db-wal").exists()
    with nextstop.open(tmp_path) as engine:
        assert engine.status()["fixes"] == 13


def test_acknowledged_writes_survive_kill_9(tmp_path):
    routes, integrity = survive_kills(tmp_path, rounds=2)
    assert [(acknowledged > 0, lost) for _, acknowledged, lost in routes] == [(True, 0)] * 3
    assert integrity == "ok"
