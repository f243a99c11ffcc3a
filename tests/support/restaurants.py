"""A simulated quarter of restaurants, cafes and pubs, and the lists of one user there."""

import random
from collections import Counter

from tests.support.lives import CAFE, moved, when

CUISINES = "ramen", "tapas", "kebab", "thai", "greek", "pizza"
NOON = when(30, 12)


def build(engine, centre=CAFE, each=8, reach_m=500):
    rng, kinds = random.Random(1), [*CUISINES, "cafe", "pub"]
    engine.add_places(
        [
            {"id": f"{kind}{i}", "name": f"{kind.title()} {i}", "lat": at[0], "lon": at[1]}
            | (
                {"category": "restaurant", "tags": {"cuisine": kind}}
                if kind in CUISINES
                else {"category": kind}
            )
            for kind in kinds
            for i in range(each)
            for at in [
                moved(centre, rng.uniform(-reach_m, reach_m), rng.uniform(-reach_m, reach_m))
            ]
        ]
    )
    return engine


def lunch(engine, n=10, now=NOON, **more):
    return engine.discover("ann", n, near=CAFE, now=now, **more)


def ids(items):
    return [x.place_id for x in items]


def sorts(items):
    return Counter(x.rstrip("0123456789") for x in ids(items))
