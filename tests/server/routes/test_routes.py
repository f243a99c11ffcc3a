"""Places, check-ins, recommendations, paging and the operator's routes."""

from urllib.parse import quote

from tests.support.api import NOON, items, ok, refusal, visit

ADA = "/v1/users/ada"


def suggested(api, **question):
    return items(api.ada.post(f"{ADA}/recommendations", json=question), "place_id")


def test_a_sample_has_public_places_from_all_over_the_view(api):
    def sample(**asked):
        view = {"near": [40.73, -73.99], **asked}
        return items(api.ada.post("/v1/place-sample", json=view), "id")

    api.engine.add_place("flat", 40.731, -73.99, private=True)
    assert sorted(sample(radius_km=1)) == ["bar", "cafe"]
    for step in range(100):
        api.engine.add_place(f"{step:02}", 10 + step / 1000, 20)
    spread = sample(near=[10, 20], radius_km=12, limit=20)
    assert len(spread) == 20 and {int(step) // 25 for step in spread} == {0, 1, 2, 3}


def test_places_are_added_updated_and_found(api):
    def search(**asked):
        return items(api.ada.post("/v1/place-search", json=asked), "id")

    deli = {"id": "deli", "lat": 40.731, "lon": -73.99, "name": "Deli", "category": "Café"}
    assert ok(api.operator.post("/v1/places", json=[deli])) == {"added": 1, "updated": 0}
    deli["name"] = "Große Deli"
    assert ok(api.operator.post("/v1/places", json=[deli])) == {"added": 0, "updated": 1}
    expected = {**deli, "zone": "America/New_York", "private": False}
    expected |= {"kind": "cafe", "label": "Café", "closed": False, "withdrawn": False}
    expected |= dict.fromkeys(["opening_hours", "address", "website"]) | {"names": {}, "tags": {}}
    expected |= dict.fromkeys(["is_open", "open_until", "holiday", "outline"])
    assert ok(api.ada.get("/v1/places/deli")) == expected
    assert search(text="corner BAR") == ["bar"]
    assert search(text="grosse") == ["deli"]
    assert search(near=[40.8, -73.99]) == ["park", "bar", "deli", "cafe"]
    assert search(near=[40.8, -73.99], limit=2, offset=1) == ["bar", "deli"]
    assert search(near=[40.73, -73.99], radius_km=0.2) == ["cafe", "deli"]
    assert sorted(search(category="Café")) == ["cafe", "deli"]
    assert items(api.ada.get(f"{ADA}/categories"))[0] == "Café"
    stall = {"id": "stall", "lat": 40.731, "lon": -73.99, "category": "doityourself"}
    ok(api.operator.post("/v1/places", json=[stall]))
    assert search(text="diy") == ["stall"]
    labelled = {"category": "doityourself", "kind": "shopping", "label": "DIY store"}
    assert labelled in items(api.ada.get(f"{ADA}/category-labels"))


def test_a_visit_counts_in_the_next_answer(api):
    stored = ok(api.ada.post(f"{ADA}/visits", json=[visit("bar"), visit("bar"), visit("bar", 2)]))
    assert stored == {"added": 2, "duplicate": 1, "skipped": 0}
    first = items(api.ada.post(f"{ADA}/recommendations"))[0]
    assert (first["name"], first["distance_m"], first["is_new"]) == ("Corner Bar", 0, False)
    assert suggested(api, only="known") == suggested(api, n=1) == ["bar"]
    assert sorted(suggested(api, only="new")) == ["cafe", "park"]
    assert suggested(api, near=[40.8, -73.99], radius_km=1) == ["park"]
    assert suggested(api, category="Café") == ["cafe"]
    assert suggested(api, only="known", now="2024-03-01T11:59:00") == []
    assert suggested(api, only="known", now="2024-03-01T12:01:00") == ["bar"]
    assert items(api.ada.get(f"{ADA}/visits"), "time")[0] == NOON
    assert ok(api.ada.get(ADA)) == {
        "user": "ada",
        "visits": 2,
        "fixes": 0,
        "first_day": "2024-03-01",
        "last_day": "2024-03-02",
        "position": [40.735, -73.99],
        "zone": "America/New_York",
    }


def test_not_interested_takes_effect_at_once(api):
    ok(api.ada.post(f"{ADA}/visits", json=[visit("bar")]))
    ok(api.ada.post(f"{ADA}/dismissals", json={"place_id": "bar"}))
    assert sorted(suggested(api)) == ["cafe", "park"]
    assert items(api.ada.get(f"{ADA}/dismissals"), "id") == ["bar"]
    assert "bar" in items(api.bob.post("/v1/users/bob/recommendations"), "place_id")
    ok(api.ada.delete(f"{ADA}/dismissals/bar"))
    assert suggested(api)[0] == "bar"


def test_undoing_a_dismissal_adds_no_user(api):
    ok(api.operator.delete("/v1/users/nobody/dismissals/bar"))
    assert items(api.operator.get("/v1/users")) == []


def test_pages_join_up(api):
    visits = [visit("cafe", day) for day in range(1, 7)]
    ok(api.ada.post(f"{ADA}/visits", json=visits))
    fixes = [{"time": v["time"], "lat": lat, "lon": 2} for lat, v in enumerate(visits)]
    fixes_path = "/v1/users/user-0/fixes"  # not hers, as their stays would add to her visits
    ok(api.operator.post(fixes_path, json=fixes))
    for number in range(5):
        api.engine._context.access.issue("user", "ada")
        api.engine._context.access.issue("user", f"user-{number}")
    for path in (f"{ADA}/visits", fixes_path, f"{ADA}/tokens", "/v1/users"):
        for limit, offsets in ((3, [3, None]), (4, [4, None]), (6, [None])):
            asked = [{"limit": limit, "offset": offset} for offset in range(0, 6, limit)]
            pages = [ok(api.operator.get(path, params=params)) for params in asked]
            assert [page["next_offset"] for page in pages] == offsets
            assert [i for page in pages for i in page["items"]] == items(api.operator.get(path))
    span = {"since": visits[1]["time"], "until": visits[3]["time"]}
    for path in (f"{ADA}/visits", fixes_path):
        assert [t[8:10] for t in items(api.operator.get(path, params=span), "time")] == ["02", "03"]


def test_ids_are_opaque(api):
    odd = ["a/b", "a%2Fb", "100%", "é 東京?#", "ada/visits", "007"]
    for name in odd:
        client, escaped = api.holding("user", name), quote(name, safe="")
        ok(api.operator.post("/v1/places", json=[{"id": name, "lat": 1, "lon": 2}]))
        ok(client.post(f"/v1/users/{escaped}/visits", json=[visit(name)]))
        assert items(client.get(f"/v1/users/{escaped}/visits"), "place_id") == [name]
        assert ok(client.get(f"/v1/places/{escaped}"))["id"] == name
    assert items(api.operator.get("/v1/users")) == odd
    assert refusal(api.holding("user", "a/b").get("/v1/users/a%252Fb")) == (403, None)


def test_health_status_and_metrics(api):
    reply = api.client().get("/health")
    assert (reply.json(), reply.headers["cache-control"]) == ({"status": "ok"}, "no-store")
    assert ok(api.operator.get("/v1/status"))["places"] == 3
    api.ada.get(f"{ADA}/visits")
    api.ada.get("/v1/ada")
    text = api.operator.get("/metrics").text
    assert 'total{method="GET",route="/v1/users/{user}/visits",status="200"} 1.0' in text
    assert "ada" not in text
