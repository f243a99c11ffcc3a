"""Where people like the user have been. It reads the crowd alone, and a bounded part of it."""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import allocating_subroutine, compiled, prefetch, subroutine
from nextstop.core.crowd import MIN_PEOPLE, cutoff_s
from nextstop.core.indexes.visit_index import count_until
from nextstop.core.local_time import DAY_S
from nextstop.core.world import World
from nextstop.models.discovery.kernels import Record, first_from, largest
from nextstop.models.discovery.place_index import Day
from nextstop.models.query import Query

VISITORS_READ, PLACES_READ, DEPARTURES_READ = 100, 90, 50  # the latest of each list
MAX_SEEDS, MAX_PEERS = 80, 50
TREND_VISITORS = 48
LATELY_DAYS = 25.0

EVIDENCE = np.dtype(
    [
        ("place", "i4"),
        ("visitors", "f4"),  # other people, or 0 if they are fewer than three
        ("trend", "f4"),  # those who first came in the last 60 days
        ("peers", "f4"),  # of the people most like the user, how many have been
        ("user_cf", "f4"),
        ("item_cf", "f4"),
        ("recent_cf", "f4"),
        ("moves", "f4"),  # people's first visits straight after one of the user's places
    ]
)


class CrowdView(NamedTuple):
    """The crowd as one user may see it at one moment, in the plain arrays of compiled code."""

    visits: np.ndarray
    place_spans: np.ndarray
    place_pool: np.ndarray
    user_spans: np.ndarray
    user_pool: np.ndarray
    origin_spans: np.ndarray
    origin_pool: np.ndarray
    popularity: np.ndarray
    user: int
    until_s: int
    rows: int  # those of `visits` that count
    latest_s: int  # trends count back from the crowd's last visit


def view_of(world: World, query: Query, day: Day) -> CrowdView:
    crowd, until_s = world.crowd(query.now_s), cutoff_s(query.now_s)
    rows = crowd.rows_before(until_s)
    return CrowdView(
        crowd.visits,
        crowd.by_place.spans,
        crowd.by_place.pool,
        crowd.by_user.spans,
        crowd.by_user.pool,
        crowd.by_origin.spans,
        crowd.by_origin.pool,
        day.popularity,
        query.user,
        until_s,
        rows,
        crowd.visits["time_s"].item(rows - 1) if rows else 0,
    )


