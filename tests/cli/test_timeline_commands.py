import io
import shlex
import sys
from datetime import datetime

import pytest

import nextstop
from tests.support.daily_life import WORK, life, write_track

TUESDAY = "--since", "2024-02-06", "--until", "2024-02-07"


@pytest.fixture
def track(run, tmp_path):
    """Two days, imported: home, work, home, work, home."""
    path = write_track(tmp_path / "track.csv", life(2))
    assert run("import", path, "--user", "me").code == 0
    return path


def visits(run, *options):
    return run("visits", "me", *options, "--json").json()


def follow_hint(run, outcome):
    """Run the command that the last line offers."""
    return run(*shlex.split(outcome.out.splitlines()[-1].split(": nextstop ")[1]))


def test_visits_their_sources_and_time_spent(run, track):
    found = visits(run, *TUESDAY)
    assert [visit["time"][:16] for visit in found] == ["2024-02-06T09:00", "2024-02-06T17:00"]
    assert "Tue 2024-02-06 09:00" in run("visits", "me").out
    (imported,) = run("imports", "--json").json()
    (source,) = visits(run, "--sources", found[0]["id"])
    assert (source["evidence"], source["import_id"]) == ("fixes", imported["id"])
    assert "track.csv" in run("visits", "me", "--sources", found[0]["id"]).out
    assert "no visit" in run("visits", "you", "--sources", found[0]["id"]).code
    assert "--since" in run("visits", "me", "--sources", found[0]["id"], *TUESDAY).code
    spent = run("time-spent", "me", *TUESDAY, "--by", "place", "--json").json()
    assert [(round(each["hours"]), each["visits"]) for each in spent] == [(16, 2), (8, 1)]
    assert spent[1]["id"] == found[0]["place_id"]
    assert run("time-spent", "me", *TUESDAY).out.split()[-2:] == ["7.9", "1"]
    assert run("mine", "--json").json() == {"users": 0}
    assert run("mine", "--rebuild", "--json").json() == {"users": 1}
    assert visits(run, *TUESDAY) == found


def test_edits_are_made_listed_and_undone_and_names_stay_text(run, track):
    with nextstop.open() as engine:
        engine.add_place("lab", 34.2, -118.2, "[b]Lab\x1b[2J")
    before = visits(run)
    (edit,) = run("correct-visit", "me", before[1]["id"], "lab", "--json").json()["edits"]
    assert (edit["kind"], visits(run)[1]["place_id"]) == ("corrected_visit", "lab")
    assert run("edits", "me", "--json").json() == [edit]
    for command in ["visits"], ["edits"], ["time-spent", "--by", "place"]:
        assert r"[b]Lab\x1b[2J" in run(*command, "me").out
    assert "no edit" in run("undo-edit", "you", edit["id"]).code
    assert run("undo-edit", "me", edit["id"], "--json").json() == {"undone": edit["id"]}
    assert visits(run) == before

    deleted = run("delete-visit", "me", before[1]["id"])
    run("import", track, "--user", "me")
    assert before[1]["time"] not in [visit["time"] for visit in visits(run)]
    assert follow_hint(run, deleted).code == 0
    assert [visit["time"] for visit in visits(run)] == [visit["time"] for visit in before]


def test_taking_back_a_check_in_leaves_the_stay(run, track):
    with nextstop.open() as engine:
        engine.add_place("office", *WORK, "The Office", "Office")
        stay = engine.visits("me")[1]
        engine.add_visit("me", "office", stay.time.replace(hour=10))
    assert "GPS, check-in" in run("visits", "me").out
    assert run("delete-visit", "me", stay.id, "--check-in-only").code == 0
    assert (visits(run)[1]["id"], visits(run)[1]["sources"]) == (stay.id, ["fixes"])
    assert "no check-in" in run("delete-visit", "me", stay.id, "--check-in-only").code


def test_a_deleted_span_is_refilled_only_once_it_is_undone(run, track):
    assert "no user" in run("delete-history", "mee", *TUESDAY).code
    assert "--until" in run("delete-history", "me", *TUESDAY[:3], "soon").code
    deleted = run("delete-history", "me", *TUESDAY)
    assert run("import", track, "--user", "me", "--json").json()["skipped"] == 288
    assert "still gone" in follow_hint(run, deleted).out
    assert visits(run, *TUESDAY) == []
    assert run("import", track, "--user", "me", "--json").json()["added"] == 288


def test_an_import_under_the_wrong_user_is_undone(run, track):
    wrong = run("import", track, "--user", "you")
    assert [each["user"] for each in run("imports", "--json").json()] == ["me", "you"]
    (listed,) = run("imports", "you", "--json").json()
    assert listed["id"] in run("imports").out
    assert follow_hint(run, wrong).code == 0
    assert (run("visits", "you", "--json").json(), len(visits(run))) == ([], 5)
    assert "no import" in run("undo-import", listed["id"]).code


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("command", ["delete-visit", "delete-history", "undo-import", "forget"])
def test_a_terminal_is_asked_before_a_deletion(run, track, monkeypatch, command):
    before = visits(run)
    arguments = {
        "delete-visit": ["me", before[1]["id"]],
        "delete-history": ["me", *TUESDAY],
        "undo-import": [run("imports", "--json").json()[0]["id"]],
        "forget": ["me"],
    }[command]
    monkeypatch.setattr(sys, "stdin", Terminal("n\nn\n"))
    refused = run(command, *arguments)
    assert (refused.code, "[y/N]" in refused.err, visits(run)) == (1, True, before)
    assert run(command, *arguments, "--yes").code == 0
    assert len(visits(run)) < len(before)


def test_a_correction_takes_a_scope_and_says_how_many_visits_changed(run, track):
    with nextstop.open() as engine:
        engine.add_place("annex", WORK[0] + 0.001, WORK[1], "Annex")
    correct = "correct-visit", "me", visits(run)[1]["id"], "annex", "--scope"
    assert "1 visit changed" in run(*correct, "visit").out
    done = run(*correct, "spot", "--json").json()
    assert (done["scope"], done["visits_changed"], done["edits"][0]["scope"]) == ("spot", 1, "spot")


def test_a_day_before_a_journey_is_deleted_by_that_days_clocks(run, track):
    with nextstop.open() as engine:
        engine.add_place("tokyo", 35.68, 139.77)
        engine.add_visit("me", "tokyo", datetime.fromisoformat("2024-03-01"))
    (edit,) = run("delete-history", "me", *TUESDAY, "--json").json()["edits"]
    assert (edit["time"], edit["end"]) == ("2024-02-06T00:00:00-08:00", "2024-02-07T00:00:00-08:00")
