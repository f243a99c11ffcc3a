import asyncio
import threading
from functools import partial

import pytest

from nextstop.core.errors import StoreError
from nextstop.engine.dispatch import FUNCTIONS
from nextstop.server import settings
from nextstop.server.http import web_app
from nextstop.store.sql import connecting, database
from tests.support.api import NOON
from tests.support.open_requests import OpenRequest, statuses, until
from tests.support.stores import database_of

ADA = "/v1/users/ada"
FIX = {"time": NOON, "lat": 40.7, "lon": -74}


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(settings, "PROBE_EVERY_S", 0.02)
    monkeypatch.setattr(settings, "DATABASE_PATIENCE_S", 0.1)


@pytest.mark.only_on("postgresql")
def test_a_frozen_database_is_503_and_loses_nothing(api, postgres, tmp_path):
    (page := tmp_path / "page/index.html").parent.mkdir()
    page.write_text("The app")
    api.app.router.routes[:] = [x for x in api.app.routes if getattr(x, "path", "") != "/"]
    web_app.install(api.app, api.service.settings, page.parent)
    secret, call = api.engine._context.access.issue("user", "ada")[1], partial(OpenRequest, api.app)

    async def run():
        assert await call("POST", f"{ADA}/fixes", secret, [FIX]).status() == 200
        with pytest.MonkeyPatch.context() as patch, postgres.frozen():
            patch.setattr(settings, "PROBE_EVERY_S", 0.02)
            patch.setattr(settings, "DATABASE_PATIENCE_S", 0.1)
            calls = [call("GET", f"{ADA}/visits", secret) for _ in range(50)]
            calls += [
                call("GET", "/health"),
                call("POST", f"{ADA}/fixes", secret, [FIX | {"lat": 1}]),
            ]
            assert await statuses(calls) == [503] * 52
            assert await call("GET", "/").status() == 200
        await asyncio.gather(*(x.task for x in calls))
        assert await call("GET", f"{ADA}/visits", secret).status() == 200

    asyncio.run(run())
    assert [fix.lat for fix in api.engine._context.days.fixes("ada", 0, 2**32, 10)] == [40.7]


@pytest.mark.only_on("postgresql")
def test_the_library_gives_up_on_a_frozen_database(postgres, database_url, monkeypatch):
    monkeypatch.setattr(connecting, "PING_S", 0.5)
    store = database.Database(f"{database_url}&connect_timeout=2")
    with store.read():
        pass
    with postgres.frozen(), pytest.raises(StoreError, match="timeout"), store.read():
        pass
    with store.read() as connection:
        assert connection.exec_driver_sql("SELECT 7").scalar() == 7
    store.close()


@pytest.mark.only_on("sqlite")
def test_a_slow_request_is_left_alone_while_the_database_answers(api, monkeypatch):
    probes, enough, revision = [], threading.Event(), api.engine.revision
    monkeypatch.setattr(settings, "PROBE_EVERY_S", 0.01)
    monkeypatch.setattr(api.engine, "revision", lambda: probes.append(revision()))
    monkeypatch.setitem(FUNCTIONS, "routines", lambda *_: enough.wait(60) and [])

    async def run():
        slow = OpenRequest(
            api.app, "GET", f"{ADA}/routines", api.engine._context.access.issue("user", "ada")[1]
        )
        await until(lambda: len(probes) > 3)
        enough.set()
        assert await slow.status() == 200

    asyncio.run(run())


@pytest.mark.only_on("sqlite")
def test_writers_in_line_do_not_each_wait_out_a_lock(api, home, impatient, monkeypatch):
    secret = api.engine._context.access.issue("user", "ada")[1]

    async def run():
        with database_of(home, None) as other, other.exclusive():
            monkeypatch.setattr(database, "LOCK_WAIT_S", 0.1)  # open connections still wait 10 s
            calls = [OpenRequest(api.app, "POST", f"{ADA}/fixes", secret, [FIX]) for _ in range(20)]
            assert await statuses(calls) == [503] * 20
            assert not any(x.task.done() for x in calls)
        await asyncio.gather(*(x.task for x in calls))

    asyncio.run(run())
