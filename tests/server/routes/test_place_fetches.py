"""Fetching places, from a stand-in for Overpass on loopback."""

import json
from itertools import pairwise
from random import Random

import pytest

import nextstop
from nextstop.cli import app
from nextstop.core.errors import InputError
from nextstop.core.geo import apart_m
from nextstop.core.records.ingest import Box
from nextstop.engine.ingest import overpass as client, place_fetches, upload_jobs
from tests.support.api import Api, finished, items, ok, refusal
from tests.support.lives import CAFE, HOME, commuter, moved, when, write_csv
from tests.support.overpass import node, overpass
from tests.support.serving import wait_for

ADA = "/v1/users/ada"
BOX = vars(Box.around(HOME))
sqlite_only = pytest.mark.only_on("sqlite")


@pytest.fixture
def osm():
    places = [
        node(1, *CAFE, "Blue Cup", amenity="cafe"),
        node(2, *moved(CAFE, 400), "Old Maps", tourism="museum", opening_hours="24/7"),
        node(3, *moved(CAFE, 90_000), "Far Inn", amenity="pub"),
    ]
    with overpass(places) as server:
        yield server


@pytest.fixture
def api(engine, osm, quick_workers, monkeypatch):
    monkeypatch.setattr(client, "PAUSE_S", 0.2)
    return Api(engine, overpass_url=osm.url)


def fetch(caller, path=ADA, box=BOX):
    return finished(caller, ok(caller.post(f"{path}/place-fetches", json={"box": box})))


def names(caller):
    return sorted(items(caller.post("/v1/place-search", json={"near": CAFE}), "name"))


def test_a_box_tells_only_a_cell_of_the_grid():
    rng = Random(1)
    spots = [(rng.uniform(-70, 70), rng.uniform(-179, 179)) for _ in range(500)]
    for lat, lon in [*spots, (90, 180), (-90, -180), (0.01, -0.01), (60.17, 179.99)]:
        box = Box.around((lat, lon))
        assert box.is_coarse and box.south <= lat <= box.north and box.west <= lon <= box.east
        assert all(len(edge.partition(".")[2]) <= 1 for edge in str(box).split(","))
        if (lat, lon) in spots:
            assert apart_m((lat, box.west), (lat, box.east)) > 14_000
            assert min(lat - box.south, box.north - lat) >= 0.049
    assert str(Box.around((43.738, 7.424))) == str(Box.around((43.66, 7.36))) == "43.6,7.3,43.8,7.5"


@sqlite_only
def test_nothing_is_fetched_until_the_operator_allows_it_nor_for_a_fine_box(api, osm):
    off = Api(api.engine)
    assert ok(off.ada.post(f"{ADA}/towns")) == {"overpass": None, "items": []}
    assert refusal(off.ada.post(f"{ADA}/place-fetches", json={"box": BOX})) == (403, None)
    assert refusal(api.ada.post("/v1/place-fetches", json={"box": BOX})) == (403, None)
    for edges in {"south": HOME[0]}, {"north": -80.0}, {"east": 170.0}:
        assert refusal(api.ada.post(f"{ADA}/place-fetches", json={"box": BOX | edges}))[0] == 422
    assert items(api.ada.post(f"{ADA}/towns", json={"near": HOME}), "box") == [BOX]
    assert osm.requests == []


