"""Outlines, and places that a map has twice or closes to the public."""

import json

import pytest

import nextstop
from nextstop.core.errors import InputError
from nextstop.core.records.ingest import Box
from nextstop.engine.ingest import overpass as client
from nextstop.store.history import pending
from tests.support.lives import HOME, OFFICE, around, commuter, diary, moved, track, when, write_csv
from tests.support.overpass import node, overpass, square

MIDDLE = moved(HOME, -6000)
LAWN = moved(MIDDLE, 3500, 3500)  # further from the pin than any other place would count
PARK = square(1, MIDDLE, 8000, "Linden Park", leisure="park")


@pytest.fixture
def engine(tmp_path):
    with nextstop.open(tmp_path / "home") as opened:
        yield opened


@pytest.fixture
def bring(engine, tmp_path):
    def bring(*elements):
        (path := tmp_path / "map.json").write_text(json.dumps({"elements": elements}))
        return engine.import_file(path)

    return bring


def go(engine, *spots, hours=2, user="ada"):
    outings = [(at, when(day, 10), when(day, 10 + hours)) for day, at in enumerate(spots)]
    fixes = track(diary(outings, 0, len(spots)))
    engine.import_file(write_csv(engine.home.parent / "fixes.csv", fixes), user=user)


def visited(engine, user="ada"):
    """The catalogue's names, or None for a stand-in, with Home left out."""
    away = [x for x in engine.visits(user) if not around([x], HOME)]
    return [x.name if x.category else None for x in sorted(away, key=lambda x: x.time)]


def offered(engine, near=MIDDLE):
    return [x.name for x in engine.discover("ada", near=near)]


def test_a_timeline_follows_an_outline_that_comes_changes_and_is_undone(engine, bring):
    go(engine, LAWN, LAWN, moved(LAWN, 1200))
    first = bring(PARK)
    assert visited(engine) == ["Linden Park", "Linden Park", None]
    assert offered(engine) == []
    smaller = bring(square(1, MIDDLE, 300, "Linden Park", leisure="park"))
    assert visited(engine) == [None] * 3
    engine.undo_import(smaller.id)
    assert visited(engine) == ["Linden Park", "Linden Park", None]
    engine.undo_import(first.id)
    assert visited(engine) == [None] * 3


def test_only_a_change_that_can_move_a_visit_costs_any_mining(engine, bring, monkeypatch):
    go(engine, LAWN)
    bring(PARK)
    due, add = set(), pending.add_regrouping
    monkeypatch.setattr(pending, "add_regrouping", lambda c, x: (due.update(x), add(c, x)))
    bring(square(1, MIDDLE, 8000, "Linden Park", leisure="park", dog="leashed"))
    bring(square(2, moved(MIDDLE, -20_000), 8000, "Far Park", leisure="park"))
    assert engine.place("way/1").tags["dogs"] == ["yes"] and not due
    bring(square(1, MIDDLE, 8000, "Lime Park", leisure="park"))
    assert due and visited(engine) == ["Lime Park"]


def test_what_lies_in_a_park_stays_what_it_is(engine, bring):
    statue, zoo, edge = moved(MIDDLE, 1000), moved(MIDDLE, 2000), moved(MIDDLE, 3990)
    bring(
        PARK,
        square(2, zoo, 400, "Zoo", tourism="zoo"),
        square(3, moved(statue, 150), 400, "Old Town", tourism="attraction", place="quarter"),
        node(1, *LAWN, "Kiosk", amenity="cafe"),
        node(2, *statue, "The Poet", tourism="artwork"),
        node(3, *moved(edge, 32), "Over the Road", amenity="pub"),
    )
    go(engine, LAWN, moved(LAWN, 80), LAWN, statue, moved(zoo, 150), edge)
    assert visited(engine) == ["Kiosk", "Linden Park", "Kiosk", "Linden Park", "Zoo", "Linden Park"]


def test_a_home_and_a_workplace_in_a_park_are_no_visits_to_it(engine, bring, tmp_path):
    bring(square(1, moved(HOME, 1500), 12_000, "Linden Park", leisure="park"))
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(5)), user="ada")
    assert {x.name for x in engine.visits("ada")} == {"Home", "Work"}
    assert offered(engine, HOME) == ["Linden Park"]


@pytest.mark.parametrize(
    ("days", "hours", "expected"), [(1, 8, "Linden Park"), (3, 8, None), (1, 20, None)]
)
def test_a_whole_day_is_a_visit_but_not_a_night_or_a_job(engine, bring, days, hours, expected):
    bring(PARK)
    outings = [(LAWN, when(day, 10), when(day, 10 + hours)) for day in range(days)]
    engine.import_file(write_csv(engine.home / "a.csv", track(diary(outings, 0, 6))), user="ada")
    assert visited(engine) == [expected] * days


