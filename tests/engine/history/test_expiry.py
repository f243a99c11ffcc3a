"""Fixes expire; what was mined from them stays."""

import json
from datetime import UTC, datetime, timedelta

import pytest

import nextstop
from nextstop.engine.history import expiry
from nextstop.formats import RawFix
from nextstop.mining import pipeline
from tests.support.daily_life import START, life, write_track
from tests.support.stores import add_readings

pytestmark = pytest.mark.both_databases
CUT = START + timedelta(days=22, hours=12)  # in the middle of a day at work
NOW = START + timedelta(days=35)


def report(engine, fixes, user="me"):
    readings = [RawFix("", round(t.timestamp() * 1000), *spot, 10) for t, *spot in fixes]
    return add_readings(engine, user, readings).added


def expire(engine, moment):
    return expiry.expire_fixes(engine._context, int(moment.timestamp()))


def story(engine):
    visits = engine.visits("me")
    return (
        [(stay.start, stay.end, stay.lat, stay.lon) for stay in engine.stays("me")],
        [(visit.name, visit.time, visit.end) for visit in visits],
        sorted(routine.description for routine in engine.routines("me", now=NOW)),
    )


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    with nextstop.open(tmp_path_factory.mktemp("whole")) as engine:
        report(engine, life(35))
        found = story(engine)
    assert all(found)
    return found


def test_stays_visits_and_routines_outlive_fixes_that_were_never_mined(engine, whole):
    report(engine, life(35))
    assert expire(engine, CUT) == 22.5 * 288
    assert expire(engine, CUT) == 0
    assert engine._context.days.fixes("me", 0, 2**32, 10**6)[0].time == CUT
    assert story(engine) == whole


def test_a_stay_goes_on_after_its_start_expired(engine, whole):
    so_far = int(22.5 * 288) + 12
    report(engine, life(35)[:so_far])
    expire(engine, CUT)
    report(engine, life(35)[so_far:])
    assert story(engine) == whole


def test_importing_expired_fixes_again_doubles_nothing(engine, whole):
    report(engine, life(35))
    expire(engine, NOW)
    assert engine.status()["fixes"] == 0
    assert report(engine, life(35)) == 35 * 288 - 12  # the clocks change, and an hour repeats
    assert story(engine) == whole


@pytest.mark.parametrize("cut", [CUT, NOW])
def test_an_export_carries_kept_stays(engine, whole, tmp_path, cut):
    report(engine, life(35))
    expire(engine, cut)
    (tmp_path / "me.geojson").write_bytes(b"".join(engine.export("me")))
    with nextstop.open(tmp_path / "other") as other:
        other.import_files([tmp_path / "me.geojson"] * 2)
        assert story(other) == whole


def test_an_automatic_backup_expires_in_its_turn(engine):
    (backup := engine.home / "before-upgrade/schema-0004.backup").parent.mkdir()
    backup.touch()
    expire(engine, NOW)
    assert backup.exists()
    expire(engine, datetime.now(UTC) + timedelta(days=1))
    assert not backup.exists()


def test_deleting_a_span_deletes_kept_stays(engine):
    report(engine, life(3))
    expire(engine, NOW)
    noon, evening = (START + timedelta(days=1, hours=hour) for hour in (12, 20))
    engine.delete_history("me", noon, evening)
    before, after = (stay for stay in engine.stays("me") if stay.start.day == noon.day)
    assert (before.start.hour, before.end, after.start, after.end.hour) == (9, noon, evening, 8)
    assert not engine.visits("me", noon, evening)


def test_days_are_counted_from_the_clock(engine, tmp_path):
    fixes = life(4, datetime.now(UTC).replace(minute=0, second=0) - timedelta(days=4))
    engine.import_file(write_track(tmp_path / "track.csv", fixes), user="me")
    assert engine.expire_fixes(1) in (3 * 288, 3 * 288 + 12)  # the hour may have just turned
    with pytest.raises(nextstop.InputError, match="keep_days"):
        engine.expire_fixes(0)


def test_one_users_fault_holds_up_no_other(engine, monkeypatch):
    for user in "first", "second":
        report(engine, life(1), user)
    run = pipeline.run
    monkeypatch.setattr(pipeline, "run", lambda x, y: run(x, y) if x[0].user != "first" else 1 / 0)
    with pytest.raises(ZeroDivisionError):
        engine.mine()
    assert engine.status()["visits"] == 3
    report(engine, life(1), "third")
    with pytest.raises(ZeroDivisionError):
        expire(engine, NOW)
    assert engine.status()["fixes"] == 288  # only the first user's, which could not be mined


def test_an_exports_impossible_times_are_skipped(engine, tmp_path):
    """Once stored, they would break every later answer."""
    start, end = "2024-01-01T00:00:00Z", "2024-01-01T10:00:00Z"
    early, late = "1924-01-01T00:00:00Z", "9999-12-31T23:59:59-12:00"
    rows = [("kept stay", *span) for span in [(start, end), (early, end), (start, late)]]
    features = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [-73.9, 40.7]},
            "properties": {"kind": kind, "user": "me", "time": time, "end": until},
        }
        for kind, time, until in [*rows, ("deleted visit", late, None)]
    ]
    (path := tmp_path / "me.geojson").write_text(json.dumps({"features": features}))
    assert engine.import_file(path).skipped == 3
    assert [stay.end - stay.start for stay in engine.stays("me")] == [timedelta(hours=10)]
