"""A small change is followed from a small part of the history, and gives what all of it gives."""

import subprocess
import sys

import pytest

from nextstop.mining import pipeline
from tests.support.lives import CAFE, HOME, HOUR, MINUTE, commuter, track, when, write_csv

SPARSE = {"every": HOUR, "pace": 10 * MINUTE}


@pytest.fixture
def bring(engine, tmp_path):
    return lambda fixes: engine.import_file(write_csv(tmp_path / "gps.csv", fixes), user="ann")


@pytest.fixture
def read(monkeypatch):
    """How many stays each run was given, and how many hours of fixes it went on to read."""
    counts, run = [], pipeline.run

    def counting(task, surroundings_of):
        def fixes(start_ms):
            for chunk in task.fixes(start_ms):
                counts[-1]["hours"] += len(chunk[0].hours)
                yield chunk

        stays = sum(len(device.mined) for device in task.history.devices.values())
        counts.append({"stays": stays, "hours": 0})
        return run(task._replace(fixes=fixes), surroundings_of)

    monkeypatch.setattr(pipeline, "run", counting)
    return counts


def assert_a_rebuild_agrees(engine):
    before = engine.stays("ann"), engine.visits("ann")
    engine.mine(rebuild=True)
    assert (engine.stays("ann"), engine.visits("ann")) == before


@pytest.mark.parametrize("days_at_home", [0, 40, 170])
@pytest.mark.parametrize("goes_out", [False, True])
def test_new_fixes_need_only_the_stays_since_the_last_rest_began(
    engine, bring, read, days_at_home, goes_out
):
    end = when(300 + days_at_home, 1)
    bring([*commuter(300, **SPARSE), *track([(HOME, when(300), end)], HOUR)])
    read.clear()
    bring(track([(CAFE if goes_out else HOME, end + 10 * MINUTE, end + HOUR)]))
    assert engine.visits("ann")[-1].end == end + HOUR
    if days_at_home < 100:
        assert sum(x["stays"] for x in read) < len(engine.stays("ann")) / 2
    assert sum(x["hours"] for x in read) < 24 * (days_at_home + 10)
    assert_a_rebuild_agrees(engine)


def test_the_fixes_between_two_changes_far_apart_are_passed_over(engine, bring, read, monkeypatch):
    monkeypatch.setattr("nextstop.store.history.fixes.FIXES_IN_FIRST_CHUNK", 400)
    bring(commuter(300, **SPARSE))
    read.clear()
    bring(track([(CAFE, when(300, 1), when(300, 2))]) + track([(CAFE, when(-1), when(-1, 1))]))
    assert 0 < sum(x["hours"] for x in read) < 24 * 100
    visits = engine.visits("ann")
    assert (visits[0].time, visits[-1].end) == (when(-1), when(300, 2))
    assert_a_rebuild_agrees(engine)


def test_a_worker_imports_neither_the_store_nor_polars():
    code = "import sys, nextstop.mining.pipeline; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"polars", "sqlalchemy", "nextstop.store"}.isdisjoint(loaded)
