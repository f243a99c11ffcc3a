import json
import os
import shutil
import zipfile
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

import nextstop
from nextstop.engine.storage import backup_format
from nextstop.store.sql import dump
from tests.support.command_line import run  # noqa: F401 (a fixture)
from tests.support.released_stores import ROWS, SECRET
from tests.support.stores import database_of, rows_in, write_old

NOW = datetime(2025, 1, 1, tzinfo=UTC)
sqlite_only = pytest.mark.only_on("sqlite")


@pytest.fixture
def empty_postgresql():
    """No template: the engine below starts from the oldest schema."""


@pytest.fixture
def engine(home, database_url):
    """With rows in every table, and a model."""
    write_old(home, database_url, "0004", ROWS)
    with nextstop.open(home, database_url=database_url) as opened:
        opened.train("popular")
        yield opened


@pytest.fixture
def backup(engine, tmp_path):
    engine.backup(tmp_path / "backup")
    return tmp_path / "backup"


def rewritten(path, change):
    """The backup with other members, and good checksums."""
    with zipfile.ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(members[backup_format.MANIFEST])
    change(members, manifest)
    with zipfile.ZipFile(path.with_name("changed"), "w") as new:
        for name, content in (members | {backup_format.MANIFEST: json.dumps(manifest)}).items():
            new.writestr(name, content)
    return path.with_name("changed")


@pytest.mark.parametrize("into", ["sqlite", "postgresql"])
def test_everything_comes_back_in_either_database(engine, town_file, tmp_path, into, request):
    engine.import_file(town_file)
    engine.train("popular")
    engine._context.access.issue("user", "erased")
    erased_key = engine._context.notifications.recipient("erased").key
    engine.forget("erased")
    engine.backup(tmp_path / "backup")
    assert (tmp_path / "backup").stat().st_mode & 0o777 == 0o600
    with ExitStack() as stack:
        url = None
        if into == "postgresql":
            url = stack.enter_context(request.getfixturevalue("postgres").database())
        nextstop.restore(tmp_path / "backup", tmp_path / "new", database_url=url)
        assert rows_in(tmp_path / "new", url) == rows_in(engine.home, engine.database_url)
        new = stack.enter_context(nextstop.open(tmp_path / "new", database_url=url))
        assert new.status() | {"home": ""} == engine.status() | {"home": ""}
        assert new.recommend("ada", now=NOW) == engine.recommend("ada", now=NOW)
        assert new._context.access.check(SECRET).user == "007"
        new.add_place("later", 40.7, -74)
        assert new.add_visit("newcomer", "later", NOW)
        assert [item.place_id for item in new.recommend("newcomer", now=NOW, only="known")] == [
            "later"
        ]
        assert new._context.notifications.recipient("newcomer").key > erased_key


def test_a_backup_is_of_one_moment_and_holds_up_no_writer(engine, tmp_path, monkeypatch):
    before, batches = rows_in(engine.home, engine.database_url), dump.batches

    def with_a_write_first(connection, table):
        assert engine.add_visit(f"during {table.name}", "pier", NOW)
        return batches(connection, table)

    monkeypatch.setattr(dump, "batches", with_a_write_first)
    engine.backup(tmp_path / "backup")
    nextstop.restore(tmp_path / "backup", tmp_path / "new")
    assert rows_in(tmp_path / "new") == before


def test_restoring_destroys_nothing(engine, backup):
    engine.add_place("later", 40.7, -74)
    before = rows_in(engine.home, engine.database_url)
    with pytest.raises(nextstop.StoreError, match="holds data already"):
        nextstop.restore(backup, engine.home, database_url=engine.database_url)
    assert rows_in(engine.home, engine.database_url) == before


@sqlite_only
def test_another_model_is_not_replaced(engine, backup, tmp_path):
    engine.train("counting")
    shutil.copytree(engine.home / "models", tmp_path / "new/models")
    with pytest.raises(nextstop.StoreError, match="another model"):
        nextstop.restore(backup, tmp_path / "new")


def test_a_store_that_was_only_opened_can_be_filled(tmp_path, home, database_url):
    write_old(tmp_path / "old", None, "0004", ROWS)
    with nextstop.open(tmp_path / "old") as old:
        old.backup(tmp_path / "backup")
    with nextstop.open(home, database_url=database_url) as new:
        assert new.recommend("007") == []
        with database_of(home, database_url) as database, database.exclusive() as connection:
            connection.exec_driver_sql("CREATE TABLE theirs AS SELECT 1 AS one")
    nextstop.restore(tmp_path / "backup", home, database_url=database_url)
    with nextstop.open(home, database_url=database_url) as new:
        assert [item.name for item in new.recommend("007")] == ["Den"]
        assert rows_in(home, database_url)["theirs"] == [{"one": 1}]
        new.backup(tmp_path / "again")
    assert "tables/theirs.jsonl" not in zipfile.ZipFile(tmp_path / "again").namelist()


