"""Copying SQLite's log into the database file, only ever with the write lock held.

SQLite's automatic checkpoint runs after a commit has let go of that lock. Before 3.51.3, a write by
another process at that moment could be lost, and the file damaged. See "The WAL-Reset Bug" in
https://sqlite.org/wal.html. The checkpoint on closing is safe, as it has the file to itself.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Engine, event
from sqlalchemy.pool import ConnectionPoolEntry

from nextstop.core.errors import StoreError

LOG_BYTES = 4 * 2**20  # about where SQLite itself would checkpoint


def checkpoint_under_write_lock(engine: Engine) -> None:
    """From now on, a connection that has written to a long log checkpoints it when it is done."""

    @event.listens_for(engine, "connect")
    def set_up(connection: sqlite3.Connection, entry: ConnectionPoolEntry) -> None:
        connection.execute("PRAGMA wal_autocheckpoint = 0")
        # The file is cut back whenever the log starts afresh, so its size shows when one is due.
        connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")
        file = connection.execute("PRAGMA database_list").fetchall()[0][2]  # with links resolved
        entry.info.update(log=Path(f"{file}-wal"), changes=0)

    @event.listens_for(engine, "checkin")
    def after_use(connection: sqlite3.Connection | None, entry: ConnectionPoolEntry) -> None:
        if connection is None or connection.total_changes == entry.info["changes"]:
            return
        entry.info["changes"] = connection.total_changes
        # The write is safe in the log whatever fails here, and the next one tries again.
        with suppress(OSError, sqlite3.Error, StoreError):
            if entry.info["log"].stat().st_size > LOG_BYTES:
                _checkpoint(engine, connection)


def _checkpoint(engine: Engine, writer: sqlite3.Connection) -> None:
    [(wait_ms,)] = writer.execute("PRAGMA busy_timeout")
    writer.execute("PRAGMA busy_timeout = 0")  # whoever has the lock will checkpoint in turn
    try:
        writer.execute("BEGIN IMMEDIATE")
        # A connection cannot checkpoint inside a transaction of its own.
        with writer, closing(engine.raw_connection()) as other:
            other.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()
    finally:
        writer.execute(f"PRAGMA busy_timeout = {wait_ms}")
