"""Scoring a sample of new visits against the list that would have been given just before each.

It follows the timelines in the store, so it costs a request nothing, and a visit is looked at once
however often it was sent and whichever process took it.
"""

import time
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, Self

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.local_time import HOUR_S
from nextstop.core.world import World
from nextstop.engine.context import EngineContext
from nextstop.engine.guide.fallback import COUNTING, or_built_in_guide, or_counting
from nextstop.engine.guide.questions import FAST_CLOCK_S, filters_of
from nextstop.engine.history.claims import claims_of, find_visit
from nextstop.evaluation.first_visits import best_destinations
from nextstop.models.base import Model
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.targets import is_destination
from nextstop.models.query import Query, queries_before
from nextstop.models.registry import BUILT_IN
from nextstop.models.serving.ranking import FilteredQuery, best
from nextstop.models.simple.counting import Counting
from nextstop.models.storage.model_files import Trained
from nextstop.store import monitoring
from nextstop.store.monitoring import NewVisit

CUTOFFS = 1, 5, 10
IN_USE, EARLIER = "in_use", "in_use_earlier"
LISTS = IN_USE, COUNTING, EARLIER
GUIDE_LISTS = IN_USE, "most_visitors"
AROUND = 2000  # the places nearest the user, of which "most_visitors" are chosen
OUTCOMES = "scored", "first", "learnt", "future"
MAX_SAMPLE = 1000
MAX_CPU_S = 1.0  # for a round
REST = 2  # after each visit, times as long as it took


class Rankers(NamedTuple):
    """Tells the model and the guide in use from all that were before them."""

    model: str
    guide: str

    @classmethod
    def of(cls, in_use: Trained) -> Self:
        model = f"{in_use.name} {in_use.report.get('trained_at', '')}"
        return cls(model.strip(), in_use.guide_report.get("trained_at", BUILT_IN))

    def credited(self, name: str) -> str:
        """The name under which a count is stored."""
        if name.startswith("guide_"):
            return f"{name}@{self.guide}"
        is_score = name == "sampled_visits/scored" or name.startswith("live_hits/")
        return f"{name}@{self.model}" if is_score else name


