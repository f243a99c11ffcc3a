"""The way in: tells a file's format from its content and hands it to the right reader."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.archives import Member, open_members
from nextstop.formats.batch import Batch, KnownPlaces
from nextstop.formats.bundles import lone_table, read_bundle
from nextstop.formats.catalogues.pbf import is_pbf, read_pbf
from nextstop.formats.collector import Collector
from nextstop.formats.gps.geolife import is_plt, read_geolife, user_of
from nextstop.formats.gps.gpx import is_xml, read_gpx
from nextstop.formats.gps.recorder import is_rec, read_rec
from nextstop.formats.json_layouts import is_json, lists_places, read_json
from nextstop.formats.options import ReadOptions
from nextstop.formats.source import Source, open_source
from nextstop.formats.tables import has_places_table, read_tables
from nextstop.formats.unreadable import refuse_unreadable


def read_file(
    path: Path, options: ReadOptions, known_places: KnownPlaces, progress: Progress = silent
) -> Iterator[Batch]:
    """The batches in a file, folder or zip archive. Store each before asking for the next: it
    bounds memory, and a workbook's visits may name the places on another of its sheets."""

    def report(task: str, done: float, total: float | None) -> None:
        progress(f"{task} {path.name}", done, total)

    kept = ""
    try:
        report("Reading", 0, None)
        for batch in _batches(path, options, known_places, report):
            yield batch
            kept = " The rows read earlier were kept, and importing again is safe."
        report("Reading", 1, 1)
    except InputError as error:
        raise InputError(f"{path}: {error}{kept}") from None


def catalogues_first(paths: Sequence[Path], options: ReadOptions) -> list[Path]:
    """The paths with places files moved to the front, so that visits can refer to them."""
    if len(paths) < 2:
        return list(paths)
    return sorted(paths, key=lambda path: not _is_catalogue(path, options))


@contextmanager
def _open(path: Path, progress: Progress) -> Iterator[Source | list[Member]]:
    """The one file that the path holds, or the members of a bundle."""
    with open_members(path) as members:
        lone = lone_table(members) if members and path.is_file() else None
        if members is not None and lone is None:
            yield members
            return
        with lone.open(progress) if lone else open_source(path, progress) as source:
            refuse_unreadable(source.head)
            yield source


def _batches(
    path: Path, options: ReadOptions, known_places: KnownPlaces, progress: Progress
) -> Iterator[Batch]:
    collector = Collector(options)
    with _open(path, progress) as content:
        if isinstance(content, list):
            yield from read_bundle(path, content, collector, progress)
        elif is_pbf(content.head):
            read_pbf(content.whole(), collector, progress)
        elif is_json(start := content.start()):
            yield from read_json(content, collector)
        elif is_xml(start):
            yield from read_gpx(content, collector)
        elif is_rec(start):
            yield from read_rec(content, collector)
        elif is_plt(start):
            yield from read_geolife([(user_of(path.absolute()), content)], collector)
        else:
            yield from read_tables(content, options, known_places, progress)
            return
    yield collector.finish()


def _is_catalogue(path: Path, options: ReadOptions) -> bool:
    try:
        if not path.is_file():
            return False  # a pipe can be read only once
        with _open(path, silent) as content:
            if isinstance(content, list):
                return False
            if is_json(content.start()):
                return lists_places(content)
            return is_pbf(content.head) or has_places_table(content, options)
    except (InputError, OSError):
        return False  # `read_file` will say what is wrong