@sqlite_only
@pytest.mark.parametrize("has_links", [True, False])
def test_no_file_is_overwritten(engine, tmp_path, monkeypatch, has_links):
    def refuse(*_):
        raise PermissionError

    if not has_links:
        monkeypatch.setattr(os, "link", refuse)
    (folder := tmp_path / "out").mkdir()
    engine.backup(folder / "first")
    with pytest.raises(nextstop.InputError, match="exists already"):
        engine.backup(folder / "first")
    with pytest.raises(nextstop.InputError, match=r"Cannot write .*No such file"):
        engine.backup(folder / "missing/backup")
    monkeypatch.setattr(dump, "batches", lambda *_: (folder / "raced").write_text("") or [])
    with pytest.raises(nextstop.InputError, match="exists already"):
        engine.backup(folder / "raced")
    assert {p.name: bool(p.read_bytes()) for p in folder.iterdir()} == {
        "first": True,
        "raced": False,
    }


@sqlite_only
def test_a_damaged_file_is_refused_before_anything_is_made(backup, tmp_path):
    whole = backup.read_bytes()
    middle = whole.index(b"tables/visits.jsonl") + 50
    flipped = whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]
    for content in (b"", b"user,place\n", whole[:-30], whole[: len(whole) // 2], flipped):
        backup.write_bytes(content)
        with pytest.raises(nextstop.InputError, match="damaged, or is not a nextstop backup"):
            nextstop.restore(backup, tmp_path / "new")
    with pytest.raises(nextstop.InputError, match="Cannot read"):
        nextstop.restore(tmp_path / "missing", tmp_path / "new")
    assert not (tmp_path / "new").exists()


@sqlite_only
def test_newer_and_inconsistent_backups_are_refused(backup, tmp_path):
    visits = "tables/visits.jsonl"
    for refusal, change in [
        ("newer nextstop", lambda _, manifest: manifest.update(format=2)),
        ("newer nextstop", lambda _, manifest: manifest.update(schema_version="9999")),
        ("damaged", lambda _, manifest: manifest.update(schema_version="0001")),
        ("damaged", lambda _, manifest: manifest.update(schema_version="")),
        ("damaged", lambda members, _: members.pop(visits)),
        ("damaged", lambda members, _: members.update({visits: b""})),
        ("damaged", lambda members, _: members.update({visits: b"[[1]]"})),
        ("damaged", lambda members, _: members.update({"model/weights.safetensors": b""})),
    ]:
        with pytest.raises(nextstop.InputError, match=refusal):
            nextstop.restore(rewritten(backup, change), tmp_path / "new")
        assert rows_in(tmp_path / "new") == {}


@sqlite_only
def test_names_in_the_archive_never_become_paths(backup, tmp_path):
    names = "../stray", "model/../../stray", str(tmp_path / "stray")
    changed = rewritten(backup, lambda members, _: members.update(dict.fromkeys(names, b"x")))
    nextstop.restore(changed, tmp_path / "deep/er/new")
    assert not list(tmp_path.rglob("stray"))


@sqlite_only
def test_a_damaged_model_does_not_cost_the_data(engine, tmp_path, caplog):
    next(engine.home.glob("models/*/weights.safetensors")).write_bytes(b"")
    engine.backup(tmp_path / "backup")
    assert "The backup has no model" in caplog.text
    nextstop.restore(tmp_path / "backup", tmp_path / "new")
    with nextstop.open(tmp_path / "new") as new:
        assert (new.status()["visits"], new.status()["model"]) == (2, "built-in")


def test_the_commands(run, tmp_path, database_url, monkeypatch):  # noqa: F811
    write_old(tmp_path / "old", None, "0004", ROWS)
    path = tmp_path / "backup"
    said = run("backup", path, "--home", tmp_path / "old").out
    assert said == f"Backed up to {path} (users: 1, places: 3, visits: 2).\n"
    assert "exists already" in run("backup", path, "--home", tmp_path / "old").code
    monkeypatch.setenv("NEXTSTOP_DATABASE_URL", database_url or "")
    assert run("restore", path, "--json").json()["visits"] == 2
    assert run("status", "--json").json()["fixes"] == 1
    assert "holds data already" in run("restore", path).code
