"""`fusion` as a model: it joins the signals, the network, calibration and, if asked, JANICP."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from nextstop.core.errors import ModelError
from nextstop.core.places.kinds import KINDS
from nextstop.core.workers.parallel import run_parts
from nextstop.core.world import World
from nextstop.models import pytorch
from nextstop.models.base import Model, State, TrainingData
from nextstop.models.fusion import built_in, calibration, examples, inference, signals
from nextstop.models.fusion.candidates import HEAD
from nextstop.models.fusion.config import FusionConfig
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray, query_batch_of
from nextstop.models.neural.process_group import SINGLE_PROCESS
from nextstop.models.neural.vocabulary import Vocabulary
from nextstop.models.query import BOARDS, NO_PLACES, Query, Scores, queries_before
from nextstop.models.registry import create
from nextstop.models.routine_cache import RoutineCache
from nextstop.models.serving.ranking import told_by_few

EXAMPLES, EXAMPLES_FROM_NOTHING, LATEST_EXAMPLES = 100_000, 160_000, 16_000
EXAMPLES_PER_VISIT = 3
HELD_OUT_EXAMPLES = 3000
CALIBRATION_TARGETS = 1500
QUERIES_AT_ONCE = 16  # their signals then stay in the processor's cache
HEADS_AT_ONCE = 64  # which have a quarter as many candidates
JANICP_CANDIDATES = 20
EPOCHS_FROM_NOTHING = 3  # from the built-in weights, more than one gains nothing
FINE_TUNING = 0.5  # of the learning rate
_NO_OPINION = np.zeros(0)


class _Asked(NamedTuple):
    """Some queries, as far as the world's own objects are needed for them."""

    batch: QueryBatch
    category_codes: np.ndarray
    mixes: np.ndarray
    opinions: list[tuple[np.ndarray | None, np.ndarray]]  # JANICP's, if it is in use


class _Found(NamedTuple):
    """Their candidates, and what speaks for each."""

    candidates: RaggedArray
    logits: np.ndarray
    nones: np.ndarray
    tail_priors: np.ndarray
    janicp_shares: np.ndarray | None


