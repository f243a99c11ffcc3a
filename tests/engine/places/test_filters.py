"""Tags from the store to an answer, and the one set of filters on every list."""

import pytest

import nextstop
from nextstop.models.discovery import candidates
from nextstop.models.discovery.place_index import PlaceIndex
from tests.support.catalogues import bring, bring_map, place
from tests.support.lives import CAFE, HOME, OFFICE, commuter, metres, moved, when, write_csv

NOON = when(30, 12)


def lists(engine, **filters):
    """The ids that each list gives."""
    asked = {"near": CAFE, "at": NOON, **filters}
    found = {
        "recommend": engine.recommend("ann", 50, **asked),
        "discover": engine.discover("ann", 50, **asked),
        "similar": engine.similar("model", 50, user="ann", **asked),
    }
    ids = {name: {x.place_id for x in items} - {"model"} for name, items in found.items()}
    return ids | {
        "search": {x.id for x in engine.search_places(user="ann", n=50, **asked)} - {"model"}
    }


@pytest.fixture
def town(engine):
    """Among 3,000 restaurants, the furthest few have tags."""
    bring(engine, *(place(f"p{i}", f"Inn {i}", 3 * i, "Restaurant") for i in range(3000)))
    engine.add_place("model", *CAFE, "Model", "Restaurant")
    for name, east_m, tags, hours in [
        ("a", 9100, {"wheelchair": "yes", "price": "$", "brand": "X"}, "10:00-22:00"),
        ("b", 12_000, {"wheelchair": "yes", "price": 3}, None),
        ("c", 80_000, {"wheelchair": True, "categories": ["Restaurant", "Museum"]}, None),
        ("d", 9200, {"wheelchair": "limited", "price": 2}, "10:00-22:00"),
    ]:
        engine.add_place(name, *moved(CAFE, east_m), name, "Restaurant", False, hours, tags=tags)
    engine.add_visit("ann", "model", when(0))
    return engine


def test_every_list_takes_the_same_filters_and_finds_all_that_pass(town):
    step_free = {"wheelchair": "yes"}
    for filters, expected in [
        ({"where": step_free}, "abc"),
        ({"where": {"wheelchair": ["yes", "limited"], "price": {"max": 2}}}, "ad"),
        ({"where": step_free | {"brand": {"not": "x"}}}, "bc"),
        ({"where": step_free, "radius_km": 10}, "a"),
        ({"where": step_free, "exclude": ["b"]}, "ac"),
        ({"kinds": ["culture"]}, "c"),
        ({"categories": ["museum", "Zoo"], "kinds": ["food"]}, "c"),
        ({"among": ["c", "d", "nowhere"]}, "cd"),
        ({"among": []}, ""),
        ({"open_only": True, "where": {"price": {"min": 1}}}, "ad"),
        ({"open_only": True}, "ad"),
    ]:
        found = lists(town, **filters)
        assert found == dict.fromkeys(found, frozenset(expected)), filters


def test_a_faulty_filter_is_refused_by_name(town):
    with pytest.raises(nextstop.InputError, match=r"'wheelchiar'. Did you mean 'wheelchair'"):
        town.discover("ann", where={"wheelchiar": {"not": "no"}})
    wrong = "sushi", {"price": []}, {"price": {"below": 2}}, {"price": {"min": 3, "max": 1}}
    for where in *wrong, {"price": {"max": None}}, {"wheelchair": "perhaps"}, {3: "x"}:
        with pytest.raises(nextstop.InputError) as refusal:
            town.search_places(where=where)
        assert refusal.value.field == "where"


