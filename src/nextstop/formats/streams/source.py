"""A file's bytes and text, within the size limits."""

import gzip
import io
import re
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path, PurePath
from typing import IO, Any, TextIO

import chardet

from nextstop.core.errors import InputError
from nextstop.core.progress import Progress, silent
from nextstop.formats.options import ENCODING_OPTION

MAX_BYTES = 4 * 2**30  # of a table or an OpenStreetMap extract
MAX_STREAM_BYTES = 64 * 2**30
HEAD_BYTES = 2**19
MAX_ROWS = 20_000_000
MAX_COLUMNS = 1000
# Real files shrink 3 to 50 times. Small files may do better, as they cannot do harm.
MAX_EXPANSION = 200
HARMLESS_BYTES = 64 * 2**20
ZIP = b"PK\x03\x04"
ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)
BOM = "\ufeff"  # files that were joined, or saved twice, have more than one
# Unicode, and what Excel writes; chardet knows the Chinese ones by their supersets.
ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "latin-1"),
    *("cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1258", "cp874"),
    *("cp932", "cp949", "gb18030", "big5hkscs"),
]
# A few Western accents fit these as well, as `benchmarks.accuracy.text_encodings` shows.
LOOKALIKES, ENOUGH_ACCENTS = ["cp1250", "cp1257"], 5
ENCODING_ADVICE = f"Save the file as UTF-8, or set {ENCODING_OPTION}."


class Allowance:
    """How much one file on disk may unpack to, with all the archives inside it."""

    def __init__(self, packed_size: int) -> None:
        self._packed_size, self._unpacked = packed_size, 0

    def take(self, size: int) -> None:
        self._unpacked += size
        self.check(self._unpacked)

    def check(self, size: int) -> None:
        check_size(size, MAX_STREAM_BYTES)
        if size > max(HARMLESS_BYTES, MAX_EXPANSION * self._packed_size):
            raise InputError(
                f"it unpacks to more than {MAX_EXPANSION} times its size, which no real data does."
            )


class Source:
    """A file's content, unpacked if it is gzipped. Each way of reading it starts from the top."""

    def __init__(
        self,
        file: IO[bytes],
        path: PurePath,
        size: int,
        allowance: Allowance,
        progress: Progress,
        given_encoding: str | None = None,
    ) -> None:
        self.given_encoding = given_encoding
        self.path, self.allowance, self.progress = path, allowance, progress
        self.depth = 0  # how many folders or archives it was found in
        self._file, self._size = file, size
        self._furthest = 0
        with clear_errors():
            self._stream: Any = file
            if file.read(2) == b"\x1f\x8b":
                self._stream = gzip.GzipFile(fileobj=file)
            file.seek(0)
            self.head: bytes = self._stream.read(HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        encoding = self.given_encoding or _encoding_of(self.head)
        return self.head.decode(encoding, "replace").lstrip(BOM)

    def start(self) -> str:
        """The first characters, to tell the format by."""
        return self.head_text.lstrip()

    def text(self, errors: str = "replace") -> TextIO:
        """The content with its line ends made `\\n`. `replace` is for text that is not stored."""
        # ASCII is the same in UTF-8 and the code pages, so only a block with other bytes can tell.
        telling = (block for block in self.blocks() if not block.isascii())
        encoding = self.given_encoding or _encoding_of(next(telling, self.head))
        return io.TextIOWrapper(self.binary(), encoding, errors)

    def binary(self) -> io.BufferedReader:
        return io.BufferedReader(_Unpacked(self._from_the_top(self.progress)), 2**16)

    def blocks(self) -> Iterator[bytes]:
        """The content in pieces, for a quick look that reports no progress."""
        read = self._from_the_top(silent)
        while block := read(HEAD_BYTES):
            yield block

    @contextmanager
    def as_file(self, limit: int | None = None) -> Iterator[IO[bytes]]:
        """The content as a file on disk, for formats whose index is at their end."""
        if isinstance(self._stream, io.BufferedReader | io.BufferedRandom):
            check_size(self._size, limit)
            self._file.seek(0)
            yield self._file
            return
        with temporary_file() as copy:
            with writing_temporary():
                for block in self.blocks():
                    copy.write(block)
                    check_size(copy.tell(), limit)
                copy.seek(0)
            yield copy

    def _from_the_top(self, progress: Progress) -> Callable[[int], bytes]:
        done = 0
        with clear_errors():
            self._stream.seek(0)

        def read(size: int) -> bytes:
            nonlocal done
            with clear_errors():
                block: bytes = self._stream.read(size)
            before, done = done, done + len(block)
            self.allowance.take(max(0, done - self._furthest))
            self._furthest = max(done, self._furthest)
            if before // 2**20 != done // 2**20:
                progress("Reading", self._file.tell(), self._size)
            return block

        return read


class _Unpacked(io.RawIOBase):
    def __init__(self, read: Callable[[int], bytes]) -> None:
        self._read = read

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        block = self._read(len(buffer))
        buffer[: len(block)] = block
        return len(block)


def _encoding_of(block: bytes) -> str:
    # chardet scores only 16 KiB, so long runs of ASCII lose their middle. Spaces become tabs, as
    # the end of "Caffè " is a common Russian word in cp1251.
    sample = re.sub(rb"([\x01-\x7f]{80})[\x01-\x7f]+([\x01-\x7f]{20})", rb"\1\2", block)
    accents = sum(x.isalpha() and not x.isascii() for x in set(sample.decode("cp1250", "ignore")))
    found = chardet.detect(
        sample.replace(b" ", b"\t"),
        max_bytes=HEAD_BYTES,
        include_encodings=ENCODINGS + LOOKALIKES * (accents >= ENOUGH_ACCENTS),
        compat_names=False,
    )
    return found["encoding"] or "utf-8"  # none for binary data, which the readers refuse


@contextmanager
def open_source(
    path: Path, progress: Progress = silent, encoding: str | None = None
) -> Iterator[Source]:
    with ExitStack() as stack:
        with clear_errors():
            file: IO[bytes] = stack.enter_context(path.open("rb"))
        if not file.seekable():  # a pipe can be read only once
            pipe, file = file, stack.enter_context(temporary_file())
            with writing_temporary():
                shutil.copyfileobj(pipe, file)
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        yield Source(file, path.absolute(), size, Allowance(size), progress, encoding)


def temporary_file() -> IO[bytes]:
    """It has no name, so no one else can open it, and nothing is left if the process is killed."""
    with writing_temporary():
        return tempfile.TemporaryFile()


@contextmanager
def writing_temporary() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"it needs room in the folder for temporary files ({error.strerror}). "
            "Make room there, or name another folder in TMPDIR."
        ) from None


@contextmanager
def clear_errors() -> Iterator[None]:
    """Turns what can go wrong in opening and unpacking into an `InputError`."""
    try:
        yield
    except FileNotFoundError:
        raise InputError("there is no such file.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile):
        raise InputError(
            "the zip or gzip data is cut short or damaged. Copy the file again."
        ) from None
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror or 'damaged data'}).") from None


def check_size(size: int, limit: int | None = None) -> None:
    if size > (limit := limit or MAX_BYTES):
        raise InputError(f"it holds more than {limit // 2**30} GiB, the limit. Split it.")


def check_shape(rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has more than {MAX_ROWS:,} rows, the limit. Split it.")
    if columns > MAX_COLUMNS:
        raise InputError(f"it has more than {MAX_COLUMNS:,} columns, the limit.")
