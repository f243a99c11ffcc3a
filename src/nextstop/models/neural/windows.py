"""The latest visits of each query, as padded tensors."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.world import World
from nextstop.models.query import Query

SLOTS = 16


class Windows(NamedTuple):
    """Each field is [queries, length], padded on the left, but `user`, which is [queries]."""

    user: Tensor
    place: Tensor
    category: Tensor
    slot: Tensor
    real: Tensor  # False on padding

    def part(self, columns: slice) -> "Windows":
        return Windows(self.user, *(field[:, columns] for field in self[1:]))


def time_slots(visits: np.ndarray) -> np.ndarray:
    """Three-hour slots of local time: 0-7 on workdays, 8-15 on weekends and public holidays."""
    of_day = (visits["time_s"] + visits["offset_s"]) % DAY_S // (3 * HOUR_S)
    return np.asarray(of_day + 8 * visits["day_off"])


def latest_rows(histories: Sequence[np.ndarray], length: int) -> np.ndarray:
    """The rows of each history's last visits, padded on the left with -1."""
    rows = np.full((len(histories), length), -1, np.int64)
    for line, history in zip(rows, histories, strict=True):
        kept = history[-length:]
        line[length - len(kept) :] = kept
    return rows


def target_times_s(queries: Sequence[Query]) -> np.ndarray:
    """When each visit is to happen: now, unless the caller says."""
    return np.array([query.now_s if query.at_s is None else query.at_s for query in queries])


def each_users_last(world: World, rows: np.ndarray) -> np.ndarray:
    latest_first = rows[np.argsort(world.visits["time_s"][rows], kind="stable")][::-1]
    _, which = np.unique(world.visits["user"][latest_first], return_index=True)
    return np.asarray(latest_first[which])