def test_a_users_places_name_their_visits_and_are_theirs_alone(api, osm, tmp_path):
    outings = [(CAFE, when(day, 18), when(day, 19)) for day in range(3)]
    api.engine.import_file(write_csv(tmp_path / "a.csv", commuter(3, outings=outings)), user="ada")
    before = names(api.ada)
    town = items(api.ada.post(f"{ADA}/towns"))[0]
    assert town["places"] == 0 and town["visits"] == len(api.engine.visits("ada"))

    job = fetch(api.ada, box=town["box"])
    assert (job["state"], job["added"]) == ("done", 2)
    (request,) = osm.requests
    assert request.query == client.query(Box(**town["box"]))
    assert request.headers["User-Agent"].startswith("nextstop/")
    assert "Blue Cup" in items(api.ada.get(f"{ADA}/visits"), "name")
    offered = api.ada.post(f"{ADA}/recommendations", json={"only": "new"})
    assert items(offered, "name") == ["Old Maps"]
    assert items(api.ada.post(f"{ADA}/towns"), "places")[0] == 2
    assert items(api.ada.post(f"{ADA}/discoveries"), "name") == ["Old Maps"]
    assert sorted(items(api.ada.get(f"{ADA}/categories"))) == ["cafe", "museum"]
    view = {"near": CAFE, "radius_km": 1}
    assert len(items(api.ada.post("/v1/place-sample", json=view))) == 2
    assert names(api.bob) == items(api.bob.post("/v1/place-sample", json=view)) == []
    assert items(api.bob.post("/v1/users/bob/towns", json={"near": CAFE}), "places") == [0]
    with nextstop.open(tmp_path / "elsewhere") as other:
        (tmp_path / "export.json").write_bytes(api.ada.get(f"{ADA}/export").content)
        other.import_files([tmp_path / "export.json"], user="ada", confined=True)
        assert [(x.name, x.opening_hours) for x in other.discover("ada")] == [("Old Maps", "24/7")]
        assert other.discover("bob", near=CAFE) == []

    ok(api.ada.delete(f"/v1/imports/{job['id']}"))
    assert names(api.ada) == before
    assert fetch(api.ada, box=town["box"])["added"] == 2
    api.engine.forget("ada")
    assert api.engine.status()["places"] == 0 and api.engine.imports() == []


def test_a_repeat_asks_nothing_and_a_later_fetch_replaces_the_first(api, osm, monkeypatch):
    osm.may_answer.clear()
    first, again = (ok(api.ada.post(f"{ADA}/place-fetches", json={"box": BOX})) for _ in range(2))
    wait_for(lambda: osm.requests)
    bobs = ok(api.bob.post("/v1/users/bob/place-fetches", json={"box": BOX}))
    wait_for(lambda: "another download" in ok(api.bob.get(f"/v1/imports/{bobs['id']}"))["step"])
    assert len(osm.requests) == 1
    assert len(json.loads((api.engine.home / "overpass-usage").read_text())) == 1  # if killed too
    osm.may_answer.set()
    finished(api.ada, first), finished(api.bob, bobs)
    assert first["id"] == again["id"] == fetch(api.ada)["id"] and len(osm.requests) == 2

    maps = items(api.ada.post("/v1/place-search", json={"text": "maps"}), "id")[0]
    ok(api.ada.post(f"{ADA}/feedback", json={"place_id": maps, "kind": "save"}))
    monkeypatch.setattr(place_fetches, "FRESH_FOR", place_fetches.timedelta(0))
    osm.elements = [node(1, *CAFE, "Red Cup", amenity="cafe")]
    latest = fetch(api.ada)
    assert names(api.ada) == ["Red Cup"] and names(api.bob) == ["Blue Cup", "Old Maps"]
    assert items(api.ada.get(f"{ADA}/imports"), "id") == [latest["id"]]
    assert [x.place.name for x in api.engine.feedback("ada")] == ["Old Maps"]

    ok(api.ada.delete(f"/v1/imports/{latest['id']}"))  # which gives no try back
    monkeypatch.setattr(upload_jobs, "MAX_DAILY_FETCHES", 2)
    assert refusal(api.ada.post(f"{ADA}/place-fetches", json={"box": BOX})) == (429, None)
    api.engine.forget("ada")
    assert api.engine.status()["places"] == 2  # Bob's


