"""What users and the operator have said of a place outlasts whatever happens to its row."""

import json

import pytest

import nextstop
from nextstop.core.records.ingest import UndoneImport
from nextstop.engine.history import mining
from tests.support.catalogues import (
    bring,
    bring_map,
    exported,
    feedback,
    offered,
    place,
    said,
    visit,
)
from tests.support.friends import befriend, ids, states
from tests.support.lives import CAFE, around, commuter, moved, when, write_csv, write_google

both = pytest.mark.both_databases
HERON, CROWN = place("a1"), place("a2", "Crown", 400, "pub")
OTHER_IDS = place("b1", "Café Heron", 8), place("b2", "CROWN", 410, "bar")
COFFEES = [(CAFE, when(day, 18), when(day, 19)) for day in range(3)]


def track(engine, tmp_path):
    return engine.import_file(
        write_csv(tmp_path / "t.csv", commuter(3, outings=COFFEES)), user="ann"
    )


@both
@pytest.mark.parametrize("again", [(HERON, CROWN), OTHER_IDS], ids=["same ids", "other ids"])
def test_feedback_waits_while_its_place_is_gone(engine, again):
    first = bring(engine, HERON, CROWN)
    engine.add_feedback("ann", "a1", "save")
    engine.add_feedback("ann", "a2", "dismiss")
    engine.undo_import(first.id)
    assert [(x.place.id, x.kind) for x in feedback(engine, "ann")] == [
        ("a2", "dismiss"),
        ("a1", "save"),
    ]
    assert offered(engine, "ann") == engine.search_places(user="bob") == []
    engine.add_feedback("ann", "a1", "like")
    engine.remove_feedback("ann", "a1", "save")
    bring(engine, *again)
    assert [(x.place.id, x.kind) for x in feedback(engine, "ann")] == [
        (again[1]["id"], "dismiss"),
        (again[0]["id"], "like"),
    ]
    assert (offered(engine, "ann"), engine.status()["places"]) == ([again[0]["name"]], 2)


def test_feedback_does_not_pass_to_another_place_with_that_id(engine):
    first = bring(engine, HERON)
    engine.add_feedback("ann", "a1", "dislike")
    engine.undo_import(first.id)
    bring(engine, place("a1", "Crown", 5000, "pub"))
    engine.add_visit("ann", "a1", when(0))
    assert (offered(engine, "ann"), said(engine, "ann")) == (["Crown"], [("Heron", "dislike")])
    engine.remove_feedback("ann", feedback(engine, "ann")[0].place.id)
    assert (said(engine, "ann"), engine.status()["places"]) == ([], 1)


def test_every_name_that_a_place_has_had_is_remembered(engine):
    reports = bring(engine, HERON), bring(engine, place("b1", "Heron", 5, name_en="Egret"))
    engine.add_feedback("ann", "a1", "dislike")
    for report in reports:
        engine.undo_import(report.id)
    bring(engine, place("c1", "Egret", 10))
    assert (offered(engine, "ann"), said(engine, "ann")) == ([], [("Egret", "dislike")])


@both
@pytest.mark.parametrize("kind", ["dismiss", "dislike"])
def test_an_unwanted_stop_stays_so_as_it_gains_and_loses_a_name(engine, tmp_path, kind):
    def is_suggested(engine):
        return bool(around(engine.recommend("ann", 50), CAFE, 200))

    fixes = track(engine, tmp_path)
    engine.add_feedback("ann", around(engine.visits("ann"), CAFE)[0].place_id, kind)
    named = bring(engine, HERON)
    assert (is_suggested(engine), said(engine, "ann")) == (False, [("Heron", kind)])
    with nextstop.open(tmp_path / "new") as new:
        new.import_file(exported(engine, "ann", tmp_path / "ann.geojson"))
        assert not is_suggested(new)
    engine.undo_import(named.id)
    assert not is_suggested(engine)
    engine.undo_import(fixes.id)
    track(engine, tmp_path)  # its areas have new ids
    assert not is_suggested(engine)
    (only,) = feedback(engine, "ann")
    engine.remove_feedback("ann", only.place.id, kind)
    assert is_suggested(engine)


