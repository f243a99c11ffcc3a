"""A user's places, weighted: where they spend their days, and what they like."""

import math
from typing import NamedTuple

import numpy as np

from nextstop.core.compiled import compiled, first_from
from nextstop.core.geo import Position, unit_vector
from nextstop.core.local_time import DAY_S
from nextstop.core.places.catalogue import PLACE
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.core.records.guide import GOOD_RATING, POOR_RATING
from nextstop.core.world import NOTHING_SAID, World
from nextstop.models.discovery.grid import CELLS
from nextstop.models.discovery.interest import interest_of
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.place_topics import CATEGORY, FIRST_TAG, PlaceTopics
from nextstop.models.discovery.topics import NO_TOPIC
from nextstop.models.kernels import apart_km2, largest, numbered
from nextstop.models.query import Query

MAX_HISTORY = 2000  # visits
MAX_PLACES = 150
MAX_CENTRES = 4
CENTRES_APART_KM2 = 2.0**2
LASTING_DAYS, RECENT_DAYS = 120, 10
LIKE_AS_VISITS = 2
MAX_TOPICS = 6
DESTINATION_KINDS = len(DESTINATIONS)
PURSUIT_VISITS, PURSUIT_SHARE = 3, 0.05

OWN_PLACE = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("z", "f8"),
        ("place", "i8"),
        ("kind", "i8"),
        ("topic", "i8"),
        ("visits", "f8"),
        ("interest", "f8"),  # grows slowly with visits and fades slowly with age
        ("presence", "f8"),  # its share of where the user has been, and of where they were lately
        ("recency", "f8"),
    ]
)


class Profile(NamedTuple):
    places: np.ndarray  # of OWN_PLACE, the most interesting first
    here: np.ndarray  # where the user is, as one item of PLACE, or none
    centres: np.ndarray  # of PLACE: the spots around which to look
    absent_days: float
    favourites: np.ndarray  # topics
    pursuits: np.ndarray  # those of them that the user keeps up


def profile_of(world: World, index: PlaceIndex, query: Query) -> Profile:
    """Ages count back from the user's last visit, so old data answers as it did when new."""
    table, history = world.places.table, query.history[-MAX_HISTORY:]
    personal = world.personal.get(query.user, NOTHING_SAID)
    if len(personal.hidden):
        history = history[~np.isin(world.visits["place"][history], personal.hidden)]
    good = [row for row, stars in personal.rated if stars >= GOOD_RATING]
    poor = [row for row, stars in personal.rated if stars <= POOR_RATING]
    liked = np.array([*personal.saved, *good, *personal.liked][-MAX_PLACES:], np.int64)
    strengths = np.ones(len(liked))
    if len((interest := interest_of(world, query)).places):
        liked, strengths = (
            np.append(liked, interest.places),
            np.append(strengths, interest.strengths),
        )
    said = liked, strengths, np.array([*personal.disliked, *poor], np.int64)
    codes = index.kinds, index.topics
    own = np.zeros(len(history) + len(liked), OWN_PLACE)
    order = _weigh(world.visits, table, history, said, codes, own)
    own = own.take(order)
    if (topics := PlaceTopics.of(world.places)).in_tags:
        # Lunches at a "restaurant" with sushi show a taste for sushi, and none for restaurants.
        found = topics.of_places(world.places, own["place"])
        is_broad = (found[:, CATEGORY] == NO_TOPIC) & (found[:, FIRST_TAG] != NO_TOPIC)
        own["topic"][is_broad] = found[is_broad, FIRST_TAG]
    centres, *tastes = _summarise(own, index.public.by_topic.keys)
    last_s, last = query.now_s, -1
    if len(history):
        last_s, last = (world.visits[name].item(history[-1]) for name in ("time_s", "place"))
    absent_days = (query.now_s - last_s) / DAY_S
    if query.near is not None:
        here = spot_at(*query.near)
        return Profile(own, here, here, absent_days, *tastes)
    spots = table.take(list(dict.fromkeys([last, *centres.tolist()])) if len(history) else centres)
    return Profile(own, spots[: min(len(history), 1)], spots, absent_days, *tastes)


def profile_of_place(world: World, index: PlaceIndex, place: int, at: Position) -> Profile:
    """As of someone who likes just this place."""
    spot, own = spot_at(*at), np.zeros(1, OWN_PLACE)
    own["place"], own["interest"] = place, 1
    topics = index.topics[world.places.table["guide_category"][[place]]]
    return Profile(own, spot, spot, 0.0, topics, topics[:0])


