"""The right answers to the guide's question: to which destinations will a user first go soon?"""

import numpy as np

from nextstop.core.local_time import DAY_S
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.core.world import World
from nextstop.models.discovery.place_index import PlaceIndex
from nextstop.models.discovery.topics import NO_KIND

HORIZON_S = 30 * DAY_S


def is_destination(world: World, places: np.ndarray) -> np.ndarray:
    table = world.places.table
    kinds = PlaceIndex.of(world).kinds[table["guide_category"][places]]
    return np.asarray(
        ~table["private"][places] & ((kinds < len(DESTINATIONS)) | (kinds == NO_KIND))
    )


def targets_after(world: World, moment_s: int, horizon_s: int = HORIZON_S) -> dict[int, np.ndarray]:
    """By user, the rows of their first visits to destinations in the month after a moment."""
    rows = world.in_time_order()
    start, end = world.visits["time_s"][rows].searchsorted(
        [moment_s, moment_s + horizon_s], "right"
    )
    rows = rows[start:end][world.visits["first"][rows[start:end]]]
    rows = rows[is_destination(world, world.visits["place"][rows])]
    rows = rows[np.argsort(world.visits["user"][rows], kind="stable")]
    users, starts = np.unique(world.visits["user"][rows], return_index=True)
    return dict(zip(users.tolist(), np.split(rows, starts)[1:], strict=True))