def test_a_dislike_of_the_cafe_downstairs_does_not_pass_to_home(engine, tmp_path):
    track(engine, tmp_path)
    home = engine.visits("ann")[0]
    listed = bring(engine, HERON | {"lat": home.lat, "lon": home.lon})
    engine.add_feedback("ann", "a1", "dislike")
    engine.undo_import(listed.id)
    assert "Home" in offered(engine, "ann")


@pytest.mark.parametrize("name", [None, "The Heron Café"])
def test_feedback_on_an_exported_place_passes_to_the_catalogues(engine, tmp_path, name):
    export = write_google(tmp_path / "g.json", [(*x, "g1", name) for x in COFFEES])
    engine.import_file(export, user="ann")
    engine.add_feedback("ann", engine.visits("ann")[0].place_id, "dislike")
    bring(engine, place("a1", east_m=20), CROWN)
    assert (offered(engine, "ann"), said(engine, "ann")) == (["Crown"], [("Heron", "dislike")])
    engine.remove_feedback("ann", "a1")
    assert offered(engine, "ann") == ["Crown", "Heron"]


def test_deleting_the_history_of_a_stop_deletes_what_was_said_of_it(engine, tmp_path):
    track(engine, tmp_path)
    bring(engine, CROWN)
    engine.add_feedback("ann", around(engine.visits("ann"), CAFE)[0].place_id, "dismiss")
    engine.add_feedback("ann", "a2", "save")
    engine.delete_history("ann", when(0), when(1))
    assert len(feedback(engine, "ann")) == 2
    engine.delete_history("ann", when(1), when(4))
    assert (said(engine, "ann"), engine.status()["places"]) == ([("Crown", "save")], 1)


@both
@pytest.mark.parametrize("own_first", [True, False])
def test_a_users_list_gives_way_to_the_catalogue_and_comes_back(engine, own_first):
    steps = [lambda: bring(engine, *OTHER_IDS, user="ann"), lambda: bring(engine, HERON, CROWN)]
    reports = [step() for step in steps[:: 1 if own_first else -1]]
    engine.add_feedback("ann", "b2", "dislike")
    assert (ids(engine.search_places(user="ann")), offered(engine, "ann")) == (
        ["a1", "a2"],
        ["Heron"],
    )
    assert offered(engine, "bob") == ["Crown", "Heron"]
    engine.undo_import(reports[own_first].id)
    assert (offered(engine, "ann"), said(engine, "ann")) == (["Café Heron"], [("CROWN", "dislike")])


def test_a_dislike_that_is_taken_back_gives_back_what_it_replaced(engine, tmp_path):
    bring(engine, HERON)
    for kind in "like", "save", "dislike", "dislike":
        engine.add_feedback("ann", "a1", kind)
    with nextstop.open(tmp_path / "new") as new:
        new.import_file(exported(engine, "ann", tmp_path / "ann.geojson"))
        bring(new, HERON)
        for each in engine, new:
            assert (said(each, "ann"), offered(each, "ann")) == ([("Heron", "dislike")], [])
            each.remove_feedback("ann", "a1", "dislike")
            assert said(each, "ann") == [("Heron", "like"), ("Heron", "save")]


@both
def test_undoing_an_export_takes_back_its_feedback_and_says_what_went(engine, tmp_path):
    with nextstop.open(tmp_path / "old") as old:
        bring(old, HERON, CROWN)
        old.add_visit("ann", "a1", when(0))
        old.add_feedback("ann", "a1", "save")
        old.add_feedback("ann", "a2", "dismiss")
        export = exported(old, "ann", tmp_path / "ann.geojson")
    bring(engine, HERON)
    engine.add_feedback("ann", "a1", "save")
    first, second = engine.import_file(export), engine.import_file(export)
    assert engine.undo_import(first.id) == UndoneImport()
    assert said(engine, "ann") == [("Crown", "dismiss"), ("Heron", "save")]
    assert engine.undo_import(second.id) == UndoneImport(visits=1, places=1, feedback=1)
    assert (said(engine, "ann"), engine.status()["places"]) == ([("Heron", "save")], 1)


