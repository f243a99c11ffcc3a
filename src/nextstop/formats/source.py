"""A file's bytes and text, within the size limits."""

import codecs
import gzip
import io
import zlib
from pathlib import Path

import charset_normalizer

from nextstop.core.errors import InputError

MAX_BYTES = 4 * 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 1000
# Real tables shrink 3 to 30 times. Small files may do better, as they cannot do harm.
MAX_EXPANSION = 200
HARMLESS_BYTES = 64 * 2**20
BLOCK_BYTES = 8 * 2**20
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def read_bytes(path: Path, limit: int | None = None) -> bytes:
    """The content, unpacked if it is gzipped. With a limit, only that much of it."""
    if path.is_dir():
        raise InputError("this is a folder. Name the files in it.")
    try:
        with path.open("rb") as file:
            packed_size = path.stat().st_size
            check_size(packed_size)
            is_gzip = file.peek(2).startswith(b"\x1f\x8b")
            stream = gzip.GzipFile(fileobj=file) if is_gzip else file
            if limit is not None:
                return stream.read(limit)
            content = io.BytesIO()
            while block := stream.read(BLOCK_BYTES):
                content.write(block)
                check_size(content.tell(), packed_size if is_gzip else 0)
            return content.getvalue()
    except FileNotFoundError:
        raise InputError("there is no such file.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError("the gzip data is cut short or damaged. Copy the file again.") from None
    except OSError as error:
        raise InputError(f"it cannot be read ({error.strerror}).") from None


def decode(data: bytes) -> str:
    """Text with its line ends made `\\n`."""
    matches = charset_normalizer.from_bytes(
        data, cp_isolation=ENCODINGS, threshold=10, preemptive_behaviour=False
    )
    # The library scores text by how much it looks like prose, which a table does not.
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError("this is binary data, not a CSV, TSV, Parquet or xlsx table.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def whole_lines(start: bytes) -> bytes:
    """The start of a text file, cut at a line end so that no character is split."""
    end = start.rfind(b"\0\n" if start.startswith(codecs.BOM_UTF16_BE) else b"\n")
    return start[:end] if end > 0 else start


def check_size(size: int, packed_size: int = 0) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it holds more than {MAX_BYTES // 2**30} GiB, the limit. Split it.")
    if packed_size and size > max(HARMLESS_BYTES, MAX_EXPANSION * packed_size):
        raise InputError(
            f"it unpacks to more than {MAX_EXPANSION} times its size, which no real table does."
        )


def check_shape(rows: int, columns: int = 0) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"it has more than {MAX_ROWS:,} rows, the limit. Split it.")
    if columns > MAX_COLUMNS:
        raise InputError(f"it has more than {MAX_COLUMNS:,} columns, the limit.")
