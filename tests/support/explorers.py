"""A simulated town whose people keep trying new places."""

import numpy as np
import polars as pl

from tests.support.worlds import DAY, HOUR, MONDAY, place

CATEGORIES = "Pub", "Museum", "Park", "Sushi Restaurant", "Bakery", "Cinema", "Pizzeria", "Gym"


def explorers(users=70, days=200, liking=None):
    """Places, and visits in time order: each week or so a return, and a first visit.

    People like what is near home, of their own two categories, and good. `liking` gives other odds
    from the kilometres to each place and their categories.
    """
    rng, count = np.random.default_rng(0), 400
    spots, categories = rng.uniform(0, 8, (count, 2)), np.resize(CATEGORIES, count)
    quality, visits = rng.lognormal(0, 1, count), []
    for user in range(users):
        km = np.linalg.norm(spots - rng.uniform(0, 8, 2), axis=1)
        is_liked = np.isin(categories, rng.choice(CATEGORIES, 2))
        odds = (
            liking(km, categories) if liking else quality * (1 + 4 * is_liked) * np.exp(-1.5 * km)
        )
        tried = rng.choice(count, days // 8, replace=False, p=odds / odds.sum())
        for step, spot in enumerate(tried):
            time_s = MONDAY + int((step + rng.random()) * 8 * DAY)
            visits.append((f"u{user}", f"p{spot}", time_s))
            visits.append((f"u{user}", f"p{km.argmin()}", time_s + 3 * HOUR))
    places = [place(f"p{i}", *1000 * spots[i], str(categories[i])) for i in range(count)]
    return places, sorted(visits, key=lambda visit: visit[2])


def of_odd_habits(**size):
    """Nobody goes out near home, which no public data would teach."""
    return explorers(**size, liking=lambda km, _: np.exp(-4 * np.abs(km - 3)))


def import_town(engine, places, visits):
    rows = [(x.id, x.category, x.lat, x.lon) for x in places]
    known = pl.DataFrame(rows, ["place", "category", "lat", "lon"], orient="row")
    frame = pl.DataFrame(visits, ["user", "place", "time"], orient="row").join(known, on="place")
    engine.import_frame(frame.with_columns(pl.from_epoch("time").dt.replace_time_zone("UTC")))
