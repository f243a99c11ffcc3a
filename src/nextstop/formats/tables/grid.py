"""A grid of text cells: what CSV, Parquet, xlsx and data frames have in common."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Protocol

import polars as pl

HEAD_ROWS = 100  # how far down a header is looked for
BLOCK_ROWS = 50_000
MAX_CELL_CHARS = (
    1000  # past every limit on a value; a short file can repeat a vast cell on every row
)
MAX_GEOMETRY_BYTES = 2**17  # as for a quoted cell of text
GEOMETRY = "geometry"  # the role of a column of well-known text or binary
TAG = "tag "  # before its key, the name of a column of tags


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(Protocol):
    """Every cell is text, so that an id such as 007 is never taken for a number."""

    @property
    def kind(self) -> str:
        """What to call it in the report."""

    @property
    def notes(self) -> list[str]:
        """What the report should say about it, once it has been read."""

    @property
    def head(self) -> list[Row]:
        """The first rows that are not empty, with their cells stripped."""

    def blocks(self, columns: Mapping[str, int], width: int) -> Iterator[pl.DataFrame]:
        """The rows that are not empty: `line`, `overflows` (has cells past `width`), and the
        given columns under the given names. It can be called once."""
