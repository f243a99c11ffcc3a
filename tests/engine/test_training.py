from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import nextstop
from nextstop.engine.models import training
from nextstop.engine.models.research import load_experiment
from nextstop.models.metrics import replay
from nextstop.models.storage.model_files import Trained
from nextstop.models.storage.model_store import ModelStore

QUICK = {"examples": 3000}


def test_the_default_beats_counting_and_is_live(engine, town_file):
    engine.import_file(town_file)
    report = engine.train(settings=QUICK | {"pretrained": False})
    assert report.model == engine.status()["model"] == "fusion"
    assert report.validation_mrr["fusion"] > report.validation_mrr["counting"]
    first = engine.recommend("ada")[0]
    engine.add_place("opening", first.lat, first.lon + 0.001, category="Never Seen")
    for day in range(6):
        engine.add_visit("newcomer", "opening", datetime.now(UTC) - timedelta(days=day))
    items = engine.recommend("newcomer")
    assert (items[0].place_id, len(items)) == ("opening", 10)
    assert 0 < sum(item.probability for item in items) < 1


@pytest.mark.parametrize(
    ("scores", "kept"),
    [((0.4, 0.4, 0.3), "built-in"), ((0.3, 0.4, 0.3), "fusion"), ((0.3, 0.3, 0.4), "counting")],
)
def test_the_best_on_held_out_visits_is_kept(engine, town_file, monkeypatch, scores, kept):
    engine.import_file(town_file)
    given = iter(scores)
    monkeypatch.setattr(training, "validation_mrr", lambda *_: next(given))
    monkeypatch.setattr(training, "MIN_TO_PREFER_COUNTING", 10)
    report = engine.train(settings={"examples": 100})
    assert report.model == engine.status()["model"] == kept
    assert "built-in {:.3f}, fusion {:.3f}, counting {:.3f}".format(*scores) in report.summary


@pytest.mark.parametrize("visits", [1, 20, 200])
def test_one_person_and_no_categories(engine, town_file, tmp_path, visits):
    table = pl.read_csv(town_file).filter(pl.col("user") == "ada").head(visits).drop("category")
    table.write_csv(tmp_path / "ada.csv")
    engine.import_file(tmp_path / "ada.csv")
    report = engine.train()
    assert f"Now using {report.model}" in report.summary
    assert ("fusion" in report.validation_mrr) == (visits == 200)
    assert len(engine.recommend("ada")) == min(10, table["place"].n_unique())


def test_a_replay_through_the_engine_gives_the_ranks_of_evaluation(tmp_path, town_file):
    experiment = load_experiment([town_file])
    world, targets = experiment.world, experiment.split.test[:60]
    model = experiment.fit("fusion", QUICK).models[0]
    expected = replay(model, world, targets, "time-given").ranks

    pl.read_csv(town_file).head(int(targets[0])).write_csv(tmp_path / "before.csv")
    with nextstop.open(tmp_path / "home") as engine:
        engine.import_file(tmp_path / "before.csv")
        for row in range(len(world.places)):
            spot = world.places[row]
            engine.add_place(spot.id, spot.lat, spot.lon, spot.name, spot.category)
        ModelStore(engine.home / "models").put(Trained("fusion", model, {}))
        for visit, rank in zip(world.visits[targets], expected, strict=True):
            user, place = world.users[visit["user"]], world.places.ids[visit["place"]]
            time = datetime.fromtimestamp(visit["time_s"], UTC)
            listed = [item.place_id for item in engine.recommend(user, 20, now=time, at=time)]
            assert (listed.index(place) + 1 if place in listed else 21) == min(rank, 21)
            engine.add_visit(user, place, time)
