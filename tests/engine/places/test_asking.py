"""Requests in plain words and searches, from the text to the places."""

import pytest

import nextstop
from tests.support.catalogues import bring, bring_map, place
from tests.support.lives import CAFE, OFFICE, commuter, moved, when, write_csv

NOON = when(30, 12)  # on a Wednesday


@pytest.fixture
def town(engine):
    for east_m, (name, category, hours, tags) in enumerate([
        ("Luna", "restaurant", "11:00-15:00", {"cuisine": "pizza", "price": 1}),
        ("Sole", "Pizza Place", "Fr 18:00-23:00", {"price": 4, "wheelchair": "yes"}),
        ("Kyo", "restaurant", None, {"cuisine": "sushi", "diet": "vegan", "wheelchair": "yes"}),
        ("Hard Rock Cafe", "restaurant", None, {"brand": "Hard Rock"}),
        ("Heron", "cafe", None, {}),
        ("Athenaeum", "Art Museum", None, {"kids": "yes"}),
        ("Swings", "playground", None, {}),
        ("Remedy", "pharmacy", None, {}),
    ]):  # fmt: skip
        spot = moved(CAFE, 300 * east_m)
        engine.add_place(name, *spot, name, category, opening_hours=hours, tags=tags)
    return engine


def ask(engine, text, user="ann", **more):
    return engine.discover(user, text=text, now=NOON, **{"near": CAFE} | more)


def ids(engine, text, **more):
    return [x.id for x in engine.search_places(text, **{"near": CAFE} | more)]


def test_words_become_filters_in_any_language(town):
    expected = {
        "pizza": "Luna",  # Sole is shut on Wednesdays
        "cheap pizza open now": "Luna",
        "pizza on friday at 8pm": "Sole",
        "step-free pizza or sushi": "Kyo",
        "vegan lunch": "Kyo",
        "dinner, no pizza": "Hard Rock Cafe, Kyo",
        "restaurant but not Hard Rock": "Kyo, Luna",
        "indoors with kids": "Athenaeum",
        "Museen": "Athenaeum",
        "pharmacie": "Remedy",
        "安いピザ": "Luna",
        "sushi a menos de 500 m": "",
        "cafe": "Heron",
        "Hard Rock Cafe": "Hard Rock Cafe",
        "athena": "Athenaeum",
    }
    found = {text: ", ".join(sorted(x.name for x in ask(town, text))) for text in expected}
    assert found == expected


def test_words_narrow_the_other_filters_of_every_list(town):
    asked = {"text": "step-free", "where": {"cuisine": "sushi"}, "near": CAFE, "at": NOON}
    lists = town.recommend("ann", **asked), town.similar("Hard Rock Cafe", **asked)
    assert [[x.name for x in each] for each in lists] == [["Kyo"]] * 2
    assert not ask(town, "sushi nearby", radius_km=0.5)


def test_the_reply_says_what_was_understood_and_which_wish_emptied_the_list(town):
    found = ask(town, "Cheap sushi")
    assert [(x.words, x.meaning) for x in found.understood] == [
        ("Cheap", "cheap"),
        ("sushi", "sushi"),
    ]
    blamed = {
        "cheap sushi": "sushi",
        "pizza with wifi": "wifi",
        "rooftop pizza": "rooftop",
        "sushi open now": "open now",
        "museum within 1 km": "within 1 km",
    }
    assert {text: ask(town, text).emptied_by.words for text in blamed} == blamed
    assert ask(town, "sushi").emptied_by is None
    assert ask(town, "sushi", offset=5).emptied_by is None
    assert ask(town, "sushi", among=[]).emptied_by is None


def test_the_reply_says_when_no_place_has_a_wishs_tag(town):
    assert "No place has the tag wifi" in ask(town, "pizza with wifi").emptied_by.note
    assert ask(town, "expensive pizza").emptied_by.note is None
    town.add_place("den", *CAFE, "Den", "Apartment", tags={"wifi": "yes"})
    assert ask(town, "pizza with wifi").emptied_by.note  # a private place's tags tell nothing


def test_loose_words_and_slips_leave_the_list_and_are_shown(town):
    expected = {
        "i could murder a pizza": (["not used: murder", "pizza"], ["Luna"]),
        "cosy pizza": (["not used: cosy", "pizza"], ["Luna"]),
        "vegeterian resturant": (["vegetarian", "restaurant"], ["Kyo"]),
        "a restaurant like kyo": (["restaurant", "named kyo"], ["Kyo"]),
        "pizza zzyx": (["pizza", "named zzyx"], []),
        "a pizza at Zzyx": (["pizza", "named Zzyx"], []),
        "a nut-free pizza": (["named nut-free", "pizza"], []),
        "where is the zzyx": (["named zzyx"], []),
    }
    for text, (meanings, names) in expected.items():
        found = ask(town, text)
        assert ([x.meaning for x in found.understood], [x.name for x in found]) == (meanings, names)
    assert not ask(town, "i could murder a pizza", offset=1)
    assert not ask(town, "a restaurant like kyo", offset=1)  # the second page loosens nothing


def test_a_place_with_just_that_name_comes_before_those_that_mention_it(engine):
    engine.add_place("garage", *CAFE, "Garage at Stockmann", "car_repair")
    engine.add_place("store", *moved(CAFE, 600), "Stockmann", "department_store")
    found = ask(engine, "stockmann")
    assert [(x.place_id, x.boosted) for x in found] == [("store", False), ("garage", False)]


