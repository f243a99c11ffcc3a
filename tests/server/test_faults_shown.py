"""The operator's page and /health name a fault while it lasts, though nothing can be stored."""

import asyncio
import shutil
import time
from contextlib import contextmanager

import pytest
from sqlalchemy import event

import nextstop
from nextstop.core.errors import StoreError
from nextstop.engine.ingest.upload_jobs import CUT_OFF
from nextstop.server.tasks.metrics_history import MetricsHistory
from nextstop.server.tasks.scheduler import Scheduler
from nextstop.store.sql import database, write_faults
from tests.support.api import NOON, Api, ok, upload
from tests.support.open_requests import OpenRequest, until
from tests.support.stores import database_of

ADA = "/v1/users/ada"
FIXES = [
    {"time": f"2024-03-01T12:{i // 60:02}:{i % 60:02}Z", "lat": 40.7, "lon": -74}
    for i in range(3000)
]
on_sqlite = pytest.mark.only_on("sqlite")


def codes(api):
    return [x.code for x in api.engine.monitoring().problems]


def health(api):
    reply = api.client().get("/health")
    return "ok" if reply.is_success else reply.json()["error"]["message"]


def test_a_lock_is_named_with_no_request_and_ends_by_itself(home, database_url, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.05)
    with nextstop.open(home, database_url=database_url) as engine:
        api = Api(engine)
        monitor, history = api.holding("monitor"), MetricsHistory(engine, api.service.metrics)
        history.store()
        with database_of(home, database_url) as other, other.exclusive():
            with pytest.raises(StoreError) as raised:
                history.store()
            history.note_round("metrics", raised.value)
            assert "the database is locked" in health(api)
            assert [x["code"] for x in ok(monitor.get("/v1/monitoring"))["problems"]] == [
                "database_locked"
            ]
            assert 'writes_failing{cause="locked"} 1' in monitor.get("/metrics").text
        history.note_round("metrics")
        history.store()
        assert (health(api), codes(api)) == ("ok", [])  # no request but /health had failed
        assert engine.monitoring().total.failed_writes == {"locked": 1}


@contextmanager
def no_room_to_grow(engine):
    """SQLite then fails as it does on a full disk, where a small write may still succeed."""
    pool, pages = engine._context.database._engine, [1]

    @event.listens_for(pool, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages[0]}")

    yield
    pages[0] = 2**30


@on_sqlite
def test_a_full_disk_is_named_though_small_writes_succeed(api, monkeypatch):
    ada, history = api.ada, MetricsHistory(api.engine, api.service.metrics)
    with no_room_to_grow(api.engine):
        assert ada.post(f"{ADA}/fixes", json=FIXES).status_code == 503
        history.store()
        assert "the disk is full" in health(api) and codes(api) == ["disk_full", "server_errors"]
    monkeypatch.setattr(write_faults, "FULL_FOR_S", 0)
    history.store()
    assert health(api) == "ok" and codes(api) == ["writes_failed", "server_errors"]
    assert "the disk was full" in api.engine.monitoring().problems[0].message


@on_sqlite
@pytest.mark.parametrize(("free", "code"), [(0, "disk_full"), (2**26, "disk_low")])
def test_the_disk_is_watched_before_any_write_fails(api, monkeypatch, free, code):
    usage = shutil.disk_usage(api.engine.home)._replace(free=free)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert codes(api) == [code] and (health(api) == "ok") == bool(free)


@on_sqlite
@pytest.mark.parametrize("outcome", ["deferred", "gone"])
def test_a_dead_push_service_is_named_and_one_lost_browser_is_not(api, outcome):
    def after(channel, *outcomes):
        for each in outcomes:
            api.service.metrics.push(channel, each)
        history.store()
        return [x.message.partition(" are failing")[0] for x in api.engine.monitoring().problems]

    history = MetricsHistory(api.engine, api.service.metrics)
    assert after("ntfy", *["sent"] * 100, outcome) == ["Pushes by ntfy"]
    assert after("web_push", outcome) == ["Pushes by ntfy", "Pushes by Web Push"]
    assert after("ntfy", "sent") == ["Pushes by Web Push"]
    assert after("web_push", "sent", outcome, outcome) == []
    assert after("web_push", outcome) == ["Pushes by Web Push"]
    report = api.engine.monitoring()
    assert getattr(report.total, f"{outcome}_pushes") == 5 and not report.tasks


@on_sqlite
def test_a_job_that_stops_reporting_is_flagged(api, monkeypatch):
    def stalled_after(seconds, *reporting):
        monkeypatch.setattr(time, "time", lambda: start_s + seconds)
        journal.add({}, dict.fromkeys(reporting, (int(time.time()), None)))
        found = [x.task for x in api.engine.monitoring().tasks if x.is_overdue]
        assert codes(api) == ["task_stalled"] * len(found)
        return found

    start_s, journal = time.time(), api.engine._context.monitoring.journal
    journal.add({}, {"expiry": (int(start_s) - 3600, None), "push": (int(start_s) - 3600, None)})
    assert codes(api) == ["no_server"]
    scheduler = Scheduler(api.service, api.app.state.pusher)
    for task in "push", "scoring", "mining":
        scheduler.every(30, task, lambda: None)
    try:
        assert stalled_after(100) == []
        assert stalled_after(300, "scoring") == ["push"]
        assert stalled_after(3 * 86_400, "push") == ["mining", "scoring"]
    finally:
        scheduler.stop()


@on_sqlite
def test_an_upload_that_is_cut_off_or_undone_is_shown_so_and_is_no_fault(api, quick_workers):
    jobs, secret = api.engine._context.jobs, api.engine._context.access.issue("user", "ada")[1]

    async def reload_the_page():
        sending = OpenRequest(api.app, "POST", f"{ADA}/imports", secret, b"place,", length=99)
        await until(lambda: sending.parts_read)
        sending.disconnect()
        await sending.task

    asyncio.run(reload_the_page())
    assert [x.error for x in jobs.recent_of("ada")] == [CUT_OFF]
    done = [upload(api.ada, f"{ADA}/imports", f"place,time\n{x},{NOON}\n") for x in ("cafe", "bar")]
    ok(api.ada.delete(f"/v1/imports/{done[0]['id']}"))
    MetricsHistory(api.engine, api.service.metrics).store()
    assert sorted(x.state for x in api.engine.monitoring().imports) == ["cut_off", "done", "undone"]
    assert codes(api) == []
