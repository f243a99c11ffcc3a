import json
import tempfile
from contextlib import nullcontext

import osmium
import psutil
import pytest
import shapely
from osmium.osm.mutable import Node, Relation, Way

from nextstop.core.errors import InputError
from nextstop.formats import ImportOptions, catalogues_first
from nextstop.formats.catalogues import pbf
from nextstop.formats.catalogues.osm import centre
from nextstop.formats.collector import Collector

CAFE = {"name": "Zoë", "amenity": "cafe", "building": "apartments"}
PARK = {"name": "Green", "leisure": "park"}
ZOO = {"name": "Zoo", "tourism": "zoo"}
EXPECTED = [
    ("node/1", "Zoë", "cafe", 48, 2, False),
    ("way/1", "Green", "park", 48.1, 2.2, False),
    ("relation/1", "Zoo", "zoo", 48.2, 2.2, False),
]


def listed(batch):
    assert batch.is_catalogue
    return batch.places.select("id", "name", "category", "lat", "lon", "private").rows()


def point(properties, **more):
    geometry = {"type": "Point", "coordinates": [2, 48]}
    return {"type": "Feature", "geometry": geometry, "properties": properties} | more


@pytest.fixture
def extract(tmp_path):
    with osmium.SimpleWriter(path := tmp_path / "town.osm.pbf") as writer:
        writer.add_node(Node(id=1, location=(2, 48), tags=CAFE))
        writer.add_node(Node(id=2, location=(2.4, 48.2), tags={"amenity": "bench"}))
        writer.add_node(Node(id=3, location=(2, 48.2), tags={"name": "A bus stop"}))
        writer.add_way(Way(id=1, nodes=[1, 2, 99], tags=PARK))
        writer.add_way(Way(id=2, nodes=[2, 3]))
        writer.add_relation(Relation(id=1, members=[("w", 2, "outer")], tags=ZOO))
    return path


def test_an_extract(read, refusal, extract):
    assert listed(read(extract.read_bytes())) == EXPECTED
    assert "cut short" in refusal(extract.read_bytes()[:-10])


@pytest.mark.parametrize("end", ["whole", "damaged", "stopped"])
def test_an_extracts_index_is_let_go_before_it_is_deleted(batches, extract, monkeypatch, end):
    """Or else Windows would refuse to delete it, and Linux would keep its space."""
    held, cleanup = [], tempfile.TemporaryDirectory.cleanup

    def look_first(folder):
        process = psutil.Process()
        paths = [x.path for x in (*process.open_files(), *process.memory_maps())]
        held.append([path for path in paths if path.startswith(folder.name)])
        cleanup(folder)

    def stop(*_):
        raise InputError("stopped")

    monkeypatch.setattr(tempfile.TemporaryDirectory, "cleanup", look_first)
    if end == "damaged":  # in a way that shows only once the index is in use
        monkeypatch.setattr(pbf, "_points", lambda _: [][0])
    elif end == "stopped":
        monkeypatch.setattr(Collector, "add_place", stop)
    with nullcontext() if end == "whole" else pytest.raises(InputError, match=end):
        batches(extract)
    assert held == [[]]


CORNERS = [{"lat": 48, "lon": 2}, None, {"lat": 48.2, "lon": 2.4}]


@pytest.mark.parametrize(
    "shape",
    [
        {"center": {"lat": 48.1, "lon": 2.2}},
        {"bounds": {"minlat": 48, "minlon": 2, "maxlat": 48.2, "maxlon": 2.4}},
        {"geometry": CORNERS},
    ],
)
def test_overpass_gives_what_an_extract_does(read, shape):
    members = [{"geometry": CORNERS[2:]}, {"lat": 48.2, "lon": 2}]
    elements = [
        {"type": "node", "id": 1, "lat": 48, "lon": 2, "tags": CAFE},
        {"type": "node", "id": 2, "lat": 48, "lon": 2},
        {"type": "way", "id": 1, "tags": PARK} | shape,
        {"type": "way", "id": 2, "tags": PARK, "nodes": [1, 2]},
        {"type": "relation", "id": 1, "tags": ZOO, "members": members},
    ]
    batch = read({"version": 0.6, "elements": elements})
    assert listed(batch) == EXPECTED
    assert [("out center" in skip.reason, skip.rows) for skip in batch.skipped] == [(True, 1)]


