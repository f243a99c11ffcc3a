"""An R-tree over points on the globe, packed into arrays so that processes can share it.

The tree is planar and cannot grow. So a box is split at 180°, the nearest are found by true
distance, and late additions are scanned until there are enough of them to pay for a rebuild.
"""

import heapq
import math
from typing import Self

import numpy as np

from nextstop.core.compiled import compiled, subroutine
from nextstop.core.geo import EARTH_RADIUS_M
from nextstop.core.indexes.arrays import State, stable_order, with_room, with_spare

HALF_THE_GLOBE_M = math.pi * EARTH_RADIUS_M
MAX_LOOSE_POINTS = 2000
FANOUT = 16


class RTree:
    """A point's index is its turn in the order in which they were added."""

    def __init__(self, lat: np.ndarray, lon: np.ndarray) -> None:
        self._lat, self._lon, self._size = np.array(lat, float), np.array(lon, float), len(lat)
        self._build()

    def state(self) -> State:
        points = {"lat": with_spare(self._lat), "lon": with_spare(self._lon), "size": self._size}
        return points | {"order": self._order, "boxes": self._boxes, "levels": self._levels}

    @classmethod
    def restored(cls, state: State) -> Self:
        tree = cls(np.zeros(0), np.zeros(0))
        tree._lat, tree._lon, tree._size = state["lat"], state["lon"], state["size"]
        tree._order, tree._boxes, tree._levels = state["order"], state["boxes"], state["levels"]
        return tree

    def add(self, lat: np.ndarray, lon: np.ndarray) -> None:
        start, self._size = self._size, self._size + len(lat)
        self._lat, self._lon = with_room(self._lat, self._size), with_room(self._lon, self._size)
        self._lat[start : self._size], self._lon[start : self._size] = lat, lon
        if self._size - len(self._order) > MAX_LOOSE_POINTS:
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
        tree = self._boxes, self._levels, self._order, self._lat, self._lon
        south, north = float(lat - half_lat), float(lat + half_lat)
        hits = [_within(*tree, south, float(w), north, float(e)) for w, e in spans]
        if (packed := len(self._order)) < self._size:
            lat_gap = np.abs(self._lat[packed : self._size] - lat)
            lon_gap = np.abs((self._lon[packed : self._size] - lon + 180) % 360 - 180)
            hits.append(packed + np.flatnonzero((lat_gap <= half_lat) & (lon_gap <= half_lon)))
        return np.concatenate(hits)

    def nearest(
        self, labels: np.ndarray, lat: float, lon: float, count: int, radius_m: float = math.inf
    ) -> np.ndarray:
        """The labels of up to `count` points within the radius, nearest first.

        Ties go by label, so that it cannot matter when a point was added.
        """
        limit = math.sin(radius_m / EARTH_RADIUS_M / 2) ** 2 if radius_m < HALF_THE_GLOBE_M else 2.0
        tree = self._boxes, self._levels, self._order, self._lat, self._lon
        return _nearest(*tree, labels, float(lat), float(lon), min(int(count), self._size), limit)

    def _build(self) -> None:
        """Sort-tile-recursive leaves. Each node above holds the next `FANOUT` below it."""
        lat, lon = self._lat[: self._size], self._lon[: self._size]
        strips, by_lat = np.empty(len(lon), np.int64), np.argsort(lat)
        strip_size = FANOUT * max(math.isqrt(len(lon) // FANOUT), 1)
        strips[np.argsort(lon)] = np.arange(len(lon)) // strip_size
        self._order = by_lat[stable_order(strips[by_lat])].astype(np.int32)
        low = high = np.column_stack([lat[self._order], lon[self._order]])
        levels = [np.zeros((0, 4))]
        while len(low) > FANOUT:
            firsts = np.arange(0, len(low), FANOUT)
            low, high = np.minimum.reduceat(low, firsts), np.maximum.reduceat(high, firsts)
            levels.append(np.hstack([low, high]))
        self._boxes = np.vstack(levels)  # south, west, north, east; the leaves first
        self._levels = np.cumsum([len(level) for level in levels])  # where each begins


@compiled
def _within(
    boxes: np.ndarray,
    levels: np.ndarray,
    order: np.ndarray,
    lat: np.ndarray,
    lon: np.ndarray,
    south: float,
    west: float,
    north: float,
    east: float,
) -> np.ndarray:
    """Goes down a level at a time, from the root to the points."""
    nodes, count = np.zeros(1, np.int64), 1
    for level in range(len(levels) - 1, -1, -1):
        first = levels[level - 1] if level else 0
        size = levels[level] - first if level else len(order)
        found, hits = np.empty(count * FANOUT, np.int64), 0
        for i in range(count):
            for child in range(nodes[i] * FANOUT, min((nodes[i] + 1) * FANOUT, size)):
                if level:
                    box = boxes[first + child]
                    found[hits] = child
                    hits += (
                        box[0] <= north and box[1] <= east and box[2] >= south and box[3] >= west
                    )
                else:
                    point = found[hits] = order[child]
                    hits += south <= lat[point] <= north and west <= lon[point] <= east
        nodes, count = found, hits
    return nodes[:count]


@compiled
def _nearest(
    boxes: np.ndarray,
    levels: np.ndarray,
    order: np.ndarray,
    lats: np.ndarray,
    lons: np.ndarray,
    labels: np.ndarray,
    lat: float,
    lon: float,
    count: int,
    limit: float,
) -> np.ndarray:
    """Best first, by haversine. A node is queued under minus its level, so that in a tie it is
    opened before any point is taken, and points then go by their label."""
    found, hits, cos_lat = np.empty(count, labels.dtype), 0, math.cos(math.radians(lat))
    queue = [(0.0, -len(levels), 0)]
    for point in range(len(order), len(labels)):
        away = _haversine(lat - lats[point], lon - lons[point], cos_lat, lats[point])
        heapq.heappush(queue, (away, 0, int(np.int64(labels[point]))))
    while queue and hits < count:
        away, depth, index = heapq.heappop(queue)
        if away > limit:
            break
        if depth == 0:
            found[hits] = index
            hits += 1
            continue
        level = -depth - 1
        first = levels[level - 1] if level else 0
        for child in range(
            index * FANOUT,
            min((index + 1) * FANOUT, levels[level] - first if level else len(order)),
        ):
            if level:
                south, west, north, east = boxes[first + child]
                across = min((west - lon) % 360, (lon - east) % 360) * (not west <= lon <= east)
                up = max(south - lat, lat - north, 0.0)
                away = _haversine(up, across, cos_lat, max(-south, north)) * (1 - 1e-9)
                heapq.heappush(queue, (away, -level, child))
            else:
                point = int(np.int64(order[child]))
                away = _haversine(lat - lats[point], lon - lons[point], cos_lat, lats[point])
                heapq.heappush(queue, (away, 0, int(np.int64(labels[point]))))
    return found[:hits]


@subroutine
def _haversine(up: float, across: float, cos_lat: float, other_lat: float) -> float:
    """From differences in degrees. It rises with the distance."""
    half = math.pi / 360
    cos_other = math.cos(math.radians(other_lat)) if across else 0.0
    return _sine(up * half) ** 2 + cos_lat * cos_other * _sine(across * half) ** 2


@subroutine
def _sine(x: float) -> float:
    """Within a region the series is as exact, and several times as quick."""
    return x * (1 - x * x / 6 * (1 - x * x / 20)) if abs(x) < 0.005 else math.sin(x)
