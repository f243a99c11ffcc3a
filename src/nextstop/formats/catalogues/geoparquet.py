"""Overture Places, Foursquare OS Places, and other lists of places in GeoParquet."""

import json
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.geo import BoundingBox
from nextstop.formats.batch import Batch
from nextstop.formats.catalogues import directories, geometries
from nextstop.formats.catalogues.features import place_at
from nextstop.formats.catalogues.geometries import GEOARROW_TYPES, Placed, System
from nextstop.formats.catalogues.properties import Properties
from nextstop.formats.collector import Collector
from nextstop.formats.streams.source import Source, check_shape
from nextstop.formats.tables.grid import BLOCK_ROWS
from nextstop.formats.tables.headers import RECORD_TIMES, SPELLINGS, header_key
from nextstop.formats.tables.parquet import collect, is_parquet, refusing_damage
from nextstop.formats.values import as_dict, as_list, as_text

_GEOMETRIES = "geometry", "geom"
_EDGES = "xmin", "ymin", "xmax", "ymax"
_OF_VISITS = {*SPELLINGS["user"], *SPELLINGS["time"], *SPELLINGS["date"]} - {*RECORD_TIMES}
_LINE = "\0line"


class _Positions(NamedTuple):
    """Which columns say where a row is, of which the first that the file has counts."""

    has_columns: bool  # `latitude` and `longitude`
    geometry: str | None
    boxes: str | None
    encoding: str
    crs: object


def is_geoparquet(source: Source) -> bool:
    """Parquet with plain columns for the position is a table like any other, unless published."""
    if not is_parquet(source):
        return False
    with source.as_file() as file:
        schema = collect(pl.scan_parquet(file).head(0)).schema
        positions = _positions(file, schema)
    keys = set(map(header_key, schema))
    has_position = positions.has_columns or bool(positions.boxes or positions.geometry)
    is_published = "fsq_place_id" in schema or _is_overture(schema)
    # Beside a geometry, `x` and `y` are in its system.
    latitudes = {*SPELLINGS["lat"]} - ({"y"} if positions.geometry else set())
    is_table = not is_published and not keys.isdisjoint(latitudes)
    return has_position and not is_table and keys.isdisjoint(_OF_VISITS)


def read_geoparquet(source: Source, collector: Collector) -> Iterator[Batch]:
    with source.as_file() as file:
        frame = pl.scan_parquet(file)
        schema, height = collect(frame.head(0)).schema, collect(frame.select(pl.len())).item()
        check_shape(0 if collector.box else height, len(schema))
        positions, properties = _positions(file, schema), Properties(collector, "column", "Columns")
        system = "degrees" if positions.has_columns else geometries.system_of(positions.crs)
        placing = positions.geometry, positions.boxes, "latitude", "longitude"
        described = [x for x in schema if x not in placing]
        title, used = "GeoParquet", None
        if "fsq_place_id" in schema:
            title, used = "Foursquare OS Places", directories.used_of_foursquare
        elif _is_overture(schema):
            title, used = "Overture Places", directories.used_of_overture
        if used:  # most of their bytes are in columns that nothing reads
            wanted = {*used(described), *properties.fields(described, used).values()}
            described = [x for x in described if x in wanted]
        collector.note(f"Read as {title}.")
        if system == "mercator":
            collector.note("Coordinates were converted from Web Mercator.")
        frame = frame.select(
            pl.nth([i for i, x in enumerate(schema) if x in (*described, *placing)])
        )
        done = 0
        for block in _blocks(frame, positions if system == "degrees" else None, height, collector):
            with refusing_damage():  # such as a date that Python cannot hold
                records = block[described].to_dicts() if described else [{}] * len(block)
            rows = zip(records, _placed(block, positions, system), block[_LINE], strict=True)
            for record, (lat, lon, outline), line in rows:
                if used is directories.used_of_overture:  # which a record shows by its names
                    record["names"] = record["names"] or {"primary": None}
                place = place_at({"properties": record}, (lat, lon), outline, properties, line)
                collector.add_place(place, line)
            source.progress("Finding places in", done := done + block.height, None)
    properties.finish()
    yield from collector.full()


