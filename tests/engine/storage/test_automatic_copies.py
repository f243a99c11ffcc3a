"""What was deleted or undone does not stay in the copies that nextstop makes by itself."""

import errno
import os
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl
import pytest
from fastapi.testclient import TestClient

import nextstop
from nextstop.core.local_time import DAY_S
from nextstop.engine.storage import snapshot, snapshot_format
from tests.support.api import Api
from tests.support.serving import wait_for

pytestmark = pytest.mark.only_on("sqlite")
DAY = datetime(2024, 3, 5, 12, tzinfo=UTC)


@pytest.fixture
def days_pass(monkeypatch):
    def by(days):
        before = time.time
        monkeypatch.setattr(time, "time", lambda: before() + days * DAY_S)

    return by


@pytest.fixture
def backup(engine):
    (path := engine.home / "before-upgrade/schema-0009.backup").parent.mkdir()
    engine.backup(path)
    return path


def reopen(engine):
    nextstop.open(engine.home).close()


@pytest.mark.parametrize("use", [reopen, nextstop.Engine.prepare])
def test_a_backup_lasts_three_days(engine, backup, days_pass, use):
    backup.with_name("schema-0004.backup.k3.partial").touch()
    engine.backup(own := backup.with_name("mine.backup"))
    days_pass(2.9)
    use(engine)
    assert backup.exists()
    days_pass(0.2)
    use(engine)
    assert list(backup.parent.iterdir()) == [own]


def test_copying_the_folder_does_not_renew_a_backup(engine, backup, days_pass):
    days_pass(4)
    os.utime(backup, (time.time(), time.time()))
    reopen(engine)
    assert not backup.exists()


def test_a_running_server_lets_a_backup_expire(engine, backup):
    with TestClient(Api(engine, mine_every_s=0.01).app):
        assert backup.exists()
        os.utime(backup, (1e9, 1e9))
        wait_for(lambda: not backup.exists())


def test_a_backup_that_cannot_be_deleted_keeps_nobody_out(engine, backup, monkeypatch, caplog):
    def refuse(path, **_):
        raise OSError(errno.EROFS, "Read-only file system", str(path))

    os.utime(backup, (1e9, 1e9))
    monkeypatch.setattr(Path, "unlink", refuse)
    reopen(engine)
    assert f"Cannot delete {backup}" in caplog.text


@pytest.mark.parametrize("removal", ["span", "import"])
@pytest.mark.parametrize("use", [reopen, nextstop.Engine.prepare])
def test_removed_visits_leave_the_snapshot(engine, monkeypatch, days_pass, removal, use):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(snapshot, "MIN_ROWS", 5)
    engine.add_place("cafe", 48, 11)
    for n in range(1, 9):
        engine.add_visit("bob", "cafe", DAY - timedelta(days=n))
    report = engine.import_frame(pl.DataFrame({"user": "ann", "place": "cafe", "time": [DAY]}))
    path, moment = engine.home / "nextstop.snapshot", int(DAY.timestamp()).to_bytes(4, "little")
    days_pass(4)
    use(engine)
    assert moment in path.read_bytes()  # however old, while nothing changes
    if removal == "span":
        engine.delete_history("ann", DAY - timedelta(hours=1), DAY + timedelta(hours=1))
    else:
        engine.undo_import(report.id)
    monkeypatch.setattr(snapshot_format, "write", no_room)
    use(engine)
    assert not path.exists()


def test_an_upload_that_a_killed_server_left_goes_on_opening(engine, days_pass):
    job = engine._context.jobs.create("ann", 1, "track.csv")
    engine._context.jobs.open_upload(job.id, "track.csv").close()
    reopen(engine)
    assert engine._context.jobs.folder(job.id).exists()  # its server may be alive
    days_pass(0.01)
    reopen(engine)
    assert not engine._context.jobs.folder(job.id).exists()
