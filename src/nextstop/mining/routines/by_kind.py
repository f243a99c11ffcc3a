"""Routines by kind: one sort of outing, in one part of town at one hour, at changing places."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from nextstop.core.geo import distance_m, positions_of, unit_vectors
from nextstop.core.local_time import DAY_S
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.mining.routines.days import Arrivals, arrivals_of
from nextstop.mining.routines.finding import find_routines
from nextstop.mining.routines.pattern import Pattern
from nextstop.mining.routines.timing import minutes_apart

REACHES_M = 1500, 8000  # a neighbourhood, and then for what is left a town
WITHIN_MINUTES = 110
LEAST_DAYS, LEAST_PLACES = 5, 3
FAVOURITE = 0.6  # a place with more of the outings than this makes a routine of its own area
SAMPLE = 400  # of the latest outings of a kind, among which the densest spot is sought
FOOD, CAFE = DESTINATIONS.index("food"), DESTINATIONS.index("cafe")


class KindRoutine(NamedTuple):
    place_kind: str
    pattern: Pattern
    lat: float  # of the middle of its outings
    lon: float
    reach_m: float  # which holds most of them
    outings: np.ndarray  # OUTING: those at about its hour and spot, on any day

    @property
    def arrivals(self) -> Arrivals:
        return arrivals_of(self.outings)


def find_kind_routines(outings: np.ndarray, observed: np.ndarray) -> list[KindRoutine]:
    """Outings are grouped with no regard to their days, so the test of a schedule stays fair."""
    found: list[KindRoutine] = []
    is_left = np.ones(len(outings), bool)
    for reach_m in REACHES_M:
        groups = list(_groups(outings, is_left, reach_m))
        for rows in groups:
            # All of a person's groups share the false alarms that one area is allowed.
            share = 1 / (len(REACHES_M) * len(groups))
            patterns = find_routines(arrivals_of(outings[rows]), observed, share)
            is_left[rows] = not patterns
            found += filter(None, (_routine(x, outings[rows]) for x in patterns))
    return found


def _groups(outings: np.ndarray, is_left: np.ndarray, reach_m: float) -> Iterator[np.ndarray]:
    """The rows of each cluster in time of day and position, the densest of a kind first."""
    kinds = np.where(outings["kind"] == CAFE, FOOD, outings["kind"])  # lunch may be at either
    days, clocks_s = np.divmod(outings["start_s"] + outings["offset_s"], DAY_S)
    minutes, lat, lon = clocks_s / 60, outings["lat"], outings["lon"]
    for kind in np.flatnonzero(np.bincount(kinds[is_left]) >= LEAST_DAYS).tolist():
        rows = np.flatnonzero(is_left & (kinds == kind))
        seeds = rows[-SAMPLE:]
        away_m = distance_m(lat[seeds, None], lon[seeds, None], lat[rows], lon[rows])
        apart = np.abs(minutes_apart(minutes[rows], minutes[seeds, None]))
        pull = np.maximum(1 - (away_m / reach_m) ** 2, 0) * np.maximum(
            1 - apart / WITHIN_MINUTES, 0
        )
        while (density := pull.sum(axis=1)).max() >= LEAST_DAYS / 2:
            is_member = pull[density.argmax()] > 0
            pull[:, is_member] = 0
            members = rows[is_member]
            if len(set(days[members].tolist())) >= LEAST_DAYS and _varies(outings[members]):
                yield members


def _varies(outings: np.ndarray) -> bool:
    counts = np.unique(outings["place"], return_counts=True)[1]
    return len(counts) >= LEAST_PLACES and bool(counts.max() <= FAVOURITE * len(outings))


def _routine(pattern: Pattern, outings: np.ndarray) -> KindRoutine | None:
    days = (outings["start_s"] + outings["offset_s"]) // DAY_S
    in_span = (days >= pattern.first_day) & (days <= pattern.last_day)
    kept = outings[in_span & pattern.due(days - pattern.after_midnight)]
    if pattern.hits < LEAST_DAYS or not _varies(kept):
        return None
    lat, lon = map(float, positions_of(unit_vectors(kept["lat"], kept["lon"]).sum(axis=0)))
    reach_m = float(np.quantile(distance_m(lat, lon, kept["lat"], kept["lon"]), 0.9))
    kind = DESTINATIONS[np.bincount(kept["kind"]).argmax()]
    return KindRoutine(kind, pattern, round(lat, 6), round(lon, 6), reach_m, outings)
