"""A wild fix or a flipping position leaves a stay whole, and a real outing does not."""

import numpy as np
import pytest

from nextstop.mining.stays import find_stays, join_stays, stays_in
from tests.support.tracks import moving, off_m, spans, still, track

NIGHT, DAY = 0, 600  # minutes after which it is 23:00 and 09:00 by the sun


def stays_of(rows, from_minute, noise_m=5):
    return join_stays(find_stays(track([(m + from_minute, *rest) for m, *rest in rows], noise_m)))


def with_one_fix_off(every, east, accuracy, minute=240):
    rows = still(0, 480, every=every, accuracy=np.nan if np.isnan(accuracy) else 12)
    rows[minute // every] = (rows[minute // every][0], east, 0, accuracy)
    return rows


def flipping(seed, every, metres, accuracy, minutes=540):
    """For 2 to 15 minutes at a time, and a third of the time in all, the position is off."""
    rng, times = np.random.default_rng(seed), np.arange(0, minutes, every)
    spell = np.searchsorted(rng.integers(2, 16, minutes).cumsum(), times)
    off = metres * (rng.random(minutes) < 0.35) * np.exp(2j * np.pi * rng.random(minutes))
    return [(m, x.real, x.imag, accuracy) for m, x in zip(times, off[spell], strict=True)]


def going_next_door(starts, minutes, metres, every, until=480):
    walk = metres / 80
    moments = [x for m in starts for x in (m - walk, m, m + minutes, m + minutes + walk)]
    times = np.arange(0, until, every)
    east = np.interp(times, moments, [0, metres, metres, 0] * len(starts))
    return [(m, x, 0, 10) for m, x in zip(times, east, strict=True)]


@pytest.mark.parametrize("every", [20, 30, 60])
@pytest.mark.parametrize("hours", [NIGHT, DAY])
def test_one_wild_fix_of_a_slow_phone_splits_no_stay(every, hours):
    wild = [(50_000, 2000), (3000, 400), (50_000, 10), (8000, np.nan), (300_000, 30)]
    for east, accuracy in wild + [(400, 10), (2000, np.nan)] * (hours == NIGHT):
        for minute in (every, 240, 360 if hours == NIGHT else 480 - every):
            stays = stays_of(with_one_fix_off(every, east, accuracy, minute), hours)
            assert spans(stays) == [(hours, hours + 480)]


@pytest.mark.parametrize(("every", "east"), [(20, 800), (60, 700), (60, 3000), (120, 30_000)])
def test_one_sharp_fix_by_day_that_an_outing_explains_ends_the_stay(every, east):
    assert len(stays_of(with_one_fix_off(every, east, 10), DAY)) == 2


def test_one_fix_from_a_phone_that_reports_on_moving_is_a_visit():
    rows = [(60 * n, east, 0, 10) for n, east in enumerate([9000, 18_000, 0, 9000, 0, 18_000])]
    assert off_m(stays_of(rows, NIGHT)[-1]) > 8900


@pytest.mark.parametrize("every", [1 / 6, 0.5, 1, 2])
@pytest.mark.parametrize(("metres", "accuracy"), [(80, 10), (105, 20), (105, np.nan), (170, 30)])
def test_a_position_that_flips_all_night_is_one_stay(every, metres, accuracy):
    for seed in range(5):
        (stay,) = stays_of(flipping(seed, every, metres, accuracy), NIGHT - 60, noise_m=8)
        assert stay["end_ms"] - stay["start_ms"] > 500 * 60_000
        assert off_m(stay) < 10


@pytest.mark.parametrize("every", [0.5, 1, 5])
@pytest.mark.parametrize("hours", [NIGHT, DAY])
def test_flips_to_one_wrong_spot_neither_split_nor_move_a_stay(every, hours):
    rows = [(m, 110 * (m % 40 < 12), 0, 15) for m in np.arange(0, 400, every)]
    (stay,) = stays_of(rows, hours)
    assert off_m(stay) < 10


@pytest.mark.parametrize("every", [1 / 6, 0.5, 1, 2, 5])
@pytest.mark.parametrize("metres", [110, 200])
@pytest.mark.parametrize(
    ("hours", "starts"), [(NIGHT, [60]), (DAY, [200]), (DAY, [100, 230, 360])], ids=str
)
def test_walks_to_a_neighbour_are_visits(every, metres, hours, starts):
    stays = stays_of(going_next_door(starts, 20, metres, every), hours)
    assert (off_m(stays) > 90).tolist() == [False, True] * len(starts) + [False]


@pytest.mark.parametrize("every", [1 / 6, 0.5])
def test_a_walk_to_a_neighbour_is_a_visit_even_between_flips(every):
    rows = [(m, 0, 110 * (20 < m % 40 < 32), 10) for m in np.arange(0, 480, every)]
    rows = [row for row in rows if not 200 < row[0] < 244] + still(202, 242, 130, every)
    rows += moving(200, 202, 0, 130, every) + moving(242, 244, 130, 0, every)
    assert (off_m(stays_of(rows, NIGHT)) > 90).tolist() == [False, True, False]


@pytest.mark.parametrize("seed", range(3))
def test_flips_and_wild_fixes_are_judged_alike_in_chunks(seed):
    rows = []
    for day in range(8):
        rows += [(m + 1500 * day, *rest) for m, *rest in flipping(seed + day, 2, 110, 15, 900)]
        slow = with_one_fix_off(60, 9000, 10)
        rows += [(m + 1500 * day + 960, east + 900, *rest) for m, east, *rest in slow]
    fixes = track(rows, noise_m=8)
    for size in (7, 300):
        chunks = np.split(fixes, range(0, len(fixes), size))
        assert stays_in(chunks).tolist() == find_stays(fixes).tolist()
