"""A visit's sources, time spent, and edits that are listed and taken back."""

import pytest

from tests.support.api import as_fixes, items, ok, refusal, visit
from tests.support.daily_life import HOME, WORK, life

ADA, BOB = "/v1/users/ada", "/v1/users/bob"
TUESDAY = {"since": "2024-02-06T00:00:00-08:00", "until": "2024-02-07T00:00:00-08:00"}


@pytest.fixture
def ada(api):
    """Two days from her phone: home, work, home, work, home."""
    ok(api.holding("device", "ada", "phone").post(f"{ADA}/fixes", json=as_fixes(life(2))))
    return api.ada


def visits(client):
    return [
        (v["time"], v["end"], v["lat"], v["sources"]) for v in items(client.get(f"{ADA}/visits"))
    ]


def at_work(client):
    return items(client.get(f"{ADA}/visits"))[1]


def test_a_check_in_joins_a_stay_and_is_taken_back_alone(api, ada):
    api.engine.add_place("office", *WORK, "The Office", "Office")
    before, path = visits(ada), f"{ADA}/visits/{at_work(ada)['id']}"
    assert refusal(ada.delete(f"{path}?check_in_only=true")) == (422, "check_in_only")
    ok(ada.post(f"{ADA}/visits", json=[{"place_id": "office", "time": "2024-02-05T18:00:00Z"}]))
    assert (len(visits(ada)), at_work(ada)["sources"]) == (5, ["fixes", "check_in"])
    tokens = {token.kind: token.id for token in api.engine._context.access.tokens("ada")}
    assert [
        (x["evidence"], x["device"], x["token_id"]) for x in items(ada.get(f"{path}/sources"))
    ] == [
        ("fixes", "phone", tokens["device"]),
        ("check_in", None, tokens["user"]),
    ]
    ok(ada.delete(f"{path}?check_in_only=true"))
    assert visits(ada) == before
    assert items(ada.get(f"{path}/sources"), "evidence") == ["fixes"]


def test_a_retried_check_in_stores_nothing(api):
    def send(day, client_id):
        return ok(
            api.ada.post(f"{ADA}/visits", json=[visit("cafe", day) | {"client_id": client_id}])
        )

    assert [send(1, "a")["added"], send(2, "a")["duplicate"], send(3, "b")["added"]] == [1, 1, 1]
    assert [time[8:10] for time, *_ in visits(api.ada)] == ["01", "03"]
    ahead = [{"place_id": "cafe", "time": "2099-01-01T00:00:00Z"}]
    assert refusal(api.ada.post(f"{ADA}/visits", json=ahead)) == (422, "time")


def test_edits_are_listed_and_undone(api, ada):
    api.engine.add_place("lab", 34.2, -118.2)
    before, ids = visits(ada), items(ada.get(f"{ADA}/visits"), "id")
    areas = items(ada.get(f"{ADA}/areas"))
    ok(ada.patch(f"{ADA}/visits/{ids[1]}", json={"place_id": "lab"}))
    assert (at_work(ada)["id"], at_work(ada)["place_id"]) == (ids[1], "lab")
    ok(ada.delete(f"{ADA}/visits/{ids[2]}"))
    ok(ada.patch(f"{ADA}/areas/{areas[0]['id']}", json={"name": "Flat", "hidden": True}))
    edits = items(ada.get(f"{ADA}/edits"))
    assert [(edit["kind"], edit["time"]) for edit in edits] == [
        ("corrected_visit", before[1][0]),
        ("deleted_visit", before[2][0]),
        ("named_area", None),
        ("hidden_area", None),
    ]
    assert items(ada.get(f"{ADA}/dismissals")) == []
    for edit in edits:
        ok(ada.delete(f"{ADA}/edits/{edit['id']}"))
    assert (visits(ada), items(ada.get(f"{ADA}/areas"))) == (before, areas)
    assert items(ada.get(f"{ADA}/edits")) == []


