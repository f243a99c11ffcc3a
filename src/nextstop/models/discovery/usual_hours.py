"""When places of a kind tend to be open. That ranks a place with no stated hours, and no more."""

import numpy as np

from nextstop.core.local_time import DAY_S, HOUR_S, offset_at
from nextstop.core.places.kinds import KINDS
from nextstop.core.world import World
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
SHUT_PENALTY = 4.5


def _penalties() -> np.ndarray:
    table, hours = np.zeros((NO_KIND + 1, 24)), np.arange(24) + 0.5
    for kind, edges in _HOURS.items():
        shut = (np.interp(hours + day, edges, (1, 0, 0, 1)) for day in (0, 24))
        table[KINDS.index(kind)] = SHUT_PENALTY * np.minimum(*shut)
    return table


_PENALTIES = _penalties()


def penalty_of(kind: str | None, hour: float) -> float:
    return float(_PENALTIES[KINDS.index(kind), int(hour)]) if kind in _HOURS else 0.0


def penalty_at(world: World, places: np.ndarray, kinds: np.ndarray, time_s: int) -> np.ndarray:
    zones, which = np.unique(world.places.table["zone"][places], return_inverse=True)
    local_s = np.array([time_s + offset_at(world.places.zones[x], time_s) for x in zones], int)
    return np.asarray(_PENALTIES[kinds, (local_s % DAY_S // HOUR_S)[which]])
