"""Recommendations over loopback, quiet and among check-ins, beside FastAPI routes that do nothing.

wrk asks for random users, each with a token of their own. With writes, every fifth request is a
check-in. The servers are loaded in turn, and the table gives the median of the rounds.

python -m benchmarks.speed.serving CHECKINS [--processes 1 2] [--released]
python -m benchmarks.speed.serving --home FOLDER    # imported and trained already; a copy is used
"""

import argparse
import json
import os
import random
import re
import shutil
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import quote

import psutil

import nextstop
from benchmarks import released
from benchmarks.common import command, table
from tests.support.serving import serving

PEERS = {
    "small": "FastAPI, a `JSONResponse` of ten small items",
    "ready": "FastAPI, nextstop's reply as ready bytes",
}
PEER = """
import socket, sys, fastapi, uvicorn
app, reply = fastapi.FastAPI(), open(sys.argv[2], "rb").read()
items = [{"id": f"place-{x}", "score": 1 / (x + 1)} for x in range(10)]

@app.post("/v1/users/{user}/recommendations")
async def empty():
    if sys.argv[3] == "small":
        return fastapi.responses.JSONResponse({"items": items})
    return fastapi.Response(reply, media_type="application/json")

config = uvicorn.Config(app, access_log=False, log_level="warning", server_header=False)
uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
"""
RELEASED_TOKENS = """
import json, sys, nextstop
with nextstop.open(sys.argv[1]) as engine:
    print(json.dumps({x: engine.access.issue("user", x)[1] for x in engine.access.users()}))
"""
SCRIPT = """
local users, questions, places, sent = {}, {}, {}, 0
function init(arguments)
    math.randomseed(os.time())
    writes_every = tonumber(arguments[3])
    for line in io.lines(arguments[1]) do
        local path, secret = line:match("(%S+) (%S+)")
        local headers = {Authorization = "Bearer " .. secret, ["Content-Type"] = "application/json"}
        users[#users + 1] = {path:gsub("recommendations$", "visits"), headers}
        questions[#questions + 1] = wrk.format("POST", path, headers, '{"n": 10}')
    end
    for place in io.lines(arguments[2]) do places[#places + 1] = place end
end
function request()
    sent = sent + 1
    if writes_every == 0 or sent % writes_every > 0 then
        return questions[math.random(#questions)]
    end
    local user, place = users[math.random(#users)], places[math.random(#places)]
    local body = ('[{"place_id": %s, "time": "%s"}]'):format(place, os.date("!%Y-%m-%dT%H:%M:%SZ"))
    return wrk.format("POST", user[1], user[2], body)
end
function done(summary, latency)
    local e = summary.errors
    print("RESULT", summary.requests, summary.duration, latency:percentile(50),
        latency:percentile(99), e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Round(NamedTuple):
    per_s: float
    p50_ms: float
    p99_ms: float
    cpu_us: float  # for each request


@contextmanager
def peer(reply: Path, kind: str) -> Iterator[tuple[int, int]]:
    """Its process id and its port."""
    with socket.create_server(("127.0.0.1", 0), backlog=2048) as listener:
        line = [sys.executable, "-c", PEER, *map(str, (listener.fileno(), reply, kind))]
        with subprocess.Popen(line, pass_fds=[listener.fileno()]) as process:
            try:
                yield process.pid, listener.getsockname()[1]
            finally:
                process.terminate()


def cpu_s(pid: int) -> float:
    server = psutil.Process(pid)
    return sum(sum(process.cpu_times()[:2]) for process in (server, *server.children()))


def load(
    folder: Path, pid: int, port: int, connections: int, seconds: int, writes_every: int
) -> Round:
    options = f"-t1 -c{connections} -d{seconds}s --timeout 30s".split()
    line = ["wrk", *options, "-s", folder / "ask.lua", f"http://127.0.0.1:{port}"]
    before_s = cpu_s(pid)
    said = subprocess.check_output(
        [*line, "--", folder / "users", folder / "places", str(writes_every)], text=True
    )
    requests, took_us, p50_us, p99_us, failed = map(int, re.findall("RESULT(.*)", said)[0].split())
    if failed:
        sys.exit(f"{failed} requests failed:\n{said}")
    cpu_us = (cpu_s(pid) - before_s) / max(requests, 1) * 1e6
    return Round(requests / took_us * 1e6, p50_us / 1000, p99_us / 1000, cpu_us)


def measure(folder: Path, asked: argparse.Namespace) -> Iterator[list[str]]:
    with ExitStack() as running:
        secrets, servers = {}, {}
        if asked.released:  # its folder, with its tokens, is then upgraded for today's server
            with patch.dict(os.environ, released.environment(True)):
                line = [sys.executable, "-c", RELEASED_TOKENS, folder / "home"]
                secrets = json.loads(subprocess.check_output(line))
                old = running.enter_context(
                    serving(shutil.copytree(folder / "home", folder / "old"))
                )
            servers[f"Commit {released.COMMIT}"] = old.process.pid, old.port
        engine = running.enter_context(nextstop.open(folder / "home"))
        random.Random(0).shuffle(users := engine.users())
        secrets = secrets or {user: engine.add_token(user).secret for user in users}
        callers = {f"/v1/users/{quote(x, safe='')}/recommendations": secrets[x] for x in users}
        (folder / "users").write_text("".join(f"{path} {key}\n" for path, key in callers.items()))
        (folder / "ask.lua").write_text(SCRIPT)
        places = {json.dumps(x.place_id) for user in users[:100] for x in engine.discover(user)}
        (folder / "places").write_text("\n".join(sorted(places)))

        for count in asked.processes:
            server = running.enter_context(serving(folder / "home", "--processes", count))
            name = f"nextstop, {count} process{'es' * (count > 1)}"
            servers[name] = server.process.pid, server.port
            with server.client() as client:  # each user has then been asked about
                replies = [
                    client.post(path, headers={"Authorization": f"Bearer {key}"}).content
                    for path, key in callers.items()
                ]
        size = (folder / "reply").write_bytes(sorted(replies, key=len)[len(replies) // 2])
        print(f"{len(users):,} users, the model {engine.status()['model']}, {size:,} bytes a reply")
        peers = {
            name: running.enter_context(peer(folder / "reply", kind))
            for kind, name in PEERS.items()
        }
        rounds = defaultdict(list)
        # The quiet rounds come first, since a server goes on working for a while after writes.
        for every, loaded in (0, peers | servers), (5, servers):
            for _ in range(1 + asked.rounds):  # the first only warms up
                for name, server in loaded.items():
                    found = load(folder, *server, asked.connections, asked.seconds, every)
                    rounds[name, every].append(found)
    medians = {key: Round(*map(median, zip(*x[1:], strict=True))) for key, x in rounds.items()}
    for (name, every), (per_s, p50_ms, p99_ms, cpu_us) in medians.items():
        share = per_s / medians[name if every else PEERS["small"], 0].per_s
        yield [
            f"{name}, with writes" if every else name,
            f"{per_s:,.0f}",
            f"{share:.0%} of {'quiet' if every else 'the first'}",
            *(f"{x:.1f}" for x in (p50_ms, p99_ms)),
            f"{cpu_us:,.0f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", nargs="?", type=Path)
    parser.add_argument("--home", type=Path, help="a prepared data folder, used instead of FILE")
    parser.add_argument("--processes", type=int, nargs="+", default=[1])
    parser.add_argument("--connections", type=int, default=32)
    parser.add_argument("--seconds", type=int, default=3, help="of each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--released", action="store_true", help="load the released server too")
    asked = parser.parse_args()
    if not (asked.file or asked.home):
        parser.error("give a file of check-ins, or --home")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder) / "home"
        if asked.home:
            shutil.copytree(asked.home, home)
        else:
            with patch.dict(os.environ, released.environment(asked.released)):
                command("import", asked.file, "--home", home)
                command("train", "--home", home)
        rows = list(measure(Path(folder), asked))
    table(
        ["Server", "Requests a second", "Share", "p50 ms", "p99 ms", "CPU for a request, µs"], rows
    )


if __name__ == "__main__":
    main()
