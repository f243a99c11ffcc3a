"""What the network reads of each candidate. Nothing here names a user, a place or a position."""

import math

import numpy as np

from nextstop.core.compiled import compiled, subroutine, vectorised_subroutine
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.models.discovery.candidates import Search
from nextstop.models.discovery.topics import NO_KIND, NO_TOPIC
from nextstop.models.kernels import Record, apart_km2, offset_km

# Each of these is given as a logarithm, and again as a share of the candidates' largest.
_CROWD = "visitors", "peers", "user_cf", "item_cf", "recent_cf", "moves"
_TRENDS = "new_in_5_days", "new_in_20_days", "new_in_80_days"
_AROUND = "own_in_200_m", "own_in_1_km", "own_in_5_km", "recent_in_500_m", "recent_in_3_km"
_SCALED = *_CROWD, *_TRENDS, *_AROUND
_FLOORS = np.array(
    [1, 0.5, 1e-4, 0.01, 0.01, 1e-4, 0.1, 0.2, 0.5, 1e-4, 1e-3, 1e-3, 1e-4, 1e-3], np.float32
)
_PLAIN = (
    "return_rate",
    "age",
    "to_own_place",
    "to_here",
    "topic_share",
    "topic_visits",
    "kind_share",
    "busyness",
)
_CONTEXT = "has_near", "has_here", "own_places", "absence", "crowd_size"
NAMES = (*_SCALED, *(f"{name}_share" for name in _SCALED), *_PLAIN, *_CONTEXT, *DESTINATIONS)
FIRST_TREND, FIRST_AROUND, FIRST_PLAIN = len(_CROWD), len(_CROWD) + len(_TRENDS), 2 * len(_SCALED)
FIRST_KIND, KINDS_READ = len(NAMES) - len(DESTINATIONS), len(DESTINATIONS)
SCALED, BUSYNESS = len(_SCALED), NAMES.index("busyness")
_CAUSES = {
    "crowd": ("visitors", "return_rate", "age", "new_in_80_days"),
    "peers": _CROWD[1:],
    "trend": _TRENDS[:2],
    "nearness": (*_AROUND, "to_own_place", "to_here"),
    "topic": ("topic", "topic_visits", "kind"),
}
# For each cause of a rank, which of the signals tell of it.
GROUPS = {
    cause: np.array([name.removesuffix("_share") in names for name in NAMES])
    for cause, names in _CAUSES.items()
}
NEXT_DOOR_KM2 = 0.4**2  # within a short walk, nearer is hardly better


def signals_of(search: Search, found: np.ndarray) -> np.ndarray:
    """A row for each candidate, with a column for each of `NAMES`."""
    index, profile = search.place_index, search.profile
    signals = np.zeros((len(NAMES), len(found)), np.float32)  # by column, to work on whole ones
    about = (
        search.world.places.table,
        index.kinds,
        index.topics,
        index.density,
        search.crowd.popularity,
    )
    context = (
        float(search.query.near is not None),
        float(len(profile.here)),
        math.log1p(len(profile.places)),
        math.log1p(min(max(profile.absent_days, 0), 60)),
    )
    _fill(found, about, profile.places, profile.here, context, signals)
    for logged in signals[:SCALED], signals[FIRST_PLAIN + 2 : FIRST_PLAIN + 4], signals[BUSYNESS]:
        np.log(logged, out=logged)
    return signals.T


