"""Connections and transactions, alike on SQLite and PostgreSQL."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any, cast

from sqlalchemy import Connection, select, update
from sqlalchemy.exc import DBAPIError

from nextstop.core.errors import LockedError, StoreError
from nextstop.store.schema import state
from nextstop.store.sql import preconditions
from nextstop.store.sql.connecting import connect, with_more_memory
from nextstop.store.sql.driver_errors import explained
from nextstop.store.sql.fair_lock import FairLock
from nextstop.store.sql.prepared import Prepared
from nextstop.store.sql.revision_reader import RevisionReader
from nextstop.store.sql.write_faults import WriteFaults

__all__ = ["Connection", "Database"]

LOCK_WAIT_S = 10.0
LONGEST_POLL_S = 0.11
_REVISION = Prepared(select(state.c.revision))
_NEXT_REVISION = Prepared(update(state).values(revision=state.c.revision + 1))
_DRIVER_ERRORS = DBAPIError, sqlite3.Error  # the second from a `Prepared` statement
# The server must soon notice a holder that is cut off, or nobody else could write for two hours.
_TAKE_LOCK = (
    "SET LOCAL tcp_keepalives_idle = 3; SET LOCAL tcp_keepalives_interval = 1; "
    "SET LOCAL tcp_keepalives_count = 5; SET LOCAL tcp_user_timeout = 8000; "
    "SELECT pg_advisory_xact_lock(7368816)"
)


class Database:
    def __init__(self, location: Path | str) -> None:
        """`location` is a SQLite file or a database URL."""
        self._engine = connect(location, LOCK_WAIT_S)
        self._writer, self._revision_reader = FairLock(), RevisionReader(self._engine)
        self.faults = WriteFaults()
        self.gives_way = False  # set in a process whose writes matter less than the others'
        self._next_write = 0.0
        self._asking_since: float | None = None  # for the write lock, with no success since
        self.is_sqlite = self._engine.dialect.name == "sqlite"
        # Set in each transaction and not once, since a pooler may give each another session.
        self._set_up = f"SET LOCAL lock_timeout = {LOCK_WAIT_S * 1000:.0f}"

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent view, which never waits for a writer."""
        start = "BEGIN" if self.is_sqlite else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"
        with self._transaction(start) as connection:
            yield connection

    @contextmanager
    def write(self, is_bulk: bool = False) -> Iterator[Connection]:
        """One writer at a time, so that keys rise in the order of commits.

        One that `is_bulk` may use more memory.
        """
        with self.exclusive(is_bulk) as connection:
            _NEXT_REVISION.run(connection)
            preconditions.enforce(connection)
            yield connection

    @contextmanager
    def exclusive(self, is_bulk: bool = False) -> Iterator[Connection]:
        """The write lock alone, which can be had before any table exists."""
        start = "BEGIN IMMEDIATE" if self.is_sqlite else _TAKE_LOCK
        # Threads queue here, which is fairer and quicker than SQLite's sleeping and retrying.
        if not self._writer.acquire(timeout=3 * LOCK_WAIT_S):
            self.faults.note_failure(
                busy := LockedError("The database is busy. Try again shortly.")
            )
            raise busy
        try:
            if self.gives_way:
                self.let_others_write()
            self._asking_since = self._asking_since or time.monotonic()
            with self._transaction(start, is_bulk) as connection:
                self._asking_since, got = None, time.monotonic()
                yield connection
            # SQLite has no queue. A waiter polls, after pauses of up to about half its wait so far.
            done = time.monotonic()
            self._next_write = done + min(0.005 + 0.6 * (done - got), LONGEST_POLL_S)
            self.faults.note_success()
        except StoreError as error:
            if isinstance(error.__cause__, _DRIVER_ERRORS):
                self.faults.note_failure(error)
            raise
        finally:
            self._writer.release()

    def let_others_write(self) -> None:
        """Pause after a write, for long enough that another process that waits gets the lock."""
        time.sleep(max(0, self._next_write - time.monotonic()))

    def is_writing(self) -> bool:
        """Whether a thread of this process holds the write lock, or waits for it."""
        return self._writer.locked()

    def is_locked_out(self) -> bool:
        """Whether another process has kept the write lock from this one for too long."""
        since = self._asking_since
        return (
            self._writer.locked() and since is not None and time.monotonic() - since > LOCK_WAIT_S
        )

    def single_read(self) -> AbstractContextManager[Connection]:
        """For a single query, which needs no transaction around it."""
        return self._transaction(None)

    def revision(self) -> int:
        """Rises with every write, by any process."""
        if (found := self._revision_reader.read()) is None:
            with self.single_read() as connection:
                found = revision(connection)
            self._revision_reader.connect()
        return found

    @property
    def name(self) -> str:
        """The path of a SQLite file, or the name of a PostgreSQL database."""
        return self._engine.url.database or ""

    @contextmanager
    def outside_transactions(self) -> Iterator[Connection]:
        """For upkeep, such as VACUUM."""
        try:
            with self._engine.connect() as connection:
                try:
                    yield connection.execution_options(isolation_level="AUTOCOMMIT")
                finally:
                    connection.invalidate()  # or the pool would hand it on with other settings
        except DBAPIError as error:
            raise explained(error, self._engine.url.database) from error

    def close(self) -> None:
        self._revision_reader.close()
        self._engine.dispose()

    @contextmanager
    def _transaction(self, start: str | None, is_bulk: bool = False) -> Iterator[Connection]:
        memory = with_more_memory if is_bulk and self.is_sqlite else nullcontext
        try:
            with self._engine.connect() as connection, memory(connection), connection.begin():
                if not self.is_sqlite:
                    connection.exec_driver_sql(
                        f"{self._set_up}; {start}" if start else self._set_up
                    )
                elif start:
                    cast(Any, connection.connection.dbapi_connection).execute(start)
                yield connection
        except _DRIVER_ERRORS as error:
            raise explained(error, self._engine.url.database) from error


def revision(connection: Connection) -> int:
    return int(_REVISION.scalars(connection)[0])
