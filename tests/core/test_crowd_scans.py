"""The scans that every ranker shares, against plain counting."""

import numba
import numpy as np

from nextstop.core.crowd import cutoff_s, has_crowd
from tests.support.worlds import DAY, MONDAY, place, world_of

compiled_has_crowd = numba.njit(
    lambda crowd, place, user, rows: has_crowd(crowd, place, user, rows)
)


def test_the_short_cut_and_the_count_agree_with_the_rule_at_every_boundary():
    rng = np.random.default_rng(0)
    drawn = rng.integers(0, (8, 12, 6), (50, 3)).tolist()
    visits = [(f"u{user}", f"p{row}", MONDAY + day * DAY) for user, row, day in drawn]
    world = world_of([place(f"p{row}") for row in range(12)], visits)
    for now_s in range(MONDAY, MONDAY + 8 * DAY, DAY):
        crowd, until_s = world.crowd(now_s), cutoff_s(now_s)
        for name in *world.users.names, "nobody":
            user, rows = world.users.find(name), crowd.rows_before(until_s)
            known = {(who, id) for who, id, time_s in visits if who != name and time_s < until_s}
            counts = np.bincount([int(id[1:]) for _, id in known], minlength=12)
            assert (crowd.others(user, np.arange(12), now_s) == counts * (counts >= 3)).all()
            found = [compiled_has_crowd(crowd.arrays, row, user, rows) for row in range(12)]
            assert found == (counts >= 3).tolist()
