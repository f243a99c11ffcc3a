"""The counts that reasons state, for just the places of one list."""

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.crowd import MIN_PEOPLE, cutoff_s
from nextstop.core.indexes.visit_index import count_until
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
    """A row for each of the distinct places."""
    crowd, counts = world.crowd(query.now_s), np.zeros((len(places), 7), np.int64)
    by_place, by_user, by_origin = crowd.by_place, crowd.by_user, crowd.by_origin
    _count(
        places.astype(np.int64),
        (world.visits, world.places.table, query.history, last_day(query)),
        (crowd.visits, query.user, cutoff_s(query.now_s)),
        (
            by_place.spans,
            by_user.spans,
            by_origin.spans,
            by_place.pool,
            by_user.pool,
            by_origin.pool,
        ),
        counts,
    )
    return list(counts.tolist())


@compiled
def _count(places: np.ndarray, own: tuple, others: tuple, lists: tuple, counts: np.ndarray) -> None:
    (visits, table, history, latest_day), (crowd, user, until_s) = own, others
    place_spans, user_spans, origin_spans, place_pool, user_pool, origin_pool = lists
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
    if counts[:, VISITS].all():  # the rest is said only of new places
        return
    categories = np.empty(len(history), np.int32)
    for j in range(len(history)):
        categories[j] = table[visits[history[j]].place].category
    for i in range(len(places)):
        counts[i, VISITORS] = count_until(place_spans, place_pool, crowd, places[i], until_s, 0)
        category = table[places[i]].category
        for j in range(len(categories) if category != NO_CATEGORY else 0):
            counts[i, ALIKE] += categories[j] == category
    for j in range(count_until(user_spans, user_pool, crowd, user, until_s, 0) if user >= 0 else 0):
        i = slots[_slot(slots, places, crowd[user_pool[user_spans[user].start + j]].place)]
        if i >= 0:
            counts[i, VISITORS] -= 1
    most = count_until(origin_spans, origin_pool, crowd, last, until_s, 0) if last >= 0 else 0
    for j in range(max(most - RECENT_DEPARTURES, 0), most):
        onward = crowd[origin_pool[origin_spans[last].start + j]]
        i = slots[_slot(slots, places, onward.place)]
        if i >= 0 and onward.user != user:
            counts[i, MOVERS] += 1
    for i in range(len(places)):
        if counts[i, VISITORS] < MIN_PEOPLE:
            counts[i, VISITORS] = counts[i, MOVERS] = 0


@subroutine
def _slot(slots: np.ndarray, places: np.ndarray, place: int) -> int:
    """Where a place is, or would be, in a small hash table."""
    slot = place % len(slots)
    while slots[slot] >= 0 and places[slots[slot]] != place:
        slot = (slot + 1) % len(slots)
    return slot
