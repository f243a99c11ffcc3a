import contextlib
import copy
import io
import json
import random

import pytest

from nextstop.core.errors import InputError
from nextstop.formats import RawFix, check_fix, decode_overland, decode_owntracks
from nextstop.formats.skip_reasons import NO_TIME, NOT_A_LOCATION
from nextstop.formats.streams import json_stream

NOON = "2024-05-17T14:00:00+02:00"
NOON_S = 1715947200
NOON_MS = NOON_S * 1000
OWNTRACKS = {"_type": "location", "lat": 3, "lon": 1, "tst": NOON_S, "acc": 8, "tid": "an"}


def feature(coordinates=(1, 3), shape="Point", **properties):
    geometry = {"type": shape, "coordinates": list(coordinates)}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features):
    return {"type": "FeatureCollection", "features": list(features)}


OVERLAND = feature(timestamp="2024-05-17T05:00:00-0700", horizontal_accuracy=8, device_id="an")
FIX = RawFix("an", NOON_MS, 3, 1, 8)


def test_single_messages():
    assert decode_owntracks(OWNTRACKS) == decode_overland(OVERLAND) == FIX
    assert decode_owntracks(OWNTRACKS | {"topic": "owntracks/ann/phone"}).device == "phone"
    assert decode_owntracks(OWNTRACKS | {"_type": "waypoint"}) == NOT_A_LOCATION
    assert decode_overland(feature(timestamp=NOON, action="visit")) == NOT_A_LOCATION
    assert check_fix(None, str(NOON_MS), "3", "1", -1) == RawFix("", NOON_MS, 3, 1, None)
    assert check_fix("an", NOON_S, 3, 1) == NO_TIME


@pytest.mark.parametrize(
    ("trigger", "created_at", "later_s"),
    [
        ("p", NOON_S + 900, 900),
        ("u", NOON_S + 900, 900),
        ("p", NOON_S + 300, 300),
        (None, NOON_S + 900, 900),
        (None, NOON_S + 300, 0),  # a fix on a journey that reached the app late
        ("p", NOON_S - 5, 0),
        ("p", "soon", 0),
        ("p", None, 0),
    ],
)
def test_a_ping_is_dated_when_it_was_made(trigger, created_at, later_s):
    fix = decode_owntracks(OWNTRACKS | {"t": trigger, "created_at": created_at})
    assert fix.time_ms == NOON_MS + 1000 * later_s


@pytest.mark.parametrize(
    "content",
    [
        OWNTRACKS,
        [{"_type": "card"}, OWNTRACKS],
        {"count": 1, "data": [OWNTRACKS]},
        f'{{"_type": "lwt"}}\n{json.dumps(OWNTRACKS)}\n',
        f'2024-05-17T12:00:09Z\t*   \t{json.dumps(OWNTRACKS)}\r\n\n2024-05-17T12:00:09Z\t*\t{{"_t',
        {"locations": [OVERLAND, {"type": "Feature", "properties": {}}], "current": OVERLAND},
        feature(Timestamp=NOON_MS, accuracy=8, device="an"),
    ],
)
def test_tracker_files(read, content):
    assert read(content).fixes.rows() == [("me", *FIX[:5])]


def test_lines_with_times(read):
    times = [NOON, NOON_S + 1]
    line = [[1, 3, 99], [1, 4, 99]]
    batch = read(
        collection(
            feature(name="Picnic spot"),
            feature(line, "LineString", name="Walk", time=NOON, coordTimes=times),
            feature([line], "MultiLineString", coordinateProperties={"times": [times]}),
            feature(line, "LineString", coordTimes=times[:1]),
        )
    )
    assert batch.fixes.select("time_ms", "lat").rows() == [(NOON_MS, 3), (NOON_MS + 1000, 4)] * 2
    assert batch.places.is_empty()
    assert [(skip.reason, skip.rows) for skip in batch.skipped] == [(NO_TIME, 3)]


EXPORT = collection(
    feature(kind="area", name="Home", user="007"),
    feature(
        kind="fix", user="007", device="", time="2024-05-17T14:00:00.123+02:00", accuracy_m=None
    ),
    feature(kind="visit", user="007", place=" 01", name="Den", private=True, time=NOON, end=NOON),
    feature(
        kind="visit", user="007", place="NA", category="Bar", private=False, time=NOON, end=None
    ),
)


