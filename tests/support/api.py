"""Calling the API as each kind of caller."""

from datetime import UTC, datetime
from functools import cached_property

from fastapi.testclient import TestClient

from nextstop.server.app import create_app
from nextstop.server.settings import Settings
from tests.support.serving import wait_for

NOON = "2024-03-01T12:00:00-05:00"
PAGE = "https://app.example"


class Api:
    def __init__(self, engine, **settings):
        self.engine, self.app = engine, create_app(engine, Settings(**settings))
        self.service = self.app.state.service

    def client(self, secret=None):
        return TestClient(self.app, headers={"Authorization": f"Bearer {secret}"} if secret else {})

    def holding(self, kind, user=None, label=""):
        return self.client(self.engine._context.access.issue(kind, user, label)[1])

    def visitor(self):
        client = self.client(self.engine.add_public_key([PAGE]).secret)
        client.headers["Origin"] = PAGE
        return client

    operator = cached_property(lambda self: self.holding("operator"))
    ada = cached_property(lambda self: self.holding("user", "ada"))
    bob = cached_property(lambda self: self.holding("user", "bob"))

    def counted(self, name, **labels):
        return self.service.metrics.registry.get_sample_value(f"nextstop_{name}_total", labels) or 0


def ok(reply):
    assert reply.is_success, reply.text
    return reply.json() if reply.content else None


def items(reply, field=None):
    return [item[field] if field else item for item in ok(reply)["items"]]


def refusal(reply):
    """The status and the field of an error, which must have the one shape."""
    assert reply.headers["content-type"] == "application/json"
    body = reply.json()
    assert list(body) == ["error"], reply.text
    assert set(body["error"]) == {"code", "message", "field"}
    assert body["error"]["code"] and body["error"]["message"]
    return reply.status_code, body["error"]["field"]


def visit(place_id, day=1):
    return {"place_id": place_id, "time": datetime(2024, 3, day, 17, tzinfo=UTC).isoformat()}


def as_fixes(track):
    return [{"time": t.isoformat(), "lat": lat, "lon": lon} for t, lat, lon in track]


def finished(client, job):
    def look():
        now = ok(client.get(f"/v1/imports/{job['id']}"))
        return now["state"] in ("done", "failed") and now

    return wait_for(look)


def upload(client, path, content, **options):
    """Import a file, and return the job once it is over."""
    reply = client.post(path, content=content, params=options)
    assert reply.status_code == 202, reply.text
    return finished(client, reply.json())