def test_near_a_landmark_in_words_uses_only_public_places(town):
    town.add_place("green", *moved(CAFE, 5000), "Orchard Park", "park")
    town.add_place("flat", *moved(CAFE, 5000), "Rookery", "Apartment")
    for text in "sushi near orchard park", "sushi près de Orchard Park":
        found = ask(town, text)
        assert found.understood[1].meaning == "near Orchard Park"
        assert found[0].distance_m == pytest.approx(4400, abs=20)
    town.withdraw_place("green")
    for name in "Rookery", "Orchard Park", "Zzyx":
        blamed = ask(town, f"sushi near {name}").emptied_by
        assert (blamed.words, blamed.near) == (f"near {name}", None)


def test_near_a_town_that_has_places(engine):
    engine.add_place("texan", 33.66, -95.55, "Dot's", "cafe")
    assert ask(engine, "cafe", near="paris")[0].distance_m < 1000
    engine.add_place("french", 48.853, 2.349, "Flore", "cafe")
    for found in ask(engine, "cafe", near="Paris"), ask(engine, "café à Paris"):
        assert (found[0].place_id, found[0].distance_m < 1000) == ("french", True)
    engine.add_place("flat", 60.17, 24.94, "Flat", "Apartment")
    engine.add_place("diner", 47.275, -122.764, "Diner", "cafe")  # in Home, Washington
    for name in "Helsinki", "home":
        with pytest.raises(nextstop.NotFoundError):
            ask(engine, "cafe", near=name)


def test_near_an_area_in_words(town, tmp_path):
    town.add_place("Zen", *moved(OFFICE, 200), "Zen", "Sushi Restaurant")
    town.import_file(write_csv(tmp_path / "ann.csv", commuter(14)), user="ann")
    for text in "sushi near work", "Sushi beim Büro", "会社の近くの寿司":
        assert [x.name for x in ask(town, text, radius_km=1)] == ["Zen"]
    with pytest.raises(nextstop.InputError, match="none of the user's areas"):
        ask(town, "sushi near work", user="bob")


def test_a_private_place_shows_in_no_strangers_words_or_typos(town):
    def seen_by_bob():
        answer = town.recommend("bob", text="Herons", near=CAFE)
        return list(answer), answer.emptied_by, ids(town, "herons", user="bob")

    before = seen_by_bob()
    town.add_place("nest", *CAFE, "Herons", "cafe", private=True)
    town.add_visit("ann", "nest", when(0))
    assert seen_by_bob() == before
    assert (before[2], ids(town, "herons", user="ann")) == (["Heron"], ["nest"])


def test_search_puts_whole_words_and_categories_before_parts_of_words(engine):
    names = {"Zanzibar": "hotel", "Barber Joe": "hairdresser", "Tipsy": "bar", "Bar Sol": "cafe"}
    bring(engine, *(place(x, x, 300 * i, names[x]) for i, x in enumerate(names)))
    assert ids(engine, "bar") == ["Tipsy", "Bar Sol", "Barber Joe", "Zanzibar"]
    assert ids(engine, "bar", n=2, offset=1) == ["Bar Sol", "Barber Joe"]


def test_search_puts_a_famous_place_before_a_nearer_namesake_but_not_a_nearer_cafe(engine):
    engine.add_place("kiosk", *moved(CAFE, 100), "Louvre Kiosk", "cafe")
    engine.add_place("museum", *moved(CAFE, 4000), "Musée du Louvre", "museum", tags={"fame": 7})
    engine.add_place("grand", *moved(CAFE, 900), "Grand", "cafe", tags={"fame": 5})
    assert ids(engine, "louvre") == ids(engine, "louvre", near=None) == ["museum", "kiosk"]
    assert ids(engine, "cafe") == ["kiosk", "grand"]


def test_search_finds_tags_and_forgives_how_people_type(town, tmp_path):
    names = "Burger King", "Marks & Spencer", "Müller", "Lunar", "WholeFoods"
    bring(town, *(place(x, x, -300 * i, "kiosk") for i, x in enumerate(names, 1)))
    bring_map(town, tmp_path, amenity="place_of_worship", name="Dom", religion="christian")
    town.correct_place("Heron", tags={"brand": "Fazer"})
    expected = {
        "sushi": ["Kyo"],
        "寿司": ["Kyo"],
        "fazer": ["Heron"],
        "churches": ["node/1"],
        "burgerking": ["Burger King"],
        "whole foods": ["WholeFoods"],
        "marks and spencer": ["Marks & Spencer"],
        "mueller": ["Müller"],
        "athenaem": ["Athenaeum"],
        "remdey": ["Remedy"],
        "lunar": ["Lunar"],  # and not Luna, which is one letter away
        "kyu": [],  # too short for a typo
    }
    assert {text: ids(town, text) for text in expected} == expected
    assert ids(town, "lunar", kinds=["food"]) == []


def test_among_many_matches_the_nearest_and_the_famous_are_still_first(engine):
    spots = [moved(CAFE, 70 * (i % 40), 100 * (i // 40)) for i in range(1600)]
    rows = [
        {"id": str(i), "name": f"Inn {i}", "lat": x[0], "lon": x[1]} for i, x in enumerate(spots)
    ]
    bring(engine, *rows[::-1])
    engine.correct_place("1599", tags={"fame": 8})
    assert ids(engine, "inn", n=5) == ["1599", "0", "1", "40", "41"]
