"""Where there is no crowd, a place's ratings, fame and confidence decide."""

import pytest

from tests.support.catalogues import bring, place, visit
from tests.support.lives import CAFE, when


def scores(engine, user="ann", n=10):
    return {x.place_id: x.score for x in engine.discover(user, n, near=CAFE, now=when(90, 12))}


@pytest.mark.parametrize(
    ("nearer", "better"),
    [
        ({"rating": 2.5, "ratings": 200}, {"rating": 4.6, "ratings": 200}),
        ({"rating": 5, "ratings": 1}, {"rating": 4.4, "ratings": 300}),
        ({"confidence": 0.1}, {"confidence": 0.95}),
        ({"fame": 0.5}, {"fame": 5}),
    ],
)
def test_repute_is_worth_a_few_more_steps(engine, nearer, better):
    near, far = place("near", "Near", 200, "museum"), place("far", "Far", 500, "museum")
    bring(engine, near | dict.fromkeys(nearer), far | dict.fromkeys(better))
    assert list(scores(engine)) == ["near", "far"]
    bring(engine, near | nearer, far | better)
    assert list(scores(engine)) == ["far", "near"]


def test_a_famous_place_is_found_beyond_hundreds_of_nearer_ones(engine):
    plain = [place(f"p{i}", f"P{i}", 300 + 3 * i, "museum", fame=None) for i in range(400)]
    bring(engine, place("palace", "Palace", 1600, "museum", fame=7), *plain)
    assert "palace" in scores(engine, n=3)


def test_fame_counts_for_more_with_a_visitor_than_with_a_resident(engine):
    office = place("office", "Office", 0, "office", fame=None)
    twins = [place(x, x, 300, "museum", fame=fame) for x, fame in (("known", 5), ("plain", None))]
    bring(engine, office, *twins)
    bring(engine, visit("guest", office, 59), *(visit("local", office, day) for day in range(60)))
    guest, local = (scores(engine, user) for user in ("guest", "local"))
    assert guest["known"] - guest["plain"] > 2 * (local["known"] - local["plain"]) > 0
