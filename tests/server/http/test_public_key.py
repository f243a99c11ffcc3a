import json
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from nextstop.core.errors import InputError
from nextstop.server.http import rate_limit
from tests.support.api import NOON, PAGE, Api, items, ok, refusal, visit
from tests.support.stores import rows_in

ALLOWED, HERE = "access-control-allow-origin", [40.73, -73.99]
OTHER = "https://other.example"
on_sqlite = pytest.mark.only_on("sqlite")


def preflight(api, origin=PAGE, path="/v1/discoveries"):
    asked = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    return api.client().options(path, headers=asked).headers.get(ALLOWED)


def test_a_key_works_from_its_own_origins_from_when_it_is_made_until_it_is_revoked(api):
    def ask(origin, client=None):
        reply = (client or page).post(
            "/v1/discoveries", headers={"Origin": origin} if origin else {}
        )
        return reply.status_code, reply.headers.get(ALLOWED)

    assert preflight(api) is None
    made = ok(api.operator.post("/v1/public-keys", json={"origins": [f"{PAGE.upper()}:443/"]}))
    page, path = api.client(made["secret"]), f"/v1/public-keys/{made['token']['id']}"
    assert items(api.operator.get("/v1/public-keys"), "origins") == [[PAGE]]
    assert (preflight(api), ask(PAGE)) == (PAGE, (200, PAGE))
    assert preflight(api, OTHER) is preflight(api, path="/v1/users/ada/discoveries") is None
    assert ask(PAGE, api.ada) == (200, None)

    api.engine.add_public_key([OTHER])
    for origin in OTHER, None, "null", f"{PAGE}.other.example", PAGE.replace("https", "http"):
        assert ask(origin) == (403, None)
    ok(api.operator.delete(path))
    assert (preflight(api), ask(PAGE)) == (None, (401, None))
    own = ok(api.operator.get("/v1/session"))["id"]
    assert refusal(api.operator.delete(f"/v1/public-keys/{own}")) == (404, "token_id")
    for bad in [], ["*"], [f"{PAGE}/path"], PAGE, [None]:
        with pytest.raises(InputError, match="origins"):
            api.engine.add_public_key(bad)


@on_sqlite
def test_it_writes_nothing_and_a_private_place_is_like_an_unknown_one(api):
    def replies(place):
        found = [
            page.get(f"/v1/places/{place}"),
            page.get(f"/v1/places/{place}/hours"),
            page.get(f"/v1/places/{place}/similar"),
            page.post("/v1/rows", json={"rows": [{"row": "similar", "place_id": place}]}),
            page.post("/v1/tag-counts", json={"near": place}),
        ]
        for path in "discoveries", "trending", "place-search", "places/cafe/similar":
            asked = [
                {"near": place},
                {"among": [place]},
                {"exclude": [place]},
                {"text": "hideaway"},
            ]
            asked += [
                {"seen": [place]},
                {"along": [place, "park"]},
                {"boost": [{"among": [place], "times": 9}]},
                {},
            ]
            found += [page.post(f"/v1/{path}", json={"near": HERE} | x) for x in asked]
        return [
            (x.status_code, x.text.replace(place, "ID").partition('"request_id"')[0]) for x in found
        ]

    page = Api(api.engine, visitor_requests_per_s=1e6).visitor()
    unknown = replies("nowhere")
    api.engine.add_place("flat", *HERE, "Hideaway", "Café", private=True, tags={"wifi": "yes"})
    own = api.engine.add_own_place("ada", "Hideaway", *HERE).id
    ok(api.ada.post("/v1/users/ada/visits", json=[visit("cafe"), visit(own, 2)]))
    before = rows_in(api.engine.home)
    assert replies("flat") == replies(own) == unknown
    assert items(page.post("/v1/place-search", json={"text": "corner"}), "id") == ["cafe", "bar"]
    assert "wifi" not in items(page.post("/v1/tag-counts", json={"near": HERE}), "key")
    for path in "trending", "place-search", "tag-counts", "places/cafe/similar":
        assert page.post(f"/v1/{path}", json={"near": HERE, "user": "ada"}).status_code == 403
    for path in "discoveries", "rows":
        assert page.post(f"/v1/{path}", json={"user": "ada"}).status_code == 422
    assert page.post("/v1/discoveries", headers={"Nextstop-As-User": "ada"}).status_code == 403
    assert rows_in(api.engine.home) == before
    ok(api.operator.get("/v1/places/flat/similar"))  # the operator's view is as it was


@on_sqlite
def test_each_address_and_the_key_have_a_rate(engine, monkeypatch):
    def passed(address, times, path="/v1/place-search", body=None):
        client = TestClient(api.app, headers=headers, client=(address, 1))
        replies = [client.post(path, json=body) for _ in range(times)]
        assert all(x.status_code in (200, 429) and x.headers[ALLOWED] == PAGE for x in replies)
        return sum(x.is_success for x in replies)

    # A burst is 15 s of the rate, and one more: 4 for an address, and 16 for the key.
    api = Api(engine, visitor_requests_per_s=0.2, requests_per_s=1)
    monkeypatch.setattr(rate_limit, "time", SimpleNamespace(monotonic=lambda: 100.0))
    headers = api.visitor().headers
    assert passed("192.0.2.1", 20) == 4 and passed("::ffff:192.0.2.1", 1) == 0
    assert [passed(f"2001:db8::{i}", 3) for i in (1, 2)] == [3, 1]
    assert passed("192.0.2.2", 3, "/v1/rows", {"rows": [{"row": "discover"}] * 3}) == 1
    assert sum(passed(f"192.0.2.{i}", 2) for i in range(10, 20)) == 4
    ok(api.ada.post("/v1/place-search"))
    assert api.counted("answers", list="rows", model="guide") == 3


@on_sqlite
def test_one_request_can_cost_only_so_much(api):
    page, soon = api.visitor(), (datetime.now(UTC) + timedelta(hours=3)).isoformat()
    costly = {
        "n": 31,
        "offset": 301,
        "radius_km": 51,
        "among": ["cafe"] * 201,
        "now": soon,
        "at": NOON,
    }
    for name, value in costly.items():
        body = {"near": HERE, name: value}
        assert refusal(page.post("/v1/discoveries", json=body)) == (422, name)
        ok(api.ada.post("/v1/discoveries", json=body))
    ok(page.post("/v1/discoveries", json={"near": HERE, "n": 30, "at": soon}))
    assert refusal(page.post("/v1/rows", json={"rows": [{"row": "discover"}] * 6})) == (422, "rows")
    assert refusal(page.post("/v1/rows", json={"rows": [{"row": "discover", "n": 31}]})) == (
        422,
        "rows.0.n",
    )
    assert refusal(page.post("/v1/place-search", content=json.dumps({}) + " " * 2**14)) == (
        413,
        None,
    )
