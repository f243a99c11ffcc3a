"""Polars and pandas frames. Their cells become text, so that one set of rules reads any table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from nextstop.core.errors import InputError
from nextstop.formats.streams.source import check_shape
from nextstop.formats.tables.grid import (
    BLOCK_ROWS,
    GEOMETRY,
    MAX_CELL_CHARS,
    MAX_GEOMETRY_BYTES,
    TAG,
    Row,
)

NAME = "the data frame"
_LISTS = list, tuple, set, np.ndarray
# From a first row, a count of rows and the columns' numbers, those cells as they are typed.
Cut = Callable[[int, int, Sequence[int]], pl.DataFrame]


@dataclass(frozen=True)
class FrameTable:
    """Its first row is line 1."""

    kind: str
    head: list[Row]
    height: int
    cut: Cut
    notes: list[str] = field(default_factory=list)

    def blocks(self, columns: Mapping[str, int], width: int) -> Iterator[pl.DataFrame]:
        wanted = sorted(set(columns.values()))
        for start in range(0, self.height, BLOCK_ROWS):
            typed = self.cut(start, BLOCK_ROWS, wanted)
            cells = dict(zip(wanted, typed.get_columns(), strict=True))
            lines = pl.int_range(start + 1, start + 1 + typed.height, eager=True)
            texts = {name: _text_for(name, cells[index]) for name, index in columns.items()}
            block = pl.DataFrame(texts).with_columns(line=lines, overflows=False)
            yield block.filter(pl.any_horizontal(pl.col(list(texts)).str.contains(r"\S")))


def table_of(frame: Any) -> FrameTable:
    """pandas is known by its methods, so that nextstop need not depend on it."""
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        check_shape(*frame.shape)
        head = [Row(0, frame.columns)]
        return FrameTable(
            "a Polars frame",
            head,
            frame.height,
            lambda start, count, wanted: frame.slice(start, count)[:, wanted],
        )
    if not (hasattr(frame, "iloc") and hasattr(frame, "columns")):
        message = f"frame must be a Polars or pandas data frame, not {type(frame).__name__}."
        raise InputError(message, "frame")
    # A named index, as after `set_index("time")`, holds data like any column.
    if levels := [name for name in frame.index.names if name not in (None, *frame.columns)]:
        frame = frame.reset_index(levels)

    def cut(start: int, count: int, wanted: Sequence[int]) -> pl.DataFrame:
        part = frame.iloc[start : start + count]
        return pl.DataFrame({str(i): _from_pandas(part.iloc[:, i]) for i in wanted})

    check_shape(*frame.shape)
    return FrameTable("a pandas frame", [Row(0, list(map(str, frame.columns)))], len(frame), cut)


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow, and stops at a column of mixed types."""

    def text(cell: object) -> str:
        written = cell.decode(errors="replace") if isinstance(cell, bytes) else str(cell)
        written = written.encode(errors="replace").decode()
        return written.removesuffix(".0") if isinstance(cell, float) else written

    if column.dtype.kind == "f":
        return pl.Series(column.to_numpy(f"f{column.dtype.itemsize}", na_value=float("nan")))
    pairs = zip(column.tolist(), column.isna().tolist(), strict=True)
    cells = [None if is_missing else cell for cell, is_missing in pairs]
    if column.dtype.kind == "O" and any(issubclass(x, _LISTS) for x in set(map(type, cells))):
        lists = (x if isinstance(x, _LISTS) else [x] for x in cells)
        texts = [[text(x) for x in items if x is not None] for items in lists]
        return pl.Series(texts, dtype=pl.List(pl.String))
    return pl.Series([None if x is None else text(x) for x in cells], dtype=pl.String)


def _text_for(name: str, column: pl.Series) -> pl.Series:
    if name != GEOMETRY:
        return _as_text(column, "; " if name.startswith(TAG) else ", ")
    if "Binary" in repr(column.dtype):  # which may be an extension of Arrow's
        column = column.to_physical().cast(pl.Binary)
        cells = column.filter(column.bin.size() <= MAX_GEOMETRY_BYTES).unique()
        return column.replace_strict(cells, cells.bin.encode("hex"), default=None).cast(pl.String)
    if column.dtype != pl.String:
        return _as_text(column, ", ")
    return column.set((column.str.len_bytes() > MAX_GEOMETRY_BYTES).fill_null(False), None)


def _as_text(column: pl.Series, between: str) -> pl.Series:
    dtype = column.dtype
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return column.dt.convert_time_zone("UTC").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
    if dtype.is_float():  # pandas makes floats of whole-number ids when one is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if isinstance(dtype, pl.List | pl.Array) and _is_plain(dtype.inner):
        column = column.cast(pl.List(pl.String)).list.head(MAX_CELL_CHARS).list.join(between)
    elif dtype.is_nested() or dtype in (pl.Duration, pl.Object):
        return pl.repeat(None, len(column), dtype=pl.String, eager=True)
    try:
        text = column.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise InputError(f"the column {column.name!r} holds bytes that are not text.") from None
    return text.str.head(MAX_CELL_CHARS).str.replace_all("\0", "", literal=True)


def _is_plain(dtype: Any) -> bool:
    return bool(dtype.is_numeric() or dtype in (pl.String, pl.Boolean, pl.Categorical, pl.Enum))
