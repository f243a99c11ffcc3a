import numpy as np
import pytest
import shapely

from nextstop.core.limits import MAX_OUTLINE_LENGTH
from nextstop.formats.catalogues.outlines import pin_and_outline

PARK = shapely.box(25, 60, 25.01, 60.01)
TURN = np.linspace(0, 2 * np.pi, 3000, endpoint=False)
REACH = 0.01 + 0.001 * np.sin(150 * TURN)
LARGE = {
    "a ring": PARK - PARK.buffer(-0.001),
    "an L": PARK - shapely.box(25.001, 60.001, 26, 61),
    "a bow tie": shapely.Polygon([(25, 60), (25.01, 60.01), (25.01, 60), (25, 60.01)]),
    "a ragged edge": shapely.Polygon(np.c_[25 + REACH * np.cos(TURN), 60 + REACH * np.sin(TURN)]),
    "islets": shapely.union_all(
        [PARK, *(shapely.Point(25.02 + i / 2000, 60).buffer(1e-4, 2) for i in range(200))]
    ),
    "a collection": shapely.GeometryCollection([shapely.Point(25.1, 60), shapely.force_3d(PARK)]),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_area_has_an_outline_that_fits_and_a_pin_on_it(name):
    (lat, lon), text = pin_and_outline(LARGE[name])
    outline, whole = shapely.from_wkt(text), shapely.make_valid(LARGE[name])
    assert len(text) <= MAX_OUTLINE_LENGTH
    assert outline.is_valid
    assert shapely.contains_xy([outline, whole], lon, lat).all()
    assert outline.area == pytest.approx(whole.area, rel=0.15)


@pytest.mark.parametrize(
    "text",
    [
        "POINT (25 60)",
        "LINESTRING (25 60,25.01 60,25.01 60.01)",
        "POLYGON ((25 60,25.0004 60,25.0004 60.0002,25 60))",
        "POLYGON ((25 60,27 60,27 62,25 60))",
    ],
)
def test_points_lines_small_areas_and_regions_have_only_a_pin(text):
    (lat, lon), outline = pin_and_outline(shape := shapely.from_wkt(text))
    assert outline is None
    assert shapely.intersects_xy(shape, lon, lat)


def test_an_area_across_the_antimeridian_is_pinned_there():
    (_, lon), _ = pin_and_outline(shapely.box(-179.97, -16.8, 179.99, -16.7))
    assert lon == pytest.approx(-179.99)


def test_nothing_has_no_pin():
    for shape in None, shapely.Polygon(), shapely.Point(np.inf, 1):
        assert pin_and_outline(shape) == (None, None)
