"""What lies inside large places' outlines, which are WKT in degrees."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np

from nextstop.core.geo import METRES_PER_DEGREE, Position, apart_m
from nextstop.core.indexes.arrays import State

MAX_WIDTH_M = 50_000  # a wider area is a region, with towns inside it


def holds(outline: str, at: Position) -> bool:
    import shapely  # slow to load, and many catalogues hold only points

    return bool(shapely.intersects_xy(_shape(outline), at[1], at[0]))


def outside_m(outline: str, at: Position) -> float:
    """Roughly how far a position is from the edge. Below 0 if it is inside."""
    import shapely

    edge = shapely.boundary(_shape(outline))
    if (line := shapely.shortest_line(edge, shapely.Point(at[1], at[0]))) is None:
        return math.inf
    return apart_m(at, line.coords[0][1::-1]) * (-1 if holds(outline, at) else 1)


def area_m2(outline: str | None) -> float:
    return 0 if outline is None or (shape := _shape(outline)) is None else shape_area_m2(shape)


def shape_area_m2(shape: Any) -> float:
    _, south, _, north = shape.bounds
    return float(shape.area * METRES_PER_DEGREE**2 * math.cos(math.radians((south + north) / 2)))


def sides_m(box: Sequence[float]) -> tuple[float, float]:
    """The height and width of a box in Shapely's order: west, south, east and north."""
    west, south, east, north = box
    narrowing = math.cos(math.radians((south + north) / 2))
    return (north - south) * METRES_PER_DEGREE, (east - west) * narrowing * METRES_PER_DEGREE


def spots_over(outline: str, step_m: float) -> list[Position]:
    """A grid over its box, with the corners."""
    if (shape := _shape(outline)) is None:
        return []
    west, south, east, north = shape.bounds
    rows, columns = (int(side // step_m) + 2 for side in sides_m(shape.bounds))
    lats, lons = np.linspace(south, north, rows).tolist(), np.linspace(west, east, columns).tolist()
    return [(lat, lon) for lat in lats for lon in lons]


def width_m(outline: str) -> float:
    """No two of its points are further apart."""
    return 0 if (shape := _shape(outline)) is None else math.hypot(*sides_m(shape.bounds))


@lru_cache(maxsize=1024)
def _shape(outline: str) -> Any:
    """None for what no reader would have made, as in an export that was edited."""
    import shapely

    try:
        with np.errstate(all="ignore"):
            shape = shapely.from_wkt(outline)
    except (shapely.errors.ShapelyError, NotImplementedError):
        return None
    is_area = shape.geom_type.endswith("Polygon") and all(abs(x) <= 180 for x in shape.bounds)
    return shape if is_area and max(map(abs, sides_m(shape.bounds))) <= MAX_WIDTH_M * 1.01 else None


class OutlineIndex:
    """The boxes around the outlines. Few places have one, so a scan is quick."""

    def __init__(self) -> None:
        self._rows = np.zeros(0, np.int32)
        self._boxes = np.zeros((4, 0), np.float32)  # west, south, east and north

    def put(self, rows: np.ndarray, outlines: Sequence[str | None]) -> None:
        """For rows whose outlines have come, changed or gone."""
        shapes = {row: x and _shape(x) for row, x in zip(rows.tolist(), outlines, strict=True)}
        boxes = {row: shape.bounds for row, shape in shapes.items() if shape}
        kept = ~np.isin(self._rows, rows)
        self._rows = np.append(self._rows[kept], np.array(list(boxes), np.int32))
        new = np.array(list(boxes.values()), np.float32).reshape(-1, 4).T
        self._boxes = np.ascontiguousarray(np.hstack([self._boxes[:, kept], new]))

    def near(self, lat: float, lon: float, margin_m: float) -> np.ndarray:
        """The rows whose boxes come so near."""
        if not len(self._rows):
            return self._rows
        margin, (west, south, east, north) = margin_m / METRES_PER_DEGREE, self._boxes
        band = np.flatnonzero((south <= lat + margin) & (north >= lat - margin))
        wide = margin / max(math.cos(math.radians(lat)), 1e-9)
        return np.asarray(self._rows[band[(west[band] <= lon + wide) & (east[band] >= lon - wide)]])

    def state(self) -> State:
        return {"rows": self._rows, "boxes": self._boxes.ravel()}

    @classmethod
    def restored(cls, state: State) -> Self:
        index = cls()
        index._rows, index._boxes = state["rows"], state["boxes"].reshape(4, -1)
        return index
