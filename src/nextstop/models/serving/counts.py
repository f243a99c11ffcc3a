"""The counts that reasons state, for just the places of one list."""

import numpy as np

from nextstop.core.compiled import compiled_with_gil, subroutine
from nextstop.core.crowd import count_of, cutoff_s, is_crowd, latest, own_part
from nextstop.core.local_time import DAY_S
from nextstop.core.places.catalogue import NO_CATEGORY
from nextstop.core.world import World
from nextstop.models.query import Query

RECENT_DEPARTURES = 500
# The columns. DAYS has a bit for each recent local day with a visit, the lowest for `last_day`.
VISITS, LAST_DAY, DAYS, OWN_MOVES, ALIKE, VISITORS, MOVERS = range(7)


def last_day(query: Query) -> int:
    """No place's local day at the query's moment is later."""
    return query.now_s // DAY_S + 1


def counts_for(world: World, query: Query, places: np.ndarray) -> list[list[int]]:
    """A row for each of the distinct places. Other people are counted only if they are a crowd."""
    crowd, counts = world.crowd(query.now_s), np.zeros((len(places), 7), np.int64)
    own = world.visits, world.places.table, query.history, last_day(query)
    others = crowd.arrays, query.user, crowd.rows_before(cutoff_s(query.now_s))
    _count(places.astype(np.int64), own, others, counts)
    return list(counts.tolist())


@compiled_with_gil
def _count(places: np.ndarray, own: tuple, others: tuple, counts: np.ndarray) -> None:
    (visits, table, history, latest_day), (crowd, user, rows) = own, others
    slots = np.full(4 * len(places) + 1, -1, np.int32)
    for i in range(len(places)):
        slots[_slot(slots, places, places[i])] = i
    last, previous = visits[history[-1]].place if len(history) else -1, -2
    for row in history:
        visit = visits[row]
        i = slots[_slot(slots, places, visit.place)]
        if i >= 0:
            day = (visit.time_s + visit.offset_s) // DAY_S
            counts[i, VISITS] += 1
            counts[i, LAST_DAY] = day
            counts[i, DAYS] |= 1 << latest_day - day if 0 <= latest_day - day < 63 else 0
            counts[i, OWN_MOVES] += previous == last
        previous = visit.place
    new = 0
    for i in range(len(places)):  # `all` would have Numba load SciPy
        new += counts[i, VISITS] == 0
    if not new:  # the rest is said only of new places
        return
    categories = np.empty(len(history), np.int32)
    for j in range(len(history)):
        categories[j] = table[visits[history[j]].place].category
    for i in range(len(places)):
        counts[i, VISITORS] = count_of(crowd.by_place, places[i], rows)
        category = table[places[i]].category
        for j in range(len(categories) if category != NO_CATEGORY else 0):
            counts[i, ALIKE] += categories[j] == category
    start, end = own_part(crowd, user, rows)
    for j in range(start, end):
        i = slots[_slot(slots, places, crowd.visits[crowd.by_user.pool[j]].place)]
        if i >= 0:
            counts[i, VISITORS] -= 1
    lists = crowd.by_origin
    start, end = latest(crowd.visits, lists, last, rows, RECENT_DEPARTURES) if last >= 0 else (0, 0)
    for j in range(start, end):
        onward = crowd.visits[lists.pool[j]]
        i = slots[_slot(slots, places, onward.place)]
        if i >= 0 and onward.user != user:
            counts[i, MOVERS] += 1
    for i in range(len(places)):
        counts[i, VISITORS] *= is_crowd(counts[i, VISITORS])
        counts[i, MOVERS] *= is_crowd(counts[i, MOVERS])


@subroutine
def _slot(slots: np.ndarray, places: np.ndarray, place: int) -> int:
    """Where a place is, or would be, in a small hash table."""
    slot = place % len(slots)
    while slots[slot] >= 0 and places[slots[slot]] != place:
        slot = (slot + 1) % len(slots)
    return slot
