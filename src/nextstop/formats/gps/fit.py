"""FIT, as sports watches and bike computers record it: the positions in `record` messages."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from typing import IO, Any

from nextstop.core.errors import InputError
from nextstop.core.records.trips import Way
from nextstop.formats.batch import Batch
from nextstop.formats.collector import Collector
from nextstop.formats.gps.activities import way_named
from nextstop.formats.gps.devices import device_name
from nextstop.formats.gps.fix import moving
from nextstop.formats.gps.tcx import COURSE
from nextstop.formats.streams.source import Source
from nextstop.formats.streams.value_spool import ValueSpool
from nextstop.formats.values import as_text

VIRTUAL = "the point is part of a virtual ride or run"
SYSTEM_TIME = "the time counts from when the device was switched on"
CUT_SHORT = "A FIT file is cut short or damaged. Its points up to there were read."
BAD_CHECKSUM = "A FIT file's checksum is wrong, so some of its points may be too."
_EPOCH_S = 631_065_600  # 1989-12-31
_FIRST_DATE = 0x1000_0000  # smaller timestamps are system time
_DEGREES_PER_SEMICIRCLE = 180 / 2**31
_MESSAGES = {"record", "file_id", "device_info", "sport", "session", "timestamp_correlation"}
_SIZE = slice(4, 8)  # of the data, in the header


def is_fit(source: Source) -> bool:
    head = source.head
    return head[8:12] == b".FIT" and 12 <= head[0] < 32  # the header's size, so this is no text


def read_fit(source: Source, collector: Collector) -> Iterator[Batch]:
    collector.note("Read as FIT.")
    recording = _Recording()
    for name, fields in _messages(source, collector):
        if name == "end":  # another file may be chained to this one
            yield from recording.add_to(collector)
            recording = _Recording()
        else:
            recording.read(name, fields)
    yield from recording.add_to(collector)


class _Recording:
    """One file's points, which wait because its last messages may say what they are."""

    def __init__(self) -> None:
        self._points = ValueSpool()
        self._file: dict[str, Any] = {}
        self._product = ""
        self._is_virtual = False
        self._sports: dict[int, Way | None] = {}  # by start, since a triathlon has several
        self._switched_on: int | None = None

    def read(self, name: str, fields: dict[str, Any]) -> None:
        if name == "record":
            keys = "timestamp", "position_lat", "position_long", "gps_accuracy"
            self._points.append([_whole(fields.get(key)) for key in keys])
        elif name == "file_id":
            self._file = self._file or fields
        elif name == "device_info":
            if fields.get("device_index") == "creator":  # the others are sensors
                self._product = self._product or _product(fields)
        elif name == "timestamp_correlation":
            utc, system = _whole(fields.get("timestamp")), _whole(fields.get("system_timestamp"))
            if utc is not None and system is not None and utc >= _FIRST_DATE:
                self._switched_on = utc - system
        else:
            self._is_virtual |= fields.get("sub_sport") == "virtual_activity"
            start = _whole(fields.get("start_time")) or 0
            self._sports[start] = way_named(fields.get("sport"))

    def add_to(self, collector: Collector) -> Iterator[Batch]:
        maker = self._file.get("manufacturer")
        is_course = self._file.get("type") in ("course", "segment")
        if self._points and (is_course or self._is_virtual or maker == "zwift"):
            collector.skip(COURSE if is_course else VIRTUAL, None, len(self._points))
            return
        product = _product(self._file) or self._product
        if isinstance(maker, str) and maker.partition("_")[0] not in product.lower():
            product = f"{maker} {product}"
        device = device_name(product, collector)
        starts = sorted(self._sports)
        for time, *semicircles, accuracy in self._points:
            sport = starts and self._sports[starts[max(bisect_right(starts, time or 0) - 1, 0)]]
            if time is not None and time < _FIRST_DATE:
                if self._switched_on is None:
                    collector.skip(SYSTEM_TIME, None)
                    continue
                time += self._switched_on
            lat, lon = (x and x * _DEGREES_PER_SEMICIRCLE for x in semicircles)
            fix = collector.read_fix(time and time + _EPOCH_S, lat, lon, accuracy, device)
            if isinstance(fix, str):
                collector.skip(fix, None)  # with no line, nor advice on how to write times
            else:
                collector.add_fix(moving(fix, sport or None), 0)
            yield from collector.full()


def _whole(value: object) -> int | None:
    """A file declares its own types, so a field may hold anything."""
    return value if isinstance(value, int) else None


def _product(fields: dict[str, Any]) -> str:
    """The model's name. A bare number says nothing to the owner."""
    names = (fields.get(x) for x in ("product_name", "garmin_product"))
    return next((as_text(x) or "" for x in names if isinstance(x, str)), "")


def _messages(source: Source, collector: Collector) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and valid fields of each message that matters, and "end" after each file."""
    import fitdecode  # its tables take a while to load

    # A device fills in the size when it closes the file, which a flat battery prevents.
    is_unclosed = source.head[_SIZE] == bytes(4)
    frames = fitdecode.FitReader(
        _Endless(source.binary()) if is_unclosed else source.binary(),
        processor=None,
        check_crc=fitdecode.CrcCheck.READONLY,
        error_handling=fitdecode.ErrorHandling.IGNORE,
    )
    try:
        for frame in frames:
            if frame.frame_type == fitdecode.FIT_FRAME_CRC:
                if not frame.matched:
                    collector.note(BAD_CHECKSUM)
                yield "end", {}
            elif frame.frame_type == fitdecode.FIT_FRAME_DATA and frame.name in _MESSAGES:
                # An app's own field may have any name, that of a standard field too.
                standard = (x for x in frame.fields if not (x.field_def and x.field_def.is_dev))
                yield frame.name, {x.name: x.value for x in standard if x.value is not None}
    except InputError:
        raise
    except Exception:  # on damaged data the library fails in many ways, assertions among them
        collector.note(CUT_SHORT)


class _Endless:
    """A FIT file whose header claims the largest size, so that it is read to its last byte."""

    def __init__(self, file: IO[bytes]) -> None:
        header = bytearray(file.read(_SIZE.stop))
        header[_SIZE] = b"\xff" * 4
        self._header, self._file = io.BytesIO(header), file

    def read(self, size: int) -> bytes:
        return self._header.read(size) or self._file.read(size)
