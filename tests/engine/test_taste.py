"""What a person's visits, feedback and showings do to their lists. The town is simulated."""

from datetime import timedelta

import pytest

import nextstop
from tests.support.catalogues import exported
from tests.support.lives import CAFE, HOME, commuter, moved, when, write_csv
from tests.support.restaurants import NOON, build, ids, lunch, sorts


@pytest.fixture
def town(engine):
    return build(engine)


def test_a_favourite_cuisine_is_found_beyond_the_nearest_places_and_the_list_stays_varied(town):
    build(town, each=60)
    for i in range(6):
        town.add_place(
            f"pho{i}",
            *moved(CAFE, 700, 90 * i),
            f"Pho {i}",
            "restaurant",
            tags={"cuisine": "vietnamese"},
        )
    assert not sorts(lunch(town))["pho"]
    for day in range(12):
        town.add_visit("ann", f"pho{day % 3}", when(day, 12))
    found = lunch(town)
    assert sorts(found[:3])["pho"] and len(sorts(found)) >= 5
    for item in found:
        about_taste = [x for x in item.reasons if "like" in x.lower()]
        is_pho = item.place_id.startswith("pho")
        assert about_taste == ["Vietnamese, like 3 places that you have been to"] * is_pho
        assert 1 <= len(item.reasons) <= 2


def test_a_label_and_a_tag_are_one_taste(town):
    for i in range(3):
        town.add_place(f"own{i}", *moved(CAFE, 0, 900 + 99 * i), f"Own {i}", "Greek Restaurant")
        town.add_visit("ann", f"own{i}", when(i, 12))
    assert sorts(lunch(town, 2))["greek"]


@pytest.mark.parametrize(("kind", "value"), [("dislike", None), ("rating", 1)])
def test_dislikes_count_for_the_cuisine_and_for_the_kind_only_as_they_mount(town, kind, value):
    def food(items):
        return sum(x.kind == "food" for x in items)

    before = lunch(town)
    for name in "ramen0", "tapas0", "kebab0", "cafe0", "cafe1", "cafe2":
        town.add_feedback("ann", name, kind, value)
    after = lunch(town)
    assert sum(sorts(after)[x] for x in ("ramen", "tapas", "kebab")) <= 1
    assert sum(sorts(after)[x] for x in ("thai", "greek", "pizza")) >= 4 and sorts(after)["cafe"]
    for i in range(12):
        town.add_place(f"inn{i}", *moved(CAFE, 3000, 99 * i), f"Inn {i}", "restaurant")
        town.add_feedback("ann", f"inn{i}", kind, value)
    assert food(lunch(town)) < min(food(before), food(after))
    assert "ramen0" not in ids(town.recommend("ann", 200, near=CAFE))


def test_a_like_is_a_reason_only_for_what_shares_its_cuisine(town):
    town.add_feedback("ann", "thai0", "like")
    town.add_feedback("ann", "greek0", "rating", 5)
    said = {(x.place_id[:-1], why) for x in lunch(town, 70) for why in x.reasons if "Like" in why}
    assert said == {
        ("thai", "Like Thai 0, which you liked"),
        ("greek", "Like Greek 0, which you rated 5"),
    }
    assert "greek0" not in ids(lunch(town, 70))  # she has been there


def test_a_vague_category_is_no_taste(town):
    for i in range(8):
        town.add_place(f"thing{i}", *moved(CAFE, 40 * i), f"Thing {i}", "tourism")
    before = lunch(town, 70, exclude=[f"thing{i}" for i in range(5)])
    for i in range(5):
        town.add_feedback("ann", f"thing{i}", "dislike")
    assert ids(lunch(town, 70)) == ids(before)


