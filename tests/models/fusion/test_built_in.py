"""The weights that ship, on a simulated town that they never saw."""

import numpy as np
import pytest

from nextstop.core.places.kinds import KINDS
from nextstop.engine.models.research import load_experiment
from nextstop.models.fusion import built_in
from nextstop.models.fusion.model import BuiltIn
from nextstop.models.metrics import validation_mrr
from nextstop.models.query import queries_before
from nextstop.models.simple.counting import Counting
from nextstop.models.storage import model_files
from nextstop.models.storage.model_files import Trained
from tests.support.lives import HOME, commuter, moved, when, write_csv


@pytest.fixture(scope="module")
def town(town_file):
    return load_experiment([town_file])


def test_they_beat_counting_with_no_training(town):
    mrr = [
        validation_mrr(m, town.world, town.split.test, "time-given")
        for m in (BuiltIn(), Counting())
    ]
    assert mrr[0] > 1.1 * mrr[1]


def test_their_only_table_is_of_kinds():
    weights = built_in.weights()
    assert len(weights["categories.weight"]) == len(KINDS) + 1
    assert max(max(array.shape) for array in weights.values()) < 128


def test_training_starts_from_them_and_outlasts_saving_and_erasure(town, tmp_path):
    def scores(model):
        asked = queries_before(town.world, town.split.test[:5], "time-given")
        return np.concatenate([each.values for each in model.score(town.world, asked)])

    settings = {"pretrained": True, "examples": 100, "learning_rate": 1e-9}
    (model,) = town.fit("fusion", settings).models
    model.mixes = BuiltIn().mixes
    model.keep_only(town.world)
    model_files.save(Trained("fusion", model, {}), tmp_path / "model")
    loaded = model_files.load(tmp_path / "model").model
    np.testing.assert_allclose(scores(loaded), scores(BuiltIn()), atol=1e-4)
    # Evaluation must not start from weights that may have seen its data.
    (fresh,) = town.fit("fusion", {"examples": 100, "learning_rate": 1e-9}).models
    assert not np.allclose(fresh.weights["first.bias"], built_in.weights()["first.bias"])


def test_on_a_trip_what_is_near_comes_first_or_the_answer_says_that_nothing_is(engine, tmp_path):
    engine.import_file(write_csv(tmp_path / "gps.csv", commuter(14)), user="ann")
    away, asked = moved(HOME, 900_000), {"now": when(14, 12)}
    assert engine.status()["model"] == "built-in"
    assert engine.recommend("ann", near=away, **asked)[0].reasons[0].startswith("No place")
    later = engine.recommend("ann", near=away, at=when(21, 9), **asked)
    assert not later[0].reasons[0].startswith("No place")
    engine.add_place("there", *moved(away, 5000), name="There")
    first, *rest = engine.recommend("ann", near=away, **asked)
    assert (first.name, len(rest)) == ("There", 2) and first.score > rest[0].score
