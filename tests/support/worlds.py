"""Small worlds to test on."""

from datetime import UTC, datetime

import numpy as np

from nextstop.core.records.places import Place
from nextstop.core.world import World
from nextstop.models.query import query_at
from nextstop.models.serving.ranking import FilteredQuery, best

HOUR, DAY = 3600, 86_400
MONDAY = int(datetime(2024, 3, 4, tzinfo=UTC).timestamp())


def place(id, north_m=0.0, east_m=0.0, category=None, private=False):
    """A place near Reykjavik, whose clocks are on UTC all year."""
    lat, lon = 64.1 + north_m / 111_195, -21.9 + east_m / 48_570
    return Place(id, lat, lon, "Atlantic/Reykjavik", private, name=id.title(), category=category)


def add(world, visits):
    """Add (user, place, time_s) visits."""
    users, places, times = zip(*visits, strict=True)
    rows = np.array([world.places.ids.find(place) for place in places])
    assert (rows >= 0).all()
    world.add_visits(world.put_users(users), rows, np.array(times), np.zeros(len(times), int))


def world_of(places, visits=()):
    world = World()
    world.put_places(places)
    if visits:
        add(world, visits)
    return world


def query(world, user, now_s=MONDAY + 1000 * DAY, **options):
    return query_at(world, world.users.find(user), now_s, **options)


def top(model, world, asked, filters, length):
    return best(model, world, FilteredQuery(asked, filters, length))


def named(world, scores):
    return {world.places.ids[p]: v for p, v in zip(scores.places, scores.values, strict=True)}


def planted(users=12, days=40):
    """Each user goes daily round three of 40 places, and to the hub that everyone likes."""
    places = [place(f"p{i}", 150 * (i // 7), 150 * (i % 7), f"kind{i}") for i in range(40)]
    places.append(place("hub", 400, 400, "hub"))
    visits = [
        (f"u{user}", stop, MONDAY + day * DAY + (8 + 3 * step) * HOUR + user)
        for day in range(days)
        for user in range(users)
        for step, stop in enumerate([*(f"p{3 * user + i}" for i in range(3)), "hub"])
    ]
    return places, sorted(visits, key=lambda visit: visit[2])
