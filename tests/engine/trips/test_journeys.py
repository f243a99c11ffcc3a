"""Usual journeys, and what rests on them: the time to leave, and places on the way."""

from datetime import timedelta

import pytest

import nextstop
from nextstop import InputError, NotFoundError
from tests.support.lives import (
    HOME,
    MINUTE,
    OFFICE,
    commuter,
    diary,
    moved,
    track,
    when,
    workdays,
    write_csv,
)

CORNER = moved(HOME, 5000, 0)
FAR_OFFICE = moved(CORNER, 0, 4000)
NOW = when(21, 6)
CAFES = {
    "By the corner": moved(CORNER, 0, -150),
    "At the kerb": moved(HOME, 2000, 0),
    "As the crow flies": moved(HOME, 2500, 2000),
    "Behind the office": moved(FAR_OFFICE, 0, 1500),
}


def round_the_corner(days):
    """9 km by two roads, in 18 minutes in the morning and 36 in the evening."""
    entries, back = [], when(0)
    for day in (x for x in range(days) if x % 7 < 5):
        entries += [(HOME, back, when(day, 8.7)), (CORNER, *[when(day, 8.7) + 10 * MINUTE] * 2)]
        entries += [(FAR_OFFICE, when(day, 9), when(day, 17))]
        entries += [(CORNER, *[when(day, 17) + 16 * MINUTE] * 2)]
        back = when(day, 17.6)
    return track([*entries, (HOME, back, NOW)], pace=MINUTE)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("journeys")
    with nextstop.open(folder / "home") as engine:
        for name, at in CAFES.items():
            engine.add_place(name, *at, name, "Cafe")
        engine.add_place("Garage", *moved(HOME, 3000, 0), "Garage", "Gas Station")
        engine.import_file(write_csv(folder / "a.csv", round_the_corner(21)), user="ann")
        yield engine


def along(engine, user="ann", ends=("work", "HOME"), **filters):
    return {x.name: x.detour_m for x in engine.discover(user, along=ends, now=NOW, **filters)}


def test_a_journey_takes_as_long_as_it_does_at_that_time_of_day(town):
    out = town.journey("ann", "home", "work", when(21, 8.7))
    back = town.journey("ann", "work", "home", when(21, 17))
    assert (out.mode, out.trips) == ("vehicle", 15)
    assert out.shortest_minutes <= out.minutes == pytest.approx(18, abs=1)
    assert back.longest_minutes >= back.minutes == pytest.approx(36, abs=2)
    assert out.distance_m == pytest.approx(9000, rel=0.03)
    assert out.path[0] == pytest.approx(back.path[-1], abs=1e-3)


def test_only_earlier_trips_count(town):
    assert town.journey("ann", "home", "work", when(0, 12)).trips == 1
    with pytest.raises(NotFoundError):
        town.journey("ann", "home", "work", when(0, 6))


def test_each_arrival_has_a_time_to_leave(town):
    work, home = town.forecast("ann", 1, n=1, now=NOW)[:2]
    assert (work.area_name, work.leave_from, home.leave_from) == ("Work", "Home", "Work")
    assert abs(work.time - work.leave_at - 18 * MINUTE) <= MINUTE
    assert abs(home.time - home.leave_at - 36 * MINUTE) <= 2 * MINUTE


def test_check_ins_give_no_time_to_leave(engine):
    engine.add_place("a", *HOME, "A", "Gym"), engine.add_place("b", *OFFICE, "B", "Cafe")
    visits = [
        {"place_id": x, "time": when(day, hour)}
        for day in range(21)
        for x, hour in (("a", 8), ("b", 9))
    ]
    engine.add_visits("ann", visits)
    assert {x.leave_at for x in engine.forecast("ann", 1, n=1, now=NOW)} == {None}


def test_a_hidden_area_is_neither_left_nor_shows_its_way(engine, tmp_path):
    engine.add_place("kerb", *CAFES["At the kerb"], "At the kerb", "Cafe")
    engine.import_file(write_csv(tmp_path / "a.csv", round_the_corner(21)), user="ann")
    assert list(along(engine, ends=(FAR_OFFICE, HOME))) == ["At the kerb"]
    engine.edit_area(
        "ann", next(x.id for x in engine.areas("ann") if x.name == "Work"), hidden=True
    )
    assert not along(engine, ends=(FAR_OFFICE, HOME))
    assert {x.leave_from for x in engine.forecast("ann", 1, n=1, now=NOW)} == {None}
    assert all(x.hidden for x in engine.trips("ann"))


