import base64
import json
import re
from urllib.parse import unquote

import httpx
from playwright.sync_api import expect

from tests.support.accessibility import violations
from tests.support.browser import App
from tests.support.serving import serving, wait_for

GPX = """<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>
<trkpt lat="34.05" lon="-118.3"><time>2024-02-05T17:00:00Z</time></trkpt>
<trkpt lat="34.051" lon="-118.301"><time>2024-02-05T17:01:00Z</time></trkpt>
</trkseg></trk></gpx>"""
OFFLINE = "ERR_INTERNET_DISCONNECTED"


def start_recording(app):
    app.record_at(34.05, -118.3)
    app.sign_in("collect")
    app.button("Start recording").click()
    app.sees("All sent")
    wait_for(app.fixes)


def test_fixes_recorded_offline_outlast_a_reload_and_arrive(app):
    app.expected.append(OFFLINE)
    start_recording(app)
    app.page.wait_for_function("() => navigator.serviceWorker.controller")
    app.context.set_offline(True)
    app.sees("No connection.")
    for waiting, lat in ("1 fix waiting", 34.051), ("2 fixes waiting", 34.052):
        app.record_at(lat, -118.3)
        app.sees(waiting)
    app.button("Stop recording").click()
    app.page.reload()
    app.sees("2 fixes waiting")
    assert app.fixes() == [(34.05, -118.3)]

    app.context.set_offline(False)
    expect(app.page.get_by_text("waiting to be sent")).to_have_count(0)
    assert app.fixes() == [(34.05, -118.3), (34.051, -118.3), (34.052, -118.3)]
    expect(app.page.get_by_text("No connection.")).to_have_count(0)


def test_only_the_shell_is_cached(app):
    app.sign_in()
    app.page.wait_for_function("() => navigator.serviceWorker.controller")
    app.open("history")
    app.page.evaluate("fetch('/docs').then(reply => reply.text())")
    cached = app.page.evaluate(
        """async () => (await (await caches.open((await caches.keys())[0])).keys())
            .map(request => new URL(request.url).pathname)"""
    )
    assert set(cached) == {
        "/",
        "/app.js",
        "/app.css",
        "/app.webmanifest",
        "/icon.svg",
        "/icon-192.png",
    }


def test_an_expired_session_stops_recording_and_keeps_fixes_for_their_own_user(app):
    app.expected.append("status of 401")
    start_recording(app)
    app.context.clear_cookies()  # as the browser does when the session runs out
    app.record_at(34.051, -118.3)
    app.sees(f"Sign in again as {app.user} to go on. This device is keeping 1 fix")
    app.record_at(34.052, -118.3)

    other = app.new_user()
    app.paste(app.link(other))
    with app.page.expect_event("load"):
        app.button(f"Switch to {other}").click()
    expect(app.button("Start recording")).to_be_visible()
    assert app.held()[1] == 1

    app.page.goto(app.link())
    app.expected.append("status of 403")  # for a request that crosses the change of account
    with app.page.expect_event("load"):
        app.button(f"Switch to {app.user}").click()
    wait_for(lambda: app.held()[1] == 0)
    assert app.fixes() == [(34.05, -118.3), (34.051, -118.3)]
    assert app.fixes(other) == []


def test_a_device_that_is_signed_out_from_another_stops_and_clears(app):
    app.expected.append("status of 401")
    app.install_clock()
    start_recording(app)
    app.open("history")
    app.engine._context.access.sign_out(app.user)
    app.page.clock.run_for(15_000)  # with no tap, and nothing to send
    app.sees("This device was signed out from elsewhere.")
    app.record_at(34.052, -118.3)
    app.page.wait_for_timeout(200)
    assert app.held() == [[], 0]


def test_the_app_outlasts_a_restart_of_the_server(app):
    options = "--retrain-every", 0, "--no-browser"
    with app.context.browser.new_context(viewport=app.page.viewport_size) as context:
        with serving(app.engine.home, *options) as server:
            phone = App(context, f"http://127.0.0.1:{server.port}", app.engine)
            start_recording(phone)
        phone.record_at(34.051, -118.3)
        phone.sees("1 fix waiting to be sent")
        phone.open("next")
        phone.sees("The server cannot be reached.")
        with serving(app.engine.home, *options, "--port", server.port):
            phone.comes_to_front()
            expect(phone.page.get_by_text("cannot be reached")).to_have_count(0)
            wait_for(lambda: phone.held()[1] == 0)
    assert phone.fixes() == [(34.05, -118.3), (34.051, -118.3)]


