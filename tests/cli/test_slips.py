"""A mistyped name costs no data."""

import json

import pytest

import nextstop
from nextstop.engine import demo
from nextstop.evaluation.report.page import Report
from nextstop.simulation import simulate
from tests.support.lives import when


@pytest.mark.parametrize("line", ["backup b", "forget ann -y", "export ann", "visits ann", "mine"])
def test_a_mistyped_folder_is_refused(run, tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    assert "no nextstop data" in run(*line.split(), "--home", "typo").code
    assert list(tmp_path.iterdir()) == []


def test_the_status_of_a_mistyped_folder_makes_no_store(run, tmp_path):
    shown = run("status", "--json", "--home", tmp_path / "typo")
    assert (shown.json()["home"], shown.json()["users"]) == (str(tmp_path / "typo"), 0)
    assert "no nextstop data" in shown.err and not (tmp_path / "typo").exists()


def test_a_file_is_replaced_only_when_asked_and_only_whole(run, tmp_path, monkeypatch):
    def failing(*_):
        yield b"{"
        raise nextstop.StoreError("The database is gone.")

    run("users", "add", "ann")
    (folder := tmp_path / "out").mkdir()
    (file := folder / "precious").write_text("mine")
    file.chmod(0o644)
    assert "exists already" in run("export", "ann", file).code
    assert "exists already" in run("forecast", "ann", "--ics", file).code
    with monkeypatch.context() as patch:
        patch.setattr(nextstop.Engine, "export", failing)
        assert "is gone" in run("export", "ann", file, "--force").code
        assert "is gone" in run("export", "ann", folder / "new").code
    assert (list(folder.iterdir()), file.read_text()) == ([file], "mine")
    assert run("export", "ann", file, "--force").code == 0
    assert json.loads(file.read_text())["type"] == "FeatureCollection"
    assert file.stat().st_mode & 0o777 == 0o600
    assert [run("forecast", "ann", "--ics", folder / "week.ics").code for _ in "12"] == [0, 0]


def test_a_report_replaces_no_other_page(tmp_path):
    (page := tmp_path / "index.html").write_text("<title>My site</title>")
    with pytest.raises(nextstop.InputError, match="not a report"):
        Report(page)


@pytest.mark.parametrize("added", ["user", "visit", "place", "file", "server", None])
def test_the_demo_replaces_only_an_untouched_demo(tmp_path, monkeypatch, added):
    monkeypatch.setattr(demo, "simulate", lambda **_: simulate(people=2, days=2))
    town, files, track = demo.write_town(folder := tmp_path / "demo")
    with nextstop.open(folder) as engine:
        engine.import_files([*files, track])
        match added:
            case "user":
                engine._context.access.issue("user", "me")
            case "visit":
                engine.add_visit(town.people[0].id, engine.search_places()[0].id, when(0))
            case "place":
                engine.add_place("mine", 40, -8)
            case "file":
                (folder / "monday.backup").touch()
            case "server":
                with pytest.raises(nextstop.StoreError, match="is open in"):
                    demo.write_town(folder)
    if added in (None, "server"):
        demo.write_town(folder)
    else:
        with pytest.raises(nextstop.InputError, match="left alone"):
            demo.write_town(folder)
    assert (folder / "nextstop.db").exists() == (added not in (None, "server"))
