"""Newer catalogues, second catalogues, the operator's corrections, and undoing each."""

import json

import polars as pl
import pytest

import nextstop
from tests.support.catalogues import bring, bring_map, place
from tests.support.lives import CAFE, HOME, when

both = pytest.mark.both_databases


def ids(engine, text="", **options):
    return [x.id for x in engine.search_places(text, near=CAFE, **options)]


@both
def test_a_newer_catalogue_updates_a_place_and_undoing_it_goes_back(engine):
    first = bring(engine, place("a", opening_hours="24/7", website="heron.example"))
    engine.add_visit("ann", "a", when(0))
    newer = place("a", "Egret", opening_hours="Mo 10:00-12:00", closed="yes")
    second, again = bring(engine, newer), bring(engine, newer)
    assert (second.added, second.places_updated, again.places_updated) == (0, 1, 0)
    now = engine.place("a")
    assert (now.name, now.closed, now.website) == ("Egret", True, "https://heron.example")
    assert [visit.name for visit in engine.visits("ann")] == ["Egret"]
    assert (ids(engine), ids(engine, include_closed=True)) == ([], ["a"])
    silent = bring(engine, place("a", "Egret"))
    assert engine.place("a") == now  # a file with no such column reopens nothing
    for report in silent, second:
        engine.undo_import(report.id)
        assert engine.place("a") == now
    engine.undo_import(again.id)
    assert (engine.place("a").opening_hours, ids(engine, "heron")) == ("24/7", ["a"])
    engine.undo_import(first.id)
    assert [visit.name for visit in engine.visits("ann")] == ["Heron"]


def test_a_newer_map_takes_back_only_what_a_map_said(engine, tmp_path):
    cafe = {"name": "Heron", "amenity": "cafe"}
    bring_map(engine, tmp_path, **cafe, opening_hours="Mo 10:00-12:00")
    engine.add_place("node/1", *CAFE, address="1 Quay", closed=True)
    bring_map(engine, tmp_path, **cafe)
    now = engine.place("node/1")
    assert (now.opening_hours, now.address, now.closed) == (None, "1 Quay", True)
    engine.add_place("node/1", *CAFE)
    assert ids(engine) == ["node/1"]
    bring_map(engine, tmp_path, **{"disused:amenity": "cafe"})
    assert (engine.place("node/1").name, engine.place("node/1").closed) == ("Heron", True)
    assert bring_map(engine, tmp_path, 2, **{"disused:amenity": "bar"}).added == 0
    bring_map(engine, tmp_path, 3, **cafe, opening_hours="24/7")  # drawn anew, under another id
    assert (ids(engine), engine.place("node/1").opening_hours) == (["node/1"], "24/7")


@both
def test_two_catalogues_list_one_cafe_once(engine):
    first = bring(engine, place("a", "Café Heron", opening_hours="24/7"))
    assert ids(engine) == ["a"]
    theirs = place("b", "HERON", 12, "coffee_shop", address="1 Quay")
    second = bring(engine, theirs)
    assert (second.added, second.duplicate, second.places_merged) == (0, 1, 1)
    one = engine.place("b")
    assert (one.id, one.name, one.opening_hours, one.address) == (
        "a",
        "Café Heron",
        "24/7",
        "1 Quay",
    )
    engine.add_visit("ann", "b", when(0))
    assert [x.place_id for x in engine.recommend("ann", among=["b"])] == ["a"]
    log = {"user": ["ann", "bob"], "place": "b", "time": when(0).isoformat()}
    logged = engine.import_frame(pl.DataFrame(log))
    assert (logged.added, logged.duplicate, engine.status()["places"]) == (1, 1, 1)
    engine.undo_import(logged.id)
    engine.undo_import(second.id)
    assert engine.place("a").address is None
    assert engine.recommend("ann", among=["b"]) == []
    assert [visit.place_id for visit in engine.visits("ann")] == ["a"]
    apart = bring(engine, theirs, keep_duplicates=True)
    assert ids(engine) == ["a", "b"]
    engine.undo_import(apart.id)
    bring(engine, theirs)
    engine.undo_import(first.id)
    assert [(x.name, x.opening_hours) for x in engine.search_places()] == [("HERON", None)]


