"""What a place's entry in the catalogue says of it, as something to add to its logit."""

from collections import Counter

import numpy as np

from nextstop.core.compiled import compiled
from nextstop.core.indexes.packed_texts import take
from nextstop.core.places.kinds import KINDS
from nextstop.models.discovery.candidates import Search
from nextstop.models.discovery.renown import renown_of
from nextstop.models.kernels import apart_km2

NAMELESS, CHAIN, DESCRIBED, APPEAL = -2.0, -0.7, 0.25, 0.7
MIN_BRANCHES = 2
ENOUGH_KNOWN = 20  # candidates that the crowd has been to
SHOPPING = KINDS.index("shopping")
# The shares of renown that count for a resident, and where the crowd has been everywhere.
RATINGS_AT_HOME, FAME_AT_HOME, BESIDE_A_CROWD = 0.6, 0.3, 0.1
TOWN_KM2 = 20.0**2
SETTLED_VISITS = 20  # with so many in a town, someone is half a resident


def for_listing(search: Search, found: np.ndarray) -> np.ndarray:
    """Where no crowd speaks for a place, its entry does. And a known chain is no discovery."""
    catalogue, index, places = search.world.places, search.place_index, found["place"].tolist()
    by_entry = np.zeros(len(places))
    if np.count_nonzero(found["visitors"]) < ENOUGH_KNOWN:  # or local custom is the better guide
        categories = catalogue.table["guide_category"][found["place"]]
        # Few people want to be sent to a shoe shop, unless they have shown that they do.
        appeal = index.appeal[categories]
        appeal = np.where((appeal == 0) & (index.kinds[categories] == SHOPPING), -1, appeal)
        is_favourite = (index.topics[categories][:, None] == search.profile.favourites).any(axis=1)
        by_entry = APPEAL * np.where(is_favourite, np.maximum(appeal, 0), appeal)
    if not any(names := take(catalogue.names, places)):
        return np.asarray(by_entry * (found["visitors"] == 0))
    sites, hours = (take(catalogue.details[x], places) for x in ("website", "opening_hours"))
    by_entry += DESCRIBED * np.array([bool(a) + bool(b) for a, b in zip(sites, hours, strict=True)])
    branches = Counter(names)
    branches.update(dict.fromkeys(take(catalogue.names, search.visited()), MIN_BRANCHES))
    by_name = [CHAIN * (branches[x] >= MIN_BRANCHES) if x else NAMELESS for x in names]
    return np.asarray(by_name + by_entry * (found["visitors"] == 0))


def for_renown(search: Search, found: np.ndarray) -> np.ndarray:
    """Three rows: for ratings, for fame, and for warning signs."""
    if not len(search.world.places.tags.pairs):
        return np.zeros((3, len(found)))
    renown = renown_of(search.world.places, found["place"], search.place_index.appeal)
    if renown.any():
        told = np.count_nonzero(found["visitors"]) / ENOUGH_KNOWN
        weight = BESIDE_A_CROWD + (1 - BESIDE_A_CROWD) / (1 + told**2)
        away = as_a_visitor(search.profile.places, search.profile.here)
        renown[0] *= weight * (RATINGS_AT_HOME + (1 - RATINGS_AT_HOME) * away)
        renown[1] *= weight * (FAME_AT_HOME + (1 - FAME_AT_HOME) * away)
        renown[2] *= found["visitors"] == 0
    return renown


@compiled
def as_a_visitor(own: np.ndarray, here: np.ndarray) -> float:
    """From 1 where the user has never been, towards 0 where they live."""
    visits = 0.0
    for spot in here:
        for place in own:
            visits += place.visits * (apart_km2(place, spot) <= TOWN_KM2)
    return 1 / (1 + (visits / SETTLED_VISITS) ** 2)
