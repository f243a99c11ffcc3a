"""Bob lives next to ada's private places, and must never learn of them."""

import pytest

from tests.support.api import NOON, as_fixes, items, ok, refusal, upload, visit
from tests.support.daily_life import HOME, life

BOB = "/v1/users/bob"


@pytest.fixture
def hers(api):
    """The ids of ada's places: one marked private, one residential, and those mined."""
    spot = {"lat": HOME[0] + 0.0001, "lon": HOME[1], "name": "Hideaway"}
    places = [{"id": "den", "private": True}, {"id": "flat", "category": "Home (private)"}]
    ok(api.operator.post("/v1/places", json=[{**place, **spot} for place in places]))
    ok(api.operator.post("/v1/users/ada/visits", json=[visit("den"), visit("flat", 2)]))
    ok(api.ada.post("/v1/users/ada/fixes", json=as_fixes(life(2))))
    ok(api.ada.post("/v1/users/ada/visits", json=[visit("cafe", 3), visit("den", 4)]))
    ok(api.bob.post(f"{BOB}/visits", json=[visit("cafe", 3)]))
    ids = set(items(api.ada.get("/v1/users/ada/visits"), "place_id")) - {"cafe"}
    assert len(ids) >= 3
    return ids


def test_no_route_shows_them(api, hers):
    ok(api.bob.post(f"{BOB}/fixes", json=as_fixes(life(21))))
    paths = [p for p, methods in api.app.openapi()["paths"].items() if "get" in methods]
    known = {"user": "bob", "day": "2024-02-06", "visit_id": api.engine.visits("bob")[0].id}
    api.engine.delete_visit("bob", api.engine.visits("bob")[2].id)  # at home, and now an edit
    for pair in ("ada", "bob"), ("bob", "ada"):
        api.engine.add_friend(*pair)
    stop = {"place_id": "cafe", "time": "2024-02-26T12:00:00Z", "stay_minutes": 30}
    known["plan_id"] = ok(api.bob.post(f"{BOB}/saved-plans", json={"stops": [stop]}))["id"]
    own = [p.format(**known, friend="ada") for p in paths if "{user}" in p]
    own[own.index(f"{BOB}/history")] += "?since=2024-01-01T00:00&until=2025-01-01T00:00"
    replies = [api.bob.get(path) for path in own]
    replies += [api.bob.get(f"{BOB}/{x}?now=2024-02-26T00:00:00") for x in ("routines", "forecast")]
    for asked in ({}, {"near": HOME}, {"category": "Home (private)"}):
        replies.append(api.bob.post("/v1/place-search", json=asked))
        for client in (api.bob, api.operator):
            replies.append(client.post(f"{BOB}/recommendations", json={"n": 100, **asked}))
    assert items(api.bob.get(f"{BOB}/forecast?now=2024-02-26T00:00:00"))
    for reply in replies:
        assert reply.is_success
        for secret in ("Hideaway", "Home (private)", *(f'"{place}"' for place in hers)):
            assert secret not in reply.text, reply.url
    found = items(api.ada.post("/v1/place-search", json={"text": "hideaway"}), "id")
    assert sorted(found) == ["den", "flat"]


def test_they_are_refused_just_as_unknown_places_are(api, hers):
    [own] = items(api.bob.get(f"{BOB}/visits"), "id")

    def attempts(place):
        replies = (
            api.bob.get(f"/v1/places/{place}"),
            api.bob.post(f"{BOB}/visits", json=[visit(place)]),
            api.bob.patch(f"{BOB}/visits/{own}", json={"place_id": place}),
            api.bob.post(f"{BOB}/dismissals", json={"place_id": place}),
        )
        assert {refusal(reply) for reply in replies} == {(404, "place_id")}
        return [reply.text.replace(place, "") for reply in replies]

    assert all(attempts(place) == attempts("nowhere") for place in hers)


def test_an_upload_reaches_none_and_changes_no_catalogue(api, hers, quick_workers):
    before = {place: api.engine._context.places.get(place) for place in (*hers, "cafe", "bar")}
    adas = items(api.ada.get("/v1/users/ada/visits"))
    rows = "".join(f"bob,{place},{NOON},10,10,Mine,Home (private)\n" for place in (*before, "new"))
    job = upload(api.bob, f"{BOB}/imports", "user,place,time,lat,lon,name,category\n" + rows)
    assert job["state"] == "done" and job["added"] > len(before), job["error"]
    for user, place in (("bob", "den"), ("ada", "park")):
        upload(api.bob, f"{BOB}/imports", f"user,place,time\n{user},{place},{NOON}\n")
    catalogue = upload(api.bob, f"{BOB}/imports", "id,name,lat,lon\ncafe,Mine,10,10\n")
    assert catalogue["state"] == "failed" and "operator" in catalogue["error"]
    assert {place: api.engine._context.places.get(place) for place in before} == before
    assert not hers & set(items(api.bob.get(f"{BOB}/visits"), "place_id"))
    assert items(api.ada.get("/v1/users/ada/visits")) == adas
    assert items(api.ada.post("/v1/place-search", json={"text": "mine"})) == []


def test_once_private_always_private(api, hers):
    ok(api.operator.post("/v1/places", json=[{"id": "den", "lat": 1, "lon": 1, "private": False}]))
    assert api.bob.get("/v1/places/den").status_code == 404
