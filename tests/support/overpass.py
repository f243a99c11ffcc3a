"""A stand-in for an Overpass server, on loopback. It gives the elements in a query's box."""

import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qs

from tests.support.lives import moved


def node(number, lat, lon, name, **tags):
    return {"type": "node", "id": number, "lat": lat, "lon": lon, "tags": {"name": name, **tags}}


def square(number, middle, side_m, name, **tags):
    """A way, as `out geom` gives it."""
    corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
    ring = [moved(middle, x * side_m / 2, y * side_m / 2) for x, y in corners]
    geometry = [{"lat": lat, "lon": lon} for lat, lon in ring]
    return {"type": "way", "id": number, "geometry": geometry, "tags": {"name": name, **tags}}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        state = self.server.state
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        query = parse_qs(body)["data"][0]
        state.requests.append(SimpleNamespace(query=query, headers=self.headers, time=time.time()))
        state.may_answer.wait(60)
        status, reply = state.replies.pop(0) if state.replies else (200, self.in_box(query))
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply.encode())

    def in_box(self, query):
        south, west, north, east = map(float, re.search(r"\[bbox:(.*?)\]", query)[1].split(","))
        found = [
            x
            for x in self.server.state.elements
            if any(
                south <= at["lat"] <= north and west <= at["lon"] <= east
                for at in x.get("geometry", [x])
            )
        ]
        return json.dumps({"version": 0.6, "generator": "stand-in", "elements": found}, indent=1)

    def log_message(self, *arguments):
        pass


@contextmanager
def overpass(elements):
    """`replies` are (status, text) to give first, and `may_answer` holds requests while clear."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.state = SimpleNamespace(
            url=f"http://127.0.0.1:{server.server_port}/api/interpreter",
            elements=list(elements),
            requests=[],
            replies=[],
            may_answer=threading.Event(),
        )
        server.state.may_answer.set()
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server.state
        finally:
            server.state.may_answer.set()
            server.shutdown()
