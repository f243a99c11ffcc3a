"""No checkpoint runs while another connection could write, as SQLite's WAL-reset bug needs."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from nextstop.store.sql.checkpoints import LOG_BYTES
from nextstop.store.sql.database import Database
from tests.support.sqlite_locks import is_write_locked


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "db")) as opened:
        yield opened


def write(database, size):
    with database.exclusive() as connection:
        connection.exec_driver_sql("CREATE TABLE IF NOT EXISTS t (data)")
        connection.exec_driver_sql("INSERT INTO t VALUES (zeroblob(?))", (size,))


def test_the_log_is_copied_under_the_write_lock_and_stays_short(database, tmp_path):
    def note(statement):
        if "wal_checkpoint" in statement:
            locked.append(is_write_locked(tmp_path / "db"))

    locked = []
    event.listen(database._engine, "connect", lambda driver, _: driver.set_trace_callback(note))
    for _ in range(13):
        write(database, LOG_BYTES // 4)
    assert locked == [True] * 3
    assert (tmp_path / "db-wal").stat().st_size <= LOG_BYTES
    assert (tmp_path / "db").stat().st_size > 3 * LOG_BYTES


def test_with_the_lock_taken_nothing_is_copied_until_the_next_write(database, tmp_path):
    def take_the_lock(statement):
        if statement == "PRAGMA busy_timeout = 0":
            other.execute("BEGIN IMMEDIATE")

    with closing(sqlite3.connect(tmp_path / "db")) as other:
        with database.exclusive() as connection:
            (driver := connection.connection.driver_connection).set_trace_callback(take_the_lock)
        write(database, 2 * LOG_BYTES)
        driver.set_trace_callback(None)
        assert other.in_transaction and (tmp_path / "db").stat().st_size < LOG_BYTES
    assert driver.execute("PRAGMA busy_timeout").fetchall() == [(10_000,)]
    write(database, 1)
    assert (tmp_path / "db").stat().st_size > 2 * LOG_BYTES
