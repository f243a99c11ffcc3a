"""The elements in an Overpass API reply."""

from typing import TYPE_CHECKING, Any

from nextstop.core.errors import InputError
from nextstop.core.geo import is_position
from nextstop.formats.catalogues.osm import centre, osm_place
from nextstop.formats.catalogues.osm_buildings import Points
from nextstop.formats.collector import Collector
from nextstop.formats.values import as_degrees, as_dict, as_list, as_text

if TYPE_CHECKING:
    from nextstop.formats.catalogues.osm_shapes import Shape

KEYS = "elements", "remark"


def is_element(key: str, record: dict[str, Any]) -> bool:
    return key == "remark" or (key == "elements" and "type" in record and "id" in record)


class Elements:
    def __init__(self, collector: Collector) -> None:
        self._collector, self._points = collector, Points()
        collector.is_map = True

    def read(self, key: str, record: dict[str, Any], line: int) -> None:
        if key == "remark":
            _refuse_if_cut_off(as_text(record.get(key)) or "")
        else:
            self._read_element(record, line)

    def finish(self) -> None:
        pass

    def _read_element(self, element: dict[str, Any], line: int) -> None:
        collector, kind, number = self._collector, element.get("type"), as_text(element.get("id"))
        if kind in ("area", "count"):
            return
        if kind not in ("node", "way", "relation") or number is None:
            collector.skip("the element is not a node, way or relation with an id", line)
            return
        if not (tags := as_dict(element.get("tags"))):
            return  # a corner of some way
        if kind == "node":
            place = osm_place(f"node/{number}", tags, _point(element))
            if not collector.options.keep_duplicates:
                self._points.add(place, tags)
        else:
            id_, shape = f"{kind}/{number}", _shape(element, tags)
            place = self._points.building(id_, tags, shape) or osm_place(id_, tags, *shape[:2])
        if not (place.details["name"] or place.details["category"] or place.closed):
            return
        if place.lat is None and kind != "node":
            advice = "end the query with 'out geom' or 'out center'"
            collector.skip(f"a way or relation has no position; {advice}", line)
        else:
            collector.add_place(place, line)


def _refuse_if_cut_off(remark: str) -> None:
    """Overpass has sent 200 by the time a query fails, so only this tells a part from the whole."""
    if remark.strip() and not remark.startswith("runtime remark"):
        raise InputError(
            f"Overpass stopped before its reply was complete, with the remark {remark[:200]!r}. "
            "Run the query again with a longer timeout or a smaller box."
        )


def _shape(element: dict[str, Any], tags: dict[str, Any]) -> "Shape":
    """From whichever the query asked for: `geom`, `center` or `bb`."""
    from nextstop.formats.catalogues.osm_shapes import (  # Shapely is slow to load
        Member,
        Shape,
        relation_shape,
        way_shape,
    )

    members = map(as_dict, as_list(element.get("members")))
    parts = [Member(str(x.get("role")), _points(x.get("geometry") or [x])) for x in members]
    if points := _points(element.get("geometry")):
        nodes = as_list(element.get("nodes")) or points
        return way_shape(tags, points, nodes[0] == nodes[-1])
    if any(x.points for x in parts):
        return relation_shape(tags, parts)
    if "lat" in element or "center" in element:
        return Shape(_point(element.get("center", element)))
    bounds = element.get("bounds")
    return Shape(centre([_point(bounds, "min"), _point(bounds, "max")]))


def _points(geometry: object) -> list[tuple[float, float]]:
    """Overpass writes null for those outside a box."""
    return [
        (lon, lat)
        for lat, lon in map(_point, as_list(geometry))
        if lat is not None and lon is not None and is_position(lat, lon)
    ]


def _point(value: object, prefix: str = "") -> tuple[float | None, float | None]:
    fields = as_dict(value)
    return as_degrees(fields.get(f"{prefix}lat"), "lat"), as_degrees(
        fields.get(f"{prefix}lon"), "lon"
    )
