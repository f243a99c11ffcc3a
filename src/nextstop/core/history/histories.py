"""All that one user's stays and timeline are made from, as plain values that a worker can take."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nextstop.core.history.timeline import EditRow, RecordedVisit, StoredArea, StoredPlace
from nextstop.core.tracks import PackedFixes

APART_MS = 60 * 86_400_000  # changes further apart are followed one by one
# Some hours of a user's fixes and, by each device's key, the origins of those that are its own.
Chunk = tuple[PackedFixes, Mapping[int, list[int]]]


class Change(NamedTuple):
    """Of a device's fixes in a span, of other evidence in a span, or of edits or the catalogue."""

    key: int
    device_key: int | None
    from_ms: int | None
    until_ms: int | None


class Reach(NamedTuple):
    """How much of a history is read. The default is all of it."""

    since_s: int = 0  # the stays and recorded visits that end at or after this
    first_block: int = 0  # of the stops. Only with all of them can a timeline be built


class DeviceHistory(NamedTuple):
    mined: np.ndarray  # stays, in order
    kept: np.ndarray


class History(NamedTuple):
    user_key: int
    user: str
    generation: int
    pruned: int  # the revision at which their own places last changed, or later
    is_derived: bool  # if not, their check-ins are their timeline
    reach: Reach
    changes: list[Change]
    devices: dict[int, DeviceHistory]  # by key, in order
    recorded: list[RecordedVisit]  # in order
    edits: list[EditRow]  # oldest first
    claims: dict[int, StoredPlace]  # the places that the evidence, the stops or an edit name
    blocks: dict[int, np.ndarray]  # of stops
    areas: list[StoredArea]  # read only with all the blocks


def joined(spans_ms: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """The spans of changes in order, with those that are not far apart made one."""
    found: list[tuple[int, int]] = []
    for start_ms, end_ms in sorted(spans_ms):
        if found and start_ms - found[-1][1] <= APART_MS:
            found[-1] = found[-1][0], max(found[-1][1], end_ms)
        else:
            found.append((start_ms, end_ms))
    return found
