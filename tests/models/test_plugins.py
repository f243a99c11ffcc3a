"""The examples in the docs: as classes, as files, and installed as another package would be."""

import json
import re
import sys
import tomllib
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import nextstop
from nextstop.cli import app
from nextstop.models.base import Model, TrainingData
from nextstop.models.fusion import signals, training
from nextstop.models.fusion.query_batch import query_batch_of
from nextstop.models.registry import available, create
from nextstop.models.simple.counting import Counting
from nextstop.models.storage import model_files
from tests.support.worlds import DAY, MONDAY, place, query, world_of

PAGE = (Path(__file__).parents[2] / "docs/extend/your-own-model.md").read_text()


def example(holding):
    return next(x for x in re.findall(r"```\w*\n(.*?)```", PAGE, re.S) if holding in x)


@pytest.fixture(autouse=True)
def in_a_folder_with_the_example(tmp_path, monkeypatch):
    (tmp_path / "next_to.py").write_text(example("class NextTo("))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [path for path in sys.path if path not in ("", ".")])
    yield
    sys.modules.pop("next_to", None)


@pytest.fixture
def installed(tmp_path, monkeypatch):
    project = example("[project]")
    [(group, points)] = tomllib.loads(project)["project"]["entry-points"].items()
    points |= {"counting": "next_to:NextTo", "missing": "next_to:Nothing"}
    (info := tmp_path / "next_to-0.1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: next-to\nVersion: 0.1\n")
    lines = [f"[{group}]", *(f"{name} = {path}" for name, path in points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)


def test_it_is_evaluated_with_its_settings(installed, town_file):
    results = nextstop.evaluate(town_file, models=["next-to", "popular"])
    assert results["next-to"]["mrr"] > results["popular"]["mrr"]
    narrow = nextstop.evaluate(town_file, models=["next-to"], settings={"next-to": {"keep": 1}})
    assert narrow["next-to"]["acc@20"] == narrow["next-to"]["acc@1"] < results["next-to"]["acc@20"]


def test_it_is_trained_stored_and_served(installed, engine, town_file, tmp_path):
    engine.import_file(town_file)
    assert engine.train("next-to").model == "next-to"
    user = town_file.read_text().splitlines()[1].split(",")[0]
    with nextstop.open(tmp_path / "home") as other:
        scores = [item.score for item in other.recommend(user, n=5)]
    assert len(scores) == 5
    assert scores[0] >= 1 and scores[0] == int(scores[0])  # a count of moves


def test_a_built_in_name_stays_and_a_broken_entry_is_named(installed):
    assert available()["counting"] == "nextstop.models.simple.counting:Counting"
    with pytest.raises(nextstop.ModelError, match="'missing' cannot be loaded"):
        create("missing")


@pytest.mark.parametrize("name", ["next_to:NextTo", "./next_to.py:NextTo"])
def test_the_command_takes_a_class_with_no_packaging(name, town_file, tmp_path, capsys):
    def run(*more):
        words = ["evaluate", str(town_file), "--model", name, "--config", "settings.toml", *more]
        assert not app([*words, "--checkpoints", "kept", "--json"], standalone_mode=False)
        return json.loads(capsys.readouterr().out)[name]

    (tmp_path / "settings.toml").write_text(f'["{name}"]\nkeep = 1\n')
    first = run("--predictions", "p.parquet")
    assert first["settings"] == {"keep": 1}
    assert pl.read_parquet("p.parquet")["model"].unique().to_list() == [name]
    resumed = run()
    assert (resumed["train_s"], resumed["mrr"]) == (first["train_s"], first["mrr"])
    assert run("--part", "valid")["train_s"] != first["train_s"]  # that fit has seen the targets
    assert run("--set", f"{name}.keep=9")["mrr"] > first["mrr"]
    (tmp_path / "next_to.py").write_text(example("class NextTo(") + "# edited\n")
    assert run()["train_s"] != first["train_s"]


def test_a_class_from_a_notebook_is_never_resumed_from_older_code(town_file, tmp_path, caplog):
    def run(code):
        exec(code, cell := {"__name__": "__main__"})
        kind, page = cell["NextTo"], tmp_path / "r.html"
        return nextstop.evaluate(
            town_file, models=[kind], settings={kind: {"keep": 2}}, report=page
        )

    first = run(code := example("class NextTo("))["NextTo"]
    assert first["settings"] == {"keep": 2}
    assert run(code.replace("argsort(-counts)", "argsort(counts)"))["NextTo"]["mrr"] < first["mrr"]
    assert "NextTo gets no checkpoint" in caplog.text
    assert "The future was hidden from NextTo" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        (["nowhere:Mine"], "No module named 'nowhere'"),
        (["nowhere.py:Mine"], "No such file"),
        (["next_to.py:Nothing"], "has no class Nothing"),
        (["next_to.py:NextToConfig"], "not a subclass"),
        (["next_to.py:"], "as module:Class"),
        (["faulty.py:Mine"], r"NameError.*faulty.py, line 2"),
        ([dict], "dict is not a subclass"),
        ([Model], "must define score"),
        ([Counting()], "not an instance"),
        ([Counting, type("Counting", (Counting,), {})], "Two different models"),
    ],
)
def test_a_wrong_class_is_refused_before_any_file_is_read(models, cause, tmp_path):
    (tmp_path / "faulty.py").write_text("x = 1\nmisspelt\n")
    with pytest.raises(nextstop.NextstopError, match=cause):
        nextstop.evaluate("never-read.csv", models=models)


def test_neither_train_nor_a_stored_name_imports_a_class(engine, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(nextstop.ModelError, match="needs a registered name"):
        engine.train("next_to:NextTo")
    model_files.save(model_files.Trained("next_to:NextTo", Counting(), {}), tmp_path / "model")
    with pytest.raises(nextstop.ModelError, match="needs a registered name"):
        model_files.load(tmp_path / "model")
    assert "next_to" not in sys.modules


def test_the_added_signal_reaches_the_network_and_stored_models_notice(monkeypatch):
    monkeypatch.setattr(training, "MIN_STEPS", 1)
    code = example("class WeekdayFusion").partition("results =")[
        0
    ]  # tests/test_docs.py runs it all
    exec(code, page := {"__name__": "__main__"})
    model = create(page["WeekdayFusion"], {"examples": 100, "epochs": 1})

    days = {"a": [0, 7, 14], "b": [1, 7.5], "c": [2, 3]}
    visits = [("me", id, MONDAY + int(day * DAY)) for id, its in days.items() for day in its]
    world = world_of([place(id) for id in days], visits)
    found = signals.compute(
        query_batch_of(world, [query(world, "me", MONDAY + 21 * DAY)]), model.groups
    )
    a, b, c = found.levels[np.argsort(found.candidates.items["place"]), -1]
    assert a > b > c == 0  # three Mondays, one, and none

    model.fit(TrainingData(world, world.in_time_order()[:5], world.in_time_order()[5:]))
    assert len(model.weights["mean"]) == len(signals.names_of(create("fusion").groups)) + 1
    create(page["WeekdayFusion"]).restore(model.state())
    with pytest.raises(nextstop.ModelError, match="trained on other signals"):
        create("fusion").restore(model.state())
