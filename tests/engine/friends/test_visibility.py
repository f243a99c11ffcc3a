"""Which of a user's places their friends can see, and from when."""

from datetime import timedelta

import nextstop
from tests.support.catalogues import bring, exported, offered, place
from tests.support.friends import add_places, befriend, check_in, ids, set_clock
from tests.support.lives import CAFE, HOME, OFFICE, commuter, moved, when, write_csv, write_google
from tests.support.stores import add_pairs


def test_only_public_destinations_show_and_the_user_sees_the_same(engine):
    kinds = {"zoo": "Zoo", "bar": "Bar", "doc": "Dentist", "bank": "Bank", "flat": "Apartment"}
    kinds |= {"job": "Office", "church": "Church", "odd": "Klinik", "club": "Bar", "spa": "Cafe"}
    spots = add_places(engine, **kinds)
    check_in(engine, [("bob", x, day, 8 + i) for i, x in enumerate(kinds) for day in (0, 1)])
    befriend(engine, "ada", "bob")
    assert ids(engine.friend_places("ada", "bob")) == ["bar", "club", "spa", "zoo"]

    engine.add_place("club", *spots["club"], private=True)
    areas = {area.name: area.id for area in engine.areas("bob")}
    engine.edit_area("bob", areas["Spa"], hidden=True)
    engine.edit_area("bob", areas["Bar"], name="Where I meet Eve")
    seen = engine.friend_places("ada", "bob")
    assert [place.name for place in seen] == ["Bar", "Zoo"]
    assert seen == engine.shared_places("bob")
    assert engine.shared_places("bob", upcoming=True) == []
    engine.correct_place("bar", closed=True)
    engine.withdraw_place("zoo")
    assert engine.friend_places("ada", "bob") == []


def test_neither_a_name_nor_a_crowd_vouches_for_a_place(engine):
    for i, name in enumerate(["12 Park Lane", "Riverside Park", None]):
        engine.add_place(f"p{i}", *moved(CAFE, 400 * i), name=name)
    check_in(engine, [(user, f"p{i}", 0, 8 + i) for user in ("bob", *"xyz") for i in range(3)])
    assert engine.shared_places("bob") == engine.shared_places("bob", upcoming=True) == []


def test_a_destination_where_the_user_works_or_lives_never_shows(engine, tmp_path):
    engine.add_place("bistro", *moved(OFFICE, 20), name="Bistro", category="Restaurant")
    engine.add_place("lunch", *moved(OFFICE, 300), name="Lunch", category="Restaurant")
    engine.import_file(write_csv(tmp_path / "bob.csv", commuter(10)), user="bob")
    for at, day in ("bistro", 1), ("lunch", 2):
        engine.add_visit("bob", at, when(day, 12))
    work = next(area for area in engine.areas("bob") if area.name == "Work")
    engine.edit_area("bob", work.id, name="The grind")
    assert ids(engine.shared_places("bob")) == ["lunch"]

    shifts = [
        (moved(OFFICE, 20), when(day, 9), when(day, 15), "bistro", "Bistro")
        for day in range(0, 24, 6)
    ]
    others = [(moved(HOME, 300 * day), when(day, 9), when(day, 10)) for day in range(1, 40, 2)]
    engine.import_file(write_google(tmp_path / "cat.json", shifts + others), user="cat")
    assert "bistro" in {visit.place_id for visit in engine.visits("cat")}
    assert engine.shared_places("cat") == []


def test_one_place_can_be_hidden_from_friends_for_good(engine, tmp_path):
    first = bring(engine, place("a"), place("b", "Crown", 400))
    befriend(engine, "ada", "bob")
    engine.hide_from_friends("bob", "a")
    engine.remove_feedback("bob", "a")
    engine.undo_import(first.id)
    bring(engine, place("a2"), place("b", "Crown", 400))
    check_in(engine, [("bob", "a2", 0, 9), ("bob", "b", 0, 12)])
    assert (ids(engine.friend_places("ada", "bob")), engine.feedback("bob")) == (["b"], [])
    assert not any(
        "bob" in x
        for item in engine.discover("ada", near=CAFE)
        for x in item.reasons
        if item.name == "Heron"
    )
    assert "Heron" in offered(engine, "bob")
    with nextstop.open(tmp_path / "new") as new:
        new.import_file(exported(engine, "bob", tmp_path / "bob.geojson"))
        bring(new, place("a3"), place("b", "Crown", 400))
        assert (ids(new.shared_places("bob")), ids(new.hidden_from_friends("bob"))) == (
            ["b"],
            ["a3"],
        )
    engine.hide_from_friends("bob", "a2", False)
    assert ids(engine.friend_places("ada", "bob")) == ["b", "a2"]


def test_asking_about_past_days_does_not_date_a_friends_visit(engine):
    add_places(engine, bar="Bar")
    befriend(engine, "ada", "bob")
    check_in(engine, [("bob", "bar", 10, 20)])
    for ask in engine.discover, engine.recommend:
        reasons = [ask("ada", near=CAFE, now=when(day, 20))[0].reasons for day in (3, 17)]
        assert reasons[0] == reasons[1]


def test_a_cafe_under_the_home_shows_only_if_the_user_checks_in(engine, tmp_path):
    engine.add_place("below", *HOME, name="Cafe Below", category="Cafe")
    engine.add_place("away", *CAFE, name="Cafe Away", category="Cafe")
    outings = [(CAFE, when(day, 18), when(day, 19)) for day in (1, 3)]
    engine.import_file(write_csv(tmp_path / "bob.csv", commuter(6, outings=outings)), user="bob")
    assert ids(engine.shared_places("bob")) == ["away"]
    engine.add_visit("bob", "below", when(9, 10))
    assert ids(engine.shared_places("bob")) == ["away", "below"]

    # One night is too little to be called a home, and she has put it at the nearest place.
    night = [(HOME, when(0, 23), when(1, 6), "below", "Cafe Below")]
    engine.import_file(write_google(tmp_path / "cat.json", night), user="cat")
    engine.correct_visit("cat", engine.visits("cat")[0].id, "below")
    assert [visit.place_id for visit in engine.visits("cat")] == ["below"]
    assert engine.shared_places("cat") == []


def test_a_visit_shows_a_day_or_two_later_and_a_deletion_at_once(engine, monkeypatch):
    add_places(engine, bar="Bar", zoo="Zoo")
    befriend(engine, "ada", "bob")

    def seen_at(moment):
        set_clock(monkeypatch, moment)
        return ids(engine.friend_places("ada", "bob"))

    set_clock(monkeypatch, arrival := when(1, 8.9))  # just before the boundary
    engine.add_visit("bob", "bar", arrival)
    assert seen_at(arrival + timedelta(minutes=10)) == seen_at(when(2, 8.9)) == []
    assert ids(engine.shared_places("bob", upcoming=True)) == ["bar"]
    assert seen_at(when(2, 9)) == ["bar"]

    # Old history that he sends himself waits too, which leaves him time to hide things.
    add_pairs(engine, "bob", [("zoo", when(-9, 12))], by="bob")
    assert seen_at(when(3, 8)) == ["bar"]
    assert ids(engine.shared_places("bob", upcoming=True)) == ["zoo"]
    engine.as_user("bob").delete_visit(engine.visits("bob")[-1].id)
    assert seen_at(when(3, 8)) == []
    assert seen_at(when(3, 9)) == ["zoo"]
