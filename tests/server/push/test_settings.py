"""The routes and the operator's options. No background work runs here, so nothing is sent."""

import json

import pytest
from fastapi.testclient import TestClient

from nextstop.core.errors import InputError
from nextstop.server.app import create_app
from nextstop.server.push.options import push_settings
from nextstop.server.settings import PushSettings, Settings
from tests.support.push_receiver import Browser

ANN, BOB = "/v1/users/ann", "/v1/users/bob"
CHOICES = {"enabled": True, "quiet_from": "23:30", "quiet_until": "06:00", "daily_cap": 2}
MORE = {"time_to_leave": False, "every_arrival": False}
BROWSER = Browser("https://push.test/telltale").json


@pytest.fixture
def client(engine):
    for user in ("ann", "bob"):
        engine._context.access.issue("user", user)
    app = create_app(engine, Settings(push=PushSettings(ntfy_url="https://ntfy.test/")))
    secret = engine._context.access.issue("operator")[1]
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
    return TestClient(app, headers=headers)


def counts(client):
    return [client.get(f"{user}/notifications").json()["subscriptions"] for user in (ANN, BOB)]


def test_settings_start_off_and_are_each_users_own(client):
    ann = client.put(f"{ANN}/notifications", json=CHOICES).json()
    bob = client.get(f"{BOB}/notifications").json()
    assert ann == client.get(f"{ANN}/notifications").json() == ann | CHOICES
    assert [bob[name] for name in CHOICES] == [False, "22:00", "07:00", 3]
    assert ann | MORE == ann
    assert ann["public_key"] == bob["public_key"]
    assert ann["ntfy_url"].startswith("https://ntfy.test/nextstop-")
    assert ann["ntfy_url"] != bob["ntfy_url"]


def test_an_endpoint_has_one_owner_who_alone_can_remove_it(client):
    for user in (ANN, ANN, BOB):
        assert client.post(f"{user}/push-subscriptions", json=BROWSER).status_code == 204
    for user, left in ((ANN, [0, 1]), (BOB, [0, 0])):
        removal = {"endpoint": BROWSER["endpoint"]}
        assert client.post(f"{user}/push-subscriptions/removal", json=removal).status_code == 204
        assert counts(client) == left


def test_the_ten_newest_subscriptions_are_kept(engine, client):
    endpoints = [f"https://push.test/{i}" for i in range(12)]
    for endpoint in endpoints:
        client.post(f"{ANN}/push-subscriptions", json=BROWSER | {"endpoint": endpoint})
    kept = engine._context.notifications.subscriptions(
        engine._context.notifications.recipient("ann")
    )
    assert [one.endpoint for one in kept] == endpoints[2:]


def test_an_export_holds_the_settings(client):
    client.put(f"{ANN}/notifications", json=CHOICES)
    [feature] = client.get(f"{ANN}/export").json()["features"]
    assert (
        feature["properties"] == {"kind": "notification settings", "user": "ann", **CHOICES} | MORE
    )


def test_erasure_leaves_no_subscription(engine, client):
    client.post(f"{ANN}/push-subscriptions", json=BROWSER)
    before = client.put(f"{ANN}/notifications", json=CHOICES).json()
    assert before["subscriptions"] == 1
    assert client.delete(ANN).status_code == 204
    assert engine._context.notifications.opted_in() == [] and counts(client) == [0, 0]
    assert not any(b"telltale" in file.read_bytes() for file in engine.home.glob("nextstop.db*"))
    assert client.put(f"{ANN}/notifications", json=CHOICES).json()["ntfy_url"] != before["ntfy_url"]


def test_bad_input_names_its_field(client):
    keys = BROWSER["keys"]
    for path, body, field in [
        ("notifications", CHOICES | {"quiet_from": "24:00"}, "quiet_from"),
        ("notifications", CHOICES | {"quiet_until": "07:00\n"}, "quiet_until"),
        ("notifications", CHOICES | {"daily_cap": 10**30}, "daily_cap"),
        ("push-subscriptions", BROWSER | {"endpoint": "https://localhost/a"}, "endpoint"),
        ("push-subscriptions", BROWSER | {"keys": keys | {"p256dh": "B" * 87}}, "keys.p256dh"),
        ("push-subscriptions", BROWSER | {"keys": keys | {"auth": "é"}}, "keys.auth"),
        ("push-subscriptions/removal", {"endpoint": "\ud800"}, "endpoint"),
        ("push-subscriptions/removal", {"endpoint": "\0"}, "endpoint"),
    ]:
        method = "PUT" if path == "notifications" else "POST"
        reply = client.request(method, f"{ANN}/{path}", content=json.dumps(body))
        assert (reply.status_code, reply.json()["error"]["field"]) == (422, field)


@pytest.mark.parametrize(
    ("addresses", "complaint"),
    [
        (("me@example.org", None, None), "mailto"),
        ((None, "https://ntfy.test/shared", None), "no topic"),
        ((None, "https://me:secret@ntfy.test", None), "no credentials"),
        ((None, None, "hook.test"), "http or https"),
        ((None, None, "https://hook.test"), "NEXTSTOP_WEBHOOK_SECRET"),
    ],
)
def test_bad_options_are_refused_at_the_start(addresses, complaint, monkeypatch):
    monkeypatch.delenv("NEXTSTOP_WEBHOOK_SECRET", raising=False)
    with pytest.raises(InputError, match=complaint):
        push_settings(45, 0.5, *addresses)


def test_a_change_leaves_the_other_settings(client):
    assert client.patch(f"{BOB}/notifications", json={"daily_cap": 9}).json()["enabled"] is False
    client.put(f"{ANN}/notifications", json=CHOICES)
    client.patch(f"{ANN}/notifications", json={"enabled": False})
    changed = client.patch(f"{ANN}/notifications", json={"daily_cap": 7}).json()
    assert [changed[name] for name in CHOICES] == [False, "23:30", "06:00", 7]


@pytest.mark.only_on("sqlite")
def test_a_released_clients_put_leaves_the_further_choices(engine, client):
    client.patch(f"{ANN}/notifications", json={"time_to_leave": True})
    assert client.put(f"{ANN}/notifications", json=CHOICES).json()["time_to_leave"] is True
    with pytest.raises(InputError, match="time_to_leave must be true or false"):
        engine.change_notifications("ann", time_to_leave="no")
