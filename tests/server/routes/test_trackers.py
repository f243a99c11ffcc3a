import gzip
import json
import zlib

import pytest

import nextstop
from nextstop.server.http import tracker_body
from nextstop.store.sql import database
from tests.support.api import Api, items, ok, refusal
from tests.support.stores import database_of
from tests.support.times import ALWAYS

URL = "/v1/trackers"
TIME_S, TIME = 1_709_312_400, "2024-03-01T17:00:00Z"
OWNTRACKS = {"_type": "location", "lat": 48.2, "lon": 16.37, "tst": TIME_S, "acc": 12, "tid": "ph"}
OVERLAND = {
    "type": "Feature",
    "geometry": {"type": "Point", "coordinates": [16.37, 48.2]},
    "properties": {"timestamp": "2024-03-01T10:00:00-0700", "horizontal_accuracy": 12},
}
FIELDS = {"lat": 48.2, "lon": 16.37, "timestamp": TIME_S, "accuracy": 12}
COORDS = {"latitude": 48.2, "longitude": 16.37, "accuracy": 12, "speed": -1}
STORED = {"device": "phone", "time": TIME, "lat": 48.2, "lon": 16.37, "accuracy_m": 12}
REPLIES = {"owntracks": b"[]", "overland": b'{"result":"ok"}', "traccar": b"", "gpslogger": b""}


@pytest.fixture
def secret(api):
    return api.engine._context.access.issue("device", "ada", "phone")[1]


def stored(api):
    return items(api.ada.get("/v1/users/ada/fixes?limit=1000"))


def status(api):
    """Whether the phone has reported, and its last problem."""
    (phone,) = [x for x in items(api.ada.get("/v1/users/ada/tokens")) if x["kind"] == "device"]
    return bool(phone["last_report"]), (phone["last_problem"] or {}).get("message")


def reports(secret):
    """The same point as each app sends it."""
    basic, bearer = ("anyone", secret), {"Authorization": f"Bearer {secret}"}
    located = {"deviceid": secret, "location": "48.2,16.37", "accuracy": 12}
    nested = {"device_id": secret, "location": {"timestamp": TIME, "coords": COORDS}}
    yield "POST", "owntracks", {"json": OWNTRACKS, "auth": basic}
    yield "POST", "owntracks", {"json": {**OWNTRACKS, "id": "7"}, "params": {"id": secret}}
    yield "POST", "overland", {"json": {"locations": [OVERLAND]}, "headers": bearer}
    yield "POST", "traccar", {"params": {"id": secret, **FIELDS}}
    yield "POST", "traccar", {"data": {"id": secret, **FIELDS}}
    yield "POST", "traccar", {"json": nested}
    for stamp in (TIME_S * 1000, TIME, "2024-03-01 17:00:00", "2024-03-01T18:00:00+01:00"):
        yield "GET", "traccar", {"params": {**located, "timestamp": stamp}}
    yield "GET", "gpslogger", {"params": FIELDS, "auth": basic}
    form = f"lat=48.2&lon=16.37&time={TIME}&acc=12"
    yield "POST", "gpslogger", {"content": form, "auth": basic}
    unescaped = form.replace(TIME, "2024-03-01T18:00:00+01:00")
    yield "POST", "gpslogger", {"content": unescaped, "auth": basic}


def test_each_app_gets_its_reply_and_its_point_stored(api, secret):
    for method, app, request in reports(secret):
        api.engine.delete_history("ada", *ALWAYS)
        for edit in api.engine.edits("ada"):  # or the span could not be filled again
            api.engine.undo_edit("ada", edit.id)
        for _ in range(2):  # apps send again when a reply is lost
            reply = api.client().request(method, f"{URL}/{app}", **request)
            assert (reply.status_code, reply.content) == (200, REPLIES[app]), request
            assert stored(api) == [STORED], request
    assert api.counted("fixes", outcome="added") == api.counted("fixes", outcome="duplicate")
    assert api.counted("fixes", outcome="skipped") == 0


def test_a_wrong_token_or_an_operator_key_stores_nothing(api):
    for secret, status in (
        ("ns_wrong", 401),
        (api.engine._context.access.issue("operator")[1], 403),
    ):
        for method, app, request in reports(secret):
            assert refusal(api.client().request(method, f"{URL}/{app}", **request))[0] == status
    assert api.engine.status()["fixes"] == 0


