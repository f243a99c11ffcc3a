"""A whole store as plain rows and back, at any schema version and on either database."""

import base64
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pydantic import BaseModel
from sqlalchemy import (
    JSON,
    Connection,
    LargeBinary,
    MetaData,
    Table,
    create_engine,
    func,
    inspect,
    select,
    text,
)
from sqlalchemy.exc import DBAPIError, StatementError

from nextstop.store import schema
from nextstop.store.migrate import upgrade, version_of
from nextstop.store.sql.connecting import APPLICATION

ROWS_PER_BATCH = 500  # few, since a row of fixes may hold 100 kB
RowChunk = list[list[Any]]  # rows of values that JSON can hold


class TableOutline(BaseModel):
    columns: list[str]
    rows: int
    # The highest key ever given out. An erased user's must not come round again: their ntfy
    # topic is made from it.
    last_key: int


def tables(connection: Connection) -> list[Table]:
    """nextstop's tables as this database has them, each after those that it refers to."""
    found = MetaData()
    if version := version_of(connection):
        found.reflect(connection, only=_names_at(version))
    for column in (column for table in found.tables.values() for column in table.c):
        if isinstance(column.type, JSON):
            column.type.none_as_null = True  # or NULL would be restored as JSON's null
    return found.sorted_tables


def is_empty(connection: Connection) -> bool:
    incidental = {table.name for table in (schema.state, *schema.FIGURES)}
    holding = (table for table in tables(connection) if table.name not in incidental)
    return not any(connection.execute(select(table).limit(1)).first() for table in holding)


def is_open_elsewhere(connection: Connection) -> bool:
    """Whether another nextstop is connected to this PostgreSQL database, with whatever folder."""
    others = text(
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() "
        "AND application_name = :name AND pid <> pg_backend_pid()"
    )
    for _ in range(20 if connection.dialect.name == "postgresql" else 0):
        connection.exec_driver_sql("SELECT pg_stat_clear_snapshot()")
        if not connection.scalar(others, {"name": APPLICATION}):
            return False
        time.sleep(0.05)  # one that has just closed takes a moment to go
    return connection.dialect.name == "postgresql"


def outline(connection: Connection, table: Table) -> TableOutline:
    rows = connection.execute(select(func.count()).select_from(table)).scalar_one()
    return TableOutline(columns=table.c.keys(), rows=rows, last_key=_last_key(connection, table))


def batches(connection: Connection, table: Table) -> Iterator[RowChunk]:
    query = select(table).order_by(*table.primary_key)
    with connection.execute(query, execution_options={"yield_per": ROWS_PER_BATCH}) as found:
        for rows in found.partitions():
            batch = list(map(list, rows))
            yield _recoded(batch, table, table.c.keys(), lambda b: base64.b64encode(b).decode())


def load(
    connection: Connection,
    version: str,
    outlines: dict[str, TableOutline],
    read: Callable[[str], Iterable[RowChunk]],
) -> None:
    """Make an empty store into the one described. Rows that do not fit raise `ValueError`."""
    if old := tables(connection):
        old[0].metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
    upgrade(connection, version)
    made = tables(connection)
    if {t.name: set(t.c.keys()) for t in made} != {n: set(o.columns) for n, o in outlines.items()}:
        raise ValueError("The tables are not those of that version.")
    for table in reversed(made):
        connection.execute(table.delete())  # the rows that migrations put there
    for table in made:
        wanted = outlines[table.name]
        for batch in read(table.name):
            _insert(connection, table, wanted.columns, batch)
        if outline(connection, table).rows != wanted.rows:
            raise ValueError("Rows are missing.")
        continue_keys(connection, table, wanted.last_key)


def continue_keys(connection: Connection, table: Table, last_key: int) -> None:
    """After rows came with keys of their own, make new ones start above those and `last_key`."""
    if "key" not in table.c or table.c.key is not table.autoincrement_column:
        return
    last = max(last_key, connection.scalar(select(func.max(table.c.key))) or 0)
    values = {"name": table.name, "last": last}
    if connection.dialect.name == "sqlite":
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        connection.execute(text("INSERT INTO sqlite_sequence VALUES (:name, :last)"), values)
    elif last:
        connection.execute(
            text("SELECT setval(pg_get_serial_sequence(:name, 'key'), :last)"), values
        )


def _last_key(connection: Connection, table: Table) -> int:
    if "key" not in table.c:
        return 0
    if connection.dialect.name == "sqlite":
        query = "SELECT seq FROM sqlite_sequence WHERE name = :name"
    else:
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'key'))"
    return connection.scalar(text(query), {"name": table.name}) or 0


def _insert(connection: Connection, table: Table, columns: list[str], batch: RowChunk) -> None:
    rows = _recoded(batch, table, columns, base64.b64decode)
    try:
        connection.execute(table.insert(), [dict(zip(columns, row, strict=True)) for row in rows])
    except DBAPIError:
        raise
    except StatementError:
        raise ValueError("A value is of the wrong type.") from None


def _recoded(
    batch: RowChunk, table: Table, columns: list[str], code: Callable[[Any], Any]
) -> RowChunk:
    for i, name in enumerate(columns):
        if isinstance(table.c[name].type, LargeBinary):
            for row in batch:
                row[i] = None if row[i] is None else code(row[i])
    return batch


def _names_at(version: str) -> list[str]:
    """Not simply all that are there: the database may hold other programs' tables too."""
    if version == schema.VERSION:
        return list(schema.metadata.tables)
    scratch = create_engine("sqlite://")
    try:
        with scratch.begin() as connection:
            upgrade(connection, version)
            return [n for n in inspect(connection).get_table_names() if n != "alembic_version"]
    finally:
        scratch.dispose()
