"""Whether one of the user's mined routines is due at or around the candidate."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine
from nextstop.models.fusion.kernels import bell, fading, part
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray
from nextstop.models.kernels import apart_km

NAMES = ("routine_due_here", "routine_due_nearby")


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    for i in range(len(batch.queries)):
        for area in part(batch.expected, i):
            for row in range(candidates.bounds[i], candidates.bounds[i + 1]):
                km = apart_km(batch.places[candidates.items[row].place], area)
                signals[row, 0] += area.chance * bell(km, 0.08)
                signals[row, 1] += area.chance * fading(km, 1.0)
