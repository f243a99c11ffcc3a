"""An erasure finishes whatever gets in its way, and only the erased account goes."""

import json
import os
import subprocess
import zipfile

import polars as pl
import pytest

import nextstop
from nextstop.engine.accounts import erasure
from nextstop.engine.ingest import importer
from nextstop.store.accounts import erasure as stored_erasure
from nextstop.store.migrate import upgrade
from nextstop.store.sql import wiping
from tests.support.lives import CAFE, HOME, commuter, when, write_csv
from tests.support.released_stores import ROWS
from tests.support.stores import database_of, rows_in, write_old

ANN = "ann-who-leaves"


class Killed(BaseException):
    pass


def killed(*_, **__):
    raise Killed


def traces(home):
    """In another process, since closing a file here would drop SQLite's locks on it."""
    return subprocess.run(["grep", "-rl", ANN, home], capture_output=True, text=True).stdout.split()


@pytest.fixture
def engine(engine, monkeypatch):
    monkeypatch.setattr(erasure, "USUAL_S", 60)
    engine.add_place("cafe", *CAFE)
    engine.add_place("flat", *HOME, name=f"Flat of {ANN}", private=True)
    engine.add_visit(ANN, "flat", when(0))
    engine.add_visit("bob", "cafe", when(0))
    return engine


@pytest.mark.both_databases
def test_a_long_read_delays_only_the_scrubbing(engine, database_url, monkeypatch):
    monkeypatch.setattr(erasure, "BACKGROUND_PATIENCE_S", 0)
    with database_of(engine.home, database_url) as other, other.read() as connection:
        connection.exec_driver_sql("SELECT * FROM users").all()
        engine._context.erasures.accept(ANN)
        assert engine._context.access.users() == ["bob"] and engine._context.erasures.unfinished()
        assert database_url or traces(engine.home)
    monkeypatch.setattr(erasure, "BACKGROUND_PATIENCE_S", 10)
    engine._context.erasures.resume(60)
    assert (engine._context.erasures.unfinished(), traces(engine.home)) == ([], [])


@pytest.mark.parametrize(
    ("owner", "step"),
    [(erasure.Erasures, "_remove_rows"), (erasure, "scrub_model"), (wiping, "wipe")],
)
def test_opening_finishes_an_interrupted_erasure(engine, tmp_path, monkeypatch, owner, step):
    engine.import_file(write_csv(tmp_path / "track.csv", commuter(2)), user=ANN)
    secret = engine._context.access.issue("user", ANN)[1]
    monkeypatch.setattr(stored_erasure, "ROWS_PER_TRANSACTION", 150)
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(owner, step, killed)
        engine.forget(ANN)
    assert engine._context.access.check(secret) is None and engine._context.erasures.unfinished()
    if step == "_remove_rows":
        with pytest.raises(nextstop.StoreError, match="being erased"):
            engine.add_visit(ANN, "cafe", when(1))
    nextstop.open(engine.home).close()
    assert (engine._context.erasures.unfinished(), traces(engine.home)) == ([], [])
    assert [engine.status()[x] for x in ("users", "places", "visits", "fixes")] == [1, 1, 1, 0]


def test_a_resumed_erasure_spares_a_new_account_but_not_the_old_ones_weights(engine, monkeypatch):
    def learnt():
        [manifest] = engine.home.glob("models/*/model.json")
        return set(json.loads(manifest.read_text())["facts"]["users"])

    for day in range(1, 12):
        engine.add_visit([ANN, "bob"][day % 2], "cafe", when(day))
    engine.train("fpmc", settings={"epochs": 1})
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(erasure.Erasures, "_finish", killed)
        engine.forget(ANN)
    engine.add_visit(ANN, "cafe", when(20))
    assert learnt() == {ANN, "bob"}
    engine._context.erasures.resume(60)
    assert ([visit.time for visit in engine.visits(ANN)], learnt()) == ([when(20)], {"bob"})

    engine.train("fpmc", settings={"epochs": 1})
    again = [lambda: (engine.forget(ANN), engine.add_visit(ANN, "cafe", when(21)))]
    engine.train("fpmc", settings={"epochs": 1}, progress=lambda *_: again and again.pop()())
    assert not again and learnt() == {"bob"}