def test_private_places_show_in_no_count_near_miss_or_position(engine):
    engine.add_place("pub", *CAFE, "Pub", "Pub", tags={"wifi": "yes"})

    def seen_by_bob():
        found = [engine.as_user("bob").tag_counts(CAFE)]
        for asked in {"where": {"doorcode": 1}}, {"where": {"door_code": 1}}, {"near": "flat"}:
            with pytest.raises(nextstop.InputError) as refusal:
                engine.discover("bob", **asked)
            found.append((type(refusal.value), str(refusal.value)))
        return found

    before = seen_by_bob()
    tags = {"door_code": 1, "wifi": "yes"}
    engine.add_place("flat", *moved(CAFE, 90), "Flat", "Pub", private=True, tags=tags)
    engine.add_place("gone", *moved(CAFE, 190), "Gone", "Pub", tags=tags)
    engine.withdraw_place("gone")
    engine.add_visit("ann", "flat", when(0))
    assert seen_by_bob() == before
    me = engine.as_user("ann")
    assert nextstop.TagCount("wifi", "yes", 2) in me.tag_counts("flat")
    assert [x.place_id for x in me.recommend(where={"door_code": "1"})] == ["flat"]


def test_near_takes_an_areas_name_under_any_name_or_a_places_id(engine, tmp_path):
    engine.add_place("inn", *moved(OFFICE, 200), "Inn", "Pub")
    engine.import_file(write_csv(tmp_path / "ann.csv", commuter(14)), user="ann")

    def away_m(near):
        return round(engine.discover("ann", near=near)[0].distance_m, -2)

    work = next(x for x in engine.areas("ann") if x.name == "Work")
    assert (away_m("WORK"), away_m("inn")) == (200, 0)
    assert away_m("home") == round(metres(engine.place("inn"), HOME), -2)
    engine.edit_area("ann", work.id, name="Büro")
    assert away_m("buro") == away_m("work") == 200
    with pytest.raises(nextstop.NotFoundError, match="near"):
        engine.discover("bob", near="work")


@pytest.mark.both_databases
def test_tags_are_merged_by_key_and_a_correction_outlasts_imports(engine, tmp_path):
    cafe = {"amenity": "cafe", "name": "Heron"}
    bring_map(engine, tmp_path, **cafe, cuisine="cake", wheelchair="no")
    engine.add_place("node/1", *CAFE, tags={"partner": True, "price": "$$"})
    assert engine.correct_place("node/1", tags={"wheelchair": "yes", "price": None}).changed == [
        "tags"
    ]
    engine.correct_place("node/1", tags={"dogs": "no"})
    bring_map(engine, tmp_path, **cafe, wheelchair="limited")
    expected = {"dogs": ["no"], "partner": ["yes"], "wheelchair": ["yes"]}
    assert engine.place("node/1").tags == engine.discover("ann", near=CAFE)[0].tags == expected
    refused = engine.add_place("node/1", *CAFE, tags={"price": 3, "partner": None, "wifi": "yes"})
    assert sorted(refused) == ["tags.partner", "tags.price"]
    found = engine.undo_place_correction("node/1").place.tags
    assert found == {"partner": ["yes"], "price": 3, "wheelchair": ["limited"], "wifi": ["yes"]}


def test_a_broad_filter_gives_the_same_places_when_only_those_nearby_are_tested(
    engine, monkeypatch
):
    spread = (moved(CAFE, 40 * (i % 80), 40 * (i // 80)) for i in range(6000))
    rows = [
        {"id": f"p{i}", "category": "Pub", "lat": lat, "lon": lon, "wifi": i % 2, "dogs": i >= 4000}
        for i, (lat, lon) in enumerate(spread)
    ]
    bring(engine, *rows)

    def found():
        wheres = {"wifi": "yes"}, {"wifi": {"not": "yes"}}, {"dogs": "yes"}  # the last is far away
        return [{x.place_id for x in engine.discover("ann", where=y, near=CAFE)} for y in wheres]

    exact, sizes = found(), []
    grids_of = PlaceIndex.grids_of
    monkeypatch.setattr(candidates, "MANY", 1000)
    monkeypatch.setattr(PlaceIndex, "grids_of", lambda *x: sizes.append(len(x[2])) or grids_of(*x))
    assert found() == exact
    assert len(sizes) == 2 and max(sizes) < 1000
