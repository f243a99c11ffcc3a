"""Every route of the app is tried by those who must not get in, so none can be left open."""

import re

import pytest
from fastapi.routing import iter_route_contexts

from nextstop.operations.table import OPERATIONS
from tests.support.api import NOON, Api, ok, refusal, visit
from tests.support.stores import rows_in

pytestmark = pytest.mark.only_on("sqlite")
OPEN = {
    "GET /health",
    "GET /openapi.json",
    "HEAD /openapi.json",
    "POST /v1/push-answers",
    "POST /v1/session",
    "POST /v1/session-check",
}
FOR_THE_PUBLIC = {
    "GET /v1/places/{place_id}",
    "GET /v1/places/{place_id}/hours",
    "GET /v1/places/{place_id}/similar",
    "POST /v1/places/{place_id}/similar",
    "POST /v1/place-search",
    "POST /v1/tag-counts",
    "POST /v1/discoveries",
    "POST /v1/trending",
    "POST /v1/rows",
}
FOR_ANY_USER = FOR_THE_PUBLIC | {
    "GET /v1/session",
    "DELETE /v1/session",
    "POST /v1/recommendations",  # about themselves
    "POST /v1/place-sample",
    "GET /v1/place-language",
    "GET /v1/basemap",
    "GET /v1/basemap.pmtiles",
}
FOR_MONITORS = {"GET /metrics", "GET /v1/status", "GET /v1/monitoring"}
FOR_MONITORS |= {"GET /v1/experiments", "GET /v1/click-rates"}
FOR_DEVICES = {"POST /v1/users/{user}/fixes"}
TRACKERS = "/v1/trackers/"  # they name no user, and write to the token's own


def routes(app):
    """All but the web app's static files, which lie outside /v1 and outside the schema."""
    for route in iter_route_contexts(app.routes):
        if route.path.startswith("/v1") or getattr(route, "include_in_schema", False):
            assert route.methods, f"{route.path} is mounted, and cannot be walked"
            yield from (f"{method} {route.path}" for method in sorted(route.methods))


@pytest.fixture
def let_in(api, tmp_path):
    """The routes that do not turn a client away, when asked about ada and her things."""
    known = {"user": "ada", "place_id": "cafe", "job_id": api.engine._context.jobs.create("ada").id}
    diary = tmp_path / "diary.csv"
    diary.write_text(f"place,time\ncafe,{NOON}\n")
    api.engine.import_file(diary, user="ada", import_id=known["job_id"])

    def walk(client):
        found = set()
        for route in set(routes(api.app)) - OPEN:
            method, path = re.sub(r"\{(\w+).*?\}", lambda m: known.get(m[1], "1"), route).split()
            reply = client.request(method, path, headers={"X-Requested-With": "app"})
            if reply.status_code in (401, 403) or ("{job_id}" in route and reply.is_client_error):
                refusal(reply)
            else:
                found.add(route)
        return found

    return walk


def trackers(api):
    return {route for route in routes(api.app) if TRACKERS in route}


def test_the_walk_covers_the_schema(api):
    paths = api.app.openapi()["paths"]
    described = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert len(described) > 40 and described <= set(routes(api.app))


def test_without_a_good_token(api, let_in):
    assert let_in(api.client()) == set()
    assert let_in(api.client("ns_made_up")) == set()
    assert let_in(api.holding("link", "ada")) == set()


def test_with_another_users_token(api, let_in):
    assert let_in(api.bob) == FOR_ANY_USER | trackers(api)


def test_with_a_device_token(api, let_in):
    assert let_in(api.holding("device", "ada", "phone")) == FOR_DEVICES | trackers(api)
    assert let_in(api.holding("device", "bob", "phone")) == trackers(api)


def test_with_a_monitor_key(api, let_in):
    ok(api.ada.post("/v1/users/ada/visits", json=[visit("cafe")]))
    monitor = api.holding("monitor")
    secret = monitor.headers["Authorization"].split()[1]
    as_cookie = api.client()
    as_cookie.cookies.set("nextstop_session", secret)
    before = rows_in(api.engine.home, api.engine.database_url)
    assert let_in(monitor) == let_in(as_cookie) == FOR_MONITORS
    assert monitor.get(f"{TRACKERS}osmand?lat=1&lon=2").status_code == 403
    assert api.client().get(f"{TRACKERS}osmand?lat=1&lon=2&id={secret}").status_code == 403
    # The routes that need no token give it no more than they give anyone.
    signing_in = {"json": {"code": secret}, "headers": {"X-Requested-With": "app"}}
    assert monitor.post("/v1/session", **signing_in).status_code == 401
    assert not any(ok(monitor.post("/v1/session-check", json={})).values())
    assert rows_in(api.engine.home, api.engine.database_url) == before


def test_with_a_public_key(api, let_in):
    page, elsewhere = (Api(api.engine, visitor_requests_per_s=1e6).visitor() for _ in range(2))
    elsewhere.headers["Origin"] = "https://other.example"
    before = rows_in(api.engine.home, api.engine.database_url)
    assert let_in(page) == FOR_THE_PUBLIC and not let_in(elsewhere)
    assert rows_in(api.engine.home, api.engine.database_url) == before
    assert {x.effect for x in OPERATIONS.values() if x.role == "public"} == {"reads"}


def test_the_walk_notices_an_open_route(api, let_in):
    api.app.get("/v1/users/{user}/secrets", include_in_schema=False)(lambda user: user)
    assert let_in(api.client()) == {"GET /v1/users/{user}/secrets"}
