"""Geometries in tables, GeoJSON, GeoParquet and exports."""

import io
import json

import polars as pl
import pytest
import shapely

POINT = shapely.Point(24.94, 60.17)
# An L, whose middle lies outside it. It has too many corners for an ordinary cell.
PARK = shapely.from_wkt(
    "POLYGON ((24 60, 24.02 60, 24.02 60.002, 24.004 60.002, 24.004 60.01, 24 60.01, 24 60))"
).segmentize(0.0002)
IN_MERCATOR = shapely.Point(2776308.1, 8437684.2)


def parquet(columns, **column):
    geo = {"primary_column": "spot", "columns": {"spot": column}}
    frame = pl.DataFrame(columns).with_columns(name=pl.format("P{}", pl.int_range(pl.len())))
    frame.write_parquet(file := io.BytesIO(), metadata={"geo": json.dumps(geo)} if column else None)
    return file.getvalue()


def csv(header, cells):
    return pl.DataFrame({"name": "P", "category": "park", header: cells}).write_csv()


def feature(shape, **properties):
    return {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}


FILES = {
    "wkt": lambda x: csv("WKT", [y.wkt for y in x]),
    "any header": lambda x: csv("where", [f"SRID=4326;{y.wkt.lower()}" for y in x]),
    "postgis": lambda x: csv(
        "geom", shapely.to_wkb(shapely.set_srid(x, 4326), True, include_srid=True).tolist()
    ),
    "plain parquet": lambda x: parquet({"geometry": [y.wkt for y in x]}),
    "geoparquet": lambda x: parquet({"spot": [y.wkb for y in x]}, encoding="WKB", crs=None),
    "geoparquet of text": lambda x: parquet({"spot": [y.wkt for y in x]}, encoding="WKT"),
    "geojson": lambda x: {"features": [feature(y, name="P") for y in x]},
}


@pytest.mark.parametrize("name", FILES)
def test_a_geometry_gives_a_pin_and_an_outline(read, name):
    batch = read(FILES[name]([POINT, PARK, shapely.Polygon()]))
    point, park = batch.place_records()
    assert (point.lat, point.lon, point.outline) == (60.17, 24.94, None)
    assert PARK.contains(shapely.Point(park.lon, park.lat))
    assert shapely.from_wkt(park.outline).symmetric_difference(PARK).area < PARK.area / 50
    assert [x.rows for x in batch.skipped] == [1]


def test_geoarrow(read):
    corners = [{"x": x, "y": y} for x, y in PARK.exterior.coords]
    [point] = read(parquet({"spot": [{"x": 24.94, "y": 60.17}]}, encoding="point")).place_records()
    [park] = read(parquet({"spot": [[[corners]]]}, encoding="multipolygon")).place_records()
    assert (point.lat, point.lon) == (60.17, 24.94)
    assert park.outline and PARK.contains(shapely.Point(park.lon, park.lat))


def test_web_mercator_is_converted_and_other_systems_are_refused(read, refusal):
    def in_system(code, shape=IN_MERCATOR):
        edges = dict(zip(("xmin", "ymin", "xmax", "ymax"), shape.bounds, strict=True))
        columns = {"spot": [shape.wkb], "bbox": [edges], "x": [shape.x], "y": [shape.y]}
        crs = {"name": "TM35FIN", "id": {"authority": "EPSG", "code": code}}
        return parquet(columns, encoding="WKB", crs=crs)

    for content in (
        in_system(3857),
        in_system(4258, POINT),
        csv("wkt", [f"SRID=3857;{IN_MERCATOR}"]),
    ):
        places = read(content, box=(60, 24, 61, 25)).places
        assert places.select("lat", "lon").row(0) == pytest.approx((60.17, 24.94), abs=1e-5)
    assert "'TM35FIN' (code 3067)" in refusal(in_system(3067, POINT))
    assert "3067" in refusal(csv("wkt", [f"SRID=3067;{POINT}"]))
    assert "longitude first" in refusal(csv("wkt", [IN_MERCATOR.wkt]))
    assert "'twkb'" in refusal(parquet({"spot": [b"1"]}, encoding="TWKB"))


def test_damaged_geometries_are_skipped(read):
    cells = [POINT.wkt, "POINT (1)", "01ZZ", "POINT (nan 1)", "GEOMETRYCOLLECTION (" * 5000, None]
    cells += ["CIRCULARSTRING (1 1, 2 2, 3 1)", "POLYGON ((1 1, 2 2))"]
    batch = read(csv("wkt", cells))
    assert (batch.places.height, [(x.rows, x.first_line) for x in batch.skipped]) == (1, [(7, 3)])


def test_visits_and_fixes_may_have_a_geometry(read):
    assert read(f"time,geom\n1715947200,{POINT}\n").fixes.select("lat", "lon").rows() == [
        (60.17, 24.94)
    ]
    log = read(parquet({"user": ["ann"], "time": [1715947200], "geometry": [POINT.wkb]}))
    assert (log.visits.height, log.places["lat"][0]) == (1, 60.17)


@pytest.mark.parametrize(
    ("outline", "is_kept"),
    [
        (shapely.box(24.93, 60.16, 24.95, 60.18).wkt, True),
        (shapely.box(20, 55, 30, 65).wkt, False),  # it would take every stay in the country
        (shapely.box(24, 60, 24.02, 60.02).wkt, False),  # elsewhere
        ("POLYGON ((24.93 60.16, 24.95 60.18, 24.95 60.16, 24.93 60.18, 24.93 60.16))", False),
        (POINT.buffer(0.01, 200).wkt, False),
        ("POLYGON ((1", False),
        (POINT.wkt, False),
        (["POLYGON"], False),
    ],
)
def test_an_export_gives_back_tags_and_a_sound_outline(read, outline, is_kept):
    tags = {"cuisine": ["thai"], "rating": 4.5, "price": "dear", "kinds": ["food"], "x": {"y": 1}}
    told = {"user": "ann", "place": "a", "name": "A", "tags": tags, "outline": outline}
    kinds = {"kind": "visit", "time": 1715947200}, {"kind": "listed place"}
    batch = read({"features": [feature(POINT, **told, **x) for x in kinds]})
    for place in *batch.place_records(), batch.edits[0].place:
        assert place.tags == {"cuisine": ["thai"], "rating": 4.5}
        assert place.outline == (outline if is_kept else None)