@pytest.mark.parametrize("signs_up_again", [False, True])
def test_an_import_under_way_does_not_bring_its_user_back(engine, tmp_path, signs_up_again):
    def erase_once(*_):
        if not erased:
            erased.append(engine._context.erasures._remove(ANN))
            if signs_up_again:
                engine.add_visit(ANN, "cafe", when(5))

    erased, path = [], write_csv(tmp_path / "track.csv", commuter(1))
    with pytest.raises(nextstop.InputError, match="erased while"):
        engine.import_file(path, user=ANN, progress=erase_once)
    status = engine.status()
    assert (status["users"], status["fixes"], engine.imports()) == (1 + signs_up_again, 0, [])


def test_a_log_of_many_goes_on_without_the_erased(engine, monkeypatch):
    def erase_once(step, done, _):
        if (step, done) == ("Storing visits", 1):
            engine._context.erasures._remove(ANN)

    monkeypatch.setattr(importer, "ROWS_PER_TRANSACTION", 1)
    log = pl.DataFrame({"user": ["bob", ANN, "cat"], "place": "cafe", "time": when(3).isoformat()})
    report = engine.import_frame(log, progress=erase_once)
    assert (report.added, report.skipped, engine._context.access.users()) == (2, 1, ["bob", "cat"])


def with_a_second_user(rows):
    """A copy of all that is the first user's, with a private place of their own."""
    new = {"user_key": 4, "device_key": 2, "name": ANN, "endpoint": ANN, "hash": ANN}
    more = {name: list(found) for name, found in rows.items()}
    for name, found in rows.items():
        for row in found:
            if row.keys() & {"user_key", "device_key"}:
                copy = row | {k: v for k, v in new.items() if k in row}
                if "key" in row:
                    copy["key"] += 1 if name == "devices" else 10
                copy |= {"id": f"{ANN}-{name}"} if "id" in row else {}
                more[name].append(copy | ({"place_key": 3} if row.get("place_key") == 2 else {}))
    more["users"].append(rows["users"][0] | {"key": 4, "id": ANN})
    more["places"].append(rows["places"][1] | {"key": 3, "id": "flat", "name": ANN})
    more["stays"] = [row | {"kept": False} for row in more["stays"]]
    return more


@pytest.mark.parametrize("version", ["0004", "0005", "0006"])
def test_only_that_user_leaves_an_automatic_backup(tmp_path, version):
    def old_store(home, rows):
        write_old(home, None, min(version, "0005"), rows)
        with database_of(home, None) as database, database.exclusive() as connection:
            connection.exec_driver_sql("UPDATE sqlite_sequence SET seq = 20")  # alike in both
            upgrade(connection, version)
        return rows_in(home)

    both = with_a_second_user(ROWS)
    wanted = old_store(tmp_path / "alone", ROWS | {"stays": both["stays"][:1]})
    old_store(tmp_path / "old", both)
    backup = tmp_path / f"old/before-upgrade/schema-{version}.backup"
    with nextstop.open(tmp_path / "old") as engine:
        os.utime(backup, (1e9, 1e9))
        engine.forget(ANN)
    assert (backup.stat().st_mtime, backup.stat().st_mode & 0o777) == (1e9, 0o600)
    with zipfile.ZipFile(backup) as archive:
        assert not any(ANN.encode() in archive.read(name) for name in archive.namelist())
    nextstop.restore(backup, tmp_path / "restored")
    left = rows_in(tmp_path / "restored")
    for table in wanted:  # the upgrade to 0006 numbers and dates these as it goes
        if table in ("edits", "pending_changes"):
            assert len(left[table]) == len(wanted[table])
        else:
            assert left[table] == wanted[table]


@pytest.mark.parametrize("loss", ["erasure", "undoing", "deletion"])
@pytest.mark.both_databases
def test_a_place_marked_private_stays_so(engine, loss):
    refuge = pl.DataFrame({"id": "refuge", "name": "Refuge", "lat": CAFE[0], "lon": CAFE[1] + 0.01})
    marking = engine.import_frame(refuge.with_columns(private=True))
    if loss == "undoing":
        engine.undo_import(marking.id)
    else:
        engine.add_visit("cat", "refuge", when(1))
        if loss == "erasure":
            engine._context.erasures._remove("cat")
        else:
            engine.delete_history("cat", when(0), when(2))
    assert engine.import_frame(refuge).places_added == (loss != "deletion")
    assert [place.id for place in engine.search_places(user="bob")] == ["cafe"]


def test_undoing_a_public_catalogue_marks_nothing(engine):
    park = pl.DataFrame({"id": "park", "name": "Park", "lat": CAFE[0], "lon": CAFE[1] + 0.01})
    engine.undo_import(engine.import_frame(park).id)
    engine.import_frame(park)
    assert not engine._context.places.get("park").private
