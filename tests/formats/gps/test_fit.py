import gzip
import random
import struct

import pytest

from nextstop.core.errors import InputError
from nextstop.formats.gps import fit
from nextstop.formats.skip_reasons import NO_POSITION, NO_TIME

NOON_S = 1715947200
NOON = NOON_S - 631065600  # in FIT's count; a multiple of 32
BASE_TYPES = {"e": 0x00, "B": 0x02, "H": 0x84, "i": 0x85, "I": 0x86, "s": 0x07}
QUARTER = 2**29  # 45° in semicircles


def message(number, fields, order="<", offset=None):
    """A definition and its data. Each field is its number, its struct code and its value."""
    values = [struct.pack(order + code.replace("e", "B"), value) for _, code, value in fields]
    definition = struct.pack(order + "BBBHB", 0x41, 0, order == ">", number, len(fields))
    for (field, code, _), value in zip(fields, values, strict=True):
        definition += bytes([field, len(value), BASE_TYPES[code[-1]]])
    return definition + bytes([1 if offset is None else 0xA0 | offset]) + b"".join(values)


def record(time, lat=QUARTER, accuracy=255, **how):
    fields = [(0, "i", lat), (1, "i", -3 * QUARTER), (31, "B", accuracy)]
    return message(20, fields + [(253, "I", time)] * (time is not None), **how)


def checksum(data):
    crc = 0
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0xA001 * (crc & 1)
    return struct.pack("<H", crc)


def recording(*messages, kind=4, maker=1, more=()):
    body = message(0, [(0, "e", kind), (1, "H", maker), (2, "H", 1967), *more]) + b"".join(messages)
    data = struct.pack("<BBHI4sH", 14, 0x20, 2100, len(body), b".FIT", 0) + body
    return data + checksum(data)


def seconds(batch):
    return [x // 1000 - NOON_S for x in batch.fixes["time_ms"]]


def counts(batch):
    return {x.reason: x.rows for x in batch.skipped}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_records(read, pack):
    data = recording(
        record(NOON, accuracy=6),
        record(NOON + 1, lat=-QUARTER // 2, order=">"),
        record(NOON + 2, lat=0x7FFFFFFF),
        record(0xFFFFFFFF),
        record(NOON + 3, lat=0),
    )
    batch = read(pack(data))
    assert batch.fixes.drop("user").rows() == [
        ("garmin fenix2", NOON_S * 1000, 45, -135, 6),
        ("garmin fenix2", NOON_S * 1000 + 1000, -22.5, -135, None),
        ("garmin fenix2", NOON_S * 1000 + 3000, 0, -135, None),
    ]
    assert counts(batch) == {NO_POSITION: 1, NO_TIME: 1}
    assert fit.BAD_CHECKSUM not in batch.notes and fit.CUT_SHORT not in batch.notes


def test_compressed_timestamps_roll_over(read):
    data = recording(record(NOON + 28), record(None, offset=30), record(None, offset=2))
    assert seconds(read(data)) == [28, 30, 34]


def test_chained_files_each_have_their_kind_and_device(read):
    named = recording(record(NOON + 2), maker=32, more=[(8, "12s", b"ELEMNT BOLT")])
    batch = read(recording(record(NOON)) + recording(record(NOON + 1), kind=6) + named)
    assert (seconds(batch), counts(batch)) == ([0, 2], {fit.COURSE: 1})
    assert batch.fixes["device"].to_list() == ["garmin fenix2", "wahoo_fitness ELEMNT BOLT"]


def test_a_virtual_ride_is_not_where_someone_was(refusal):
    assert fit.VIRTUAL in refusal(recording(record(NOON), message(18, [(6, "e", 58)])))
    assert fit.VIRTUAL in refusal(recording(record(NOON), maker=260))


def test_system_time_needs_a_correlation(read):
    batch = read(recording(record(100), record(NOON)))
    assert (seconds(batch), counts(batch)) == ([0], {fit.SYSTEM_TIME: 1})
    correlation = message(162, [(253, "I", NOON), (1, "I", 90)])
    assert seconds(read(recording(record(100), correlation))) == [10]


WHOLE = recording(*(record(NOON + x) for x in range(3)))


@pytest.mark.parametrize(
    ("data", "kept", "note"),
    [
        (WHOLE[:-5], [0, 1], fit.CUT_SHORT),
        (WHOLE[:-2], [0, 1, 2], fit.CUT_SHORT),
        (WHOLE[:4] + bytes(4) + WHOLE[8:-2], [0, 1, 2], fit.CUT_SHORT),
        (WHOLE[:-2] + b"no", [0, 1, 2], fit.BAD_CHECKSUM),
    ],
    ids=["in a record", "no checksum", "no size", "bad checksum"],
)
def test_what_a_flat_battery_leaves(read, data, kept, note):
    batch = read(data)
    assert seconds(batch) == kept and note in batch.notes


def test_a_header_alone_is_refused(refusal):
    assert "cut short" in refusal(WHOLE[:14])


def test_damage_gives_points_and_a_note_or_a_clear_error(read):
    chance = random.Random(1)
    for _ in range(100):
        data = bytearray(WHOLE)
        data[chance.randrange(12, len(data))] ^= chance.randrange(1, 256)
        try:
            said = " ".join(read(bytes(data)).notes)
        except InputError as error:
            said = str(error)
        assert any(x in said for x in (fit.CUT_SHORT, fit.BAD_CHECKSUM, "no row can be used"))


def test_each_session_names_its_sport(read):
    def session(start, sport):
        return message(18, [(2, "I", start), (5, "e", sport)])

    cycling, running, swimming = 2, 1, 5
    points = [record(NOON + 60 * i) for i in range(3)]
    sports = [session(NOON + 60 * i, x) for i, x in enumerate([swimming, cycling, running])]
    legs = read(recording(*points, *sports)).legs
    assert [(x.start_s - NOON_S, x.way) for _, x in legs] == [(60, "bike"), (120, "run")]
