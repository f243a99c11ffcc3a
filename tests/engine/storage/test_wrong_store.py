"""A folder is never used with data that it does not go with."""

import shutil

import pytest

import nextstop
from tests.support.stores import database_of


@pytest.fixture
def backup(tmp_path):
    with nextstop.open(tmp_path / "source") as source:
        source._context.access.issue("user", "ann")
        source.backup(tmp_path / "backup")
    return tmp_path / "backup"


def test_nothing_is_restored_under_an_open_engine(engine, backup, database_url, tmp_path):
    engine.status()
    for folder in [engine.home, tmp_path / "other"] if database_url else [engine.home]:
        with pytest.raises(nextstop.StoreError, match="is open in"):
            nextstop.restore(backup, folder, database_url=database_url)
    assert engine._context.access.users() == []


@pytest.mark.only_on("sqlite")
def test_an_open_engine_never_reads_a_file_put_in_its_files_place(engine, backup):
    shutil.rmtree(engine.home)
    nextstop.restore(backup, engine.home)
    with engine._context.database.read(), pytest.raises(nextstop.StoreError, match="replaced"):
        engine._context.access.users()  # on a second connection


@pytest.mark.only_on("postgresql")
def test_a_folder_keeps_to_its_database(engine, database_url, postgres, backup, tmp_path):
    with pytest.raises(nextstop.StoreError, match="Give its URL"):
        nextstop.open(engine.home)
    with pytest.raises(nextstop.StoreError, match="Give its URL"):
        nextstop.restore(backup, engine.home)
    with postgres.database() as other, pytest.raises(nextstop.StoreError, match="names another"):
        nextstop.open(engine.home, database_url=other)
    with pytest.raises(nextstop.StoreError, match="data of its own"):
        nextstop.open(tmp_path / "source", database_url=database_url)

    (engine.home / "database-name").unlink()  # as an older version left the folder
    (engine.home / "before-upgrade").mkdir()
    with pytest.raises(nextstop.StoreError, match="Give its URL"):
        nextstop.open(engine.home)
    assert not (engine.home / "nextstop.db").exists()
    with database_of(engine.home, None) as stray, stray.read():  # and as its slip did
        pass
    nextstop.open(engine.home, database_url=database_url).close()
    with pytest.raises(nextstop.StoreError, match="Give its URL"):
        nextstop.open(engine.home)
