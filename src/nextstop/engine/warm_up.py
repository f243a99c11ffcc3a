"""Compiling ahead, or loading the machine code, so that no request waits for it."""

import time
from dataclasses import replace
from functools import cache

import numpy as np

from nextstop.core.limits import EARLIEST_TIME_S
from nextstop.core.records.places import Place
from nextstop.core.tracks import FIX
from nextstop.core.world import World
from nextstop.engine.guide.discover import explained_by
from nextstop.engine.guide.recommend import answer, question
from nextstop.mining.routines.activity import active_chances
from nextstop.mining.stays import find_stays
from nextstop.mining.trips.finding import trips_in
from nextstop.mining.trips.gaps import Gap
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.similar import similar
from nextstop.models.query import query_at
from nextstop.models.registry import BUILT_IN, create
from nextstop.models.serving.filters import Filters


@cache
def compile_all() -> None:
    """On made-up data, since the store may still be empty."""
    world = World()
    users = world.put_users(["a"])
    sushi = Place("", 1, 1, "UTC", False, category="restaurant", tags={"cuisine": ["sushi"]})
    places = world.put_places([replace(sushi, id=x) for x in "ab"])
    world.add_visits(users, places[:1], np.array([EARLIEST_TIME_S]), np.array([0]))
    for request in question("a"), question("b", near=(1, 1)), question("a", kinds=["food"]):
        answer(create(BUILT_IN), world, request)
    guide = Guide(world, query_at(world, 0, int(time.time())), Filters())
    explained_by(guide, guide.best(1), None)
    similar(world, query_at(world, 0, int(time.time()), near=(1, 1)), Filters(), 0, 1, False)
    world.places.in_box((1, 1), 1)
    find_stays(np.array([(minute * 60_000, 1, 1, 10) for minute in range(30)], FIX))
    active_chances(np.ones(2, bool), 0.7, 0.2)
    walk = np.array([(minute * 60_000, 1 + minute / 1000, 1, 10) for minute in range(9)], FIX)
    trips_in(Gap(0, 600, None, None), [walk], [])
