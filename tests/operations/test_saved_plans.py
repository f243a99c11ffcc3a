"""A saved plan is something that a person said."""

import json
from datetime import datetime

import pytest
from icalendar import Calendar

import nextstop
from nextstop import InputError, NotFoundError
from nextstop.formats.gps.own_export import BROKEN_PLAN
from tests.support.api import Api, items, ok
from tests.support.lives import CAFE, moved

START = datetime.fromisoformat("2031-05-14T15:00+01:00")
STOP = {"place_id": "heron", "time": START, "stay_minutes": 30}


def bring(engine, path, heron="heron,Heron,cafe"):
    rows = (
        f"{heron},{CAFE[0]},{CAFE[1]},08:00-18:00",
        "crown,Crown,pub,{},{},".format(*moved(CAFE, 300)),
    )
    path.write_text("\n".join(["id,name,category,lat,lon,opening_hours", *rows]))
    engine.import_file(path)
    return max(engine.imports(), key=lambda x: x.name).id


def save(engine, name="Out"):
    return engine.save_plan("ann", engine.plan("ann", START, ["cafe", "pub"], CAFE), name)


def places(engine, user="ann"):
    return [[(x.place.id, x.place.name) for x in plan.stops] for plan in engine.saved_plans(user)]


@pytest.mark.both_databases
def test_a_plan_is_saved_once_and_for_one_user(engine, tmp_path):
    bring(engine, tmp_path / "a.csv")
    first = save(engine)
    assert (first.stops[0].time, first.stops[0].place.open_until.hour) == (START, 18)
    assert save(engine, "") == first and engine.saved_plans("ann") == [first]
    assert engine.save_plan("ann", first.stops, "New").id == first.id
    engine.delete_plan("bob", first.id)
    assert ([x.name for x in engine.saved_plans("ann")], places(engine, "bob")) == (["New"], [])
    for _ in range(2):
        engine.delete_plan("ann", first.id)
    assert places(engine) == []
    save(engine)
    engine.forget("ann")
    engine.add_visit("ann", "heron", START.replace(year=2024))
    assert places(engine) == []


def test_it_outlasts_its_places_rows(engine, tmp_path):
    first = bring(engine, tmp_path / "a.csv")
    saved = save(engine)
    engine.correct_place("crown", name="Sceptre")
    assert places(engine) == [[("heron", "Heron"), ("crown", "Sceptre")]]
    engine.undo_place_correction("crown")
    engine.undo_import(first)
    assert places(engine) == [[("heron", "Heron"), ("crown", "Crown")]]
    bring(engine, tmp_path / "b.csv", "h2,The Heron,cafe")
    assert places(engine) == [[("h2", "The Heron"), ("crown", "Crown")]]
    assert save(engine).id == saved.id and len(places(engine)) == 1


@pytest.mark.both_databases
def test_it_comes_back_from_an_export_and_goes_with_that_import(engine, tmp_path):
    bring(engine, tmp_path / "a.csv")
    saved, file = save(engine), tmp_path / "export.json"
    file.write_bytes(b"".join(engine.export("ann")))
    engine.undo_import(engine.import_file(file).id)
    assert engine.saved_plans("ann") == [saved]  # it was saved here too
    report = engine.as_user("bob").import_file(file)
    assert engine.saved_plans("bob") == [saved] and "plans: 1" in str(report.notes)
    assert (engine.undo_import(report.id).plans, places(engine, "bob")) == (1, [])
    with nextstop.open(tmp_path / "elsewhere") as other:
        for _ in range(2):
            other.import_file(file)
        assert [[name for _, name in x] for x in places(other)] == [["Heron", "Crown"]]
        bring(other, tmp_path / "b.csv", "h2,The Heron,cafe")
        assert places(other) == [[("h2", "The Heron"), ("crown", "Crown")]]