def test_only_what_is_surely_one_place_is_merged(engine):
    pairs = [
        (True, {"name": "McDonald\u2019s"}, {"name": "Mc Donalds", "category": "fast_food"}, 40),
        (True, {"name": "东门", "name_en": "East Gate"}, {"name": "East gate"}, 20),
        (True, {"address": "Quay 12, Oslo"}, {"address": "12 Quay"}, 120),
        (False, {}, {}, 80),  # two branches
        (False, {"address": "Quay 12"}, {"address": "Quay 15"}, 30),
        (False, {}, {"name": "Egret"}, 1),
        (False, {"name": "Bar Roma"}, {"name": "Café Roma"}, 5),
        (False, {}, {"name": "Heron Books"}, 5),
        (False, {}, {"category": "hotel"}, 5),
        (True, {}, {"private": True}, 5),
        (True, {"private": True}, {}, 5),
        (False, {"private": True}, {"private": True}, 5),  # two people's
        (False, {"category": None}, {"category": "Apartment"}, 5),
        (False, {"name": None}, {"name": None}, 0),
    ]
    bring(engine, *(place(f"a{i}", east_m=1000 * i) | x[1] for i, x in enumerate(pairs)))
    bring(engine, *(place(f"b{i}", east_m=1000 * i + x[3]) | x[2] for i, x in enumerate(pairs)))
    assert [engine.place(f"b{i}").id == f"a{i}" for i in range(len(pairs))] == [x[0] for x in pairs]


@both
def test_what_one_file_lists_twice_is_one_place(engine):
    rows = [place("gone", closed=True), place("a"), place("a2", east_m=40), place("a3", east_m=80)]
    reports = [bring(engine, *rows) for _ in "123"]
    assert [(x.added, x.places_merged, x.places_updated) for x in reports[1:]] == [(0, 0, 0)] * 2
    assert [engine.place(x["id"]).id for x in rows] == ["gone", "a", "a", "a3"]
    assert ids(engine) == ["a", "a3"]
    bring(engine, place("b", "Otter"), place("b2", "Otter", 5), keep_duplicates=True)
    assert ids(engine, "otter") == ["b", "b2"]


def test_a_point_and_its_building_both_tell_of_one_place(engine, tmp_path):
    cafe, at = {"name": "Heron", "amenity": "cafe"}, {"lat": CAFE[0], "lon": CAFE[1]}
    point = {"type": "node", "id": 1, **at, "tags": cafe | {"opening_hours": "24/7"}}
    house = {"type": "way", "id": 2, "center": at, "tags": cafe | {"website": "heron.example"}}
    (tmp_path / "map.json").write_text(json.dumps({"elements": [point, house]}))
    for _ in "123":
        engine.import_file(tmp_path / "map.json")
        (one,) = engine.search_places()
        assert (one.id, one.opening_hours, one.website) == (
            "node/1",
            "24/7",
            "https://heron.example",
        )
    with engine._context.database.read() as connection:
        assert len(connection.exec_driver_sql("SELECT * FROM place_listings").all()) == 2


@both
def test_corrections_and_withdrawals_outlast_catalogues(engine):
    listed = place("a", "Arena", category="Apartment", website="https://wrong.example")
    first = bring(engine, listed, place("b", "Trap", 50))
    assert list(engine.add_place("a", *CAFE, category="Stadium")) == ["private"]
    engine.add_place("a", *CAFE, category="Apartment")
    refused = engine.correct_place("a", private=False)
    assert (refused.changed, list(refused.not_applied)) == ([], ["private"])
    change = engine.correct_place("a", private=False, category="Stadium", website=None)
    assert (change.changed, change.not_applied) == (["category", "website", "private"], {})
    assert engine.withdraw_place("b").changed == ["withdrawn"]
    assert engine.withdraw_place("b").changed == []
    engine.undo_import(first.id)
    bring(engine, listed | {"name": "New Arena"}, place("b", "Trap", 50))
    now = engine.place("a")
    assert (now.name, now.category, now.website, now.private) == (
        "New Arena",
        "Stadium",
        None,
        False,
    )
    assert list(engine.add_place("a", *CAFE, category="Apartment")) == ["category", "private"]
    assert ids(engine) == ids(engine, user="ann", include_closed=True) == ["a"]
    assert ids(engine, include_closed=True) == ["a", "b"]
    assert [(x.place.id, x.fields) for x in engine.place_corrections()] == [
        ("a", ["category", "private", "website"]),
        ("b", ["withdrawn"]),
    ]
    engine.withdraw_place("b", False)
    assert engine.undo_place_correction("a").place.website == "https://wrong.example"
    assert (ids(engine), engine.place_corrections()) == (["b"], [])
    engine.correct_place("a", private=False, category="Stadium")
    assert engine.add_place("a", *CAFE, category="Stadium", private=True) is None
    assert ids(engine) == ["b"]


