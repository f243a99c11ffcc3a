"""The strip of land on either side of a way."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from nextstop.core.geo import EARTH_RADIUS_M, Position, positions_of, unit_vectors
from nextstop.core.places.catalogue import Catalogue

MOST_BOXES = 200


class Corridor:
    def __init__(self, path: Sequence[Position], reach_m: float) -> None:
        self.reach_m = reach_m
        self._points = unit_vectors(*np.transpose(path))
        chords = np.linalg.norm(np.diff(self._points, axis=0), axis=1)
        self._along_m = np.append(0, np.cumsum(2 * np.arcsin(chords / 2))) * EARTH_RADIUS_M
        self.length_m = float(self._along_m[-1])

    def away_m(self, lat: np.ndarray, lon: np.ndarray) -> np.ndarray:
        """From each position to the nearest point of the way."""
        spots, least = unit_vectors(lat, lon), np.full(len(lat), np.inf)
        for start, end in pairwise(self._points):
            step = end - start
            share = np.clip((spots - start) @ step / max(step @ step, 1e-24), 0, 1)
            nearest = start + share[:, None] * step
            nearest /= np.linalg.norm(nearest, axis=1, keepdims=True)
            least = np.minimum(least, np.linalg.norm(spots - nearest, axis=1))
        return np.asarray(least * EARTH_RADIUS_M)

    def stations(self, count: int) -> list[Position]:
        """The middles of so many equal parts of the way."""
        at_m = (np.arange(count) + 0.5) * self.length_m / count
        points = np.transpose([np.interp(at_m, self._along_m, axis) for axis in self._points.T])
        return list(zip(*(x.tolist() for x in positions_of(points)), strict=True))

    def places_near(self, catalogue: Catalogue) -> np.ndarray:
        """The public places in boxes that cover it."""
        count = min(math.ceil(self.length_m / self.reach_m / 2) or 1, MOST_BOXES)
        radius_m = self.reach_m + self.length_m / count
        return np.unique(
            np.concatenate([catalogue.around(x, radius_m) for x in self.stations(count)])
        )