def test_a_users_own_fetch_has_outlines_and_the_tags_of_both_twins(engine, bring):
    go(engine, LAWN)
    go(engine, LAWN, user="bob")
    point = node(1, *MIDDLE, "Heron", amenity="cafe", cuisine="cake")
    building = square(2, MIDDLE, 20, "Heron", amenity="cafe", wheelchair="yes")
    with overpass([point, PARK, building]) as osm:
        report = engine.fetch_places(Box.around(MIDDLE), user="ada", overpass=osm.url)
    assert "out geom" in osm.requests[0].query and "historic" in osm.requests[0].query
    assert (visited(engine), visited(engine, "bob")) == (["Linden Park"], [None])
    (cafe,) = engine.discover("ada", near=MIDDLE)
    assert cafe.tags == {"cuisine": ["cake"], "wheelchair": ["yes"]}
    engine.undo_import(report.id)
    assert visited(engine) == [None]


def test_a_fetched_park_gives_way_to_the_public_one_wherever_that_is_pinned(engine, bring):
    with overpass([PARK]) as osm:
        engine.fetch_places(Box.around(MIDDLE), user="ada", overpass=osm.url)
    bring(square(1, moved(MIDDLE, 2000), 4000, "Linden Park", leisure="park"))
    assert [x.id for x in engine.search_places("linden", user="ada")] == ["way/1"]


def test_no_fetch_begins_beyond_the_days_megabytes(engine, monkeypatch):
    monkeypatch.setattr(client, "MAX_DAILY_BYTES", 100)
    with overpass([PARK]) as osm:

        def fetch(user):
            return engine.fetch_places(Box.around(MIDDLE), user=user, overpass=osm.url)

        fetch("ada")
        with pytest.raises(InputError, match="day's share"):
            fetch("bob")
        monkeypatch.setenv(client.DAILY_MB, "lots")
        with pytest.raises(InputError, match="whole number"):
            fetch("bob")
        monkeypatch.setenv(client.DAILY_MB, "1")
        assert fetch("bob").added == 1 and len(osm.requests) == 2


@pytest.mark.parametrize("files", ["together", "point first", "area first"])
def test_a_point_anywhere_on_its_area_is_one_place_with_it(engine, bring, files):
    point = node(1, *moved(MIDDLE, 900), "Linden Park", tourism="attraction")
    area = square(1, MIDDLE, 2000, "Linden Park", leisure="park")
    others = [
        node(2, *moved(MIDDLE, 500), "Linden Park Café", amenity="cafe"),
        node(3, *moved(MIDDLE, 0, 500), "Linden Park", amenity="parking"),
        node(4, *moved(MIDDLE, -1100), "Linden Park", leisure="park"),
    ]
    parts = {"together": [[point, area]], "point first": [[point], [area]]}
    for part in [*parts.get(files, [[area], [point]]), others]:
        bring(*part)
    assert engine.place("node/1") == engine.place("way/1")
    assert engine.status()["places"] == 4
    assert engine.place("node/1").outline and engine.place("node/1").category == "park"


def test_a_point_and_its_building_have_the_tags_of_both_and_a_church_stays_one(engine, bring):
    point = node(1, *MIDDLE, "Minster", tourism="attraction", fee="yes")
    church = square(1, MIDDLE, 30, "Minster", amenity="place_of_worship", wheelchair="yes")
    museum = node(2, *LAWN, "Old Hall", tourism="museum")
    hall = square(2, moved(LAWN, 60), 150, "Old Hall", building="public", wikidata="Q1")
    first = bring(point, museum, church, hall)
    assert bring(point, museum, church, hall).places_updated == 0
    minster, old_hall = engine.place("node/1"), engine.place("way/2")
    assert (first.places_added, minster.category) == (2, "place_of_worship")
    assert minster.tags["categories"] == ["place_of_worship", "attraction"]
    assert minster.tags.keys() >= {"fee", "wheelchair", "fame"}
    assert (old_hall.id, old_hall.category, bool(old_hall.outline)) == ("node/2", "museum", True)
    assert old_hall.tags["fame"] > minster.tags["fame"]


@pytest.mark.parametrize(
    "barred",
    [
        {"leisure": "park", "access": "private"},
        {"leisure": "park", "opening_date": "2099-05"},
        {"proposed:leisure": "park"},
        {"landuse": "construction", "construction": "park"},
    ],
)
def test_a_newer_map_closes_a_place_to_the_public_and_opens_it_again(engine, bring, barred):
    for tags, expected in (barred, []), (PARK["tags"], ["Linden Park"]), (barred, []):
        bring(PARK | {"tags": {"name": "Linden Park"} | tags})
        assert offered(engine) == expected
    bring(PARK)
    assert offered(engine) == ["Linden Park"] and "access" not in engine.place("way/1").tags


@pytest.mark.parametrize("which", [0, 1])
def test_access_on_a_point_or_on_its_grounds_holds_for_both(engine, bring, which):
    both = [node(1, *MIDDLE, "Linden Park", leisure="park"), PARK]
    barred = list(both)
    barred[which] = both[which] | {"tags": both[which]["tags"] | {"access": "no"}}
    for elements, expected in (barred, []), (both, ["Linden Park"]), (barred, []):
        bring(*elements)
        assert offered(engine) == expected


def test_a_place_that_is_moved_away_leaves_its_outline_behind(engine, bring):
    bring(PARK)
    engine.correct_place("way/1", lat=OFFICE[0], lon=OFFICE[1])
    assert engine.place("way/1").outline is None