def test_garbage_is_acknowledged_and_counted(api, secret):
    garbage = [
        b"{,}",
        b'{"points": [1]}',
        b"\xff\0",
        b"7",
        b"null",
        b"[" * 100_000,
        b'{"locations": 3}',
        b"lat=NaN&lon=1",
    ]
    phone = api.client(secret)
    for app, expected in REPLIES.items():
        for body in garbage:
            before = api.counted("fixes", outcome="skipped")
            reply = phone.post(f"{URL}/{app}", content=body)
            assert (reply.status_code, reply.content) == (200, expected)
            assert api.counted("fixes", outcome="skipped") == before + 1, (app, body[:20])
    assert stored(api) == []
    assert status(api) == (False, "A report was dropped: a coordinate is missing or not a number.")


@pytest.mark.only_on("sqlite")
def test_packed_reports_and_those_on_another_apps_route_are_read(api, secret):
    phone, overland = api.client(secret), json.dumps({"locations": [OVERLAND]}).encode()
    sent = [
        ("overland", gzip.compress(overland), "gzip", "overland"),
        ("overland", gzip.compress(overland), "", "overland"),
        ("overland", zlib.compress(overland), "deflate", "overland"),
        ("overland", zlib.compress(overland, wbits=-15), "deflate", "overland"),
        ("overland", overland.replace(b"Feature", b"F\xe9ature"), "", "overland"),
        ("owntracks", overland, "", "overland"),
        ("traccar", overland, "", "overland"),
        ("overland", json.dumps(OWNTRACKS), "", "owntracks"),
        ("gpslogger", json.dumps([OWNTRACKS]), "", "gpslogger"),
        ("owntracks", f"lat=48.2&lon=16.37&time={TIME}&acc=12", "", "owntracks"),
        (
            "traccar",
            json.dumps({"location": [{"timestamp": TIME, "coords": COORDS}]}),
            "",
            "traccar",
        ),
    ]
    for number, (route, body, encoding, sender) in enumerate(sent):
        reply = phone.post(
            f"{URL}/{route}?extra=1", content=body, headers={"Content-Encoding": encoding}
        )
        assert (reply.status_code, reply.content) == (200, REPLIES[sender]), number
        assert api.counted("fixes", outcome="duplicate") == number
    ok(phone.post(f"{URL}/owntracks", json={"_type": "transition"}))
    ok(phone.post(f"{URL}/traccar", data={"id": secret, "timestamp": TIME_S, "batt": 50}))
    assert (stored(api), status(api)) == ([STORED], (True, None))
    ok(phone.post(f"{URL}/owntracks", json=[OWNTRACKS, {**OWNTRACKS, "tst": 4_000_000_000}]))
    assert status(api)[1].startswith("1 of 2 points were dropped: the time is more than two days")


@pytest.mark.only_on("sqlite")
def test_what_a_retry_can_mend_is_refused_and_shown(api, secret):
    whole = json.dumps({"locations": [OVERLAND], "trip": None, "wifi": "Café, [1]"}).encode()
    for end in range(1, len(whole)):
        with pytest.raises(tracker_body.Refused, match="cut short"):
            tracker_body.parse(whole[:end], "", 2**20)
    for body, encoding, code, reason in [
        (whole[:-1], "", 503, "cut short"),
        (b"anything", "br", 415, "packed with br"),
        (gzip.compress(whole)[:-3], "gzip", 503, "cut short"),
        (gzip.compress(b" " * (2**24 + 1), 1), "gzip", 413, "unpacks to more than 16 MiB"),
        (zlib.compress(whole)[:-9], "deflate", 503, "cut short"),
        (json.dumps({"locations": [OVERLAND] * 10_001}), "", 422, "more than 10,000 points"),
    ]:
        reply = api.client(secret).post(
            f"{URL}/overland", content=body, headers={"Content-Encoding": encoding}
        )
        assert refusal(reply)[0] == code and reason in reply.text
        assert status(api) == (False, reply.json()["error"]["message"])
    assert stored(api) == []


