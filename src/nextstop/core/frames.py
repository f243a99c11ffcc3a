"""Records as data frames."""

from collections.abc import Iterable
from dataclasses import is_dataclass
from datetime import UTC, date, datetime
from typing import Any, Literal, get_args, get_origin

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.fields import fields_of
from nextstop.core.places.tags import Tags

_DTYPES = {
    str: pl.String(),
    int: pl.Int64(),
    float: pl.Float64(),
    bool: pl.Boolean(),
    date: pl.Date(),
    datetime: pl.Datetime("ms", "UTC"),
}


def to_frame(items: Iterable[Any], record: type | None = None) -> pl.DataFrame:
    """Turn a list of results into a Polars frame, with a row for each and a column for each field.

    A column has one zone, and a person's times may have many. So each time is given in UTC, with
    a second column, such as `time_local`, for what the clocks at the place showed. For pandas,
    `pandas.DataFrame(items)` takes the same lists.

    Args:
        items: What `recommend`, `stays`, `areas`, `routines`, `forecast`, `import_files` or
            `find_periods` returned.
        record: The items' class, such as `nextstop.Stay`. With it, an empty list has columns too.

    Returns:
        The frame. A nested record becomes a struct, and a dict a list of `key` and `value` structs.
        Tags have `texts` and `number` in place of `value`.

    Raises:
        InputError: The items are not all results of one of those kinds.

    Example:
        >>> nextstop.to_frame(engine.recommend("ann", n=3)).select("name", "score").shape
        (3, 2)
    """
    problem = InputError("to_frame takes a list of nextstop's results, all of one kind.", "items")
    if not isinstance(items, Iterable):
        raise problem
    items = list(items)
    if not items and record is None:
        return pl.DataFrame()
    record = record or type(items[0])
    if not is_dataclass(record) or not all(isinstance(item, record) for item in items):
        raise problem
    try:
        schema = schema_of(record)
    except (TypeError, ValueError):
        message = f"A {record.__name__} has fields of no fixed type, so it cannot be a frame's row."
        raise InputError(message, "items") from None
    columns = []
    for name, kind, _ in fields_of(record, derived=True):
        values = [getattr(item, name) for item in items]
        columns.append(pl.Series(name, [_cell(x, kind) for x in values], schema[name]))
        if kind is datetime:
            clocks = [value and value.replace(tzinfo=None) for value in values]
            columns.append(pl.Series(f"{name}_local", clocks, pl.Datetime("ms")))
    return pl.DataFrame(columns)


def schema_of(record: type, derived: bool = True) -> pl.Schema:
    return pl.Schema({field.name: _dtype(field.type) for field in fields_of(record, derived)})


def _dtype(kind: Any) -> pl.DataType:
    if kind == Tags:
        return pl.List(
            pl.Struct({"key": pl.String, "texts": pl.List(pl.String), "number": pl.Float64})
        )
    if get_origin(kind) is Literal:
        return _dtype(type(get_args(kind)[0]))
    if get_origin(kind) in (list, tuple):
        return pl.List(_dtype(get_args(kind)[0]))
    if get_origin(kind) is dict:
        key, value = map(_dtype, get_args(kind))
        return pl.List(pl.Struct({"key": key, "value": value}))
    return _DTYPES[kind] if kind in _DTYPES else pl.Struct(schema_of(kind))


def _cell(value: Any, kind: Any = None) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_cell, value))
    if kind == Tags:
        return [
            {"key": x, "texts" if isinstance(y, list) else "number": y} for x, y in value.items()
        ]
    if isinstance(value, dict):
        return [{"key": key, "value": item} for key, item in value.items()]
    if is_dataclass(value):
        record: type = type(value)
        return {
            x.name: _cell(getattr(value, x.name), x.type) for x in fields_of(record, derived=True)
        }
    return value.astimezone(UTC) if isinstance(value, datetime) else value
