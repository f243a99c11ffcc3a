"""Folders and zip archives: a Google Takeout, GeoLife, or a pile of tracks."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps.geolife import is_plt, read_geolife, user_of
from nextstop.formats.gps.google import is_timeline
from nextstop.formats.gps.gpx import read_gpx
from nextstop.formats.gps.recorder import read_rec
from nextstop.formats.json_layouts import read_json
from nextstop.formats.source import (
    MAX_STREAM_BYTES,
    ZIP,
    Source,
    check_size,
    clear_errors,
    open_source,
)

_READERS = {".json": read_json, ".gpx": read_gpx, ".rec": read_rec}
_ZIP_FAULTS = (zipfile.BadZipFile, RuntimeError, ValueError)


class _Member(NamedTuple):
    name: PurePath  # within the folder or archive
    size: int
    open: Callable[[Progress], AbstractContextManager[Source]]

    @property
    def suffix(self) -> str:
        return PurePath(self.name.name.lower().removesuffix(".gz")).suffix


def is_bundle(path: Path) -> bool:
    with clear_errors():
        if not path.is_file():
            return path.is_dir()
        with path.open("rb") as file:
            if file.read(len(ZIP)) != ZIP:
                return False
    with _open_archive(path) as archive:
        return "xl/workbook.xml" not in archive.namelist()


def read_bundle(path: Path, collector: Collector, progress: Progress) -> Iterator[Batch]:
    """Reads the members of one kind: a Takeout's GPX files may be anyone's."""
    collector.has_lines = False
    current = None

    def opened(members: list[_Member], progress: Progress) -> Iterator[tuple[_Member, Source]]:
        nonlocal current
        done, total = 0, sum(member.size for member in members)
        for member in members:
            current = member.name
            with member.open(partial(_advance, progress, done, total)) as source:
                yield member, source
            done += member.size
            progress("Reading", done, total)
        current = None

    with ExitStack() as stack:
        found = (
            _in_folder(path)
            if path.is_dir()
            else _in_archive(stack.enter_context(_open_archive(path)))
        )
        members = sorted((x for x in found if x.name.name[:1] != "."), key=lambda x: x.name)
        try:
            documents = opened([x for x in members if x.suffix == ".json"], silent)
            chosen = [member for member, source in documents if is_timeline(source.start())]
            chosen = chosen or [x for x in members if x.suffix == ".plt"]
            chosen = chosen or [x for x in members if x.suffix in (".gpx", ".rec")]
            if not chosen:
                raise InputError(
                    "this folder or zip archive holds no Google Timeline, GeoLife, GPX or .rec "
                    "file. For other formats, unpack it and name the files."
                )
            check_size(sum(x.size for x in chosen), _packed_size(path), MAX_STREAM_BYTES)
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


def _packed_size(path: Path) -> int:
    return 0 if path.is_dir() else path.stat().st_size


def _with_users(
    root: Path, files: Iterator[tuple[_Member, Source]]
) -> Iterator[tuple[str | None, Source]]:
    base = root.resolve() if root.is_dir() else PurePath()
    for member, source in files:
        if not is_plt(source.start()):
            raise InputError("it lacks GeoLife's header.")
        path = base / member.name
        yield user_of(path) or path.parent.name or None, source


def _in_folder(root: Path) -> list[_Member]:
    paths = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    with clear_errors():
        return [
            _Member(path.relative_to(root), path.stat().st_size, partial(open_source, path))
            for path in paths
            if path.is_file()
        ]


def _open_archive(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (*_ZIP_FAULTS, OSError):
        raise InputError("the zip archive or workbook is cut short or damaged.") from None


def _in_archive(archive: zipfile.ZipFile) -> list[_Member]:
    @contextmanager
    def open_member(entry: zipfile.ZipInfo, progress: Progress) -> Iterator[Source]:
        # zipfile unpacks the other methods without a bound on each step.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it is packed by an unusual method. Unpack the archive first.")
        try:
            file = archive.open(entry)
        except (*_ZIP_FAULTS, OSError):
            raise InputError("it is damaged or has a password. Unpack the archive first.") from None
        with file:
            yield Source(file, entry.file_size, entry.compress_size, progress)

    return [
        _Member(PurePath(x.filename.replace("\\", "/")), x.file_size, partial(open_member, x))
        for x in archive.infolist()
        if not x.filename.endswith("/")
    ]