def test_an_upload_cannot_find_out_that_a_private_place_exists(engine, tmp_path):
    with nextstop.open(tmp_path / "old") as old:
        bring(old, HERON, CROWN)
        for each in "a1", "a2":
            old.add_feedback("ann", each, "save")
        export = exported(old, "ann", tmp_path / "ann.geojson")
    bring(engine, HERON | {"private": True})
    engine.import_file(export, user="ann", confined=True)
    assert [(x.place.id, x.place.private) for x in feedback(engine, "ann")] == [
        ("a2", True),
        ("a1", True),
    ]


@both
@pytest.mark.parametrize("is_undone", [False, True])
def test_the_operators_word_holds_for_another_catalogue(engine, is_undone):
    first = bring(engine, HERON, CROWN, place("a3", "Otter", 800))
    engine.correct_place("a1", private=True)
    engine.withdraw_place("a2")
    engine.correct_place("a3", name="Mink")
    engine.add_visit("ann", "a1", when(0))
    engine.forget("ann")
    if is_undone:
        engine.undo_import(first.id)
        assert [(x.place.id, x.fields) for x in engine.place_corrections()] == [
            ("a2", ["withdrawn"]),
            ("a3", ["name"]),
        ]
    bring(engine, *OTHER_IDS, place("b3", "Otter", 805))
    assert offered(engine, "bob") == ["Mink"]
    engine.withdraw_place("b2", False)
    engine.correct_place("b1", private=False)
    assert len(offered(engine, "bob")) == engine.status()["places"] == 3


def test_a_waiting_withdrawal_can_be_taken_back(engine):
    first = bring(engine, HERON)
    engine.withdraw_place("a1")
    engine.undo_import(first.id)
    assert engine.withdraw_place("a1", False).changed == ["withdrawn"]
    bring(engine, HERON)
    assert (offered(engine, "bob"), engine.place_corrections()) == (["Heron"], [])


def test_a_private_place_is_not_published_by_a_copy_that_is_kept_apart(engine):
    bring(engine, HERON)
    engine.correct_place("a1", private=True)
    bring(engine, OTHER_IDS[0], keep_duplicates=True)
    assert list(engine.add_place("c1", *moved(CAFE, 5), "Heron", "cafe")) == ["private"]
    bring(engine, visit("ann", place("d1"), 0), visit("cat", CROWN, 0))
    assert offered(engine, "bob") == ["Crown"]


def test_a_log_names_the_catalogues_places_by_its_own_ids(engine):
    bring(engine, HERON)
    log = [visit(user, OTHER_IDS[0], 0) for user in ("ann", "bob")]
    assert [bring(engine, *log).added for _ in "12"] == [2, 0]
    assert ([x.place_id for x in engine.visits("ann")], offered(engine, "cat")) == (
        ["a1"],
        ["Heron"],
    )


