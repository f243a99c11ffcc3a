"""Reads the revision number straight from the driver, on a connection of its own.

Every answer asks for it. Through SQLAlchemy and its pool, that would take many times as long on
SQLite, and four round trips on PostgreSQL.
"""

import sqlite3
import threading
from contextlib import suppress
from typing import Any

from sqlalchemy import Engine
from sqlalchemy.exc import InvalidatePoolError

from nextstop.store.sql.connecting import ask_in_time

QUERY = "SELECT revision FROM state"


class RevisionReader:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._lock = engine, threading.Lock()
        self._is_sqlite = engine.dialect.name == "sqlite"
        self._connection: Any = None

    def read(self) -> int | None:
        """None if it cannot say. The pool can then answer, or explain what is wrong."""
        # Threads must not queue here behind a PostgreSQL server that hangs.
        if not self._lock.acquire(self._is_sqlite):
            return None
        try:
            if self._connection is None:
                return None
            if self._is_sqlite:
                return int(self._connection.execute(QUERY).fetchall()[0][0])
            return int(ask_in_time(self._connection, QUERY.encode()))
        except sqlite3.Error:
            return None
        except InvalidatePoolError:
            self._disconnect()
            self._engine.dispose()  # or the pool would wait as long again, to find the same
            return None
        except BaseException:
            self._disconnect()  # the reply may yet come, and be taken for the next query's
            raise
        finally:
            self._lock.release()

    def connect(self) -> None:
        """Take a connection out of the pool for good, unless it has one."""
        if self._connection is None:
            with suppress(self._engine.dialect.loaded_dbapi.Error):
                pooled = self._engine.raw_connection()
                pooled.detach()
                with self._lock:
                    self._disconnect()
                    self._connection = pooled.dbapi_connection

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None
