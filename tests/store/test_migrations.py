import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import nextstop
from nextstop.store import schema
from nextstop.store.database import Database
from nextstop.store.migrate import migrate, upgrade


def test_migrations_build_exactly_the_schema(tmp_path):
    database = Database(tmp_path / "new.db")
    migrate(database)
    with database.exclusive() as connection:
        upgrade(connection, "head")
        context = MigrationContext.configure(connection)
        assert context.get_current_revision() == schema.VERSION
        assert compare_metadata(context, schema.metadata) == []


def test_data_from_a_newer_version_is_refused(engine):
    with closing(sqlite3.connect(engine.home / "nextstop.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(nextstop.StoreError, match="newer nextstop"):
        nextstop.open(engine.home)