def _positions(file: IO[bytes], schema: pl.Schema) -> _Positions:
    """From the `geo` metadata, or else from the usual names."""
    with refusing_damage():
        geo = as_dict(json.loads(pl.read_parquet_metadata(file).get("geo", "{}")))
    if (name := as_text(geo.get("primary_column"))) not in schema:
        # The type may be an extension of Arrow's.
        name = next((x for x in _GEOMETRIES if "Binary" in repr(schema.get(x))), None)
    column = as_dict(as_dict(geo.get("columns")).get(name or ""))
    path = as_list(as_dict(as_dict(column.get("covering")).get("bbox")).get("xmin"))
    boxes = as_text(next(iter(path), None)) or "bbox"
    edges = box.to_schema() if isinstance(box := schema.get(boxes), pl.Struct) else {}
    return _Positions(
        all(x in schema and schema[x].is_numeric() for x in ("latitude", "longitude")),
        name,
        boxes if all(x in edges and edges[x].is_numeric() for x in _EDGES) else None,
        (as_text(column.get("encoding")) or "wkb").lower().removeprefix("geoarrow."),
        column.get("crs"),
    )


def _blocks(
    frame: pl.LazyFrame, positions: _Positions | None, height: int, collector: Collector
) -> Iterator[pl.DataFrame]:
    """Where columns of degrees tell which rows lie in the box, no others are kept in memory."""
    box = collector.box
    if box is None or positions is None or not (positions.has_columns or positions.boxes):
        for start in range(0, height, BLOCK_ROWS):
            yield collect(frame.slice(start, BLOCK_ROWS)).with_row_index(_LINE, start + 1)
        return
    frame = frame.filter(_may_lie_in(box, positions))
    check_shape(inside := collect(frame.select(pl.len())).item())
    collector.skip_outside(height - inside)
    yield from collect(frame).with_columns(pl.lit(None).alias(_LINE)).iter_slices(BLOCK_ROWS)


def _may_lie_in(box: BoundingBox, positions: _Positions) -> pl.Expr:
    if positions.has_columns:
        west = east = pl.col("longitude")
        south = north = pl.col("latitude")
    else:
        west, south, east, north = (pl.col(positions.boxes or "").struct.field(x) for x in _EDGES)
    sides = east >= box.west, west <= box.east
    across = sides[0] | sides[1] if box.west > box.east else sides[0] & sides[1]
    return across & (north >= box.south) & (south <= box.north)


def _placed(block: pl.DataFrame, positions: _Positions, system: System) -> list[Placed]:
    if positions.has_columns:
        lat, lon = (block[x].cast(pl.Float64) for x in ("latitude", "longitude"))
    elif positions.geometry is not None:
        cells = block[positions.geometry].to_list()
        return geometries.placed(_shapes(cells, positions.encoding), system)
    else:
        boxes = block[positions.boxes or ""].struct
        west, south, east, north = (boxes.field(x).cast(pl.Float64) for x in _EDGES)
        lat, lon = (south + north) / 2, (west + east) / 2
    return list(map(Placed, lat.fill_nan(None), lon.fill_nan(None)))


def _shapes(cells: list[Any], encoding: str) -> Any:
    if encoding == "wkb":
        return geometries.from_wkb([x if isinstance(x, bytes) else None for x in cells])
    if encoding == "wkt":
        return [geometries.from_text(as_text(x)) for x in cells]
    if encoding in GEOARROW_TYPES:
        return [geometries.from_geoarrow(encoding, x) for x in cells]
    raise InputError(f"its geometries are encoded as {encoding[:40]!r}. Write them as WKB.")


def _is_overture(schema: pl.Schema) -> bool:
    names = schema.get("names")
    return isinstance(names, pl.Struct) and "primary" in names.to_schema()