@pytest.mark.parametrize("route", ["owntracks", "overland", "gpslogger"])
def test_an_encrypted_report_stays_on_the_phone_until_its_key_is_removed(api, secret, route):
    phone, encrypted = api.client(secret), {"_type": "encrypted", "data": "AAAA"}
    for report in encrypted, [OWNTRACKS, encrypted]:
        reply = phone.post(f"{URL}/{route}", json=report)
        assert refusal(reply)[0] == 503  # iOS would delete it on a 4xx
        assert status(api) == (False, reply.json()["error"]["message"])
        assert "remove the app's encryption key" in status(api)[1]
    ok(phone.post(f"{URL}/{route}", json=OWNTRACKS))
    assert stored(api) == [STORED]


def test_unusable_points_do_not_hold_up_good_ones(api, secret):
    phone = api.client(secret)
    assert ok(phone.post(f"{URL}/owntracks")) == []
    for change in ({"_type": "transition"}, {"_type": "card"}, {"tst": 5}, {"lat": 99}):
        assert ok(phone.post(f"{URL}/owntracks", json={**OWNTRACKS, **change})) == []
    ok(phone.post(f"{URL}/traccar", data={"id": secret, "timestamp": TIME_S, "batt": 50}))
    event = {"type": "Feature", "properties": {"action": "paused_location_updates"}}
    batch = [{**OVERLAND, "properties": {"timestamp": TIME_S + i}} for i in range(998)]
    ok(phone.post(f"{URL}/overland", json={"locations": [event, None, *batch]}))
    assert (len(stored(api)), api.counted("fixes", outcome="skipped")) == (998, 7)


def test_pings_keep_a_stay_going_and_their_recorder_file_adds_nothing(api, secret, tmp_path):
    pings = [{**OWNTRACKS, "t": "p", "created_at": TIME_S + 900 * n} for n in range(1, 9)]
    for message in (OWNTRACKS, *pings):
        ok(api.client(secret).post(f"{URL}/owntracks", json=message))
    (stay,) = api.engine.stays("ada")
    assert (stay.start.timestamp(), stay.end.timestamp()) == (TIME_S, TIME_S + 7200)
    file = tmp_path / "2024-03.rec"
    file.write_text("".join(f"{TIME}\t*\t{json.dumps(ping)}\n" for ping in pings))
    assert api.engine.import_file(file, user="ada").duplicate == 8


def test_the_file_of_gpslogger_repeats_what_its_recipe_sent(api, secret, tmp_path):
    time = "2024-03-01T17:00:00.505Z"
    ok(api.client(secret).post(f"{URL}/gpslogger", data={**FIELDS, "timestamp": time}))
    file = tmp_path / "20240301.gpx"
    point = f'<trkpt lat="48.2" lon="16.37"><time>{time}</time></trkpt>'
    file.write_text(f"<gpx><trk><trkseg>{point}</trkseg></trk></gpx>")
    assert api.engine.import_file(file, user="ada").duplicate == 1


def test_several_devices(api, secret):
    watch = api.holding("device", "ada", "watch")
    for step, client in enumerate((api.client(secret), watch, api.ada)):
        report = {**OWNTRACKS, "tst": TIME_S + step}
        ok(client.post(f"{URL}/owntracks", json=report, headers={"X-Limit-U": "bob"}))
    assert [fix["device"] for fix in stored(api)] == ["phone", "watch", "ph"]
    assert all(items(api.ada.get("/v1/users/ada/tokens"), "last_report"))
    assert api.engine._context.access.users() == ["ada"]


def test_a_locked_database_is_503_and_the_retry_succeeds(home, database_url, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT_S", 0.01)
    with nextstop.open(home, database_url=database_url) as engine:
        api, secret = Api(engine), engine._context.access.issue("device", "ada", "phone")[1]
        with database_of(home, database_url) as other, other.exclusive():
            for method, app, request in reports(secret):
                reply = api.client().request(method, f"{URL}/{app}", **request)
                assert (refusal(reply), reply.headers["retry-after"]) == ((503, None), "5")
            assert "the database is locked" in api.client().get("/health").text
        ok(api.client(secret).post(f"{URL}/owntracks", json=OWNTRACKS))
        ok(api.client().get("/health"))
        assert stored(api) == [STORED]
