"""How long each screen of the web app takes to open, for a simulated user with five years of fixes.

    python -m benchmarks.speed.screens        # needs chromium on the PATH

A time runs from the start of the page's load until the screen has all its data and is painted.
"First" is on a server that has just started, in a browser that has cached nothing. "New fix" is
after a tracker has reported, so that the user's stays and routines are out of date.
"""

import argparse
import shutil
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl
from playwright.sync_api import Browser, Page, sync_playwright

import nextstop
from benchmarks.common import table
from nextstop.simulation import Phone, simulate
from tests.support.serving import serving

USER = "ada"
# For each screen, something that is there only once its data is.
SCREENS = {
    "next": ".suggestion",
    "discover": ".suggestion",
    "routines": ".routine",
    "routines/week": ".arrival",
    "history": ".timeline",
    "history/search": ".card .rows",
    "history/time": ".totals",
    "history/areas": ".card.rows",
    "collect": ".choices",
    "settings": ".switch",
}
# What the tab remembers of the user's choices: a search, and all of last year.
CHOICES = """
const year = new Date().getFullYear() - 1;
if (origin != 'null') Object.assign(sessionStorage, {
    'nextstop.sought': '"cafe"',
    'nextstop.period': JSON.stringify({first: `${year}-01-01`, last: `${year}-12-31`}),
});
"""
STOPWATCH = """
window.opened = new Promise(done => (function look() {
    const isReady = document.querySelector("%s") && !document.querySelector("[aria-busy=true]");
    requestAnimationFrame(isReady ? () => done(performance.now()) : look);
})());
"""


def fill(home: Path, count: int) -> tuple[str, dict[str, float]]:
    """Returns the user's session and last position."""
    town = simulate(people=10, days=count // 2200 + 30, until=datetime.now(UTC))
    track = town.track(USER, phone=Phone(30))[-count:]
    columns = {"timestamp": "time_ms", "lat": "lat", "lon": "lon", "accuracy": "accuracy_m"}
    with nextstop.open(home) as engine:
        town.place_table().write_csv(home / "places.csv")
        town.checkin_table().write_csv(home / "checkins.csv")
        fixes = pl.DataFrame({k: np.ascontiguousarray(track[v]) for k, v in columns.items()})
        fixes.write_csv(home / "track.csv")
        engine.import_files([home / "places.csv", home / "checkins.csv"])
        engine.import_file(home / "track.csv", user=USER)
        engine.train(settings={"examples": 4000})
        print(f"{engine._context.days.overview(USER).fixes:,} simulated fixes")
        last = {name: float(track[name][-1]) for name in ("lat", "lon")}
        return engine._context.access.issue("session", USER)[1], last


def opening(page: Page, address: str) -> str:
    page.goto(address)
    taken = f"{page.evaluate('window.opened'):.0f} ms"
    page.goto("about:blank")
    return taken


def measure(browser: Browser, home: Path, secret: str, last: dict[str, float]) -> Iterator[list]:
    for screen, proof in SCREENS.items():
        with serving(home, "--retrain-every", 0) as server, browser.new_context() as context:
            url = f"http://127.0.0.1:{server.port}"
            context.add_cookies([{"name": "nextstop_session", "value": secret, "url": url}])
            context.add_init_script(f"if (origin != 'null') localStorage['nextstop.user']='{USER}'")
            context.add_init_script(CHOICES + STOPWATCH % proof)
            page, address = context.new_page(), f"{url}/#/{screen}"
            page.set_viewport_size({"width": 390, "height": 844})
            time.sleep(1)  # the browser is still starting the page's process
            row = [screen, opening(page, address), opening(page, address)]
            with server.client(secret) as tracker:
                fix = {"time": datetime.now(UTC).isoformat(), **last}
                tracker.post(f"/v1/users/{USER}/fixes", json=[fix]).raise_for_status()
            yield [*row, opening(page, address)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--fixes", type=int, default=4_000_000)
    count = parser.parse_args().fixes
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        user = fill(Path(folder), count)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        table(["Screen", "First", "Again", "New fix"], measure(browser, Path(folder), *user))


if __name__ == "__main__":
    main()
