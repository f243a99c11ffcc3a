"""Distances on the globe. Positions are degrees, latitude first."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

EARTH_RADIUS_M = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS_M * np.pi / 180
_RADIAN = math.pi / 180

Position = tuple[float, float]


class BoundingBox(NamedTuple):
    """In degrees. One whose west edge lies east of its east edge crosses 180°."""

    south: float
    west: float
    north: float
    east: float

    def holds(self, lat: Any, lon: Any) -> Any:
        """For numbers or columns."""
        sides = lon >= self.west, lon <= self.east
        across = sides[0] | sides[1] if self.west > self.east else sides[0] & sides[1]
        return across & (lat >= self.south) & (lat <= self.north)


def distance_m(lat1: ArrayLike, lon1: ArrayLike, lat2: ArrayLike, lon2: ArrayLike) -> np.ndarray:
    """Great-circle distance, broadcast over its arguments."""
    phi1, phi2 = np.radians(lat1), np.radians(lat2)
    half_lon = np.radians(np.subtract(lon2, lon1)) / 2
    a = np.sin((phi2 - phi1) / 2) ** 2 + np.cos(phi1) * np.cos(phi2) * np.sin(half_lon) ** 2
    return np.asarray(2 * EARTH_RADIUS_M * np.arcsin(np.sqrt(np.minimum(a, 1))))


def unit_vectors(lat: ArrayLike, lon: ArrayLike) -> np.ndarray:
    """Positions as points on the unit sphere, where 180° and the poles are nothing special."""
    phi, lam = np.radians(lat), np.radians(lon)
    return np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)


def unit_vector(lat: float, lon: float) -> tuple[float, float, float]:
    """`unit_vectors` for one position, at a twentieth of its cost."""
    phi, lam = math.radians(lat), math.radians(lon)
    return math.cos(phi) * math.cos(lam), math.cos(phi) * math.sin(lam), math.sin(phi)


def are_within(spots: np.ndarray, centre: Sequence[float], radius_m: float) -> np.ndarray:
    """For unit vectors: `spots` has them as the fields `x`, `y` and `z`."""
    cosines = spots["x"] * centre[0] + spots["y"] * centre[1] + spots["z"] * centre[2]
    return np.asarray(cosines >= math.cos(radius_m / EARTH_RADIUS_M))


def positions_of(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latitudes and longitudes at which vectors from the globe's centre point."""
    x, y, z = vectors.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def is_position(lat: float, lon: float) -> bool:
    """In range and not (0, 0), which is what devices report when they have no position."""
    return abs(lat) <= 90 and abs(lon) <= 180 and (lat != 0 or lon != 0)


def apart_m(a: Position, b: Position) -> float:
    """`distance_m` for one pair, at a twentieth of its cost."""
    phi1, phi2, half_lon = a[0] * _RADIAN, b[0] * _RADIAN, (b[1] - a[1]) * _RADIAN / 2
    h = math.sin((phi2 - phi1) / 2) ** 2 + math.cos(phi1) * math.cos(phi2) * math.sin(half_lon) ** 2
    return 2 * EARTH_RADIUS_M * math.asin(math.sqrt(h) if h < 1 else 1)


def bearing_deg(origin: Position, to: Position) -> float:
    """The direction in which the shortest way sets out, clockwise from north."""
    phi1, phi2, lam = math.radians(origin[0]), math.radians(to[0]), math.radians(to[1] - origin[1])
    north = math.cos(phi1) * math.sin(phi2) - math.sin(phi1) * math.cos(phi2) * math.cos(lam)
    return math.degrees(math.atan2(math.sin(lam) * math.cos(phi2), north)) % 360