def spot_at(lat: float, lon: float) -> np.ndarray:
    spot = np.zeros(1, PLACE)
    spot["lat"], spot["lon"] = lat, lon
    spot["x"], spot["y"], spot["z"] = unit_vector(lat, lon)
    return spot


@compiled
def _weigh(
    visits: np.ndarray,
    table: np.ndarray,
    history: np.ndarray,
    said: tuple,
    codes: tuple,
    own: np.ndarray,
) -> np.ndarray:
    """Fills `own` with the distinct places, and gives the positions of those to keep."""
    (liked, strengths, disliked), (kinds, topics) = said, codes
    places = np.empty(len(own), np.int64)
    for i in range(len(own)):
        places[i] = visits[history[i]].place if i < len(history) else liked[i - len(history)]
    numbers, count = numbered(places)
    for i in range(len(own)):
        entry = own[numbers[i]]
        entry.place = places[i]
        if i < len(history):
            age = (visits[history[-1]].time_s - visits[history[i]].time_s) / DAY_S
            entry.visits += 1
            entry.presence += math.exp(-age / LASTING_DAYS)
            entry.recency += math.exp(-min(age / RECENT_DAYS, 50))
        else:
            entry.interest += LIKE_AS_VISITS * strengths[i - len(history)]
    interest = np.empty(count)
    for i in range(count):
        entry, place = own[i], table[own[i].place]
        entry.x, entry.y, entry.z = place.x, place.y, place.z
        entry.kind, entry.topic = kinds[place.guide_category], topics[place.guide_category]
        interest[i] = math.sqrt(math.sqrt(entry.presence + entry.interest))
        for row in disliked:
            interest[i] *= row != entry.place
        entry.interest = interest[i]
        entry.presence, entry.recency = math.sqrt(entry.presence), math.sqrt(entry.recency)
    kept, presence, recency = largest(interest, MAX_PLACES), 1e-9, 1e-9
    for i in kept:
        presence, recency = presence + own[i].presence, recency + own[i].recency
    for i in kept:
        own[i].presence /= presence
        own[i].recency /= recency
    return kept


@compiled
def _summarise(own: np.ndarray, by_topic: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The weightiest places, no two close together; the favourite topics; and the pursuits.

    A favourite is one that the user goes to far more than the catalogue has it.
    """
    weights, topics = np.empty(len(own)), np.empty(len(own), np.int64)
    for i in range(len(own)):
        weights[i], topics[i] = own[i].presence + own[i].recency, own[i].topic
    centres, size = largest(weights, 20), 0
    for i in centres:
        is_apart = size < MAX_CENTRES
        for j in centres[:size]:
            is_apart &= apart_km2(own[i], own[j]) >= CENTRES_APART_KM2
        if is_apart:
            centres[size] = i
            size += 1
    for j in range(size):
        centres[j] = own[centres[j]].place
    numbers, count = numbered(topics)
    shares, visits, total = np.zeros(count), np.zeros(count), 1e-9
    for i in range(len(own)):
        topics[numbers[i]] = own[i].topic
        if own[i].kind < DESTINATION_KINDS and own[i].topic != NO_TOPIC:
            shares[numbers[i]] += own[i].interest ** 3
            visits[numbers[i]] += own[i].visits
            total += own[i].interest ** 3
    surprise = np.empty(count)
    for k in range(count):
        listed = first_from(by_topic, (topics[k] + 1) * CELLS) - first_from(
            by_topic, topics[k] * CELLS
        )
        share, usual = shares[k] / total, (listed + 1) / (len(by_topic) + 100)
        surprise[k] = share * math.log(share / usual) if share else -np.inf
    favourites, pursuits = np.empty(MAX_TOPICS, np.int64), np.empty(MAX_TOPICS, np.int64)
    liked = kept_up = 0
    for k in largest(surprise, MAX_TOPICS):
        favourites[liked] = pursuits[kept_up] = topics[k]
        liked += int(shares[k] > 0)
        kept_up += int(visits[k] >= PURSUIT_VISITS and shares[k] >= PURSUIT_SHARE * total)
    return centres[:size], favourites[:liked], pursuits[:kept_up]
