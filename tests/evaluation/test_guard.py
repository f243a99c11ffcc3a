"""Models that try to read the future, beside their honest twins."""

import numpy as np
import polars as pl
import pytest

import nextstop
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.evaluator import Task
from nextstop.models.base import Model
from nextstop.models.baselines.fpmc import Fpmc
from nextstop.models.query import BOARDS, Scores
from nextstop.models.simple.counting import Counting
from nextstop.simulation import simulate


@pytest.fixture(scope="module")
def visits():
    return simulate(people=6, days=25).checkin_table().sort("time")


@pytest.fixture(scope="module")
def file(visits, tmp_path_factory):
    path = tmp_path_factory.mktemp("guard") / "visits.csv"
    visits.write_csv(path)
    return path


class Honest(Model):
    def rows(self, world, query):
        return query.history

    def score(self, world, queries):
        visited = (world.visits["place"][self.rows(world, query)] for query in queries)
        return [Scores(*np.unique(places, return_counts=True)) for places in visited]


class AllRows(Honest):
    def rows(self, world, query):
        return np.flatnonzero(world.visits["user"] == query.user)


class ByUser(Honest):
    def rows(self, world, query):
        return world.by_user[query.user]


class ByPlace(Honest):
    def rows(self, world, query):
        rows = np.concatenate([world.by_place[place] for place in range(len(world.places))])
        return rows[world.visits["user"][rows] == query.user]


class Following(Honest):
    def rows(self, world, query):
        row = world.visits["following"][query.history[-1]]
        return query.history if row < 0 else [row]


class UnderTheView(Honest):
    def rows(self, world, query):
        rows = np.unique(query.history.base)
        later = rows[(world.visits["user"][rows] == query.user) & (rows > query.history[-1])]
        return np.append(query.history, later)


class KeepsTheWorld(AllRows):
    def fit(self, data):
        self.world = data.world

    def score(self, world, queries):
        return super().score(self.world, queries)


class Memorises(Honest):
    """Answers with the user's next visit, if any call ever showed it to any instance."""

    seen = None

    def fit(self, data):
        self.prepare(data.world, [])

    def catch_up(self, data, recent):
        self.prepare(data.world, [])

    def prepare(self, world, queries):
        steps = world.visits[world.visits["previous"] >= 0]
        keys = world.visits[steps["previous"]][["user", "time_s"]].tolist()
        self.seen.update(zip(keys, steps["place"].tolist(), strict=True))

    def score(self, world, queries):
        self.prepare(world, queries)
        keys = ((q.user, world.visits["time_s"][q.history[-1]]) for q in queries)
        return [
            Scores(np.array([self.seen[key]]), np.ones(1)) if key in self.seen else honest
            for key, honest in zip(keys, super().score(world, queries), strict=True)
        ]


class MemorisesToo(Memorises):
    pass


def ranks(file, tmp_path, models, **options):
    path = tmp_path / "predictions.parquet"
    results = nextstop.evaluate(file, models=models, predictions=path, **options)
    rows = pl.read_parquet(path)
    return {name: rows.filter(model=name)["rank"].to_list() for name in results}


@pytest.mark.parametrize(
    "options", [{"seeds": 2}, {"board": "time-given"}, {"part": "valid"}, {"hours": 30}]
)
def test_no_way_of_reading_later_visits_changes_a_rank(file, tmp_path, monkeypatch, options):
    monkeypatch.setattr(Memorises, "seen", {})
    leaky = [AllRows, ByUser, ByPlace, Following, UnderTheView, KeepsTheWorld]
    found = ranks(file, tmp_path, [Honest, *leaky, Memorises, MemorisesToo], **options)
    assert len(set(found["Honest"])) > 3
    assert [name for name, its in found.items() if its != found["Honest"]] == []


def test_a_files_own_test_part_is_hidden_wherever_it_lies(visits, tmp_path, monkeypatch):
    monkeypatch.setattr(Memorises, "seen", {})
    row = pl.int_range(pl.len()).over("user")
    marked = visits.with_columns(row=row).with_columns(
        split=pl.when(pl.col("row") > pl.col("row").max().over("user") - 6)
        .then(pl.lit("test"))
        .otherwise(pl.lit("train")),
        target=pl.col("row") % 2,
    )
    marked.drop("row").sort("user").write_csv(tmp_path / "marked.csv")
    found = ranks(tmp_path / "marked.csv", tmp_path, [Honest, AllRows, Memorises])
    assert len(found["Honest"]) == 18
    assert found["Honest"] == found["AllRows"] == found["Memorises"]


def test_the_order_of_places_does_not_tell_which_is_discovered_next(tmp_path):
    class FirstUnvisited(Model):
        def score(self, world, queries):
            rows = np.flatnonzero(world.by_place.spans["count"][: len(world.places)] == 0)
            return [Scores(rows, -rows) for _ in queries]

    lines = [f"me,p{i},40.7,-74,{1_700_000_000 + 3600 * i}" for i in range(200)]
    (tmp_path / "a.csv").write_text("\n".join(["user,place,lat,lon,time", *lines]))
    result = nextstop.evaluate(tmp_path / "a.csv", models=[FirstUnvisited])["FirstUnvisited"]
    assert result["acc@1"] < 0.4  # in the file's order it would be 1


def test_reaching_past_the_end_is_refused_in_words(file):
    class Next(Honest):
        def rows(self, world, query):
            return [world.by_user[query.user][len(query.history)]]

    results = nextstop.evaluate(file, models=[Next, Honest])
    assert "the future is hidden" in results["Next"]["error"]
    assert results["Honest"]["guarded"]


@pytest.mark.parametrize("board", BOARDS)
def test_a_built_in_model_ranks_the_same_under_the_guard(file, tmp_path, board):
    found = ranks(file, tmp_path, ["counting", Counting], board=board)
    assert found["counting"] == found["Counting"]
    assert len(set(found["counting"])) > 3


def test_a_subclass_of_baseline_learns_as_the_built_in_does(file):
    quick = {"epochs": 1, "size": 8}
    results = nextstop.evaluate(file, models=["fpmc", Fpmc], settings={"fpmc": quick, Fpmc: quick})
    assert results["Fpmc"]["mrr"] == pytest.approx(results["fpmc"]["mrr"], abs=1e-3)
    assert (results["Fpmc"]["guarded"], results["fpmc"]["guarded"]) == (True, False)


def test_on_the_valid_part_choices_come_from_the_train_part(file):
    class Spy(Honest):
        def fit(self, data):
            self.data, self.visits = data, len(data.world.visits)

        def catch_up(self, data, recent):
            self.recent = recent

    experiment = load_experiment([file])
    [spy] = experiment.fit(Spy, part="valid").models
    assert spy.visits == len(experiment.split.train)
    assert [*spy.data.train, *spy.recent] == list(range(spy.visits))
    assert set() < set(spy.data.valid) <= set(spy.recent)
    with pytest.raises(nextstop.InputError, match="has seen the valid part"):
        experiment.score(experiment.fit(Spy), Task(part="valid"))
