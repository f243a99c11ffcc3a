import time
from collections import Counter
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from nextstop.engine.monitoring import live_scoring
from nextstop.engine.monitoring.figures import share
from nextstop.formats import RawFix
from tests.support.lives import CAFE, diary, moved, track, when, write_csv
from tests.support.stores import add_pairs, add_readings

SCORED = "sampled_visits/scored"


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    monkeypatch.setattr(live_scoring, "MAX_CPU_S", 1e9)


@pytest.fixture
def cafes(engine):
    for i in range(3):
        engine.add_place(f"c{i}", *moved(CAFE, 300 * i), f"Cafe {i}", "Cafe")
    return engine


def outcomes(counts):
    return {x.split("/")[1]: n for x, n in counts.items() if x.startswith("sampled_visits")}


@pytest.mark.only_on("sqlite")
def test_a_late_shuffled_batch_gets_the_hits_of_answers_given_in_time(engine):
    places = [f"p{i}" for i in range(14)]
    for i, place in enumerate(places):
        engine.add_place(place, *moved(CAFE, 200 * i), place, "Cafe")
    rows = [(f"u{k % 4}", places[(k * k + k // 5) % 14], when(k / 5, 1)) for k in range(120)]
    rows = [x for x in rows if x[1] not in places[2:4] or x[2] >= when(16, 1)]  # new later
    engine.import_frame(pl.DataFrame(rows[:-40], ["user", "place", "time"], orient="row"))
    scoring, expected = engine._context.monitoring.live_scoring(), Counter({SCORED: 40})
    previous = {user: moment for user, _, moment in rows[:-40]}
    for user, place, moment in rows[-40:]:
        for name, now in ("in_use", moment), ("in_use_earlier", previous[user]):
            answer = [x.place_id for x in engine.recommend(user, now=now)]
            expected.update(f"live_hits/{name}/{k}" for k in (1, 5, 10) if place in answer[:k])
        if place not in {x.place_id for x in engine.visits(user)}:
            answer = [x.place_id for x in engine.discover(user, now=moment)]
            expected.update(f"guide_hits/in_use/{k}" for k in (1, 5, 10) if place in answer[:k])
            expected["guide_visits/scored"] += 1
        engine.add_visit(user, place, moment)
        previous[user] = moment
    in_time = scoring.round()
    assert {
        x: n for x, n in in_time.items() if "counting" not in x and "most_visitors" not in x
    } == expected
    guide = engine.monitoring().total.guide_hit_rates[-1].in_use.value
    assert guide == expected["guide_hits/in_use/10"] / expected["guide_visits/scored"] > 0
    assert 0 < expected["live_hits/in_use/5"] < expected["live_hits/in_use/10"]

    for user in previous:
        engine.forget(user)
    engine.import_frame(pl.DataFrame(rows[:-40], ["user", "place", "time"], orient="row"))
    for user in [*previous] * 2:
        add_pairs(engine, user, [x[1:] for x in reversed(rows[-40:]) if x[0] == user])
    assert scoring.round() == in_time


@pytest.mark.both_databases
def test_each_visit_is_scored_once_and_none_that_the_model_has_learnt(cafes, monkeypatch):
    cafes.add_visit("ada", "c0", when(0))
    scoring = cafes._context.monitoring.live_scoring()
    for user, place, day in ("ada", "c0", 1), ("ada", "c0", 1), ("ada", "c1", 5), ("bob", "c0", 1):
        cafes.add_visit(user, place, when(day))
    restarted = cafes._context.monitoring.live_scoring()
    counts = scoring.round()
    assert outcomes(counts) == {"scored": 2, "first": 1}
    assert [counts[f"live_hits/counting/{k}"] for k in (1, 5)] == [1, 2]

    cafes.add_visit("ada", "c1", when(5))
    assert not scoring.round() and not restarted.round()
    cafes.add_visit("ada", "c2", when(6))
    assert outcomes(restarted.round()) == {"scored": 1} and not scoring.round()

    cafes.add_visit("ada", "c0", when(7))
    cafes.add_visit("bob", "c0", datetime.now(UTC) + timedelta(days=1))
    cafes.train("popular")
    cafes.add_visit("ada", "c0", when(3))
    assert outcomes(scoring.round()) == {"learnt": 2, "future": 1}
    in_an_hour = time.time() + 3600
    monkeypatch.setattr(time, "time", lambda: in_an_hour)
    cafes.add_visit("ada", "c0", datetime.fromtimestamp(in_an_hour, UTC))
    cafes.add_visit("eve", "c0", when(1))
    cafes.forget("eve")
    assert outcomes(scoring.round()) == {"scored": 1}
    total = cafes._context.monitoring.report().total
    assert (total.scored, total.unscored) == (1, {"first": 1, "learnt": 2, "future": 1})
    assert total.replaced_scored == 3  # by the built-in model, which earns `popular` nothing
    assert total.replaced_hit_rates[0].counting.value == 1 / 3

    monkeypatch.setattr(live_scoring, "MAX_SAMPLE", 3)
    add_pairs(cafes, "cy", [("c0", when(day)) for day in range(9)])
    monkeypatch.setattr(live_scoring, "MAX_CPU_S", -1)
    assert [sum(outcomes(scoring.round()).values()) for _ in range(4)] == [1, 1, 1, 0]


@pytest.mark.only_on("sqlite")
def test_a_stay_is_scored_once_however_often_it_is_derived(engine, tmp_path):
    def send(fixes):
        raw = [RawFix("", int(t.timestamp() * 1000), lat, lon, 10) for t, lat, lon in fixes]
        add_readings(engine, "ada", raw)
        engine.mine()

    fixes = track(diary([(CAFE, when(day, 9), when(day, 10)) for day in range(5)], 0, 5))
    scoring = engine._context.monitoring.live_scoring()
    engine.import_file(
        write_csv(tmp_path / "a.csv", [x for x in fixes if x[0] < when(3)]), user="ada"
    )
    assert len(engine.visits("ada")) == 7 and not scoring.round()

    send(x for x in fixes if when(3) <= x[0] < when(3, 9.6))
    engine.add_place("cafe", *CAFE, "Corner Cafe", "Cafe")  # before the stay has been scored
    assert [x.place_id for x in engine.visits("ada")[1::2]] == ["cafe"] * 4
    counts = scoring.round()
    assert (counts[SCORED], counts["live_hits/counting/1"]) == (1, 1)

    send(x for x in fixes if when(3) <= x[0] < when(3, 10))
    engine.add_place("bar", *moved(CAFE, 60), "Bar")
    engine.correct_visit("ada", engine.visits("ada")[-1].id, "bar")
    engine.mine(rebuild=True)
    assert not scoring.round()
    send(x for x in fixes if when(3, 10) <= x[0])
    assert outcomes(scoring.round()) == {"scored": 3} and len(engine.visits("ada")) == 11


def test_the_interval_is_wilsons():
    assert list(vars(share(81, 263)).values()) == pytest.approx([0.308, 0.2553, 0.3662], abs=1e-4)
    assert (share(0, 20).low, share(0, 20).high) == pytest.approx((0, 0.1611), abs=1e-4)
