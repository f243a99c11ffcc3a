"""The model in use changes only for one that is no worse."""

from datetime import UTC, datetime, timedelta

import pytest
from fastapi.testclient import TestClient

from nextstop.engine.models import training
from nextstop.server.tasks.subprocesses import Subprocesses
from tests.support.api import Api, items
from tests.support.serving import wait_for
from tests.support.stores import add_pairs

pytestmark = pytest.mark.only_on("sqlite")


@pytest.fixture
def api(engine, town_file):
    """Trained, and with enough new visits since for a retraining to be due."""
    engine.import_file(town_file)
    count, place = engine.train("popular").visits // 5, engine.recommend("ada")[0].place_id
    start = datetime.now(UTC) - timedelta(hours=count)  # after the town's own visits
    add_pairs(engine, "new", [(place, start + timedelta(hours=i)) for i in range(count)])
    return Api(engine, retrain_every_s=0.01)


def retrain_until(api, outcome):
    """Whether the model was replaced. Requests must succeed all along."""
    before = (api.engine.home / "models/current").read_text()

    def is_over():
        assert len(items(api.ada.post("/v1/users/ada/recommendations"))) == 10
        return api.counted("retrains", outcome=outcome)

    with TestClient(api.app):
        wait_for(is_over)
        assert is_over() == 1  # and the same data is not tried again
    runs = api.engine._context.monitoring.report().training_runs
    assert [(x.outcome, x.asked_for) for x in runs] == [
        (outcome, "popular"),
        ("replaced", "popular"),
    ]
    return (api.engine.home / "models/current").read_text() != before


def test_a_good_model_is_swapped_in_from_another_process(api):
    assert retrain_until(api, "replaced")
    status = api.engine.status()
    assert (status["model"], status["training"]["visits"]) == ("popular", status["visits"])


def test_a_worse_model_is_not_kept(api, quick_workers, monkeypatch):
    current = api.engine._context.model_store.current().model
    monkeypatch.setattr(training, "validation_mrr", lambda model, *_: 0.5 + (model is current) / 9)
    assert not retrain_until(api, "not_better")


def test_a_failed_training_changes_nothing(api, monkeypatch):
    monkeypatch.setattr(Subprocesses, "run", lambda *_: -9)  # as when it runs out of memory
    assert not retrain_until(api, "failed")


def test_a_model_trained_meanwhile_is_not_overwritten(api, monkeypatch):
    def someone_trains(*_):
        api.engine.train("counting")
        return False

    monkeypatch.setattr(training, "_is_worse", someone_trains)
    assert api.engine.retrain() is None
    assert api.engine.status()["model"] == "counting"
