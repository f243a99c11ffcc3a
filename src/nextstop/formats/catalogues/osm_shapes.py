"""The pin and the outline of a way or a relation, of which a map may hold only a part."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import shapely

from nextstop.formats.catalogues.osm import centre
from nextstop.formats.catalogues.outlines import pin_and_outline

Points = list[tuple[float, float]]  # longitude first. Those that the map lacks are left out
_LINES = "highway", "railway", "aerialway", "waterway", "route"


class Member(NamedTuple):
    role: str
    points: Points


class Shape(NamedTuple):
    pin: tuple[float | None, float | None]
    outline: str | None = None
    area: Any = None  # Shapely's, if it is one


def way_shape(osm: Mapping[str, Any], points: Points, is_ring: bool) -> Shape:
    """An area that the map's edge has cut is closed by a straight line."""
    is_line = osm.get("area") == "no" or osm.get("leisure") in ("track", "slipway")
    is_line |= any(key in osm for key in _LINES) and osm.get("area") != "yes"
    # Some tools drop the nodes that they cut off, which leaves a park as an open way.
    is_area = is_ring or any(key in osm for key in ("leisure", "amenity", "building", "landuse"))
    if is_area and not is_line and len(set(points)) > 2:
        return _shape(shapely.Polygon(points), points)
    return _shape(None, points)


def relation_shape(osm: Mapping[str, Any], members: Sequence[Member]) -> Shape:
    longest = max((x.points for x in members), key=len, default=[])
    if len(set(longest)) < 2:
        return Shape(centre((lat, lon) for x in members for lon, lat in x.points))
    if osm.get("type") in ("multipolygon", "boundary"):
        outer = _rings([x.points for x in members if x.role != "inner"])
    else:  # a site's parts, or a route's
        outer = _rings([x.points for x in members if x.points[:1] == x.points[-1:]])
    holes = shapely.union_all(_rings([x.points for x in members if x.role == "inner"]))
    islands = [x for x in outer if holes.covers(x)]
    return _shape(shapely.union_all([shapely.union_all(outer) - holes, *islands]), longest)


def _shape(area: Any, line: Points) -> Shape:
    pin, outline = pin_and_outline(area)
    if pin is None:
        area = None
        if len(set(line)) < 2 or max(x for x, _ in line) - min(x for x, _ in line) > 180:
            return Shape(centre((lat, lon) for lon, lat in line[:1]))
        middle = shapely.LineString(line).interpolate(0.5, normalized=True)
        pin = middle.y, middle.x
    return Shape((round(pin[0], 7), round(pin[1], 7)), outline, area)


def _rings(ways: Sequence[Points]) -> list[Any]:
    """The polygons that the ways make. Where some are missing, loose ends join the nearest."""
    if not (lines := [shapely.LineString(x) for x in ways if len(set(x)) > 1]):
        return []
    merged = shapely.get_parts(shapely.line_merge(shapely.MultiLineString(lines)))
    rings, loose = ([list(x.coords) for x in merged if x.is_closed == y] for y in (True, False))
    while loose:
        ring = loose.pop()
        while loose:
            ends = [(i, step) for i in range(len(loose)) for step in (1, -1)]
            i, step = min(ends, key=lambda x: math.dist(ring[-1], loose[x[0]][min(x[1], 0)]))
            is_nearer = math.dist(ring[-1], ring[0]) <= math.dist(ring[-1], loose[i][min(step, 0)])
            if is_nearer and _is_bent(ring):
                break
            ring += loose.pop(i)[::step]
        rings.append(ring)
    polygons = (shapely.Polygon(x) for x in rings if len(set(x)) > 2)
    return [x if x.is_valid else shapely.make_valid(x).buffer(0) for x in polygons]


def _is_bent(line: Points) -> bool:
    """Enough to be a ring by itself, and not just one side of one."""
    return len(line) > 2 and shapely.Polygon(line).area > 0.1 * math.dist(line[0], line[-1]) ** 2
