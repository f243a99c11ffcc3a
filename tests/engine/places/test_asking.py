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
        "romantic pizza": "romantic",
        "sushi open now": "open now",
        "museum within 1 km": "within 1 km",
    }
    assert {text: ask(town, text).emptied_by.words for text in blamed} == blamed
    assert ask(town, "sushi").emptied_by is None
    assert ask(town, "sushi", offset=5).emptied_by is None
    assert ask(town, "sushi", among=[]).emptied_by is None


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
