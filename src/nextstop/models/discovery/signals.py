"""What the network reads of each candidate. Nothing here names a user, a place or a position."""

import math

import numpy as np

from nextstop.core.compiled import (
    allocating_subroutine,
    compiled,
    subroutine,
    vectorised_subroutine,
)
from nextstop.core.crowd import count_of, has_crowd
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.models.discovery.candidates import Search
from nextstop.models.discovery.collaborative import CrowdView
from nextstop.models.discovery.topics import NO_KIND, NO_TOPIC
from nextstop.models.kernels import Record, apart_km2, offset_km

# A signal is read as the logarithm of its value plus a floor, below which it hardly matters.
# Each has the cause of a rank that it tells of, if any.
_RELATIVE = {  # these are given again, as a share of the candidates' largest
    "visitors": (1, "crowd"),
    "new_in_40_days": (0.4, "crowd"),
    "busy_days": (0.3, "crowd"),
    "new_in_3_days": (0.05, "trend"),
    "new_in_10_days": (0.15, "trend"),
    "peers": (0.5, "peers"),
    "user_cf": (1e-4, "peers"),
    "sharp_cf": (1e-7, "peers"),
    "item_cf": (0.01, "peers"),
    "recent_cf": (0.01, "peers"),
    "fresh_cf": (2e-3, "peers"),
    "current_cf": (1e-7, "peers"),
    "rare_cf": (5e-4, "peers"),
    "along": (1e-4, "peers"),
    "moves": (1e-4, "peers"),
    "area_cf": (1e-3, None),
    "area_visitors": (3, None),
    "area_lately": (1, None),
    "busyness": (1, None),
    "own_in_50_m": (1e-5, "nearness"),
    "own_in_200_m": (1e-4, "nearness"),
    "own_in_1_km": (1e-3, "nearness"),
    "own_in_5_km": (1e-3, "nearness"),
    "recent_in_500_m": (1e-4, "nearness"),
    "recent_in_3_km": (1e-3, "nearness"),
    "tried_in_500_m": (1e-4, "nearness"),
    "tried_in_3_km": (1e-3, "nearness"),
}
_PLAIN = {
    "return_rate": (0.1, "crowd"),
    "age_days": (1, "crowd"),
    "draw_km": (0.3, "crowd"),
    "roaming": (2, "crowd"),
    "topic_pull": (0.05, None),
    "topic_usual": (1e-3, None),
    "to_own_place": (0.03, "nearness"),
    "to_home": (0.3, "nearness"),
    "to_here": (0.01, "nearness"),
    "topic_places": (0.01, "topic"),
    "topic_visits": (0.01, "topic"),
    "topic_tried": (0.01, "topic"),
    "kind_places": (0.03, "topic"),
}
_CONTEXT = {
    "has_near": 1,
    "has_here": 1,
    "own_places": 1,
    "own_visits": 1,
    "absent_days": 1,
    "own_range_km": 0.5,
    "crowd_size": 1,
    # How far this user's past has followed the crowd, their own haunts and their own topics.
    "own_fashion": 1,
    "own_unshared": 0.1,
    "own_adjacent": 0.1,
    "own_repeated": 0.1,
    "known_share": 0.1,  # of the candidates, those that have a crowd
}
_ALL = (
    _RELATIVE
    | {f"{name}_share": (0.3, cause) for name, (_, cause) in _RELATIVE.items()}
    | _PLAIN
    | {name: (floor, None) for name, floor in _CONTEXT.items()}
    | dict.fromkeys(DESTINATIONS, (1, None))
)
NAMES = tuple(_ALL)
SIGNALS = np.dtype([(name, "f4") for name in NAMES])
FLOORS = np.array([floor for floor, _ in _ALL.values()], np.float32)
# For each cause of a rank, which of the signals tell of it.
GROUPS = {
    cause: np.array([its == cause for _, its in _ALL.values()])
    for cause in ("crowd", "peers", "trend", "nearness", "topic")
}
RELATIVE, KINDS_READ = len(_RELATIVE), len(DESTINATIONS)
FIRST_KIND = len(NAMES) - KINDS_READ
NEXT_DOOR_KM2 = 0.4**2  # within a short walk, nearer is hardly better
FAR_KM2, ADJACENT_KM2 = 100.0**2, 0.15**2
HABIT_PLACES = 50


