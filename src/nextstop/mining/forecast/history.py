"""What the forecast reads of one user."""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from nextstop.core.local_time import DAY_S
from nextstop.core.records.habits import DayOutcome
from nextstop.mining.routines import (
    OUTING,
    Arrivals,
    KindRoutine,
    Pattern,
    arrivals_of,
    attendance_of,
    find_kind_routines,
    find_routines,
    observed_days,
)
from nextstop.mining.timeline import PRESENCE, Timeline


class Habit(NamedTuple):
    """A routine of an area or of a kind, as its calendar has it."""

    label: int  # of the area, or of the one where the last outing was
    by_kind: KindRoutine | None
    pattern: Pattern
    calendar: dict[int, DayOutcome]


@dataclass(frozen=True)
class History:
    presences: np.ndarray  # PRESENCE, in time order
    labels: np.ndarray  # the area of each
    lat: np.ndarray  # of each area
    lon: np.ndarray
    zones: list[str]
    tracked_days: np.ndarray  # the local days with a fix
    outings: np.ndarray = field(default_factory=lambda: np.zeros(0, OUTING))

    @classmethod
    def of(cls, timeline: Timeline, tracked_days: np.ndarray, outings: np.ndarray) -> Self:
        lat, lon = np.array([area[:2] for area in timeline.areas]).reshape(-1, 2).T
        zones = [area.zone for area in timeline.areas]
        return cls(timeline.presences, timeline.labels, lat, lon, zones, tracked_days, outings)

    def until(self, now_s: int) -> Self:
        """Without later arrivals, or the rest of a stay that was going on."""
        known = np.searchsorted(self.presences["start_s"], now_s, "right")
        presences = self.presences[:known].copy()
        presences["end_s"] = np.minimum(presences["end_s"], now_s)
        outings = self.outings[self.outings["start_s"] <= now_s]
        outings["end_s"] = np.minimum(outings["end_s"], now_s)
        return replace(self, presences=presences, labels=self.labels[:known], outings=outings)

    def before(self, day: int) -> Self:
        """As it stood when that local day began."""
        earlier, tracked = self.days < day, self.tracked_days[self.tracked_days < day]
        presences = self.presences[earlier]
        presences["end_s"] = np.minimum(presences["end_s"], day * DAY_S - presences["offset_s"] - 1)
        labels, outings = self.labels[earlier], self.outings[local_days(self.outings) < day]
        return replace(
            self, presences=presences, labels=labels, tracked_days=tracked, outings=outings
        )

    def with_area_of(self, routine: KindRoutine) -> Self:
        """With one more area, the last, at which all of that routine's outings took place."""
        added = routine.outings[list(PRESENCE.names or ())].astype(PRESENCE)
        presences = np.concatenate([added, self.presences])
        labels = np.append(np.full(len(added), len(self.lat)), self.labels)
        order = np.argsort(presences["start_s"], kind="stable")
        return replace(
            self,
            presences=presences[order],
            labels=labels[order],
            lat=np.append(self.lat, routine.lat),
            lon=np.append(self.lon, routine.lon),
            zones=[*self.zones, self.zones[routine.outings["area"][-1]]],
        )

    @cached_property
    def days(self) -> np.ndarray:
        """The local day of each arrival."""
        return local_days(self.presences)

    @cached_property
    def observed(self) -> np.ndarray:
        return observed_days(self.tracked_days, np.unique(self.days))

    @cached_property
    def routines(self) -> list[tuple[int, Pattern]]:
        return routines_by_area(self.presences, self.labels, self.tracked_days)[0]

    @cached_property
    def habits(self) -> list[Habit]:
        observed = self.observed.astype(np.int64)
        found = [
            Habit(label, None, *attendance_of(pattern, self.arrivals(label), observed))
            for label, pattern in self.routines
        ]
        return found + [
            Habit(int(x.outings["area"][-1]), x, *attendance_of(x.pattern, x.arrivals, observed))
            for x in remembered_kind_routines(self.outings.tobytes(), observed.tobytes())
        ]

    @cached_property
    def latest(self) -> tuple[int, int]:
        """The area at which the user was last seen, and when."""
        ends_s = self.presences["end_s"]
        row = len(ends_s) - 1 - int(ends_s[::-1].argmax())
        return int(self.labels[row]), int(ends_s[row])

    def arrivals_on(self, days: np.ndarray) -> np.ndarray:
        """By area and day, whether the user came. The days are sorted."""
        came = np.zeros((len(self.lat), len(days)), bool)
        rows = np.isin(self.days, days)
        came[self.labels[rows], np.searchsorted(days, self.days[rows])] = True
        return came

    def arrivals(self, label: int) -> Arrivals:
        return arrivals_of(self.presences[self.labels == label])


def local_days(presences: np.ndarray) -> np.ndarray:
    return np.asarray((presences["start_s"] + presences["offset_s"]) // DAY_S)


def routines_by_area(
    presences: np.ndarray, labels: np.ndarray, tracked_days: np.ndarray
) -> tuple[list[tuple[int, Pattern]], np.ndarray]:
    """Each routine with its area's label, and the observed days. Presences are in time order."""
    observed = observed_days(tracked_days, np.unique(local_days(presences)))
    found = []
    for label in np.flatnonzero(np.bincount(labels) > 2).tolist():
        inputs = *arrivals_of(presences[labels == label]), observed.astype(np.int64)
        found += [(label, p) for p in remembered_routines(*(a.tobytes() for a in inputs))]
    return found, observed


@lru_cache(1024)
def remembered_routines(local_s: bytes, stay_s: bytes, observed: bytes) -> list[Pattern]:
    """A new fix changes one area at most, so the others need not be searched again."""
    arrivals = Arrivals(np.frombuffer(local_s, np.int64), np.frombuffer(stay_s))
    return find_routines(arrivals, np.frombuffer(observed, np.int64))


@lru_cache(64)
def remembered_kind_routines(outings: bytes, observed: bytes) -> list[KindRoutine]:
    return find_kind_routines(np.frombuffer(outings, OUTING), np.frombuffer(observed, np.int64))


def forget_routines() -> None:
    remembered_routines.cache_clear()
    remembered_kind_routines.cache_clear()
