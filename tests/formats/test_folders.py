import io
import json
import zipfile

import pytest

import nextstop
from nextstop.formats.streams import source

POINT = '<trkpt lat="48.8" lon="2.3"><time>2024-05-17T12:00:00</time></trkpt>'
RECORDS = {"locations": [{"latitudeE7": 488000000, "longitudeE7": 24000000, "timestampMs": 17e11}]}
FILES = {
    "a/visits.csv": "user,place,time\nann,cafe,2024-05-17 09:00\nann,gone,2024-05-17 10:00\n",
    "b/walk.gpx": f"<gpx><trk>{POINT}</trk></gpx>",
    "c/Records.json": json.dumps(RECORDS),
    "d/fixes.csv": "lat,lon,time\n48.9,2.3,2024-05-17 12:00\n",
    "z/places.csv": "id,name,lat,lon\ncafe,Cafe,48.85,2.35\n",
}
JUNK = {"photo.jpg": b"\xff\xd8\xff\xe0\0\x10JFIF\0", "cut.json": '{"locations": [{"la'}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def stored(engine):
    users = sorted(engine._context.access.users())
    return [b"".join(engine.export(user)) for user in users], engine.status()["places"]


@pytest.mark.parametrize("packing", ["zip", "folder", "zip in a zip"])
def test_an_archive_gives_the_same_as_its_files(tmp_path, engine, packing):
    content = zipped(FILES | JUNK)
    zipfile.ZipFile(io.BytesIO(content)).extractall(path := tmp_path / "files")
    with nextstop.open(tmp_path / "apart") as apart:
        reports = apart.import_files([path / name for name in FILES])
        expected = stored(apart)
    if packing != "folder":
        (path := tmp_path / "all.zip").write_bytes(
            content if packing == "zip" else zipped({"inner.zip": content})
        )
    report = engine.import_file(path)
    assert stored(engine) == expected
    assert (report.added, report.skipped) == (sum(x.added for x in reports), 1) == (5, 1)
    assert sorted(report.unread_files) == sorted(JUNK)
    assert "Files read: 5. Files that could not be read: 2." in report.notes
    assert engine.import_file(path).added == 0


@pytest.mark.parametrize("name", ["Takeout/Timeline/Settings.json", "Settings.json"])
def test_a_recent_takeout_says_how_to_export_on_the_phone(refusal, name):
    settings = json.dumps({"timelineEnabled": True, "deviceSettings": []})
    assert "Export Timeline data" in refusal(zipped({name: settings}))


def test_a_takeout_with_tracks_but_no_timeline_says_so_too(read):
    batch = read(zipped({"Takeout/Drive/walk.gpx": FILES["b/walk.gpx"], "Takeout/a.csv": "x"}))
    assert batch.fixes.height == 1 and "Export Timeline data" in batch.notes[0]


def test_nesting_cannot_multiply_what_an_archive_may_unpack_to(refusal, monkeypatch):
    monkeypatch.setattr(source, "HARMLESS_BYTES", 10**6)
    inner = zipped({"a.json": "[" + " " * 10**7 + "]"})
    assert "unpacks to more than" in refusal(zipped({"inner.zip": inner}))
    deep = FILES["d/fixes.csv"]
    for _ in range(4):
        deep = zipped({"a.zip": deep})
    assert "more than 3 deep" in refusal(deep)
