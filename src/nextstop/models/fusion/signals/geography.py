"""How far the candidate is from the user, and from where they spend their time."""

import numpy as np

from nextstop.core.compiled import allocating_subroutine, subroutine, vectorised_subroutine
from nextstop.core.local_time import HOUR_S
from nextstop.models.fusion.kernels import (
    bell,
    fading,
    hours_apart,
    local_hour,
    part,
)
from nextstop.models.fusion.query_batch import QueryBatch, RaggedArray
from nextstop.models.kernels import apart_km, offset_km

NAMES = (
    "km_away",
    "km_from_last_place",
    "km_from_second_last_place",
    "km_from_main_place",
    "km_per_hour",
    "visits_on_its_block",
    "visits_in_its_quarter",
    "visits_in_its_town",
    "visits_around_it_at_this_hour",
    "moves_towards_it",
)
RECENT_VISITS = 64


@allocating_subroutine
def fill(
    batch: QueryBatch, recent_visits: RaggedArray, candidates: RaggedArray, signals: np.ndarray
) -> None:
    counts = np.zeros(len(batch.places), np.float32)
    columns, places = np.empty((5, RECENT_VISITS), np.float32), np.empty(RECENT_VISITS, np.int32)
    for i in range(len(batch.queries)):
        query, past = batch.queries[i], part(recent_visits, i)
        main = batch.places[_main_place(past, counts)]
        last, second_last = (
            batch.places[past[-1].place],
            batch.places[past[-min(2, len(past))].place],
        )
        hours = (query.when_s - (query.now_s if query.has_near else past[-1].time_s)) / HOUR_S
        hour, recent = local_hour(query.when_s, query.when_offset_s), past[-RECENT_VISITS:]
        for j in range(len(recent)):
            step, origin = recent[j], recent[max(j - 1, 0)]
            places[j], columns[0, j], columns[1, j], columns[2, j] = (
                step.place,
                step.dx,
                step.dy,
                step.dz,
            )
            columns[3, j] = bell(hours_apart(step.hour, hour), 3.0) / 8
            columns[4, j] = fading(origin.dx**2 + origin.dy**2 + origin.dz**2, 1.0) / 8
        for row in range(candidates.bounds[i], candidates.bounds[i + 1]):
            own = candidates.items[row].place
            place = batch.places[own]
            dx, dy, dz = offset_km(query, place)
            at = np.float32(dx), np.float32(dy), np.float32(dz)
            block, quarter, town, timely, towards = _around(columns, places[: len(recent)], own, at)
            away_km, n = apart_km(place, query), len(recent)
            values = (
                away_km + 0.01,
                apart_km(place, last) + 0.01,
                apart_km(place, second_last) + 0.01,
                apart_km(place, main) + 0.01,
                away_km / (min(hours, 48) + 0.05),
                block / n,
                quarter / n,
                town / n,
                1.0 * timely,
                1.0 * towards,
            )
            for k in range(len(values)):
                signals[row, k] = values[k]


@vectorised_subroutine
def _around(
    columns: np.ndarray, places: np.ndarray, own: int, at: tuple[np.float32, ...]
) -> tuple[np.float32, ...]:
    """The recent visits about a position, at three scales and in two weightings."""
    block = quarter = town = timely = towards = np.float32(0)
    small, medium, large = np.float32(0.02), np.float32(0.5), np.float32(50)  # km squared
    for j in range(len(places)):
        dx, dy, dz = columns[0, j] - at[0], columns[1, j] - at[1], columns[2, j] - at[2]
        squared, elsewhere = dx * dx + dy * dy + dz * dz, np.float32(places[j] != own)
        close = medium / (medium + squared)
        block += elsewhere * small / (small + squared)
        quarter += elsewhere * close
        town += large / (large + squared)
        timely += close * columns[3, j]
        towards += close * columns[4, j]
    return block, quarter, town, timely, towards


@subroutine
def _main_place(past: np.ndarray, counts: np.ndarray) -> int:
    best = past[-1].place
    for j in range(len(past)):
        place = past[j].place
        counts[place] += past[j].weight
        if counts[place] > counts[best]:
            best = place
    for j in range(len(past)):
        counts[past[j].place] = 0
    return int(best)
