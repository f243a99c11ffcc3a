"""Scenarios, and experiments with them. The town and the responses are simulated."""

import numpy as np
import pytest

import nextstop
from nextstop.engine.guide.comparison import compare, totals_of
from tests.support.lives import CAFE, when
from tests.support.restaurants import NOON, build, ids, lunch, sorts


@pytest.fixture
def town(engine):
    return build(engine)


def test_a_scenario_narrows_every_list_and_changes_from_the_next_answer(town, database_url):
    town.set_scenario("front", kinds=["cafe", "nightlife"], exclude=["pub1"])
    for ask in town.discover, town.recommend:
        found = ask("ann", 99, near=CAFE, scenario="front", kinds=["nightlife", "food"])
        assert sorts(found) == {"pub": 7}
    with nextstop.open(town.home, database_url=database_url) as other:
        other.set_scenario("front", boost=[{"among": ["thai3"], "times": 1e5}], radius_km=5)
    assert ids(lunch(town, 1, scenario="front")) == ["thai3"] != ids(lunch(town, 1))
    assert town.discover(None, scenario="front")
    town.set_scenario("default", categories=["pub"])
    assert sorts(lunch(town)) == {"pub": 8} and not town.similar("thai0")
    town.remove_scenario("front")
    with pytest.raises(nextstop.NotFoundError, match="no scenario"):
        lunch(town, scenario="front")
    with pytest.raises(nextstop.InputError, match="Did you mean 'cuisine'"):
        town.set_scenario("default", where={"cusine": "thai"})
    assert town.scenarios() == [nextstop.Scenario("default", {"categories": ["pub"]})]


def test_an_experiment_splits_users_for_good_and_reports_their_responses(town, monkeypatch):
    monkeypatch.setattr("nextstop.engine.guide.comparison.MIN_USERS", 15)
    b = {"kinds": ["cafe"], "model": "counting"}
    assert "too early" in town.start_experiment("coffee", b, {"categories": ["pub"]}).verdict
    sides = {"a": [], "b": []}
    for user in map(str, range(50)):
        found = town.discover(user, 4, near=CAFE, now=NOON)
        assert town.recommend(user, 1, near=CAFE)[0].kind == found[0].kind
        sides[side := "b" if found.model == "counting" else "a"].append(user)
        cited = {"request_id": found.request_id, "time": NOON}
        events = [{"place_id": x.place_id, "kind": "shown", **cited} for x in found]
        clicks = [events[0] | {"kind": "click"}, events[0] | {"kind": "view"}]
        clicks += [events[1] | {"kind": "save"}] * (side == "b")
        town.add_events(user, events + clicks)
        town.add_visit(user, found[3].place_id, when(31 if side == "b" else 40))
    stopped = town.stop_experiment("coffee")
    assert (stopped.a.users, stopped.b.shown) == (len(sides["a"]), 4 * len(sides["b"]))
    assert (stopped.a.click_rate.value, stopped.b.click_rate.value) == (0.25, 0.5)
    assert (stopped.a.hit_rate.value, stopped.b.hit_rate.value, stopped.winner) == (0, 0.25, "b")
    rates = {x.model: x.click_rate.value for x in town.click_rates()}
    assert rates == {"guide": 0.25, "counting": 0.5}
    town.forget("0")
    assert town.experiments() == [stopped] == [town.stop_experiment("coffee")]
    assert town.discover(sides["b"][-1], near=CAFE).model == "guide"


def test_a_scenario_has_one_experiment_at_a_time_and_a_name_is_used_once(town):
    town.set_scenario("front")
    for _ in range(2):
        town.start_experiment("x", {"radius_km": 1}, scenario="front")
    refused = {
        "Stop it first": lambda: town.start_experiment("y", {}, scenario="front"),
        "Take a new name": lambda: town.start_experiment("x", {}, scenario="front"),
        "Stop its experiment": lambda: town.remove_scenario("front"),
        "model must be": lambda: town.start_experiment("z", {"model": "janicp"}),
    }
    for message, call in refused.items():
        with pytest.raises(nextstop.InputError, match=message):
            call()
    assert len(town.experiments()) == 1


def test_equal_variants_seldom_have_a_winner_however_often_one_looks():
    rng = np.random.default_rng(0)

    def winners(gain):
        sides = [
            np.column_stack([np.full(2000, 20), *rng.binomial(20, rng.beta(2, 18, (2, 2000)) * x)])
            for x in (1, 1 + gain)
        ]
        looks = range(100, 2001, 100)
        return {compare(*(totals_of(x[:users]) for x in sides)).winner for users in looks} - {None}

    assert sum(bool(winners(0)) for _ in range(60)) <= 3
    assert all(winners(0.2) == {"b"} for _ in range(10))
