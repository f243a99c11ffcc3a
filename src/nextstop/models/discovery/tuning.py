"""Tunes the network on a store's own past, since cities differ in what decides a first visit."""

import copy
from typing import NamedTuple

import numpy as np

from nextstop.core.crowd import cutoff_s
from nextstop.core.progress import Progress
from nextstop.core.world import Personal, World
from nextstop.models.discovery import network
from nextstop.models.discovery.candidates import REACH_M, candidates
from nextstop.models.discovery.examples import Question, examples_of, questions_at, some_of
from nextstop.models.discovery.fitting import Examples, Schedule, fitted
from nextstop.models.discovery.guide import search_for
from nextstop.models.discovery.network import Weights
from nextstop.models.discovery.signals import signals_of
from nextstop.models.discovery.targets import HORIZON_S
from nextstop.models.query import NO_PLACES, query_at

MOMENTS, QUESTIONS, HELD_OUT = 20, 12_000, 2000
MIN_PEOPLE = 50  # who are asked about before the held-out month, and again in it
WARM_UP = 0.15  # the share of the visits that pass before the first question
HORIZONS = 5  # a store with fewer months than this asks about shorter times
SCHEDULE = Schedule(epochs=2, learning_rate=2e-3, decay=1.0)


class Outcome(NamedTuple):
    weights: Weights | None  # None if they were no better
    questions: int  # that were held out
    before: float  # the NDCG on those
    after: float


def tune(
    world: World, start: Weights, until_s: int, rng: np.random.Generator, progress: Progress
) -> Outcome | None:
    """Learns from the months before the last, and from that too if it then does better there.

    None if there is too little to tell. No visit after `until_s` or the daily boundary is read.
    """
    if len(world.users) < MIN_PEOPLE:
        return None
    times_s = world.visits["time_s"][world.in_time_order()]
    times_s = times_s[times_s < cutoff_s(until_s)]
    if not len(times_s) or not world.crowd(until_s).rows_before(cutoff_s(until_s)):
        return None
    world, first_s, end_s = _without_feedback(world), np.quantile(times_s, WARM_UP), times_s[-1]
    horizon_s = int(min(HORIZON_S, (end_s - first_s) / HORIZONS))
    last_s = end_s - horizon_s
    if not len(times_s := times_s[(times_s >= first_s) & (times_s <= last_s)]):
        return None
    moments_s = np.unique(np.quantile(times_s, np.linspace(0, 1, MOMENTS)).astype(np.int64))
    asked = some_of(questions_at(world, moments_s, horizon_s), QUESTIONS, rng)
    early = [x for x in asked if x.moment_s + horizon_s <= last_s]
    held_out = some_of(questions_at(world, [last_s], horizon_s), HELD_OUT, rng)
    if min(len({x.user for x in early}), len(held_out)) < MIN_PEOPLE:
        return None
    examples = examples_of(world, early, rng, progress)
    if len(examples.answers) < MIN_PEOPLE:
        return None
    trial = fitted(start, examples, SCHEDULE, rng, progress)
    before, after = ndcg(world, held_out, [start, trial])
    if not after > before:
        return Outcome(None, len(held_out), before, after)
    examples = Examples.joined([examples, examples_of(world, asked[len(early) :], rng, progress)])
    return Outcome(fitted(start, examples, SCHEDULE, rng, progress), len(held_out), before, after)


def ndcg(world: World, questions: list[Question], rivals: list[Weights]) -> list[float]:
    """Over whole lists, which is steadier than any measure of the first ten."""
    layers, totals = list(map(network.layers_of, rivals)), np.zeros(len(rivals))
    for moment_s, user, right in questions:
        search = search_for(world, query_at(world, user, moment_s))
        found = candidates(search, NO_PLACES, REACH_M)
        if (is_right := np.isin(found["place"], right)).any():
            signals, best = signals_of(search, found), _gain(np.arange(len(right)))
            orders = (np.argsort(-network.logits(x, signals)) for x in layers)
            totals += [_gain(np.flatnonzero(is_right[order])) / best for order in orders]
    return list((totals / len(questions)).tolist())


def _gain(ranks: np.ndarray) -> float:
    return float((1 / np.log2(ranks + 2)).sum())


def _without_feedback(world: World) -> World:
    """Feedback counts whatever the moment, so a later like would give the answer away."""
    past = copy.copy(world)
    past.personal = {user: Personal(hidden=x.hidden) for user, x in world.personal.items()}
    return past
