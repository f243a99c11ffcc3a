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


def test_the_first_schemas_data_survives_every_migration(tmp_path):
    with Database(tmp_path / "nextstop.db").exclusive() as connection:
        upgrade(connection, "0001")
        for statement in (
            "INSERT INTO users VALUES (1, '007')",
            "INSERT INTO places VALUES (1, 'pier', 'Pier', NULL, 40.7, -74, 'EST5EDT', 0, 0)",
            "INSERT INTO visits VALUES (1, 1, 1, 1700000000, -18000)",
        ):
            connection.exec_driver_sql(statement)
    with nextstop.open(tmp_path) as engine:
        assert [item.name for item in engine.recommend("007", only="known")] == ["Pier"]
