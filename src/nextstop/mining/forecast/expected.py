"""One expected arrival, before it is put in words."""

from datetime import datetime
from typing import NamedTuple


class Expected(NamedTuple):
    label: int  # of the area, or for an outing of the area of the last one
    day: int
    probability: float
    time: datetime
    earliest: datetime
    latest: datetime
    stay_minutes: int | None
    is_timed: bool  # if not, `time` only gives it a place in its day
    is_main: bool  # its chance is that of coming at all that day
    kept_on: frozenset[int]  # the past days with an arrival at about this time
    habits: tuple[int, ...]  # the routines that it keeps, as indices of the history's
    is_outing: bool = False  # it is at a kind of place, which its one routine gives
    rival: "Expected | None" = None  # a likelier arrival elsewhere at its usual time

    @property
    def time_s(self) -> int:
        return int(self.time.timestamp())
