"""Another package's model in the place of the built-in guide."""

from datetime import UTC, datetime

import numpy as np
import pytest

import nextstop
from nextstop.models import registry
from nextstop.models.base import Model
from nextstop.models.discovery.guide import Guide
from nextstop.models.query import Scores
from nextstop.models.serving.filters import Filters
from tests.models.test_plugins import example
from tests.support.worlds import DAY, MONDAY, named, place, query, world_of

NOW, HERE = datetime(2024, 6, 1, 12, tzinfo=UTC), (64.1, -21.9)


class Northmost(Model):
    """It offers every place, whoever's it is, and remembers the users that it was fitted on."""

    discovers = reads_only_crowd = True

    def fit(self, data):
        self.users = list(data.world.users.names)

    def score(self, world, queries):
        lat = world.places.table["lat"]
        return [Scores(np.arange(len(lat)), lat * 1e9) for _ in queries]

    def keep_only(self, world):
        self.users = [user for user in self.users if user in world.users]

    def state(self):
        return {"users": self.users}, {"unit": np.ones(1)}

    def restore(self, state):
        self.users = state[0]["users"]
        assert list(state[1]) == ["unit"]


@pytest.fixture
def town(engine, monkeypatch, tmp_path):
    monkeypatch.setitem(registry.MODELS, "north", f"{__name__}:Northmost")
    rows = ["user,place,category,lat,lon,time"] + [
        f"{user},p{i},Pub,{64.1 + i / 1000},-21.9,2024-05-{i + 1:02}T20:00:00Z"
        for user, count in {"ann": 1, "bob": 3, "cat": 3, "dan": 3, "ERASED": 8}.items()
        for i in range(count)
    ]
    (tmp_path / "town.csv").write_text("\n".join(rows))
    engine.import_file(tmp_path / "town.csv", public_places=True)
    return engine


def ids(engine, **options):
    return [x.place_id for x in engine.discover("ann", now=NOW, **options)]


def test_the_guide_and_the_model_are_replaced_apart(town):
    usual = ids(town)
    town.train("north")
    assert ids(town) == [f"p{i}" for i in range(7, 0, -1)] != usual
    assert (town.status()["model"], town.status()["training"]) == ("built-in", None)
    town.train("counting", seed=3)
    assert town.retrain().seed == 3
    assert ids(town)[0] == "p7" and ids(town, exclude=["p7"])[0] == "p6"
    town.train("guide")
    assert ids(town) == usual and town.status()["model"] == "counting"


def test_it_is_backed_up_and_forgets_an_erased_user(town, tmp_path):
    def stored(home):
        return b"".join(x.read_bytes() for x in (home / "models").rglob("model.json"))

    town.train("north")
    assert b"ERASED" in stored(town.home)
    town.forget("ERASED")
    assert b"ERASED" not in stored(town.home)
    town.backup(tmp_path / "backup")
    nextstop.restore(tmp_path / "backup", tmp_path / "restored")
    with nextstop.open(tmp_path / "restored") as restored:
        assert ids(restored)[0] == "p7"


@pytest.mark.parametrize("fault", ["restore", "score"])
def test_the_built_in_guide_stands_in_for_one_that_fails(town, monkeypatch, caplog, fault):
    usual = ids(town), town.plan("ann", kinds=["nightlife"], now=NOW, near=HERE)
    town.train("counting")
    town.train("north")
    monkeypatch.setattr(Northmost, fault, lambda *_: 1 / 0)
    assert (ids(town), town.plan("ann", kinds=["nightlife"], now=NOW, near=HERE)) == usual
    assert town.status()["model"] == "counting" and "guide" in caplog.text


def listed(model, places, visits, length=100):
    world = world_of(places, [(user, id, MONDAY) for user, id in [("ann", "p0"), *visits]])
    guide = Guide(world, query(world, "ann", MONDAY + 9 * DAY), Filters(only="new"), model)
    return list(named(world, guide.best(length)))


def test_its_own_candidates_count_and_pass_the_filters():
    places = [place(f"p{i}", 10 * i, category="Pub") for i in range(2000)]
    places += [place("bank", 30_000, category="Bank"), place("flat", 31_000, 0, "Pub", True)]
    assert listed(Northmost(), places, [("bob", "flat")], 2) == ["p1999", "p1998"]


def test_it_cannot_tell_of_places_with_no_crowd_unless_it_reads_only_the_crowd():
    class Tattler(Model):
        discovers = True

        def score(self, world, queries):
            return [Scores(*np.unique(world.visits["place"], return_counts=True)) for _ in queries]

    places = [place(f"p{i}", 100 * i, category="Pub") for i in range(9)]
    others = [(user, "p8") for user in ("bob", "cat")]
    assert listed(Tattler(), places, others) == listed(None, places, [])
    Tattler.reads_only_crowd = True
    assert listed(Tattler(), places, others)[0] == "p8"


def test_it_is_evaluated_without_the_future(town_file):
    class Honest(Model):
        discovers = reads_only_crowd = True

        def fit(self, data):
            self.learnt_s = data.world.visits["time_s"].max()

        def score(self, world, queries):
            assert all(self.learnt_s <= x.now_s for x in queries)
            return [Scores(x.extra, np.isin(x.extra, self.went(world, x)) * 1) for x in queries]

        def went(self, world, query):
            return world.visits["place"][query.history]

    class Cheat(Honest):
        def went(self, world, query):
            return world.visits["place"][world.by_user[query.user]]

    exec(example("class Quiet("), page := {"__name__": "__main__"})
    results = nextstop.evaluate_discovery(town_file, models=[Honest, Cheat, page["Quiet"]])
    assert results["Cheat"] == results["Honest"] == results["discover"] != results["Quiet"]


def test_a_model_of_the_next_visit_is_refused_as_a_guide():
    with pytest.raises(nextstop.InputError, match="discovers = True"):
        nextstop.evaluate_discovery("never-read.csv", models=["counting"])
