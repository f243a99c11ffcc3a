"""Making deleted rows unreadable in the database's files."""

import subprocess
import sys
import time
from typing import Any

from sqlalchemy import Connection, text

from nextstop.core.errors import StoreError
from nextstop.store.schema import metadata
from nextstop.store.sql import sqlite_wipe
from nextstop.store.sql.database import Database
from nextstop.store.sql.driver_errors import LOCK_TIMEOUT

QUICK_TABLE_BYTES = 8 * 2**20  # PostgreSQL locks a table while it rewrites it
_OLDER_READS = text(
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
    "AND backend_type = 'client backend' AND backend_xmin IS NOT NULL AND xact_start < :moment"
)


def wipe(database: Database, patience_s: float, may_hold_up: bool) -> bool:
    """False if another program's transaction was in the way for all of `patience_s`.

    Unless it `may_hold_up` others, PostgreSQL's large tables are vacuumed but not rewritten.
    """
    if database.is_sqlite:
        line = sys.executable, "-I", sqlite_wipe.__file__, database.name, str(patience_s)
        ended = subprocess.run(line, capture_output=True, text=True, check=False)
        if ended.returncode not in (0, sqlite_wipe.BUSY):
            raise StoreError(f"Cannot clear deleted rows from the database: {ended.stderr.strip()}")
        return ended.returncode == 0
    with database.outside_transactions() as connection:
        return _wipe_postgresql(connection, patience_s, may_hold_up)


def _wipe_postgresql(connection: Connection, patience_s: float, may_hold_up: bool) -> bool:
    began, deadline = connection.scalar(text("SELECT now()")), time.monotonic() + patience_s
    while connection.scalar(_OLDER_READS, {"moment": began}):  # their rows would be kept
        if time.monotonic() > deadline:
            return False
        time.sleep(0.05)
    # PostgreSQL's defaults, in case the role has others. VACUUM cannot follow a SET LOCAL.
    connection.exec_driver_sql("SET statement_timeout = 0; SET client_min_messages = notice")
    # The planner's statistics hold sample values, so they are made afresh and rewritten too.
    for table in [*metadata.tables, "pg_statistic"]:
        size = connection.scalar(text("SELECT pg_total_relation_size(:name)"), {"name": table})
        how = "FULL, ANALYZE" if may_hold_up or size <= QUICK_TABLE_BYTES else "ANALYZE"
        deadline = time.monotonic() + patience_s
        # It must not wait for its lock, since everyone else would then wait behind it.
        while not _ran(connection, f"VACUUM ({how}, SKIP_LOCKED) {table}"):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.02)
    return True


def _ran(connection: Connection, statement: str) -> bool:
    """PostgreSQL only warns that it has skipped a table."""
    driver: Any = connection.connection.driver_connection
    codes: list[str] = []
    driver.add_notice_handler(note := lambda notice: codes.append(notice.sqlstate))
    try:
        connection.exec_driver_sql(statement)
    finally:
        driver.remove_notice_handler(note)
    return LOCK_TIMEOUT not in codes
