"""Lists and reasons that a person would act on. The town is simulated."""

import pytest

from tests.support.lives import CAFE, moved, when
from tests.support.restaurants import build, ids


def add(engine, name, category, east_m, hours=None, **tags):
    at = moved(CAFE, east_m)
    engine.add_place(name, *at, name.title(), category, opening_hours=hours, tags=tags)


def at_hour(engine, hour, n=10, **more):
    return engine.discover("ann", n, near=CAFE, now=when(30, hour), **more)


@pytest.mark.parametrize("hours", [None, "10:00-23:00"])
def test_a_theatre_is_for_the_evening_whatever_its_box_office_says(engine, hours):
    add(build(engine), "globe", "Theatre", 50, hours, fame=3.5)
    assert "globe" not in ids(at_hour(engine, 12))
    first = at_hour(engine, 19)[0]
    assert first.place_id == "globe" and not any("Open" in x for x in first.reasons)
    assert ids(at_hour(engine, 12, text="theatre")) == ["globe"]


def test_a_saved_theatre_comes_first_only_in_the_evening(engine):
    add(build(engine), "globe", "Theatre", 900)
    engine.add_feedback("ann", "globe", "save")
    assert [ids(at_hour(engine, x))[0] == "globe" for x in (12, 19)] == [False, True]


def test_a_nightclub_begins_later_than_a_pub(engine):
    add(engine, "club", "Nightclub", 50), add(engine, "pub", "Pub", 150)
    assert [ids(at_hour(engine, x))[0] for x in (17, 23)] == ["pub", "club"]


def test_drinks_are_at_a_pub_and_not_at_a_nightclub(engine):
    add(engine, "club", "Nightclub", 50, fame=2), add(engine, "pub", "Pub", 150)
    plans = (engine.plan("ann", when(30, 23), [x], CAFE) for x in ("drinks", "nightlife"))
    assert [x[0].place.place_id for x in plans] == ["pub", "club"]


def test_a_list_of_sights_has_one_place_to_eat_at_mealtimes(engine):
    for i in range(20):
        add(engine, f"sight{i}", "Attraction", 30 * i, "24/7", fame=6.5)
    add(engine, "near", "Pizza Place", 200), add(engine, "further", "Pizza Place", 400)

    def food(hour):
        return [(x.place_id, x.reasons[0]) for x in at_hour(engine, hour) if x.kind == "food"]

    assert food(13) == [("near", "Somewhere for lunch")]
    assert food(20) == [("near", "Somewhere for dinner")]
    assert food(16) == []
    assert ids(at_hour(engine, 13, 3)) == ids(at_hour(engine, 13))[:3]
    engine.add_feedback("ann", "near", "dislike")
    assert food(13) == []


def test_fame_is_told_of_what_a_place_is(engine):
    add(engine, "green", "attraction", 50, fame=6, categories=["attraction", "park"])
    listed = ["place_of_worship", "cathedral", "attraction"]
    add(engine, "dome", "place_of_worship", 90, fame=6, categories=listed)
    add(build(engine), "tower", "attraction", 70, fame=6)
    assert {x.reasons[0] for x in at_hour(engine, 15, 3)} == {
        f"A well-known {x}" for x in ("park", "cathedral", "attraction")
    }


def test_a_partial_likeness_is_named(engine):
    add(build(engine), "koi", "restaurant", 900, cuisine=["sushi", "japanese"])
    add(engine, "grill", "restaurant", 50, cuisine="japanese")
    engine.add_feedback("ann", "koi", "like")
    (grill,) = (x for x in at_hour(engine, 12) if x.place_id == "grill")
    assert "Japanese, like Koi, which you liked" in grill.reasons


def test_a_park_that_is_an_attraction_is_like_parks_first(engine):
    add(engine, "green", "attraction", 0, categories=["attraction", "park"])
    add(engine, "bend", "attraction", 50), add(engine, "common", "park", 900)
    add(engine, "opera", "theatre", 500, categories=["theatre", "attraction"])
    add(engine, "pitch", "beach", 20)
    assert [(x.place_id, x.reasons[0].split(": ")[1]) for x in engine.similar("green")] == [
        ("common", "Park"),
        ("bend", "Attraction"),
        ("opera", "Attraction"),
    ]


def test_similar_places_are_not_filled_from_another_country(engine):
    add(engine, "first", "Casino", 0), add(engine, "abroad", "Casino", 900_000)
    assert ids(engine.similar("first")) == ["abroad"]
    add(engine, "second", "Casino", 500)
    assert ids(engine.similar("first")) == ["second"]
    assert ids(engine.similar("first", radius_km=2000)) == ["second", "abroad"]
