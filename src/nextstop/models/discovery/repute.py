"""What a place's entry in the catalogue says of it, as something to add to its logit."""

from collections import Counter

import numpy as np

from nextstop.core.places.kinds import KINDS
from nextstop.models.discovery.candidates import Search

NAMELESS, CHAIN, DESCRIBED, APPEAL = -2.0, -0.7, 0.25, 0.7
MIN_BRANCHES = 2
ENOUGH_KNOWN = 20  # candidates that the crowd has been to
SHOPPING = KINDS.index("shopping")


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
    if not any(names := [catalogue.names[row] for row in places]):
        return np.asarray(by_entry * (found["visitors"] == 0))
    sites, hours = (catalogue.details[x] for x in ("website", "opening_hours"))
    by_entry += DESCRIBED * np.array([bool(sites[row]) + bool(hours[row]) for row in places])
    branches = Counter(names)
    branches.update({catalogue.names[row]: MIN_BRANCHES for row in search.visited()})
    by_name = [CHAIN * (branches[x] >= MIN_BRANCHES) if x else NAMELESS for x in names]
    return np.asarray(by_name + by_entry * (found["visitors"] == 0))
