import asyncio
import threading

import pytest

from nextstop.engine.ingest import importer
from nextstop.engine.ingest.upload_jobs import CANCELLED
from nextstop.server import settings
from nextstop.server.tasks.subprocesses import Subprocesses
from tests.support.api import NOON, finished, items, ok, refusal, upload
from tests.support.open_requests import OpenRequest, statuses, until
from tests.support.serving import wait_for

pytestmark = pytest.mark.only_on("sqlite")
ADA = "/v1/users/ada"
FILE = f"time,lat,lon\n{NOON},41,-74\n{NOON},42,-74\n{NOON},43,-74\n"


@pytest.mark.only_on("sqlite", "postgresql")
def test_racing_uploads_keep_the_limit_and_end_when_cancelled_or_revoked(api, monkeypatch):
    monkeypatch.setattr(settings, "UPLOAD_CHECK_EVERY_S", 0.02)
    token, secret = api.engine._context.access.issue("user", "ada")

    async def run():
        calls = [
            OpenRequest(api.app, "POST", f"{ADA}/imports", secret, b"t", 99) for _ in range(12)
        ]
        await until(lambda: sum(x.is_answered for x in calls) == 7)
        first, *others = items(api.ada.get(f"{ADA}/uploads"), "id")
        assert (len(others), items(api.bob.get("/v1/users/bob/uploads"))) == (4, [])
        assert refusal(api.bob.delete(f"/v1/imports/{first}")) == (404, "job_id")
        ok(api.ada.delete(f"/v1/imports/{first}"))
        await until(lambda: sum(x.is_answered for x in calls) == 8)
        assert api.engine._context.jobs.get(first).error == CANCELLED
        api.engine._context.access.revoke(token.id)
        assert sorted(await statuses(calls)) == [401] * 4 + [409] + [429] * 7

    asyncio.run(run())
    assert items(api.operator.get("/v1/uploads")) == list(api.engine.home.glob("uploads/*")) == []


def test_one_users_imports_wait_for_each_other_alone(api, quick_workers, monkeypatch):
    begun, go, run = [], threading.Event(), Subprocesses.run

    def run_adas_slowly(workers, task, **arguments):
        begun.append(arguments["job_id"])
        if arguments["options"]["user"] == "ada":
            go.wait(60)
        return run(workers, task, **arguments)

    monkeypatch.setattr(Subprocesses, "run", run_adas_slowly)
    running, waiting, last = (ok(api.ada.post(f"{ADA}/imports", content=FILE)) for _ in range(3))
    wait_for(lambda: begun)
    bobs = upload(api.bob, "/v1/users/bob/imports", FILE)
    assert (bobs["added"], begun) == (3, [running["id"], bobs["id"]])
    ok(api.ada.delete(f"/v1/imports/{waiting['id']}"))
    go.set()
    assert finished(api.ada, last)["duplicate"] == 3
    assert begun[2:] == [last["id"]]


def test_an_import_cancelled_through_another_server_leaves_nothing(api, quick_workers, monkeypatch):
    store, sizes = importer.evidence.store_fixes, []
    import_file = api.engine.import_file

    def cancelled_meanwhile(path, import_id, progress, **options):
        assert api.engine._context.jobs.cancel(import_id)
        return import_file(path, import_id=import_id, **options)

    monkeypatch.setattr(api.engine, "import_file", cancelled_meanwhile)
    monkeypatch.setattr(importer, "ROWS_WHEN_GIVING_WAY", 1)
    monkeypatch.setattr(
        importer.evidence, "store_fixes", lambda *a: sizes.append(len(a[3])) or store(*a)
    )
    api.engine._context.database.gives_way = True
    job = upload(api.ada, f"{ADA}/imports", FILE)
    api.service.subprocesses.stop()
    assert (api.engine._context.jobs.get(job["id"]).error, sizes) == (CANCELLED, [2, 1])
    assert (api.engine.status()["fixes"], api.engine.imports()) == (0, [])
