import numpy as np
import pytest

from nextstop.core.geo import distance_m
from nextstop.core.records.places import Place
from nextstop.models.discovery.grid import Grid
from nextstop.models.discovery.profile import spot_at
from nextstop.models.discovery.topics import codes_of
from tests.support.worlds import world_of


@pytest.mark.parametrize("centre", [(60.17, 24.94), (-16.8, 179.999), (-16.8, -180), (89.99, 10)])
def test_it_finds_the_nearest_of_each_group_anywhere_on_the_globe(centre):
    rng = np.random.default_rng(0)
    lat = np.minimum(centre[0] + rng.normal(0, 0.02, 900), 90)
    lon = (centre[1] + rng.normal(0, 0.02, 900) + 180) % 360 - 180
    table = world_of([Place(str(i), lat[i], lon[i], "UTC", False) for i in range(900)]).places.table
    rows = np.arange(900)
    found = Grid.of(table, rows, rows % 3).around(
        table, np.array([0, 2, 7]), 40, spot_at(*centre), 5e4
    )
    away_m = distance_m(*centre, lat, lon)
    for group in 0, 2:
        own = found[found % 3 == group]
        assert len(set(own)) == 20
        assert set(rows[group::3][np.argsort(away_m[group::3])[:8]]) <= set(own)
    assert len(found) == 40


def test_topics_carry_between_catalogues():
    assert codes_of("Climbing Gym") == codes_of("climbing") == codes_of("rock_climbing_spot")
    assert codes_of("Coffee Shop") == codes_of("amenity=cafe")
    assert codes_of("Pizza Place") == codes_of("pizza_restaurant") != codes_of("Sushi Restaurant")
    assert codes_of("Gym") == codes_of("fitness_centre") != codes_of("Climbing Gym")