def signals_of(search: Search, found: np.ndarray) -> np.ndarray:
    """A row for each candidate, with a column for each of `NAMES`."""
    index, profile, day = search.place_index, search.profile, search.day
    signals = np.zeros((len(found), len(NAMES)), np.float32)
    places = search.world.places.table, index.kinds, index.topics, index.cells, index.in_cell
    crowd = search.crowd, day.by_cell, day.by_category
    user = profile.places, profile.here, search.query.near is not None, float(profile.absent_days)
    _fill(found, places, crowd, user, signals.view(SIGNALS)[:, 0], signals)
    return np.log(signals, out=signals)


@compiled
def _fill(
    found: np.ndarray,
    places: tuple,
    crowd: tuple,
    user: tuple,
    records: np.ndarray,
    signals: np.ndarray,
) -> None:
    """All but the logarithms, which NumPy takes on vectors. `records` is a view of `signals`."""
    (table, kinds, topics, cells, in_cell), (view, by_cell, by_category) = places, crowd
    own, here, has_near, absent_days = user
    columns, own_topics, by_kind = _own_columns(own)
    habits, home, visits, range_km, known = _habits(own, view), 0, 0.0, 0.0, 0
    for j in range(len(own)):
        home, visits = j if own[j].presence > own[home].presence else home, visits + own[j].visits
    for place in own:
        range_km += place.presence * math.sqrt(min(apart_km2(place, own[home]), 900))
    for i in range(len(found)):
        entry, out = found[i], records[i]
        spot = table[entry.place]
        kind, topic = kinds[spot.guide_category], topics[spot.guide_category]
        if entry.visitors:
            _of_the_crowd(entry, view.popularity[entry.place], out)
            known += 1
        cell = 0 if spot.private else cells[entry.place]
        out.busyness, out.area_cf = in_cell[cell], entry.area_cf
        out.area_visitors, out.area_lately = by_cell[cell, 0], by_cell[cell, 1]
        out.topic_pull = 1
        if spot.guide_category < len(by_category):
            out.topic_pull = by_category[spot.guide_category, 0]
            out.topic_usual = by_category[spot.guide_category, 1]
        out.to_own_place = out.to_home = out.to_here = 1
        if len(own):
            _beside_own(columns, own_topics, _from(own[0], spot), topic or -1, out)
            out.to_home = math.sqrt(min(apart_km2(spot, own[home]), FAR_KM2))
            out.kind_places = by_kind[kind] if topic != NO_TOPIC else 0
        for spot_here in here:
            out.to_here = math.sqrt(min(apart_km2(spot, spot_here), FAR_KM2) + NEXT_DOOR_KM2)
        out.has_near, out.has_here, out.own_places = has_near, len(here), len(own)
        out.own_visits, out.own_range_km = min(visits, 500), range_km
        out.own_fashion, out.own_unshared, out.own_adjacent, out.own_repeated = habits
        out.absent_days = min(max(absent_days, 0), 60)
        if kind < KINDS_READ:
            signals[i, FIRST_KIND + kind] = 1
    most = np.zeros(RELATIVE, np.float32)
    for i in range(len(found)):
        for k in range(RELATIVE):
            most[k] = max(most[k], signals[i, k])
    for i in range(len(found)):
        records[i].crowd_size, records[i].known_share = most[0], known / len(found)
        _finish(signals[i], most)


@vectorised_subroutine
def _finish(row: np.ndarray, most: np.ndarray) -> None:
    for k in range(RELATIVE):
        row[RELATIVE + k] = row[k] / (most[k] + FLOORS[k])
    for k in range(len(FLOORS)):
        row[k] += FLOORS[k]


@subroutine
def _of_the_crowd(entry: Record, known: Record, out: Record) -> None:
    out.visitors, out.peers, out.moves = entry.visitors, entry.peers, entry.moves
    out.user_cf, out.sharp_cf, out.item_cf = entry.user_cf, entry.sharp_cf, entry.item_cf
    out.recent_cf, out.fresh_cf, out.current_cf = entry.recent_cf, entry.fresh_cf, entry.current_cf
    out.rare_cf, out.along = entry.rare_cf, entry.along
    out.new_in_3_days, out.new_in_10_days = known.new_in_3_days, known.new_in_10_days
    out.new_in_40_days, out.busy_days = known.new_in_40_days, known.busy_days
    out.return_rate, out.age_days = known.return_rate, known.age_days
    out.draw_km, out.roaming = known.draw_km, known.roaming


