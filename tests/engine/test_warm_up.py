"""Once an engine is prepared, even on an empty store, no answer waits for the compiler."""

import gc
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime

import pytest
from numba.core.dispatcher import Dispatcher

import nextstop
from nextstop.engine.storage import snapshot
from tests.support.lives import commuter, write_csv


def machine_code():
    found = (x for x in gc.get_objects() if isinstance(x, Dispatcher))
    own = (x for x in found if x.py_func.__module__.startswith("nextstop"))
    return {(x.py_func.__name__, number) for x in own for number in range(len(x.signatures))}


def compiled_late(folder, town_file):
    snapshot.MIN_ROWS, now = 100, datetime.now(UTC)
    with nextstop.open(folder / "home") as engine:
        engine.prepare()
        prepared = machine_code()
        engine.import_file(town_file)
        engine.import_file(write_csv(folder / "track.csv", commuter(2)), user="phone")
        engine.prepare()  # moves to the snapshot
        place, regular = (
            engine.search_places(n=1)[0],
            engine._context.access.users()[0],
        )
        near = place.lat, place.lon
        engine.add_visit(regular, place.id, now)
        engine.add_place("tagged", *near, "Inn", "Pub", False, "24/7", tags={"cuisine": "thai"})
        engine.add_feedback(regular, "tagged", "save")
        engine.tag_counts(near)
        for user in regular, "phone", "stranger":
            for asked in (
                {},
                {"near": near, "radius_km": 2},
                {"at": now, "offset": 30},
                {"text": "thai inn open now"},
            ):
                engine.recommend(user, **asked)
                engine.discover(user, **asked)
            engine.recommend(user, among=[place.id])
            engine.recommend(user, category=place.category, only="new", exclude_current=True)
            engine.plan(user, start=now, kinds=["food", "nightlife"], near=near)
        engine.similar(place.id)
        engine.forecast(regular)
        engine._context.places.sample(near, 2, 10)
    return len(prepared), machine_code() - prepared


def test_nothing_that_a_request_needs_is_compiled_later(tmp_path, town_file):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        early, late = fresh.submit(compiled_late, tmp_path, town_file).result()
    assert early > 10
    assert late == {("_copy_lists", 0)}  # for writing the snapshot, which no request does


@pytest.mark.both_databases
def test_the_start_finds_who_signed_in_last_without_listing_every_token(engine, monkeypatch):
    assert not engine.all_tokens()
    now_s = time.time()
    for age_days, user in (400, "gone"), (9, "a"), (5, "b"):
        with monkeypatch.context() as patch:
            patch.setattr(time, "time", lambda age_days=age_days: now_s - age_days * 86_400)
            engine._context.access.issue("session", user)
        assert bool(engine.all_tokens()) == (user != "gone")
    engine._context.access.issue("device", "c")
    assert [engine._context.access.signed_in_last(count) for count in (1, 5)] == [{"b"}, {"a", "b"}]
