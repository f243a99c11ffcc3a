"""The way in: tells a file's format from its content and hands it to the right reader."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.batch import Batch, KnownPlaces
from nextstop.formats.bundles import is_bundle, read_bundle
from nextstop.formats.catalogues.pbf import is_pbf, read_pbf
from nextstop.formats.collector import Collector
from nextstop.formats.gps.geolife import is_plt, read_geolife, user_of
from nextstop.formats.gps.gpx import is_xml, read_gpx
from nextstop.formats.gps.recorder import is_rec, read_rec
from nextstop.formats.json_layouts import is_json, lists_places, read_json
from nextstop.formats.options import ReadOptions
from nextstop.formats.source import open_source
from nextstop.formats.tables import has_places_table, read_tables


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


def _batches(
    path: Path, options: ReadOptions, known_places: KnownPlaces, progress: Progress
) -> Iterator[Batch]:
    collector = Collector(options)
    if is_bundle(path):
        yield from read_bundle(path, collector, progress)
    else:
        with open_source(path, progress) as source:
            start = source.start()
            if source.head[257:263] in (b"ustar\0", b"ustar "):
                raise InputError("this is a tar archive. Unpack it and import the folder.")
            if is_pbf(source.head):
                read_pbf(source.whole(), collector, progress)
            elif is_json(start):
                yield from read_json(source, collector)
            elif is_xml(start):
                yield from read_gpx(source, collector)
            elif is_rec(start):
                yield from read_rec(source, collector)
            elif is_plt(start):
                yield from read_geolife([(user_of(path.absolute()), source)], collector)
            else:
                yield from read_tables(source, options, known_places, progress)
                return
    yield collector.finish()


def _is_catalogue(path: Path, options: ReadOptions) -> bool:
    try:
        if not path.is_file() or is_bundle(path):
            return False  # a pipe can be read only once
        with open_source(path) as source:
            if is_json(source.start()):
                return lists_places(source)
            return is_pbf(source.head) or has_places_table(source, options)
    except (InputError, OSError):
        return False  # `read_file` will say what is wrong
