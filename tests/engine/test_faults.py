"""Whatever goes wrong, the store and the last good model stay usable."""

import pytest

import nextstop
from nextstop.engine.ingest import importer
from nextstop.store.sql import database
from tests.support.stores import database_of


def interrupt_at(step):
    def progress(task, done, total):
        if task.startswith(step):
            raise KeyboardInterrupt

    return progress


@pytest.mark.both_databases
def test_an_interrupted_import_can_be_run_again(engine, town_file, monkeypatch):
    monkeypatch.setattr(importer, "ROWS_PER_TRANSACTION", 500)
    with pytest.raises(KeyboardInterrupt):
        engine.import_file(town_file, progress=interrupt_at("Storing visits"))
    assert engine.status()["visits"] == 500
    rows = len(town_file.read_text().splitlines()) - 1
    report = engine.import_file(town_file)
    assert (report.added, report.duplicate, report.skipped) == (rows - 500, 500, 0)
    assert engine.import_file(town_file).added == 0


def test_an_interrupted_training_leaves_the_last_model(engine, town_file):
    engine.import_file(town_file)
    engine.train("popular")
    before = engine.recommend("ada")
    with pytest.raises(KeyboardInterrupt):
        engine.train("janicp", progress=interrupt_at("Epoch"))
    assert engine.status()["model"] == "popular"
    assert engine.recommend("ada") == before


@pytest.mark.both_databases
def test_a_locked_database_refuses_writes_and_still_answers(
    home, database_url, town_file, monkeypatch
):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.05)
    with nextstop.open(home, database_url=database_url) as engine:
        engine.import_file(town_file)
        with database_of(home, database_url) as other, other.exclusive():
            with pytest.raises(nextstop.StoreError, match="locked by another program"):
                engine.add_place("pier", 40.7, -74)
            assert len(engine.recommend("ada")) == 10


def test_a_file_that_is_no_database(tmp_path):
    (tmp_path / "nextstop.db").write_bytes(b"something else entirely" * 100)
    with pytest.raises(nextstop.StoreError, match="not a database"):
        nextstop.open(tmp_path)


def test_unknown_models_and_settings(engine):
    with pytest.raises(nextstop.ModelError, match=r"no model called 'gpt'.*janicp"):
        engine.train("gpt")
    with pytest.raises(nextstop.ModelError, match="'sise' of janicp"):
        engine.train("janicp", settings={"sise": 3})
    with pytest.raises(nextstop.ModelError, match="no visits"):
        engine.train()
