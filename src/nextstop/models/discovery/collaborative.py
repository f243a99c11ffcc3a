"""Where people like the user have been. It reads the crowd alone, and a bounded part of it."""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import allocating_subroutine, compiled, subroutine
from nextstop.core.crowd import (
    CrowdArrays,
    count_of,
    cutoff_s,
    has_crowd,
    is_crowd,
    latest,
    own_part,
)
from nextstop.core.indexes.visit_index import count_until
from nextstop.core.local_time import DAY_S
from nextstop.core.world import World
from nextstop.models.discovery.place_index import Day
from nextstop.models.kernels import Record, largest
from nextstop.models.query import Query

VISITORS_READ, PLACES_READ, DEPARTURES_READ = 100, 90, 50  # the latest of each list
MAX_SEEDS, MAX_PEERS = 80, 50
TREND_VISITORS = 48
LATELY_DAYS = 25.0

EVIDENCE = np.dtype(
    [
        ("place", "i4"),
        ("visitors", "f4"),  # other people, or 0 if they are no crowd
        ("trend", "f4"),  # those who first came in the last 60 days
        ("peers", "f4"),  # of the people most like the user, how many have been
        ("user_cf", "f4"),
        ("item_cf", "f4"),
        ("recent_cf", "f4"),
        ("moves", "f4"),  # people's first visits straight after one of the user's places
    ]
)


class CrowdView(NamedTuple):
    """The crowd as one user may see it at one moment."""

    arrays: CrowdArrays
    popularity: np.ndarray
    user: int
    until_s: int
    rows: int  # the visits that count
    latest_s: int  # trends count back from the crowd's last visit


def view_of(world: World, query: Query, day: Day) -> CrowdView:
    crowd, until_s = world.crowd(query.now_s), cutoff_s(query.now_s)
    rows = crowd.rows_before(until_s)
    latest_s = crowd.visits["time_s"].item(rows - 1) if rows else 0
    return CrowdView(crowd.arrays, day.popularity, query.user, until_s, rows, latest_s)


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


@allocating_subroutine
def _alike(crowd: CrowdView, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone who shares a place with the user, how much they share, and its cosine."""
    (visits, by_place, by_user, _), rows = crowd.arrays, crowd.rows
    shared = np.zeros(len(by_user.spans), np.float32)
    users, count = np.empty(len(seeds) * VISITORS_READ + 1, np.int64), 0
    for seed in seeds:
        if seed.interest == 0 or not has_crowd(crowd.arrays, seed.place, crowd.user, rows):
            continue
        start, end = latest(visits, by_place, seed.place, rows, VISITORS_READ)
        weight = seed.interest / math.sqrt(count_of(by_place, seed.place, rows)) + 1e-9
        for j in range(start, end):
            user = visits[by_place.pool[j]].user
            if user != crowd.user:
                users[count] = user
                count += shared[user] == 0
                shared[user] += weight
    overlap, likeness = np.empty(count), np.empty(count)
    for i in range(count):
        overlap[i] = shared[users[i]]
        likeness[i] = shared[users[i]] / math.sqrt(count_of(by_user, users[i], rows) + 3)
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
    (visits, _, by_user, by_origin), size = crowd.arrays, 0
    for place in others:
        size = _enter(place, slots, found, size)
    users, overlap, likeness = _alike(crowd, seeds)
    for i in largest(likeness, peers):
        start, end = latest(visits, by_user, users[i], crowd.rows, PLACES_READ)
        for j in range(start, end):
            visit = visits[by_user.pool[j]]
            size = _enter(visit.place, slots, found, size)
            entry = found[slots[visit.place] - 1]
            age = (crowd.latest_s - visit.visited_s) * (1 / DAY_S / LATELY_DAYS)
            entry.peers += 1
            entry.user_cf += likeness[i] * likeness[i]
            entry.item_cf += overlap[i]
            entry.recent_cf += likeness[i] / (1 + age * age)
    for seed in seeds:
        start, end = latest(visits, by_origin, seed.place, crowd.rows, DEPARTURES_READ)
        for j in range(start, end if is_crowd(end - start) else start):
            visit = visits[by_origin.pool[j]]
            if visit.user != crowd.user:
                size = _enter(visit.place, slots, found, size)
                share = seed.presence / ((end - start + 3) * (1 + visit.gap_h / 24))
                found[slots[visit.place] - 1].moves += share
    start, end = own_part(crowd.arrays, crowd.user, crowd.rows)
    for j in range(start, end):
        slot = slots[visits[by_user.pool[j]].place]
        if slot:
            found[slot - 1].visitors -= 1
    for entry in found[:size]:
        if entry.place < len(slots):
            slots[entry.place], known = 0, crowd.popularity[entry.place]
            if known.visitors == 0:
                _work_out(crowd, entry.place, known)
            entry.visitors, entry.trend = entry.visitors + known.visitors, known.trend
        if is_crowd(entry.visitors):
            entry.item_cf /= math.sqrt(entry.visitors)
        else:
            _clear(entry)
    return size


@subroutine
def _work_out(crowd: CrowdView, place: int, known: Record) -> None:
    """Fills in a place's POPULARITY."""
    visits, (spans, pool) = crowd.arrays.visits, crowd.arrays.by_place
    start, end = latest(visits, crowd.arrays.by_place, place, crowd.rows, TREND_VISITORS)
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
