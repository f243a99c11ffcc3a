"""Trips keep the timeline's rules: in imports, corrections, deletion, expiry and exports."""

import json
from dataclasses import replace

import numpy as np
import pytest

import nextstop
from nextstop import InputError, NotFoundError
from nextstop.core.tracks import FIX
from nextstop.engine.history import expiry
from nextstop.formats import RawFix
from nextstop.mining.trips.finding import trips_in
from nextstop.mining.trips.gaps import End, Gap
from tests.support.catalogues import exported
from tests.support.lives import (
    CAFE,
    HOME,
    HOUR,
    MINUTE,
    OFFICE,
    commuter,
    diary,
    moved,
    track,
    when,
    workdays,
    write_csv,
    write_google,
)
from tests.support.stores import add_readings

COMMUTE_M = 5220  # in 20 minutes, which is a bicycle's speed


@pytest.fixture
def bring(engine, tmp_path):
    def bring(fixes, **options):
        return engine.import_file(write_csv(tmp_path / "a.csv", fixes), user="ann", **options)

    return bring


def ways(engine):
    return [[leg.detail or leg.mode for leg in trip.legs] for trip in engine.trips("ann")]


def by_bus(engine, path, days):
    rides = [(when(x, 9) - 20 * MINUTE, when(x, 9), "IN_BUS", 6000) for x in range(days)]
    file = write_google(path, diary(workdays(days), 0, days), rides)
    return engine.import_file(file, user="ann")


def expire(engine, moment):
    return expiry.expire_fixes(engine._context, int(moment.timestamp()))


def in_a_new_store(engine, tmp_path):
    with nextstop.open(tmp_path / "copy") as copy:
        report = copy.import_file(exported(engine, "ann", tmp_path / "export.geojson"))
        assert not report.skipped
        return copy.trips("ann")


def test_a_commute_is_one_trip_each_way(engine, bring):
    bring(commuter(5))
    trips = engine.trips("ann")
    assert [(x.origin, x.destination) for x in trips] == [("Home", "Work"), ("Work", "Home")] * 5
    assert [x.distance_m for x in trips] == pytest.approx([COMMUTE_M] * 10, rel=0.01)
    assert {(x.mode, x.duration_s, len(x.path), x.inferred) for x in trips} == {
        ("bike", 1200, 2, False)
    }
    assert engine.trips("ann", when(1), when(2)) == trips[2:4]
    assert engine.trips("nobody") == []


def test_a_track_on_the_move_has_a_leg_for_each_mode(engine, bring):
    speeds = np.repeat([1.3, 14, 1.3, 4.5, 1.3, 230], 60)  # ten minutes of each
    east_m = np.cumsum(10 * speeds) + np.random.default_rng(0).normal(0, 3, len(speeds))
    bring([(when(0, 9) + i * MINUTE / 6, *moved(HOME, x)) for i, x in enumerate(east_m)])
    (trip,) = engine.trips("ann")
    assert ways(engine) == [["walk", "vehicle", "walk", "bike", "walk", "flight"]]
    assert (trip.origin, trip.destination, trip.mode) == (None, None, "flight")
    assert trip.legs[1].distance_m == pytest.approx(8400, rel=0.05)


def test_noise_adds_no_distance(engine, bring):
    noise = np.random.default_rng(0).normal(0, 8, (2, 5000)).T
    east_m = np.clip(np.arange(5000) - 1800, 0, 1400) * 1.4  # a fix a second
    spots = (moved(HOME, x + dx, dy) for x, (dx, dy) in zip(east_m, noise, strict=True))
    bring([(when(0, 9) + i * MINUTE / 60, *at) for i, at in enumerate(spots)])
    (trip,) = engine.trips("ann")
    assert (trip.mode, trip.distance_m) == ("walk", pytest.approx(1960, rel=0.05))


