from nextstop.cli import scenarios
from nextstop.core.records.scenarios import Estimate


def test_the_guides_commands(run, town_file):
    run("import", town_file)
    user = town_file.read_text().splitlines()[1].split(",")[0]
    found = run("discover", user, "-n", 3, "--kind", "food", "--kind", "cafe", "--json").json()
    assert [item["kind"] in ("food", "cafe") for item in found] == [True] * 3
    first = found[0]["place_id"]
    assert first in run("discover", user, "--kind", "food", "--kind", "cafe").out
    assert f"from {found[0]['name']}" in " ".join(run("similar", first).out.split())

    assert run("feedback", "add", user, first, "dislike").code == 0
    assert found[0]["name"] in run("feedback", "list", user, "--kind", "dislike").out
    assert first not in [x["place_id"] for x in run("discover", user, "--json").json()]
    run("feedback", "remove", user, first)
    assert run("feedback", "list", user, "--json").json() == []

    assert "Fri 19:00" in run("plan", user, "food", "nightlife", "--start", "2031-05-09T19:00").out
    assert "named xyzzy" in run("plan", user, "xyzzy").code

    stored = run("evaluate", "--discover", "--json").json()
    assert stored["discover"]["destinations"] == 1 > stored["discover"]["recall@10"] > 0
    assert f"{stored['discover']['recall@10']:.3f}" in run("evaluate", town_file, "--discover").out
    assert "goes only with" in run("evaluate", "--discover", "--time-given").code


def test_a_gain_is_given_in_points():
    assert scenarios._points(Estimate(0.23, -0.014, 0.312)) == ["+23.0 points", "-1.4 to +31.2"]
