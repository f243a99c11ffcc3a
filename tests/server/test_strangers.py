"""Nothing that a stranger sends with their own token changes a byte of another user's replies."""

import re
import time
from datetime import UTC, datetime, timedelta
from itertools import product
from random import Random
from typing import get_args

import polars as pl
import pytest

from nextstop.core.crowd import boundary_before
from nextstop.core.records.guide import FeedbackKind
from tests.support.api import Api, as_fixes, ok, upload
from tests.support.lives import CAFE, HOME, commuter, diary, moved, track, when, write_csv

pytestmark = pytest.mark.only_on("sqlite")
BUSY, QUIET = [f"busy{i}" for i in range(4)], [f"quiet{i}" for i in range(3)]
SPOTS = {place: moved(CAFE, 300 * i) for i, place in enumerate(BUSY + QUIET)}
STRANGERS = "u0", "u1"
NOWS = when(3, 12), when(9, 12), when(40), datetime.now(UTC) + timedelta(days=3), None
# A POST to one of these changes the caller's own data.
NOT_ASKED = re.compile(
    ".*/(visits|fixes|imports|tokens|session|push-subscriptions|removal|ntfy-topic|test|places|place-fetches|dismissals)$"
    "|.*/(feedback|saved-plans|mode-corrections|push-answers|events|public-keys)$"
    "|.*/invitation[a-z-]*$"
)


