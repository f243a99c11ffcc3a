from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from icalendar import Calendar

import nextstop
from nextstop.engine.habits.icalendar_file import as_calendar
from tests.support.daily_life import GYM, HOME, START, WORK, ZONE, life, write_track

pytestmark = pytest.mark.both_databases
WEEKS = 8
NOW = START + timedelta(weeks=WEEKS)


@pytest.fixture
def load(engine, tmp_path):
    def load(fixes, into=engine, **options):
        return into.import_file(
            write_track(tmp_path / "track.csv", fixes), **{"user": "me", **options}
        )

    return load


def area_at(engine, spot):
    return next(a for a in engine.areas("me") if (a.lat, a.lon) == pytest.approx(spot, abs=1e-3))


def test_from_fixes_to_routines_and_a_forecast_across_a_clock_change(engine, load):
    engine.add_place("gym", *GYM, name="Iron Works", category="Gym")
    engine.add_place("juice", GYM[0] + 0.001, GYM[1], name="Juice Bar")
    engine.add_place("downstairs", *HOME, name="Corner Shop")
    load(life(WEEKS * 7))
    assert {area.name for area in engine.areas("me")} == {"Home", "Work", "Iron Works"}
    (gym,) = [r for r in engine.routines("me", now=NOW) if r.area_name == "Iron Works"]
    assert "Fridays around 20:00" in gym.description
    assert gym.next_arrival == datetime(2024, 4, 5, 20, tzinfo=ZONE)
    assert list(gym.calendar.values()) == ["hit"] * WEEKS
    coming = engine.forecast("me", now=NOW)
    assert [a.time.hour for a in coming if a.area_name == "Work"] == [9] * 5
    (friday,) = [a for a in coming if a.area_name == "Iron Works"]
    assert [place.place_id for place in friday.places] == ["juice"]
    assert friday.earliest < friday.time < friday.latest
    assert friday.reasons[:2] == [gym.description, "You came on 8 of the last 8 Fridays with data"]
    score = engine.evaluate_forecast("me")
    assert (score.weeks, score.visits, score.recall) == (4, 44, 1)
    assert engine.evaluate_forecast() == score and engine.evaluate_forecast("x").users == 0
    known = {item.name for item in engine.recommend("me", now=NOW, only="known")}
    assert known == {"Home", "Work", "Iron Works"}
    assert {item.place_id for item in engine.recommend("stranger", near=HOME)} == {
        "gym",
        "juice",
        "downstairs",
    }
    assert engine.forecast("me", now=NOW + timedelta(days=400)) == []


def test_with_no_catalogue_the_users_own_places_are_recommended(engine, load):
    load(life(WEEKS * 7))
    assert len(engine.recommend("me", now=NOW)) == 3
    at_work = next(a for a in engine.forecast("me", now=NOW) if a.area_name == "Work")
    assert at_work.places == []  # Home is no place to try


def test_a_routine_that_has_ended_is_not_forecast(engine, load):
    later = [(t, *(HOME if (lat, lon) == GYM else (lat, lon))) for t, lat, lon in life(140, NOW)]
    load(life(WEEKS * 7) + later)
    now, gym = NOW + timedelta(days=140), area_at(engine, GYM)
    assert [r.ended for r in engine.routines("me", now=now) if r.area_id == gym.id] == [True]
    assert gym.id not in {arrival.area_id for arrival in engine.forecast("me", now=now)}


def test_however_the_fixes_arrive_the_stays_and_visits_are_the_same(engine, load, tmp_path):
    fixes = life(6)
    load(fixes)
    with nextstop.open(tmp_path / "pieces") as other:
        for piece in np.random.default_rng(0).permutation(12):
            load(fixes[piece * 144 : piece * 144 + 170], other)
            other.recommend("me")  # so that its copy in memory has to follow along
        assert other.stays("me") == engine.stays("me")
        assert other.stays("me")[-1].ongoing
        for kind in ("fixes", "visits", "places"):
            assert other.status()[kind] == engine.status()[kind]
        one, two = ([(r.name, r.score) for r in e.recommend("me")] for e in (engine, other))
        assert one == two


def test_mining_again_keeps_ids_and_names_and_doubles_nothing(engine, load):
    load(life(14))
    gym, visits = area_at(engine, GYM), engine.status()["visits"]
    engine.edit_area("me", gym.id, name="Climbing")
    assert load(life(14)).added == 0
    assert engine.status()["visits"] == visits
    load(life(14, START - timedelta(days=14)))
    after = area_at(engine, GYM)
    assert (after.id, after.name, after.visits) == (gym.id, "Climbing", 4)
    assert "Climbing" in [item.name for item in engine.recommend("me")]
    with pytest.raises(nextstop.NotFoundError):
        engine.edit_area("someone else", gym.id, name="Mine")


def test_a_check_in_during_a_stay_is_not_doubled(engine, load):
    load(life(1))
    assert engine.status()["visits"] == 3
    engine.add_place("office", WORK[0] + 0.001, WORK[1])
    engine.add_visit("me", "office", START + timedelta(hours=9, minutes=20))
    assert engine.status()["visits"] == 3
    assert len(engine.recommend("me", only="known")) == 2


