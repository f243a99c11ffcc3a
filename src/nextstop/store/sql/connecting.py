"""From a file or a URL to a pool of connections. No message quotes the URL, or so its password."""

import os
import re
import selectors
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, InvalidatePoolError

from nextstop.core.errors import StoreError
from nextstop.store.sql.checkpoints import checkpoint_under_write_lock

APPLICATION = "nextstop"  # by which `restore` sees who else is connected
# Without these, libpq waits for minutes or hours on a host that has gone. A URL may set its own.
TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
}
PING_S = 4.0
CACHE_KB, BULK_CACHE_KB = 32_000, 256_000


def connect(location: Path | str, lock_wait_s: float) -> Engine:
    try:
        url = _url(location)
        is_sqlite = url.get_backend_name() == "sqlite"
        engine = create_engine(
            url,
            hide_parameters=True,  # a statement's values are people's whereabouts
            pool_size=8,
            max_overflow=-1,
            # A prepared statement belongs to one session, and a pooler may use another each time.
            connect_args={} if is_sqlite else {"prepare_threshold": None},
        )
    except (ArgumentError, ValueError, TypeError):
        raise StoreError(
            "The database URL cannot be understood. "
            "It should look like postgresql://USER:PASSWORD@HOST/DATABASE."
        ) from None
    except ImportError as error:
        package = error.name if error.name not in (None, "psycopg") else "'nextstop[postgresql]'"
        raise StoreError(f"That database needs its driver: pip install {package}") from None
    if is_sqlite:
        event.listen(engine, "connect", lambda driver, _: _set_up_sqlite(driver, lock_wait_s))
        checkpoint_under_write_lock(engine)
    else:
        # So that a restart costs no request once it is over.
        event.listen(engine, "checkout", lambda connection, *_: ask_in_time(connection, b""))
    if isinstance(location, Path):
        _keep_to_one_file(engine, location)
    return engine


def _keep_to_one_file(engine: Engine, path: Path) -> None:
    """What is in memory would not fit a file that was put in its place, as by a restore."""
    first = path.stat() if path.exists() else None

    @event.listens_for(engine, "do_connect")
    def check(*_: object) -> None:
        if first and not (path.exists() and os.path.samestat(first, path.stat())):
            raise StoreError(f"{path} was deleted or replaced while it was open. Start again.")


def ask_in_time(connection: Any, query: bytes) -> bytes:
    """The one value that a query gives on a psycopg connection. An empty query is a ping.

    psycopg and SQLAlchemy's own ping have no timeout, and would wait for good on a server that is
    frozen but whose kernel still answers.
    """
    import psycopg

    link, deadline, value = connection.pgconn, time.monotonic() + PING_S, b""
    expected = psycopg.pq.ExecStatus.TUPLES_OK if query else psycopg.pq.ExecStatus.EMPTY_QUERY
    try:
        link.send_query(query)
        with selectors.DefaultSelector() as selector:
            selector.register(link.socket, selectors.EVENT_READ)
            while True:
                while link.is_busy():
                    if not selector.select(deadline - time.monotonic()):
                        raise InvalidatePoolError
                    link.consume_input()
                if (result := link.get_result()) is None:
                    return value
                if result.status != expected or (query and not result.ntuples):
                    raise InvalidatePoolError
                value = result.get_value(0, 0) if query else b""
    except psycopg.Error:
        raise InvalidatePoolError from None


def _url(location: Path | str) -> URL:
    if isinstance(location, Path):
        return URL.create("sqlite", database=str(location))
    # The rest of such a password would be taken for the host, and errors name the host.
    if re.match(r"[\w+]+://[^:/]*:[^@]*@.*@", location):
        raise StoreError("In the database URL, write an @ that is part of the password as %40.")
    url = make_url(location)
    if url.get_backend_name() == "sqlite":
        return url
    if url.get_backend_name() not in ("postgres", "postgresql"):
        raise StoreError("The database URL must start with postgresql://.")
    query = {**TIMEOUTS, "application_name": APPLICATION, **url.query}
    return url.set(drivername="postgresql+psycopg", query=query)


def _set_up_sqlite(connection: sqlite3.Connection, lock_wait_s: float) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves, to choose its kind
    connection.execute(f"PRAGMA busy_timeout = {lock_wait_s * 1000:.0f}")
    _use_wal(connection, time.monotonic() + lock_wait_s)
    for setting in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {setting}")
    connection.execute(f"PRAGMA cache_size = -{CACHE_KB}")


@contextmanager
def with_more_memory(connection: Connection) -> Iterator[None]:
    """For a SQLite transaction of many rows, which touches most pages of an index.

    The cache then holds them until the commit, and the copies that would undo a statement are kept
    in memory and not in a temporary file.
    """
    driver: Any = connection.connection.driver_connection
    driver.execute(f"PRAGMA cache_size = -{BULK_CACHE_KB}")
    driver.execute("PRAGMA temp_store = MEMORY")
    try:
        yield
    finally:
        if not connection.invalidated:
            driver.execute(f"PRAGMA cache_size = -{CACHE_KB}")
            driver.execute("PRAGMA temp_store = DEFAULT")


def _use_wal(connection: sqlite3.Connection, deadline: float) -> None:
    """When two processes meet a new file at once, SQLite refuses one without waiting."""
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
        else:
            return
