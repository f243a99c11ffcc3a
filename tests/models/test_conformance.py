"""What every registered model must do."""

from dataclasses import replace

import numpy as np
import pytest

from nextstop.core.places.conditions import conditions_of
from nextstop.core.places.selection import Selector
from nextstop.evaluation.split import by_time
from nextstop.models.discovery.guide import Guide
from nextstop.models.metrics import replay
from nextstop.models.query import BOARDS, queries_before
from nextstop.models.registry import GUIDE, MODELS, create
from nextstop.models.serving.filters import Filters
from nextstop.models.serving.ranking import allowed_scores
from nextstop.models.storage import model_files
from tests.support.worlds import DAY, MONDAY, add, named, place, planted, query, top, world_of

PLACES, VISITS = planted()
LAST_S = VISITS[-1][2]
# Seven visits, since windows taken in step with the planted round would all be a few users'.
SMALL = {
    "epochs": 3,
    "learning_rate": 0.005,
    "batch_size": 64,
    "visits": 7,
    "size": 32,
    "negatives": 64,
}
IMPERSONAL = {"popular", "nearby-popular"}
HABITLESS = {*IMPERSONAL, GUIDE}  # they favour none of the user's own places


def fitted(name, world):
    model = create(name)
    if hasattr(model.config, "batch_size"):
        model = create(name, {k: v for k, v in SMALL.items() if hasattr(model.config, k)})
    model.fit(by_time(world).training_data(world, seed=0))
    return model


@pytest.fixture(scope="module", params=MODELS)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return fitted(name, world_of(PLACES, VISITS))


@pytest.fixture
def world():
    return world_of(PLACES, VISITS)


def answers(model, world, queries):
    return [named(world, scores) for scores in allowed_scores(model, world, queries, Filters())]


def assert_alike(left, right):
    assert len(left) > 0
    for one, other in zip(left, right, strict=True):
        assert one == pytest.approx(other, rel=1e-3, abs=1e-6)


def best(model, world, asked, count=10, **filters):
    return list(named(world, top(model, world, asked, Filters(**filters), count)))


def with_other_ending(kept):
    rng = np.random.default_rng(0)
    ending = [(user, f"p{rng.integers(40)}", time_s + 7) for user, _, time_s in VISITS[kept:]]
    return world_of(PLACES, VISITS[:kept] + ending)


@pytest.mark.parametrize("board", BOARDS)
def test_later_visits_change_no_earlier_answer(model, world, board):
    for row in (500, 1013, 1700):
        asked = queries_before(world, np.array([row]), board)
        expected = answers(model, world, asked)
        # The target itself is changed too, and then taken away.
        assert_alike(expected, answers(model, with_other_ending(row), asked))
        assert_alike(expected, answers(model, world_of(PLACES, VISITS[:row]), asked))


def test_training_is_seeded_and_blind_to_the_test_part(name, model, world):
    other = with_other_ending(int(by_time(world).test[0]))
    asked = queries_before(world, np.arange(900, 910), "time-given")
    assert_alike(answers(model, world, asked), answers(fitted(name, other), world, asked))


@pytest.mark.parametrize("board", BOARDS)
def test_batch_equals_single(model, world, board):
    asked = queries_before(world, np.arange(5, len(VISITS), 131), board)
    singly = [answers(model, world, [one])[0] for one in asked]
    assert_alike(answers(model, world, asked), singly)


def test_save_and_load(name, model, world, tmp_path):
    model_files.save(model_files.Trained(name, model, {}), tmp_path / "model")
    loaded = model_files.load(tmp_path / "model").model
    # Another process may number the same users and places differently.
    other = world_of(PLACES[::-1])
    other.put_users(world.users.names[::-1])
    add(other, VISITS)
    expected = answers(model, world, [query(world, "u3", LAST_S)])
    assert_alike(expected, answers(loaded, other, [query(other, "u3", LAST_S)]))


def test_unknown_user_with_visits(name, model, world):
    add(world, [("newcomer", "p39", LAST_S + day * DAY) for day in range(1, 6)])
    places = best(model, world, query(world, "newcomer", LAST_S + 5 * DAY))
    assert len(set(places)) == 10
    assert name in HABITLESS or "p39" in places[:3]


def test_unknown_place(name, model, world):
    world.put_places([place("opening", 50, 50, "novel")])
    novel = Selector.of(world.places).select(conditions_of(categories=["Novel"]))
    assert best(model, world, query(world, "u0", LAST_S), selection=novel) == ["opening"]
    add(world, [("u0", "opening", LAST_S + day * DAY) for day in range(1, 30)])
    places = best(model, world, query(world, "u0", LAST_S + 29 * DAY))
    assert name in HABITLESS or "opening" in places[:5]


def test_empty_history(model, world):
    nobody = query(world, "nobody", LAST_S)
    not_yet = query(world, "u0", MONDAY - DAY)
    located = query(world, "nobody", LAST_S, near=world.places.position(0))
    for asked in (nobody, not_yet, located):
        scores = top(model, world, asked, Filters(), 10)
        assert len(set(scores.places)) == 10
        assert np.isfinite(scores.values).all()


def test_no_stranger_sees_a_private_place(model, world):
    world.put_places([replace(PLACES[0], private=True)])
    assert "p0" in best(model, world, query(world, "u0", LAST_S), 100)
    for user in ("u1", "nobody"):
        asked = query(world, user, LAST_S, near=world.places.position(0))
        assert len(best(model, world, asked, 100)) == len(PLACES) - 1
        for filters in ({}, {"only": "new"}, {"among": [0, 1]}, {"radius_m": 50}):
            assert "p0" not in best(model, world, asked, 100, **filters)


def test_as_the_guides_ranker_it_shows_only_what_the_filters_allow(model, world):
    world.put_places([replace(x, category="Pub", private=x.id == "p0") for x in PLACES])
    filters = Filters(only="new", unwanted=[world.places.ids.find("p9")])
    guide = Guide(world, query(world, "u1", LAST_S), filters, model)
    left_out = {x.id for x in PLACES} - set(named(world, guide.best(100)))
    assert left_out == {"p0", "p9", "p3", "p4", "p5", "hub"}


def test_learns_a_planted_pattern(name, model, world):
    if name in IMPERSONAL:
        assert best(model, world, query(world, "u5", LAST_S))[0] == "hub"
    elif model.discovers:
        add(world, [("newcomer", "p0", LAST_S)])
        asked = query(world, "newcomer", LAST_S + DAY)
        assert best(model, world, asked, only="new")[0] == "hub"
    else:
        ranks = replay(model, world, by_time(world).test, "time-not-given").ranks
        assert np.mean(ranks <= 5) >= 0.9  # chance is 5 in 41


def test_catching_up_keeps_what_was_learnt(name, world):
    model, split = fitted(name, world), by_time(world)
    before = np.mean(replay(model, world, split.test, "time-not-given").ranks <= 5)
    model.catch_up(split.training_data(world, seed=0), split.valid)
    assert np.mean(replay(model, world, split.test, "time-not-given").ranks <= 5) >= before - 0.05
