"""Every user's ten places over loopback, one question a request and in batches.

Each client is one process with an operator key and one connection that it keeps alive. It sends
the next request once it has parsed the last reply's JSON. The ways take turns, the table gives
the median of the rounds, and any reply that differs from the single question's ends the run.
The CPU time is that of the client and the server together, and depends less on other load.

python -m benchmarks.speed.batches CHECKINS [--train]
"""

import argparse
import http.client
import json
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np

import nextstop
from benchmarks.common import command, table
from benchmarks.speed.serving import cpu_s
from nextstop.server.settings import MAX_QUESTIONS
from tests.support.serving import Server, serving

Post = Callable[[str, Any], Any]
QUESTION = {"n": 10, "now": datetime.now(UTC).isoformat()}


def singly(post: Post, users: list[str]) -> list[Any]:
    return [post(f"/v1/users/{quote(x, safe='')}/recommendations", QUESTION) for x in users]


def in_batches(post: Post, users: list[str]) -> list[Any]:
    questions = [{"user": user, **QUESTION} for user in users]
    parts = (questions[i : i + MAX_QUESTIONS] for i in range(0, len(users), MAX_QUESTIONS))
    return [reply for part in parts for reply in post("/v1/recommendations", part)]


def by_http_client(link: http.client.HTTPConnection, secret: str) -> Post:
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}

    def post(path: str, body: Any) -> Any:
        link.request("POST", path, json.dumps(body).encode(), headers)
        if (reply := link.getresponse()).status != 200:
            sys.exit(reply.read().decode())
        return json.loads(reply.read())

    return post


def clocks(server: Server) -> np.ndarray:
    return np.array([time.perf_counter(), time.process_time() + cpu_s(server.process.pid)])


def compare(server: Server, secret: str, users: list[str], rounds: int) -> None:
    with (
        server.client(secret) as client,
        closing(http.client.HTTPConnection("127.0.0.1", server.port)) as link,
        ThreadPoolExecutor(1) as thread,
    ):
        posts: dict[str, Post] = {
            "httpx": lambda path, body: client.post(path, json=body).raise_for_status().json(),
            "http.client": by_http_client(link, secret),
        }
        expected, took_s = singly(posts["httpx"], users), defaultdict(list)
        for _ in range(rounds):
            for name, post in posts.items():
                for way in singly, in_batches:
                    started = clocks(server)
                    replies = way(post, users)
                    took_s[name, way].append(clocks(server) - started)
                    if replies != expected:
                        sys.exit(f"The replies differ: {name}, {way.__name__}.")
        rows = []
        for name in posts:
            single_s, batch_s = (np.median(took_s[name, way], 0) for way in (singly, in_batches))
            figures = single_s[0], batch_s[0], *(single_s / batch_s)
            rows.append([name, *(f"{figure:.2f}" for figure in figures)])
        print(f"{len(users):,} users. All replies were the same.")
        table(["Client", "Single questions, s", "Batches, s", "Times as fast", "In CPU time"], rows)

        batches, waits_ms = thread.submit(in_batches, posts["httpx"], users), []
        while not batches.done():
            started = time.perf_counter()
            singly(posts["http.client"], users[:1])
            waits_ms.append((time.perf_counter() - started) * 1000)
        p50, p99 = np.percentile(waits_ms, [50, 99])
        print(f"\nA single question during a batch: p50 {p50:.1f} ms, p99 {p99:.1f} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--train", action="store_true", help="or the built-in model answers")
    parser.add_argument("--rounds", type=int, default=5)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        command("import", asked.file, "--home", home)
        if asked.train:
            command("train", "--home", home)
        with nextstop.open(home) as engine:
            users, secret = (
                engine._context.access.users(),
                engine._context.access.issue("operator")[1],
            )
        with serving(home, "--rate-limit", 1e6, "--retrain-every", 0) as server:
            compare(server, secret, users, asked.rounds)


if __name__ == "__main__":
    main()
