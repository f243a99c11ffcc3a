from tests.support.lives import commuter, write_csv


def test_trips_to_a_hidden_area_are_marked(run, tmp_path):
    run("import", write_csv(tmp_path / "a.csv", commuter(5)), "--user", "me")
    assert "(hidden)" not in run("trips", "me").out
    work = next(x for x in run("areas", "me", "--json").json() if x["name"] == "Work")
    run("areas", "me", "--hide", work["id"])
    assert run("trips", "me").out.count("(hidden)") == 10


def test_no_town_is_new_in_a_whole_history(run, tmp_path):
    run("import", write_csv(tmp_path / "a.csv", commuter(2)), "--user", "me")
    towns = run("summary", "me").out.partition("Towns")[2]
    assert "around 40.2, -8.4" in towns
    assert "(new)" not in towns
