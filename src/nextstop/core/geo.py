"""Distances on the globe. Positions are degrees, latitude first."""

import numpy as np
from numpy.typing import ArrayLike

EARTH_RADIUS_M = 6_371_008.8
METRES_PER_DEGREE = EARTH_RADIUS_M * np.pi / 180

Position = tuple[float, float]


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


def positions_of(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The latitudes and longitudes at which vectors from the globe's centre point."""
    x, y, z = vectors.T
    return np.degrees(np.arctan2(z, np.hypot(x, y))), np.degrees(np.arctan2(y, x))


def is_position(lat: float, lon: float) -> bool:
    """In range and not (0, 0), which is what devices report when they have no position."""
    return abs(lat) <= 90 and abs(lon) <= 180 and (lat != 0 or lon != 0)
