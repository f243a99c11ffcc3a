"""What ends with a session, and what it leaves in plain sight."""

import time
from types import SimpleNamespace

import pytest

import nextstop
from nextstop.engine.accounts.access import TokenEndedError
from nextstop.server.settings import PushSettings
from tests.support import released_stores
from tests.support.api import Api, items, ok, refusal
from tests.support.push_receiver import Browser
from tests.support.stores import write_old

ADA, DAY_S = "/v1/users/ada", 86_400
on_sqlite = pytest.mark.only_on("sqlite")


def make(client, kind, label=""):
    issued = ok(client.post(f"{ADA}/tokens", json={"kind": kind, "label": label}))
    return SimpleNamespace(id=issued["token"]["id"], secret=issued["secret"])


def device(api, label, code=None):
    """A browser that is signed in and subscribed."""
    client = api.client()
    client.headers["X-Requested-With"] = "app"
    code = code or api.engine._context.access.issue("link", "ada")[1]
    client.id = ok(client.post("/v1/session", json={"code": code, "label": label}))["id"]
    ok(client.post(f"{ADA}/push-subscriptions", json=Browser(f"https://{label}.test/x").json))
    return client


def pushed_to(engine, user="ada"):
    found = engine._context.notifications.subscriptions(
        engine._context.notifications.recipient(user)
    )
    return [one.endpoint.split("/")[2].removesuffix(".test") for one in found]


def labels(client, **query):
    return sorted(items(client.get(f"{ADA}/tokens", params=query), "label"))


@pytest.mark.parametrize("how", ["from another", "by itself", "everywhere else", "expiry"])
def test_subscriptions_and_links_end_with_their_session(api, monkeypatch, how):
    start = time.time()
    phone = device(api, "phone")
    monkeypatch.setattr(time, "time", lambda: start + 179.5 * DAY_S)
    laptop, link = device(api, "laptop"), make(phone, "link")
    make(phone, "device", "tracker")
    if how == "from another":
        ok(laptop.delete(f"{ADA}/tokens/{phone.id}"))
    elif how == "by itself":
        ok(phone.delete("/v1/session"))
    elif how == "everywhere else":
        assert items(laptop.delete(f"{ADA}/sessions"), "label") == ["tracker"]
    else:
        monkeypatch.setattr(time, "time", lambda: start + 180.1 * DAY_S)
    assert pushed_to(api.engine) == ["laptop"]
    assert ok(laptop.get(f"{ADA}/notifications"))["subscriptions"] == 1
    [left] = [one for one in items(laptop.get(f"{ADA}/tokens")) if one["id"] != laptop.id]
    shown = [left[name] for name in ("label", "made_by", "maker_label", "maker_ended")]
    assert shown == ["tracker", phone.id, "phone", True]
    assert api.engine._context.access.sign_in(link.secret) is None


def test_what_a_session_made_is_found_through_tokens_that_are_gone(api):
    phone = device(api, "phone")
    laptop = device(api, "laptop", make(phone, "link").secret)
    make(laptop, "device", "mine")
    device(api, "spare", make(phone, "link").secret)
    middle = make(phone, "user")
    make(api.client(middle.secret), "device", "hidden")
    ok(phone.delete(f"{ADA}/tokens/{middle.id}"))
    assert labels(laptop, made_by=phone.id) == ["hidden", "spare"]
    ok(laptop.delete(f"{ADA}/tokens/{phone.id}", params={"with_made": True}))
    assert (labels(laptop), pushed_to(api.engine)) == (["laptop", "mine"], ["laptop"])


@on_sqlite
def test_signing_out_elsewhere_changes_the_topic_and_touches_no_other_user(engine):
    api = Api(engine, push=PushSettings(ntfy_url="https://ntfy.test"))
    phone, laptop = device(api, "phone"), device(api, "laptop")
    make(phone, "user", "theirs"), make(laptop, "device", "mine")
    ok(api.bob.post("/v1/users/bob/push-subscriptions", json=Browser("https://bob.test/x").json))
    paths = "notifications", "tokens", "push-subscriptions"
    bobs = [api.bob.get(f"/v1/users/bob/{path}").text for path in paths]
    topics = [ok(phone.get(f"{ADA}/notifications"))["ntfy_url"]]
    assert refusal(api.bob.delete(f"{ADA}/sessions")) == (403, None)
    assert items(laptop.delete(f"{ADA}/sessions?with_made=true"), "label") == ["mine"]
    choices = {"enabled": True, "quiet_from": "22:00", "quiet_until": "07:00", "daily_cap": 3}
    topics.append(ok(laptop.put(f"{ADA}/notifications", json=choices))["ntfy_url"])
    topics.append(ok(laptop.post(f"{ADA}/notifications/ntfy-topic"))["ntfy_url"])
    assert len(set(topics)) == 3
    assert [api.bob.get(f"/v1/users/bob/{path}").text for path in paths] == bobs


@on_sqlite
def test_a_request_in_flight_cannot_outlive_its_session(api, monkeypatch):
    session, secret = api.engine._context.access.issue("session", "ada")
    api.engine._context.access.revoke(session.id)
    with pytest.raises(TokenEndedError):
        api.engine._context.notifications.subscribe(
            "ada", Browser("https://a.test").subscription, session
        )
    monkeypatch.setattr(
        api.engine._context.access, "check", lambda secret: session
    )  # as it was just before
    assert refusal(api.client(secret).post(f"{ADA}/tokens", json={"kind": "link"})) == (401, None)
    assert (api.engine._context.access.tokens("ada"), pushed_to(api.engine)) == ([], [])


@on_sqlite
def test_a_subscription_is_listed_without_its_secrets_and_ended_by_its_user_alone(api):
    phone = device(api, "phone")
    [one] = items(phone.get(f"{ADA}/push-subscriptions"))
    assert one == {"id": one["id"], "service": "phone.test", "token_id": phone.id, "problem": None}
    path = f"/push-subscriptions/{one['id']}"
    assert refusal(api.bob.delete(f"/v1/users/bob{path}")) == (404, "subscription_id")
    ok(phone.delete(ADA + path))
    assert pushed_to(api.engine) == []


def test_a_released_subscription_works_until_a_session_of_its_time_ends(
    home, database_url, monkeypatch
):
    rows, now_s = dict(released_stores.ROWS), int(time.time())
    old = rows["tokens"][0]
    rows["tokens"] = [
        old | {"id": kind, "hash": kind, "kind": kind, "expires_s": now_s + DAY_S}
        for kind in ("session", "link")
    ]
    write_old(home, database_url, released_stores.OLD, rows)
    with nextstop.open(home, database_url=database_url) as engine:
        user = engine._context.access.tokens()[0].user
        engine._context.access.revoke(engine._context.access.issue("session", user)[0].id)
        assert (pushed_to(engine, user), len(engine._context.access.tokens())) == (["push"], 2)
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda: now_s + DAY_S)
            assert pushed_to(engine, user) == []
        engine._context.access.revoke("session")
        assert (pushed_to(engine, user), engine._context.access.tokens()) == ([], [])
