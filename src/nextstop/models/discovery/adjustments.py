"""What check-ins cannot teach the network: a user's feedback, and the sense of a good guide.

Each function gives what to add to the candidates' logits, so 0.7 doubles a place's odds.
"""

import numpy as np

from nextstop.core.geo import are_within
from nextstop.core.world import Personal
from nextstop.models.discovery.candidates import Search
from nextstop.models.discovery.topics import ADULT, NO_TOPIC

BY_TOPIC, BY_KIND = 1.0, 0.3  # times the root of the likes, or the dislikes' number to the 0.8
SAVE_AS_LIKE = 0.5
SAVED = 1.0
UNASKED_FOR = -4.0
SAME_TOWN_M = 30_000
TRAVELLING_TOPICS = 2


def for_feedback(search: Search, places: np.ndarray) -> np.ndarray:
    world, index = search.world, search.place_index
    personal, added = world.personal.get(search.query.user, Personal()), np.zeros(len(places))
    said = [*personal.liked, *personal.saved, *personal.disliked]
    if not said:
        return added
    lengths = len(personal.liked), len(personal.saved), len(personal.disliked)
    weights, categories = (
        np.repeat((1, SAVE_AS_LIKE, -1), lengths),
        world.places.table["guide_category"],
    )
    weights *= index.topics[categories[said]] != NO_TOPIC
    for codes, strength in (index.topics, BY_TOPIC), (index.kinds, BY_KIND):
        groups, which = np.unique(codes[categories[np.append(places, said)]], return_inverse=True)
        net = np.bincount(which[len(places) :], weights, len(groups))[which[: len(places)]]
        added += strength * (np.maximum(net, 0) ** 0.5 - np.maximum(-net, 0) ** 0.8)
    return np.asarray(added + SAVED * np.isin(places, personal.saved))


def for_tact(search: Search, places: np.ndarray) -> np.ndarray:
    """A strip club is popular, and still not the thing to put before just anyone."""
    index, categories = search.place_index, search.world.places.table["guide_category"][places]
    if (is_adult := index.appeal[categories] == ADULT).any():
        topics = index.topics[categories[is_adult], None]
        is_adult[is_adult] = (topics != search.profile.places["topic"]).all(axis=1)
    return np.asarray(UNASKED_FOR * is_adult)


def for_travelling(search: Search, places: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Far from their own climbing gym, a climber is shown this town's, high in the list.

    The network would not: people seldom try a second gym, since they seldom travel.
    """
    added, profile, table = np.zeros(len(places)), search.profile, search.world.places.table
    if not len(profile.here) or not len(profile.pursuits):
        return added
    here, own = [profile.here[axis][0] for axis in "xyz"], profile.places
    at_hand = set(own["topic"][are_within(own, here, SAME_TOWN_M)].tolist())
    if not (missed := [topic for topic in profile.pursuits.tolist() if topic not in at_hand]):
        return added
    topics, top = search.place_index.topics[table["guide_category"][places]], np.sort(values)[::-1]
    is_in_town = are_within(table.take(places), here, SAME_TOWN_M)
    offered = (np.flatnonzero((topics == topic) & is_in_town) for topic in missed)
    for rank, rows in enumerate([rows for rows in offered if len(rows)][:TRAVELLING_TOPICS]):
        best = rows[values[rows].argmax()]
        added[best] = max(top[min(2 * rank + 1, len(top) - 1)] - values[best], 0)
    return added
