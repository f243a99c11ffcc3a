"""The example app, served from an origin of its own, and what the operator's page makes of it."""

import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

import nextstop
from tests.support.accessibility import violations
from tests.support.serving import serving, wait_for

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/city-app"


@pytest.fixture
def origins(tmp_path):
    """Two, that both serve the example."""
    (folder := tmp_path / "site").mkdir()
    shutil.copy(EXAMPLE / "index.html", folder)
    build = ROOT / "web/node_modules/esbuild/bin/esbuild", EXAMPLE / "app.ts", "--bundle"
    subprocess.run(
        [*build, f"--tsconfig={ROOT}/web/tsconfig.json", f"--outdir={folder}"], check=True
    )
    handler = partial(SimpleHTTPRequestHandler, directory=folder)
    sites = [ThreadingHTTPServer(("127.0.0.1", 0), handler) for _ in range(2)]
    for site in sites:
        threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
    yield [f"http://127.0.0.1:{site.server_port}" for site in sites]
    for site in sites:
        site.shutdown()
        site.server_close()


def test_a_visitor_and_a_user_get_rows_and_the_operator_sees_the_clicks(
    browser, origins, tmp_path, monkeypatch
):
    def show(origin, token, user=""):
        page.goto(origin)
        for label, value in {
            "Server": url,
            "token": token,
            "if any": user,
            "Latitude": "34,-118",
        }.items():
            page.get_by_label(label).fill(value)
        page.get_by_role("button", name="Show").click()
        expect(page.get_by_role("heading", level=2)).to_have_text(["Trending", "Coffee", "For you"])
        expect(page.get_by_role("button").filter(has_text="Promoted")).to_contain_text(
            ["<b>Cafe 2"]
        )
        page.get_by_text("Bar 0", exact=True).click()
        expect(page.get_by_text("Bar 0", exact=True)).to_have_count(0)

    monkeypatch.delenv("NEXTSTOP_DATABASE_URL", raising=False)
    with (
        nextstop.open(home := tmp_path / "home") as engine,
        serving(home, "--retrain-every", 0, "--cors-origin", origins[1]) as server,
        browser.new_context(viewport={"width": 1000, "height": 1000}) as context,
    ):
        page, url = context.new_page(), f"http://127.0.0.1:{server.port}"
        for i in range(3):
            engine.add_place(
                f"c{i}", 34 + i / 1e3, -118, f"<b>Cafe {i}", "Café", tags={"partner": i == 2}
            )
            engine.add_place(f"b{i}", 34 + i / 1e3, -118.001, f"Bar {i}", "Bar")
        engine.set_scenario("default", boost=[{"where": {"partner": True}, "times": 3}])
        engine.start_experiment("nearer", {"radius_km": 2})
        key, revision = engine.add_public_key(origins[:1]).secret, engine.revision()
        show(origins[0], key)
        assert engine.revision() == revision

        show(origins[1], engine.add_token("ann").secret, "ann")
        assert [x.place.id for x in engine.feedback("ann", "click")] == ["b0"]
        wait_for(lambda: sum(x.shown for x in engine.click_rates()) == 6)
        page.goto(f"{url}/monitor")
        page.get_by_label("Monitor key").fill(engine.add_key("monitor").secret)
        page.get_by_role("button", name="Open").click()
        expect(page.get_by_role("row", name="New places")).to_contain_text("6 places")
        expect(page.get_by_role("row", name="within 2 km")).to_contain_text("Too few users")
        expect(page.get_by_text("It is too early to tell")).to_be_visible()
        assert violations(page) == []
