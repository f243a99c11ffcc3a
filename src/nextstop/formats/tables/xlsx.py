"""Excel workbooks. The library loads each sheet whole, so their size is limited."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import fastexcel

from nextstop.core.errors import InputError
from nextstop.formats.streams.archives import is_zip, open_zip
from nextstop.formats.streams.source import ZIP_FAULTS, Source, check_shape
from nextstop.formats.tables.data_frames import FrameTable
from nextstop.formats.tables.grid import HEAD_ROWS, Row, Table

MAX_UNPACKED_BYTES = 300 * 2**20  # a full sheet of check-ins; reading takes four times that
MAX_CELLS = 50_000_000
_FILLED_CELL = re.compile(rb'c [^>]*?r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def is_xlsx(source: Source) -> bool:
    if not is_zip(source):
        return False
    with open_zip(source) as archive:
        return "xl/workbook.xml" in archive.namelist()


@contextmanager
def open_xlsx(source: Source) -> Iterator[Sequence[Table]]:
    """The visible sheets that hold anything, in the workbook's order."""
    try:
        with open_zip(source) as archive:
            _check_size(archive, source)
        book = fastexcel.read_excel(source.binary().read())
        sheets = (
            book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            for name in book.sheet_names
        )
        tables = [_table_of(x) for x in sheets if x.visible == "visible" and x.width]
    except InputError:  # a kind of ValueError, with a better message
        raise
    except (fastexcel.FastExcelError, *ZIP_FAULTS):
        raise InputError("the workbook is cut short, damaged or locked. Save it again.") from None
    if not (filled := [table for table in tables if table.head]):
        raise InputError("the workbook is empty.")
    yield filled


def _table_of(sheet: fastexcel.ExcelSheet) -> FrameTable:
    check_shape(sheet.height, sheet.width)
    frame = sheet.to_polars()
    top = ([(cell or "").strip() for cell in row] for row in frame.head(HEAD_ROWS).rows())
    return FrameTable(
        f"xlsx sheet {sheet.name!r}",
        [Row(line, cells) for line, cells in enumerate(top, 1) if any(cells)],
        frame.height,
        lambda start, count, wanted: frame.slice(start, count)[:, wanted],
    )


def _check_size(archive: zipfile.ZipFile, source: Source) -> None:
    source.allowance.check(size := sum(member.file_size for member in archive.infolist()))
    if size > MAX_UNPACKED_BYTES:
        limit = f"{MAX_UNPACKED_BYTES // 2**20} MiB"
        raise InputError(f"the workbook unpacks to more than {limit}, the limit. Save it as CSV.")
    sheets = (x for x in archive.namelist() if x.lower().startswith("xl/worksheets/"))
    if sum(_cells_spanned(archive.read(name)) for name in sheets) > MAX_CELLS:
        raise InputError(f"the workbook spans more than {MAX_CELLS:,} cells. Save it as CSV.")


def _cells_spanned(sheet: bytes) -> int:
    """The library allocates the whole rectangle, so one far-off cell would end the process.

    See https://github.com/tafia/calamine/issues/693.
    """
    height, columns = 0, set()
    for cell in _FILLED_CELL.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters), default=b"")
    return height * sum((letter - 64) * int(26**i) for i, letter in enumerate(reversed(last)))