def test_a_denied_permission_is_explained(app):
    app.context.grant_permissions([])
    app.sign_in("collect")
    app.button("Start recording").click()
    app.sees("Location is blocked for this app.")
    expect(app.button("Start recording")).to_be_visible()


def test_importing_a_dropped_gpx_file_and_a_refused_one(app):
    app.sign_in("collect")
    dropped = app.page.evaluate_handle(
        """text => {
            const dropped = new DataTransfer();
            dropped.items.add(new File([text], "a walk.gpx"));
            return dropped;
        }""",
        GPX,
    )
    app.page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(app.page.get_by_role("progressbar")).to_be_visible()
    app.sees("2 added")
    assert app.fixes() == [(34.05, -118.3), (34.051, -118.301)]

    picture = {"name": "cat.png", "mimeType": "image/png", "buffer": b"\x89PNG\r\n\x1a\n\0\0"}
    app.page.get_by_label("Choose a file").set_input_files(picture)
    app.sees("This is a picture, not a history of locations.")
    expect(app.page.get_by_text("Google Timeline on an iPhone")).to_be_visible()
    assert violations(app.page) == []
    app.page.get_by_role("link", name="See your history").click()
    expect(app.page.locator("path.track")).to_be_visible()


def test_an_import_asks_about_its_dates_and_outlasts_a_reload(app):
    rows = b"time,lat,lon\n03/04/2024 10:00,34.05,-118.3\n03/04/2024 10:05,34.05,-118.3\n"
    file = {"name": "my log.csv", "mimeType": "text/csv", "buffer": rows}

    def send_and_reload(label):
        with app.page.expect_response(lambda x: x.request.method == "POST" and "/imports" in x.url):
            app.page.get_by_label(label).set_input_files(file)
        app.page.reload()

    app.sign_in("collect")
    send_and_reload("Choose a file")
    app.sees("Which day would 03/04 be? You will be asked for the file again.")
    assert violations(app.page) == []
    send_and_reload("March 4")
    app.sees("2 added")
    expect(app.page.locator("main")).not_to_contain_text(re.compile("--|Which day"))
    assert app.engine._context.days.overview(app.user).last_day.isoformat() == "2024-03-04"
    app.button("Dismiss my log.csv").click()
    expect(app.page.locator(".upload")).to_have_count(0)


def test_what_a_tracker_is_told_works(app):
    app.sign_in("collect")
    app.page.get_by_role("button", name="Overland").click()
    app.button("Close").click()
    app.page.get_by_role("button", name="Traccar").click()
    app.button("Get the code").click()
    app.button("I won't use this code").click()
    app.page.get_by_role("button", name="OwnTracks").click()
    app.lose_reply("POST", "**/tokens")
    for _ in range(2):
        app.button("Get the code").click()
    link = app.page.get_by_role("link", name="Open in OwnTracks").get_attribute("href")
    told = json.loads(base64.b64decode(unquote(link.partition("inline=")[2])))
    app.button("Close").click()
    app.page.get_by_role("button", name="GPSLogger").click()
    app.double_tap(app.button("Get the code"))
    address = app.dialog.get_by_role("textbox").input_value()
    for name, value in {
        "LAT": 34.2,
        "LON": -118,
        "TIME": "2023-11-14T22:23:20.000Z",
        "ACC": 9,
    }.items():
        address = address.replace(f"%{name}", str(value))

    with httpx.Client(trust_env=False, timeout=60) as phone:
        point = {"_type": "location", "lat": 34.1, "lon": -118, "tst": 1700000000}
        phone.post(told["url"], json=point, auth=(told["username"], told["password"]))
        phone.get(address)
    assert app.fixes() == [(34.1, -118), (34.2, -118)]
    devices = [x.label for x in app.engine._context.access.tokens(app.user) if x.kind == "device"]
    assert sorted(devices) == ["GPSLogger", "OwnTracks"]
    assert told["locatorDisplacement"] == 50
    expect(app.dialog).to_contain_text("Last reported")


def test_an_upload_is_cancelled_while_it_is_sent(app):
    app.sign_in("collect")
    file = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"time,lat,lon\n1700000000,1,1\n"}
    with app.stalled("POST", "**/imports?*", then="abort") as waiting:
        app.page.get_by_label("Choose a file").set_input_files(file)
        while not waiting:
            app.page.wait_for_timeout(20)
        with app.page.expect_event("requestfailed"):
            app.button("Cancel").click()
    expect(app.page.locator(".upload")).to_have_count(0)
    assert app.fixes() == []
