import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import nextstop
from nextstop.engine.accounts.notifications import Preferences
from nextstop.engine.storage import backup_format
from nextstop.store import schema
from nextstop.store.migrate import upgrade
from tests.support.released_stores import OLD, ROWS, SECRET, write_old_store
from tests.support.stores import database_of, keeps, rows_in, write_old


def test_migrations_build_exactly_the_schema(home, database_url):
    with database_of(home, database_url) as new, new.exclusive() as connection:
        upgrade(connection, "head")
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.VERSION
        assert compare_metadata(context, schema.metadata) == []


@pytest.mark.parametrize(
    ("version", "refusal"), [("9999", "newer nextstop"), ("ae1027a6acf", "another program's")]
)
def test_newer_and_foreign_data_is_refused_untouched(engine, database_url, version, refusal):
    with database_of(engine.home, database_url) as other, other.exclusive() as connection:
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{version}'")
    before = rows_in(engine.home, database_url)
    with pytest.raises(nextstop.StoreError, match=refusal):
        nextstop.open(engine.home, database_url=database_url)
    assert rows_in(engine.home, database_url) == before


def test_the_first_schemas_data_survives_every_migration(home, database_url):
    write_old(home, database_url, "0001", ROWS)
    with nextstop.open(home, database_url=database_url) as engine:
        assert {item.name for item in engine.recommend("007", only="known")} == {"Pier", "Den"}


def test_data_of_the_first_release_opens_whole(home, database_url):
    write_old(home, database_url, "0004", ROWS)
    old = rows_in(home, database_url)
    assert all(old.values())
    with nextstop.open(home, database_url=database_url) as engine:
        assert keeps(rows_in(home, database_url), old)
        [fix] = engine._context.days.fixes("007", 0, 2**32, 10)
        assert (fix.time.timestamp(), fix.lat, fix.device) == (1_699_999_201, 40.7, "phone")
        assert [stay.lat for stay in engine.stays("007")] == [40.7]
        assert [item.name for item in engine.recommend("007")] == ["Den"]  # Pier is dismissed
        assert [(visit.id, visit.name) for visit in engine.visits("007")] == [
            ("4", "Dock"),  # the name that the user gave the spot
            ("5", "Den"),
        ]
        assert engine._context.access.check(SECRET).user == "007"
        assert engine._context.notifications.recipient("007").preferences == (
            Preferences(True, "23:00", "06:30", 2)
        )
        assert engine._context.notifications.server_key("vapid") == bytes(range(32))
        assert engine._context.jobs.get("0123456789abcdef").added == 2
        assert engine.add_visit("new", "pier", datetime.now(UTC))


def test_a_migration_is_preceded_by_a_backup_that_restores_the_old_store(
    home, database_url, tmp_path
):
    old = write_old_store(home, database_url)
    nextstop.open(home, database_url=database_url).close()
    [backup] = (home / "before-upgrade").iterdir()
    assert (backup.name, backup.stat().st_mode & 0o777) == (f"schema-{OLD}.backup", 0o600)
    nextstop.restore(backup, tmp_path / "again")
    assert rows_in(tmp_path / "again") == old


@pytest.mark.parametrize("version", [None, OLD])
def test_an_empty_store_gets_no_backup(home, database_url, version):
    if version:
        write_old(home, database_url, version, {})
    nextstop.open(home, database_url=database_url).close()
    assert not (home / "before-upgrade").exists()


@pytest.mark.parametrize("is_new", [False, True])
def test_several_may_open_at_once(home, database_url, monkeypatch, is_new):
    """Each has its own connections and lock files, as a process would."""
    if not is_new:
        write_old_store(home, database_url)
    backups, write, start = [], backup_format.write, threading.Barrier(4)
    monkeypatch.setattr(backup_format, "write", lambda *a, **k: backups.append(write(*a, **k)))

    def users(_):
        start.wait()
        with nextstop.open(home, database_url=database_url) as engine:
            return engine._context.access.users()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(users, range(4))) == [[] if is_new else ["007"]] * 4
    assert len(backups) == (not is_new)


def test_forget_deletes_only_unfinished_automatic_backups(home, database_url):
    write_old_store(home, database_url)
    with nextstop.open(home, database_url=database_url) as engine:
        folder = home / "before-upgrade"
        (folder / "schema-0001.backup.k_3x.partial").touch()
        (folder / "notes.txt").touch()
        with pytest.raises(nextstop.NotFoundError):
            engine.forget("a typo")
        assert len(list(folder.iterdir())) == 3
        engine.forget("007")
    assert sorted(path.name for path in folder.iterdir()) == ["notes.txt", f"schema-{OLD}.backup"]
