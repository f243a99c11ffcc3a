"""Writing a file that only its owner can read, and that appears whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def new_file(path: Path, replace: bool = False) -> Iterator[BinaryIO]:
    """Raises `OSError`, such as `FileExistsError`. A kill leaves `PATH.*.partial`."""
    if not replace and os.path.lexists(path):  # now, and not after all the work
        raise FileExistsError
    descriptor, name = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)  # mode 0600
    partial = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        if replace:
            partial.replace(path)
        else:
            _name_if_free(partial, path)
        sync_folder(path.parent)
    finally:
        partial.unlink(missing_ok=True)


def is_absent_or_has(path: Path, mark: bytes) -> bool:
    """Whether there is no file, an empty one, or one with `mark` near its start."""
    try:
        with path.open("rb") as file:
            start = file.read(4096)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return not start or mark in start


def _name_if_free(partial: Path, path: Path) -> None:
    try:
        path.hardlink_to(partial)  # unlike renaming, this never replaces a file
    except OSError:
        if os.path.lexists(path):
            raise FileExistsError from None
        partial.rename(path)  # some disks have no hard links


def sync_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some disks cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
