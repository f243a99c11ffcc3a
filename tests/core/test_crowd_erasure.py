import numpy as np

from nextstop.core.crowd import Crowd
from nextstop.core.world import VISIT


def test_taking_a_user_out_gives_the_crowd_that_never_had_them():
    chance, visits = np.random.default_rng(0), np.zeros(200, VISIT)
    visits["user"], visits["place"] = chance.integers(60, size=200), chance.integers(25, size=200)
    visits["time_s"] = 1_700_000_000 + chance.integers(400_000, size=200)
    whole, mended = Crowd(visits, 60, 25), 0
    for user in range(60):
        if found := whole.without(user):
            fresh, mended = Crowd(visits[visits["user"] != user], 60, 25), mended + 1
            assert found.visits.tolist() == fresh.visits.tolist()
            assert all(found.by_place[x].tolist() == fresh.by_place[x].tolist() for x in range(25))
    assert 10 < mended < 50
