"""The evaluation report, as a file opened in a browser."""

import nextstop
from nextstop.evaluation.comparison import Entry
from nextstop.evaluation.papers.models import GROUPS

HOSTILE = "<img src=x onerror=alert(1)> $\\frac$"


def test_it_stands_alone_and_shows_the_results(browser, town_file, tmp_path, monkeypatch):
    entries = {"counting": Entry("counting"), HOSTILE: Entry("popular")}
    monkeypatch.setitem(GROUPS, "baselines", entries)
    wanted = ["data", "baselines", "periods"]
    results = nextstop.reproduce(town_file, report=tmp_path / "r.html", experiments=wanted)
    with browser.new_context(viewport={"width": 390, "height": 844}) as context:
        page, asked = context.new_page(), []
        page.on("request", lambda request: asked.append(request.url.partition(":")[0]))
        page.goto((tmp_path / "r.html").as_uri())
        assert [scheme for scheme in asked if scheme != "data"] == ["file"]
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 5
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        row = page.get_by_role("row").filter(has_text=HOSTILE).first
        expected = f"{results['models'][HOSTILE]['precision@1']:.3f}".removeprefix("0")
        assert row.get_by_role("cell").first.inner_text().startswith(expected)