class Fusion(Model):
    uses_target_time = reads_only_crowd = True
    config: FusionConfig = FusionConfig()

    def __init__(self) -> None:
        self.categories = Vocabulary()
        self.weights: inference.Weights = {}
        self.mixes = dict.fromkeys(BOARDS, calibration.NEUTRAL)
        self.janicp: Model | None = None
        self._routine_cache = RoutineCache()
        self._scorer: inference.Scorer | None = None
        # From the built-in weights, each kind has a row, which stands for unseen categories.
        self._kind_rows, self._kinds = 0, built_in.KindCodes()

    @property
    def groups(self) -> list[str | signals.Group]:
        left_out = self.config.without + (() if self.config.routines else ("routines",))
        return [group for group in signals.NAMES if group not in left_out]

    @property
    def routine_cache(self) -> RoutineCache | None:
        return self._routine_cache if self.config.routines else None

    def fit(self, data: TrainingData) -> None:
        pytorch.require("Training fusion")
        from nextstop.models.fusion import training  # PyTorch, which serving does without

        world, config, rng = data.world, self.config, np.random.default_rng(data.seed)
        drawn = self._examples(data, data.train, most := self._most_examples, rng)
        if not drawn:
            raise ModelError("There is nothing to learn from: no user has two visits yet.")
        visited = world.places.table["category"][world.visits["place"][data.train]]
        self.categories.learn(world.places.categories, visited)
        if len(data.train) > most:
            self.remark = (
                f"To bound memory, it trained on a sample of {most:,} visits, with "
                "signals from all of them. The setting `examples` raises that."
            )
        start = self._pretrained()
        self._kind_rows = len(KINDS) if start else 0
        self.weights = training.fit(
            training.resumed(start)
            if start
            else training.fresh(drawn, len(self.categories), config.width, data.seed),
            drawn,
            self._examples(
                replace(data, workers=None, group=SINGLE_PROCESS),
                data.valid,
                HELD_OUT_EXAMPLES,
                rng,
            ),
            self.category_codes(world),
            epochs=config.epochs or (1 if start else EPOCHS_FROM_NOTHING),
            learning_rate=config.learning_rate * (FINE_TUNING if start else 1),
            rng=rng,
            group=data.group,
            progress=data.progress,
        )
        del drawn
        if config.janicp:
            self.janicp = create("janicp")
            self.janicp.fit(data)
        self.calibrate(data)

    def calibrate(self, data: TrainingData) -> None:
        world = data.world
        rows = data.valid[world.visits["previous"][data.valid] >= 0]
        rows = np.random.default_rng(0).permutation(rows)[:CALIBRATION_TARGETS]
        truth = world.visits["place"][rows]
        for done, board in enumerate(BOARDS):
            data.progress("Calibrating", done, len(BOARDS))
            terms, hits = [], list[np.ndarray]()
            for asked in self._asked(world, queries_before(world, rows, board)):
                (items, bounds), logits, nones, _, shares = self._find(asked, head_only=False)
                for own, none in zip(map(slice, bounds, bounds[1:]), nones, strict=True):
                    hits.append(np.flatnonzero(items["place"][own] == truth[len(hits)]))
                    share = None if shares is None else shares[own]
                    terms.append(calibration.terms_of(logits[own], none, share))
            targets = [hit[0] if len(hit) else -1 for hit in hits]
            self.mixes[board] = calibration.fit_mix(terms, targets)

    def catch_up(self, data: TrainingData, recent: np.ndarray) -> None:
        from nextstop.models.fusion import training

        rng = np.random.default_rng(data.seed)
        here = replace(data, workers=None)  # too few examples to be worth sending away
        if drawn := self._examples(
            here,
            recent,
            self.config.examples // 10 if self.config.examples else LATEST_EXAMPLES,
            rng,
        ):
            self.weights = training.fit(
                training.resumed(self.weights),
                drawn,
                None,
                self.category_codes(data.world),
                epochs=1,
                learning_rate=self.config.learning_rate / 10,
                rng=rng,
                group=data.group,
                progress=lambda _, *done: data.progress("Learning from the latest visits", *done),
            )
        if self.janicp:
            self.janicp.catch_up(data, recent)

    def can_answer(self, world: World, query: Query) -> bool:
        return len(query.history) > 0

    def score(self, world: World, queries: Sequence[Query]) -> list[Scores]:
        return [x for asked in self._asked(world, queries) for x in self._scores(asked, False)]

    def best_few(self, world: World, query: Query) -> Scores | None:
        return next(self.best_few_of_each(world, [query]))

    def best_few_of_each(self, world: World, queries: Sequence[Query]) -> Iterator[Scores | None]:
        if self.janicp or type(self).score is not Fusion.score:  # either may favour any place
            return iter([None] * len(queries))
        parts = self._asked(world, queries, HEADS_AT_ONCE)
        if len(queries) <= HEADS_AT_ONCE:
            return iter([x for asked in parts for x in self._scores(asked)])
        return chain.from_iterable(run_parts(Fusion._scores, self, parts, None))

    def prepare(self, world: World, queries: Sequence[Query]) -> None:
        if self.janicp:
            self.janicp.prepare(world, queries)

    def keep_only(self, world: World) -> None:
        kept = self.categories.keep_only(world.places.categories)
        rows = [*range(self._kind_rows + 1), *(row + self._kind_rows for row in kept[1:])]
        self.weights = self.weights | {"categories.weight": self.weights["categories.weight"][rows]}
        self._scorer = None
        if self.janicp:
            self.janicp.keep_only(world)

    def state(self) -> State:
        facts, arrays = self.janicp.state() if self.janicp else ({}, {})
        own = {
            "signals": signals.names_of(self.groups),
            "categories": self.categories.ids.names,
            "mixes": {board: mix.tolist() for board, mix in self.mixes.items()},
        }
        return {**own, "janicp": facts}, self.weights | {
            f"janicp/{k}": v for k, v in arrays.items()
        }

    def restore(self, state: State) -> None:
        facts, arrays = state
        if facts["signals"] != signals.names_of(self.groups):
            raise ModelError("The model was trained on other signals. Run `nextstop train` again.")
        self.categories = Vocabulary(facts["categories"])
        self._kind_rows = len(arrays["categories.weight"]) - len(self.categories)
        self.mixes = {board: np.array(facts["mixes"][board]) for board in BOARDS}
        self.weights = {name: value for name, value in arrays.items() if "/" not in name}
        if self.config.janicp:
            self.janicp = create("janicp")
            self.janicp.restore(janicp_state(state))

    def category_codes(self, world: World) -> np.ndarray:
        """The embedding row of each of the world's categories."""
        if not self.categories.ids and self._kind_rows:
            return self._kinds.of(world.places.categories)
        own = self.categories.codes(world.places.categories)
        if not self._kind_rows:
            return own
        return np.where(own > 0, own + self._kind_rows, self._kinds.of(world.places.categories))

    @property
    def _starts_pretrained(self) -> bool:
        shape, usual = (self.groups, self.config.width), (Fusion().groups, FusionConfig().width)
        return self.config.pretrained and shape == usual

    @property
    def _most_examples(self) -> int:
        return self.config.examples or (
            EXAMPLES if self._starts_pretrained else EXAMPLES_FROM_NOTHING
        )

    def _pretrained(self) -> inference.Weights | None:
        """The built-in weights, with a row for each local category that starts as its kind's."""
        if not self._starts_pretrained:
            return None
        start = built_in.weights()
        kinds = start["categories.weight"]
        own = kinds[built_in.KindCodes().of(self.categories.ids)]
        return start | {"categories.weight": np.vstack([kinds, own])}

    def _examples(
        self, data: TrainingData, rows: np.ndarray, most: int, rng: np.random.Generator
    ) -> examples.Examples | None:
        rows = rows[data.world.visits["previous"][rows] >= 0]
        if not len(rows):
            return None
        count = min(most, EXAMPLES_PER_VISIT * len(rows))
        inputs = examples.ExampleInputs(data.world, self.groups, self.routine_cache)
        return examples.build(inputs, rows, count, rng, data)

    def _asked(
        self, world: World, queries: Sequence[Query], size: int = QUERIES_AT_ONCE
    ) -> Iterator[_Asked]:
        codes = self.category_codes(world)
        for start in range(0, len(queries), size):
            part = queries[start : start + size]
            if opinions := [self._ask_janicp(world, query) for query in part if self.janicp]:
                part = [
                    query._replace(extra=np.union1d(query.extra, best)) if len(best) else query
                    for query, (_, best) in zip(part, opinions, strict=True)
                ]
            mixes = np.array([self.mixes[calibration.question_of(world, x)] for x in part])
            yield _Asked(query_batch_of(world, part, self.routine_cache), codes, mixes, opinions)

    def _find(self, asked: _Asked, head_only: bool) -> _Found:
        """It reads only arrays, and mostly outside the GIL, so other threads may run it."""
        if self._scorer is None or self._scorer.weights is not self.weights:
            self._scorer = inference.Scorer(self.weights)
        found = signals.compute(asked.batch, self.groups, head_only=head_only)
        items, bounds = found.candidates
        shares = np.zeros(len(items)) if asked.opinions else None
        for i, (by_place, best) in enumerate(asked.opinions):
            if shares is not None and by_place is not None:
                own = items[bounds[i] : bounds[i + 1]]
                is_best = np.isin(own["place"], best)
                own["is_extra"][is_best], own["standing"][is_best] = False, HEAD
                shares[bounds[i] : bounds[i + 1]] = by_place[own["place"]]
        logits, nones = self._scorer.logits(found, asked.category_codes)
        return _Found(found.candidates, logits, nones, found.tail_prior, shares)

    def _scores(self, asked: _Asked, head_only: bool = True) -> list[Scores]:
        """With `head_only`, just each query's first page."""
        candidates, logits, nones, tail_priors, shares = self._find(asked, head_only)
        places, bounds = candidates.items["place"], candidates.bounds
        opinion = _NO_OPINION
        if shares is not None:
            mixes = np.repeat(asked.mixes, np.diff(bounds), axis=0)
            opinion = (calibration.janicp_terms(shares) * mixes[:, 2:]).sum(axis=1)
        values, pages = calibration.probabilities(
            logits, nones, opinion, asked.mixes, candidates, tail_priors
        )
        if head_only:
            parts = [page if page[-1] >= 0 else page[page >= 0] for page in pages]
            return [Scores(places[x], values[x], True) for x in parts]
        return [Scores(places[a:b], values[a:b], True) for a, b in pairwise(bounds.tolist())]

    def _ask_janicp(self, world: World, query: Query) -> tuple[np.ndarray | None, np.ndarray]:
        """JANICP's score for every place, and its best public ones."""
        if self.janicp is None or not self.janicp.can_answer(world, query):
            return None, NO_PLACES
        scores = self.janicp.score(world, [query])[0]
        scores = scores.take(~told_by_few(world, query, scores.places))
        shares = np.zeros(len(world.places))
        shares[scores.places] = scores.values
        best = scores.places[np.argsort(-scores.values)[:JANICP_CANDIDATES]]
        return shares, best[~world.places.table["private"][best]]


def janicp_state(state: State) -> State:
    """The part of a `fusion` model's state that is its JANICP's."""
    facts, arrays = state
    return facts["janicp"], {k.partition("/")[2]: v for k, v in arrays.items() if "/" in k}


class BuiltIn(Fusion):
    """`fusion` as it ships. It has no user or place ids, so it needs no local training."""

    def __init__(self, weights: inference.Weights | None = None) -> None:
        super().__init__()
        self.weights, self._kind_rows = weights or built_in.weights(), len(KINDS)

    def fit(self, data: TrainingData) -> None:
        if self.config != FusionConfig():
            raise ModelError("The built-in model has no settings. Give them to fusion.")

    def catch_up(self, data: TrainingData, recent: np.ndarray) -> None:
        """It learns nothing."""

    def keep_only(self, world: World) -> None:
        """It holds nothing of anyone."""

    def state(self) -> State:
        return {}, {}  # so that a later version's weights take over

    def restore(self, state: State) -> None:
        """It has its weights already."""
