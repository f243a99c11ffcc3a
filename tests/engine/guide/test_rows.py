"""Boosts, a visitor's lists, trending places and several rows at once. The town is simulated."""

import pytest

import nextstop
from tests.support.lives import CAFE, moved, when
from tests.support.restaurants import NOON, build, ids, lunch, sorts


@pytest.fixture
def town(engine):
    return build(engine)


def come(engine, place, people, day):
    engine.add_visits_of_many([{"user": x, "place_id": place, "time": when(day)} for x in people])


@pytest.mark.parametrize("row", ["discover", "recommend"])
def test_a_boost_lifts_a_place_from_far_down_but_past_no_filter(town, row):
    build(town, each=40)
    partner = {"tags": {"partner": "yes"}}
    town.add_place("far", *moved(CAFE, 4000), "Far", "restaurant", **partner)
    town.add_place("shut", *CAFE, "Shut", "restaurant", opening_hours="20:00-22:00", **partner)
    town.add_place("flat", *moved(CAFE, 9), "Flat", "restaurant", private=True, **partner)
    town.add_place("bad", *moved(CAFE, 19), "Bad", "restaurant", **partner)
    town.add_visit("ann", "pub0", when(1))
    town.add_feedback("ann", "bad", "dismiss")

    def ask(times=1e6, **more):
        boost = [{"where": {"partner": "yes"}, "times": times}]
        return getattr(town, row)("ann", near=CAFE, now=NOON, boost=boost, **more)

    assert ids(x for x in ask() if x.boosted) == ids(ask()[:1]) == ["far"]
    assert (ask()[0].probability or 0) < 0.1
    assert not any(x.boosted for x in (*ask(1), *ask(radius_km=2), *ask(kinds=["cafe"])))
    lowered = [{"kinds": ["food"], "times": 0.0001}]
    assert "food" not in {x.kind for x in lunch(town, boost=lowered)}


@pytest.mark.parametrize(
    "boost",
    [
        {"times": 2},
        {"kinds": ["food"]},
        {"kinds": ["food"], "times": 0},
        "partner",
        {"where": {"cusine": "thai"}, "times": 2},
        {"kinds": ["food"], "times": float("nan")},
    ],
)
def test_a_boost_that_cannot_be_meant_is_refused(town, boost):
    with pytest.raises(nextstop.InputError) as refusal:
        lunch(town, boost=[boost])
    assert refusal.value.field == "boost"


def test_a_visitor_is_served_from_what_they_have_seen_and_nothing_is_stored(town):
    revision = town._context.database.revision()
    for near in CAFE, None:
        found = town.discover(None, near=near, now=NOON, seen=["greek0", "greek1"])
        assert sorts(found[:1]) == {"greek": 1}
        assert not {"greek0", "greek1"} & set(ids(found))
    assert found[0].reasons[0].endswith("which you looked at")
    assert town.discover(None, near="pub0", text="cafe tomorrow")
    assert town._context.database.revision() == revision


def test_a_place_trends_with_three_other_newcomers_and_more_than_usual(town):
    come(town, "pub0", "abcd", 95)
    come(town, "pub1", "abc", 95)
    come(town, "pub2", "ab" * 9, 95)
    come(town, "pub3", "abcde", 95)
    come(town, "pub3", [f"regular{i}" for i in range(40)], 20)
    come(town, "pub4", "abcde", 70)
    found = town.trending(CAFE, now=when(100, 12))
    assert ids(found) == ["pub0", "pub1"] and found[0].reasons[0].startswith("4 people came")
    (own,) = town.trending(CAFE, now=when(100, 12), user="a")
    assert own.place_id == "pub0" and own.reasons[0].startswith("3 people came")
    assert not town.trending(CAFE, now=when(95)) and not town.trending(CAFE, now=when(111))
    assert not town.trending(moved(CAFE, 40_000), now=when(100, 12))
    boost = [{"among": ["pub1", "pub2"], "times": 9}]
    assert ids(town.trending(CAFE, now=when(100, 12), boost=boost)) == ["pub1", "pub0"]


def test_rows_have_no_place_twice_and_each_is_the_list_that_it_would_be_alone(town):
    for place in "pub0", "pub1":
        come(town, place, "abc", 25)
    wanted = [{"row": "trending", "n": 1}, {"row": "similar", "place_id": "pub5", "n": 3}]
    wanted.append({"row": "discover", "n": 60})
    for user in "ann", None:
        first, second, third = town.rows(user, wanted, near=CAFE, now=NOON, seen=["thai0"])
        taken = ids(first.items + second.items)
        alone = town.discover(user, 60, near=CAFE, now=NOON, seen=["thai0"], exclude=taken)
        assert (third.items, third.request_id) == (alone, alone.request_id)
        assert len({*taken, *ids(alone)}) == 63 and first.row == "trending"
    with pytest.raises(nextstop.InputError) as refusal:
        town.rows("ann", [{"row": "discover"}, {"row": "trending"}])
    assert refusal.value.field == "rows.1.near"
