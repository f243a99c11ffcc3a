"""All that one user's stays and timeline are made from, as plain values that a worker can take."""

from typing import NamedTuple

import numpy as np

from nextstop.core.history.timeline import EditRow, RecordedVisit, StoredArea, StoredPlace


class Change(NamedTuple):
    """Of a device's fixes in a span, of other evidence in a span, or of edits or the catalogue."""

    key: int
    device_key: int | None
    from_ms: int | None
    until_ms: int | None


class DeviceHistory(NamedTuple):
    mined: np.ndarray  # stays, in order
    kept: np.ndarray
    origins: list[int]  # those of the user's fixes that are this device's


class History(NamedTuple):
    user_key: int
    user: str
    generation: int
    changes: list[Change]
    devices: dict[int, DeviceHistory]  # by key, in order
    recorded: list[RecordedVisit]  # in order
    edits: list[EditRow]  # oldest first
    claims: dict[int, StoredPlace]  # every place that the evidence or an edit names
    blocks: dict[int, np.ndarray]  # of stops
    areas: list[StoredArea]
