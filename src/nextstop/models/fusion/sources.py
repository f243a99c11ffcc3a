"""Where candidates come from. Each source writes places and weights, and returns how many.

Every scan is bounded, so the time to answer does not grow with the data.
"""

import math

import numpy as np

from nextstop.core.compiled import prefetch, subroutine
from nextstop.core.crowd import count_of, has_crowd, latest
from nextstop.models.fusion.kernels import fading
from nextstop.models.fusion.query_batch import QueryBatch
from nextstop.models.kernels import Record, apart_km

NAMES = (
    "own",
    "nearby",
    "after_last",
    "before_last",
    "trending",
    "similar_places",
    "similar_users",
)
OWN, NEARBY, AFTER_LAST, BEFORE_LAST, TRENDING, SIMILAR_PLACES, SIMILAR_USERS = range(len(NAMES))

LAST_PLACE_VISITS = 120
TRENDING_VISITS = 150
SEED_PLACES = 24
VISITS_PER_SEED = 12
SIMILAR_USERS_VISITS = 400
MAX_OFFERS = 2000  # from any one source


@subroutine
def own(batch: QueryBatch, history: np.ndarray, places: np.ndarray, weights: np.ndarray) -> int:
    """The user's places, weighted much as `counting` would."""
    visits, last = batch.visits, batch.visits[history[-1]]
    total, moves, previous = 0.0, 0.0, -1
    for row in history:
        prefetch(visits, row)
    for j in range(len(history)):
        visit = visits[history[j]]
        places[j] = visit.place
        weights[j] = fading((last.time_s - visit.time_s) / 86_400, 40.0)
        total += weights[j]
        moves += weights[j] * (previous == last.place)
        previous = visit.place
    for j in range(len(history)):
        is_move = j > 0 and places[j - 1] == last.place
        weights[j] *= 0.6 / total + 0.4 * is_move / (moves + 0.5)
    return len(history)


@subroutine
def nearby(
    batch: QueryBatch, query: Record, nearest: np.ndarray, places: np.ndarray, weights: np.ndarray
) -> int:
    for j in range(len(nearest)):
        places[j] = nearest[j]
        weights[j] = 0.3 / (j + 8) / (1 + apart_km(batch.places[nearest[j]], query) / 20)
    return len(nearest)


@subroutine
def linked(
    batch: QueryBatch,
    query: Record,
    place: int,
    onward: bool,
    places: np.ndarray,
    weights: np.ndarray,
) -> int:
    """The new places that other people went on to from the place, or whence they first came."""
    visits, lists = batch.crowd.visits, batch.crowd.by_origin if onward else batch.crowd.by_place
    start, end = latest(visits, lists, place, query.crowd_rows, LAST_PLACE_VISITS)
    found, total = 0, 1.0
    for j in range(start, end):
        visit = visits[lists.pool[j]]
        if visit.user != query.user and visit.came_from >= 0:
            places[found] = visit.place if onward else visit.came_from
            weights[found] = 0.1 + fading(1.0 * visit.gap_h, 24.0)
            total += weights[found]
            found += 1
    for j in range(found):
        weights[j] /= total
    return found


@subroutine
def trending(batch: QueryBatch, query: Record, places: np.ndarray, weights: np.ndarray) -> int:
    """Where other people have lately gone for the first time."""
    found = 0
    for row in range(max(0, query.crowd_rows - TRENDING_VISITS), query.crowd_rows):
        visit = batch.crowd.visits[row]
        if visit.user != query.user:
            places[found], weights[found] = visit.place, 1 / TRENDING_VISITS
            found += 1
    return found


@subroutine
def similar_places(
    batch: QueryBatch,
    query: Record,
    seeds: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
    likeness: np.ndarray,
    peers: np.ndarray,
) -> tuple[int, int]:
    """What others found around the time that they found the user's latest places (the seeds).

    It also lists the people it meets in `peers`, adds to their `likeness`, and counts them.
    """
    visits, lists = batch.crowd.visits, batch.crowd.by_place
    found = met = 0
    for rank in range(len(seeds)):
        if not has_crowd(batch.crowd, seeds[rank], query.user, query.crowd_rows):
            continue
        start, end = latest(visits, lists, seeds[rank], query.crowd_rows, VISITS_PER_SEED)
        rarity = 1 / math.sqrt(count_of(lists, seeds[rank], query.crowd_rows) + 1)
        for j in range(start, end):
            visit = visits[lists.pool[j]]
            if visit.user == query.user:
                continue
            if likeness[visit.user] == 0:
                peers[met] = visit.user
                met += 1
            likeness[visit.user] += rarity
            for onward in range(2):
                row = lists.pool[j]
                for _ in range(2):
                    row = visits[row].following if onward else visits[row].previous
                    if row < 0 or row >= query.crowd_rows:
                        break
                    places[found], weights[found] = visits[row].place, 0.1 * rarity / (rank + 3)
                    found += 1
    return found, met


@subroutine
def similar_users(
    batch: QueryBatch,
    query: Record,
    peers: np.ndarray,
    likeness: np.ndarray,
    places: np.ndarray,
    weights: np.ndarray,
) -> int:
    """The latest places of those who share the user's; more of them from the more alike."""
    visits, lists = batch.crowd.visits, batch.crowd.by_user
    total, found = 1e-6, 0
    for peer in peers:
        total += likeness[peer] ** 3
    for peer in peers:
        wanted = min(100, int(SIMILAR_USERS_VISITS * likeness[peer] ** 3 / total))
        if wanted >= 3:
            start, end = latest(visits, lists, peer, query.crowd_rows, wanted)
            for j in range(start, end):
                places[found] = visits[lists.pool[j]].place
                weights[found] = likeness[peer] / 300
                found += 1
        likeness[peer] = 0
    return found
