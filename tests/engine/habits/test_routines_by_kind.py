import random
from datetime import timedelta

import pytest

import nextstop
from tests.support.daily_life import HOME, START, WORK, write_track

WEEKS = 5
NOW = START + timedelta(weeks=WEEKS)
WEEKDAYS = [day for day in range(7 * WEEKS) if day % 7 < 5]
STREET = [(WORK[0] + 0.002 * (1 + i % 3), WORK[1] + 0.002 * (i // 3 - 2)) for i in range(12)]


@pytest.fixture
def engine(tmp_path):
    with nextstop.open(tmp_path / "home") as opened:
        yield opened


def add_street(engine, twins=False):
    """With twins, a stay is as near to one restaurant as to the next, and so is at neither."""
    for number, (lat, lon) in enumerate(STREET):
        for side in (-1, 1) if twins else (0,):
            name = f"Diner {number}{'abc'[side]}"
            engine.add_place(name, lat + side * 0.0002, lon, name=name, category="Restaurant")
    engine.add_place("new", WORK[0] + 0.001, WORK[1], name="Noodles", category="Restaurant")
    engine.add_place("far", WORK[0] + 0.022, WORK[1], name="Grill", category="Restaurant")
    engine.add_place("museum", WORK[0] - 0.001, WORK[1], name="Museum", category="Museum")


def check_in(engine, days, choices=range(12)):
    rng = random.Random(1)
    for day in days:
        time = START + timedelta(days=day, hours=11, minutes=rng.randint(40, 50))
        engine.add_visit("me", f"Diner {rng.choice(choices)}a", time)


def track(engine, tmp_path):
    rng, fixes = random.Random(1), []
    for day in range(7 * WEEKS):
        lunch = rng.choice(STREET)
        for step in range(96):
            hour = step / 4
            spot = lunch if 11.75 <= hour < 12.75 else WORK if 9 <= hour < 17 else HOME
            fixes.append(
                (START + timedelta(days=day, hours=hour), *(spot if day % 7 < 5 else HOME))
            )
    engine.import_file(write_track(tmp_path / "track.csv", fixes), user="me")


def by_kind(found):
    return [x for x in found if x.place_kind]


def test_check_ins_at_changing_restaurants_are_one_routine_with_places_of_that_kind(engine):
    add_street(engine)
    check_in(engine, WEEKDAYS)
    (routine,) = engine.routines("me", now=NOW)
    assert (routine.place_kind, routine.kind) == ("food", "weekdays")
    assert routine.description.startswith("You go out for lunch near Diner ")
    assert routine.description.endswith(" most weekdays around 11:45")
    assert routine.area_id in {area.id for area in engine.areas("me")}
    lunches = by_kind(engine.forecast("me", n=20, now=NOW))
    assert [x.time.weekday() for x in lunches] == [0, 1, 2, 3, 4]
    offered = {place.place_id for x in lunches for place in x.places}
    assert "new" in offered and not {"museum", "far"} & offered


@pytest.mark.parametrize("catalogue", ["clear", "crowded", None])
def test_stays_give_lunch_near_work_whether_or_not_their_places_are_known(
    engine, tmp_path, catalogue
):
    if catalogue:
        add_street(engine, twins=catalogue == "crowded")
    track(engine, tmp_path)
    (routine,) = by_kind(engine.routines("me", now=NOW))
    assert routine.area_name == "Lunch out near Work"
    assert routine.description == "You go out for lunch near Work most weekdays around 11:45"
    assert 40 <= routine.stay_minutes <= 60


def test_hidden_areas_neither_name_a_routine_by_kind_nor_count_towards_it(engine, tmp_path):
    add_street(engine)
    track(engine, tmp_path)
    areas = {area.name: area.id for area in engine.areas("me")}
    engine.edit_area("me", areas["Work"], hidden=True)
    (routine,) = by_kind(engine.routines("me", now=NOW))
    assert "Work" not in repr(routine) and routine.area_id != areas["Work"]
    for name in areas.keys() - {"Home", "Work"}:
        engine.edit_area("me", areas[name], hidden=True)
    assert by_kind(engine.routines("me", now=NOW) + engine.forecast("me", now=NOW)) == []


def test_one_restaurant_is_a_routine_of_its_area_and_scattered_days_are_none(engine):
    add_street(engine)
    check_in(engine, WEEKDAYS, [3])
    assert [x.place_kind for x in engine.routines("me", now=NOW)] == [None]
    check_in(engine, random.Random(2).sample(range(100, 200), 25))
    assert by_kind(engine.routines("me", now=START + timedelta(days=200))) == []


@pytest.mark.parametrize(
    ("days", "schedule"), [(range(0, 70, 3), "every_n_days"), (range(2, 140, 14), "fortnightly")]
)
def test_periods_other_than_the_week_are_found_and_forecast_on_their_days(engine, days, schedule):
    add_street(engine)
    check_in(engine, days)
    now = START + timedelta(days=days[-1] + 1)
    (routine,) = by_kind(engine.routines("me", now=now))
    first = by_kind(engine.forecast("me", 14, now=now))[0]
    assert routine.kind == schedule and (first.time - now).days == days.step - 1
    assert (routine.next_arrival, routine.probability) == (first.time, first.probability)


def test_lunch_is_forecast_once_a_day_at_a_favourite_or_by_kind(engine):
    add_street(engine)
    check_in(engine, [day for day in WEEKDAYS if day % 7 < 4], range(1, 7))
    check_in(engine, [day for day in WEEKDAYS if day % 7 == 4], [11])
    week = [x for x in engine.forecast("me", now=NOW) if x.time.weekday() < 5]
    assert [x.time.weekday() for x in week] == [0, 1, 2, 3, 4]
    assert [x.place_kind for x in week[:4]] == ["food"] * 4
