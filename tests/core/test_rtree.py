import numpy as np
import pytest

from nextstop.core.geo import distance_m
from nextstop.core.indexes.rtree import RTree

CENTRES = [(40.7, -74), (0, 180), (-16.8, -179.99), (65, 179.9), (89.95, 20), (-90, 0), (90, 180)]


def scatter(lat, lon):
    rng = np.random.default_rng(1)
    lats = np.clip(lat + rng.normal(0, 0.3, 600), -90, 90)
    lons = (lon + rng.normal(0, 200 if abs(lat) > 80 else 0.3, 600) + 180) % 360 - 180
    lats = np.append(lats, rng.uniform(-90, 90, 100))
    lons = np.append(lons, rng.uniform(-180, 180, 100))
    tree = RTree(lats[::2], lons[::2])
    tree.add(lats[1::2], lons[1::2])
    return tree, np.append(lats[::2], lats[1::2]), np.append(lons[::2], lons[1::2])


def test_distance_across_the_date_line():
    assert distance_m(0, 179.5, 0, -179.5) == pytest.approx(111_195, abs=1)


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("radius_m", [10_000, 60_000, 5e6, 3e7])
def test_radius_search_matches_brute_force(centre, radius_m):
    tree, lats, lons = scatter(*centre)
    expected = np.flatnonzero(distance_m(*centre, lats, lons) <= radius_m)
    assert len(expected) > 0
    assert (
        sorted(tree.nearest(np.arange(len(lats), dtype=np.int32), *centre, 10_000, radius_m))
        == expected.tolist()
    )


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize("count", [1, 30, 650])
def test_nearest_matches_brute_force(centre, count):
    tree, lats, lons = scatter(*centre)
    away_m, found = (
        distance_m(*centre, lats, lons),
        tree.nearest(np.arange(len(lats), dtype=np.int32), *centre, count),
    )
    assert len(set(found)) == count
    assert away_m[found] == pytest.approx(np.sort(away_m)[:count], abs=1e-6)  # a pole has ties


def test_points_at_one_spot_come_in_the_order_of_their_labels():
    tree = RTree(np.full(100, 48.0), np.full(100, 2.0))
    tree.add(np.full(3, 48.0), np.full(3, 2.0))
    assert tree.nearest(
        np.arange(103, dtype=np.int32)[::-1].copy(), 48.1, 2.0, 102
    ).tolist() == list(range(102))


@pytest.mark.parametrize("centre", CENTRES)
def test_box_in_degrees_matches_brute_force(centre):
    tree, lats, lons = scatter(*centre)
    lon_gap = np.abs((lons - centre[1] + 180) % 360 - 180)
    expected = np.flatnonzero((np.abs(lats - centre[0]) <= 0.2) & (lon_gap <= 0.2))
    assert sorted(tree.in_box(*centre, 0.2, 0.2)) == expected.tolist()


def test_empty_tree_finds_nothing():
    assert len(RTree(np.zeros(0), np.zeros(0)).nearest(np.zeros(0, np.int32), 1, 1, 5)) == 0