def test_a_catalogue_imported_later_takes_over_the_stays_that_lie_at_its_places(
    engine, load, tmp_path
):
    load(life(14))
    (tmp_path / "places.csv").write_text(f"id,name,lat,lon\ngym,Iron Works,{GYM[0]},{GYM[1]}\n")
    engine.import_file(tmp_path / "places.csv")
    assert {item.name for item in engine.recommend("me", only="known")} == {
        "Home",
        "Work",
        "Iron Works",
    }
    assert engine.status()["places"] == 3


def test_two_devices(engine, load):
    load(life(1), device="phone")
    load([(t + timedelta(seconds=9), lat, lon) for t, lat, lon in life(1)], device="watch")
    assert len(engine.stays("me")) == 3
    travelled = engine.stays("me")
    load([(t + timedelta(seconds=70), 40.7, -74.0) for t, _, _ in life(1)], device="tablet")
    assert engine.stays("me") == travelled  # the device that stays put is not the person


def test_hours_are_those_of_where_the_user_was(engine, load):
    start = datetime(2024, 1, 10, 12, tzinfo=UTC)
    spots = [(31.23, 121.47)] * 20 + [(-36.85, 174.76)] * 20
    times = [start + timedelta(days=i // 20, minutes=3 * (i % 20)) for i in range(40)]
    load([(time, *spot) for time, spot in zip(times, spots, strict=True)])
    starts = [stay.start.isoformat() for stay in engine.stays("me")]
    assert starts == ["2024-01-10T20:00:00+08:00", "2024-01-12T01:00:00+13:00"]


def test_of_fixes_with_one_timestamp_only_exact_repeats_are_dropped(load):
    report = load([(START, 34.1, -118.3), (START, 34.0, -118.3), (START, 34.1, -118.3)])
    assert (report.added, report.duplicate) == (2, 1)


def test_check_ins_alone_give_areas_and_routines(engine):
    engine.add_place("pub", *GYM, name="The Crown")
    for week in range(10):
        engine.add_visit("me", "pub", START + timedelta(weeks=week, days=1, hours=18, minutes=30))
    (routine,) = engine.routines("me", now=START + timedelta(weeks=10))
    assert routine.description.startswith("You are at The Crown ")
    assert routine.description.endswith("Tuesdays around 18:30")
    with nextstop.open(engine.home, database_url=engine.database_url) as other:
        assert [area.id for area in other.areas("me")] == [routine.area_id]
    engine.edit_area("me", routine.area_id, hidden=True)
    assert engine.routines("me", now=START + timedelta(weeks=10)) == []
    assert engine.recommend("me") == []


def test_an_unknown_user_has_nothing(engine):
    assert (
        engine.stays("x") == engine.areas("x") == engine.routines("x") == engine.forecast("x") == []
    )


def test_an_export_carries_the_users_edits_to_another_store(engine, load, tmp_path):
    engine.add_place("pier", 34.0, -118.5, name="Pier")
    load(life(14))
    engine.add_visit("me", "pier", START - timedelta(days=1))
    engine.edit_area("me", area_at(engine, GYM).id, name="=Climbing")
    engine.edit_area("me", area_at(engine, WORK).id, hidden=True)
    engine.add_feedback("me", "pier", "dismiss")
    engine.delete_visit("me", engine.visits("me")[2].id)
    (tmp_path / "me.geojson").write_bytes(b"".join(engine.export("me")))

    def seen(store):
        visits = [(visit.name, visit.time) for visit in store.visits("me")]
        areas = [(area.name, area.visits, area.hidden) for area in store.areas("me")]
        return visits, areas, [item.name for item in store.recommend("me")]

    with nextstop.open(tmp_path / "other") as other:
        other.import_file(tmp_path / "me.geojson")
        assert seen(other) == seen(engine)
        assert seen(other)[1][1:] == [("Work", 9, True), ("=Climbing", 2, False)]
        assert seen(other)[2] == ["Home", "=Climbing"]


@pytest.mark.only_on("sqlite")
def test_routines_the_forecast_and_the_calendar_agree_on_times_and_their_absence(engine):
    engine.add_place("canteen", *WORK, name="Canteen")
    engine.add_place("park", *GYM, name="Park")
    for day in range(21):
        for place, hour in ("canteen", 11.5), ("canteen", 19), ("park", 1 + day * 7 % 22):
            engine.add_visit("me", place, START + timedelta(days=day, hours=hour))
    now = START + timedelta(days=21)
    routines, coming = engine.routines("me", now=now), engine.forecast("me", 1, now=now)
    assert {(x.area_name, x.time_known) for x in routines} == {("Canteen", True), ("Park", False)}
    for routine in routines:
        (own,) = [x for x in coming if x.description == routine.description]
        assert (own.time, own.probability) == (routine.next_arrival, routine.probability)
    events = Calendar.from_ical(as_calendar(coming)).walk("VEVENT")
    assert {x.start for x in events} == {
        now + timedelta(hours=11.5),
        now + timedelta(hours=19),
        now.date(),
    }
