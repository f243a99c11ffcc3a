"""Time from an empty install to a named suggestion in the app, with a stand-in for Overpass.

python -m benchmarks.speed.first_run HISTORY PLACES.osm.pbf [--user ID] [--move]

`--user` takes one person's rows from a CSV file of many. `--move` shifts their fixes so that their
middle lies at that of the extract, for a history whose own town has no extract at hand.
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path

import osmium
import polars as pl
from playwright.sync_api import sync_playwright

import nextstop
from tests.support.overpass import overpass
from tests.support.serving import serving


def elements_of(extract: Path) -> list[dict]:
    """Each named node and way, at its first point."""
    found = []
    for x in osmium.FileProcessor(extract).with_locations():
        if x.is_relation() or "name" not in x.tags:
            continue
        if any(key in x.tags for key in ("amenity", "shop", "tourism", "leisure")):
            at = x.nodes[0].location if x.is_way() else x.location
            head = {"type": "way" if x.is_way() else "node", "id": x.id, "tags": dict(x.tags)}
            found += [head | {"lat": at.lat, "lon": at.lon}] if at.valid() else []
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path)
    parser.add_argument("extract", type=Path)
    parser.add_argument("--user")
    parser.add_argument("--move", action="store_true")
    options = parser.parse_args()
    elements, history = elements_of(options.extract), options.history
    with tempfile.TemporaryDirectory() as folder, overpass(elements) as osm:
        if options.user or options.move:
            rows = pl.read_csv(history)
            rows = rows.filter(pl.col("user") == options.user) if options.user else rows
            for axis in ("lat", "lon") if options.move else ():
                middle = pl.Series([x[axis] for x in elements]).median()
                rows = rows.with_columns(pl.col(axis) - pl.col(axis).median() + middle)
            rows.write_csv(history := Path(folder, "history.csv"))
        home, started = Path(folder, "home"), time.perf_counter()

        def note(what: str) -> None:
            print(f"{time.perf_counter() - started:5.1f} s  {what}", flush=True)

        with (
            serving(home, "--overpass", osm.url) as server,
            nextstop.open(home) as engine,
            sync_playwright() as playwright,
        ):
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 360, "height": 740})
            page.set_default_timeout(300_000)
            code = engine._context.access.issue("link", "me")[1]
            page.goto(f"http://127.0.0.1:{server.port}/#sign-in={code}")
            page.get_by_label("Choose a file").set_input_files(history)
            note("The app is open")
            page.get_by_role("link", name="See your history").wait_for()
            note(page.get_by_text("visits, from").inner_text())
            onward = page.get_by_role("link", name="Continue")
            onward.click()
            page.get_by_role("button", name="Fetch places").first.click()
            note(page.get_by_text("Fetched").inner_text())
            onward.click()
            page.get_by_text("Tap what you like").wait_for()
            onward.click()
            note(
                page.get_by_text("nextstop found").or_(page.get_by_text("No routines")).inner_text()
            )
            onward.click()
            note(page.locator(".suggestion h2").first.inner_text())


if __name__ == "__main__":
    main()