def test_an_export_imports_again(read):
    batch = read(EXPORT)
    assert batch.fixes.rows() == [("007", "", NOON_MS + 123, 3, 1, None)]
    assert batch.visits.rows() == [
        ("007", " 01", NOON_S, 0, NOON_S),
        ("007", "NA", NOON_S, 0, None),
    ]
    assert batch.places.select("id", "name", "category", "private").rows() == [
        (" 01", "Den", None, True),
        ("NA", None, "Bar", False),
    ]
    assert (batch.is_catalogue, batch.skipped, batch.notes) == (False, [], ["Read as GeoJSON."])


BAD = {
    "no layout": [{"a": 1}] * 5000,
    "nested too deeply": "[" * 200_000,
    "on line 2 is over": '{"locations": [\n"' + "a" * 3 * 10**6,
    "on line 1 is over": {str(i): "a" * 1000 for i in range(1000)},
    "damaged on line 2": '{"locations": [\n{"latitudeE7": 48.8512x}' + " " * 3 * 10**6,
    "damaged on line 1": "[" + "1" * 10_000 + "]",
    "line 1 has a comment": '// mine\n{"locations": []}',
    "in another encoding": '{"features": ["é"'.encode() + b" " * 2**20 + b"\xe9]}",
    "holds no fixes": {"locations": []},
    "time is missing": collection(feature([[1, 3], [1, 4]], "LineString", name="Walk")),
}


@pytest.mark.parametrize("cause", BAD)
def test_unusable_json(refusal, monkeypatch, cause):
    monkeypatch.setattr(json_stream, "MAX_VALUE_CHARS", 500_000)
    message = refusal(BAD[cause])
    assert cause in message and "48.8" not in message


@pytest.mark.parametrize("block", [1, 7, 100])
def test_records_and_lines_do_not_depend_on_where_blocks_end(monkeypatch, block):
    monkeypatch.setattr(json_stream, "BLOCK_CHARS", block)
    values = [-1.25e-7, 'é"]\\' * 50, {"a": [True, None] * 40}, 123456789] * 5
    text = '{"x": 1.5, "list": [\n' + ",\n".join(map(json.dumps, values)) + "]}"
    expected = [("list", value, line) for line, value in enumerate(values, 2)]
    assert list(json_stream.json_records(io.StringIO(text), {"list"})) == expected
    for end in range(1, len(text), 97):
        with pytest.raises(InputError, match="cut short"):
            list(json_stream.json_records(io.StringIO(text[:end]), {"list"}))


ODD = [None, True, "", "x", "\ud800\0", -1, 0, 1e308, 10**400, float("nan"), [], [[]], {}, {"a": 1}]
ODD += ["0001-01-01T00:00:00", "9999-12-31T23:59:59-23:00", "geo:1e999,1", "a" * 300]
SPOT = {"latitudeE7": 1, "longitudeE7": 2, "timestampMs": NOON_MS, "name": "a", "placeId": "b"}
TIMES = {"startTime": NOON, "endTime": NOON}
DOCUMENTS = [
    EXPORT,
    [OWNTRACKS | {"topic": "a/b/c"}],
    {"locations": [OVERLAND, SPOT]},
    collection(feature([[[1, 3], [1, 4], [2, 4], [1, 3]]], "Polygon", name="a", id="w1", shop="b")),
    collection(feature([[[1, 3]]], "MultiLineString", coordTimes=[[NOON]])),
    {
        "elements": [
            {"type": "way", "id": 1, "geometry": [{"lat": 1, "lon": 2}], "tags": {"name": "a"}}
        ]
    },
    {"timelineObjects": [{"placeVisit": {"location": SPOT, "duration": {"startTimestamp": NOON}}}]},
    [TIMES | {"visit": {"hierarchyLevel": 1, "topCandidate": {"placeLocation": "geo:1,2"}}}],
    [TIMES | {"timelinePath": [{"point": "geo:1,2", "durationMinutesOffsetFromStartTime": 1}]}],
]


def slots(value):
    if isinstance(value, (dict, list)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def spoiled(document, chance):
    document = copy.deepcopy(document)
    holder, key = chance.choice(list(slots(document)))
    holder[key] = chance.choice(ODD)
    return document


@pytest.mark.parametrize("document", DOCUMENTS)
def test_any_value_anywhere_raises_at_most_an_input_error(read, document):
    chance = random.Random(0)
    for _ in range(40):
        with contextlib.suppress(InputError):
            read(spoiled(document, chance))


def test_decoders_never_raise():
    chance = random.Random(0)
    messages = [spoiled(x, chance) for x in [OWNTRACKS, OVERLAND] * 1000]
    for message in ODD + messages:
        for result in (decode_owntracks(message), decode_overland(message)):
            assert isinstance(result, str) or check_fix(*result[:5])[:5] == result[:5]
