"""A tuned guide in the engine: when it is made, what it outlasts, and what puts it aside."""

import sys
from datetime import UTC, datetime

import pytest

import nextstop
from nextstop.engine.models import training
from nextstop.models.discovery import network, tuning
from nextstop.models.storage import model_files
from tests.support.explorers import import_town, of_odd_habits

NOW = datetime(2024, 10, 1, tzinfo=UTC)
QUICK = {"examples": 200, "epochs": 1}


@pytest.fixture
def town(engine, monkeypatch):
    monkeypatch.setattr(tuning, "QUESTIONS", 200)
    monkeypatch.setattr(tuning, "MIN_PEOPLE", 20)
    import_town(engine, *of_odd_habits(users=30))
    return engine


def lists(engine):
    return [[(x.place_id, x.score) for x in engine.discover(f"u{k}", now=NOW)] for k in range(2)]


def reopened(engine):
    with nextstop.open(engine.home) as other:
        return lists(other)


def test_train_tunes_it_in_one_swap_with_the_model(town, monkeypatch):
    def fail(*_):
        raise KeyboardInterrupt

    usual = lists(town)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(model_files, "write_synced", fail)
        town.train(settings=QUICK)
    assert lists(town) == usual and town.status()["training"] is None
    assert "Discover is tuned" in town.train(settings=QUICK).summary
    assert usual != (tuned := lists(town)) == reopened(town)
    town.train("counting")
    assert lists(town) == tuned


def test_it_names_nobody_and_outlasts_an_erasure_and_a_backup(town, tmp_path):
    town.train("guide")
    stored = town._context.model_store.files()
    assert b"u29" not in stored["model.json"] and b"guide:" in stored["weights.safetensors"]
    town.forget("u29")
    assert town._context.model_store.files() == stored
    town.backup(tmp_path / "backup")
    nextstop.restore(tmp_path / "backup", tmp_path / "restored")
    with nextstop.open(tmp_path / "restored") as restored:
        assert lists(restored) == lists(town)


def test_retraining_tunes_it_even_if_the_model_is_no_better(town, monkeypatch):
    town.train("counting", seed=3)
    usual = lists(town)
    monkeypatch.setattr(training, "_is_worse", lambda *_: True)
    assert town.retrain() is None
    assert lists(town) != usual and town.status()["training"]["seed"] == 3
    monkeypatch.setattr(tuning, "MIN_PEOPLE", 99)  # as when most users have left
    town.retrain()
    assert lists(town) == usual


def test_tuning_can_be_turned_off_and_stays_off(town):
    usual = lists(town)
    town.train("guide")
    assert lists(town) != usual
    town.train("guide", settings={"tune": False})
    town.train("counting")
    town.retrain()
    assert lists(town) == usual


@pytest.mark.parametrize("how", ["train", "retrain"])
def test_it_needs_no_pytorch(town, monkeypatch, how):
    usual = lists(town)
    monkeypatch.setitem(sys.modules, "torch", None)
    report = getattr(town, how)()
    assert report.model == "guide" and "nextstop[train]" in report.summary
    assert lists(town) != usual and town.status()["model"] == "built-in"


def test_weights_that_were_tuned_for_other_signals_are_put_aside(town, monkeypatch):
    usual = lists(town)
    town.train("guide")
    monkeypatch.setattr(network, "edition", lambda: "the next release's")
    assert reopened(town) == usual