@pytest.mark.parametrize(
    "content",
    [
        point(CAFE | {"timestamp": "2020-01-01T00:00:00Z"}, id="way/21"),
        point(CAFE | {"@id": "way/21"}),
        point(CAFE | {"@type": "way", "@id": 21}),
        point({"type": "way", "id": 21, "tags": CAFE}),
        point(CAFE | {"osm_way_id": "21"}),
        point(CAFE, id="w21"),
        point(CAFE, id="a42"),
        "@type,@id,@lat,@lon,name,amenity\nway,21,48,2,Zoë,cafe\n",
        "osm_type,osm_id,lat,lon,name,category,subcategory\nW,21,48,2,Zoë,amenity,cafe\n",
    ],
)
def test_one_osm_object_has_one_id(read, content):
    assert listed(read(content)) == [("way/21", "Zoë", "cafe", 48, 2, False)]


def test_geojson_with_no_ids_matches_a_table(read):
    place = point({"Name": "Zoë", "category": "amenity", "subcategory": "cafe"})
    batch = read({"features": [place, place]})
    assert listed(batch) == listed(read("name,category,lat,lon\nZoë,cafe,48,2\n"))
    assert batch.skipped[0].rows == 1
    assert listed(read(point({"name": "Zoë"}, id="n1")))[0][0] == "n1"


@pytest.mark.parametrize(
    ("properties", "private"),
    [
        ({"building": "house"}, True),
        ({"category": ["Residence", "Garden"]}, True),
        ({"category": "Bar", "private": "yes"}, True),
        ({"category": "Bar", "private": "no"}, False),
        ({"shop": "house"}, False),
    ],
)
def test_homes_stay_private(read, properties, private):
    assert read(point({"name": "Elm"} | properties)).places["private"][0] is private


def test_a_polygon_s_point_lies_inside_it(read):
    shape = shapely.Polygon([(1, 1), (9, 1), (9, 2), (2, 2), (2, 9), (1, 9)])
    places = read(point(PARK, geometry=json.loads(shapely.to_geojson(shape)))).places
    assert shape.contains(shapely.Point(places["lon"][0], places["lat"][0]))


def test_a_centre_across_the_date_line():
    assert centre([(-17, 179.5), (-16, -178.5)]) == (-16.5, -179.5)


def test_catalogues_of_every_format_are_put_first(tmp_path, extract):
    contents = {
        "fixes": {"features": [point({"time": 1715947200})]},
        "geojson": {"features": [point(CAFE)]},
        "overpass": {"elements": [{"type": "node", "id": 1}]},
    }
    for name, content in contents.items():
        (tmp_path / name).write_text(json.dumps(content))
    fixes, *catalogues = [*(tmp_path / name for name in contents), extract]
    ordered = catalogues_first([tmp_path, fixes, *catalogues], ImportOptions())
    assert ordered == [tmp_path, *catalogues, fixes]


@pytest.mark.parametrize("count", [0, 1])
@pytest.mark.parametrize("step", [1, -1])
def test_an_overpass_reply_that_was_cut_off_is_refused(read, refusal, count, step):
    nodes = [{"type": "node", "id": 1, "lat": 1, "lon": 2, "tags": {"name": "Cafe"}}]
    remark = 'runtime error: Query timed out in "print" at line 3 after 26 seconds.'
    reply = dict([("elements", nodes[:count]), ("remark", remark)][::step])
    assert "Query timed out" in refusal(reply) and "longer timeout" in refusal(reply)
    assert read({"elements": nodes, "remark": "runtime remark: Timeout is 180"}).places.height == 1
