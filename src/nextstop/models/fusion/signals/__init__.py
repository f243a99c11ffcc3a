"""What the network is told about each candidate, in named groups.

A group is a module with `NAMES` and a compiled `fill`, which writes one number of at least zero
for each candidate and name, using only what had happened by the query's moment. To add one, write
such a module and name it in `GROUPS` and `_built_in`, or add a `Group` to the `groups` of a
subclass of `Fusion`.
"""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.models.fusion import sources
from nextstop.models.fusion.candidates import NO_SAMPLING, Sampling, candidates_for
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray
from nextstop.models.fusion.recent_visits import RECENT_VISIT, lay_out
from nextstop.models.fusion.signals import (
    context,
    crowd,
    geography,
    habit,
    moves,
    routines,
    taste,
    timing,
)

__all__ = ["GROUPS", "NAMES", "Group", "Signals", "compute", "context", "names_of"]

GROUPS = {
    "habit": habit,
    "moves": moves,
    "timing": timing,
    "taste": taste,
    "geography": geography,
    "crowd": crowd,
    "routines": routines,
}
# The sources' own votes are a group too.
NAMES = {"sources": sources.NAMES, **{name: group.NAMES for name, group in GROUPS.items()}}
FLOOR = 0.003  # signals are read as log(x + FLOOR)
LEVELS_PER_DOUBLING = 11
_CONTEXT_WIDTH = len(context.NAMES)
_FLOOR_BITS = int(np.float32(FLOOR).view(np.int32))


class Signals(NamedTuple):
    candidates: RaggedArray
    levels: np.ndarray  # [candidates, signals]
    category: np.ndarray  # [candidates]
    context: np.ndarray  # [queries, context signals]
    last_category: np.ndarray  # [queries]
    tail_prior: np.ndarray  # [queries]


class Group(NamedTuple):
    """Signals from outside this package. `fill` is called as a built-in group's is."""

    names: Sequence[str]
    fill: Callable[[QueryBatch, RaggedArray, RaggedArray, np.ndarray], None]


def names_of(groups: Collection[str | Group]) -> list[str]:
    own = [name for group, names in NAMES.items() if group in groups for name in names]
    return own + [name for group in groups if isinstance(group, Group) for name in group.names]


def compute(
    batch: QueryBatch,
    groups: Collection[str | Group],
    sampling: Sampling = NO_SAMPLING,
    head_only: bool = False,
) -> Signals:
    """Candidates and their signals. Training, evaluation and serving all come through here."""
    widths = _widths(tuple([group for group in groups if isinstance(group, str)]))
    found, recent_visits = _built_in(batch, sampling, head_only, widths)
    for group in groups:
        if not isinstance(group, str):
            values = np.zeros((len(found.levels), len(group.names)), np.float32)
            group.fill(batch, recent_visits, found.candidates, values)
            more = _levels(values.ravel(), np.array(values.shape[1:]), len(values))
            found = found._replace(levels=np.hstack([found.levels, more]))
    return found


@cache
def _widths(groups: tuple[str, ...]) -> np.ndarray:
    return np.array([len(names) * (group in groups) for group, names in NAMES.items()])


@compiled
def _built_in(
    batch: QueryBatch, sampling: Sampling, head_only: bool, widths: np.ndarray
) -> tuple[Signals, RaggedArray]:
    """In one call, since handing the batch over costs more than most groups do.

    `widths` are in the order of `NAMES`, with 0 for a group that is left out.
    """
    candidates, votes, tail_prior = candidates_for(batch, sampling, head_only)
    past = np.empty(len(batch.history.items), RECENT_VISIT)
    recent_visits = RaggedArray(past, batch.history.bounds)
    lay_out(batch, candidates, np.zeros(len(batch.places), np.int32), recent_visits)
    rows, start, total = len(votes), 0, 0
    for width in widths:
        total += width
    values = np.zeros(rows * total, np.float32)  # one group's block after another
    for group, width in enumerate(widths):
        block = values[start : start + rows * width].reshape(rows, width)
        start += rows * width
        if not width:
            continue
        if group == 0:
            for row in range(rows):
                for k in range(width):
                    block[row, k] = 10 * votes[row, k]  # most votes are small beside the floor
        elif group == 1:
            habit.fill(batch, recent_visits, candidates, block)
        elif group == 2:
            moves.fill(batch, recent_visits, candidates, block)
        elif group == 3:
            timing.fill(batch, recent_visits, candidates, block)
        elif group == 4:
            taste.fill(batch, recent_visits, candidates, block)
        elif group == 5:
            geography.fill(batch, recent_visits, candidates, block)
        elif group == 6:
            crowd.fill(batch, recent_visits, candidates, block)
        else:
            routines.fill(batch, recent_visits, candidates, block)
    situation = np.empty((len(batch.queries), _CONTEXT_WIDTH), np.float32)
    context.fill(batch, recent_visits, situation)
    category, last_category = np.empty(rows, np.int32), np.empty(len(batch.queries), np.int32)
    for row in range(rows):
        category[row] = batch.places[candidates.items[row].place].category
    for i in range(len(batch.queries)):
        last_category[i] = recent_visits.items[recent_visits.bounds[i + 1] - 1].category
    levels = _levels(values, widths, rows)
    return Signals(
        candidates, levels, category, situation, last_category, tail_prior
    ), recent_visits


@compiled
def _levels(values: np.ndarray, widths: np.ndarray, rows: int) -> np.ndarray:
    """A float's bits rise with its logarithm. One byte of that keeps training's memory small."""
    for i in range(len(values)):
        values[i] += np.float32(FLOOR)
    bits, flat = values.view(np.int32), np.empty(len(values), np.uint8)
    for i in range(len(bits)):
        flat[i] = max(0, min((bits[i] - _FLOOR_BITS) * LEVELS_PER_DOUBLING >> 23, 255))
    total = column = 0
    for width in widths:
        total += width
    levels = np.empty((rows, total), np.uint8)
    for width in widths:
        for row in range(rows):
            for k in range(width):
                levels[row, column + k] = flat[np.uint64(rows * column + row * width + k)]
        column += width
    return levels
