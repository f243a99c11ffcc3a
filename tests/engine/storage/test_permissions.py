"""The data is its owner's alone, and other people's folders are left as they are."""

import os

import pytest

import nextstop
from nextstop.server.metrics import Metrics
from nextstop.server.tasks.leader_lock import LeaderLock
from tests.support.released_stores import write_old_store


@pytest.fixture(autouse=True)
def generous_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def open_to_others(folder):
    paths = folder, *folder.rglob("*")
    return {str(path.relative_to(folder)) for path in paths if path.stat().st_mode & 0o077}


def use(engine):
    engine.train("popular")
    engine._context.jobs.open_upload(engine._context.jobs.create("007").id, "track.gpx").close()
    for task in ("mining", "push", "retraining"):
        assert LeaderLock(engine.home, task, Metrics(engine._context.monitoring.model)).is_held()


def test_all_is_private_as_it_is_made_and_again_on_opening(home, database_url):
    write_old_store(home, database_url)
    assert "." in open_to_others(home)
    with nextstop.open(home, database_url=database_url) as engine:
        use(engine)
        assert database_url or (home / "nextstop.db-wal").exists()
        assert open_to_others(home) == set()
        for path in (home, *home.rglob("*")):
            path.chmod(0o755)
        nextstop.open(home, database_url=database_url).close()
        assert open_to_others(home) == set()


def test_a_projects_folder_keeps_its_modes_and_its_files(home):
    write_old_store(home, None)
    theirs = {".", "notes", "models", "models/bert", "uploads", "uploads/photos"}
    for name in sorted(theirs):
        (home / name).mkdir(exist_ok=True)
    with nextstop.open(home) as engine:
        use(engine)
        engine.forget("007")
        nextstop.open(home).close()
        assert open_to_others(home) == theirs


def test_a_users_home_directory_keeps_its_mode(home, monkeypatch):
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    with nextstop.open("~"):
        assert open_to_others(home) == {"."}
