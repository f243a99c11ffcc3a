"""Geometries as GIS programs write them, and the coordinate systems that they may be in."""

import re
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import shapely
import shapely.geometry

from nextstop.core.errors import InputError
from nextstop.core.geo import Position
from nextstop.core.limits import MAX_OUTLINE_LENGTH
from nextstop.formats.catalogues.outlines import pin_and_outline
from nextstop.formats.values import as_dict, as_text

System = Literal["degrees", "mercator"]
# WGS 84, and the modern national systems of degrees that lie within two metres or so of it.
_DEGREES = (
    "CRS84 CRS84H CRS83 4326 4979 4258 4269 6318 4617 4283 7844 4167 4171 4612 6668 4674 4490"
)
_SYSTEMS: dict[str, System] = dict.fromkeys(_DEGREES.split(), "degrees")
_SYSTEMS |= dict.fromkeys(("3857", "3785", "900913", "102100"), "mercator")
_MERCATOR_RADIUS_M = 6_378_137
_POINT = 0  # Shapely's number for the type
_GEOARROW = "Point", "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon"
GEOARROW_TYPES = {x.lower(): x for x in _GEOARROW}
_MOST_COLLECTIONS = 20  # in one geometry, since they nest and GEOS reads them recursively
_OFF_OUTLINE_DEG = 0.01  # an operator may have moved the pin to the gate


class Placed(NamedTuple):
    lat: float | None = None
    lon: float | None = None
    outline: str | None = None


def system_of(crs: object) -> System:
    """For PROJJSON, WKT or a code such as `EPSG:4326`. Raises for one that cannot be converted."""
    if not crs:  # unknown, so only coordinates that are out of range can tell
        return "degrees"
    code = as_dict(as_dict(crs).get("id")).get("code", crs)
    found = re.search(r"(?i)(CRS\d+H?|\d+)\W*$", (as_text(code) or "")[-100:])
    name = as_text(as_dict(crs).get("name")) or ""
    if found and found[1].upper() in _SYSTEMS:
        return _SYSTEMS[found[1].upper()]
    if not found and re.fullmatch(r"(?i)(gcs_)?wgs[ _]?(19)?84( \(CRS84\))?", name):
        return "degrees"
    called = " ".join(filter(None, (name and repr(name[:60]), found and f"(code {found[1]})")))
    raise InputError(
        f"its coordinates are in the system {called or 'of its own'}, which nextstop cannot "
        "convert. Convert them to longitude and latitude, as `ogr2ogr -t_srs EPSG:4326` does."
    )


def from_wkb(cells: Sequence[bytes | None]) -> np.ndarray:
    try:
        with np.errstate(all="ignore"):
            return np.asarray(shapely.from_wkb(np.array(cells, object), on_invalid="ignore"))
    except (shapely.errors.ShapelyError, NotImplementedError):
        raise InputError("its geometries are damaged, or are curves.") from None


def from_geojson(geometry: object) -> Any:
    try:
        with np.errstate(all="ignore"):
            return shapely.geometry.shape(geometry)
    except Exception:  # Shapely raises whatever Python does on meeting a malformed geometry
        return None


def from_geoarrow(encoding: str, cell: object) -> Any:
    """GeoArrow nests its points as GeoJSON does."""

    def plain(x: Any) -> Any:
        if isinstance(x, dict):
            return [x.get("x"), x.get("y")]
        return list(map(plain, x)) if isinstance(x, list) else x

    return from_geojson({"type": GEOARROW_TYPES[encoding], "coordinates": plain(cell)})


def from_text(text: str | None) -> Any:
    """Well-known text or, in hexadecimal, binary. PostGIS adds its system's number to either."""
    found = re.fullmatch(r"(?is)\s*(?:SRID=(\d{1,9});)?\s*(.*)", text or "")
    srid, body = found.groups() if found else (None, "")
    if body.upper().count("COLLECTION") > _MOST_COLLECTIONS:
        return None
    try:
        with np.errstate(all="ignore"):
            read = shapely.from_wkb if body[:2] in ("00", "01") else shapely.from_wkt
            shape = read(body.strip())
    except (shapely.errors.ShapelyError, NotImplementedError, ValueError):
        return None
    return _in_degrees(shape, system_of(int(srid or shapely.get_srid(shape))))


def placed(shapes: Sequence[Any] | np.ndarray, system: System = "degrees") -> list[Placed]:
    """The pin and outline of each geometry, which may be None."""
    shapes = _in_degrees(np.array(shapes, object), system)
    is_point = (shapely.get_type_id(shapes) == _POINT) & ~shapely.is_empty(shapes)
    points = np.where(is_point, shapes, np.array(None))
    lat, lon = shapely.get_y(points), shapely.get_x(points)
    found = list(map(Placed, lat.tolist(), lon.tolist()))
    for i in np.flatnonzero(~(np.isfinite(lat) & np.isfinite(lon))):
        pin, outline = pin_and_outline(shapes[i])
        found[i] = Placed(*pin, outline) if pin else Placed(outline=outline)
    return found


def checked_outline(text: str, pin: Position) -> str | None:
    """An outline as nextstop writes one, if it could be that of a place with this pin."""
    if len(text) > MAX_OUTLINE_LENGTH or not re.fullmatch(r"(MULTI)?POLYGON[-\d .,()]+", text):
        return None
    shape = from_text(text)
    if pin_and_outline(shape)[1] is None or not shape.is_valid or shape.has_z:
        return None
    return text if shape.distance(shapely.Point(pin[::-1])) <= _OFF_OUTLINE_DEG else None


def _in_degrees(shapes: Any, system: System) -> Any:
    def unprojected(metres: np.ndarray) -> Any:
        x, y = (metres / _MERCATOR_RADIUS_M).T
        return np.degrees(np.column_stack([x, np.arctan(np.sinh(y))])).round(7)

    with np.errstate(all="ignore"):
        return shapes if system == "degrees" else shapely.transform(shapes, unprojected)
