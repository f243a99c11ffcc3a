import subprocess
import sys

import numpy as np
import pytest
import torch

from nextstop.core.places.conditions import conditions_of
from nextstop.core.places.selection import Selector
from nextstop.engine.models.research import load_experiment
from nextstop.evaluation.split import by_time
from nextstop.models.fusion import calibration, inference, signals, training
from nextstop.models.fusion.candidates import Sampling
from nextstop.models.fusion.model import BuiltIn
from nextstop.models.fusion.query_batch import query_batch_of
from nextstop.models.metrics import replay
from nextstop.models.query import queries_before
from nextstop.models.registry import create
from nextstop.models.routine_cache import RoutineCache
from nextstop.models.serving.filters import Filters
from nextstop.models.storage import model_files
from tests.support.worlds import DAY, HOUR, MONDAY, named, place, planted, query, top, world_of

GROUPS = create("fusion").groups


@pytest.fixture(scope="module")
def world():
    return world_of(*planted())


@pytest.fixture(scope="module")
def model(world):
    fusion = create("fusion")
    fusion.fit(by_time(world).training_data(world, seed=0))
    return fusion


def signals_of(world, asked):
    """Each candidate's signals, read back from their bytes."""
    found = signals.compute(query_batch_of(world, [asked]), GROUPS)
    values = signals.FLOOR * (2 ** ((found.levels + 0.5) / signals.LEVELS_PER_DOUBLING) - 1)
    return {
        world.places.ids[row]: dict(zip(signals.names_of(GROUPS), line, strict=True))
        for row, line in zip(found.candidates.items["place"], values, strict=True)
    }


def test_signals_on_a_worked_example():
    places = [place("home", private=True), place("gym", 2000), place("bar", 300)]
    places.append(place("their-home", 10, private=True))
    own = [(0, "home"), (18, "gym"), (21, "home"), (42, "gym"), (45, "home")]
    visits = [("me", spot, MONDAY + hour * HOUR) for hour, spot in own]
    visits += [(user, "bar", MONDAY + HOUR) for user in "xyz"]
    visits += [("x", "their-home", MONDAY + 2 * HOUR), ("w", "bar", MONDAY + 9 * DAY)]
    world = world_of(places, visits)
    found = signals_of(world, query(world, "me", MONDAY + 50 * HOUR, at_s=MONDAY + 66 * HOUR))
    assert set(found) == {"home", "gym", "bar"}
    expected = {
        ("gym", "visits"): 2,
        ("gym", "share"): 0.4,
        ("gym", "days_since_last"): 1,
        ("gym", "whole_days_since"): 1,
        ("gym", "from_last_place"): 2 / 2.5,
        ("gym", "at_this_minute"): 2 / 2.5,
        ("gym", "km_away"): 2,
        ("home", "from_last_place"): 0,
        ("bar", "visits"): 0,
        ("bar", "visitors"): 3.5,
    }
    actual = {(spot, name): found[spot][name] for spot, name in expected}
    assert actual == pytest.approx(expected, rel=0.12, abs=0.001)


def test_serving_computes_what_training_does(model, world):
    asked = queries_before(world, np.arange(100, 130), "later")
    found = signals.compute(query_batch_of(world, asked), GROUPS)
    codes = model.categories.codes(world.places.categories)
    with torch.no_grad():
        expected = training.resumed(model.weights)(found, codes)
    logits = inference.Scorer(model.weights).logits(found, codes)
    for served, trained in zip(logits, expected, strict=True):
        np.testing.assert_allclose(served, trained.cpu(), atol=1e-3)


def test_sampling_keeps_the_target_and_the_others_at_their_stated_chance(world):
    batch = query_batch_of(world, [query(world, "u0")] * 2000)
    everything = signals.compute(batch, []).candidates.bounds[-1]
    draws = np.random.default_rng(0).random(4099)
    sampling = Sampling(np.full(2000, 39, np.int32), np.zeros(2000, bool), draws)
    items = signals.compute(batch, [], sampling)
    is_target = items[0].items["place"] == 39
    assert is_target.sum() == 2000
    assert len(is_target) < everything / 2
    assert (1 / items[0].items["kept"][~is_target]).sum() == pytest.approx(
        everything - 2000, rel=0.05
    )


def test_it_learns_the_order_of_a_round_and_the_hour(model, world):
    assert np.mean(replay(model, world, by_time(world).test, "time-not-given").ranks == 1) == 1
    tomorrow = MONDAY + 40 * DAY
    asked = query(world, "u0", tomorrow, at_s=tomorrow + 8 * HOUR)
    assert named(world, top(model, world, asked, Filters(), 1)) == {"p0": pytest.approx(1, abs=0.1)}


