"""The guide's own ranker as a model, and how another model takes its place."""

import math
from collections.abc import Sequence

import numpy as np
from pydantic import Field

from nextstop.core.world import World
from nextstop.models.base import Config, Model, State, TrainingData
from nextstop.models.discovery import network
from nextstop.models.discovery.candidates import REACH_M, Search, candidates, search_of
from nextstop.models.discovery.judgement import Judgement
from nextstop.models.discovery.repute import for_listing, for_renown
from nextstop.models.discovery.signals import signals_of
from nextstop.models.discovery.topics import NO_KIND
from nextstop.models.query import NO_PLACES, Query, Scores
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.ranking import told_by_few

OWN_CANDIDATES = 100  # that another model may add to the guide's


class GuideConfig(Config):
    tune: bool = Field(
        default=True, description="Learn from the store's own past, where that is better."
    )


class BuiltInGuide(Model):
    """Scores first visits in the next month. Its weights hold no ids, whether or not tuned."""

    discovers = reads_only_crowd = True
    config: GuideConfig = GuideConfig()

    def __init__(self, weights: network.Weights | None = None) -> None:
        self._start, self.was_tested = weights, False
        self._use(None)

    def fit(self, data: TrainingData) -> None:
        from nextstop.models.discovery.tuning import tune  # which asks as the guide does

        outcome, rows = None, np.append(data.train[-1:], data.valid[-1:])
        if self.config.tune and len(rows):
            start, rng = self._start or network.built_in_weights(), np.random.default_rng(data.seed)
            until_s = int(data.world.visits["time_s"][rows].max())
            outcome = tune(data.world, start, until_s, rng, data.progress)
        self._use(outcome.weights if outcome else None)
        self.was_tested = outcome is not None
        if outcome:
            self.remark = (
                f"Discover {'is tuned' if self._tuned else 'keeps its built-in weights'}. NDCG for "
                f"{outcome.questions:,} people's latest first visits: "
                f"built-in {outcome.before:.3f}, tuned {outcome.after:.3f}."
            )
        elif self.config.tune:
            self.remark = "It keeps its built-in weights: too few people have tried new places."

    def state(self) -> State:
        return ({"edition": network.edition()}, self._tuned) if self._tuned else ({}, {})

    def restore(self, state: State) -> None:
        """Weights that another edition tuned would misread the signals, and are dropped."""
        self._use(state[1] if state[0].get("edition") == network.edition() else None)

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        answers = []
        for query in queries:
            search = search_of(world, query, np.arange(NO_KIND + 1))
            found = candidates(search, NO_PLACES, REACH_M, visited_too=True, range_m=math.inf)
            answers.append(Scores(found["place"], self.judge(search, found).logits))
        return answers

    def judge(self, search: Search, found: np.ndarray) -> Judgement:
        """Keep the result to ask for the `causes` of the places that are listed."""
        signals, (rating, fame, doubt) = signals_of(search, found), for_renown(search, found)
        values = network.logits(self._layers, signals) + for_listing(search, found)
        parts = {"rating": rating, "fame": fame}
        return Judgement(
            found["place"], values + rating + fame + doubt, signals, self._layers, parts
        )

    def _use(self, tuned: network.Weights | None) -> None:
        self._tuned, weights = tuned, tuned or self._start
        self._layers = network.layers_of(weights) if weights else network.built_in()


def own_candidates(model: Model, search: Search, filters: Filters) -> np.ndarray:
    """The model's best places among those that are wanted."""
    world, query = search.world, search.query
    scores = model.score(world, [query])[0]
    scores = scores.take(allowed(world, query, scores.places, filters))
    scores = scores.take(search.wants(scores.places) & _may_rank(model, search, scores.places))
    order = np.lexsort((scores.places, -scores.values.astype(float)))
    return np.asarray(scores.places[order[:OWN_CANDIDATES]])


def reranked(model: Model, search: Search, places: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """The guide's logits, dealt out again in the model's order.

    So feedback, hours and variety weigh the same whatever the scale of its scores. A place that
    it may not rank keeps its logit, and one that it leaves out comes after those that it scores.
    """
    scores = model.score(search.world, [search.query._replace(extra=places.copy())])[0]
    given = dict(zip(scores.places.tolist(), scores.values.tolist(), strict=True))
    rows, dealt = np.flatnonzero(_may_rank(model, search, places)), logits.copy()
    values = np.array([given.get(place, -np.inf) for place in places[rows].tolist()], float)
    dealt[rows[np.lexsort((-logits[rows], -values))]] = np.sort(logits[rows])[::-1]
    return dealt


def _may_rank(model: Model, search: Search, places: np.ndarray) -> np.ndarray:
    may = np.ones(len(places), bool)
    if (unknown := model.unknown_places(search.world, places)) is not None:
        may &= ~unknown
    if not model.reads_only_crowd:
        may &= ~told_by_few(search.world, search.query, places)
    return may
