"""A table's coordinates: their unit, and whether their columns are swapped."""

import polars as pl

from nextstop.formats.collector import Collector
from nextstop.formats.options import columns_option, naming_advice
from nextstop.formats.tables.grid import GEOMETRY
from nextstop.formats.tables.headers import header_key
from nextstop.formats.tables.layout import TableLayout
from nextstop.formats.values import degrees, from_e7

_ADVICE = (
    "Write degrees like -73.9857, or head columns of E7 integers latitudeE7 and longitudeE7. "
    f"If the columns are wrong: {naming_advice('lat', 'lon')}"
)
_GEOMETRY_ADVICE = "Write a geometry in degrees, with longitude first: POINT (-73.9857 40.7484)."
_POINT = r"(?i)^\s*(?:SRID=4326;)?POINT ?\( ?(?<lon>[-+.\dE]+) (?<lat>[-+.\dE]+) ?\)\s*$"
_PLACED = dict.fromkeys((GEOMETRY, "lat", "lon", "outline"), pl.String)


def with_coordinates(rows: pl.DataFrame) -> pl.DataFrame:
    """With `lat` and `lon` as text, and any `outline`, in place of the geometry."""
    rows = rows.with_columns(rows[GEOMETRY].str.extract_groups(_POINT).struct.unnest())
    others = rows.filter(pl.col("lat").is_null())[GEOMETRY].drop_nulls().unique().to_list()
    found = []
    if others:
        from nextstop.formats.catalogues import geometries  # slow to load, and seldom needed

        places = geometries.placed(list(map(geometries.from_text, others)))
        for cell, (lat, lon, outline) in zip(others, places, strict=True):
            found.append((cell, str(lat), str(lon), outline))
    shapes = pl.DataFrame(found, _PLACED, orient="row")
    rows = rows.join(shapes, on=GEOMETRY, how="left", maintain_order="left")
    rows = rows.with_columns(pl.coalesce(x, f"{x}_right") for x in ("lat", "lon"))
    return rows.drop(GEOMETRY, "lat_right", "lon_right")


class PositionColumns:
    def __init__(self, layout: TableLayout, collector: Collector) -> None:
        self._collector = collector
        self._header = layout.headers[layout.roles["lat"]] if "lat" in layout.roles else ""
        self._has_geometry = GEOMETRY in layout.roles
        self._is_e7: bool | None = None  # settled by the first rows that have positions

    def read(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows with a usable position, in degrees."""
        rows = rows.with_columns(degrees(rows["lat"], "lat"), degrees(rows["lon"], "lon"))
        if self._has_geometry:
            return self._collector.drop_bad_positions(rows, _GEOMETRY_ADVICE)
        if self._is_e7 is None and (given := rows.select("lat", "lon").drop_nulls()).height:
            self._is_e7 = _are_e7(given, self._header)
        if self._is_e7:
            self._collector.note("Coordinates were read as E7: ten-millionths of a degree.")
            # Row by row, as a column's division may be a multiplication that is off by a bit.
            rows = rows.with_columns(
                pl.Series(x, from_e7(rows[x].to_numpy()), nan_to_null=True) for x in ("lat", "lon")
            )
        return self._collector.drop_bad_positions(rows, _ADVICE)

    def finish(self) -> None:
        advice = f"Exchange their headers, or use {columns_option('lat', 'lon')}."
        self._collector.refuse_if_swapped(_GEOMETRY_ADVICE if self._has_geometry else advice)


def _are_e7(positions: pl.DataFrame, header: str) -> bool:
    """If the header does not say so, they must be too large for metres or microdegrees."""
    lat, lon = pl.col("lat").abs(), pl.col("lon").abs()
    if header_key(header).endswith("e7") or "e7" in header.lower().partition("(")[2]:
        return bool(positions.select(((lat > 180) | (lon > 180)).any()).item())
    are_whole = ((lat % 1 == 0) & (lon % 1 == 0)).all()
    are_large = ((lat > 90e6) | (lon > 180e6)).mean() > 0.5
    return "(" not in header and bool(positions.select(are_whole & are_large).item())
