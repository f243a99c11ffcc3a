"""A snapshot's file: two pieces of JSON, and then raw arrays, which are mapped and not read.

The summary says what the file was made from. The outline is the state, with each array replaced by
its type, shape and position.
"""

import json
import math
import mmap
import struct
import sys
import zlib
from typing import Any, BinaryIO

import numpy as np
from pydantic import BaseModel

from nextstop.core.indexes.arrays import State

MAGIC = b"nextstop snapshot\n"
ALIGNMENT = 64
# Then the checksum of all that follows, and the lengths of the summary and the outline.
_PREAMBLE = struct.Struct(f"<{len(MAGIC)}sIHQ")


class Summary(BaseModel):
    id: str
    code: str  # a digest of whatever its contents depend on, besides the data
    language: str | None
    revision: int
    last_visit: int
    rows: int  # visits and places
    has_holds: bool  # whose end changes the crowd, with no change to the data
    made_s: int


def size_of(state: State) -> int:
    """The bytes of its arrays."""
    return sum(
        size_of(x) if isinstance(x, dict) else getattr(x, "nbytes", 0) for x in state.values()
    )


def write(file: BinaryIO, summary: Summary, state: State) -> None:
    chunks: list[Any] = []
    end = 0

    def set_aside(array: np.ndarray) -> State:
        nonlocal end
        start, raw = _aligned(end), np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        chunks.extend([bytes(start - end), raw])
        end = start + len(raw)
        return {"array": (array.dtype.str, array.shape, start)}

    texts = summary.model_dump_json().encode(), json.dumps(state, default=set_aside).encode()
    head = _PREAMBLE.size + sum(map(len, texts))
    chunks[:0], checksum = [*texts, bytes(_aligned(head) - head)], 0
    for chunk in chunks:
        checksum = zlib.crc32(chunk, checksum)
    file.writelines([_PREAMBLE.pack(MAGIC, checksum, *map(len, texts)), *chunks])


def read_summary(file: BinaryIO) -> Summary:
    """Quick, since it checks nothing beyond. Raises `ValueError` if that much is damaged."""
    return Summary.model_validate_json(file.read(_preamble(file)[1]))


def read_state(file: BinaryIO) -> State:
    """Raises `ValueError` if the file is damaged. Records need a `view` as their type.

    The arrays can be written to. The process then gets its own copy of that page alone.
    """
    checksum, summary_size, outline_size = _preamble(file)
    if sys.platform == "win32":  # where a mapped file could be neither replaced nor erased
        file.seek(0)
        data = memoryview(bytearray(file.read()))
    else:
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    head = _PREAMBLE.size + summary_size + outline_size
    if zlib.crc32(data[_PREAMBLE.size :]) != checksum:
        raise ValueError("The checksum is wrong.")

    def with_array(entry: State) -> Any:
        if "array" not in entry:
            return entry
        kind, shape, start = entry["array"]
        return np.frombuffer(data, kind, math.prod(shape), _aligned(head) + start).reshape(shape)

    return dict(json.loads(bytes(data[head - outline_size : head]), object_hook=with_array))


def _preamble(file: BinaryIO) -> tuple[int, ...]:
    file.seek(0)
    raw = file.read(_PREAMBLE.size)
    if len(raw) < _PREAMBLE.size or not raw.startswith(MAGIC):
        raise ValueError("It is not a snapshot.")
    return _PREAMBLE.unpack(raw)[1:]


def _aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT
