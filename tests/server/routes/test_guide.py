from tests.support.api import items, ok, refusal
from tests.support.lives import CAFE, moved, when

NOON = when(30, 12).isoformat()


def test_the_guides_routes(api):
    for i, category in enumerate(["Pub", "Pub", "Museum", "Bank"]):
        api.engine.add_place(f"g/{i}", *moved(CAFE, 100 * i), f"G {i}", category)
    url, asked = "/v1/users/ada", {"near": CAFE, "radius_km": 1, "at": NOON}

    def discovered(**more):
        return items(api.ada.post(f"{url}/discoveries", json=asked | more), "place_id")

    assert sorted(discovered()) == ["g/0", "g/1", "g/2"]
    assert discovered(n=1, offset=1) == discovered()[1:2]
    assert discovered(kinds=["nightlife"], exclude=["g/0"]) == ["g/1"]
    assert refusal(api.ada.post(f"{url}/discoveries", json={"kinds": ["pubs"]}))[0] == 422
    assert items(api.ada.get("/v1/places/g%2F0/similar"), "place_id") == ["g/1"]

    for place, kind in ("g/1", "dislike"), ("g/2", "save"), ("g/2", "save"):
        ok(api.ada.post(f"{url}/feedback", json={"place_id": place, "kind": kind}))
    assert items(api.ada.get(f"{url}/feedback"), "kind") == ["save", "dislike"]
    assert api.bob.get(f"{url}/feedback").status_code == 403
    assert items(api.ada.get("/v1/places/g%2F0/similar"), "place_id") == ["bar"]
    assert items(api.bob.get("/v1/places/g%2F0/similar"), "place_id") == ["g/1"]

    outing = {"kinds": ["culture", "nightlife"], "start": NOON, "near": CAFE}
    stops = items(api.ada.post(f"{url}/plans", json=outing))
    assert [(x["place"]["place_id"], x["time"][11:16]) for x in stops] == [
        ("g/2", "12:00"),
        ("g/0", "13:35"),
    ]
    assert refusal(api.ada.post(f"{url}/plans", json=outing | {"kinds": ["sport"]}))[0] == 404
    ok(api.ada.delete(f"{url}/feedback/g%2F1"))
    assert "g/1" in discovered()
    among = {"among": ["g/3", "g/0"], "exclude": ["g/0"], "exclude_current": True}
    assert items(api.ada.post(f"{url}/recommendations", json=among), "place_id") == ["g/3"]