def test_one_wild_fix_is_no_way():
    home, office = End(0, HOME, True), End(1, OFFICE, True)
    wild = moved(HOME, 0, 20_000)

    def distances(gap, *fixes):
        rows = np.array([(1000 * time_s, *at, 10) for time_s, at in fixes], FIX)
        return [x.distance_m for x in trips_in(gap, [rows], [])]

    assert distances(Gap(0, 30_000, home, home), (0, HOME), (400, wild), (30_000, HOME)) == []
    halfway = moved(HOME, 2500, 750)
    found = distances(Gap(0, 1200, home, office), (0, wild), (600, halfway), (1200, OFFICE))
    assert found == pytest.approx([COMMUTE_M], rel=0.01)


def test_visits_alone_give_a_straight_line_and_check_ins_nothing(engine, tmp_path):
    engine.import_file(write_google(tmp_path / "g.json", diary(workdays(1), 0, 1)), user="ann")
    assert [(x.mode, x.inferred, x.path) for x in engine.trips("ann")] == [
        ("unknown", True, [])
    ] * 2
    for hour, at in (9, HOME), (10, OFFICE):
        engine.add_place(str(hour), *at, str(hour), "Cafe")
        engine.add_visit("bob", str(hour), when(0, hour))
    assert engine.trips("bob") == []


@pytest.mark.both_databases
def test_a_source_names_the_mode_until_its_import_is_undone(engine, bring, tmp_path):
    first = by_bus(engine, tmp_path / "g.json", 1)
    told = engine.trips("ann")[0]
    assert (told.distance_m, told.legs[0].basis, told.inferred) == (6000, "source", False)
    bring(commuter(1))
    second = by_bus(engine, tmp_path / "g.json", 1)
    assert in_a_new_store(engine, tmp_path) == engine.trips("ann")
    engine.undo_import(first.id)
    assert ways(engine) == [["bus"], ["bike"]]
    engine.undo_import(second.id)
    assert ways(engine) == [["bike"], ["bike"]]


def test_a_tracker_names_the_mode_unless_the_speed_is_impossible(engine):
    def report(user, fixes, way):
        add_readings(
            engine, user, [RawFix("", int(t.timestamp() * 1000), *at, 9, way) for t, *at in fixes]
        )

    report("ann", commuter(1), "vehicle")
    report("bob", track(diary([(moved(HOME, 30_000), when(0, 9), when(0, 17))], 0, 1)), "walk")
    assert ways(engine) == [["vehicle"]] * 2
    assert {(x.mode, x.legs[0].basis) for x in engine.trips("bob")} == {("vehicle", "speed")}


def test_a_correction_comes_first_teaches_later_trips_and_can_be_undone(engine, bring, tmp_path):
    bring(commuter(2, outings=[(CAFE, when(1, 19), when(1, 20))]))
    by_bus(engine, tmp_path / "g.json", 1)
    before, trips = ways(engine), engine.trips("ann")
    assert engine.correct_mode("ann", trips[1].start, "tram").trips_changed == 3
    assert engine.correct_mode("ann", trips[1].start, "tram").trips_changed == 0
    assert ways(engine) == [["bus"], ["tram"], ["tram"], ["tram"], ["walk"], ["walk"]]
    assert in_a_new_store(engine, tmp_path) == engine.trips("ann")
    (edit,) = engine.edits("ann")
    engine.undo_edit("ann", edit.id)
    assert ways(engine) == before
    engine.correct_mode("ann", trips[0].start, "bike")
    assert ways(engine)[0] == ["bike"]
    with pytest.raises(NotFoundError):
        engine.correct_mode("ann", when(0, 12), "bike")
    with pytest.raises(InputError):
        engine.correct_mode("ann", trips[0].start, "zeppelin")


def test_an_export_with_an_unknown_mode_loses_only_that(engine, bring, tmp_path):
    by_bus(engine, tmp_path / "g.json", 1)
    engine.correct_mode("ann", when(0, 8.8), "tram")
    text = b"".join(engine.export("ann")).decode()
    (tmp_path / "x.json").write_text(text.replace('"tram"', '"yak"').replace('"bus"', '"yak"'))
    assert engine.import_file(tmp_path / "x.json", user="bob").skipped == 2
    assert [x.mode for x in engine.trips("bob")] == ["unknown"] * 2


