"""A grid of text cells: what CSV, Parquet and xlsx have in common."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

import polars as pl

HEAD_ROWS = 100  # how far down a header is looked for


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(Protocol):
    """Every cell is text, so that an id such as 007 is never taken for a number."""

    @property
    def kind(self) -> str:
        """What to call it in the report."""

    @property
    def head(self) -> list[Row]:
        """The first rows that are not empty, with their cells stripped."""

    def blocks(self, columns: Mapping[str, int], width: int) -> Iterator[pl.DataFrame]:
        """The rows that are not empty: `line`, `overflows` (has cells past `width`), and the
        given columns under the given names."""


def read_rows(table: Table, columns: Mapping[str, int], width: int, after: int) -> pl.DataFrame:
    """The rows below line `after`, with cells stripped and empty ones null."""
    cells = pl.col(list(columns)).str.strip_chars().replace("", None)
    return pl.concat(
        block.filter(pl.col("line") > after).with_columns(cells)
        for block in table.blocks(columns, width)
    )
