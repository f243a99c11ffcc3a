import random
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from nextstop.store.sql import sqlite_wipe, wiping
from nextstop.store.sql.database import Database
from tests.support.sqlite_locks import is_write_locked

KILLED_WIPE = Path(__file__).parents[1] / "support/killed_wipe.py"
chance = random.Random(1)
WORDS = (f"{chance.random()}{chance.choice(['GONE', 'kept', 'kept'])}" for _ in range(8000))
ROWS = [(word + "y" * chance.randrange(40),) for word in WORDS] + [("\r" * 20_000,)]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "db"


@pytest.fixture
def own(path):
    """A connection that stays open, to a file with traces of deleted rows."""
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON")
        with connection:
            connection.execute("CREATE TABLE t (word TEXT UNIQUE)")
            connection.executemany("INSERT INTO t VALUES (?)", ROWS)
            connection.execute("DELETE FROM t WHERE word LIKE '%GONE%'")
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        assert has_traces(path)
        yield connection


def has_traces(path):  # in another process, which has no locks to drop
    return subprocess.run(["grep", "-rq", "GONE", path.parent]).returncode == 0


def wipe(path):
    with closing(Database(path)) as database:
        assert wiping.wipe(database, 10, may_hold_up=False)


def delete_every(connection, nth):
    with connection:  # which would write back any page that it still had cached
        connection.execute("DELETE FROM t WHERE rowid % ? = 0", (nth,))


def assert_whole(path, *deleted_every):
    kept = [row for n, row in enumerate(ROWS, 1) if all(n % nth for nth in deleted_every)]
    with closing(sqlite3.connect(path)) as fresh:
        assert fresh.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        found = fresh.execute("SELECT word FROM t ORDER BY rowid").fetchall()
    assert found == [row for row in kept if "GONE" not in row[0]]


def test_copies_left_by_rebalancing_go_and_stay_gone(path, own):
    wipe(path)
    assert path.with_name("db-wal").stat().st_size == 0
    delete_every(own, 20)
    assert not has_traces(path)
    assert_whole(path, 20)


@pytest.mark.parametrize(
    ("step", "nth"),
    [
        ("PRAGMA wal_checkpoint(PASSIVE)", 1),
        ("page", 1),
        ("page", 40),
        ("PRAGMA user_version =", 2),
        ("COMMIT", 3),
        ("PRAGMA wal_checkpoint(TRUNCATE)", 1),
    ],
)
def test_a_killed_wipe_harms_nothing_and_the_next_finishes_it(path, own, step, nth):
    delete_every(own, 23)  # which is only in the log as yet
    line = sys.executable, "-I", KILLED_WIPE, sqlite_wipe.__file__, path, step, str(nth)
    assert subprocess.run(line).returncode == -signal.SIGKILL
    assert_whole(path, 23)
    delete_every(own, 20)
    wipe(path)
    assert not has_traces(path)
    assert_whole(path, 23, 20)


def test_no_checkpoint_can_meet_a_write_that_starts_the_log_afresh(path, own):
    """Which is what SQLite's WAL-reset bug needs."""

    def note(statement):
        if "PASSIVE" in statement:
            locked.append(is_write_locked(path))
        elif "TRUNCATE" in statement and not copied:
            # A writer gets in first and keeps the lock, so that TRUNCATE goes on without it.
            delete_every(own, 20)
            own.execute("BEGIN IMMEDIATE")
            copied.append(path.stat().st_mtime_ns)
        elif "TRUNCATE" in statement:
            copied.append(None)

    def let_go(statement):
        if statement == "COMMIT" and own.in_transaction:
            copied.append(path.stat().st_mtime_ns)
            own.rollback()

    locked, copied = [], []
    with path.open("r+b", buffering=0) as file, closing(sqlite_wipe.Wiper(path, file, 10)) as wiper:
        assert wiper._pragma("wal_autocheckpoint") == 0
        wiper._checkpointer.set_trace_callback(note)
        wiper._writer.set_trace_callback(let_go)
        wiper.run()
    assert set(locked) == {True}
    before, after, _ = copied
    assert before == after
    assert_whole(path, 20)
