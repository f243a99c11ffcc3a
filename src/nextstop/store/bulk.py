"""Many rows at once."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, Row, Select, Table
from sqlalchemy.dialects import postgresql, sqlite

VALUES_PER_QUERY = 10_000  # well under either database's limit on parameters


def insert_new(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple]
) -> int:
    """Insert the rows that break no unique rule, and count them. Columns go in table order."""
    if not rows:
        return 0
    if connection.dialect.name == "sqlite":
        statement = sqlite.insert(table).on_conflict_do_nothing()
        sql = statement.compile(connection, column_keys=list(columns))
        assert sql.positiontup == list(columns)
        # Tuples straight to the driver: three times as fast as a dictionary for each row.
        return connection.exec_driver_sql(str(sql), list(rows)).rowcount
    values = [dict(zip(columns, row, strict=True)) for row in rows]
    insert = postgresql.insert(table).on_conflict_do_nothing().returning(table.c[columns[0]])
    return len(connection.execute(insert, values).all())


def where_in(
    connection: Connection, query: Select, column: ColumnElement, values: Sequence[Any]
) -> Iterator[Row]:
    for start in range(0, len(values), VALUES_PER_QUERY):
        part = values[start : start + VALUES_PER_QUERY]
        yield from connection.execute(query.where(column.in_(part))).all()


def as_array(connection: Connection, query: Select, dtype: type = np.int64) -> np.ndarray:
    """A numeric result as [rows, columns], without ever holding it all as Python objects."""
    rows = connection.execute(query, execution_options={"yield_per": 50_000})
    cells = chain.from_iterable(chain.from_iterable(rows.partitions()))
    return np.fromiter(cells, dtype).reshape(-1, len(query.selected_columns))