@sqlite_only
def test_a_busy_or_failing_overpass_is_waited_for_or_explained(api, osm, monkeypatch):
    whole = json.dumps({"elements": osm.elements})
    failures = {
        "too busy": [(504, "")] * 3,
        "refused the request (406)": [(406, "")] * 3,
        "answered 302": [(302, "")],
        "no list of places": [(200, "<html>Error</html>")],
        "is no list": [(200, whole[:-30])],
        "could not send all": [(200, whole[:-1] + ', "remark": "runtime error: timed out"}')],
        "no named places": [(200, '{"elements": [\n\n]}')],
    }
    for cause, osm.replies in failures.items():
        assert cause in fetch(api.ada)["error"]
        assert osm.replies == [] and names(api.ada) == []
    osm.replies = [(429, ""), (406, "")]
    assert fetch(api.ada)["added"] == 2
    assert all(b.time - a.time >= client.PAUSE_S for a, b in pairwise(osm.requests[-3:]))

    monkeypatch.setattr(client, "MAX_DAILY_REQUESTS", asked := len(osm.requests))
    assert "day's share" in fetch(api.bob, "/v1/users/bob")["error"]
    assert len(osm.requests) == asked


def test_an_operator_fetches_for_everyone(api):
    fetch(api.ada)
    cafe = items(api.ada.post("/v1/place-search", json={"text": "cup"}), "id")[0]
    ok(api.ada.post(f"{ADA}/feedback", json={"place_id": cafe, "kind": "dislike"}))
    job = fetch(api.operator, "/v1")
    assert job["added"] == 2 and names(api.bob) == names(api.ada) == ["Blue Cup", "Old Maps"]
    assert items(api.ada.post(f"{ADA}/discoveries", json={"near": CAFE}), "place_id") == ["node/2"]
    ok(api.operator.delete(f"/v1/imports/{job['id']}"))
    assert names(api.bob) == [] and names(api.ada) == ["Blue Cup", "Old Maps"]


@pytest.mark.parametrize("public_id", ["node/2", "merged"])
def test_feedback_follows_a_fetched_place_to_its_public_entry(api, public_id):
    engine, own_fetch = api.engine, fetch(api.ada)
    engine.add_feedback("ada", "node/2", "save")
    engine.add_feedback("ada", "node/2", "dismiss")
    if public_id == "merged":
        engine.add_place("merged", *moved(CAFE, 400), "Old Maps", "Museum")
    public_fetch = fetch(api.operator, "/v1")
    engine.remove_feedback("ada", public_id, "dismiss")

    def said():
        return [(x.place.id, x.kind) for x in engine.feedback("ada")]

    found = engine.discover("ada", near=CAFE, kinds=["culture"])
    assert [(x.place_id, x.reasons[0]) for x in found] == [(public_id, "You saved this place")]
    assert said() == [(public_id, "save")]
    assert engine.similar("node/2", user="ada") == []  # not itself
    engine.add_feedback("ada", public_id, "dislike")
    engine.undo_import(own_fetch["id"])
    assert said() == [(public_id, "dislike")]
    assert engine.discover("ada", near=CAFE, kinds=["culture"]) == []
    engine.remove_feedback("ada", public_id)
    assert said() == []
    engine.add_feedback("ada", public_id, "like")
    engine.undo_import(public_fetch["id"])
    assert [(x.place.name, x.kind) for x in engine.feedback("ada")] == [("Old Maps", "like")]


def test_the_command(osm, tmp_path):
    line = ["fetch-places", "--home", str(tmp_path), "--overpass", osm.url, "--box"]
    app([*line, str(Box(**BOX))], standalone_mode=False)
    with nextstop.open(tmp_path) as engine:
        assert engine._context.places.get("node/1", "anyone").name == "Blue Cup"
    for box in "1,2,3", "nan,0,1,1", "40,7,43,8":
        with pytest.raises(InputError, match="box"):
            app([*line, box], standalone_mode=False)
    assert len(osm.requests) == 1
