"""Training examples: questions about past visits, with their signals and right answers."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from nextstop.core.workers.parallel import run_parts
from nextstop.core.world import World
from nextstop.models.base import TrainingData
from nextstop.models.fusion import training_queries
from nextstop.models.fusion.candidates import Sampling
from nextstop.models.fusion.query_batch import RaggedArray, query_batch_of
from nextstop.models.fusion.signals import Group, Signals, compute
from nextstop.models.query import Query
from nextstop.models.routine_cache import RoutineCache

CHUNK = 512
DISCOVERY_SHARE = 0.3  # of first visits, which are then ranked among new places only


class Examples(NamedTuple):
    signals: Signals
    target: np.ndarray  # each query's right candidate, counted from its first; -1 for none of them
    only_new: np.ndarray

    def take(self, which: np.ndarray) -> "Examples":
        (items, bounds), levels, category, context, last_category, tail_prior = self.signals
        sizes = bounds[which + 1] - bounds[which]
        ends = np.cumsum(sizes)
        rows = np.arange(ends[-1]) + np.repeat(bounds[which] - ends + sizes, sizes)
        signals = Signals(
            RaggedArray(items.take(rows), np.append(0, ends)),
            levels.take(rows, axis=0),
            category[rows],
            context[which],
            last_category[which],
            tail_prior[which],
        )
        return Examples(signals, self.target[which], self.only_new[which])


class ExampleInputs(NamedTuple):
    """What all parts of the work share."""

    world: World
    groups: Collection[str | Group]
    routine_cache: RoutineCache | None


def build(
    inputs: ExampleInputs,
    rows: np.ndarray,
    count: int,
    rng: np.random.Generator,
    data: TrainingData,
) -> Examples:
    """About `count` examples, from visits that follow another. Under torchrun, this rank's share.

    All that is random is drawn here, so the result is the same on any workers.
    """
    world, group = inputs.world, data.group
    sizes = [round(count * share) for share in training_queries.SHARES.values()]
    targets = np.resize(rng.permutation(rows), sum(sizes))  # each visit as evenly as can be
    ways = np.repeat(np.arange(len(sizes)), sizes)
    # One user's queries read much the same visits, which then stay in the processor's cache.
    order = np.lexsort((targets, world.visits["user"][targets]))
    share = np.resize(order, max(len(order), group.size))[group.rank :: group.size]
    chunks = np.array_split(share, -(-len(share) // CHUNK))

    def asked(chunk: np.ndarray) -> tuple[list[Query], Sampling]:
        parts = [targets[chunk[ways[chunk] == way]] for way in range(len(sizes))]
        pairs = zip(training_queries.SHARES, parts, strict=True)
        queries = [
            query for make_queries, part in pairs for query in make_queries(world, part, rng)
        ]
        visits = world.visits[np.concatenate(parts)]
        only_new = visits["first"] & (rng.random(len(chunk)) < DISCOVERY_SHARE)
        return queries, Sampling(visits["place"].copy(), only_new, rng.random(16_381))

    done = []
    for part in run_parts(_answered, inputs, map(asked, chunks), data.workers):
        done.append(part)
        data.progress("Computing signals", len(done), len(chunks))
    return joined(done)


def _answered(inputs: ExampleInputs, part: tuple[list[Query], Sampling]) -> Examples:
    queries, sampling = part
    batch = query_batch_of(inputs.world, queries, inputs.routine_cache)
    signals = compute(batch, inputs.groups, sampling)
    items, bounds = signals.candidates
    owner = np.repeat(np.arange(len(batch.queries)), np.diff(bounds))
    hits = np.flatnonzero(items["place"] == sampling.targets[owner])
    target = np.full(len(batch.queries), -1)
    target[owner[hits]] = hits - bounds[owner[hits]]
    # Copied, to let go of the far larger buffer that the candidates were written in.
    return Examples(
        signals._replace(candidates=RaggedArray(items.copy(), bounds)), target, sampling.only_new
    )


def joined(parts: Sequence[Examples]) -> Examples:
    signals, target, only_new = zip(*parts, strict=True)
    candidates, *arrays = zip(*signals, strict=True)
    sizes = np.concatenate([np.diff(lists.bounds) for lists in candidates])
    lists = RaggedArray(
        np.concatenate([lists.items for lists in candidates]), np.append(0, sizes.cumsum())
    )
    joined = Signals(lists, *map(np.concatenate, arrays))
    return Examples(joined, np.concatenate(target), np.concatenate(only_new))
