"""Damaged files of every format. FUZZ_ROUNDS=1000 makes it a long run."""

import gzip
import io
import json
import os
import random
import zipfile

import polars as pl
import pytest
import xlsxwriter

from nextstop.core.errors import InputError
from nextstop.core.limits import EARLIEST_TIME_S, LATEST_TIME_S

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 20))
NOON = "2024-05-17T12:00:00Z"
PIECES = [
    *(bytes([x]) for x in b"\"',;|\t\n\r :./-+09eTZ<>&{}[]\\\0\xff"),
    *(x.encode() for x in ("٣", "²", "°", "\ufeff", "9" * 30, "1e999", "nan", "null", "\\ud800")),
]
CHECKINS = (
    "user,place,name,lat,lon,time,end,offset\n"
    '7,a,"Bar, Grill",40.75,-73.5,25/4/2012 2:00 PM,1335380400,+02:00\n'
    "8,b,Café,48°15'N,11.5,2012-12-03T00:00[Europe/Paris],41246.5,Asia/Tokyo\n"
)
GPX = f'<gpx creator="a 1.2"><trk><trkpt lat="3" lon="1"><time>{NOON}</time></trkpt></trk></gpx>'
PLT = "Geolife trajectory\n1\n2\n3\n4\n5\n" + "39.9,116.3,0,9,45429.5,2024-05-17,12:00:00\n" * 2
SPAN = {"startTime": NOON, "endTime": NOON}
TIMELINE = json.dumps(
    {
        "semanticSegments": [
            SPAN | {"visit": {"topCandidate": {"placeLocation": {"latLng": "1.5°, 2.5°"}}}},
            SPAN
            | {"timelinePath": [{"point": "geo:1,2", "durationMinutesOffsetFromStartTime": 1}]},
        ]
    }
)
POINT = {"type": "Feature", "geometry": {"type": "Point", "coordinates": [1, 3]}}
KINDS = ["fix", "visit", "area", "deleted visit"]
DETAILS = {"user": "a", "time": NOON, "hidden": True}


def zipped(name, content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def typed(kind):
    frame, content = pl.DataFrame({"lat": [1.5], "lon": [2.5], "time": [NOON]}), io.BytesIO()
    if kind == "parquet":
        frame.write_parquet(content)
    else:
        with xlsxwriter.Workbook(content) as book:
            frame.write_excel(book)
    return content.getvalue()


SAMPLES = {
    "check-ins": CHECKINS,
    "fixes": "date;time;lat;N/S;lon;accuracy\n17.5.24;12.00.00;3,5;S;1;1.200\n45429;0,5;3;N;1;8\n",
    "times": "lat\tlon\tTime (UTC+1)\n3\t1\t20240517T120000.5Z\n3\t1\t1715947200250\n",
    "places": "@id,@type,name,lat,lon,private\n1,node,a,3,1,no\n2,way,b,4,1,\n",
    "no header": f"8\t{NOON}\t40.7\t-74.0\tv1\n" * 2,
    "gpx": GPX,
    "plt": PLT,
    "rec": f'{NOON}\t*\t{{"_type":"location","lat":3,"lon":1,"tst":1715947200}}\n' * 2,
    "timeline": TIMELINE,
    "records": '{"locations":[{"latitudeE7":1,"longitudeE7":2,"timestampMs":"1715947200000"}]}',
    "geojson": json.dumps([POINT | {"properties": DETAILS | {"kind": x}} for x in KINDS]),
    "utf-16": CHECKINS.encode("utf-16"),
    "gzip": gzip.compress(CHECKINS.encode(), mtime=0),
    "takeout": zipped("Takeout/a.json", TIMELINE),
    "zipped table": zipped("a.csv", CHECKINS),
    "parquet": typed("parquet"),
    "xlsx": typed("xlsx"),
}


def damaged(whole, chance):
    data = bytearray(whole)
    for _ in range(chance.randint(1, 4)):
        at, other = chance.randrange(len(whole)), chance.randrange(len(whole))
        piece = chance.choice([*chance.sample(PIECES, 4), b"", whole[other : other + 12]])
        data[at : at + chance.choice([0, 1, len(piece), len(piece)])] = piece
    return bytes(data)


@pytest.mark.parametrize("name", SAMPLES)
def test_damage_gives_usable_rows_or_an_input_error(tmp_path, batches, name):
    whole = SAMPLES[name].encode() if isinstance(SAMPLES[name], str) else SAMPLES[name]
    (path := tmp_path / "input").write_bytes(whole)
    assert not batches(path)[-1].skipped
    chance = random.Random(name)
    for _ in range(ROUNDS):
        path.write_bytes(damaged(whole, chance))
        try:
            parts = batches(path)
        except InputError:
            continue
        for batch in parts:
            for time_s in (*batch.visits["time_s"], *batch.fixes["time_ms"] // 1000):
                assert EARLIEST_TIME_S <= time_s < LATEST_TIME_S
            for frame in batch.places, batch.fixes:
                assert all(abs(y) <= 90 and abs(x) <= 180 for y, x in frame["lat", "lon"].rows())
