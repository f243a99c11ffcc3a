"""Many rows at once."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, TypedDict

import numpy as np
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    Connection,
    CursorResult,
    Delete,
    Row,
    Select,
    Table,
    Update,
    any_,
    bindparam,
    func,
    literal,
    literal_column,
    select,
)
from sqlalchemy.dialects import sqlite

ROWS_PER_STATEMENT = 1000
_LISTED = select(func.json_each(bindparam("listed")).table_valued("value").c.value)


class Conflict(TypedDict):
    """What to do to a stored row that has the same values in some columns."""

    index_elements: list[str]
    set_: dict[str, ColumnElement]
    where: ColumnElement[bool]


def insert_new(
    connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple]
) -> int:
    """Insert the rows that break no unique rule, and count them."""
    if not rows:
        return 0
    if connection.dialect.name == "sqlite":
        # Straight to the driver and many rows a statement: several times as fast as one by one.
        added, one = 0, f"({', '.join('?' * len(columns))})"
        for start in range(0, len(rows), ROWS_PER_STATEMENT):
            part = rows[start : start + ROWS_PER_STATEMENT]
            many = _insert_sql(table.name, columns, f"VALUES {', '.join([one] * len(part))}")
            added += connection.exec_driver_sql(many, tuple(chain.from_iterable(part))).rowcount
        return added
    # An array for each column makes it one statement, which shortens every other writer's wait.
    types = [table.c[name].type for name in columns]
    arrays = tuple(
        [None if x is None else kind(x) for x in values]
        for kind, values in zip(
            (x.python_type for x in types), zip(*rows, strict=True), strict=True
        )
    )
    casts = ", ".join(f"%s::{x.compile(connection.dialect)}[]" for x in types)
    many = _insert_sql(table.name, columns, f"SELECT * FROM unnest({casts})")
    return connection.exec_driver_sql(many, arrays).rowcount


def insert_or_update(
    connection: Connection,
    table: Table,
    columns: Mapping[str, Sequence[Any]],
    constants: Mapping[str, str],
    conflict: Conflict,
) -> None:
    """Insert rows that are given as columns, in their order. No two may conflict with each other.

    No object is made for a row, which would take longer than the database does to store it.
    """
    names, width = [*columns, *constants], len(columns)
    fixed = [literal(value) for value in constants.values()]
    if connection.dialect.name != "sqlite":
        arrays = (func.unnest(literal(x, ARRAY(table.c[k].type))) for k, x in columns.items())
        insert = insert_for(connection, table).from_select(names, select(*arrays, *fixed))
        connection.execute(insert.on_conflict_do_update(**conflict))
        return
    unfilled: list[ColumnElement] = [literal_column("?")] * width
    one = sqlite.insert(table).values(dict(zip(names, [*unfilled, *fixed], strict=True)))
    whole = one.on_conflict_do_update(**conflict).compile(
        connection, compile_kwargs={"literal_binds": True}
    )
    start, row, end = re.split(r"(?<=VALUES )(\(.*?\))(?= ON CONFLICT)", str(whole))
    in_order = [columns[name] for name in table.c.keys() if name in columns]  # noqa: SIM118
    for first in range(0, len(in_order[0]), ROWS_PER_STATEMENT):
        parts = [column[first : first + ROWS_PER_STATEMENT] for column in in_order]
        values: list[Any] = [None] * (width * len(parts[0]))
        for index, part in enumerate(parts):
            values[index::width] = part
        connection.exec_driver_sql(start + ", ".join([row] * len(parts[0])) + end, tuple(values))


def insert_for(connection: Connection, table: Table) -> Any:
    """One that can say what to do on a conflict."""
    if connection.dialect.name == "sqlite":
        return sqlite.insert(table)
    from sqlalchemy.dialects.postgresql import insert  # slow to load, and most stores are SQLite

    return insert(table)


def _insert_sql(table: str, columns: Sequence[str], rows: str) -> str:
    names = ", ".join(f'"{name}"' for name in columns)
    return f"INSERT INTO {table} ({names}) {rows} ON CONFLICT DO NOTHING"


def where_in(
    connection: Connection, query: Select, column: ColumnElement, values: Sequence[Any]
) -> Sequence[Row]:
    """Many values travel as one parameter, which is quicker and has no limit on their number."""
    return execute_in(connection, query, column, values).all() if values else []


def update_in(
    connection: Connection, statement: Update | Delete, column: ColumnElement, values: Sequence[Any]
) -> None:
    """As `where_in`."""
    if values:
        execute_in(connection, statement, column, values)


def array_in(
    connection: Connection, query: Select, column: ColumnElement, values: Sequence[Any]
) -> np.ndarray:
    """`where_in` for whole numbers, as [rows, columns]."""
    cells = chain.from_iterable(where_in(connection, query, column, values))
    return np.fromiter(cells, np.int64).reshape(-1, len(query.selected_columns))


def execute_in(
    connection: Connection,
    statement: Select | Update | Delete,
    column: ColumnElement,
    values: Sequence[Any],
    parameters: Mapping[str, Any] = {},
) -> CursorResult:
    if len(values) == 1:
        return connection.execute(statement.where(column == values[0]), parameters)
    if connection.dialect.name == "sqlite":
        listed = {"listed": json.dumps(values), **parameters}
        return connection.execute(statement.where(column.in_(_LISTED)), listed)
    condition = column == any_(literal(list(values), ARRAY(column.type)))
    return connection.execute(statement.where(condition), parameters)


def as_array(connection: Connection, query: Select, dtype: type = np.int64) -> np.ndarray:
    """A numeric result as [rows, columns], without ever holding it all as Python objects."""
    # A few rows die before the garbage collector wakes. On a server, round trips cost more.
    at_once = 250 if connection.dialect.name == "sqlite" else 50_000
    rows = connection.execute(query, execution_options={"yield_per": at_once})
    cells = chain.from_iterable(chain.from_iterable(rows.partitions()))
    return np.fromiter(cells, dtype).reshape(-1, len(query.selected_columns))