@pytest.mark.parametrize(
    "stops",
    [
        lambda x: None,
        lambda x: [7],
        lambda x: x[::-1],
        lambda x: [x[0] | {"stay_minutes": 1e30}],
        lambda x: [x[0] | {"time": "soon"}],
    ],
)
def test_a_damaged_plan_in_an_export_is_reported(engine, tmp_path, stops):
    bring(engine, tmp_path / "a.csv")
    save(engine)
    export = json.loads(b"".join(engine.export("ann")))
    plan = export["features"][-1]["properties"]
    export["features"].append(
        {"type": "Feature", "properties": plan | {"stops": stops(plan["stops"])}}
    )
    (file := tmp_path / "export.json").write_text(json.dumps(export))
    report = engine.import_file(file, user="bob")
    assert ([x.reason for x in report.reasons], len(places(engine, "bob"))) == ([BROKEN_PLAN], 1)


def test_a_new_tenant_is_not_the_place_that_was_planned(engine, tmp_path):
    bring(engine, tmp_path / "a.csv")
    save(engine)
    bring(engine, tmp_path / "b.csv", "heron,Locks and Keys,hardware store")
    place = engine.saved_plans("ann")[0].stops[0].place
    assert (place.name, place.closed) == ("Heron", True)


def test_a_strangers_private_place_is_in_no_plan(engine, tmp_path):
    bring(engine, tmp_path / "a.csv")
    save(engine)
    engine.correct_place("heron", private=True)
    assert places(engine) == [[("crown", "Crown")]]
    assert b"Heron" not in b"".join(engine.export("ann"))
    with pytest.raises(NotFoundError):
        engine.save_plan("ann", [STOP])


def test_there_is_a_limit_and_bad_stops_are_refused(engine, tmp_path, monkeypatch):
    bring(engine, tmp_path / "a.csv")
    monkeypatch.setattr("nextstop.engine.guide.saved_plans.MAX_PLANS", 1)
    assert save(engine) == save(engine)
    with pytest.raises(InputError, match="Delete some"):
        engine.save_plan("ann", [STOP])
    for stops in [], "heron", [7], [STOP] * 2, [STOP | {"stay_minutes": 0}], [STOP | {"time": 3}]:
        with pytest.raises(InputError) as caught:
            engine.save_plan("ann", stops)
        assert caught.value.field == "stops"


def test_every_door_writes_the_same_calendar(engine, tmp_path, run):
    def events(content):
        found = Calendar.from_ical(content).walk("VEVENT")
        return [(x["uid"], x["summary"], x.start, x.end, x["class"]) for x in found]

    bring(engine, tmp_path / "a.csv")
    api, stops = Api(engine), engine.plan("ann", START, ["cafe", "pub"], CAFE)
    expected = events(engine.plan_calendar("ann", stops))
    assert [x[1:3] for x in expected] == [("Heron", START), ("Crown", stops[1].time)]
    ann, url, file = api.holding("user", "ann"), "/v1/users/ann", tmp_path / "plan.ics"
    asked = {"kinds": ["cafe", "pub"], "start": START.isoformat(), "near": CAFE}
    fields = [
        {"place_id": x["place"]["place_id"], "time": x["time"], "stay_minutes": x["stay_minutes"]}
        for x in items(ann.post(f"{url}/plans", json=asked | {"keep": {"1": "crown"}}))
    ]
    assert events(ann.post(f"{url}/plan.ics", json={"stops": fields}).content) == expected
    command = "plan", "ann", "cafe", "pub", "--start", START.isoformat(), "--near", "heron"
    assert (
        run(
            *command, "--keep", "1=crown", "--save", "Out", "--ics", file, "--home", engine.home
        ).code
        == 0
    )
    assert events(file.read_bytes()) == expected
    plan_id = ok(ann.post(f"{url}/saved-plans", json={"stops": fields}))["id"]
    path = f"{url}/saved-plans/{plan_id}/plan.ics"
    assert events(ann.get(path).content) == expected and len(places(engine)) == 1
    assert api.holding("user", "bob").get(path).status_code == 403
    assert "Open until" in run("plans", "show", "ann", plan_id, "--home", engine.home).out
    client = nextstop.connect("http://testserver", "ns_unused")
    client._transport._http = ann
    assert events(client.plan_calendar("ann", client.save_plan("ann", stops).id)) == expected
    run("plans", "delete", "ann", plan_id, "--home", engine.home)
    assert ann.get(path).status_code == 404
