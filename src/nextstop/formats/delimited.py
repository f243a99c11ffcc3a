"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

import polars as pl

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.source import BLOCK_BYTES, check_shape
from nextstop.formats.table import HEAD_ROWS, Row

# Commas come last and so lose ties: they also turn up inside the others' cells, as decimal marks.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
HEAD_CHARS = 2**19
BLOCK_ROWS = 100_000
UNIT = "\0"  # joins parsed cells on their way into Polars; `decode` refuses text that has one


class DelimitedTable:
    """Polars' own CSV reader is not used: it loses line numbers and stops at a stray quote."""

    def __init__(self, text: str, progress: Progress = silent) -> None:
        check_shape(text.count("\n") - 1)
        self._text, self._progress = text, progress
        heads = {mark: _head(text[:HEAD_CHARS], mark) for mark in SEPARATORS}
        self._separator = max(heads, key=lambda mark: _regularity(heads[mark]))
        self.head = heads[self._separator]
        self.kind = f"text separated by {SEPARATORS[self._separator]}"
        if not self.head:
            raise InputError("the file is empty.")
        check_shape(0, max(len(row.cells) for row in self.head))

    def blocks(self, columns: Mapping[str, int], width: int) -> Iterator[pl.DataFrame]:
        is_quoted = '"' in self._text
        mark = UNIT if is_quoted else self._separator
        content = rf"[^\s\x{ord(mark):02x}]"
        cells = pl.col("cells").struct
        total = self._text.count("\n") + 1
        for block in self._parsed_lines() if is_quoted else self._plain_lines():
            yield (
                block.filter(pl.col("text").str.contains(content))
                .with_columns(cells=pl.col("text").str.splitn(mark, width + 1))
                .select(
                    pl.col("line").cast(pl.Int64),
                    overflows=cells[width].str.contains(content).fill_null(False),
                    **{name: cells[index] for name, index in columns.items()},
                )
            )
            self._progress("Reading", block["line"][-1], total)

    def _plain_lines(self) -> Iterator[pl.DataFrame]:
        line = 1
        for piece in _pieces(self._text):
            block = pl.DataFrame({"text": piece.removesuffix("\n").split("\n")})
            yield block.with_row_index("line", line)
            line += block.height

    def _parsed_lines(self) -> Iterator[pl.DataFrame]:
        rows = ((line, UNIT.join(cells)) for line, cells in _parse(self._text, self._separator))
        while block := list(islice(rows, BLOCK_ROWS)):
            yield pl.DataFrame(dict(zip(("line", "text"), zip(*block, strict=True), strict=True)))


def _pieces(text: str) -> Iterator[str]:
    """Runs of whole lines."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + BLOCK_BYTES) + 1 or len(text)
        yield text[start:end]
        start = end


def _parse(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record and its first line. A quote that is never closed is an ordinary character."""
    source = (line for piece in _pieces(text) for line in io.StringIO(piece))
    taken: list[str] = []  # the lines of the record being read
    returned: list[str] = []  # lines to read again, the next one last

    def next_line() -> str | None:
        line = returned.pop() if returned else next(source, None)
        if line is not None:
            taken.append(line)
        return line

    cell = rf' *"(?:[^"]|"")*+" *|[^{separator}\n]*+'
    well_formed = re.compile(rf"(?:{cell})(?:[{separator}](?:{cell}))*\n?")
    number = 1
    while True:
        reader = csv.reader(iter(next_line, None), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if len(taken) > 1 and not well_formed.fullmatch("".join(taken)):
                    break
                yield number, cells
                number += len(taken)
                taken.clear()
            else:
                return
        except csv.Error:
            pass  # the open quote ran past the longest cell allowed
        yield number, taken[0].removesuffix("\n").split(separator)
        number += 1
        returned.extend(reversed(taken[1:]))
        taken.clear()


def _head(text: str, separator: str) -> list[Row]:
    rows = (Row(line, [cell.strip() for cell in cells]) for line, cells in _parse(text, separator))
    return list(islice((row for row in rows if any(row.cells)), HEAD_ROWS))


def _regularity(head: list[Row]) -> int:
    """How many rows share the commonest number of cells."""
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    return max(widths.values(), default=0)
