"""Nothing relies on a PostgreSQL session, which a pooler may change between transactions."""

import pytest

from nextstop.store.sql import wiping
from tests.support.stores import database_of

pytestmark = pytest.mark.only_on("postgresql")
LEFT_IN_THE_SESSION = """
    SELECT name FROM pg_prepared_statements
    UNION ALL SELECT name FROM pg_settings WHERE source = 'session' AND name !~ '^transaction_'
    UNION ALL SELECT locktype FROM pg_locks WHERE locktype = 'advisory'
"""


def test_transactions_leave_nothing_in_their_session(engine, database_url):
    with database_of(engine.home, database_url) as database:
        for begin in [database.write, database.read, database.single_read] * 6:
            with begin() as connection:
                assert connection.exec_driver_sql("SHOW lock_timeout").scalar() == "10s"
                session = connection.exec_driver_sql("SELECT pg_backend_pid()").scalar()
        with database.outside_transactions() as connection:
            assert connection.exec_driver_sql("SELECT pg_backend_pid()").scalar() == session
            assert connection.exec_driver_sql(LEFT_IN_THE_SESSION).all() == []


def test_wiping_neither_waits_for_a_locked_table_nor_passes_over_it(engine, database_url):
    with database_of(engine.home, database_url) as database:
        with database.single_read() as connection:
            connection.exec_driver_sql("LOCK users IN ACCESS SHARE MODE")
            assert not wiping.wipe(database, 0.1, may_hold_up=True)
        assert wiping.wipe(database, 10, may_hold_up=True)