def test_filters_change_no_probability_and_leave_room_for_none(model):
    places, visits = planted()
    far = [place(f"far{i}", 50_000 + 100 * i, category="far") for i in range(300)]
    world = world_of(places + far, visits)
    asked = query(world, "u0")
    plain = named(world, model.score(world, [asked])[0])
    assert "far299" not in plain
    wide = named(
        world,
        model.score(
            world,
            [
                asked._replace(
                    extra=Selector.of(world.places).select(conditions_of(categories=["far"])).rows
                )
            ],
        )[0],
    )
    assert {spot: wide[spot] for spot in plain} == pytest.approx(plain, rel=1e-3)
    assert sum(plain.values()) <= sum(wide.values()) < 0.999


def test_calibration_finds_a_planted_temperature():
    rng = np.random.default_rng(0)
    examples, targets = [], []
    for logits in rng.normal(0, 3, (3000, 6)):
        odds = np.exp(logits / 2 + [0, 0, 0, 0, 0, 1])
        examples.append(calibration.terms_of(logits[:5], logits[5], None))
        targets.append(rng.choice([0, 1, 2, 3, 4, -1], p=odds / odds.sum()))
    assert calibration.fit_mix(examples, targets) == pytest.approx([0.5, 1, 0, 0], abs=0.1)


def test_with_janicp_it_saves_and_loads(tmp_path):
    world = world_of(*planted(users=3, days=15))
    model = create("fusion", {"janicp": True})
    model.fit(by_time(world).training_data(world, seed=0))
    alone = named(world, model.score(world, [query(world, "u1")])[0])
    model.mixes["later"] = np.array([0.0, 0, 1, 0])
    (opinion,) = model.janicp.score(world, [query(world, "u1")])
    mixed = named(world, model.score(world, [query(world, "u1")])[0])
    assert max(mixed, key=mixed.get) == world.places.ids[opinion.places[opinion.values.argmax()]]
    assert mixed != alone
    model_files.save(model_files.Trained("fusion", model, {}), tmp_path / "model")
    asked = [query(world, "u1")]
    loaded = model_files.load(tmp_path / "model").model.score(world, asked)[0]
    assert named(world, loaded) == pytest.approx(named(world, model.score(world, asked)[0]))


def test_loading_it_needs_no_pytorch(model, tmp_path):
    model_files.save(model_files.Trained("fusion", model, {}), tmp_path / "model")
    code = (
        "import pathlib, sys, nextstop.engine.engine;"
        "import nextstop.models.storage.model_files as folder;"
        "print(folder.load(pathlib.Path(sys.argv[1])).name, 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "model"]).split() == [
        b"fusion",
        b"False",
    ]


def test_the_routine_signal_marks_the_area_that_is_due():
    visits = [("me", "gym", MONDAY + (7 * week + 1) * DAY + 18 * HOUR) for week in range(16)]
    visits += [("me", "home", MONDAY + day * DAY + 7 * HOUR) for day in range(112)]
    world = world_of([place("home"), place("gym", 3000)], visits)

    def due_at_gym(day):
        asked = query(world, "me", MONDAY + 112 * DAY, at_s=MONDAY + day * DAY + 18 * HOUR)
        found = signals.compute(query_batch_of(world, [asked], RoutineCache()), ["routines"])
        return found.levels[found.candidates.items["place"] == 1, 0].item()

    assert due_at_gym(113) > 7 * signals.LEVELS_PER_DOUBLING
    assert due_at_gym(116) == 0


def test_the_best_few_are_the_top_of_the_whole_list_with_the_same_chances(town_file):
    world = load_experiment([town_file]).world
    model = BuiltIn()
    for asked in queries_before(world, world.in_time_order()[-100:], "later"):
        few, whole = model.best_few(world, asked), model.score(world, [asked])[0]
        chances = dict(zip(whole.places.tolist(), whole.values, strict=True))
        assert few.values == pytest.approx([chances[x] for x in few.places.tolist()], rel=1e-4)
        assert whole.values.sum() < 1
        best = whole.places[np.lexsort((whole.places, -whole.values))]
        assert few.places.tolist() == best[: calibration.FIRST_PAGE].tolist()


def test_a_batch_that_threads_share_has_the_answers_of_single_questions(town_file):
    world, model = load_experiment([town_file]).world, BuiltIn()
    queries = queries_before(world, world.in_time_order()[-100:], "later")
    together = [np.array(x[:2]).tolist() for x in model.best_few_of_each(world, queries)]
    assert together == [np.array(model.best_few(world, x)[:2]).tolist() for x in queries]
