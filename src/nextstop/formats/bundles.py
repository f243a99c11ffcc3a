"""Folders and zip archives: a Google Takeout, GeoLife, or a pile of tracks."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path, PurePath

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.archives import Member
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps.geolife import is_plt, read_geolife, user_of
from nextstop.formats.gps.google import is_timeline
from nextstop.formats.gps.gpx import read_gpx
from nextstop.formats.gps.recorder import read_rec
from nextstop.formats.json_layouts import read_json
from nextstop.formats.source import MAX_STREAM_BYTES, Source, check_size

_READERS = {".json": read_json, ".gpx": read_gpx, ".rec": read_rec}
_LONE = {".csv", ".tsv", ".xlsx", ".parquet", ".geojson", ".pbf"}


def lone_table(members: list[Member]) -> Member | None:
    """The table or catalogue in an archive that was made just to pack it."""
    if any(x.suffix in (*_READERS, ".plt") for x in members):
        return None
    tables = [x for x in members if x.suffix in _LONE] or [x for x in members if x.suffix == ".txt"]
    return tables[0] if len(tables) == 1 else None


def read_bundle(
    path: Path, members: list[Member], collector: Collector, progress: Progress
) -> Iterator[Batch]:
    """Reads the members of one kind: a Takeout's GPX files may be anyone's."""
    collector.has_lines = False
    current = None

    def opened(members: list[Member], progress: Progress) -> Iterator[tuple[Member, Source]]:
        nonlocal current
        done, total = 0, sum(member.size for member in members)
        for member in members:
            current = member.name
            with member.open(partial(_advance, progress, done, total)) as source:
                yield member, source
            done += member.size
            progress("Reading", done, total)
        current = None

    try:
        documents = opened([x for x in members if x.suffix == ".json"], silent)
        chosen = [member for member, source in documents if is_timeline(source.start())]
        chosen = chosen or [x for x in members if x.suffix == ".plt"]
        chosen = chosen or [x for x in members if x.suffix in (".gpx", ".rec")]
        if not chosen:
            raise InputError(
                "this folder or zip archive holds no Google Timeline, GeoLife, GPX or .rec "
                "file. For other formats, unpack it and import the files themselves."
            )
        packed_size = 0 if path.is_dir() else path.stat().st_size
        check_size(sum(x.size for x in chosen), packed_size, MAX_STREAM_BYTES)
        if chosen[0].suffix == ".plt":
            yield from read_geolife(_with_users(path, opened(chosen, progress)), collector)
        else:
            for member, source in opened(chosen, progress):
                yield from _READERS[member.suffix](source, collector)
    except InputError as error:
        raise InputError(f"{current}: {error}" if current else str(error)) from None
    if others := len(members) - len(chosen):
        collector.note(
            f"Files read: {len(chosen):,}. Files of other kinds passed over: {others:,}."
        )


def _advance(
    progress: Progress, before: int, total: int, task: str, done: float, _: object
) -> None:
    progress(task, before + done, total)


def _with_users(
    root: Path, files: Iterator[tuple[Member, Source]]
) -> Iterator[tuple[str | None, Source]]:
    base = root.resolve() if root.is_dir() else PurePath()
    for member, source in files:
        if not is_plt(source.start()):
            raise InputError("it lacks GeoLife's header.")
        path = base / member.name
        yield user_of(path) or path.parent.name or None, source
