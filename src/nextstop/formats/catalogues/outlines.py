"""A geometry as a place's pin and, if the place is large, its outline."""

import math
from typing import Any

import numpy as np
import shapely

from nextstop.core.geo import Position
from nextstop.core.limits import MAX_OUTLINE_LENGTH
from nextstop.core.places.outlines import MAX_WIDTH_M, shape_area_m2, sides_m

MIN_AREA_M2 = 2500  # anywhere in a smaller place is near enough to its pin
_DECIMALS = 5  # about a metre
_POLYGON = 3  # Shapely's number for the type


def pin_and_outline(geometry: Any) -> tuple[Position | None, str | None]:
    """For a Shapely geometry in degrees, or None. The pin lies on it, and inside the outline.

    The outline is simplified WKT. Points, lines, small areas and regions have none, and nor has
    an area that crosses 180°.
    """
    if geometry is None or not all(map(math.isfinite, geometry.bounds)):  # nor if it is empty
        return None, None
    try:
        with np.errstate(all="ignore"):
            pin, outline = _pin_and_outline(geometry)
    except (shapely.errors.ShapelyError, NotImplementedError):
        return None, None
    return None if pin.is_empty else (pin.y, pin.x), outline


def _pin_and_outline(geometry: Any) -> tuple[Any, str | None]:
    west, south, east, north = geometry.bounds
    if not (west >= -180 and east <= 180 and south >= -90 and north <= 90):
        return geometry.representative_point(), None  # for the reader to refuse
    if east - west > 180:
        pin = shapely.transform(geometry, _eastwards).representative_point()
        return shapely.Point(pin.x - 360 * (pin.x > 180), pin.y), None
    if not geometry.is_valid:
        geometry = shapely.make_valid(geometry)
    pin = geometry.representative_point()
    if max(sides_m(geometry.bounds)) > MAX_WIDTH_M or shape_area_m2(geometry) < MIN_AREA_M2:
        return pin, None
    simple, text = _simplified(_polygons(geometry))
    if not simple.contains(pin):  # it was on a part that is too thin to keep
        if (shared := simple.intersection(geometry)).is_empty:
            return pin, None
        pin = shared.representative_point()
    return pin, text


def _eastwards(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points[:, 0] % 360, points[:, 1]])


def _polygons(geometry: Any) -> Any:
    """Without the points and lines of a collection, or its heights."""
    parts = shapely.get_parts(shapely.get_parts(shapely.force_2d(geometry)))
    return shapely.union_all(shapely.make_valid(parts[shapely.get_type_id(parts) == _POLYGON]))


def _simplified(area: Any) -> tuple[Any, str]:
    """As exact as fits. Parts and holes that are thinner than the tolerance go."""
    tolerance = 2 * 10**-_DECIMALS
    while True:
        simple = shapely.simplify(area, tolerance, preserve_topology=False)
        simple = shapely.set_precision(simple, 10**-_DECIMALS)
        text = shapely.to_wkt(simple, _DECIMALS).replace(", ", ",")
        if len(text) <= MAX_OUTLINE_LENGTH:
            return simple, text
        tolerance *= 1.5
