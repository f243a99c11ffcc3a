"""SIGKILL at the worst moments. `benchmarks/resilience/kills.py` does it at random ones."""

import os
import signal
import subprocess
import sys

import pytest

import nextstop
from tests.support import killed_command
from tests.support.released_stores import OLD, write_old_store
from tests.support.stores import keeps, rows_in


@pytest.fixture
def kill(home, database_url):
    def kill(function, call, *arguments):
        line = sys.executable, killed_command.__file__, function, call, *arguments
        env = {"NEXTSTOP_HOME": str(home), "NEXTSTOP_DATABASE_URL": database_url or ""}
        ended = subprocess.run(list(map(str, line)), env=os.environ | env, capture_output=True)
        assert ended.returncode == -signal.SIGKILL, ended.stderr.decode()

    return kill


def test_an_import_before_a_commit(kill, engine, town_file):
    kill("nextstop.engine.history.evidence:store_log", 2, "import", town_file)
    assert len(rows_in(engine.home, engine.database_url)["visits"]) == 500
    rows = len(town_file.read_text().splitlines()) - 1
    assert engine.import_file(town_file).added == rows - 500


@pytest.mark.only_on("sqlite")
def test_training_with_half_a_model_saved(kill, engine, town_file):
    engine.import_file(town_file)
    engine.train("popular")
    before = engine.recommend("ada")
    kill("nextstop.models.storage.model_files:write_synced", 1, "train", "--model", "counting")
    assert len(list(engine.home.glob("models/*/weights.safetensors"))) == 2
    with nextstop.open(engine.home) as again:
        assert (again.status()["model"], again.recommend("ada")) == ("popular", before)
        (engine.home / "models/current").unlink()  # as if that had been the first training
        again.forget("ada")
    assert not list(engine.home.glob("models/*/*"))


def test_a_migration_in_its_backup_and_before_its_commit(kill, home, database_url, tmp_path):
    old = write_old_store(home, database_url)
    if database_url is None:
        kill("nextstop.store.sql.dump:batches", 3, "status")
        assert [path.suffix for path in home.glob("before-upgrade/*")] == [".partial"]
    kill("nextstop.store.migrate:upgrade", 1, "status")
    assert [path.name for path in home.glob("before-upgrade/*")] == [f"schema-{OLD}.backup"]
    assert rows_in(home, database_url) == old
    nextstop.open(home, database_url=database_url).close()
    assert keeps(rows_in(home, database_url), old)


@pytest.mark.only_on("sqlite")
def test_a_backup_half_written(kill, engine, town_file, tmp_path):
    engine.import_file(town_file)
    before = rows_in(engine.home)
    kill("nextstop.store.sql.dump:batches", 9, "backup", tmp_path / "backup")
    [left] = tmp_path.glob("backup*")
    assert (left.suffix, left.stat().st_mode & 0o777) == (".partial", 0o600)
    assert rows_in(engine.home) == before
    engine.backup(tmp_path / "backup")


def test_a_restore_with_the_model_in_place(kill, home, database_url, town_file, tmp_path):
    with nextstop.open(tmp_path / "first") as first:
        first.import_file(town_file)
        first.train("popular")
        first.backup(tmp_path / "backup")
    kill("nextstop.models.storage.model_store:sync_folder", 1, "restore", tmp_path / "backup")
    assert (home / "models/current").exists() and rows_in(home, database_url) == {}
    nextstop.restore(tmp_path / "backup", home, database_url=database_url)
    assert rows_in(home, database_url) == rows_in(tmp_path / "first")
