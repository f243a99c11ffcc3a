"""The simulated town: its places, its people, their check-ins and their GPS tracks."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta
from itertools import combinations
from random import Random

import numpy as np
import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.local_time import zone_named
from nextstop.core.tracks import FIX
from nextstop.simulation.categories import OFFICE
from nextstop.simulation.day import Planner
from nextstop.simulation.diary import Entry, write_diary
from nextstop.simulation.gps import Phone, record
from nextstop.simulation.habits import Habit, HabitKind
from nextstop.simulation.lifestyle import HABIT_SPACING_M, Lifestyle
from nextstop.simulation.names import person_id
from nextstop.simulation.places import ZONE, Place, TownMap
from nextstop.simulation.tastes import Chooser, group_tastes

# The default span includes the change to daylight saving time on 9 March.
DEFAULT_UNTIL = datetime(2025, 6, 1, tzinfo=zone_named(ZONE))
TEAM_SIZE = 5  # of each five people, four share an office and one has no job
COMPANIONS = 2  # of the first person's friends, those who go to the gym with them


@dataclass(frozen=True)
class Person:
    id: str
    home: Place
    work: Place | None
    taste_group: int
    habits: list[Habit] = field(repr=False)
    diary: list[Entry] = field(repr=False)
    checkins: list[Entry] = field(repr=False)  # the entries at whose arrival they checked in


@dataclass(frozen=True)
class Town:
    zone: str
    places: list[Place] = field(repr=False)
    people: list[Person] = field(repr=False)

    def friend_table(self) -> pl.DataFrame:
        """Pairs of friends: user, friend. The people of each team of five are all friends."""
        ids = [person.id for person in self.people]
        teams = (ids[start : start + TEAM_SIZE] for start in range(0, len(ids), TEAM_SIZE))
        pairs = [pair for team in teams for pair in combinations(team, 2)]
        return pl.DataFrame(pairs, {"user": pl.String, "friend": pl.String}, orient="row")

    def place_table(self) -> pl.DataFrame:
        """Every place, homes included: id, name, category, lat, lon, private."""
        columns = ("id", "name", "category", "lat", "lon", "private")
        return pl.DataFrame({c: [getattr(place, c) for place in self.places] for c in columns})

    def checkin_table(self) -> pl.DataFrame:
        """Check-ins in time order: user, place, name, category, lat, lon, time (ISO 8601)."""
        rows = [
            (p.id, entry.place.id, entry.arrival_s) for p in self.people for entry in p.checkins
        ]
        schema = pl.Schema({"user": pl.String(), "place": pl.String(), "time_s": pl.Int64()})
        return (
            pl.DataFrame(rows, schema=schema, orient="row")
            .join(self.place_table(), left_on="place", right_on="id")
            .sort("time_s", "user")
            .with_columns(time=self._local_text(pl.col("time_s")))
            .select("user", "place", "name", "category", "lat", "lon", "time")
        )

    def track(self, person: Person | str, seed: int = 0, phone: Phone | None = None) -> np.ndarray:
        """The raw fixes (a FIX array) of a person, or of the person with this id."""
        if isinstance(person, str):
            found = next((p for p in self.people if p.id == person), None)
            if found is None:
                raise InputError(f"Nobody in the simulated town has the id {person!r}.")
            person = found
        rng = np.random.default_rng(Random(f"{seed}/gps/{person.id}").getrandbits(64))
        return record(person.diary, phone or Phone(), rng)

    def fix_table(self, people: Sequence[str], seed: int = 0) -> pl.DataFrame:
        """These people's tracks, one after another: user, time (ISO 8601), lat, lon, accuracy."""
        tracks = [self.track(person, seed) for person in people]
        fixes = np.concatenate([np.zeros(0, FIX), *tracks])
        users = pl.Series(people, dtype=pl.String).gather(
            np.repeat(np.arange(len(tracks)), [len(track) for track in tracks])
        )
        columns = {name: np.ascontiguousarray(fixes[name]) for name in FIX.names or ()}
        return pl.DataFrame({"user": users, **columns}).select(
            "user",
            self._local_text(pl.col("time_ms") // 1000).alias("time"),
            "lat",
            "lon",
            accuracy="accuracy_m",
        )

    def _local_text(self, time_s: pl.Expr) -> pl.Expr:
        local = pl.from_epoch(time_s).dt.replace_time_zone("UTC").dt.convert_time_zone(self.zone)
        return local.dt.to_string("%Y-%m-%dT%H:%M:%S%:z")


def simulate(
    *,
    people: int = 60,
    days: int = 120,
    seed: int = 0,
    until: datetime | None = None,
    companions: bool = False,
) -> Town:
    """A simulated town, from the local midnight `days` days before `until`, up to `until`.

    The map and each person's habits depend on `seed` alone, not on the other arguments. But with
    `companions`, two friends of the first person join them in their weekly habit.
    """
    if people < 1 or days < 1:
        raise InputError("A simulated town needs at least one person and one day.")
    if until is not None and until.utcoffset() is None:
        raise InputError("The end of a simulation needs a time zone.")
    end = (until or DEFAULT_UNTIL).astimezone(zone_named(ZONE))
    start = datetime.combine(end.date() - timedelta(days=days), time(), end.tzinfo)

    layout = TownMap(Random(f"{seed}/map"))
    tastes = group_tastes(layout.public, Random(f"{seed}/tastes"))
    residents: list[Person] = []
    for number in range(people):
        joined = residents[0].habits if companions and 1 <= number <= COMPANIONS else []
        joined = [habit for habit in joined if habit.kind is HabitKind.WEEKLY]
        rng = Random(f"{seed}/person/{number}")
        residents.append(_simulate_person(number, layout, tastes, joined, start, end, rng))
    return Town(ZONE, layout.public + [person.home for person in residents], residents)


def _simulate_person(
    number: int,
    layout: TownMap,
    tastes: list[np.ndarray],
    joined: list[Habit],
    start: datetime,
    end: datetime,
    rng: Random,
) -> Person:
    name, is_lead = person_id(number), number == 0
    group = 0 if is_lead else rng.randrange(len(tastes))
    offices = [place for place in layout.public if place.category == OFFICE]
    team, seat = divmod(number, TEAM_SIZE)
    work = offices[team % len(offices)] if seat < TEAM_SIZE - 1 else None
    home = layout.add_home(name, lambda plot: not work or plot.distance_m(work) >= HABIT_SPACING_M)

    lifestyle = Lifestyle(home, layout.public, tastes[group], rng)
    if work:
        start_minute = 9 * 60 if is_lead else rng.randrange(8 * 60, 9 * 60 + 1, 15)
        lifestyle.add_working_day(work, start_minute, coffee=is_lead or rng.random() < 0.5)
    else:
        lifestyle.add_free_day()
    lifestyle.habits += joined
    if is_lead:
        lifestyle.add_story()
    else:
        lifestyle.add_pastimes()

    habits = lifestyle.habits
    chooser = Chooser(layout.public, tastes[group], [habit.place for habit in habits], rng)
    diary = write_diary(home, Planner(home, habits, chooser, rng), start, end)
    # People check in at home far less than elsewhere. The first entry is not an arrival.
    share = 0.9 if is_lead else rng.uniform(0.6, 0.9)
    checkins = [e for e in diary[1:] if rng.random() < share * (0.3 if e.place is home else 1)]
    return Person(name, home, work, group, habits, diary, checkins)
