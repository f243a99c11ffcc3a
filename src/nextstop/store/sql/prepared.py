"""Statements that run for nearly every write, or for the answer after it.

Building a statement and passing it through SQLAlchemy takes ten times as long as SQLite does to run
it. These are built once, and on SQLite go straight to the driver. Their parameters are plain
numbers, text or bytes, and their rows are tuples.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Delete,
    Select,
    Text,
    Update,
    bindparam,
    func,
    select,
)
from sqlalchemy.dialects import sqlite

from nextstop.store.sql.bulk import execute_in

ROWS_PER_READ = 100_000
_DIALECT = sqlite.dialect(paramstyle="named")


class Prepared:
    def __init__(self, statement: Select | Update | Delete) -> None:
        self.statement = statement

    def rows(self, connection: Connection, **values: Any) -> Sequence[Any]:
        rows: Sequence[Any] = self._execute(connection, values).fetchall()
        if self._converters and connection.dialect.name == "sqlite":
            return [self._converted(list(row)) for row in rows]
        return rows

    def scalars(self, connection: Connection, **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(connection, **values)]

    def run(self, connection: Connection, **values: Any) -> int:
        """Counts the rows that it changed."""
        return int(self._execute(connection, values).rowcount)

    def _execute(self, connection: Connection, values: dict[str, Any]) -> Any:
        if connection.dialect.name != "sqlite":
            return connection.execute(self.statement, values)
        text, constants = self._compiled
        driver: Any = connection.connection.dbapi_connection
        return driver.execute(text, constants | values)

    def _converted(self, row: list[Any]) -> tuple:
        for index, convert in self._converters:
            row[index] = convert(row[index])
        return tuple(row)

    @cached_property
    def _compiled(self) -> tuple[str, dict[str, Any]]:
        compiled = self.statement.compile(dialect=_DIALECT)
        whole = compiled.construct_expanded_state(compiled.params)
        return whole.statement, {k: x for k, x in whole.parameters.items() if x is not None}

    @cached_property
    def _converters(self) -> list[tuple[int, Callable[[Any], Any]]]:
        """SQLite has no booleans and no JSON."""
        types = (x.type.dialect_impl(_DIALECT) for x in self.statement.exported_columns)
        return [(i, f) for i, x in enumerate(types) if (f := x.result_processor(_DIALECT, None))]


class PreparedIn:
    """As `where_in` and `update_in`, and prepared for the usual case of a single value."""

    def __init__(self, statement: Select | Update | Delete, column: ColumnElement) -> None:
        self._statement, self._column = statement, column
        self._for_one = Prepared(statement.where(column == bindparam("one")))

    def rows(self, connection: Connection, listed: Sequence[Any], **values: Any) -> Sequence[Any]:
        if len(listed) > 1:
            return execute_in(connection, self._statement, self._column, listed, values).all()
        return self._for_one.rows(connection, one=listed[0], **values) if listed else []

    def run(self, connection: Connection, listed: Sequence[Any], **values: Any) -> None:
        if len(listed) > 1:
            execute_in(connection, self._statement, self._column, listed, values)
        elif listed:
            self._for_one.run(connection, one=listed[0], **values)


class NewRows:
    """Reads whole numbers from the rows with a later key, which is the first column.

    The database joins each column into text, which is far quicker than an object for each value.
    """

    def __init__(self, *columns: Column) -> None:
        rows = select(*columns).where(columns[0] > bindparam("last_key")).order_by(columns[0])
        part = rows.limit(bindparam("most")).subquery().c
        self._joined = Prepared(select(*(func.aggregate_strings(x.cast(Text), " ") for x in part)))

    def after(self, connection: Connection, last_key: int) -> np.ndarray:
        """As [columns, rows], in the order of the key."""
        parts: list[np.ndarray] = []
        while True:
            [texts] = self._joined.rows(connection, last_key=last_key, most=ROWS_PER_READ)
            part = np.fromstring(" ".join(filter(None, texts)), np.int64, sep=" ")
            part = part.reshape(len(texts), -1)
            if part.shape[1] > 1 and (part[0, 1:] < part[0, :-1]).any():  # SQL promises no order
                part = part[:, np.argsort(part[0])]
            if part.shape[1] < ROWS_PER_READ:
                return np.hstack([*parts, part]) if parts else part
            parts.append(part)
            last_key = int(part[0, -1])
