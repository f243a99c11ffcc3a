"""Three invented lives among Helsinki's real places, and what their phones would record."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from random import Random
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import nextstop
from nextstop.core.geo import Position

MONDAY = datetime(2026, 8, 3, tzinfo=ZoneInfo("Europe/Helsinki"))
HISTORY_DAYS, REPLAY_DAYS = 42, 28
CENTRE = 60.1700, 24.9440
MINUTE = timedelta(minutes=1)


class Stop(NamedTuple):
    at: Position
    start: datetime
    end: datetime
    place_id: str | None


class Life(NamedTuple):
    user: str
    has_tracker: bool  # or else checks in
    stops: list[Stop]
    saved: list[str]
    opens: float  # the chance for each push
    answers: dict[int, str]  # by the number of the push, from 1
    settings: dict[str, Any]


def when(day: int, hour: float = 0) -> datetime:
    return (MONDAY + timedelta(days=day, hours=hour)).astimezone(UTC)


class Diary:
    def __init__(self, engine: nextstop.Engine, seed: str) -> None:
        self.engine, self.rng, self.stops = engine, Random(seed), list[Stop]()

    def named(self, name: str, near: Position = CENTRE) -> nextstop.Place:
        return self.engine.search_places(name, 1, near=near, radius_km=2)[0]

    def some(self, count: int, near: Position, category: str) -> list[nextstop.Place]:
        """The nearest to each of so many spots, which are within about 400 m."""
        offsets = ((self.rng.uniform(-1, 1), self.rng.uniform(-1, 1)) for _ in range(count))
        spots = [(near[0] + 0.0035 * north, near[1] + 0.007 * east) for north, east in offsets]
        return [self.engine.search_places("", 1, near=x, categories=[category])[0] for x in spots]

    def go(self, to: Any, day: int, start: float, end: float) -> None:
        shift = self.rng.gauss(0, 0.1)
        at, place_id = (to, None) if isinstance(to, tuple) else ((to.lat, to.lon), to.id)
        self.stops.append(Stop(at, when(day, start + shift), when(day, end + shift), place_id))

    def living_at(self, home: Position, journey: timedelta) -> list[Stop]:
        """The stops, with every long gap between them spent at home."""
        found, free = [], when(0)
        for stop in sorted(self.stops, key=lambda x: x.start):
            if stop.start - free > 2 * journey + 60 * MINUTE:
                found.append(Stop(home, free + journey, stop.start - journey, None))
            found.append(stop._replace(start=max(stop.start, free + 4 * MINUTE)))
            free = stop.end
        return [*found, Stop(home, free + journey, when(HISTORY_DAYS + REPLAY_DAYS), None)]


def aino(diary: Diary) -> Life:
    """An office in the centre, lunch out at changing places, and a pub on most Fridays."""
    office, rng = (60.1662, 24.9503), diary.rng
    lunches, pubs = diary.some(12, CENTRE, "restaurant"), diary.some(5, CENTRE, "pub")
    sushi = [diary.named("Ichiban Sushi"), diary.named("Itamae Sushi")]
    for day in range(HISTORY_DAYS + REPLAY_DAYS):
        if day % 7 >= 5:
            continue
        if rng.random() < 0.85:
            diary.go(office, day, 8.5, 11.5)
            diary.go(rng.choice(lunches + 2 * sushi), day, 11.7, 12.4)
            diary.go(office, day, 12.6, 16.7)
        else:
            diary.go(office, day, 8.5, 16.7)
        if day % 7 == 4 and rng.random() < 0.85:
            diary.go(rng.choice(pubs), day, 17.2, 19.5)
    stops = diary.living_at((60.1875, 24.9560), 30 * MINUTE)
    return Life("Aino", True, stops, [], 0.8, {2: "save", 5: "fewer_like_this"}, {})


def veikko(diary: Diary) -> Life:
    """Retired: one café every morning, a swim twice a week, and a museum on most Sundays."""
    cafe, pool = diary.named("Karl Fazer Café"), diary.named("Yrjönkadun uimahalli")
    museums = [diary.named(x) for x in ("Ateneum", "Kiasma", "Amos Rex")]
    for day in range(HISTORY_DAYS + REPLAY_DAYS):
        if day % 7 < 6 and diary.rng.random() < 0.9:
            diary.go(cafe, day, 9.5, 10.5)
        if day % 7 in (1, 3):
            diary.go(pool, day, 14, 15.5)
        if day % 7 == 6 and diary.rng.random() < 0.85:
            diary.go(diary.rng.choice(museums), day, 13, 15)
    saved = [diary.named(x).id for x in ("Café Aalto", "Kansalliskirjasto", "Hotelli Torni")]
    return Life("Veikko", False, diary.stops, saved, 0, {}, {})


def samira(diary: Diary) -> Life:
    """A long commute, a gym, dinner out on Saturdays, and one long weekend in Monaco."""
    campus, gym, rng = (60.1860, 24.8270), diary.named("Motivus"), diary.rng
    dinners, away = diary.some(8, CENTRE, "restaurant"), range(53, 56)
    for day in range(HISTORY_DAYS + REPLAY_DAYS):
        if day % 7 < 5 and day not in away:
            diary.go(campus, day, 9, 16.5)
        if day % 7 in (0, 2):
            diary.go(gym, day, 17.3, 18.5)
        if day % 7 == 5 and day not in away:
            diary.go(rng.choice(dinners), day, 19, 21)
    monaco = 43.7349, 7.4198
    hotel, sights = diary.named("Les Caravelles", monaco), diary.some(2, monaco, "restaurant")
    for to, start, end in (
        ((60.3172, 24.9633), 8, 10),
        ((43.6598, 7.2148), 13, 13.7),
        (hotel, 14.6, 20),
        (sights[0], 20.3, 22),
        (hotel, 22.3, 37),
        (sights[1], 37.3, 39),
        (hotel, 39.3, 59),
        ((43.6598, 7.2148), 60, 62),
    ):
        diary.go(to, away[0], start, end)
    stops = diary.living_at((60.1725, 24.9560), 35 * MINUTE)
    # The flights are no time at home, and the way back takes longer than a commute.
    stops = [x for x in stops if not when(away[0], 10) < x.start < when(away[0], 12)]
    stops = [
        x._replace(start=when(away[0], 66)) if when(away[0], 62) < x.start < when(56) else x
        for x in stops
    ]
    saved = [diary.named("Momotoko").id]
    return Life("Samira", True, stops, saved, 0.5, {}, {"time_to_leave": True})


LIVES: list[Callable[[Diary], Life]] = [aino, veikko, samira]


def fixes_of(stops: list[Stop], rng: Random) -> Iterator[Any]:
    """One every ten minutes at a stop, and every two on the straight way between stops."""
    for stop, following in zip(stops, [*stops[1:], None], strict=True):
        times = [
            stop.start + 10 * MINUTE * i for i in range((stop.end - stop.start) // MINUTE // 10)
        ]
        points = [(time, *stop.at) for time in [*times, stop.end]]
        if following:
            steps = (following.start - stop.end) // (2 * MINUTE)
            for i in range(1, steps):
                way = (a + (b - a) * i / steps for a, b in zip(stop.at, following.at, strict=True))
                points.append((stop.end + 2 * MINUTE * i, *way))
        for time, lat, lon in points:
            at = {"lat": rng.gauss(lat, 5e-5), "lon": rng.gauss(lon, 1e-4)}  # about 6 m
            yield {"time": time, **at, "accuracy_m": 10.0}