class LiveScoring:
    def __init__(self, context: EngineContext) -> None:
        self._context, self._database = context, context.database
        self._sample: list[NewVisit] = []  # in random order, so any part of it is a fair sample
        with self._database.read() as connection:
            self._first_key = monitoring.last_visit_key(connection)  # if no server has scored yet

    def round(self, wait: Callable[[float], object] = lambda _: None) -> Counter[str]:
        """Score more of the sample, or else of a new one, and store and return the counts.

        `wait` is called between visits with the seconds to rest, and ends the round if it is true.
        """
        self._sample = self._sample or self._draw()
        counts, deadline = Counter[str](), time.thread_time() + MAX_CPU_S
        credited = Counter[str]()
        while self._sample:
            visit, started = self._sample.pop(), time.thread_time()
            if not (visit.is_derived and self._is_imported(visit)):
                with self._context.world() as world:
                    names = _score(in_use := self._context.model_in_use(), world, visit)
                counts.update(names)
                credited.update(map(Rankers.of(in_use).credited, names))
            if (ended := time.thread_time()) > deadline or wait(REST * (ended - started)):
                break
        if counts:
            with self._database.exclusive() as connection:
                monitoring.add_counts(connection, int(time.time()) // HOUR_S, credited)
        return counts

    def _draw(self) -> list[NewVisit]:
        """From the visits that came since the last draw, by any server."""
        with self._database.read() as connection:
            stored = monitoring.scored_until(connection)
            last = monitoring.last_visit_key(connection)
            if stored is not None and last <= stored:
                return []
            after = self._first_key if stored is None else stored
            sample = monitoring.sample_of_visits(connection, after, MAX_SAMPLE)
        with self._database.exclusive() as connection:
            if monitoring.scored_until(connection) != stored:
                return []  # another server has just drawn them
            monitoring.set_scored_until(connection, max(last, after))
        return sample

    def _is_imported(self, new: NewVisit) -> bool:
        """Or no longer there. Years of history from one file would drown out everyone's present."""
        with self._database.read() as connection:
            try:
                claims = claims_of(connection, *find_visit(connection, new.user, str(new.id)))
            except NotFoundError:
                return True
            return all(source.isdecimal() and int(source) > 0 for _, source, _ in claims)


def _score(in_use: Trained, world: World, visit: NewVisit) -> list[str]:
    """The names of the counts that the visit adds to."""
    user, place = world.users.find(visit.user), world.places.ids.find(visit.place_id)
    if user < 0:
        return []
    rows = world.by_user[user]
    rows = rows[world.visits["time_s"][rows] == visit.time_s]
    if not len(rows := rows[world.visits["place"][rows] == place]):
        return []  # it has just been deleted
    if world.visits["previous"][rows[0]] < 0:
        return ["sampled_visits/first"]
    if visit.time_s > time.time() + FAST_CLOCK_S:
        return ["sampled_visits/future"]
    # At the visit's own second, with neither the visit itself nor a word that one is due.
    just_before = queries_before(world, rows, "time-given")[0]._replace(at_s=None)
    of_guide = _score_guide(in_use, world, visit, just_before, rows[0])
    if in_use.name not in (BUILT_IN, COUNTING) and visit.time_s <= _learnt_until_s(in_use.report):
        return ["sampled_visits/learnt", *of_guide]
    earlier = queries_before(world, rows, "time-not-given")[0]  # as `evaluate` asks

    def places(model: Model, query: Query) -> np.ndarray:
        request = FilteredQuery(query, filters_of(world, query, visit.user), max(CUTOFFS))
        return or_counting(model, lambda x: best(x, world, request).places)

    lists = {
        IN_USE: places(in_use.model, just_before),
        COUNTING: places(Counting(), just_before),
        EARLIER: places(in_use.model, earlier),
    }
    return ["sampled_visits/scored", *_hits("live_hits", lists, place), *of_guide]


def _score_guide(
    in_use: Trained, world: World, visit: NewVisit, query: Query, row: int
) -> list[str]:
    """Only a first visit to a destination could have been among the user's discoveries."""
    place = world.visits["place"][row]
    if not world.visits["first"][row] or not is_destination(world, np.array([place]))[0]:
        return []
    if visit.time_s <= _learnt_until_s(in_use.guide_report):
        return ["guide_visits/learnt"]
    filters = replace(filters_of(world, query, visit.user), only="new")
    found = or_built_in_guide(
        in_use.guide, lambda x: Guide(world, query, filters, x).best(max(CUTOFFS)).places
    )
    position, visitors = query.position(world), np.zeros(len(world.places))
    assert position is not None  # the visit is not the user's first
    around = world.places.nearest(position, AROUND)
    visitors[around] = world.crowd(query.now_s).others(query.user, around, query.now_s)
    lists = dict(zip(GUIDE_LISTS, (found, best_destinations(world, query, visitors)), strict=True))
    return ["guide_visits/scored", *_hits("guide_hits", lists, place)]


def _hits(metric: str, lists: Mapping[str, np.ndarray], place: int) -> list[str]:
    return [f"{metric}/{x}/{k}" for x, top in lists.items() for k in CUTOFFS if place in top[:k]]


def _learnt_until_s(report: Mapping[str, Any]) -> float:
    """A model that has learnt a visit, or any later one, knows more than it could have then."""
    if "latest_visit_s" not in report:
        return 0
    # One check-in from a wrong clock must not stop the scoring until its time comes.
    trained_s = datetime.fromisoformat(report["trained_at"]).timestamp()
    return float(min(report["latest_visit_s"], trained_s + FAST_CLOCK_S))
