"""The user's history, laid out once for the signals that read it."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.models.fusion.kernels import fading, local_hour, part
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray
from nextstop.models.kernels import offset_km

RECENT_VISIT = np.dtype(
    [
        ("time_s", "i8"),
        ("slot", "i4"),  # its place among the query's candidates, or -1
        ("place", "i4"),
        ("category", "i4"),
        ("day", "i4"),  # local
        ("hour", "f4"),
        ("age_days", "f4"),  # at the last visit, so that old data reads as it did when new
        ("weight", "f4"),  # fades with age
        ("gap_h", "f4"),  # since the visit before
        ("dx", "f4"),  # km from where the user is
        ("dy", "f4"),
        ("dz", "f4"),
        ("first", "?"),
        ("day_off", "?"),
    ],
    align=True,
)


@allocating_subroutine
def lay_out(
    batch: QueryBatch, candidates: RaggedArray, slot_of: np.ndarray, recent_visits: RaggedArray
) -> None:
    for i in range(len(batch.queries)):
        query, history = batch.queries[i], part(batch.history, i)
        past, own = part(recent_visits, i), part(candidates, i)
        for slot in range(len(own)):
            slot_of[own[slot].place] = slot + 1
        last_s, previous_s = (
            batch.visits[history[-1]].time_s,
            batch.visits[history[0]].time_s - DAY_S,
        )
        for j in range(len(history)):
            visit, step = batch.visits[history[j]], past[j]
            place = batch.places[visit.place]
            step.time_s, step.place, step.category = visit.time_s, visit.place, place.category
            step.slot, step.first, step.day_off = (
                slot_of[visit.place] - 1,
                visit.first,
                visit.day_off,
            )
            step.day = (visit.time_s + visit.offset_s) // DAY_S
            step.hour = local_hour(visit.time_s, visit.offset_s)
            step.age_days = (last_s - visit.time_s) / DAY_S
            step.weight = fading(step.age_days, 60.0)
            step.gap_h, previous_s = (visit.time_s - previous_s) / HOUR_S, visit.time_s
            step.dx, step.dy, step.dz = offset_km(query, place)
        for slot in range(len(own)):
            slot_of[own[slot].place] = 0