def evidence_for(
    crowd: CrowdView, seeds: np.ndarray, others: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    """For the distinct places of `others`, first and in order, and then for all that peers reach.

    `seeds` are of OWN_PLACE. `slots` has a zero for every public place, and has so afterwards.
    """
    found = np.empty(len(others) + MAX_PEERS * PLACES_READ + MAX_SEEDS * DEPARTURES_READ, EVIDENCE)
    return found[
        : _gather(crowd, seeds[:MAX_SEEDS], MAX_PEERS, others.astype(np.int64), slots, found)
    ]


@subroutine
def _latest(spans: np.ndarray, pool: np.ndarray, key: int, rows: int, most: int) -> tuple[int, int]:
    """The part of the pool that has the last few of a list's visits that count."""
    start = spans[key].start
    end = start + spans[key].count
    if end > start and pool[end - 1] >= rows:
        end = start + first_from(pool[start:end], rows)
    return max(start, end - most), end


@allocating_subroutine
def _alike(crowd: CrowdView, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone who shares a place with the user, how much they share, and its cosine."""
    visits, spans, pool = crowd.visits, crowd.place_spans, crowd.place_pool
    shared = np.zeros(len(crowd.user_spans), np.float32)
    users, count = np.empty(len(seeds) * VISITORS_READ + 1, np.int64), 0
    for seed in seeds:
        start, end = _latest(spans, pool, seed.place, crowd.rows, VISITORS_READ)
        others = 0
        for j in range(start, min(end, start + MIN_PEOPLE + 1)):
            others += visits[pool[j]].user != crowd.user
        if others < MIN_PEOPLE or seed.interest == 0:
            continue
        for j in range(start, end):
            prefetch(visits, pool[j])
        weight = seed.interest / math.sqrt(end - spans[seed.place].start) + 1e-9
        for j in range(start, end):
            user = visits[pool[j]].user
            if user != crowd.user:
                users[count] = user
                count += shared[user] == 0
                shared[user] += weight
    overlap, likeness = np.empty(count), np.empty(count)
    for i in range(count):
        start, end = _latest(crowd.user_spans, crowd.user_pool, users[i], crowd.rows, 2**31)
        overlap[i], likeness[i] = shared[users[i]], shared[users[i]] / math.sqrt(end - start + 3)
    return users[:count], overlap, likeness


@compiled
def _gather(
    crowd: CrowdView,
    seeds: np.ndarray,
    peers: int,
    others: np.ndarray,
    slots: np.ndarray,
    found: np.ndarray,
) -> int:
    visits, size = crowd.visits, 0
    for place in others:
        size = _enter(place, slots, found, size)
    users, overlap, likeness = _alike(crowd, seeds)
    spans, pool = crowd.user_spans, crowd.user_pool
    for i in largest(likeness, peers):
        start, end = _latest(spans, pool, users[i], crowd.rows, PLACES_READ)
        for j in range(start, end):
            prefetch(visits, pool[j])
        for j in range(start, end):
            visit = visits[pool[j]]
            size = _enter(visit.place, slots, found, size)
            entry = found[slots[visit.place] - 1]
            age = (crowd.latest_s - visit.visited_s) * (1 / DAY_S / LATELY_DAYS)
            entry.peers += 1
            entry.user_cf += likeness[i] * likeness[i]
            entry.item_cf += overlap[i]
            entry.recent_cf += likeness[i] / (1 + age * age)
    for seed in seeds:
        start, end = _latest(
            crowd.origin_spans, crowd.origin_pool, seed.place, crowd.rows, DEPARTURES_READ
        )
        for j in range(start, end if end - start >= MIN_PEOPLE else start):
            visit = visits[crowd.origin_pool[j]]
            if visit.user != crowd.user:
                size = _enter(visit.place, slots, found, size)
                share = seed.presence / ((end - start + 3) * (1 + visit.gap_h / 24))
                found[slots[visit.place] - 1].moves += share
    if crowd.user >= 0:  # the crowd may hold a visit that the user has since taken back
        start, end = _latest(spans, pool, crowd.user, crowd.rows, 2**31)
        for j in range(start, end):
            slot = slots[visits[pool[j]].place]
            if slot:
                found[slot - 1].visitors -= 1
    for entry in found[:size]:
        if entry.place < len(slots):
            slots[entry.place], known = 0, crowd.popularity[entry.place]
            if known.visitors == 0:
                _work_out(crowd, entry.place, known)
            entry.visitors, entry.trend = entry.visitors + known.visitors, known.trend
        if entry.visitors < MIN_PEOPLE:
            _clear(entry)
        else:
            entry.item_cf /= math.sqrt(entry.visitors)
    return size


@subroutine
def _work_out(crowd: CrowdView, place: int, known: Record) -> None:
    """Fills in a place's POPULARITY."""
    visits, spans, pool = crowd.visits, crowd.place_spans, crowd.place_pool
    start, end = _latest(spans, pool, place, crowd.rows, TREND_VISITORS)
    known.visitors = end - spans[place].start if end > start else -1
    if end == start:
        return
    returned = 0
    for j in range(start, end):
        visit = visits[pool[j]]
        age2 = ((crowd.latest_s - visit.visited_s) / DAY_S) ** 2
        known.new_in_5_days += 1 / (1 + age2 / 5**2)
        known.new_in_20_days += 1 / (1 + age2 / 20**2)
        known.new_in_80_days += 1 / (1 + age2 / 80**2)
        returned += visit.returned_s < crowd.until_s
    known.return_rate = (returned + 0.5) / (end - start + 2)
    known.trend = known.visitors - count_until(
        spans, pool, visits, place, crowd.latest_s - 60 * DAY_S, 0
    )
    known.age = math.log1p(
        min((crowd.latest_s - visits[pool[spans[place].start]].visited_s) / DAY_S, 200)
    )


@subroutine
def _enter(place: int, slots: np.ndarray, found: np.ndarray, size: int) -> int:
    """A place beyond `slots` is private, and so comes only from the caller, once."""
    if place < len(slots):
        if slots[place]:
            return size
        slots[place] = size + 1
    found[size].place = place
    _clear(found[size])
    return size + 1


@subroutine
def _clear(entry: Record) -> None:
    entry.visitors = entry.trend = entry.peers = 0
    entry.user_cf = entry.item_cf = entry.recent_cf = entry.moves = 0
