"""Legs as they are derived and stored."""

from typing import NamedTuple, get_args

from nextstop.core.limits import EARLIEST_TIME_S, LATEST_TIME_S
from nextstop.core.records.trips import Basis, Detail, Mode, Way

LONGEST_LEG_S, LONGEST_LEG_M = 30 * 86_400, 4e7
WAYS: tuple[Way, ...] = get_args(Way)
MODE_OF: dict[str, Mode] = {
    **dict.fromkeys(get_args(Detail), "vehicle"),
    "run": "walk",
    **{mode: mode for mode in get_args(Mode)},
}


class LegRow(NamedTuple):
    """Two kinds are stored: what a source says of a span, and a kept leg, whose fixes expired."""

    start_s: int
    end_s: int
    way: Way
    distance_m: float | None = None  # a source need not give it
    basis: Basis | None = "source"
    is_straight: bool = False  # nothing recorded the way
    trip_s: int = 0  # of a kept leg, the start of its trip

    @property
    def duration_s(self) -> int:
        return self.end_s - self.start_s

    @property
    def is_possible(self) -> bool:
        is_timed = EARLIEST_TIME_S <= self.start_s < self.end_s <= LATEST_TIME_S
        is_short = self.duration_s <= LONGEST_LEG_S and 0 <= (self.distance_m or 0) <= LONGEST_LEG_M
        return is_timed and is_short

    def within(self, start_s: int, end_s: int) -> "LegRow":
        """The part in a span that it overlaps, with that share of the distance."""
        start_s, end_s = max(start_s, self.start_s), min(end_s, self.end_s)
        if (start_s, end_s) == self[:2]:
            return self
        distance_m = self.distance_m and self.distance_m * (end_s - start_s) / self.duration_s
        return self._replace(start_s=start_s, end_s=end_s, distance_m=distance_m)
