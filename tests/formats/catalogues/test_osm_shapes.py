import osmium
import pytest
import shapely
from osmium.osm.mutable import Node, Relation, Way

from nextstop.formats.catalogues.osm_shapes import Member, relation_shape, way_shape

PARK = {"name": "Green", "leisure": "park"}
MULTIPOLYGON = PARK | {"type": "multipolygon"}


def at(*pairs):
    """From hundredths of a degree."""
    return [(2 + x / 100, 48 + y / 100) for x, y in pairs]


def box(low, high):
    return at((low, low), (high, low), (high, high), (low, high), (low, low))


def inside(outline, *pairs):
    return [shapely.from_wkt(outline).contains(shapely.Point(x)) for x in at(*pairs)]


def test_an_extract_gives_outlines_sights_and_the_buildings_of_points(read, tmp_path):
    spots = [*box(0, 4)[:4], *box(1, 3)[:4], *at((2, 2))]
    with osmium.SimpleWriter(path := tmp_path / "town.osm.pbf") as writer:
        for number, spot in enumerate(spots, 1):
            tags = {
                1: {"name": "Keep", "historic": "castle"},
                2: {"name": "Plaque", "historic": "memorial"},
                3: {"name": "Soon", "construction:amenity": "cafe"},
                9: {"name": "Hall", "tourism": "museum"},
            }
            writer.add_node(Node(id=number, location=spot, tags=tags.get(number, {})))
        writer.add_way(Way(id=1, nodes=[1, 2, 3]))
        writer.add_way(Way(id=2, nodes=[1, -5, 4, 3]))
        writer.add_way(Way(id=3, nodes=[5, 6, 7, 8, 5], tags={"name": "Hall", "building": "yes"}))
        writer.add_way(Way(id=4, nodes=[99, 1, 2, 3, 98, 99], tags=PARK))
        writer.add_way(Way(id=5, nodes=[1, 2, 6, 1], tags={"name": "Hall", "building": "yes"}))
        members = [("w", 1, "outer"), ("w", 2, "outer"), ("w", 3, "inner"), ("w", 97, "outer")]
        members.append(("w", -1, "outer"))
        writer.add_relation(Relation(id=1, members=members, tags=MULTIPOLYGON))
    found = {x["id"]: x for x in read(path.read_bytes()).places.iter_rows(named=True)}
    assert {key: x["category"] for key, x in found.items()} == {
        "node/1": "castle",
        "node/3": None,  # only a closure
        "node/9": "museum",
        "way/3": "museum",
        "way/4": "park",
        "relation/1": "park",
    }
    assert inside(found["way/4"]["outline"], (3, 1), (1, 3)) == [True, False]
    ring = found["relation/1"]
    assert inside(ring["outline"], (0.5, 2), (3.5, 2), (2, 2)) == [True, True, False]
    assert shapely.contains_xy(shapely.from_wkt(ring["outline"]), ring["lon"], ring["lat"])


@pytest.mark.parametrize(
    ("outer", "within", "beyond"),
    [
        ([at((0, 0), (0, 1)), at((4, 0), (4, 1))], (2, 0.5), (2, 2)),  # only two sides are there
        ([at((0, 0), (0, 1), (1, 1)), at((5, 0), (5, 1), (6, 1))], (5.2, 0.8), (3, 0.8)),
        ([box(0, 9), box(4, 5)], (4.5, 4.5), (3.5, 3.5)),  # an island in its lake
    ],
)
def test_a_multipolygon_is_made_of_whatever_parts_the_map_has(outer, within, beyond):
    members = [Member("outer", x) for x in outer] + [Member("inner", box(3, 6))]
    assert inside(relation_shape(MULTIPOLYGON, members).outline, within, beyond) == [True, False]


@pytest.mark.parametrize("tags", [{"leisure": "track"}, {"highway": "path"}, {"area": "no"}])
def test_a_loop_that_is_a_line_has_its_pin_on_the_line(tags):
    (lat, lon), outline, _ = way_shape(tags | {"tourism": "attraction"}, box(0, 2), is_ring=True)
    assert outline is None
    assert shapely.LineString(box(0, 2)).distance(shapely.Point(lon, lat)) < 1e-6
