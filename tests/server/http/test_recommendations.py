"""Recommendations over HTTP, which are checked and answered in batches."""

import asyncio
import threading
import time
from types import SimpleNamespace

import pytest

from nextstop.core.records.guide import Answer
from nextstop.engine.accounts import access
from nextstop.engine.guide import lists
from nextstop.server.http import rate_limit
from tests.support.api import ok, visit
from tests.support.open_requests import OpenRequest, statuses

PATH = "/v1/users/ada/recommendations"
JSON = "application/json"


@pytest.mark.only_on("sqlite")
def test_each_way_of_asking_gets_its_status(api):
    ok(api.ada.post("/v1/users/ada/visits", json=[visit("cafe"), visit("bar", 2)]))
    now = b'"now": "2024-03-04T12:00:00Z"'
    plain, session = b"{%s}" % now, api.client()
    session.cookies["nextstop_session"] = api.engine._context.access.issue("session", "ada")[1]
    usual = [
        (api.ada, PATH, plain, JSON),
        (api.ada, PATH, b'{"n": 1, "near": [40.7, -74], %s}' % now, f"{JSON}; charset=UTF-8"),
        (api.ada, PATH, plain.decode().encode("utf-16"), JSON),
        (api.bob, "/v1/users/bob/recommendations", b"", None),
        (api.operator, "/v1/users/a%2Fb/recommendations", plain, JSON),
        (api.bob, "/v1/users/bob/recommendations", b'{"radius_km": 1}', JSON),
    ]
    bad = b'{"n": 0}', b'{"n": "3"}', b'{"m": 1}', b'{"radius_km": NaN}', b"[]", b"{", b"\xff"
    others = [
        *((api.ada, PATH, body, JSON) for body in (*bad, b"[" * 2000)),
        *((api.ada, PATH, plain, kind) for kind in (None, "text/plain", "application/ld+json")),
        *((who, PATH, plain, JSON) for who in (api.bob, api.holding("device", "ada"), session)),
        *((api.client(secret), PATH, plain, JSON) for secret in (None, "ns_made_up")),
        (api.ada, f"{PATH}?n=1", plain, JSON),
        (api.operator, "/v1/users/%00/recommendations", plain, JSON),
    ]

    replies = [
        client.post(path, content=body, headers={"content-type": kind} if kind else {})
        for client, path, body, kind in usual + others
    ]
    assert [reply.status_code for reply in replies] == [
        *[200] * 5, *[422] * 9, *[200] * 3, 403, 403, 403, 401, 401, 422, 422
    ]  # fmt: skip
    labels = {"method": "POST", "route": "/v1/users/{user}/recommendations", "status": "200"}
    assert api.counted("requests", **labels) == 8


def test_tokens_are_looked_up_together_and_each_ends_at_its_time(api, monkeypatch):
    issued = [
        api.engine._context.access.issue(kind, "ada")
        for kind in ("user", "user", "session", "link")
    ]
    secrets = [*(secret for _, secret in issued), "ns_made_up"]
    queries, look_up = [], access.tokens.with_hashes
    monkeypatch.setattr(
        access.tokens, "with_hashes", lambda c, x: queries.append(len(x)) or look_up(c, x)
    )

    async def ask():
        return await statuses([OpenRequest(api.app, "POST", PATH, x) for x in secrets])

    assert asyncio.run(ask()) == asyncio.run(ask()) == [200, 200, 200, 401, 401]
    assert queries == [5]
    api.engine._context.access.revoke(issued[0][0].id)
    assert asyncio.run(ask()) == [401, 200, 200, 401, 401]
    later_s = time.time() + access.LIFETIME_S["session"]
    monkeypatch.setattr(access, "time", SimpleNamespace(time=lambda: later_s))
    assert asyncio.run(ask()) == [401, 200, 401, 401, 401]
    assert queries == [5, 5, 1]


@pytest.mark.only_on("sqlite")
def test_an_answer_that_hangs_holds_up_no_other_route(api, monkeypatch):
    secret, go = api.engine._context.access.issue("user", "ada")[1], threading.Event()
    monkeypatch.setattr(lists, "recommend_many", lambda *_: go.wait(60) and [Answer()])

    async def run():
        stuck = OpenRequest(api.app, "POST", PATH, secret)
        assert await OpenRequest(api.app, "GET", "/v1/users/ada/visits", secret).status() == 200
        assert not stuck.is_answered
        go.set()
        assert await stuck.status() == 200

    asyncio.run(run())


def test_a_crowd_of_callers_does_not_refill_a_busy_ones_bucket(monkeypatch):
    monkeypatch.setattr(rate_limit, "time", SimpleNamespace(monotonic=lambda: 100))
    monkeypatch.setattr(rate_limit, "SLOTS", 4)
    limit = rate_limit.RateLimit()
    assert [limit.allows("ada", 0.1) for _ in range(3)] == [True, True, False]
    assert all(limit.allows(caller, 0.1) for caller in range(100))
    assert not limit.allows("ada", 0.1)
