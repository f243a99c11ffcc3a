import csv

import polars as pl

import nextstop
from nextstop.engine.guide import recommendation_file

NOW = "2031-05-09T19:00"


def test_the_file_holds_each_users_answer(run, town_file, tmp_path, monkeypatch):
    monkeypatch.setattr(recommendation_file, "USERS_AT_ONCE", 4)
    monkeypatch.setattr(recommendation_file, "ROWS_PER_PART", 10)
    run("import", town_file)
    run("users", "add", "newcomer")
    parquet, text = tmp_path / "[all].parquet", tmp_path / "all.CSV"
    done = run("recommend-all", parquet, "-n", 3, "--now", NOW, "--json")
    assert done.json() == {"users": 16, "rows": 48, "users_with_none": 0}
    assert "Scoring users" in done.err
    assert parquet.stat().st_mode & 0o077 == 0
    table = pl.read_parquet(parquet.read_bytes())
    assert (table["model"][0], table["model"][-1]) == ("built-in", "counting")
    for user in table["user"][0], table["user"][-4], "newcomer":
        rows = table.filter(user=user).to_dicts()
        single = run("recommend", user, "-n", 3, "--now", NOW, "--json").json()
        assert [row["rank"] for row in rows] == [1, 2, 3]
        for row, item in zip(rows, single, strict=True):
            assert all(row[name] == item[name] for name in recommendation_file.FIELDS)

    run("recommend-all", text, "-n", 3, "--now", NOW)
    same = "user", "rank", "place_id", "score"
    assert pl.read_csv(text).select(same).equals(table.select(same))

    assert "exists already" in run("recommend-all", text).code
    assert ".parquet or .csv" in run("recommend-all", tmp_path / "all.xlsx").code
    for bad in ("-n", 0), ("--radius-km", -1):
        assert "must be" in run("recommend-all", text, "--force", *bad).code
    assert pl.read_csv(text).height == 48
    assert "and so no row: 1." in run("recommend-all", text, "--force", "--radius-km", 50).out


def test_users_text_stays_text_in_a_spreadsheet(run, home, tmp_path):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", "\uff1d1", "'t Hoekje", 'Café "A", =B']
    text, parquet = tmp_path / "all.csv", tmp_path / "all.parquet"
    with nextstop.open(home) as engine:
        for name in names:
            engine.add_place(name, -33.9, 18.4, name, name)
        assert run("recommend-all", parquet, "--home", home, "--json").json()["rows"] == 0
        assert pl.read_parquet(parquet).columns[:3] == ["user", "rank", "place_id"]
        engine._context.access.issue("user", "=me")
    for path in text, parquet:
        assert run("recommend-all", path, "--home", home, "--force").code == 0
    rows = list(csv.DictReader(text.read_text("utf-8").splitlines()))
    for column in "place_id", "name", "category":
        assert {row[column] for row in rows} == {f"'{x}" for x in names[:-1]} | {names[-1]}
    assert {(row["user"], row["lat"]) for row in rows} == {("'=me", "-33.9")}
    assert set(pl.read_parquet(parquet)["name"]) == set(names)
