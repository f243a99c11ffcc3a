from collections import Counter
from datetime import UTC, date, datetime, timedelta
from itertools import combinations, pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from nextstop.core.errors import InputError
from nextstop.core.geo import distance_m
from nextstop.core.local_time import zone_at
from nextstop.simulation import HabitKind, simulate


@pytest.fixture(scope="module")
def town():
    return simulate()


def local(town, time_s):
    return datetime.fromtimestamp(time_s, ZoneInfo(town.zone))


def test_places_are_distinct_and_spread_over_a_town(town):
    table = town.place_table()
    assert table.columns == ["id", "name", "category", "lat", "lon", "private"]
    assert table["id"].n_unique() == table["name"].n_unique() == len(table) == 360
    assert table["private"].to_list() == (table["category"] == "Home (private)").to_list()
    lat, lon = table["lat"].to_numpy(), table["lon"].to_numpy()
    gaps_m = distance_m(lat[:, None], lon[:, None], lat, lon)[np.triu_indices(len(lat), 1)]
    assert gaps_m.min() >= 25
    assert 4000 < gaps_m.max() < 6000
    assert zone_at(lat[0], lon[0]) == town.zone


def test_habits_are_apart_in_place_and_time(town):
    for person in town.people:
        for a, b in combinations(person.habits, 2):
            assert distance_m(a.place.lat, a.place.lon, b.place.lat, b.place.lon) >= 300
            assert not a.clashes_with(b)


@pytest.mark.parametrize("seed", range(5))
def test_ada_has_a_habit_of_every_kind(seed):
    (ada,) = simulate(people=1, days=1, seed=seed).people
    assert {habit.kind for habit in ada.habits} == set(HabitKind)
    (gym,) = (habit for habit in ada.habits if habit.place.category == "Gym")
    assert (ada.id, gym.weekday, gym.arrival_minute) == ("ada", 1, 18 * 60 + 30)


def test_habits_are_kept_on_their_days_at_their_local_time_as_often_as_stated(town):
    days = [date(2025, 2, 1) + timedelta(days=n) for n in range(120)]
    kept, expected = Counter(), Counter()
    for person in town.people:
        for habit in person.habits:
            times = [local(town, e.arrival_s) for e in person.diary if e.place is habit.place]
            on_time = [t for t in times if abs(t.hour * 60 + t.minute - habit.arrival_minute) <= 20]
            if habit.place not in (person.home, person.work):
                assert on_time == times
            assert all(habit.falls_on(t.date()) for t in on_time)
            kept[habit.kind] += len(on_time)
            expected[habit.kind] += habit.probability * sum(map(habit.falls_on, days))
    for kind in HabitKind:
        # At least three standard deviations, as no probability is below 0.8.
        assert kept[kind] == pytest.approx(expected[kind], abs=3 * (0.2 * expected[kind]) ** 0.5)


@pytest.mark.parametrize("hour", range(0, 24, 4))
def test_diaries_cover_the_span_with_nights_at_home(hour):
    until = datetime(2024, 11, 10, hour, 7, tzinfo=UTC)  # a week after the clocks went back
    town = simulate(people=10, days=21, seed=hour, until=until)
    for person in town.people:
        first, last = person.diary[0], person.diary[-1]
        midnight = local(town, last.departure_s).replace(hour=0, minute=0)
        assert local(town, first.arrival_s) == midnight - timedelta(days=21)
        assert last.departure_s == until.timestamp()
        for entry in person.diary:
            assert entry.departure_s - entry.arrival_s >= 15 * 60
            assert entry.place is person.home or entry.departure_s - entry.arrival_s < 10 * 3600
        for a, b in pairwise(person.diary):
            assert a.place != b.place
            assert 60 <= b.arrival_s - a.departure_s <= 30 * 60
            assert a.place.distance_m(b.place) / (b.arrival_s - a.departure_s) < 6


def test_checkins_are_diary_arrivals_in_time_order(town):
    table = town.checkin_table()
    assert table.columns == ["user", "place", "name", "category", "lat", "lon", "time"]
    assert 15_000 <= len(table) <= 20_000
    assert {text[-6:] for text in table["time"]} == {"-06:00", "-05:00"}
    times_s = [datetime.fromisoformat(text).timestamp() for text in table["time"]]
    assert times_s == sorted(times_s)
    arrivals = {(p.id, e.place.id, e.arrival_s) for p in town.people for e in p.diary}
    assert set(zip(table["user"], table["place"], times_s, strict=True)) < arrivals


def test_people_of_one_taste_group_share_more_places(town):
    visited = {p.id: {entry.place.id for entry in p.diary} for p in town.people}
    overlaps = {True: [], False: []}
    for a, b in combinations(town.people, 2):
        ours, theirs = visited[a.id], visited[b.id]
        overlaps[a.taste_group == b.taste_group].append(len(ours & theirs) / len(ours | theirs))
    assert np.mean(overlaps[True]) > 1.5 * np.mean(overlaps[False])


def test_a_bar_often_follows_the_cinema(town):
    pairs = [(a.place, b.place) for p in town.people for a, b in pairwise(p.diary)]
    after = [b.category for a, b in pairs if a.category == "Cinema"]
    assert after.count("Bar") > 0.25 * len(after)


def test_the_seed_decides_everything(town):
    small = simulate(people=3, days=7)
    assert small == simulate(people=3, days=7)
    assert small != simulate(people=3, days=7, seed=1)
    assert [p.habits for p in small.people] == [p.habits for p in town.people[:3]]


def test_names_are_numbered_once_they_run_out():
    ids = [person.id for person in simulate(people=62, days=1).people]
    assert ids[-2:] == ["ada2", "ben2"]
    assert len(set(ids)) == 62


@pytest.mark.parametrize(
    "arguments", [{"people": 0}, {"days": 0}, {"until": datetime.fromisoformat("2025-01-01")}]
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(InputError):
        simulate(**arguments)
