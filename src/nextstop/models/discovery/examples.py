"""Questions from a world's past, asked as serving asks them, for the network to learn from."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import METRES_PER_DEGREE, distance_m
from nextstop.core.progress import Progress, silent
from nextstop.core.world import NOTHING_SAID, World
from nextstop.models.discovery.candidates import REACH_M, Search, candidates
from nextstop.models.discovery.fitting import Examples
from nextstop.models.discovery.guide import search_for
from nextstop.models.discovery.place_index import Day, PlaceIndex
from nextstop.models.discovery.signals import NAMES, signals_of
from nextstop.models.discovery.targets import HORIZON_S, targets_after
from nextstop.models.query import NO_PLACES, Query, query_at

SAMPLED = 96  # candidates of a question, its right answers among them
NEAR_M = 3000  # with `near`, the right answers are those this close
# How often a question has no crowd, has `near`, and then is from a newcomer or from a traveller.
ALONE, NEAR, NEWCOMER, TRAVELLER = 0.12, 0.22, 0.2, 0.25


class Question(NamedTuple):
    moment_s: int
    user: int
    right: np.ndarray  # places


def questions_at(
    world: World, moments_s: Iterable[int], horizon_s: int = HORIZON_S
) -> list[Question]:
    """One at each moment for each user with an earlier visit, so that none counts for much."""
    asked = []
    for moment_s in map(int, moments_s):
        for user, rows in targets_after(world, moment_s, horizon_s).items():
            right = world.visits["place"][rows]
            if len(hidden := world.personal.get(user, NOTHING_SAID).hidden):
                right = right[~np.isin(right, hidden)]
            if len(right) and world.visits["time_s"][world.by_user[user][0]] <= moment_s:
                asked.append(Question(moment_s, user, right))
    return asked


def some_of(questions: list[Question], count: int, rng: np.random.Generator) -> list[Question]:
    """In their order, since what is known of the crowd is worked out day by day."""
    return [questions[i] for i in np.sort(rng.permutation(len(questions))[:count])]


def examples_of(
    world: World, questions: list[Question], rng: np.random.Generator, progress: Progress = silent
) -> Examples:
    """Without the questions whose candidates hold no right answer."""
    shape, size = (len(questions), SAMPLED), 0
    signals, answers = np.zeros((*shape, len(NAMES)), np.float16), np.zeros(shape, np.float32)
    offsets = np.full(shape, -np.inf, np.float32)
    no_crowd = PlaceIndex.of(world).day_with_no_crowd(world)
    for done, question in enumerate(questions):
        progress("Asking about the past", done, len(questions))
        search, right = _asked_some_way(world, question, no_crowd, rng)
        found = candidates(search, NO_PLACES, REACH_M)
        is_right = (found["place"] == right[:, None]).any(axis=0)
        if not 0 < (count := np.count_nonzero(is_right)) < min(len(found), SAMPLED):
            continue
        rows = np.argsort(rng.random(len(found)) - is_right)[:SAMPLED]
        signals[size, : len(rows)] = signals_of(search, found)[rows]
        answers[size, :count], offsets[size, :count] = 1 / len(right), 0
        # Each wrong one stands for those that were left out.
        offsets[size, count : len(rows)] = np.log((len(found) - count) / (len(rows) - count))
        size += 1
    return Examples(signals[:size], offsets[:size], answers[:size])


def from_nearby(
    world: World, query: Query, right: np.ndarray, rng: np.random.Generator
) -> tuple[Query, np.ndarray]:
    """A short walk or ride from one of the right answers, with those that are within reach."""
    (lat, lon), spots = world.places.position(rng.choice(right)), world.places.table[right]
    north, east = rng.normal(0, rng.choice([300, 700, 1500]), 2) / METRES_PER_DEGREE
    lon += east / np.cos(np.radians(lat))
    near = np.clip(lat + north, -90, 90), (lon + 180) % 360 - 180
    return query._replace(near=near), right[distance_m(*near, spots["lat"], spots["lon"]) <= NEAR_M]


def without_crowd(search: Search, no_crowd: Day) -> Search:
    return search._replace(day=no_crowd, crowd=search.crowd._replace(rows=0))


def _asked_some_way(
    world: World, question: Question, no_crowd: Day, rng: np.random.Generator
) -> tuple[Search, np.ndarray]:
    """Check-ins have no `near`, newcomer or lone user, and the network must serve those too."""
    moment_s, user, right = question
    query, is_traveller = query_at(world, user, moment_s), False
    if rng.random() < NEAR:
        query, right = from_nearby(world, query, right, rng)
        if (chance := rng.random()) < NEWCOMER:
            query = query._replace(history=NO_PLACES)
        is_traveller = chance > 1 - TRAVELLER
    search = search_for(world, query)
    if is_traveller:  # their taste alone is known: their places lie far off, and nobody shares them
        own = search.profile.places
        own["x"] += 0.1
        own["place"] = search.crowd.arrays.by_place.spans["count"][: len(world.places)].argmin()
    return without_crowd(search, no_crowd) if rng.random() < ALONE else search, right