@compiled
def _fill(
    found: np.ndarray,
    about: tuple,
    own: np.ndarray,
    here: np.ndarray,
    context: tuple,
    signals: np.ndarray,
) -> None:
    """All but the logarithms, which NumPy takes on vectors."""
    table, kinds, topics, density, popularity = about
    by_kind, total, total_visits = np.zeros(NO_KIND + 1), 2.0, 2.0
    columns, own_topics = np.empty((6, len(own)), np.float32), np.empty(len(own), np.int32)
    for j in range(len(own)):
        place = own[j]
        by_kind[place.kind] += place.interest
        if place.kind < KINDS_READ:
            total += place.interest
            total_visits += place.interest**3
        columns[0, j], columns[1, j], columns[2, j] = _from(own[0], place)
        columns[3, j], columns[4, j], columns[5, j] = place.presence, place.recency, place.interest
        own_topics[j] = place.topic
    for i in range(len(found)):
        entry, out = found[i], signals[:, i]
        spot = table[entry.place]
        kind, topic = kinds[spot.guide_category], topics[spot.guide_category]
        if entry.visitors:
            known = popularity[entry.place]
            out[0], out[1], out[2] = entry.visitors, entry.peers, entry.user_cf
            out[3], out[4], out[5] = entry.item_cf, entry.recent_cf, entry.moves
            out[FIRST_TREND], out[FIRST_TREND + 1] = known.new_in_5_days, known.new_in_20_days
            out[FIRST_TREND + 2] = known.new_in_80_days
            out[FIRST_PLAIN], out[FIRST_PLAIN + 1] = known.return_rate, known.age
        out[FIRST_PLAIN + 2] = out[FIRST_PLAIN + 3] = 1
        if len(own):
            share, visits = _beside_own(columns, own_topics, _from(own[0], spot), topic, out)
            if topic != NO_TOPIC:
                out[FIRST_PLAIN + 4] = math.sqrt(min(float(share) / total, 1))
                out[FIRST_PLAIN + 5] = math.sqrt(min(float(visits) / total_visits, 1))
                out[FIRST_PLAIN + 6] = math.sqrt(min(by_kind[kind] / total, 1))
        for spot_here in here:
            out[FIRST_PLAIN + 3] = math.sqrt(min(apart_km2(spot, spot_here), 1e4) + NEXT_DOOR_KM2)
        out[BUSYNESS] = 1 if spot.private else density[entry.place] + 1
        if kind < KINDS_READ:
            out[FIRST_KIND + kind] = 1
    most_visitors, busiest = _most(signals[0]), _most(signals[BUSYNESS])
    for k in range(SCALED):
        floor, most = _FLOORS[k], _most(signals[k]) + _FLOORS[k]
        for i in range(len(found)):
            signals[SCALED + k, i] = signals[k, i] / most
            signals[k, i] = 1 + signals[k, i] / floor
    for i in range(len(found)):
        signals[BUSYNESS, i] /= busiest
        for k in range(len(context)):
            signals[BUSYNESS + 1 + k, i] = context[k]
    signals[FIRST_KIND - 1] = math.log1p(most_visitors)


@vectorised_subroutine
def _most(values: np.ndarray) -> np.float32:
    most = np.float32(0)
    for i in range(len(values)):
        most = max(most, values[i])
    return most


@subroutine
def _from(origin: Record, spot: Record) -> tuple[np.float32, ...]:
    x, y, z = offset_km(origin, spot)
    return np.float32(x), np.float32(y), np.float32(z)


@vectorised_subroutine
def _beside_own(
    columns: np.ndarray, topics: np.ndarray, at: tuple, topic: int, out: np.ndarray
) -> tuple[np.float32, np.float32]:
    """Writes how much of the user's life lies round a spot, and gives their interest in a topic."""
    one, nearest = np.float32(1), np.float32(1e4)
    block = quarter = town = lately_close = lately_near = share = visits = np.float32(0)
    for j in range(len(topics)):
        dx, dy, dz = columns[0, j] - at[0], columns[1, j] - at[1], columns[2, j] - at[2]
        km2, presence, recency = dx * dx + dy * dy + dz * dz, columns[3, j], columns[4, j]
        block += presence / (one + km2 * np.float32(25))
        quarter += presence / (one + km2)
        town += presence / (one + km2 * np.float32(0.04))
        lately_close += recency / (one + km2 * np.float32(4))
        lately_near += recency / (one + km2 * np.float32(1 / 9))
        nearest = min(nearest, km2 + np.float32(presence == 0) * np.float32(1e4))
        interest = columns[5, j] * np.float32(topics[j] == topic)
        share += interest
        visits += interest * interest * interest
    out[FIRST_AROUND], out[FIRST_AROUND + 1], out[FIRST_AROUND + 2] = block, quarter, town
    out[FIRST_AROUND + 3], out[FIRST_AROUND + 4] = lately_close, lately_near
    out[FIRST_PLAIN + 2] = math.sqrt(nearest + 0.003)
    return share, visits
