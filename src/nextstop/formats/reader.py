"""The way in: tells a file's format from its content and hands it to the right reader."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.batch import Batch, KnownPlaces
from nextstop.formats.checkins import read_table
from nextstop.formats.delimited import HEAD_CHARS, DelimitedTable
from nextstop.formats.layout import Layout, find_layout
from nextstop.formats.options import ReadOptions
from nextstop.formats.source import decode, read_bytes, whole_lines
from nextstop.formats.table import Table
from nextstop.formats.typed_tables import open_parquet, open_workbook

_PARQUET, _ZIP, _OLD_OFFICE = b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def read_file(
    path: Path, options: ReadOptions, known_places: KnownPlaces, progress: Progress = silent
) -> Iterator[Batch]:
    """A batch for each table in the file, places first. Store each before asking for the next:
    a workbook's visits may name the places on another of its sheets."""

    def report(task: str, done: float, total: float | None) -> None:
        progress(f"{task} {path.name}", done, total)

    try:
        report("Reading", 0, None)
        tables, notes = _recognise(_open_tables(read_bytes(path), report), options)
        for table, layout in sorted(tables, key=lambda pair: not pair[1].is_catalogue):
            batch = read_table(table, layout, options, known_places)
            batch.notes += notes
            notes = []
            yield batch
        report("Reading", 1, 1)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def catalogues_first(paths: Sequence[Path], options: ReadOptions) -> list[Path]:
    """The paths with places files moved to the front, so that visits can refer to them."""
    if len(paths) < 2:
        return list(paths)
    return sorted(paths, key=lambda path: not _is_catalogue(path, options))


def _is_catalogue(path: Path, options: ReadOptions) -> bool:
    if not path.is_file():
        return False  # a pipe can be read only once
    try:
        start = read_bytes(path, HEAD_CHARS)
        data = read_bytes(path) if start.startswith((_PARQUET, _ZIP)) else whole_lines(start)
        tables, _ = _recognise(_open_tables(data, silent), options)
    except InputError:
        return False  # `read_file` will say what is wrong
    return any(layout.is_catalogue for _, layout in tables)


def _open_tables(data: bytes, progress: Progress) -> Sequence[Table]:
    if data.startswith(_PARQUET):
        return [open_parquet(data)]
    if data.startswith(_ZIP):
        return open_workbook(data)
    if data.startswith(_OLD_OFFICE):
        raise InputError("this is an old or password-protected workbook. Save it as xlsx or CSV.")
    return [DelimitedTable(decode(data), progress)]


def _recognise(
    tables: Sequence[Table], options: ReadOptions
) -> tuple[list[tuple[Table, Layout]], list[str]]:
    """The tables that have a layout, and a note on each that has none. Raises if none has."""
    recognised, failures = [], []
    for table in tables:
        try:
            recognised.append((table, find_layout(table.head, options)))
        except InputError as error:
            failures.append((table, error))
    if not recognised:
        raise max(failures, key=lambda failure: len(failure[0].head))[1]
    return recognised, [f"Left out {table.kind}: {error}" for table, error in failures]
