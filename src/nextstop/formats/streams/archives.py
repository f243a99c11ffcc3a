"""The files inside a folder or zip archive."""

import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress
from nextstop.formats.streams.source import (
    MAX_STREAM_BYTES,
    ZIP,
    ZIP_FAULTS,
    Source,
    clear_errors,
    open_source,
)

MAX_DEPTH = 3  # a KMZ in a zip in a folder


class Member(NamedTuple):
    name: PurePath  # within the folder or archive
    size: int
    open: Callable[[Progress], AbstractContextManager[Source]]

    @property
    def suffix(self) -> str:
        return PurePath(self.name.name.lower().removesuffix(".gz")).suffix


def is_zip(source: Source) -> bool:
    return source.head.startswith((ZIP, b"PK\x05\x06"))  # the second is an empty one


@contextmanager
def open_zip(source: Source) -> Iterator[zipfile.ZipFile]:
    with source.as_file(MAX_STREAM_BYTES) as file:
        try:
            archive = zipfile.ZipFile(file)
        except ZIP_FAULTS:
            raise InputError("the zip archive or workbook is cut short or damaged.") from None
        with archive:
            yield archive


def members_of_folder(root: Path, encoding: str | None = None) -> list[Member]:
    @contextmanager
    def open_member(path: Path, progress: Progress) -> Iterator[Source]:
        with open_source(path, progress, encoding) as source:
            source.depth = 1
            yield source

    root = root.resolve()
    paths = (Path(folder, name) for folder, _, names in os.walk(root) for name in names)
    with clear_errors():
        return _visible(
            Member(path.relative_to(root), path.stat().st_size, partial(open_member, path))
            for path in paths
            if path.is_file()
        )


@contextmanager
def members_of_zip(outer: Source) -> Iterator[list[Member]]:
    @contextmanager
    def open_member(entry: zipfile.ZipInfo, progress: Progress) -> Iterator[Source]:
        # zipfile unpacks the other methods without a bound on each step.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("it is packed by an unusual method. Unpack the archive first.")
        try:
            file = archive.open(entry)
        except ZIP_FAULTS:
            raise InputError("it is damaged or has a password. Unpack the archive first.") from None
        with file:
            source = Source(
                file,
                name_of(entry),
                entry.file_size,
                outer.allowance,
                progress,
                outer.given_encoding,
            )
            source.depth = outer.depth + 1
            yield source

    def name_of(entry: zipfile.ZipInfo) -> PurePath:
        return PurePath(entry.filename.replace("\\", "/"))

    if outer.depth >= MAX_DEPTH:
        raise InputError(f"archives lie more than {MAX_DEPTH} deep here. Unpack them first.")
    with open_zip(outer) as archive:
        yield _visible(
            Member(name_of(entry), entry.file_size, partial(open_member, entry))
            for entry in archive.infolist()
            if not entry.filename.endswith(("/", "\\"))
        )


def _visible(members: Iterator[Member]) -> list[Member]:
    """By name, without hidden files and folders."""
    shown = (x for x in members if not any(p[0] == "." and p != ".." for p in x.name.parts))
    return sorted(shown, key=lambda member: member.name)
