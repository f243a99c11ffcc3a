"""What the network is told about each candidate, in named groups.

A group is a module with `NAMES` and a compiled `fill`, which writes one number of at least zero
for each candidate and name, using only what had happened by the query's moment. To add one, write
such a module and list it in `GROUPS`.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.models.fusion import sources
from nextstop.models.fusion.candidates import NO_SAMPLING, Sampling, candidates_for
from nextstop.models.fusion.scene import Lists, Scene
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
from nextstop.models.fusion.trail import trails_of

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
_FLOOR_BITS = int(np.float32(FLOOR).view(np.int32))


class Signals(NamedTuple):
    candidates: Lists
    levels: np.ndarray  # [candidates, signals]
    category: np.ndarray  # [candidates]
    context: np.ndarray  # [queries, context signals]
    last_category: np.ndarray  # [queries]


def names_of(groups: Collection[str]) -> list[str]:
    return [name for group, names in NAMES.items() if group in groups for name in names]


def compute(scene: Scene, groups: Collection[str], sampling: Sampling = NO_SAMPLING) -> Signals:
    """Candidates and their signals. Training, evaluation and serving all come through here."""
    candidates, votes = candidates_for(scene, sampling)
    trails = trails_of(scene, candidates)
    levels, column = np.empty((len(votes), len(names_of(groups))), np.uint8), 0
    for name, names in NAMES.items():
        if name not in groups:
            continue
        if name == "sources":
            values = votes * np.float32(10)  # most votes are small beside the floor
        else:
            values = np.zeros((len(votes), len(names)), np.float32)
            GROUPS[name].fill(scene, trails, candidates, values)
        values += np.float32(FLOOR)
        _to_levels(values.view(np.int32), levels, column)
        column += len(names)
    situation = np.empty((len(scene.asks), len(context.NAMES)), np.float32)
    context.fill(scene, trails, situation)
    category = scene.places["category"][candidates.items["place"]]
    return Signals(
        candidates, levels, category, situation, trails.items["category"][trails.bounds[1:] - 1]
    )


@compiled
def _to_levels(bits: np.ndarray, levels: np.ndarray, column: int) -> None:
    """A float's bits rise with its logarithm. One byte of that keeps training's memory small."""
    for row in range(bits.shape[0]):
        for k in range(bits.shape[1]):
            level = (bits[row, k] - _FLOOR_BITS) * LEVELS_PER_DOUBLING >> 23
            levels[row, column + k] = max(0, min(level, 255))
