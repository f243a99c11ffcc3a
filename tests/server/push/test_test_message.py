"""The test notification, against services on loopback."""

import json

import pytest
from fastapi.testclient import TestClient

from nextstop.server.app import create_app
from nextstop.server.push.pusher import Pusher
from nextstop.server.settings import PushSettings, Settings
from tests.support.api import items, ok, refusal
from tests.support.push_receiver import Browser

pytestmark = pytest.mark.only_on("sqlite")
ANN = "/v1/users/ann"


def test_it_reports_what_each_service_said(engine, receiver, plain_receiver):
    url = plain_receiver.url
    push = PushSettings(ntfy_url=url, webhook_url=f"{url}/hook", webhook_secret="s" * 16)
    app = create_app(engine, Settings(push=push), lambda service: Pusher(service, receiver.sender))
    clients, browsers = {}, {}
    for user, name in ("ann", "fine"), ("ann", "gone"), ("ann", "refused"), ("bob", "bobs"):
        secret = engine._context.access.issue("session", user, name)[1]
        clients[name] = TestClient(app, headers={"Authorization": f"Bearer {secret}"})
        browsers[name] = Browser(f"{receiver.url}/{name}")
        ok(clients[name].post(f"/v1/users/{user}/push-subscriptions", json=browsers[name].json))
    receiver.statuses |= {"/gone": 410, "/refused": 403}
    receiver.reply = b'{"reason": "BadJwtToken"}'
    ann = clients["fine"]
    ids = items(ann.get(f"{ANN}/push-subscriptions"), "id")

    assert refusal(clients["bobs"].post(f"{ANN}/notifications/test")) == (403, None)
    assert [list(x.values()) for x in items(ann.post(f"{ANN}/notifications/test"))] == [
        ["web_push", ids[0], "sent", None, 201],
        ["web_push", ids[1], "gone", "The service answered 410 (BadJwtToken).", 410],
        ["web_push", ids[2], "failed", "The service answered 403 (BadJwtToken).", 403],
        ["ntfy", None, "sent", None, 201],
        ["webhook", None, "sent", None, 201],
    ]
    posts = {post.path: post for post in receiver.posts + plain_receiver.posts}
    assert set(posts) == {"/fine", "/gone", "/refused", "/", "/hook"}
    assert browsers["fine"].read(posts["/fine"])["title"] == "Test from nextstop"
    hooked = json.loads(posts["/hook"].body)
    assert (hooked["user"], hooked["tag"], hooked["arrival"]) == ("ann", "test", None)

    def lost():
        return [x["label"] for x in items(ann.get(f"{ANN}/tokens")) if x["last_problem"]]

    assert items(ann.get(f"{ANN}/push-subscriptions"), "id") == [ids[0], ids[2]]
    assert lost() == ["gone"]
    ok(clients["gone"].post(f"{ANN}/push-subscriptions", json=Browser(f"{receiver.url}/new").json))
    assert lost() == []


def test_tests_are_limited(api, monkeypatch):
    monkeypatch.setattr("nextstop.server.settings.TEST_PUSH_EVERY_S", 3600)
    assert items(api.ada.post("/v1/users/ada/notifications/test")) == []
    assert refusal(api.ada.post("/v1/users/ada/notifications/test")) == (429, None)
    assert items(api.bob.post("/v1/users/bob/notifications/test")) == []
