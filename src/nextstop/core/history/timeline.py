"""What a timeline is made from: stops, the places that evidence names, and the user's edits."""

from dataclasses import dataclass
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from nextstop.core.local_time import DAY_S
from nextstop.core.records.history import EditKind
from nextstop.core.records.places import Place

STAND_IN_PREFIX = "area:"  # of a place that stands for an area, and so moves with it
SPOT_PREFIX = (
    "own-spot:"  # of a nameless place that pins where a stand-in was when the user chose it
)
HOME, WORK = "Home", "Work"  # the names of areas with those roles
LONGEST_VISIT_S = 60 * DAY_S  # a recorded end beyond this is a mistake


class Evidence(IntFlag):
    """The kinds of evidence that a visit can rest on."""

    FIXES = 1
    CHECK_IN = 2
    EXPORT = 4
    EDIT = 8


# A time at one spot, once all sources have been reconciled. It is stored packed, so a change
# needs a migration, which may simply have every timeline derived again.
STOP = np.dtype(
    [
        ("start_s", "<i8"),
        ("end_s", "<i8"),  # equal to the start for a lone check-in
        ("lat", "<f8"),
        ("lon", "<f8"),
        ("radius_m", "<f8"),  # how far the position may be off
        ("place", "<i8"),  # the key of the place that a check-in or export names, or 0
        ("resumes_s", "<i8"),  # after a brief stop elsewhere, the end of the part before; or 0
        ("evidence", "<i8"),
    ]
)


@dataclass(frozen=True)
class EditRow:
    """What a user said about a time, a spot or both."""

    kind: EditKind
    made_s: int
    start_s: int | None = None
    end_s: int | None = None
    lat: float | None = None
    lon: float | None = None
    radius_m: float | None = None
    place_key: int | None = None  # what a visit was corrected to, or what a deleted one was at
    name: str | None = None
    scope: str | None = None  # of a correction: "visit" or "spot", or None if made before either


class RecordedVisit(NamedTuple):
    """A check-in, whose end is its start, or an exported visit."""

    start_s: int
    end_s: int
    place_key: int


class StoredArea(NamedTuple):
    id: str
    lat: float
    lon: float


class StoredPlace(NamedTuple):
    key: int
    place: Place
    user_key: int | None  # its owner
    file_id: str | None  # for an owned place, the id that its file gave it
