"""Sources that tell of the same days give one account of them."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise, permutations

import pytest

import nextstop
from nextstop.core.geo import apart_m
from nextstop.formats import RawFix
from nextstop.mining import pipeline
from tests.support.lives import (
    CAFE,
    HOME,
    HOUR,
    MINUTE,
    OFFICE,
    around,
    commuter,
    diary,
    moved,
    spans,
    track,
    when,
    workdays,
    write_csv,
    write_google,
)
from tests.support.stores import add_readings

COFFEE = CAFE, when(0, 10), when(0, 11)


@pytest.fixture
def bring(engine, tmp_path):
    def bring(write, rows, **options):
        return engine.import_file(write(tmp_path / "file", rows), **{"user": "ann"} | options)

    return bring


def report(engine, fixes, device="phone"):
    readings = [RawFix(device, round(t.timestamp() * 1000), *spot, 12) for t, *spot in fixes]
    return add_readings(engine, "ann", readings)


@pytest.mark.parametrize("every", [10 * MINUTE, 2 * HOUR])
@pytest.mark.parametrize("left_at", [HOME, OFFICE])
def test_a_device_left_behind_changes_nothing(engine, bring, left_at, every):
    bring(write_csv, commuter(12), device="phone")
    alone = spans(engine.visits("ann"))
    bring(write_csv, track([(moved(left_at, 9), when(0), when(12) - MINUTE)], every), device="tab")
    assert spans(engine.visits("ann")) == alone
    assert [(a.name, a.visits) for a in engine.areas("ann")] == [("Home", 11), ("Work", 10)]


def test_a_watch_fills_in_for_a_phone_that_died(engine, bring):
    bring(write_csv, [f for f in commuter(2) if not when(0, 12) < f[0] < when(0, 20)], device="a")
    bring(write_csv, commuter(2, every=13 * MINUTE), device="b")
    assert spans(around(engine.visits("ann"), OFFICE)) == [w[1:] for w in workdays(2)]


def test_a_trackers_own_file_doubles_no_fix(engine, bring):
    exact = [(time + timedelta(milliseconds=437), *spot) for time, *spot in commuter(2)]
    sent = [
        (t, round(a, 6), round(o, 6)) for t, a, o in commuter(2) if not when(0, 8) < t < when(0, 19)
    ]
    report(engine, sent)
    assert bring(write_csv, exact).added == len(exact) - len(sent)
    assert report(engine, sent).added == 0
    assert spans(around(engine.visits("ann"), OFFICE)) == [w[1:] for w in workdays(2)]


@pytest.mark.parametrize(
    ("shift", "off_m", "place_id"),
    [(timedelta(seconds=1), 0, "a"), (timedelta(0), 0, "b"), (-7 * MINUTE, 160, "b")],
)
def test_a_newer_export_adds_no_visit(engine, bring, shift, off_m, place_id):
    bring(write_google, [(*visit, "a") for visit in workdays(5)])
    ids = [visit.id for visit in engine.visits("ann")]
    bring(write_google, [(moved(s, off_m), a + shift, b, place_id) for s, a, b in workdays(5)])
    assert [visit.id for visit in engine.visits("ann")] == ids
    assert [(area.name, area.visits) for area in engine.areas("ann")] == [("Work", 5)]


def test_fixes_give_the_times_and_a_check_in_the_place_in_any_order(tmp_path):
    gps = write_csv(tmp_path / "gps.csv", track(diary([COFFEE], 0, 1)))
    google = write_google(
        tmp_path / "g.json", [(moved(CAFE, 260), when(0, 9.9), when(0, 11.2), "g", "Mall")]
    )
    steps = (
        lambda engine: engine.import_file(gps, user="ann"),
        lambda engine: engine.import_file(google, user="ann"),
        lambda engine: engine.add_visit("ann", "heron", when(0, 10.5)),
    )
    for number, order in enumerate(permutations(steps)):
        with nextstop.open(tmp_path / str(number)) as engine:
            engine.add_place("heron", *moved(CAFE, 0, 120), name="Heron", category="Cafe")
            for step in order:
                step(engine)
            _, visit, _ = engine.visits("ann")
            assert (visit.name, visit.time, visit.end) == ("Heron", *COFFEE[1:])
            assert visit.sources == ["fixes", "check_in", "export"]
            found = [(x.evidence, x.name) for x in engine.visit_sources("ann", visit.id)]
            assert found == [("fixes", "gps.csv"), ("check_in", None), ("export", "g.json")]


def test_an_export_gives_the_times_that_fixes_did_not_see(engine, bring):
    bring(write_csv, track([(OFFICE, when(0, 11), when(0, 12))]))
    bring(write_google, workdays(1))
    assert spans(engine.visits("ann")) == [(when(0, 9), when(0, 17))]


@pytest.mark.parametrize("hour", [8.95, 12, 17.02])
@pytest.mark.parametrize("away_m", [40, 200])
def test_a_brief_check_in_beside_a_workday_does_not_cancel_it(engine, bring, hour, away_m):
    bring(write_csv, commuter(12))
    routines = [each.description for each in engine.routines("ann", now=when(12))]
    engine.add_place("kiosk", *moved(OFFICE, away_m), name="Kiosk", category="Coffee Shop")
    for day in 0, 1, 2:
        engine.add_visit("ann", "kiosk", when(day, hour))
    spent = {each.name: each.hours for each in engine.time_spent("ann", by="place")}
    assert (spent["Work"], spent["Kiosk"]) == (80, 0)
    assert [area.visits for area in engine.areas("ann") if area.name == "Work"] == [10]
    assert set(routines) <= {each.description for each in engine.routines("ann", now=when(12))}
    assert all((a.end or a.time) <= b.time for a, b in pairwise(engine.visits("ann")))


@pytest.mark.parametrize("name", [None, "The Heron Café"])
def test_exported_visits_are_at_the_catalogues_place(engine, bring, name):
    bring(write_google, [(CAFE, when(day, 10), when(day, 11), "g", name) for day in range(3)])
    bring(write_csv, track(diary([(CAFE, when(4, 10), when(4, 11))], 4, 1)))
    engine.add_place("heron", *moved(CAFE, 25), name="Heron Cafe", category="Cafe")
    (offered,) = around(engine.recommend("ann", now=when(5)), CAFE)
    assert (offered.place_id, offered.is_new) == ("heron", False)
    assert [visit.place_id for visit in around(engine.visits("ann"), CAFE)] == ["heron"] * 4


def test_vague_stays_join_a_known_area_and_credit_no_shop(engine, bring):
    bring(write_csv, commuter(5))
    engine.add_place("shop", *moved(OFFICE, -300), name="Shop", category="Shop")
    # From the second week the phone reports only when it has moved 500 m.
    kept = []
    for fix in commuter(12, 7, every=MINUTE, pace=MINUTE / 6):
        if not kept or apart_m(fix[1:], kept[-1][1:]) >= 500:
            kept.append(fix)
    bring(write_csv, kept, device="new phone")
    later = engine.visits("ann", since=when(7, 1))
    assert [visit.name for visit in later].count("Work") == 10
    assert {visit.name for visit in later} == {"Home", "Work"}


def test_a_visit_keeps_its_id_as_it_grows_and_nothing_else_is_derived(engine, monkeypatch):
    fixes = commuter(4)
    report(engine, [fix for fix in fixes if fix[0] <= when(3, 10)])
    before = engine.visits("ann")
    monkeypatch.setattr(pipeline, "build_timeline", None)
    report(engine, [(when(3, 10.5), before[-1].lat, before[-1].lon)])
    assert engine.visits("ann")[-1].end == when(3, 10.5)
    monkeypatch.undo()
    report(engine, fixes)
    with nextstop.open(engine.home) as other:
        assert [visit.id for visit in other.visits("ann")][:-1] == [visit.id for visit in before]


def test_a_far_place_concerns_nobody_and_a_near_one_its_neighbours(engine, bring):
    bring(write_csv, commuter(2))
    engine.add_place("far", *moved(HOME, 0, 40_000))
    assert engine.mine() == 0
    engine.add_place("near", *moved(HOME, 0, 200))
    assert engine.mine() == 1


def test_a_night_across_a_change_of_clocks_ends_by_the_new_ones(engine, bring):
    bring(write_csv, track([(HOME, when(19, 22), when(20, 8))]))
    assert engine.visits("ann")[0].end.isoformat() == "2023-03-26T08:00:00+01:00"


def test_absurd_records_spoil_only_themselves(engine, bring):
    never = datetime(2099, 1, 1, tzinfo=UTC)
    assert bring(write_csv, [*commuter(2), (never, *CAFE)]).skipped == 1
    before = spans(engine.visits("ann"))
    assert report(engine, [(never, *CAFE)]).skipped == 1
    bring(write_google, [(CAFE, when(-9), never), (CAFE, never, never + HOUR)])
    assert spans(engine.visits("ann")) == [(when(-9), None), *before]


def test_check_ins_as_clients_send_them(engine):
    now = datetime.now(UTC)
    engine.add_place("heron", *CAFE)
    assert engine.add_visit("ann", "heron", now + MINUTE, client_id="tap")
    assert not engine.add_visit("ann", "heron", now + 2 * MINUTE, client_id="tap")
    assert engine.add_visit("bob", "heron", now, client_id="tap")
    assert [item.place_id for item in engine.recommend("ann", only="known")] == ["heron"]
    with pytest.raises(nextstop.InputError, match="ahead of the clock"):
        engine.add_visit("ann", "heron", now + timedelta(days=900))
    assert len(engine.visits("ann")) == 1


def test_time_spent_counts_only_the_period(engine, bring):
    bring(write_csv, commuter(5))
    spent = engine.time_spent("ann", when(1, 13), when(3, 10))
    assert [(each.name, each.hours, each.visits) for each in spent] == [
        ("Home", 30.67, 2),
        ("Work", 13, 3),
    ]


def test_a_watch_that_goes_out_once_takes_only_that_time_from_home(engine, bring):
    bring(write_csv, track([(HOME, when(0), when(1))]), device="phone")
    run = [(HOME, when(0, 9.6), when(0, 9.6)), COFFEE, (HOME, when(0, 11.3), when(0, 11.3))]
    bring(write_csv, track(run), device="watch")
    _, coffee, back = engine.visits("ann")
    assert spans([coffee]) == [COFFEE[1:]]
    assert when(0, 11.2) < back.time < when(0, 11.5)
