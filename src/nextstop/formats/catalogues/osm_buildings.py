"""Finds the buildings that have nothing to make them a place but the name of a point inside."""

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nextstop.core.geo import apart_m
from nextstop.core.places.identity import LIKE_NAME_M
from nextstop.formats.catalogues.osm import osm_place
from nextstop.formats.catalogues.osm_categories import PLACE_KEYS
from nextstop.formats.places import RawPlace

if TYPE_CHECKING:
    from nextstop.formats.catalogues.osm_shapes import Shape

_WALL_DEGREES = 3e-5  # a point is often drawn at the door


class Points:
    """A map gives its points before its buildings."""

    def __init__(self) -> None:
        self._named: dict[str, list[tuple]] = defaultdict(list)

    def __contains__(self, name: object) -> bool:
        return name in self._named

    def add(self, place: RawPlace, osm: Mapping[str, Any]) -> None:
        uses = tuple(osm.get(key) for key in PLACE_KEYS)
        name = place.details["name"]
        if name and any(uses) and None not in place[1:3] and not (place.closed or place.private):
            self._named[name].append((place.lat, place.lon, uses))

    def building(self, id_: str, osm: Mapping[str, Any], shape: "Shape") -> RawPlace | None:
        """As a twin of its point, with which the store then merges it."""
        import shapely  # slow to load

        name, (lat, lon) = osm.get("name"), shape.pin
        is_bare = "building" in osm and not any(key in osm for key in PLACE_KEYS)
        if not (is_bare and isinstance(name, str)) or lat is None or lon is None:
            return None
        for *at, uses in self._named.get(name, ()):
            if abs(at[0] - lat) > 0.01:  # a chain has thousands
                continue
            if (
                apart_m((lat, lon), (at[0], at[1])) <= LIKE_NAME_M
                if shape.area is None
                else shape.area.distance(shapely.Point(at[::-1])) <= _WALL_DEGREES
            ):
                told = dict(zip(PLACE_KEYS, uses, strict=True)) | dict(osm)
                told = {key: value for key, value in told.items() if value and key != "access"}
                twin = osm_place(id_, told, (at[0], at[1]), shape.outline)
                return None if twin.closed else twin
        return None