@both
def test_an_interrupted_undo_leaves_no_trace(engine, tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    first = bring(engine, HERON, CROWN)
    track(engine, tmp_path)
    engine.add_feedback("ann", "a1", "save")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(mining, "mine_due", interrupt)
        engine.undo_import(first.id)
    bring(engine, HERON, CROWN)
    for finish in lambda: None, lambda: engine.undo_import(first.id):
        finish()
        assert (offered(engine, "bob"), said(engine, "ann")) == (
            ["Crown", "Heron"],
            [("Heron", "save")],
        )
        assert {x.place_id for x in around(engine.visits("ann"), CAFE)} == {"a1"}
    assert engine.status()["places"] == 4  # with Home and Work


@both
def test_a_new_tenant_inherits_nothing(engine, tmp_path):
    def names(user):
        return {each.name for each in around(engine.visits(user), CAFE)}

    cafe, bookshop = {"name": "Heron", "amenity": "cafe"}, {"name": "Stone", "shop": "books"}
    log = [visit(user, place("node/1"), 0) for user in ("bob", "cat")]
    january = bring_map(engine, tmp_path, **cafe)
    track(engine, tmp_path)
    bring(engine, *log)
    engine.add_feedback("bob", "node/1", "like")
    engine.correct_place("node/1", website="heron.example")
    for _ in "12":
        june = bring_map(engine, tmp_path, **bookshop)
        assert bring(engine, *log).added == 0
        assert (names("ann"), names("bob"), said(engine, "bob")) == (
            {"Heron"},
            {"Heron"},
            [("Heron", "like")],
        )
        assert (engine.place("node/1").name, engine.place("node/1").website) == ("Stone", None)
        assert [(x.name, x.is_new) for x in engine.recommend("bob")] == [("Stone", True)]
        engine.undo_import(june.id)
        back = engine.place("node/1")
        assert (back.name, back.closed, back.website) == ("Heron", False, "https://heron.example")
        assert engine.visits("bob")[0].place_id == "node/1"
    for tags in bookshop, cafe, bookshop:
        bring_map(engine, tmp_path, **tags)
        assert (names("ann"), ids(engine.search_places(tags["name"]))) == ({"Heron"}, ["node/1"])
    engine.undo_import(january.id)
    assert names("ann") == {"Heron"}


def test_a_new_name_or_a_new_kind_alone_is_the_same_tenant(engine):
    bring(engine, HERON)
    engine.add_visit("ann", "a1", when(0))
    for name, category in ("Egret", "cafe"), ("Egret Books", "books"):
        bring(engine, place("a1", name, category=category))
        assert [(x.place_id, x.name) for x in engine.visits("ann")] == [("a1", name)]


@both
def test_a_swarm_check_in_is_known_by_its_id(engine, tmp_path):
    def swarm(*check_ins):
        items = [
            {"id": its_id, "type": "checkin", "createdAt": int(when(0, hour).timestamp())}
            | {"venue": {"id": venue, "name": venue, "location": {"lat": lat, "lng": CAFE[1]}}}
            for its_id, hour, venue in check_ins
            for lat in [CAFE[0] + len(venue) / 100]
        ]
        (tmp_path / "swarm.json").write_text(json.dumps({"items": items}))
        return tmp_path / "swarm.json"

    first = engine.import_file(swarm(("c1", 9, "Heron"), ("c2", 15, "Crown")), user="ann")
    later = ("c1", 9, "Blue Heron"), ("c2", 16, "The Crown"), ("c3", 20, "Mink")
    second = engine.import_file(swarm(*later), user="ann")
    assert (second.added, second.duplicate, second.places_added) == (1, 2, 1)
    engine.undo_import(first.id)
    assert [x.name for x in engine.visits("ann")] == ["Heron", "Crown", "Mink"]
    with nextstop.open(tmp_path / "new") as new:
        new.import_file(exported(engine, "ann", tmp_path / "ann.geojson"))
        assert new.import_file(swarm(later[0]), user="ann").added == 0
    engine.undo_import(second.id)
    assert engine.import_file(swarm(*later), user="ann").added == 3


@both
def test_an_ended_friendship_outlasts_an_erasure_and_a_move(engine, tmp_path):
    pair = {"user": "ann", "friend": "ben"}
    bring(engine, pair)
    engine.remove_friend("ann", "ben")
    export = exported(engine, "ann", tmp_path / "ann.geojson")
    for order in 1, -1:
        with nextstop.open(tmp_path / f"new{order}") as new:
            for step in [lambda: new.import_file(export), lambda: bring(new, pair)][::order]:
                step()
            assert states(new, "ann") == {}
    engine.forget("ben")
    with engine._context.database.read() as connection:
        assert connection.exec_driver_sql("SELECT * FROM friendships").all() == []
    assert (bring(engine, pair).skipped, states(engine, "ann"), states(engine, "ben")) == (
        1,
        {},
        {},
    )
    befriend(engine, "ann", "ben")
    assert states(engine, "ann") == {"ben": "friend"}


def test_a_user_with_too_many_friends_does_not_stop_the_table(engine, monkeypatch):
    monkeypatch.setattr("nextstop.store.friends.friendships.MAX_FRIENDS", 3)
    pairs = [*({"user": "hub", "friend": x} for x in "abcd"), {"user": "a", "friend": "b"}]
    reports = [bring(engine, *pairs) for _ in "12"]
    assert [(x.added, x.duplicate, x.skipped) for x in reports] == [(4, 0, 1), (0, 4, 1)]
    assert (list(states(engine, "hub")), list(states(engine, "b"))) == (
        ["a", "b", "c"],
        ["a", "hub"],
    )
