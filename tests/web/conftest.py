import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import nextstop
from nextstop.engine.warm_up import compile_all
from tests.support.basemap import write_basemap
from tests.support.browser import PATIENCE_MS, App
from tests.support.overpass import overpass
from tests.support.serving import serving

# Simulated, between the home and the work of `tests.tracks`.
PLACES = [
    ("cafe", 34.060, -118.280, "Corner Cafe", "Café"),
    ("bar", 34.061, -118.280, "Corner Bar", "Bar"),
    ("books", 34.062, -118.280, "Paper Books", "Bookstore"),
    ("deli", 34.071, -118.252, "Office Deli", "Sandwich Place"),
    ("park", 34.052, -118.298, "Long Park", "Park"),
]
# Chromium's own calls home are not the page's, and no name but loopback's resolves.
QUIET = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Of the package and not the session: Playwright's event loop would be in other tests' way.
@pytest.fixture(scope="package")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no chromium on the PATH.")
    compile_all()  # here, where it is shared with other test processes, and not in the server
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    """One server for all the tests, each of which has a user of its own."""
    home = tmp_path_factory.mktemp("site")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEXTSTOP_")]:
            patch.delenv(name)
        with nextstop.open(home) as engine:
            for place in PLACES:
                engine.add_place(*place)
            tiles = "https://tiles.invalid/{z}/{x}/{y}.png"
            with serving(home, "--retrain-every", 0, "--no-browser", "--tiles", tiles) as server:
                yield f"http://127.0.0.1:{server.port}", engine


@pytest.fixture
def app(browser, site):
    """A phone whose own zone is far from that of the places."""
    phone = {"viewport": {"width": 390, "height": 844}, "reduced_motion": "reduce"}
    with browser.new_context(**phone, locale="en-GB", timezone_id="Asia/Tokyo") as context:
        opened = App(context, *site)
        yield opened
        opened.check()


@pytest.fixture(scope="package")
def town(browser, tmp_path_factory):
    """A second server, which has a basemap and may ask a stand-in for Overpass."""
    home = tmp_path_factory.mktemp("town")
    basemap = write_basemap(tmp_path_factory.mktemp("map") / "a.pmtiles", (60.1, 24.9, 60.2, 25.0))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEXTSTOP_")]:
            patch.delenv(name)
        with nextstop.open(home) as engine, overpass([]) as osm:
            engine.add_place("mall", 60.17, 24.94, "Harbour Mall", "Mall")
            options = "--retrain-every", 0, "--basemap", basemap, "--overpass", osm.url
            with serving(home, *options) as server:
                yield f"http://127.0.0.1:{server.port}", engine, osm


@pytest.fixture
def town_app(browser, town):
    phone = {"viewport": {"width": 360, "height": 740}, "reduced_motion": "reduce"}
    with browser.new_context(**phone, locale="en-GB", timezone_id="Asia/Tokyo") as context:
        opened = App(context, *town[:2])
        yield opened
        opened.check()