def test_a_sparse_tracker_still_tells_when_to_leave(engine, tmp_path):
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(21, pace=20 * MINUTE)), user="ann")
    work = engine.forecast("ann", 1, n=1, now=NOW)[0]
    assert timedelta() < work.time - work.leave_at <= 20 * MINUTE


def test_places_on_the_way_are_near_the_usual_path(town):
    found = along(town)
    assert list(found) == ["At the kerb", "By the corner"]
    assert found == pytest.approx({"At the kerb": 0, "By the corner": 300}, abs=30)
    first, second = town.discover("ann", along=("home", "work"), now=NOW)
    assert first.reasons[0] == "Right on your usual way"
    assert second.reasons[0].startswith("A detour of ")


def test_with_no_usual_path_it_is_the_straight_line(town):
    assert list(along(town, "a stranger", (HOME, FAR_OFFICE))) == ["As the crow flies"]


def test_the_filters_hold_on_the_way(town):
    assert list(along(town, radius_km=0.1)) == ["At the kerb"]
    assert set(along(town, radius_km=1.6)) == set(CAFES) - {"As the crow flies"}
    assert list(along(town, categories=["Gas Station"])) == ["Garage"]
    assert list(along(town, text="coffee", exclude=["At the kerb"])) == ["By the corner"]
    assert not along(town, ends=("home", "home"))


def test_a_crowded_start_leaves_room_for_the_rest_of_the_way(engine):
    start = [(f"start {i}", moved(HOME, i % 30 - 15, 200 + i // 30)) for i in range(600)]
    places = [*start, ("far on", moved(HOME, 70_000, 0))]
    engine.add_places(
        [{"id": x, "name": x, "lat": at[0], "lon": at[1], "category": "Cafe"} for x, at in places]
    )
    assert "far on" in along(engine, ends=(HOME, moved(HOME, 90_000, 0)), radius_km=0.3)


@pytest.mark.parametrize(
    "asked",
    [
        {"ends": "home"},
        {"ends": ("home",)},
        {"ends": HOME},
        {"ends": ("home", "nowhere")},
        {"near": "home"},
        {"text": "coffee near work"},
    ],
)
def test_a_bad_way_is_refused(town, asked):
    with pytest.raises(InputError) as raised:
        along(town, **asked)
    assert raised.value.field == "along"


def test_a_plan_goes_at_the_users_own_pace_in_their_own_town(engine, tmp_path):
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(5)), user="ann")  # by bicycle
    away = moved(HOME, 0, 200_000)
    for name, at in ("here", HOME), ("away", away):
        engine.add_place(f"{name} cafe", *moved(at, 300), f"Cafe {name}", "Cafe")
        engine.add_place(f"{name} park", *moved(at, 2500), f"Park {name}", "Park")

    def way(user, near):
        _, stop = engine.plan(user, when(5, 11), ["cafe", "park"], near=near, now=when(5, 9))
        return stop.travel_mode, stop.travel_minutes

    assert way("ann", HOME) == ("bike", 10)
    assert way("ann", away) == way("a stranger", HOME) == ("vehicle", 25)


def test_a_sparse_tracker_does_not_make_a_short_way_long(engine, tmp_path):
    days = diary(workdays(21, office=moved(HOME, 300)), 0, 21)
    fixes = track(days, every=20 * MINUTE, pace=20 * MINUTE)
    engine.import_file(write_csv(tmp_path / "a.csv", fixes), user="ann")
    assert {x.duration_s for x in engine.trips("ann")} == {20 * 60}
    work = engine.forecast("ann", 1, n=1, now=NOW)[0]
    assert 6 * MINUTE <= work.time - work.leave_at <= 7 * MINUTE


def test_an_area_is_also_named_by_its_id(town):
    ids = {x.name: x.id for x in town.areas("ann")}
    assert town.journey("ann", ids["Home"], ids["Work"]).trips == 15
    assert along(town, ends=(ids["Work"], ids["Home"])) == along(town) != {}
