import json
from types import SimpleNamespace

from nextstop.engine.guide import lists
from nextstop.server import settings
from nextstop.server.http import rate_limit
from tests.support.api import NOON, Api, ok, refusal, visit

ADA = "/v1/users/ada"
JSON = {"Content-Type": "application/json"}
NAN, FIX = float("nan"), {"time": NOON, "lat": 40.7, "lon": -74.0}
ABSURD = "0001-01-01T00:00:00+14:00", "1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z", "soon", 1e9
BAD_BODIES = {
    f"{ADA}/recommendations": [
        *(({"n": n}, "n") for n in (0, 101, 1.5, "3", True, NAN, 10**30)),
        *(({"radius_km": r}, "radius_km") for r in (0, -1, 1000.1, NAN, float("inf"), 5)),
        *(({name: time}, name) for time in ABSURD for name in ("now", "at")),
        ({"near": [NAN, 0]}, "near.0"),
        ({"near": [0, 181]}, "near.1"),
        ({"near": [0, 0]}, "near"),
        ({"only": "old"}, "only"),
        ({"category": "a\0"}, "category"),
        ({"category": "\ud800"}, "category"),
        ({"radius": 5}, "radius"),
        ([], "body"),
    ],
    f"{ADA}/visits": [
        *(([visit("cafe"), {"place_id": "cafe", "time": t}], "1.time") for t in ABSURD),
        *(([visit(place)], "0.place_id") for place in ("", " ", "x" * 201, 7)),
        ([visit("cafe")] * 10_001, "body"),
    ],
    f"{ADA}/fixes": [
        *(([{**FIX, name: NAN}], f"0.{name}") for name in ("lat", "lon", "accuracy_m", "time")),
        ([{**FIX, "lat": 91}], "0.lat"),
        ([FIX] * 10_001, "body"),
    ],
    "/v1/places": [
        ([{"id": "x", "lat": NAN, "lon": 1}], "0.lat"),
        ([{"id": "x", "lat": 1, "lon": 1}] * 10_001, "body"),
    ],
    "/v1/place-search": [({"radius_km": 1}, "radius_km"), ({"limit": 1001}, "limit")],
}
BAD_QUERIES = {
    "visits?limit=0": "limit",
    "visits?limit=1001": "limit",
    "visits?offset=-1": "offset",
    "fixes?since=1900-01-01T00:00:00Z": "since",
    "stays?until=NaN": "until",
    "forecast?days=63": "days",
    "forecast?n=21": "n",
    "days/9999-01-01": "day",
}


def test_each_refusal_names_the_field(api):
    for path, cases in BAD_BODIES.items():
        for body, field in cases:
            reply = api.operator.post(path, content=json.dumps(body), headers=JSON)
            assert refusal(reply) == (422, field), str(body)[:100]
    for query, field in BAD_QUERIES.items():
        assert refusal(api.ada.get(f"{ADA}/{query}")) == (422, field)
    assert refusal(api.operator.get("/v1/users/%00")) == (422, "user")
    assert [api.engine.status()[kind] for kind in ("places", "visits", "fixes")] == [3, 0, 0]


def test_the_limits_themselves_are_allowed(api):
    question = {"n": 100, "near": [40.7, -74], "radius_km": 1000}
    assert len(ok(api.ada.post(f"{ADA}/recommendations", json=question))["items"]) == 3
    stored = ok(api.ada.post(f"{ADA}/fixes", json=[FIX] * 10_000))
    assert stored == {"added": 1, "duplicate": 9999, "skipped": 0}


def test_an_unknown_place_refuses_the_whole_batch(api):
    reply = api.ada.post(f"{ADA}/visits", json=[visit("cafe"), visit("nowhere")])
    assert refusal(reply) == (404, "place_id") and "nowhere" in reply.text
    assert api.engine.status()["visits"] == 0


def test_errors_from_the_framework_have_the_same_shape(api):
    for body in (b"{", b"\xff\xfe\xfd", b"[" * 100_000, b"9" * 5000):
        assert refusal(api.ada.post(f"{ADA}/visits", content=body, headers=JSON))[0] in (400, 422)
    assert refusal(api.ada.post(f"{ADA}/visits", content=b"\xff")) == (422, "body")
    assert refusal(api.ada.get("/v1/nothing")) == (404, None)
    reply = api.ada.put(f"{ADA}/visits")
    assert (refusal(reply), reply.headers["allow"]) == ((405, None), "GET, POST")


def test_body_sizes_declared_and_chunked(api, monkeypatch):
    monkeypatch.setattr(settings, "MAX_UPLOAD_BYTES", 2**21)
    for route, most in (("recommendations", 2**20), ("fixes", 2**24), ("imports", 2**21)):
        path, declared = f"{ADA}/{route}", {**JSON, "Content-Length": str(most + 1)}
        assert refusal(api.ada.post(path, content=b"[]", headers=declared)) == (413, None)
        chunks = iter([b" " * most, b"[]"])
        assert refusal(api.ada.post(path, content=chunks, headers=JSON)) == (413, None)
    ok(api.ada.post(f"{ADA}/recommendations", content=b"{}".ljust(2**20), headers=JSON))
    assert not list(api.engine.home.glob("uploads/*"))


def test_a_strangers_large_body_is_not_parsed(api):
    broken, stranger = b"[".ljust(2**21), api.client("ns_made_up")
    assert refusal(stranger.post(f"{ADA}/fixes", content=broken, headers=JSON)) == (401, None)
    assert refusal(api.ada.post(f"{ADA}/fixes", content=broken, headers=JSON)) == (422, "body")
    report = json.dumps({"id": api.engine._context.access.issue("device", "ada")[1]}).ljust(2**21)
    assert refusal(api.client().post("/v1/trackers/traccar", content=report)) == (401, None)


def test_the_rate_is_limited_for_each_user(engine, monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: 0)
    monkeypatch.setattr(rate_limit, "time", clock)
    api = Api(engine, requests_per_s=0.25)
    assert [api.ada.get("/v1/session").status_code for _ in range(5)] == [200] * 4 + [429]
    reply = api.holding("user", "ada").get("/v1/session")
    assert (refusal(reply), reply.headers["retry-after"]) == ((429, None), "4")
    ok(api.bob.get("/v1/session"))
    phone = api.holding("device", "ada")
    assert [phone.post("/v1/trackers/owntracks").status_code for _ in range(5)] == [200] * 4 + [503]
    clock.monotonic = lambda: 4
    ok(api.ada.get("/v1/session"))


def test_a_fault_is_a_500_that_quotes_nothing(api, monkeypatch, caplog):
    def fail(questions):
        raise ValueError(questions[0]["near"])

    monkeypatch.setattr(lists, "recommend_many", lambda context, requests: fail(requests))
    reply = api.ada.post(f"{ADA}/recommendations", json={"near": [40.7654, -74]})
    assert refusal(reply) == (500, None)
    assert "ValueError" in caplog.text and "40.7654" not in caplog.text + reply.text
