"""The way in: one table of readers, of which a file's content picks one.

A new format is one file and one row of `READERS`.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats import folders, json_records
from nextstop.formats.batch import Batch, KnownPlaces
from nextstop.formats.catalogues import geoparquet, overpass, pbf
from nextstop.formats.collector import Collector
from nextstop.formats.file_reader import FileReader
from nextstop.formats.gps import (
    fit,
    geojson,
    geolife,
    google,
    gpx,
    kml,
    recorder,
    swarm,
    tcx,
    trackers,
)
from nextstop.formats.json_records import JsonReader
from nextstop.formats.options import ImportOptions
from nextstop.formats.saved import favourites, google_maps
from nextstop.formats.streams import archives, xml_stream
from nextstop.formats.streams.source import Source, clear_errors, open_source
from nextstop.formats.tables import data_frames, delimited, parquet, reader, xlsx

NO_HISTORY = "not a history of locations"


def _tables(recognises: Callable[[Source], bool], opener: reader.Opener) -> FileReader:
    return FileReader(
        recognises, partial(reader.read_file, opener), partial(reader.lists_places, opener)
    )


def _refused(signature: bytes, advice: str) -> FileReader:
    """A format that people bring and nextstop does not read, with what to do instead."""

    def refuse(source: Source, collector: Collector) -> Iterator[Batch]:
        raise InputError(f"this is {advice}.")

    return FileReader(lambda source: bool(re.match(signature, source.head, re.DOTALL)), refuse)


def _refuse_xml(source: Source, collector: Collector) -> Iterator[Batch]:
    raise InputError("this is XML but not GPX, KML or TCX. Convert it to one or, if OSM, to PBF.")


def _read_json(source: Source, collector: Collector) -> Iterator[Batch]:
    return json_records.read_json(source, collector, _json_readers())


def _json_lists_places(source: Source, options: ImportOptions) -> bool:
    return json_records.lists_places(source, _json_readers())


def _read_zip(source: Source, collector: Collector) -> Iterator[Batch]:
    with archives.members_of_zip(source) as members:
        yield from folders.read_members(
            source.path, members, collector, reader_of, source.progress, source.allowance.check
        )


def _zip_lists_places(source: Source, options: ImportOptions) -> bool:
    with archives.members_of_zip(source) as members:
        return folders.lists_places(source.path, members, options, reader_of)


# The first that recognises a file reads it. In JSON, each record goes to the first `JsonReader`
# that recognises it.
READERS: list[FileReader | JsonReader] = [
    # A tar archive has no index, so searching a Takeout would unpack all of it several times.
    _refused(
        rb".{257}ustar[\0 ]", "a tar archive. Unpack it, and import the folder or a zip of it"
    ),
    _refused(
        rb"BZh[1-9]1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd",
        "packed by a method other than zip or gzip. Unpack it first",
    ),
    # The library reads .xls, but a damaged one makes it hang or end the process.
    _refused(
        rb"\xd0\xcf\x11\xe0", "an .xls or password-protected workbook. Save it as xlsx or CSV"
    ),
    _refused(rb"PK.{28}mimetype", "an OpenDocument file. Save it as xlsx or CSV"),
    _refused(rb"SQLite format 3\0", "an SQLite database. Export its table as CSV"),
    _refused(
        rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|\0...ftyp(hei|mif|avi)",
        f"a picture, {NO_HISTORY}",
    ),
    _refused(
        rb"\0...ftyp|\x1a\x45\xdf\xa3|RIFF....(AVI |WAVE)|ID3[\2-\4]|OggS\0",
        f"a video or a sound recording, {NO_HISTORY}",
    ),
    _refused(rb"%PDF-", f"a PDF document, {NO_HISTORY}"),
    _refused(rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype )?html", f"a web page, {NO_HISTORY}"),
    FileReader(fit.is_fit, fit.read_fit),
    _tables(xlsx.is_xlsx, xlsx.open_xlsx),
    _refused(rb"PK.{28}(\[Content_Types\]\.xml|_rels/)", f"an Office document, {NO_HISTORY}"),
    FileReader(geoparquet.is_geoparquet, geoparquet.read_geoparquet, lambda source, options: True),
    _tables(parquet.is_parquet, parquet.open_parquet),
    FileReader(archives.is_zip, _read_zip, _zip_lists_places),
    FileReader(pbf.is_pbf, pbf.read_pbf, lambda source, options: True),
    FileReader(json_records.is_json, _read_json, _json_lists_places),
    JsonReader("Google Timeline", google.LISTS, google.is_record, google.Timeline),
    JsonReader(
        "Google Timeline Edits", google.EDIT_LISTS, google.is_timeline_edit, google.TimelineEdits
    ),
    JsonReader("Swarm", swarm.LISTS, swarm.is_checkin, swarm.Checkins),
    JsonReader("OwnTracks", ("data",), trackers.is_owntracks, trackers.OwnTracks),
    JsonReader("Overland", ("locations",), trackers.is_overland, trackers.Overland),
    JsonReader(
        "Google's saved places or reviews",
        ("features",),
        google_maps.is_saved,
        google_maps.SavedFeatures,
    ),
    JsonReader("GeoJSON", ("features",), geojson.is_feature, geojson.Features, geojson.is_place),
    JsonReader("Overpass", overpass.KEYS, overpass.is_element, overpass.Elements, lambda _: True),
    FileReader(gpx.is_gpx, favourites.or_else(gpx.read_gpx)),
    FileReader(kml.is_kml, favourites.or_else(kml.read_kml)),
    FileReader(tcx.is_tcx, tcx.read_tcx),
    FileReader(xml_stream.is_xml, _refuse_xml),
    FileReader(lambda source: recorder.is_rec(source.start()), recorder.read_rec),
    FileReader(geolife.is_plt, geolife.read_plt),
    _tables(lambda source: True, delimited.open_delimited),
]


def reader_of(source: Source) -> FileReader:
    return next(x for x in READERS if isinstance(x, FileReader) and x.recognises(source))


def _json_readers() -> list[JsonReader]:
    return [x for x in READERS if isinstance(x, JsonReader)]


def read_file(
    path: Path, options: ImportOptions, known_places: KnownPlaces, progress: Progress = silent
) -> Iterator[Batch]:
    """The batches in a file, folder or zip archive.

    Store each before asking for the next. That bounds memory, and later visits may name its places.
    """

    def report(task: str, done: float, total: float | None) -> None:
        progress(f"{task} {path.name}", done, total)

    def read(collector: Collector) -> Iterator[Batch]:
        with clear_errors():
            is_folder = path.is_dir()
        if is_folder:
            members = archives.members_of_folder(path, options.encoding)
            yield from folders.read_members(path.resolve(), members, collector, reader_of, report)
        else:
            with open_source(path, report, options.encoding) as source:
                yield from reader_of(source).read(source, collector)

    report("Reading", 0, None)
    yield from _finished(str(path), read, Collector(options, known_places))
    report("Reading", 1, 1)


def read_frame(frame: object, options: ImportOptions, known_places: KnownPlaces) -> Iterator[Batch]:
    """The batches in a Polars or pandas frame, by the rules for any table."""
    table = data_frames.table_of(frame)
    read = partial(reader.read_tables, [table])
    return _finished(data_frames.NAME, read, Collector(options, known_places))


def _finished(
    name: str, read: Callable[[Collector], Iterator[Batch]], collector: Collector
) -> Iterator[Batch]:
    kept = ""
    try:
        for batch in read(collector):
            yield batch
            kept = " The rows read earlier were kept, and importing again is safe."
        yield collector.finish()
    except InputError as error:
        raise InputError(f"{name}: {error}{kept}") from None


def catalogues_first(paths: Sequence[Path], options: ImportOptions) -> list[Path]:
    """The paths with places files moved to the front, so that visits can refer to them."""

    def lists_places(path: Path) -> bool:
        try:
            if path.is_dir():
                members = archives.members_of_folder(path, options.encoding)
                return folders.lists_places(path.resolve(), members, options, reader_of)
            if not path.is_file():
                return False  # a pipe can be read only once
            with open_source(path, encoding=options.encoding) as source:
                return reader_of(source).lists_places(source, options)
        except (InputError, OSError):
            return False  # `read_file` will say what is wrong

    return sorted(paths, key=lambda x: not lists_places(x)) if len(paths) > 1 else list(paths)