@pytest.mark.both_databases
@pytest.mark.parametrize("is_expired", [False, True])
def test_deleting_a_span_cuts_trips_for_good(engine, bring, tmp_path, is_expired):
    bring(commuter(1, pace=MINUTE / 2))
    by_bus(engine, tmp_path / "g.json", 1)
    if is_expired:
        expire(engine, when(1))
    start, end = when(0, 9) - 15 * MINUTE, when(0, 9) - 5 * MINUTE
    engine.delete_history("ann", start, end)
    trips = engine.trips("ann")
    by_bus(engine, tmp_path / "g.json", 1)
    before, after, _ = engine.trips("ann")
    assert engine.trips("ann") == trips
    assert before.end <= start and after.start >= end and not before.path + after.path
    assert before.distance_m + after.distance_m == pytest.approx(COMMUTE_M / 2, rel=0.1)
    features = json.loads(b"".join(engine.export("ann")))["features"]
    legs = [x["properties"] for x in features if x["properties"]["kind"] == "leg"]
    assert legs
    assert all(
        x["end"] <= start.isoformat() or (x["trip"] or x["time"]) >= end.isoformat() for x in legs
    )


def test_no_trip_shows_the_way_to_a_deleted_visit(engine, bring):
    bring(commuter(1, outings=[(CAFE, when(0, 19), when(0, 20))]))
    assert len(engine.trips("ann")) == 4
    engine.delete_visit("ann", engine.visits("ann", when(0, 18.5))[0].id)
    assert engine.trips("ann", when(0, 18)) == []
    expire(engine, when(1))
    assert len(engine.trips("ann")) == 2


@pytest.mark.both_databases
def test_when_fixes_expire_a_trip_loses_only_its_path(engine, bring, tmp_path):
    late = [(CAFE, when(1, 19.2), when(1, 21))]  # the way there crosses the hour
    report = bring(commuter(3, outings=late))
    engine.correct_mode("ann", when(0, 8.8), "tram")
    before = engine.trips("ann")
    for moment in when(0, 12), when(1, 19):
        assert expire(engine, moment)
        wanted = [replace(x, path=[]) if x.start < moment else x for x in before]
        assert engine.trips("ann") == wanted
    assert in_a_new_store(engine, tmp_path) == wanted
    again = bring(commuter(3, outings=late))
    assert [replace(x, path=[]) for x in engine.trips("ann")] == [
        replace(x, path=[]) for x in before
    ]
    engine.undo_import(again.id), engine.undo_import(report.id)
    assert engine.trips("ann") == []


def test_erasure_takes_trips_too(engine, bring, tmp_path):
    by_bus(engine, tmp_path / "g.json", 1)
    assert engine.trips("ann")
    engine.forget("ann")
    assert engine.trips("ann") == []
    bring(commuter(1))
    assert ways(engine) == [["bike"]] * 2


def test_a_live_trip_grows_with_each_fix(engine):
    seen = []
    for time, *at in (x for x in commuter(1) if when(0, 7) <= x[0] <= when(0, 9) + HOUR / 2):
        engine.add_fixes("ann", [{"time": time, "lat": at[0], "lon": at[1]}])
        seen.append(sum(x.distance_m for x in engine.trips("ann")))
    assert seen[0] == 0 and len(set(seen)) >= 10
    assert seen[-1] == pytest.approx(COMMUTE_M, rel=0.01)


def test_a_trip_is_corrected_by_its_start_to_the_minute(engine, bring):
    bring([(time + MINUTE / 2, *at) for time, *at in commuter(1)])
    start = engine.trips("ann")[1].start
    assert start.second == 30
    engine.correct_mode("ann", start.replace(second=0), "tram")
    assert ways(engine) == [["bike"], ["tram"]]


def test_the_minute_in_which_one_trip_follows_another_names_the_later(engine, bring):
    lost = when(0, 11) + MINUTE / 2
    there = track([(CAFE, lost, lost), (OFFICE, lost + 20 * MINUTE, when(0, 14))])
    bring(track([(HOME, when(0, 6), when(0, 9))]) + there)
    before, after = engine.trips("ann")
    assert before.end == after.start == lost
    engine.correct_mode("ann", when(0, 11), "tram")
    assert ways(engine) == [["unknown"], ["tram"]]
