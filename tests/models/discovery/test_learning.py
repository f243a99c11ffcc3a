"""The guide's network: the weights that ship, their trainer, and tuning on a town's own past."""

import numpy as np
import pytest

from nextstop.core.progress import silent
from nextstop.core.world import Personal
from nextstop.evaluation import first_visits
from nextstop.models.discovery import fitting, network, tuning
from nextstop.models.discovery.candidates import REACH_M, candidates
from nextstop.models.discovery.examples import examples_of, questions_at
from nextstop.models.discovery.guide import Guide, search_for
from nextstop.models.discovery.model import BuiltInGuide
from nextstop.models.discovery.signals import signals_of
from nextstop.models.query import NO_PLACES
from nextstop.models.serving.filters import Filters
from tests.support.explorers import explorers, of_odd_habits
from tests.support.worlds import DAY, MONDAY, add, named, place, query, world_of

LATE = MONDAY + 165 * DAY


@pytest.fixture(scope="module")
def town():
    return world_of(*explorers())


@pytest.fixture(scope="module")
def examples(town):
    return examples_of(town, questions_at(town, [LATE]), np.random.default_rng(0))


@pytest.fixture(scope="module")
def odd_town():
    world = world_of(*of_odd_habits())
    return world, tuned(world).weights


def tuned(world):
    return tuning.tune(world, network.built_in_weights(), LATE, np.random.default_rng(0), silent)


def recall(world, ranker, moments_s=(LATE,)):
    return first_visits.compare(world, {"": ranker}, list(moments_s))[""]["recall@10"]


def test_the_shipped_weights_are_far_ahead_of_most_visitors(town, examples):
    rankers, moments_s = first_visits.rankers(), (MONDAY + 60 * DAY, MONDAY + 110 * DAY)
    rankers["untrained"] = first_visits.guided_by(
        BuiltInGuide(fitting.fresh(examples, np.random.default_rng(0)))
    )
    shipped, popular, untrained = (
        recall(town, rankers[x], moments_s) for x in ("discover", "most-visitors", "untrained")
    )
    assert shipped > popular + 0.15 > untrained


def test_the_served_network_gives_what_its_trainer_gave(town, examples):
    weights = fitting.fitted(None, examples, fitting.Schedule(3, 1e-2, 0), np.random.default_rng(0))
    search = search_for(town, query(town, "u0", LATE))
    judged = BuiltInGuide(weights).judge(search, candidates(search, NO_PLACES, REACH_M))
    trained = fitting.forward(weights, judged.signals)[-1]
    assert trained.std() > 0.1
    np.testing.assert_allclose(network.logits(judged.layers, judged.signals), trained, atol=1e-3)


@pytest.mark.parametrize("name", fitting.LEARNT)
def test_the_gradients_are_those_of_the_loss(examples, name):
    weights = {k: x.astype(float) for k, x in network.built_in_weights().items()}

    def loss(change):
        logits = fitting.forward(weights | {name: weights[name] + change}, examples.signals)[-1]
        odds = np.exp(logits.reshape(examples.answers.shape) + examples.offsets)
        return (
            -(examples.answers * np.log(odds / odds.sum(1)[:, None] + fitting.CHANCE)).sum(1).mean()
        )

    step = 1e-7 * np.random.default_rng(0).normal(size=weights[name].shape)
    expected = (fitting.gradients(weights, examples)[name] * step).sum()
    assert (loss(step) - loss(-step)) / 2 == pytest.approx(expected, rel=0.01)


def test_tuning_learns_a_town_that_is_unlike_the_others(odd_town):
    world, weights = odd_town
    before, after = (
        recall(world, first_visits.guided_by(BuiltInGuide(x))) for x in (None, weights)
    )
    assert after > before


def test_weights_that_do_worse_on_the_last_month_are_not_kept(town, monkeypatch):
    monkeypatch.setattr(tuning, "SCHEDULE", fitting.Schedule(1, -0.01, 0))
    monkeypatch.setattr(tuning, "MOMENTS", 4)
    outcome = tuned(town)
    assert outcome.weights is None and outcome.after < outcome.before


def test_a_few_people_are_not_learnt_from():
    assert tuned(world_of(*of_odd_habits(users=tuning.MIN_PEOPLE - 1))) is None


def test_neither_later_visits_nor_feedback_reach_the_weights(odd_town):
    places, visits = of_odd_habits()
    world = world_of(places, [x for x in visits if x[2] <= LATE])
    world.personal = {user: Personal(liked=(1, 2, 3)) for user in range(len(world.users))}
    np.testing.assert_equal(tuned(world).weights, odd_town[1])


def test_no_signal_tells_of_two_people_or_of_today():
    places, visits = explorers(users=20)
    places += [place("quiet", 4000, 4000, "Pub"), place("twin", 4000, 4001, "Pub")]
    world = world_of(places, visits)

    def signals(now_s=LATE):
        asked = query(world, "u0", now_s)._replace(extra=np.array([400, 401], np.int32))
        search = search_for(world, asked)
        return signals_of(search, candidates(search, NO_PLACES, REACH_M))

    before = signals()
    add(world, [(x, "quiet", LATE - day * DAY) for x in ("u1", "u2") for day in (5, 6, 7)])
    add(world, [("u3", "quiet", LATE - 60)])
    np.testing.assert_equal(signals(), before)
    later = signals(LATE + DAY)
    assert (later[0] != later[1]).sum() > (before[0] != before[1]).sum()


@pytest.mark.parametrize("near", [None, (67.7, -21.9)])
def test_near_where_you_go_is_within_200_km(near):
    places = [place("local", 0, 0, "Pub"), place("next", 900, 0, "Pub")]
    places += [place("trip", 150_000, 0, "Pub"), place("far", 400_000, 0, "Pub")]
    visits = [(f"u{k}", x.id, MONDAY + i * DAY) for k in range(5) for i, x in enumerate(places)]
    world = world_of(places, [("ann", "local", MONDAY), *visits])
    found = Guide(world, query(world, "ann", near=near), Filters(only="new")).best(10)
    assert set(named(world, found)) == ({"far"} if near else {"next", "trip"})