@pytest.mark.both_databases
def test_a_rating_replaces_the_last_and_the_later_of_two_opinions_counts(town, tmp_path):
    def is_listed():
        return "pub0" in ids(town.recommend("ann", 200, near=CAFE))

    def said(engine=town):
        return [(x.kind, x.value) for x in engine.feedback("ann")]

    town.add_feedback("ann", "pub0", "save", time=when(1))
    town.add_feedback("ann", "pub0", "rating", 2, when(3))
    town.add_feedback("ann", "pub0", "rating", 5, when(2))  # which arrives late
    assert said() == [("rating", 2), ("save", None)] and not is_listed()
    town.add_feedback("ann", "pub0", "dislike", time=when(4))
    for _ in range(2):
        town.add_feedback("ann", "pub0", "rating", 4.5)
    assert said() == [("rating", 4.5), ("save", None)] and is_listed()
    with nextstop.open(tmp_path / "other") as other:
        other.import_file(exported(town, "ann", tmp_path / "ann.geojson"))
        assert said(other) == said()
    town.remove_feedback("ann", "pub0")
    assert said() == []
    for wrong in ("rating", None), ("rating", 6), ("rating", True), ("rating", "5"), ("like", 5):
        with pytest.raises(nextstop.InputError) as refusal:
            town.add_feedback("ann", "pub0", *wrong)
        assert refusal.value.field == "value"


def test_places_that_are_passed_over_sink_for_a_while_but_never_between_two_pages(town):
    first = ids(lunch(town, 5))
    for day in range(27, 31):
        whole = ids(lunch(town, 20, when(day, 12)))
        for place in first * 2:
            town.add_feedback("ann", place, "shown", time=when(day, 12))
        later = when(day, 12) + timedelta(minutes=5)
        assert ids(lunch(town, 10, later)) + ids(lunch(town, 10, later, offset=10)) == whole
        assert day > 28 or whole[:5] == first
    assert {x.value for x in town.feedback("ann", "shown")} == {4} and not town.feedback("ann")
    assert not set(first) & set(ids(lunch(town, now=when(31, 12))))
    assert ids(lunch(town, 5, when(52, 12))) == first


def test_a_saved_place_comes_back_when_the_user_is_near_and_it_is_open(town):
    town.add_place("shop", *moved(CAFE, 1200), "Shoes", "Shoe Store", opening_hours="10:00-18:00")
    town.add_feedback("ann", "shop", "save", time=when(0))
    for day in range(25, 30):
        town.add_feedback("ann", "shop", "shown", time=when(day, 12))
    (best,) = lunch(town, 1)
    assert (best.place_id, best.reasons[0]) == ("shop", "You saved this place")
    assert "shop" not in ids(lunch(town, 99, when(30, 19)))
    assert "shop" not in ids(town.discover("ann", near=moved(CAFE, -500), now=NOON))


def test_a_place_at_a_regular_stop_is_no_discovery_and_arrivals_vary_by_day(engine, tmp_path):
    build(engine, HOME)
    for name, east_m in ("left", -15), ("right", 15), ("other", 300):
        engine.add_place(name, *moved(CAFE, east_m), name, "Museum")
    outings = [(CAFE, when(day, 19), when(day, 20)) for day in range(0, 28, 7)]
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(28, outings=outings)), user="ann")
    assert ids(lunch(engine, kinds=["culture"])) == ["other"]
    arrivals = [x for x in engine.forecast("ann", 3, now=when(28, 12)) if x.area_name == "Home"]
    days = {x.time.date(): ids(x.places) for x in arrivals}
    assert len(days) >= 3 and len({x for own in days.values() for x in own}) == 3 * len(days)


def test_similar_places_share_a_tag_or_a_category_and_are_not_padded(town):
    town.add_place("hut", *moved(CAFE, 2000), "Hut", "Pizza Place")
    town.add_place("bar", *moved(CAFE, 9), "Bar", "Wine Bar", tags={"cuisine": "pizza"})
    assert sorts(found := town.similar("pizza0", 30)) == {"pizza": 7, "hut": 1}
    assert {x.reasons[0] for x in found} == {
        f"The same sort of place: {x}" for x in ("Pizza", "Pizza Place")
    }
    assert sorts(town.similar("hut", 30)) == {"pizza": 8}
    assert list(sorts(town.similar("pub0", 30)).items()) == [("pub", 7), ("bar", 1)]
    for user in "abc":
        assert town.similar("pizza0", across_kinds=True) == []
        town.add_visit(user, "pizza0", when(1)), town.add_visit(user, "pub3", when(2))
    (also,) = town.similar("pizza0", across_kinds=True)
    assert (also.place_id, also.reasons[0]) == ("pub3", "At least 3 people have been to both")
