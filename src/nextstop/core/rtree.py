"""An R-tree over points on the globe.

Shapely's tree is planar and cannot grow. So boxes are split at 180° and widened by latitude,
their hits are filtered by true distance, and late additions are scanned until there are enough
of them to pay for a rebuild.
"""

import math

import numpy as np
import shapely

from nextstop.core.geo import EARTH_RADIUS_M, distance_m

HALF_THE_GLOBE_M = math.pi * EARTH_RADIUS_M
MAX_LOOSE_POINTS = 2000


class RTree:
    """Searches answer with the points' indices, in the order in which they were added."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        self._lat, self._lon = np.array(lat, float), np.array(lon, float)
        self._last_radius_m = 1000.0
        self._build()

    def add(self, lat: np.ndarray, lon: np.ndarray) -> None:
        self._lat, self._lon = np.append(self._lat, lat), np.append(self._lon, lon)
        if len(self._lat) - self._packed > MAX_LOOSE_POINTS:
            self._build()

    def in_box(self, lat: float, lon: float, half_lat: float, half_lon: float) -> np.ndarray:
        """The points within so many degrees of latitude and of longitude."""
        west, east = lon - half_lon, lon + half_lon
        if half_lon >= 180:
            spans = [(-180.0, 180.0)]
        elif west <= -180:
            spans = [(-180.0, east), (west + 360, 180.0)]
        elif east >= 180:
            spans = [(west, 180.0), (-180.0, east - 360)]
        else:
            spans = [(west, east)]
        hits = [
            self._tree.query(shapely.box(w, lat - half_lat, e, lat + half_lat)) for w, e in spans
        ]
        if self._packed < len(self._lat):
            lat_gap = np.abs(self._lat[self._packed :] - lat)
            lon_gap = np.abs((self._lon[self._packed :] - lon + 180) % 360 - 180)
            hits.append(
                self._packed + np.flatnonzero((lat_gap <= half_lat) & (lon_gap <= half_lon))
            )
        return np.concatenate(hits)

    def nearest(self, lat: float, lon: float, count: int, radius_m: float = math.inf) -> np.ndarray:
        """Up to `count` points within the radius, nearest first."""
        limit_m = min(radius_m, HALF_THE_GLOBE_M * 1.001)
        reach_m = min(self._last_radius_m, limit_m)  # the last search is a good guess at density
        count = min(count, len(self._lat))
        while True:
            hits = self._around(lat, lon, reach_m)
            if len(hits) >= count or reach_m >= limit_m:
                apart_m = distance_m(lat, lon, self._lat[hits], self._lon[hits])
                if len(hits) > count > 0:  # sorting them all would take most of the search
                    close = apart_m <= np.partition(apart_m, count - 1)[count - 1]
                    hits, apart_m = hits[close], apart_m[close]
                order = np.lexsort((hits, apart_m))[:count]
                farthest_m = float(apart_m[order[-1]]) if len(order) else 0.0
                if farthest_m <= reach_m or reach_m >= limit_m:
                    self._last_radius_m = min(max(farthest_m * 1.2, 100), 3000)
                    return np.asarray(hits[order[apart_m[order] <= limit_m]])
                # The box's corners reach past its circle, so a nearer point may lie outside it.
                reach_m = min(farthest_m * 1.0001, limit_m)
            else:
                reach_m = min(reach_m * 2.5, limit_m)

    def _around(self, lat: float, lon: float, radius_m: float) -> np.ndarray:
        """The points in the smallest box that holds the circle."""
        angle = radius_m / EARTH_RADIUS_M + 1e-12
        half_lat = math.degrees(angle)
        if abs(lat) + half_lat >= 90:  # the circle holds a pole, and so every longitude
            return self.in_box(lat, lon, half_lat, 180)
        half_lon = math.degrees(math.asin(min(1, math.sin(angle) / math.cos(math.radians(lat)))))
        return self.in_box(lat, lon, half_lat, half_lon)

    def _build(self) -> None:
        self._tree = shapely.STRtree(shapely.points(self._lon, self._lat))
        self._packed = len(self._lat)
