"""Other people count only as a crowd: three or more, each once, as of a daily boundary."""

import pickle
import time
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import nextstop
from nextstop.core.crowd import boundary_before
from nextstop.engine import dispatch
from nextstop.models.base import Model
from nextstop.models.query import Scores
from nextstop.models.storage.model_files import Trained
from nextstop.operations.caller import Caller
from nextstop.operations.table import OPERATIONS
from tests.support.catalogues import bring, place, visit
from tests.support.lives import CAFE, HOUR, moved, when
from tests.support.stores import add_pairs
from tests.support.times import ALWAYS

SHOPS = [f"s{i}" for i in range(8)]
LATER = when(60)
QUICK = {"fusion": {"examples": 500, "epochs": 1}, "fpmc": {"epochs": 1}}


@pytest.fixture
def town(engine):
    """Five people have been to the first five shops, and Bob to two of them."""
    for i, shop in enumerate(SHOPS):
        engine.add_place(shop, *moved(CAFE, 70 * i), name=shop, category="Cafe")
    rows = [(f"u{k % 5}", SHOPS[k // 5 % 5], when(k / 5, 12)) for k in range(150)]
    rows += [("bob", SHOPS[k % 2], when(k, 13)) for k in range(20)]
    engine.import_frame(pl.DataFrame(rows, ["user", "place", "time"], orient="row"))
    return engine


def answers(engine, now=LATER):
    asked = [("bob", {}), ("new", {}), ("new", {"near": CAFE}), ("bob", {"only": "new"})]
    return [engine.recommend(user, 20, now=now, **more) for user, more in asked]


def use(engine, name, monkeypatch):
    monkeypatch.setattr(
        "nextstop.engine.models.training.DEFAULT_MODEL", ""
    )  # kept even if it loses
    engine.train(name, settings=QUICK.get(name))


@pytest.mark.parametrize(
    "model",
    [
        "built-in",
        "counting",
        "popular",
        "nearby-popular",
        "item-cf",
        "periodic-cf",
        "fusion",
        "fpmc",
    ],
)
def test_no_model_tells_of_two_people_or_of_a_moment(town, model, monkeypatch):
    use(town, model, monkeypatch)
    before = answers(town)
    for k in range(40):
        town.add_visit(f"u{k % 2}", "s6", when(k, 12.5))
    assert answers(town) == before
    town.add_visit("u2", "s6", when(45, 12))
    assert (
        answers(town, when(45, 12) + timedelta(seconds=1))[1:3] == answers(town, when(45, 11))[1:3]
    )
    assert answers(town) != before


def test_a_person_counts_once_however_often_they_come(town):
    before = answers(town)
    for k in range(200):
        town.add_visit("u0", "s4", when(35, k))
    assert answers(town) == before


def test_the_asker_is_not_one_of_the_three(town):
    for user in "u0", "u1", "bob":
        town.add_visit(user, "s6", when(40))
    world = town._context.snapshot()
    crowd, place = world.crowd(2**32), [world.places.ids.find("s6")]
    counts = [
        crowd.others(world.users.find(x), pl.Series(place).to_numpy(), 2**32) for x in ("bob", "u2")
    ]
    assert [count.tolist() for count in counts] == [[0], [3]]


class Remembers(Model):
    """Ranks by everyone's visits, as a careless model of one's own might."""

    def score(self, world, queries):
        counts = world.by_place.spans["count"][: len(world.places)]
        return [Scores(counts.nonzero()[0], counts[counts > 0] * 1.0)] * len(queries)


def test_a_model_that_reads_everyone_cannot_lift_one_persons_place(town, monkeypatch):
    monkeypatch.setattr(town._context, "model", Remembers)
    before = answers(town)
    for k in range(99):
        town.add_visit("u0", "s7", when(k / 3, 3))
    assert answers(town) == before


def test_what_a_users_own_token_changes_waits_for_the_boundary(town, monkeypatch):
    before = answers(town)
    add_pairs(town, "u0", [("s6", when(1))], by="u0")
    for user in "u1", "u2":
        town.import_frame(
            pl.DataFrame({"place": ["s6"], "time": when(2)}), user=user, confined=True
        )
    town.as_user("u3").delete_history(ALWAYS[0], when(50))
    with nextstop.open(town.home) as restarted:
        assert answers(town) == answers(restarted) == before
    assert "s6" in [item.place_id for item in town.recommend("u0", only="known")]
    tomorrow_s = boundary_before(int(time.time())) + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow_s)
    reasons = {item.place_id: item.reasons[0] for item in answers(town)[2]}
    assert (reasons["s6"], reasons["s3"]) == ("3 people have been here", "4 people have been here")
    town.mine()
    with town._context.database.read() as connection:
        assert not connection.exec_driver_sql("SELECT * FROM held_visits").all()


def test_asking_about_tomorrow_shows_nothing_of_today(town):
    later = datetime.now(UTC) + 48 * HOUR
    before = answers(town, later)
    for user in "u0", "u1", "u2":
        town.add_visit(user, "s6", datetime.now(UTC))
    assert answers(town, later) == before


def test_a_hidden_area_does_not_count(town):
    for user in "u0", "u1", "u2":
        for day in 1, 2:
            town.add_place("far", *moved(CAFE, 0, 900))
            town.add_visit(user, "far", when(day))

    def reason():
        return next(x.reasons[0] for x in answers(town)[2] if x.place_id == "far")

    assert reason() == "3 people have been here"
    town.edit_area("u0", town.areas("u0")[-1].id, hidden=True)
    assert "people" not in reason()


def test_erasure_reaches_memory_without_a_reload(town):
    town.add_place(
        "flat", *moved(CAFE, 0, 500), name="ERASED-FLAT", category="ERASED-KIND", private=True
    )
    town.add_visit("u0", "flat", when(3))
    with nextstop.open(town.home) as other:
        answers(other)
        with other._context.world() as world:
            town.forget("u0")
        assert answers(other)[2][0].reasons[0] == "5 people have been here"
        with other._context.world() as same, nextstop.open(town.home) as fresh:
            assert same is world
            assert b"ERASED" not in pickle.dumps(world) and "u0" not in world.users
            for own, wanted in zip(answers(other), answers(fresh), strict=True):
                assert [x.name for x in own] == [x.name for x in wanted]
                # The hour at which a place began to count is only put right by the next boundary.
                assert [x.score for x in own] == pytest.approx([x.score for x in wanted], abs=0.01)


@pytest.mark.parametrize("again", ["train", "retrain"])
def test_a_model_of_older_signals_gives_way_and_its_settings_are_kept(town, monkeypatch, again):
    use(town, "fusion", monkeypatch)
    trained = town._context.model_store.current()
    facts, arrays = trained.model.state()
    facts["signals"] = ["all_visits", *facts["signals"]]  # as version 0.2 had
    trained.model.state = lambda: (facts, arrays)
    town._context.model_store.put(Trained("fusion", trained.model, trained.report))
    monkeypatch.setattr("nextstop.engine.models.training._is_worse", lambda *_: False)
    with nextstop.open(town.home) as upgraded:
        status = upgraded.status()
        assert status["model"] == "built-in" and upgraded.recommend("bob")
        assert "other signals" in status["model_problem"]
        report = getattr(upgraded, again)()
        assert (report.model, report.settings) == ("fusion", QUICK["fusion"])
        assert upgraded.status()["model_problem"] is None


def test_only_a_users_own_routes_wait_for_the_boundary(engine, tmp_path):
    def people():
        found = [ask("zoe", near=CAFE)[0] for ask in (engine.recommend, engine.discover)]
        return [x for each in found for x in each.reasons if "people have been" in x]

    bring(engine, place("heron"), place("otter", "Otter", 900))
    token = engine._context.access.issue("operator")[0]

    def over_http(name, **arguments):
        dispatch.perform(
            engine._context, Caller("operator", token=token), OPERATIONS[name], arguments
        )

    for user in "ann", "ben":
        engine.add_visit(user, "heron", when(0, 12))
    over_http("add_visits", user="cat", visits=[{"place_id": "heron", "time": when(1, 12)}])
    assert people() == []
    engine.add_visit("cat", "heron", when(2, 12))
    assert people() != []
    engine.delete_visit("cat", engine.visits("cat")[-1].id)
    assert people() == []  # and what was waiting still waits
    log = bring(engine, visit("cat", place("heron"), 3), visit("ann", place("heron"), 3))
    assert people() != []
    engine.undo_import(log.id)
    assert people() == []
    over_http(
        "add_visits_of_many", visits=[{"user": "cat", "place_id": "heron", "time": when(4, 12)}]
    )
    assert people() != []
    engine.delete_history("cat", when(4), when(5))
    assert people() == []
