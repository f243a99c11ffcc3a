"""CSV and its relatives."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice

import polars as pl

from nextstop.core.errors import InputError
from nextstop.formats.options import ENCODING_OPTION
from nextstop.formats.streams.source import BOM, ENCODING_ADVICE, Source, check_shape, check_size
from nextstop.formats.tables.grid import BLOCK_ROWS, HEAD_ROWS, Row, Table

# Commas come last and so lose ties: they also turn up inside the others' cells, as decimal marks.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas"}
BLOCK_CHARS = 4 * 2**20
MAX_LINE_CHARS = 32 * 2**20
UNIT = "\0"  # joins parsed cells on their way into Polars; text that has one is refused
NOT_TEXT = f"this is binary data, or text in another encoding. {ENCODING_ADVICE}"
_SPACES = "\u00a0\u2007\u202f"  # no-break ones, which the csv module does not skip before a quote


def open_delimited(source: Source) -> AbstractContextManager[Sequence[Table]]:
    return nullcontext([DelimitedTable(source)])


class DelimitedTable:
    """Polars' own CSV reader is not used: it loses line numbers and stops at a stray quote."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self.notes: list[str] = []
        # Columbus's loggers pad their cells with NULs.
        self._is_padded = source.start().upper().startswith("INDEX,TAG,")
        start = self._checked(io.StringIO(source.head_text, None).read(), 1)
        heads = {mark: _head(start, mark) for mark in SEPARATORS}
        self._separator = max(heads, key=lambda mark: _regularity(heads[mark]))
        self.head = heads[self._separator]
        self.kind = f"text separated by {SEPARATORS[self._separator]}"
        if not self.head:
            raise InputError("the file is empty.")
        check_shape(0, max(len(row.cells) for row in self.head))

    def blocks(self, columns: Mapping[str, int], width: int) -> Iterator[pl.DataFrame]:
        is_quoted = self._look_through()
        mark = UNIT if is_quoted else self._separator
        content = rf"[^\s\x{ord(mark):02x}]"
        cells = pl.col("cells").struct
        for lines in self._parsed_lines() if is_quoted else self._plain_lines():
            check_shape(lines["line"][-1] - 1)
            # A block's cells are all split, wanted or not, so a wide table takes fewer rows.
            for block in lines.iter_slices(BLOCK_ROWS * 20 // max(width, 20) + 1):
                yield (
                    block.filter(pl.col("text").str.contains(content))
                    .with_columns(cells=pl.col("text").str.splitn(mark, width + 1))
                    .select(
                        pl.col("line").cast(pl.Int64),
                        overflows=cells[width].str.contains(content).fill_null(False),
                        **{name: cells[index] for name, index in columns.items()},
                    )
                )

    def _look_through(self) -> bool:
        """Refuse a file past the limits before the slow part. Says whether it has any quote."""
        size, lines, is_quoted = 0, 0, False
        for block in self._source.blocks():
            check_size(size := size + len(block))
            check_shape((lines := lines + block.count(b"\n")) - 1)
            is_quoted |= b'"' in block
        return is_quoted

    def _plain_lines(self) -> Iterator[pl.DataFrame]:
        for line, piece in self._pieces():
            block = pl.DataFrame({"text": piece.removesuffix("\n").split("\n")})
            yield block.with_row_index("line", line)

    def _parsed_lines(self) -> Iterator[pl.DataFrame]:
        lines = (line for _, piece in self._pieces() for line in io.StringIO(piece))
        rows = ((line, UNIT.join(cells)) for line, cells in _parse(lines, self._separator))
        while block := _next_block(rows):
            yield pl.DataFrame(dict(zip(("line", "text"), zip(*block, strict=True), strict=True)))

    def _pieces(self) -> Iterator[tuple[int, str]]:
        """Runs of whole lines, each with the number of its first."""
        line, text = 1, self._source.text("surrogateescape")
        is_unicode = "utf" in text.encoding.lower()
        try:
            while piece := text.read(BLOCK_CHARS) + (rest := text.readline(MAX_LINE_CHARS)):
                if len(rest) == MAX_LINE_CHARS:
                    number = line + piece.count("\n")
                    raise InputError(f"line {number} is over {MAX_LINE_CHARS // 2**20} MiB.")
                piece = self._checked(piece, line)
                if not is_unicode and not self.notes and not piece.isascii():
                    self.notes.append(_encoding_note(piece, line, text.encoding))
                yield line, piece.lstrip(BOM)
                line += piece.count("\n")
        except UnicodeError:
            raise InputError(f"the text is cut short or damaged after line {line}.") from None

    def _checked(self, text: str, first_line: int) -> str:
        text = text.replace("\0", "") if self._is_padded else text
        bad = text.find("\0")
        if bad < 0 and not text.isascii() and (undecoded := re.search("[\udc80-\udcff]", text)):
            bad = undecoded.start()
        if bad >= 0:
            line = first_line + text.count("\n", 0, bad)
            raise InputError(f"line {line} is not readable text: {NOT_TEXT}")
        if any(space in text for space in _SPACES):
            text = re.sub(rf'(?m)(^|[\t;|,])[ {_SPACES}]+"', r'\1 "', text)
        return text


def _next_block(rows: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    block, size = [], 0
    for row in islice(rows, BLOCK_ROWS):
        block.append(row)
        if (size := size + len(row[1])) > BLOCK_CHARS:
            break
    return block


def _encoding_note(text: str, first_line: int, encoding: str) -> str:
    """With only a word or two beyond ASCII, nothing but a person's eye is sure of a code page."""
    at = next(i for i, character in enumerate(text) if not character.isascii())
    line = first_line + text.count("\n", 0, at)
    word = re.split(r"[\t\n,;|]", text[at : at + 20])[0]
    return (
        f"The text is not UTF-8, and was read as {encoding}: line {line} has {word!r}. "
        f"If that is garbled, save the file as CSV UTF-8, or set {ENCODING_OPTION}."
    )


def _parse(lines: Iterable[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each record and its first line. A quote that is never closed is an ordinary character."""
    source = iter(lines)
    taken: list[str] = []  # the lines of the record being read
    returned: list[str] = []  # lines to read again, the next one last

    def next_line() -> str | None:
        line = returned.pop() if returned else next(source, None)
        if line is not None:
            taken.append(line)
        return line

    cell = rf' *"(?:[^"]|"")*+"[ {_SPACES}]*|[^{separator}\n]*+'
    well_formed = re.compile(rf"(?:{cell})(?:[{separator}](?:{cell}))*\n?")
    number = 1
    while True:
        reader = csv.reader(iter(next_line, None), delimiter=separator, skipinitialspace=True)
        try:
            for cells in reader:
                if len(taken) > 1 and not well_formed.fullmatch("".join(taken)):
                    check_shape(0, len(cells))  # or each line could be read on to the file's end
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
    records = _parse(io.StringIO(text), separator)
    rows = (Row(line, [cell.strip() for cell in cells]) for line, cells in records)
    return list(islice((row for row in rows if any(row.cells)), HEAD_ROWS))


def _regularity(head: list[Row]) -> int:
    """How many rows share the commonest number of cells."""
    widths = Counter(len(row.cells) for row in head if len(row.cells) > 1)
    return max(widths.values(), default=0)
