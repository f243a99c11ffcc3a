"""What is stored in whole columns is what would be stored row by row."""

from dataclasses import replace
from random import Random

import polars as pl
import pytest
from sqlalchemy import select

import nextstop
from nextstop.engine.history import evidence
from nextstop.engine.ingest import importer
from nextstop.store import schema
from nextstop.store.places import catalogue
from tests.support.catalogues import bring, exported, place

pytestmark = pytest.mark.both_databases
START_S, FAR_AHEAD_S = 1_700_000_000, 4_000_000_000


def listing(rng, ids):
    rows = [
        {
            "place": f"p{i}",
            "lat": 40 + i / 100 + rng.choice([0, 0, 0, 0.001]),
            "lon": -74.0,
            "name": rng.choice([f"Name {i}"] * 4 + ["Other", None]),
            "category": "Home (private)" if i % 7 == 0 else rng.choice(["Bar"] * 4 + [None]),
        }
        for i in ids
    ]
    return pl.DataFrame(rows)


def log(rng):
    rows = listing(rng, rng.choices(range(40), k=120))
    times_s = [START_S + 7200 * rng.randrange(12) for _ in range(119)] + [FAR_AHEAD_S]
    users = rng.choices(["tracked", *"abcdefg"], k=120)
    ends_s = [t + 600 if user == "g" else None for user, t in zip(users, times_s, strict=True)]
    rows = rows.with_columns(user=pl.Series(users), time=pl.Series(times_s), end=pl.Series(ends_s))
    return pl.concat([rows, rows.head(5)])


def story(engine):
    """The reports and the tables after each of some overlapping imports, and their undoing."""
    rng, reports, told = Random(0), [], []
    engine.import_frame(pl.DataFrame({"time": [START_S], "lat": 1.0, "lon": 1.0}), user="tracked")
    places, first = listing(rng, range(20)), log(rng)
    closing = listing(rng, range(10, 30)).with_columns(closed=pl.col("lat") > 40.25)
    translated = listing(rng, range(38, 44)).with_columns(**{"name:fi": pl.lit("Nimi")})
    bare = log(rng).select("user", "place", "time")
    for frame in places, places, first, first, closing, log(rng), translated, bare, places:
        reports.append(engine.import_frame(frame))
        told.append((replace(reports[-1], id=""), tables(engine)))
        if frame is closing:
            engine.correct_place("p12", name="Corrected")
    for report in reports:
        engine.undo_import(report.id)
        told.append(tables(engine))
    return told


def tables(engine):
    place, visit = schema.places.c, schema.visits.c
    queries = (
        select(*(x for x in place if x.name not in ("key", "revision"))).order_by(place.key),
        select(*schema.place_listings.c["id", "number", "stated", "sources"]).order_by(
            "place_key", "number"
        ),
        select(schema.private_marks).order_by("digest"),
        select(schema.users.c.id, place.id, *visit["time_s", "offset_s", "evidence", "sources"])
        .select_from(schema.visits.join(schema.users))
        .join(schema.places, place.key == visit.place_key)
        .order_by(visit.user_key, visit.time_s, place.id),
    )
    with engine._context.database.read() as connection:
        return [connection.execute(query).all() for query in queries]


def test_columns_and_rows_store_the_same(engine, tmp_path, monkeypatch):
    monkeypatch.setattr(importer, "ROWS_PER_TRANSACTION", 60)
    in_columns = story(engine)
    first_log = in_columns[2][0]
    assert (first_log.skipped, first_log.added + first_log.duplicate) == (1, 124)
    assert in_columns[3][0].added == 0 < first_log.added
    assert in_columns[-1][-1] == []

    monkeypatch.setattr(catalogue, "put_plain", lambda _, x, *__: (0, list(range(len(x["id"])))))
    monkeypatch.setattr(
        evidence,
        "store_log",
        lambda c, x, source: evidence.store_visits(c, x.rows(), source, False),
    )
    with nextstop.open(tmp_path / "by-rows") as other:
        assert story(other) == in_columns


def test_a_place_that_is_erased_during_an_import_is_not_remembered(engine, monkeypatch):
    monkeypatch.setattr(importer, "ROWS_PER_TRANSACTION", 2)
    rows = pl.DataFrame(
        {"user": [*"abcd"], "place": ["flat", "bar"] * 2, "category": ["Home (private)", "Bar"] * 2}
    ).with_columns(lat=40.0, lon=-74.0, time=START_S)

    def erase(task, done, total):
        if (task, done) == ("Storing visits", 2):
            engine.forget("a")

    report = engine.import_frame(rows, progress=erase)
    assert (report.added, report.skipped) == (3, 1)
    assert [[x.place_id for x in engine.visits(user)] for user in "bcd"] == [["bar"], [], ["bar"]]


def test_an_exports_places_are_stored_in_several_transactions(engine, tmp_path, monkeypatch):
    own = [place(f"p{k}", f"Stall {k}", 300 * k) for k in range(5)]
    with nextstop.open(tmp_path / "old") as old:
        bring(old, *own, user="ann")
        export = exported(old, "ann", tmp_path / "ann.geojson")
    sizes, store = [], importer.own_places
    monkeypatch.setattr(importer, "ROWS_PER_TRANSACTION", 2)
    monkeypatch.setattr(importer, "own_places", lambda *x: sizes.append(len(x[2])) or store(*x))
    engine.import_file(export, user="ann")
    assert sizes == [2, 2, 1]
    assert len(engine.search_places("stall", user="ann")) == 5
