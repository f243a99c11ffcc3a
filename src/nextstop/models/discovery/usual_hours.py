"""When places of a sort tend to be open. That ranks a place, and never leaves one out."""

from functools import lru_cache

import numpy as np

from nextstop.core.local_time import DAY_S, HOUR_S, offset_at
from nextstop.core.places.kinds import KINDS
from nextstop.core.world import World
from nextstop.models.discovery.stop_times import CINEMA, NIGHTCLUB, THEATRE, custom_of
from nextstop.models.discovery.topics import NO_KIND

# The local hours at which some have opened, most have, most still are open, and the last shut.
_HOURS = {
    "food": (7, 11, 22, 25),
    "cafe": (6, 8, 18, 22),
    "nightlife": (11, 17, 25, 28),
    "culture": (9, 11, 18, 23),
    "outdoors": (5, 7, 20, 24),
    "sport": (5, 8, 21, 23),
    "shopping": (8, 10, 18, 21),
    "errand": (6, 9, 19, 23),
    "health": (7, 9, 17, 21),
}
# These keep later hours than their kinds do.
_OWN_HOURS = {THEATRE: (15, 17, 20, 23), CINEMA: (10, 13, 22, 25), NIGHTCLUB: (18, 22, 27, 29)}
SHUT_PENALTY = 4.5


def _by_hour(edges: tuple[int, ...] | None) -> np.ndarray:
    if edges is None:
        return np.zeros(24)
    shut = (np.interp(np.arange(24) + 0.5 + day, edges, (1, 0, 0, 1)) for day in (0, 24))
    return np.asarray(SHUT_PENALTY * np.minimum(*shut))


# A row for each kind, one for no kind, and then one for each of `_OWN_HOURS`.
_PENALTIES = np.array(list(map(_by_hour, [*map(_HOURS.get, KINDS), None, *_OWN_HOURS.values()])))
_ROWS = {custom: row for row, custom in enumerate(_OWN_HOURS, NO_KIND + 1)}
_IS_SHOW = np.array([False] * (NO_KIND + 1) + [custom.is_show for custom in _OWN_HOURS])


@lru_cache(maxsize=16384)
def _own_row(category: str) -> int:
    return _ROWS.get(custom_of(category), 0)


def sorts_of(world: World, places: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """Each place's kind, or a code after those if its category has hours of its own."""
    names, categories = world.places.categories.names, world.places.table["guide_category"][places]
    own = np.zeros(len(names), np.int64)
    present = list(set(categories.tolist()))
    own[present] = [_own_row(names[x]) for x in present]
    return np.where(own[categories], own[categories], kinds)


def are_shows(sorts: np.ndarray) -> np.ndarray:
    return np.asarray(_IS_SHOW[sorts])


def penalty_at(world: World, places: np.ndarray, sorts: np.ndarray, time_s: int) -> np.ndarray:
    zones, which = np.unique(world.places.table["zone"][places], return_inverse=True)
    local_s = np.array([time_s + offset_at(world.places.zones[x], time_s) for x in zones], int)
    return np.asarray(_PENALTIES[sorts, (local_s % DAY_S // HOUR_S)[which]])
