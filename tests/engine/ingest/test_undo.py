"""Imports can be listed and undone."""

import polars as pl
import pytest

import nextstop
from tests.support.lives import (
    CAFE,
    OFFICE,
    commuter,
    diary,
    spans,
    track,
    when,
    workdays,
    write_csv,
    write_google,
)

pytestmark = pytest.mark.both_databases


@pytest.mark.parametrize("expired", [False, True])
def test_what_another_import_also_brought_stays(engine, tmp_path, expired):
    right = engine.import_file(write_csv(tmp_path / "right.csv", commuter(2)), user="ann")
    before = spans(engine.visits("ann"))
    wrong = engine.import_file(write_csv(tmp_path / "wrong.csv", commuter(4)), user="ann")
    again = engine.import_file(tmp_path / "right.csv", user="ann")
    assert [(each.name, each.user) for each in engine.imports("ann")] == [
        ("right.csv", "ann"),
        ("wrong.csv", "ann"),
        ("right.csv", "ann"),
    ]
    if expired:
        engine.expire_fixes(1)
    for report in right, wrong:
        engine.undo_import(report.id)
    # A kept stay cannot be mined again, so the last one keeps its end.
    assert spans(engine.visits("ann"))[:-1] == before[:-1]
    engine.undo_import(again.id)
    assert engine.imports() == engine.visits("ann") == engine.areas("ann") == []
    assert [engine.status()[name] for name in ("fixes", "places")] == [0, 0]
    with pytest.raises(nextstop.NotFoundError):
        engine.undo_import(again.id)


def test_someone_elses_export_leaves_nothing_behind_and_takes_nothing(engine, tmp_path):
    engine.import_file(
        write_google(tmp_path / "bob.json", [(CAFE, when(3, 9), when(3, 10))]), user="bob"
    )
    engine.delete_history("bob", when(0), when(1))
    (tmp_path / "bob.geojson").write_bytes(b"".join(engine.export("bob")))
    engine.import_file(write_csv(tmp_path / "ann.csv", track(diary(workdays(2), 0, 2))), user="ann")
    before, status = spans(engine.visits("ann")), engine.status()
    wrong = engine.import_file(tmp_path / "bob.geojson", user="ann")
    assert spans(engine.visits("ann"))[0][0] == when(1)
    engine.undo_import(wrong.id)
    assert (spans(engine.visits("ann")), engine.edits("ann"), engine.status()) == (
        before,
        [],
        status,
    )


def test_a_log_and_a_catalogue_are_undone_but_for_places_in_use(engine, tmp_path):
    catalogue = pl.DataFrame(
        {"id": ["heron", "mill"], "lat": [CAFE[0], OFFICE[0]], "lon": [CAFE[1], OFFICE[1]]}
    )
    places = engine.import_frame(catalogue)
    log = engine.import_frame(
        pl.DataFrame({"user": ["ann", "bob"], "place": "heron", "time": when(0).isoformat()})
    )
    engine.add_visit("bob", "heron", when(0))
    engine.import_file(
        write_google(tmp_path / "g.json", [(OFFICE, when(1, 9), when(1, 10))]), user="cat"
    )
    assert engine.visits("cat")[0].place_id == "mill"
    assert engine.as_user("ann").imports() == []
    with pytest.raises(nextstop.NotFoundError):
        engine.as_user("ann").undo_import(log.id)
    for report in log, places:
        engine.undo_import(report.id)
    assert [len(engine.visits(user)) for user in ("ann", "bob", "cat")] == [0, 1, 1]
    assert engine.visits("cat")[0].place_id != "mill"
    assert engine.recommend("ann", near=CAFE) == []  # no catalogue vouches for it any more
    assert engine.place("heron").private


def test_undoing_a_running_import_ends_it(engine, tmp_path):
    def undo(task, done, total):
        if task == "Storing visits":
            engine.undo_import(engine.imports()[0].id)

    (tmp_path / "files").mkdir()
    write_google(tmp_path / "files/a.json", workdays(1))
    write_csv(tmp_path / "files/b.csv", commuter(1))
    with pytest.raises(nextstop.InputError, match="undone"):
        engine.import_file(tmp_path / "files", user="ann", progress=undo)
    assert (engine.imports(), engine.visits("ann")) == ([], [])