@pytest.fixture
def api(engine, tmp_path, monkeypatch, quick_workers):
    for place, spot in SPOTS.items():
        engine.add_place(place, *spot, name=place, category="Cafe")
    rows = [(f"u{k % 4}", BUSY[k // 4 % 4], when(k / 4, 19)) for k in range(64)]
    engine.import_frame(pl.DataFrame(rows, ["user", "place", "time"], orient="row"))
    outings = [(SPOTS["busy0"], when(day, 18), when(day, 19)) for day in range(0, 14, 2)]
    engine.import_file(write_csv(tmp_path / "ada.csv", commuter(14, outings=outings)), user="ada")
    monkeypatch.setattr("nextstop.engine.models.training.DEFAULT_MODEL", "")
    engine.train("fusion", settings={"examples": 300, "epochs": 1})
    set_clock(monkeypatch, boundary_before(int(time.time())) + 3600)
    return Api(engine, requests_per_s=1e6, visitor_requests_per_s=1e6)


def set_clock(monkeypatch, time_s):
    monkeypatch.setattr(time, "time", lambda: time_s)


def replies(api, client, user, friend="u0"):
    """From every route that reads. A new route must be asked here, or named in `NOT_ASKED`."""
    visit_id = next((v.id for v in api.engine.visits(user)), "1")
    values = {"user": user, "day": "2023-03-08", "visit_id": visit_id, "job_id": "none"}
    values["friend"] = friend
    found = {}
    for path, methods in api.app.openapi()["paths"].items():
        if "trackers" in path:
            continue
        for place_id in [*SPOTS, "mine"] if "{place_id}" in path else [None]:
            url = re.sub(r"\{(\w+)\}", lambda m, x=place_id: values.get(m[1], x or "none"), path)
            if "get" in methods:
                found["GET", url] = client.get(url).content
            asked = "post" in methods and not NOT_ASKED.match(path)
            for number, body in enumerate(questions(path, user) if asked else ()):
                reply = client.post(url, json=body)
                assert reply.is_success or place_id or "home" in body.values(), reply.text
                found["POST", url, number] = reply.content
    for route in "discoveries", "plans":
        for number, body in enumerate(questions(f"/{route}")[::4]):
            reply = client.post(f"/v1/users/{user}/{route}", json=body | {"with_users": [friend]})
            found[route, "with", number] = reply.content
    for now in filter(None, NOWS):
        url = f"/v1/users/{user}/forecast"
        found[url, now] = client.get(url, params={"now": now.isoformat()}).content
    return {key: re.sub(rb"DTSTAMP:\w+", b"", reply) for key, reply in found.items()}


def public_replies(api, page):
    """From every route that takes a public key."""
    found = {}
    for path, methods in api.app.openapi()["paths"].items():
        for method in (x for x in methods if methods[x].get("x-role") == "public"):
            asked = [x for x in questions(path) if "now" not in x] if method == "post" else [None]
            for place_id in [*SPOTS, "mine"] if "{place_id}" in path else [""]:
                url = path.format(place_id=place_id)
                replies = [page.request(method, url, json=body) for body in asked]
                assert replies[0].is_success or place_id == "mine", replies[0].text
                found[method, url] = [reply.content for reply in replies]
    return found


def questions(path, user=None):
    if path == "/v1/recommendations":
        return [[{"user": user, **question} for question in questions("~/recommendations")]]
    if path.endswith("/recommendations"):
        moments = [{"now": now.isoformat()} if now else {} for now in NOWS]
        return [now | more for now in moments for more in ({}, {"near": CAFE, "only": "new"})]
    if path.endswith("/discoveries"):
        moments = [{"now": now.isoformat()} if now else {} for now in NOWS]
        return [now | more for now in moments for more in ({}, {"near": CAFE})]
    if path.endswith("/trending"):
        return [{"near": CAFE} | ({"now": now.isoformat()} if now else {}) for now in NOWS]
    if path.endswith("/rows"):
        boost = [{"among": [*QUIET, "mine"], "times": 5}]
        rows = [{"row": "trending", "n": 1}, {"row": "discover", "boost": boost}]
        return [{"rows": rows, "near": CAFE, "seen": x} for x in (["mine"], ["quiet0", "busy1"])]
    if path.endswith("/stop"):
        return []
    if path.endswith("/similar"):
        return [{"across_kinds": True}, {"where": {"wifi": "yes"}}]
    if path.endswith("/tag-counts"):
        return [{"near": CAFE, "radius_km": 20}, {"near": "home"}]
    if path.endswith("/plans"):
        return [{"kinds": ["cafe", "cafe"], "start": when(40, 10).isoformat(), "near": CAFE}]
    if path.endswith("/plan.ics"):
        stop = {"place_id": "busy0", "time": when(40, 10).isoformat(), "stay_minutes": 30}
        return [{"stops": [stop]}]
    if path.endswith("/place-search"):
        return [{}, {"near": CAFE}, {"text": "i"}]
    if path.endswith("/journeys"):
        return [{"origin": "home", "destination": x} for x in ("work", CAFE)]
    if path.endswith("/visit-search"):
        return [{}, {"text": "i"}]
    if path.endswith("/session-check"):
        return [{}, {"code": "ns_0"}]
    if path.endswith("/towns"):
        return [{}, {"near": CAFE}]
    if path.endswith("/place-sample"):
        return [{"near": CAFE, "radius_km": 20}]
    raise AssertionError(f"What should be asked of {path}?")


class Stranger:
    """Does one thing at a time with their own token, at or about the given places."""

    def __init__(self, api, user, places, rng):
        self.api, self.places, self.rng = api, places, rng
        self.client, self.url = api.holding("user", user), f"/v1/users/{user}"

    def act(self):
        actions = [self.check_in, self.check_in, self.fixes, self.upload, self.edit, self.undo]
        actions.append(self.send_events)
        self.rng.choice(actions)(self.rng.choice(self.places), when(self.rng.uniform(0, 30)))
        self.api.engine.mine()

    def check_in(self, place, moment):
        moment = self.rng.choice([moment, datetime.fromtimestamp(time.time(), UTC)])
        ok(
            self.client.post(
                f"{self.url}/visits", json=[{"place_id": place, "time": moment.isoformat()}]
            )
        )

    def send_events(self, place, moment):
        cited = ok(self.client.post(f"{self.url}/discoveries", json={}))["request_id"]
        told = {"place_id": place, "time": moment.isoformat(), "request_id": cited}
        events = [
            told
            | {"kind": kind, "client_id": str(self.rng.random())}
            | ({"value": 1} if kind == "rating" else {})
            for kind in get_args(FeedbackKind) * self.rng.choice([1, 20])
        ]
        assert ok(self.client.post(f"{self.url}/events", json=events))["skipped"] == 0

    def fixes(self, place, moment):
        day = 40 + self.rng.randrange(20)
        fixes = track(
            diary([(SPOTS[place], when(day, 9), when(day, 10))], day, 1, moved(HOME, 9000))
        )
        ok(self.client.post(f"{self.url}/fixes", json=as_fixes(fixes)))

    def upload(self, place, moment):
        rows = [
            f"{x},{moment.isoformat()},{SPOTS[place][0]},{SPOTS[place][1]}" for x in (place, "mine")
        ]
        job = upload(self.client, f"{self.url}/imports", "\n".join(["place,time,lat,lon", *rows]))
        assert job["state"] == "done"

    def own(self, what, key):
        return [
            x for x in ok(self.client.get(f"{self.url}/{what}"))["items"] if x[key] in self.places
        ]

    def edit(self, place, moment):
        if not (visits := self.own("visits", "place_id")):
            return
        visit, kind = self.rng.choice(visits), self.rng.randrange(4)
        if kind == 0:
            ok(self.client.delete(f"{self.url}/visits/{visit['id']}"))
        elif kind == 1:
            ok(self.client.patch(f"{self.url}/visits/{visit['id']}", json={"place_id": place}))
        elif kind == 2:
            until = datetime.fromisoformat(visit["time"]) + timedelta(seconds=1)
            ok(
                self.client.delete(
                    f"{self.url}/history",
                    params={"since": visit["time"], "until": until.isoformat()},
                )
            )
        for area in self.own("areas", "name")[:1] if kind == 3 else ():
            ok(self.client.patch(f"{self.url}/areas/{area['id']}", json={"hidden": True}))

    def undo(self, place, moment):
        for edit in ok(self.client.get(f"{self.url}/edits"))["items"][-1:]:
            ok(self.client.delete(f"{self.url}/edits/{edit['id']}"))
        for each in ok(self.client.get(f"{self.url}/imports"))["items"][-1:]:
            ok(self.client.delete(f"/v1/imports/{each['id']}"))


def watch(api):
    clients = {"ada": api.ada, "bob": api.bob}  # Bob has no visits
    page = api.visitor()
    return lambda: {
        "a visitor": public_replies(api, page),
        **{user: replies(api, client, user) for user, client in clients.items()},
    }


def test_nothing_shows_before_the_boundary(api, monkeypatch):
    rng, look = Random(1), watch(api)
    strangers = [Stranger(api, f"u{i}", BUSY + QUIET, rng) for i in range(4)]
    before = look()
    for _ in range(4):
        for _ in range(12):
            rng.choice(strangers).act()
        assert look() == before
    set_clock(monkeypatch, time.time() + 86_400)
    past = "POST", "/v1/users/ada/recommendations", 5
    assert look()["ada"][past] != before["ada"][past]


def test_nothing_shows_after_it_if_fewer_than_three_share_the_places(api, monkeypatch):
    rng, look, today_s = Random(2), watch(api), time.time()
    strangers = [Stranger(api, user, QUIET, rng) for user in STRANGERS]
    set_clock(monkeypatch, today_s + 86_400)
    before = look()
    set_clock(monkeypatch, today_s)
    for _ in range(40):
        rng.choice(strangers).act()
    set_clock(monkeypatch, today_s + 86_400)
    assert look() == before


def test_no_event_shows_even_at_busy_places_and_after_the_boundary(api, monkeypatch):
    rng, look, today_s = Random(3), watch(api), time.time()
    strangers = [Stranger(api, f"u{i}", BUSY + QUIET, rng) for i in range(4)]
    set_clock(monkeypatch, today_s + 86_400)
    before = look()
    set_clock(monkeypatch, today_s)
    for stranger, place in product(strangers, BUSY[:2] + QUIET[:1]):
        stranger.send_events(place, when(2))
    set_clock(monkeypatch, today_s + 86_400)
    assert look() == before
