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
from nextstop.models.discovery.place_index import Day, PlaceIndex
from nextstop.models.kernels import Record, apart_km2, largest
from nextstop.models.query import Query

VISITORS_READ, PLACES_READ, DEPARTURES_READ = 100, 90, 50  # the latest of each list
MAX_SEEDS, MAX_PEERS = 80, 150
PEERS_PLACES_READ = 6000  # of all peers together
TREND_VISITORS, SAMPLED_VISITORS = 400, 24
LATELY_DAYS, FRESH_DAYS = 25.0, 5.0
PER_STEP = 0.7  # how a shared place's bearing fades along a peer's first visits

EVIDENCE = np.dtype(
    [
        ("place", "i4"),
        ("visitors", "f4"),  # other people, or 0 if they are no crowd
        ("trend", "f4"),  # those who first came in the last 60 days
        ("peers", "f4"),  # of the people most like the user, how many have been
        ("user_cf", "f4"),
        ("item_cf", "f4"),
        ("recent_cf", "f4"),  # by when the peers came
        ("fresh_cf", "f4"),
        ("current_cf", "f4"),  # by peers who share the user's latest places
        ("rare_cf", "f4"),  # by peers who share little-known places
        ("sharp_cf", "f4"),
        ("along", "f4"),  # by how few steps of a peer's lie between it and a shared place
        ("area_cf", "f4"),  # `user_cf` of all the places in its map cell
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
    crowd: CrowdView, seeds: np.ndarray, others: np.ndarray, index: PlaceIndex, table: np.ndarray
) -> np.ndarray:
    """For the distinct places of `others`, first and in order, and then for all that peers reach.

    `seeds` are of OWN_PLACE.
    """
    seeds, others = seeds[:MAX_SEEDS], others.astype(np.int64)
    found = np.empty(len(others) + PEERS_PLACES_READ + len(seeds) * (DEPARTURES_READ + 1), EVIDENCE)
    found = found[: _gather(crowd, seeds, others, table, index.slots, found)]
    _sum_by_cell(found, index.cells, index.cell_sums)
    return found


@allocating_subroutine
def _alike(crowd: CrowdView, seeds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Everyone who shares a place with the user, and the cosine of what they share.

    The last has, by user, how much they share: in all, of late, and by rare places.
    """
    (visits, by_place, by_user, _), rows = crowd.arrays, crowd.rows
    shared = np.zeros((len(by_user.spans), 3), np.float32)
    users, count = np.empty(len(seeds) * VISITORS_READ + 1, np.int64), 0
    for seed in seeds:
        if seed.interest == 0 or not has_crowd(crowd.arrays, seed.place, crowd.user, rows):
            continue
        start, end = latest(visits, by_place, seed.place, rows, VISITORS_READ)
        rarity = 1 / math.sqrt(count_of(by_place, seed.place, rows))
        weight = seed.interest * rarity + 1e-9
        for j in range(start, end):
            user = visits[by_place.pool[j]].user
            if user != crowd.user:
                users[count] = user
                count += shared[user, 0] == 0
                shared[user, 0] += weight
                shared[user, 1] += seed.recency * rarity
                shared[user, 2] += weight * rarity * rarity
    likeness = np.empty(count)
    for i in range(count):
        likeness[i] = shared[users[i], 0] / math.sqrt(count_of(by_user, users[i], rows) + 3)
    return users[:count], likeness, shared


@allocating_subroutine
def _from_peers(
    crowd: CrowdView, seeds: np.ndarray, slots: np.ndarray, found: np.ndarray, size: int
) -> int:
    """A peer adds to a place once. Meanwhile `area_cf` holds the bearing of the user's places."""
    (visits, _, by_user, _), left = crowd.arrays, PEERS_PLACES_READ
    users, likeness, shared = _alike(crowd, seeds)
    entries, bearing = np.empty(PLACES_READ, np.int64), np.empty(PLACES_READ, np.float32)
    for i in largest(likeness, MAX_PEERS):
        start, end = latest(visits, by_user, users[i], crowd.rows, PLACES_READ)
        if (left := left - (end - start)) < 0:
            break
        like, (overlap, current, rare) = likeness[i], shared[users[i]]
        current, rare, onward = current * like / overlap, rare * like / overlap, 0.0
        for j in range(end - start):
            visit = visits[by_user.pool[start + j]]
            size = _enter(visit.place, slots, found, size)
            entries[j] = slots[visit.place] - 1
            entry = found[entries[j]]
            age2 = ((crowd.latest_s - visit.visited_s) * (1 / DAY_S)) ** 2
            entry.peers += 1
            entry.user_cf += like * like
            entry.sharp_cf += like**4
            entry.item_cf += overlap
            entry.recent_cf += like / (1 + age2 * LATELY_DAYS**-2)
            entry.fresh_cf += like / (1 + age2 * FRESH_DAYS**-2)
            entry.current_cf += current * current
            entry.rare_cf += rare
            bearing[j] = onward = onward * PER_STEP + entry.area_cf
        back = 0.0
        for j in range(end - start - 1, -1, -1):
            entry = found[entries[j]]
            back = back * PER_STEP + entry.area_cf
            entry.along += bearing[j] + 0.5 * back
    return size


@compiled
def _sum_by_cell(found: np.ndarray, cells: np.ndarray, sums: np.ndarray) -> None:
    for entry in found:
        if entry.visitors:
            sums[cells[entry.place]] += entry.user_cf
    for entry in found:
        cell = cells[entry.place] if entry.place < len(cells) else 0
        entry.area_cf = sums[cell] if cell else 0
    for entry in found:
        if entry.visitors:
            sums[cells[entry.place]] = 0


@compiled
def _gather(
    crowd: CrowdView,
    seeds: np.ndarray,
    others: np.ndarray,
    table: np.ndarray,
    slots: np.ndarray,
    found: np.ndarray,
) -> int:
    (visits, _, by_user, by_origin), size = crowd.arrays, 0
    for place in others:
        size = _enter(place, slots, found, size)
    for seed in seeds:
        if seed.interest and has_crowd(crowd.arrays, seed.place, crowd.user, crowd.rows):
            size = _enter(seed.place, slots, found, size)
            visitors = count_of(crowd.arrays.by_place, seed.place, crowd.rows)
            found[slots[seed.place] - 1].area_cf = (seed.presence + seed.recency) / (visitors + 5)
    size = _from_peers(crowd, seeds, slots, found, size)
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
                _work_out(crowd, table, entry.place, known)
            entry.visitors, entry.trend = entry.visitors + known.visitors, known.trend
        if is_crowd(entry.visitors):
            entry.item_cf /= math.sqrt(entry.visitors)
        else:
            _clear(entry)
    return size


@subroutine
def _work_out(crowd: CrowdView, table: np.ndarray, place: int, known: Record) -> None:
    """Fills in a place's POPULARITY."""
    visits, (spans, pool) = crowd.arrays.visits, crowd.arrays.by_place
    start, end = latest(visits, crowd.arrays.by_place, place, crowd.rows, TREND_VISITORS)
    known.visitors = end - spans[place].start if end > start else -1
    if end == start:
        return
    returned, last_day = 0, -1
    for j in range(start, end):
        visit = visits[pool[j]]
        day, age2 = visit.visited_s // DAY_S, ((crowd.latest_s - visit.visited_s) / DAY_S) ** 2
        known.new_in_3_days += 1 / (1 + age2 / 3**2)
        known.new_in_10_days += 1 / (1 + age2 / 10**2)
        known.new_in_40_days += 1 / (1 + age2 / 40**2)
        known.busy_days += (day != last_day) / (1 + age2 / 30**2)
        returned, last_day = returned + (visit.returned_s < crowd.until_s), day
    known.return_rate = (returned + 0.5) / (end - start + 2)
    known.trend = known.visitors - count_until(
        spans, pool, visits, place, crowd.latest_s - 60 * DAY_S, 0
    )
    known.age_days = min((crowd.latest_s - visits[pool[spans[place].start]].visited_s) / DAY_S, 200)
    start, draw, moved, roaming = max(start, end - SAMPLED_VISITORS), 1.0, 1, 1.0
    for j in range(start, end):  # for geometric means, which no one person can move far
        visit = visits[pool[j]]
        roaming *= min(count_of(crowd.arrays.by_user, visit.user, crowd.rows), 200)
        if visit.came_from >= 0:
            draw *= min(apart_km2(table[place], table[visit.came_from]), 2500) + 0.1
            moved += 1
    known.draw_km, known.roaming = (4 * draw) ** (0.5 / moved), roaming ** (1 / (end - start))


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
    entry.fresh_cf = entry.current_cf = entry.rare_cf = entry.sharp_cf = entry.along = (
        entry.area_cf
    ) = 0