@both
def test_what_is_a_users_stays_theirs(engine, tmp_path):
    bring(engine, place("a", opening_hours="24/7"), place("den", "Den", 500, "Apartment"))
    before = engine.place("a")
    own = {"lat": HOME[0], "lon": HOME[1], "opening_hours": "Su 12:00-15:00", "name_sv": "Mamma"}
    bring(engine, place("a", closed=True), place("twin"), place("mum", "Mum") | own, user="ann")
    bring(engine, place("mum", "Mum", closed=True) | own, user="ann")
    assert engine.place("a") == before
    with pytest.raises(nextstop.InputError, match="user's own"):
        engine.correct_place("mum", private=False)
    assert list(engine.add_place("twin", *CAFE, name="Twin") or {}) == []
    assert ids(engine, "mum", user="bob", include_closed=True) == []

    (tmp_path / "ann.geojson").write_bytes(b"".join(engine.export("ann")))
    with nextstop.open(tmp_path / "other") as other:
        other.import_file(tmp_path / "ann.geojson")
        assert other.search_places("mamma", user="ann", include_closed=True) == [
            engine.place("mum")
        ]
    assert engine.place("mum").closed

    engine.add_visit("ann", "den", when(0))
    engine.correct_place("den", name="Ann's den")
    engine.forget("ann")
    with engine._context.database.read() as connection:
        for table in "place_corrections", "place_listings":
            assert connection.exec_driver_sql(f"SELECT * FROM {table}").all() == []


def test_an_old_correction_never_publishes_a_users_place_with_that_id(engine):
    first = bring(engine, place("a", private=True))
    engine.correct_place("a", private=False)
    engine.undo_import(first.id)
    bring(engine, place("a", "Mum", name_sv="Mamma"), user="ann")
    engine.set_place_language("sv")
    assert (engine.place("a").name, ids(engine, user="bob")) == ("Mamma", [])


@both
def test_names_follow_the_language_everywhere(engine):
    bring(engine, place("a", "东门", name_en="East Gate"), place("b", "西门", 300))
    engine.add_visit("ann", "a", when(0))
    assert engine.set_place_language("en-GB") == 1
    bring(engine, place("c", "南门", 600, name_en="South Gate"))
    assert [x.name for x in engine.search_places(near=CAFE)] == ["East Gate", "西门", "South Gate"]
    assert (
        engine.visits("ann")[0].name == engine.recommend("ann", only="known")[0].name == "East Gate"
    )
    assert ids(engine, "东门") == ids(engine, "east") == ["a"]
    engine.correct_place("c", name="Main Gate")
    assert engine.set_place_language(None) == 1
    assert [x.name for x in engine.search_places("gate", near=CAFE)] == ["东门", "Main Gate"]
    with pytest.raises(nextstop.InputError, match="code of a language"):
        engine.set_place_language("English")


def test_search_ignores_how_a_name_is_typed(engine):
    typed = {
        "Musée Océanographique": "oceanographique MUSEE",
        "L'Atelier": "l\u2019atelier",
        "Große Straße": "grosse",
        "Łódź Smørrebrød": "lodz smorrebrod",
        "İstanbul": "istanbul",
        "Ёлки": "елки",
        "Καφές": "ΚΑΦΕΣ",
        "ラーメン": "らーめん",
        "バー": "ﾊﾞｰ",
        "مَطْعَم": "مطعم",
        "서울역": "서울",
        "H & M": "h&m",
        "St. Mary-le-Bow": "st mary le bow",
    }
    decoys = [place(x, x) for x in ("ハー", "Ham", "서우리")]
    bring(engine, *(place(name, name) for name in typed), *decoys)
    assert {name: ids(engine, text) for name, text in typed.items()} == {x: [x] for x in typed}
    assert ids(engine, "?!") == ids(engine, ".*") == []


def test_search_reaches_the_whole_catalogue_and_follows_changes(engine, monkeypatch):
    for module in "core.places.catalogue", "engine.places.name_index":
        monkeypatch.setattr(f"nextstop.{module}.BLOCK_ROWS", 1000)
    near = [place(f"n{i}", f"Kiosk {i}", i, "kiosk", closed=i < 50) for i in range(5100)]
    bring(engine, place("far", east_m=13_000), *near, place("nearer", east_m=12_000))
    assert ids(engine, "heron") == ids(engine, "café") == ["nearer", "far"]
    assert ids(engine, "heron", radius_km=12.5) == ids(engine, n=1, offset=5050) == ["nearer"]
    assert ids(engine, n=2) == ids(engine, "kiosk", n=2) == ["n50", "n51"]
    engine.correct_place("n3000", name="Heron")
    engine.correct_place("nearer", private=True)
    assert ids(engine, "heron") == ["n3000", "far"]
    assert ids(engine, "heron", category="KIOSK") == ["n3000"]
