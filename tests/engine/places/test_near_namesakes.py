"""Places that share a name, or part of one, and lie close together."""

import json

import pytest

from nextstop.core.places.identity import Description, match
from tests.support.catalogues import bring, place
from tests.support.lives import CAFE, commuter, moved, when, write_csv


def told(name, category, east_m=0, **more):
    return Description((name + str(east_m),), (name,), (moved(CAFE, east_m),), category, **more)


@pytest.mark.parametrize(
    ("a", "b", "is_one"),
    [
        (told("Hyde Park", "park"), told("Hyde Park Clinic", None, 120, is_rough=True), False),
        (told("Westfield", "mall"), told("Westfield Smile", "clinic", 90, is_rough=True), False),
        (told("Mayo", "clinic"), told("Mayo Clinic", None, 120, is_rough=True), True),
        (told("Amplifon", "store"), told("Amplifon", "clinic", 40), False),
        (told("Boots", "store"), told("Boots", "pharmacy", 20), True),
        (
            told("Gallery", None, address="508 West 26th Street"),
            told("Gallery", None, 48, address="526 West 26th Street"),
            False,
        ),
    ],
)
def test_a_pair(a, b, is_one):
    assert bool(match(a, b)) == is_one


def test_a_bank_does_not_become_its_cash_machine(engine, tmp_path):
    atm = {"amenity": "atm", "opening_hours": "24/7", "website": "https://bank.test"}
    for hours in "Mo-Fr 09:00-17:00", "Mo-Fr 10:00-17:00":
        nodes = [
            {"type": "node", "id": i, "lat": CAFE[0], "lon": CAFE[1], "tags": {"name": "Chase"} | x}
            for i, x in enumerate([{"amenity": "bank", "opening_hours": hours}, atm], 1)
        ]
        (tmp_path / "map.json").write_text(json.dumps({"elements": nodes}))
        engine.import_file(tmp_path / "map.json")
        found = engine.place("node/2")
        assert (found.category, found.opening_hours, found.website) == (
            "bank",
            hours,
            atm["website"],
        )


def test_a_place_stays_hidden_under_a_longer_name(engine, tmp_path):
    old = bring(engine, place("old"))
    outings = [(CAFE, when(day, 18), when(day, 19)) for day in range(4)]
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(5, outings=outings)), user="ann")
    engine.hide_from_friends("ann", "old")
    engine.undo_import(old.id)
    bring(engine, place("new", "Heron Roastery"))
    assert engine.shared_places("ann") == []
    engine.hide_from_friends("ann", "new", False)
    assert [x.id for x in engine.shared_places("ann")] == ["new"]


def test_a_near_namesake_of_a_hidden_place_is_hidden_too(engine):
    near = place("old"), place("twin", "Heron Lounge", 30), place("other", "Crown", 20)
    bring(engine, *near)
    for day, each in enumerate(near):
        engine.add_visit("ann", each["id"], when(day, 12))
    engine.hide_from_friends("ann", "old")
    assert [x.id for x in engine.shared_places("ann")] == ["other"]


def test_a_place_is_merged_though_a_users_own_list_had_its_id(engine):
    bring(engine, place("first"))
    bring(engine, place("second", east_m=8), user="ann")
    assert bring(engine, place("second", east_m=8)).places_merged == 1
    assert [x.id for x in engine.search_places("heron", user="ann")] == ["first"]


def test_two_own_copies_of_a_private_place_are_listed_once(engine):
    bring(engine, place("shared"))
    bring(engine, place("first", east_m=4), user="ann")
    engine.correct_place("shared", private=True)
    bring(engine, place("second", east_m=8), user="ann")
    assert [x.id for x in engine.search_places("heron", user="ann")] == ["first"]