@allocating_subroutine
def _own_columns(own: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The user's places by column, their topics, and each kind's share of them.

    The columns are a position, presence and recency. Then, as shares of all their destinations,
    come interest, its cube, and how lately it was tried.
    """
    columns, topics = np.zeros((8, len(own)), np.float32), np.empty(len(own), np.int32)
    by_kind, interest, cubed, tried = np.zeros(NO_KIND + 1), 2.0, 2.0, 0.05
    for j in range(len(own)):
        place, topics[j] = own[j], own[j].topic
        columns[0, j], columns[1, j], columns[2, j] = _from(own[0], place)
        columns[3, j], columns[4, j] = place.presence, place.recency
        if _is_destination(place):
            columns[5, j], columns[6, j] = place.interest, place.interest**3
            columns[7, j] = (place.presence + place.recency) / max(place.visits, 1)
            interest, cubed = interest + columns[5, j], cubed + columns[6, j]
            tried += columns[7, j]
    for j in range(len(own)):
        columns[5, j] /= interest
        columns[6, j] /= cubed
        columns[7, j] /= tried
        by_kind[own[j].kind] += columns[5, j]
    return columns, topics, by_kind


@subroutine
def _habits(own: np.ndarray, crowd: CrowdView) -> tuple[float, float, float, float]:
    """Of the user's destinations: their typical visitors, and the shares that have no crowd, that
    lie beside another of their places, and that share a topic with one."""
    count, fashion, unshared, adjacent, repeated = 2.0, 3.0, 0.5, 0.5, 0.5
    for i in range(min(len(own), HABIT_PLACES)):
        place, is_adjacent, is_repeated = own[i], False, False
        if not (place.visits and _is_destination(place)):
            continue
        for j in range(min(len(own), HABIT_PLACES)):
            is_adjacent |= (j != i) & (apart_km2(place, own[j]) < ADJACENT_KM2)
            is_repeated |= (j != i) & (place.topic == own[j].topic)
        if has_crowd(crowd.arrays, place.place, crowd.user, crowd.rows):
            fashion += math.log(count_of(crowd.arrays.by_place, place.place, crowd.rows))
        else:
            unshared += 1
        count, adjacent = count + 1, adjacent + is_adjacent
        repeated += is_repeated and place.topic != NO_TOPIC
    return math.exp(fashion / count), unshared / count, adjacent / count, repeated / count


@subroutine
def _is_destination(place: Record) -> bool:
    return bool(place.kind < KINDS_READ or place.kind == NO_KIND)


@subroutine
def _from(origin: Record, spot: Record) -> tuple[np.float32, ...]:
    x, y, z = offset_km(origin, spot)
    return np.float32(x), np.float32(y), np.float32(z)


@vectorised_subroutine
def _beside_own(
    columns: np.ndarray, topics: np.ndarray, at: tuple, topic: int, out: Record
) -> None:
    """How much of the user's life lies round a spot, and their interest in a topic."""
    one, nearest = np.float32(1), np.float32(FAR_KM2)
    door = block = quarter = town = lately_close = lately_near = np.float32(0)
    tried_close = tried_near = places = visits = tried_like = np.float32(0)
    for j in range(len(topics)):
        dx, dy, dz = columns[0, j] - at[0], columns[1, j] - at[1], columns[2, j] - at[2]
        km2 = dx * dx + dy * dy + dz * dz
        presence, recency, tried = columns[3, j], columns[4, j], columns[7, j]
        close, near = one / (one + km2 * np.float32(4)), one / (one + km2 * np.float32(1 / 9))
        door += presence / (one + km2 * np.float32(400))
        block += presence / (one + km2 * np.float32(25))
        quarter += presence / (one + km2)
        town += presence / (one + km2 * np.float32(0.04))
        lately_close, lately_near = lately_close + recency * close, lately_near + recency * near
        tried_close, tried_near = tried_close + tried * close, tried_near + tried * near
        nearest = min(nearest, km2 + np.float32(presence == 0) * np.float32(FAR_KM2))
        is_alike = np.float32(topics[j] == topic)
        places, visits = places + columns[5, j] * is_alike, visits + columns[6, j] * is_alike
        tried_like += tried * is_alike
    out.own_in_50_m, out.own_in_200_m, out.own_in_1_km, out.own_in_5_km = door, block, quarter, town
    out.recent_in_500_m, out.recent_in_3_km = lately_close, lately_near
    out.tried_in_500_m, out.tried_in_3_km = tried_close, tried_near
    out.topic_places, out.topic_visits, out.topic_tried = places, visits, tried_like
    out.to_own_place = math.sqrt(nearest)
