"""Finds the layout of each table in a file, and reads it as places, check-ins or fixes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial

from nextstop.core.errors import InputError
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.options import ImportOptions
from nextstop.formats.saved.google_maps import list_layout, read_list
from nextstop.formats.streams.source import Source
from nextstop.formats.tables.checkins import read_catalogue, read_checkins
from nextstop.formats.tables.fixes import read_fixes
from nextstop.formats.tables.friend_pairs import pair_layout, read_pairs
from nextstop.formats.tables.grid import Table
from nextstop.formats.tables.layout import NAMED, TableLayout, find_layout
from nextstop.formats.tables.rows import load_rows
from nextstop.formats.tag_reader import missing_fields, note_unused

Opener = Callable[[Source], AbstractContextManager[Sequence[Table]]]


def read_file(open_tables: Opener, source: Source, collector: Collector) -> Iterator[Batch]:
    with open_tables(source) as tables:
        yield from read_tables(tables, collector)


def lists_places(open_tables: Opener, source: Source, options: ImportOptions) -> bool:
    with open_tables(source) as tables:
        others = [table for table in tables if not pair_layout(table)]
        return any(layout.is_catalogue for _, layout in _recognise(others, options)[0])


def read_tables(tables: Sequence[Table], collector: Collector) -> Iterator[Batch]:
    """Places first. No row of a table is passed on until the whole of it has been judged."""
    pairs = [(table, pair_layout(table)) for table in tables]
    is_mapped = bool(collector.options.columns)
    others = [(x, None if is_mapped else list_layout(x)) for x, found in pairs if not found]
    recognised, notes = _recognise([x for x, saved in others if not saved], collector.options)
    for table, layout in sorted(recognised, key=lambda pair: not pair[1].is_catalogue):
        yield from collector.flush_places()
        yield from collector.include(partial(_read_table, table, layout), with_lines=True)
    for table, found in pairs:
        if found:
            yield from collector.include(partial(read_pairs, table, found), with_lines=True)
    for table, saved in others:
        if saved:
            yield from collector.include(partial(read_list, table, saved), with_lines=True)
    for note in notes:
        collector.note(note)


def _read_table(table: Table, layout: TableLayout, collector: Collector) -> Iterator[Batch]:
    content, read = "events" if "event" in layout.roles else "check-ins", read_checkins
    if layout.is_catalogue:
        content, read = "places", read_catalogue
    elif layout.is_track:
        content, read = "GPS fixes", read_fixes
    collector.note(f"Read as {content} in {table.kind}, with {layout.name}.")
    if problem := missing_fields(layout.headers, collector.options.tags, "column"):
        if layout.is_catalogue:
            raise InputError(problem, "tags")
        collector.note(problem[0].upper() + problem[1:])  # it may have come with a file of places
    for batch in read(load_rows(table, layout), layout, collector):
        yield from collector.put(batch)
    if layout.name == NAMED or layout.is_catalogue:  # nobody chose a published layout's columns
        note_unused(collector, "Columns", layout.unused, layout.is_catalogue)
    for note in table.notes:
        collector.note(note)


def _recognise(
    tables: Sequence[Table], options: ImportOptions
) -> tuple[list[tuple[Table, TableLayout]], list[str]]:
    """The tables that have a layout, and a note on each that has none. Raises if none has."""
    recognised, failures = [], []
    for table in tables:
        try:
            recognised.append((table, find_layout(table.head, options)))
        except InputError as error:
            failures.append((table, error))
    if failures and not recognised:
        raise max(failures, key=lambda failure: len(failure[0].head))[1]
    return recognised, [f"Left out {table.kind}: {error}" for table, error in failures]
