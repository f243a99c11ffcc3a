import subprocess
import sys

import pytest


def test_from_a_file_to_recommendations(run, town_file):
    rows = len(town_file.read_text().splitlines()) - 1
    assert run("import", town_file, "--json").json()["added"] == rows
    assert f"0 added, {rows:,} duplicate, 0 skipped" in run("import", town_file).out
    trained = run("train", "--model", "janicp", "--set", "epochs=1")
    assert "Now using janicp" in trained.out
    assert "Epoch 1" in trained.err
    status = run("status", "--json").json()
    assert (status["users"], status["visits"], status["model"]) == (15, rows, "janicp")
    items = run("recommend", "ada", "-n", 3, "--only", "new", "--json").json()
    assert [item["is_new"] for item in items] == [True] * 3
    assert items[0]["name"] in run("recommend", "ada", "--only", "new").out


def test_a_visits_file_with_a_separate_places_file(run, tmp_path):
    (tmp_path / "visits.csv").write_text("user,place,time\n007,NA,2024-03-01 20:00\n")
    (tmp_path / "places.csv").write_text("id,name,lat,lon\nNA,Pier,34.01,-118.5\n")
    assert run("import", tmp_path / "visits.csv", tmp_path / "places.csv").code == 0
    known = "recommend", "007", "--only", "known", "--json", "--now"
    assert run(*known, "2024-03-02T03:59Z").json() == []
    assert run(*known, "2024-03-02T04:00Z").json()[0]["place_id"] == "NA"


def test_mine_and_expire_give_their_counts(run, tmp_path):
    (tmp_path / "track.csv").write_text("time,lat,lon\n2024-03-01 20:00,34.01,-118.5\n")
    run("import", tmp_path / "track.csv")
    assert run("mine", "--json").json() == {"users": 0}
    assert run("expire", "--keep-days", 1, "--json").json() == {"fixes": 1}


def test_home_goes_before_or_after_the_command(run, tmp_path):
    assert run("status", "--json", "--home", tmp_path / "a").json()["home"] == str(tmp_path / "a")
    assert run("--home", tmp_path / "b", "status", "--json").json()["home"] == str(tmp_path / "b")


def test_evaluate(run, town_file):
    models = "--model", "popular", "--model", "counting"
    results = run("evaluate", town_file, *models, "--later", "--json").json()
    assert results["counting"]["board"] == "later"
    assert results["counting"]["mrr"] > 2 * results["popular"]["mrr"]
    table = run("evaluate", town_file, *models, "--later").out
    assert f"{results['counting']['mrr']:.3f}" in table
    assert "New places" in table


def test_names_stay_text_in_the_terminal(run, engine):
    engine.add_place("a", 40.7, -74, name="[bold]x[/nope] :smile:")
    engine.add_place("b", 40.7, -74, name="\x1b[2Jgone")
    shown = run("recommend", "me", "--home", engine.home).out
    assert "[bold]x[/nope] :smile:" in shown
    assert "\\x1b[2Jgone" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "missing.csv"], "missing.csv"),
        (["train", "--model", "gpt"], "no model called"),
        (["recommend", "me", "--at", "soon"], "--at takes a time"),
        (["recommend", "me", "--near", "1,2,3"], "--near takes LAT,LON"),
        (["recommend", "me", "--near", "1"], "a place's id or a town"),
        (["recommend", "me", "--radius-km", "1"], "needs near"),
    ],
)
def test_a_refusal_is_one_message(run, arguments, message):
    outcome = run(*arguments)
    assert outcome.code.startswith("Error: ")
    assert message in outcome.code
    assert outcome.out == ""


def test_help_loads_nothing_heavy():
    code = "import sys, nextstop.cli; print({'numpy', 'torch', 'sqlalchemy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_the_demo_keeps_to_its_own_folder(run, tmp_path):
    shown = run("demo", "--home", tmp_path).out
    assert "simulated town" in shown
    assert "You have been here" in shown
    assert "You and two friends meet at" in shown
    assert f"nextstop serve --home {tmp_path / 'demo'} --sign-in ada\n" in shown
    assert run("status", "--json", "--home", tmp_path / "demo").json()["users"] == 40
    assert not (tmp_path / "default-home").exists()


def test_the_demo_deletes_nothing_that_is_not_its_own(run, tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "thesis.txt").write_text("mine")
    assert "left alone" in run("demo", "--home", tmp_path).code
    assert (tmp_path / "demo" / "thesis.txt").read_text() == "mine"
