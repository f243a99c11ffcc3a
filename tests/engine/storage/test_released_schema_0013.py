"""What commit 07bec09 stored and exported opens whole, and all that was said goes on holding.

The expected values are that commit's own answers. Only the library and the API are asked.
"""

import gzip
import json
import tarfile

import pytest

import nextstop
from tests.support.api import Api, items, ok
from tests.support.lives import CLINIC, around, commuter, when, write_csv
from tests.support.released import schema_0013 as frozen

ANSWERS = json.loads(gzip.decompress(frozen.ANSWERS.read_bytes()))
SECRETS, ANN = ANSWERS["secrets"], ANSWERS["ann"]
UNWANTED = ANN["dismissals"] + [x for x in ANN["feedback"] if x["kind"] == "dislike"]
NOW = when(22, 10)
# The one change that is meant: `Wohnung` now means a home, so dan's area is named as bob's is.
next(area for area in ANSWERS["dan"]["areas"] if area["name"] == "Bei Dan")["name"] = "Home"


@pytest.fixture(params=["folder", "backup"])
def upgraded(request, tmp_path, home, database_url):
    if request.param == "backup":
        nextstop.restore(frozen.BACKUP, home, database_url=database_url)
    else:
        with tarfile.open(frozen.FOLDER) as archive:
            archive.extractall(tmp_path / "old" if database_url else tmp_path, filter="data")
        if database_url:  # a folder moves to PostgreSQL by way of a backup
            with nextstop.open(tmp_path / "old" / "home") as old:
                old.backup(tmp_path / "moving.backup")
            nextstop.restore(tmp_path / "moving.backup", home, database_url=database_url)
    with nextstop.open(home, database_url=database_url) as engine:
        yield engine


@pytest.fixture
def export(tmp_path):
    (path := tmp_path / "ann.geojson").write_bytes(gzip.decompress(frozen.EXPORT.read_bytes()))
    return path


def unordered(records, without=()):
    """Positions are compared to a metre."""
    kept = ({k: v for k, v in x.items() if k not in without} for x in records)
    return sorted(
        (
            sorted((k, round(v, 5) if isinstance(v, float) else v) for k, v in x.items())
            for x in kept
        ),
        key=repr,
    )


def assert_same(found, expected, topics, without=()):
    for topic in topics:
        assert unordered(found[topic], without) == unordered(expected[topic], without), topic


def assert_nothing_unwanted_is_offered(engine):
    offered = engine.recommend("ann", n=100, now=NOW) + engine.discover("ann", n=100, now=NOW)
    assert {"Heron", "Our gym", "Google save", "Map like"} <= {x.name for x in offered}
    for place in UNWANTED:
        assert around(offered, (place["lat"], place["lon"]), 50) == [], place["name"]
    assert around(offered, CLINIC) == []


def assert_the_corrections_teach_their_spots(engine, tmp_path):
    outings = [(frozen.POND, when(28, 18), when(28, 19))]
    engine.import_file(write_csv(tmp_path / "later.csv", commuter(1, 28, outings)), user="ann")
    names = [visit.name for visit in engine.visits("ann", when(28, 1))]
    assert names == ["Annex", "Home", "Library", "Home"]


def test_the_store_gives_the_answers_that_it_gave(upgraded, tmp_path):
    api = Api(upgraded)
    operator = api.client(SECRETS["operator"])
    for user in frozen.USERS:
        assert_same(frozen.of_user(operator, user), ANSWERS[user], ANSWERS[user])
    assert upgraded.status()["fixes"] == ANSWERS["fixes"]
    catalogue = frozen.of_catalogue(operator)
    assert catalogue["places"] == ANSWERS["places"]
    assert [(x["place"]["id"], x["fields"]) for x in catalogue["corrections"]] == [
        (x["place"]["id"], x["fields"]) for x in ANSWERS["corrections"]
    ]
    assert_nothing_unwanted_is_offered(upgraded)

    assert items(api.client(SECRETS["user"]).get("/v1/users/ann/friends")) == ANN["friends"]
    ok(api.client(SECRETS["monitor"]).get("/v1/monitoring"))
    ok(api.client(SECRETS["device"]).post("/v1/trackers/owntracks", json={"_type": "lwt"}))
    assert api.client(SECRETS["revoked"]).get("/v1/users/ann/friends").status_code == 401
    assert not upgraded.add_visit("ann", "heron", when(23, 9), client_id="phone-1")


def test_what_was_said_outlasts_the_same_files_and_a_rebuild(upgraded, tmp_path, export):
    (tmp_path / "pairs.csv").write_text("user,friend\nann,dan\n")  # which dan has ended
    for path in *frozen.write_catalogues(tmp_path), frozen.write_log(tmp_path):
        upgraded.import_file(path)
    upgraded.import_file(tmp_path / "pairs.csv")
    upgraded.import_files(frozen.write_history(tmp_path), user="ann")
    assert upgraded.import_file(export).added == 0
    upgraded.mine(rebuild=True)

    operator = Api(upgraded).client(SECRETS["operator"])
    for user in "ann", "dan":
        topics = ANSWERS[user].keys() - {"imports"}
        assert_same(frozen.of_user(operator, user), ANSWERS[user], topics)
    assert frozen.of_catalogue(operator)["places"] == ANSWERS["places"]
    assert_nothing_unwanted_is_offered(upgraded)
    for_strangers = {x.name for x in upgraded.search_places(n=100, user="eve")}
    assert {"Arena", "Tea House", "Bakery"} <= for_strangers
    assert for_strangers.isdisjoint({"Studio", "Gone Fishing", "Bob's", "Google like", "Map like"})
    assert_the_corrections_teach_their_spots(upgraded, tmp_path)

    upgraded.undo_edit("ann", next(x["id"] for x in ANN["edits"] if x["kind"] == "deleted_visit"))
    assert [visit.name for visit in upgraded.visits("ann", when(1, 8), when(1, 10))] == ["Work"]


@pytest.mark.parametrize("confined", [False, True])
def test_the_export_imports_whole(engine, tmp_path, export, confined):
    for path in frozen.write_catalogues(tmp_path):
        engine.import_file(path)
    assert engine.import_file(export, user="ann", confined=confined).skipped == 0
    found = frozen.of_user(Api(engine).operator, "ann")
    assert_same(found, ANN, ["visits", "edits", "areas"], without=("id", "place_id"))
    assert_same(found, ANN, ["dismissals"], without=("id",))
    assert found["friends"] == [{"user": x, "state": "waiting"} for x in ("bob", "cat")]
    for said in unordered((x for x in ANN["feedback"] if not x["id"].startswith("area:")), ["id"]):
        assert said in unordered(found["feedback"], ["id"])
    assert engine.import_file(export, user="ann", confined=confined).added == 0
    assert_the_corrections_teach_their_spots(engine, tmp_path)


def test_the_export_brings_feedback_on_stand_ins(engine, tmp_path, export):
    engine.import_files(frozen.write_catalogues(tmp_path))
    engine.import_file(export)
    found = frozen.of_user(Api(engine).operator, "ann")
    assert_same(found, ANN, ["feedback", "dismissals"], without=("id",))
    assert_nothing_unwanted_is_offered(engine)
