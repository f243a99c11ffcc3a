"""Circles of friends with known meetings, and the look-alikes that a miner must not report."""

from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from itertools import combinations
from random import Random
from typing import NamedTuple

import polars as pl

from nextstop.core.local_time import zone_named
from nextstop.core.places.kinds import DESTINATIONS, kind_of
from nextstop.simulation.habits import LAST, Habit, HabitKind
from nextstop.simulation.places import ZONE, Place, TownMap

FIRST_DAY = date(2025, 1, 6)  # twenty weeks from here include the change of the clocks
CIRCLE_SIZES = 2, 6
HAUNTS = 6  # few, so that friends often meet there by chance
OUTINGS_PER_DAY = 0.7
KINDS = {
    HabitKind.WEEKLY: 0.65,
    HabitKind.FORTNIGHTLY: 0.15,
    HabitKind.WEEKDAYS: 0.1,
    HabitKind.MONTHLY_WEEKDAY: 0.1,
}


class Meeting(NamedTuple):
    people: frozenset[str]
    habit: Habit  # its probability is that of being held at all


class _Visit(NamedTuple):
    user: str
    place: Place
    start: datetime
    end: datetime


@dataclass(frozen=True)
class Circles:
    places: list[Place]
    friendships: list[tuple[str, str]]
    meetings: list[Meeting]
    visits: pl.DataFrame  # user, place, name, category, lat, lon, time, end
    until: datetime


def simulate_circles(*, circles: int = 30, weeks: int = 26, seed: int = 0) -> Circles:
    """In each circle all are friends, and some of them have up to two regular meetings.

    A meeting is called off one time in ten, and each member misses 5% to 25% of the others.
    Everyone also has outings to the circle's haunts. Two are regulars of one place on one day at
    different hours, and each meeting is attended by a stranger.
    """
    places = TownMap(Random(f"{seed}/map")).public
    places = [place for place in places if kind_of(place.category) in DESTINATIONS]
    days = [FIRST_DAY + timedelta(days=n) for n in range(7 * weeks)]
    friendships, meetings, visits = list[tuple[str, str]](), list[Meeting](), list[_Visit]()
    for number in range(circles):
        rng = Random(f"{seed}/circle/{number}")
        people = [f"c{number}-{i}" for i in range(rng.randint(*CIRCLE_SIZES))]
        friendships += combinations(people, 2)
        haunts, weekdays = rng.sample(places, HAUNTS), rng.sample(range(7), 3)
        for i in range(rng.choice((0, 1, 1, 1, 2))):
            members = rng.sample(people, rng.randint(2, len(people)))
            habit = _meeting(haunts[i], weekdays[i], 8 if i else 19, rng)
            meetings.append(Meeting(frozenset(members), habit))
            held = [day for day in days if habit.falls_on(day) and rng.random() < habit.probability]
            for user in [*members, f"c{number}-stranger{i}"]:
                visits += _attended(user, habit, held, rng)
        regular = Habit(haunts[2], HabitKind.WEEKLY, 13 * 60, 60, 1, weekday=weekdays[2])
        due, later = [*filter(regular.falls_on, days)], rng.choice((90, 120, 180))
        visits += _attended(people[0], regular, due, rng)
        visits += _attended(people[1], replace(regular, arrival_minute=13 * 60 + later), due, rng)
        visits += [visit for user in people for visit in _outings(user, haunts, days, rng)]
    return Circles(places, friendships, meetings, _table(visits), _at(days[-1], 24 * 60))


def _meeting(place: Place, weekday: int, hour: int, rng: Random) -> Habit:
    kind = rng.choices(list(KINDS), list(KINDS.values()))[0]
    return Habit(
        place,
        kind,
        arrival_minute=60 * hour + rng.choice((-30, 0, 30)),
        stay_minutes=rng.choice((45, 60, 90, 120)),
        probability=0.9,
        weekday=None if kind is HabitKind.WEEKDAYS else weekday,
        phase=rng.randrange(2) if kind is HabitKind.FORTNIGHTLY else None,
        nth=rng.choice((1, 2, 3, LAST)) if kind is HabitKind.MONTHLY_WEEKDAY else None,
    )


def _attended(user: str, habit: Habit, days: list[date], rng: Random) -> list[_Visit]:
    share, visits = rng.uniform(0.75, 0.95), []
    for day in days:
        if rng.random() < share:
            start = habit.arrival_minute + rng.gauss(0, 8)
            end = max(habit.arrival_minute + habit.stay_minutes + rng.gauss(0, 8), start + 20)
            visits.append(_Visit(user, habit.place, _at(day, start), _at(day, end)))
    return visits


def _outings(user: str, haunts: list[Place], days: list[date], rng: Random) -> list[_Visit]:
    """Mostly at lunch and in the evening, and more often at weekends."""
    visits = []
    for day in days:
        if rng.random() < OUTINGS_PER_DAY * (1.3 if day.weekday() >= 5 else 0.9):
            start = rng.gauss(rng.choice((12.5, 19)) * 60, 70)
            span = _at(day, start), _at(day, start + rng.uniform(30, 120))
            visits.append(_Visit(user, rng.choice(haunts), *span))
    return visits


def _at(day: date, minute: float) -> datetime:
    return datetime.combine(day, time(), zone_named(ZONE)) + timedelta(seconds=round(60 * minute))


def _table(visits: list[_Visit]) -> pl.DataFrame:
    """Nobody is in two places at once. Habits are listed before outings, and so win."""
    kept: dict[tuple[str, date], list[_Visit]] = {}
    for visit in visits:
        same_day = kept.setdefault((visit.user, visit.start.date()), [])
        if all(visit.start > other.end or visit.end < other.start for other in same_day):
            same_day.append(visit)
    rows = [
        (user, at.id, at.name, at.category, at.lat, at.lon, start.isoformat(), end.isoformat())
        for same_day in kept.values()
        for user, at, start, end in same_day
    ]
    columns = ["user", "place", "name", "category", "lat", "lon", "time", "end"]
    return pl.DataFrame(rows, columns, orient="row")