def test_a_deleted_span_takes_no_fixes_until_it_is_undone(ada):
    ok(ada.delete(f"{ADA}/history", params=TUESDAY))
    again = as_fixes(life(2)[288:])
    assert ok(ada.post(f"{ADA}/fixes", json=again)) == {"added": 0, "duplicate": 0, "skipped": 288}
    (edit,) = items(ada.get(f"{ADA}/edits"))
    assert [edit["kind"], edit["time"], edit["end"]] == ["deleted_history", *TUESDAY.values()]
    ok(ada.delete(f"{ADA}/edits/{edit['id']}"))
    assert ok(ada.get(ADA))["fixes"] == 288
    assert ok(ada.post(f"{ADA}/fixes", json=again))["added"] == 288


def test_someone_elses_id_is_like_an_unknown_one(api, ada):
    ids = items(ada.get(f"{ADA}/visits"), "id")
    ok(ada.delete(f"{ADA}/visits/{ids[1]}"))
    ok(api.bob.post(f"{BOB}/visits", json=[visit("cafe")]))
    edits = items(ada.get(f"{ADA}/edits"))
    for method, path, hers in (
        ("GET", "/visits/{}/sources", ids[0]),
        ("DELETE", "/visits/{}?check_in_only=true", ids[0]),
        ("DELETE", "/edits/{}", edits[0]["id"]),
    ):
        real, unknown = (api.bob.request(method, BOB + path.format(x)) for x in (hers, "987654"))
        assert refusal(real)[0] == refusal(unknown)[0] == 404
        assert real.text == unknown.text.replace("987654", hers)
    assert items(api.bob.get(f"{BOB}/edits")) == []
    assert items(ada.get(f"{ADA}/edits")) == edits


def test_time_spent(ada):
    def spent(**params):
        found = items(ada.get(f"{ADA}/time-spent", params=params))
        return [(each["lat"], round(each["hours"]), each["visits"]) for each in found]

    assert spent() == [(HOME[0], 32, 3), (WORK[0], 16, 2)]
    assert spent(**TUESDAY) == [(HOME[0], 16, 2), (WORK[0], 8, 1)]
    assert spent(since="2024-02-06T15:00:00-08:00", until="2024-02-06T12:00:00-08:00") == []
    by_place = items(ada.get(f"{ADA}/time-spent?by=place"), "id")
    assert by_place == items(ada.get(f"{ADA}/visits"), "place_id")[:2]
    assert refusal(ada.get(f"{ADA}/time-spent?by=city")) == (422, "by")


def test_a_correction_takes_a_scope_and_says_how_many_visits_changed(api, ada):
    api.engine.add_place("annex", WORK[0] + 0.001, WORK[1], "Annex")
    url = f"{ADA}/visits/{at_work(ada)['id']}"
    for scope, changed in ("visit", 1), ("spot", 1), ("spot", 0):
        reply = ok(ada.patch(url, json={"place_id": "annex", "scope": scope}))
        assert reply == {"scope": scope, "visits_changed": changed}
    assert items(ada.get(f"{ADA}/edits"), "scope") == ["visit", "spot"]
    assert refusal(ada.patch(url, json={"place_id": "annex", "scope": "all"})) == (422, "scope")


def test_every_route_reads_a_time_with_no_zone_as_where_the_user_then_was(api, ada):
    api.engine.add_place("tokyo", 35.68, 139.77)
    check_in = {"place_id": "tokyo", "time": "2024-03-01T12:00"}
    ok(ada.post(f"{ADA}/visits", json=[check_in]))
    ok(ada.post(f"{ADA}/fixes", json=[{"time": "2024-03-01T15:00", "lat": 35.6, "lon": 139.7}]))
    assert visits(ada)[-1][0] == "2024-03-01T12:00:00+09:00"
    later = {"since": "2024-03-01T06:00:00Z", "until": "2024-03-01T06:00:01Z"}
    assert len(items(ada.get(f"{ADA}/fixes", params=later))) == 1
    local = {name: time[:10] for name, time in TUESDAY.items()}
    for route in "visits", "fixes", "stays", "time-spent", "history":
        asked, wanted = (ok(ada.get(f"{ADA}/{route}", params=x)) for x in (local, TUESDAY))
        assert asked == wanted
    ok(ada.delete(f"{ADA}/history", params=local))
    (edit,) = items(ada.get(f"{ADA}/edits"))
    assert {"since": edit["time"], "until": edit["end"]} == TUESDAY
    ok(ada.post(f"{ADA}/check-ins/removal", json=check_in))
    assert "tokyo" not in items(ada.get(f"{ADA}/visits"), "place_id")
