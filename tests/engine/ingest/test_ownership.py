"""What one person brings is theirs, by every door."""

import polars as pl
import pytest

import nextstop
from tests.support.lives import CAFE, HOME, OFFICE, moved, when

pytestmark = pytest.mark.both_databases


def row(spot, **more):
    return {"time": when(0, 20).isoformat(), "lat": spot[0], "lon": spot[1], **more}


def bring(engine, user, door, *rows):
    frame = pl.DataFrame(rows)
    if door == "column":
        return engine.import_frame(frame.with_columns(user=pl.lit(user)))
    return engine.import_frame(frame, user=user, confined=door == "upload")


@pytest.mark.parametrize("door", ["option", "column", "upload"])
def test_two_diaries_that_share_an_id_share_nothing(engine, door):
    bring(engine, "ann", "option", row(HOME, place="mum", name="Ann's mum"))
    bring(engine, "bob", door, row(moved(HOME, 30), place="mum", name="Bob's mum"))
    assert engine.add_visit("bob", "mum", when(1))
    assert [visit.name for visit in engine.visits("bob")] == ["Bob's mum"] * 2
    assert [item.name for item in engine.recommend("bob", near=HOME)] == ["Bob's mum"]
    assert engine.recommend("cat", near=HOME) == []
    with pytest.raises(nextstop.NotFoundError):
        engine.add_visit("cat", "mum", when(1))
    engine.forget("ann")
    assert engine.status()["places"] == 1


def test_a_log_without_positions_cannot_reach_an_owned_place(engine):
    bring(engine, "ann", "option", row(HOME, place="mum", name="Mum"))
    log = pl.DataFrame({"user": ["ann", "bob"], "place": "mum", "time": when(1).isoformat()})
    report = engine.import_frame(log)
    assert (report.added, report.skipped) == (1, 1)
    assert (len(engine.visits("ann")), engine.visits("bob")) == (2, [])


@pytest.mark.parametrize("catalogue_first", [False, True])
def test_a_diary_and_a_catalogue_agree_on_an_id_only_at_one_position(engine, catalogue_first):
    steps = [
        lambda: bring(
            engine,
            "ann",
            "option",
            row(CAFE, place="1", name="Ours"),
            row(HOME, place="2", name="Flat"),
        ),
        lambda: engine.import_frame(
            pl.DataFrame(
                [
                    {"id": "1", "name": "Heron", "lat": CAFE[0], "lon": CAFE[1]},
                    {"id": "2", "name": "Mill", "lat": OFFICE[0], "lon": OFFICE[1]},
                ]
            )
        ),
    ]
    for step in steps[::-1] if catalogue_first else steps:
        step()
        engine.recommend("bob")
    assert {visit.name for visit in engine.visits("ann")} == {"Heron", "Flat"}
    assert {item.name for item in engine.recommend("bob", near=HOME)} == {"Heron", "Mill"}
    assert bring(engine, "ann", "upload", row(HOME, place="2", name="Flat")).added == 0


def test_a_persons_list_of_places_is_offered_to_them_alone_and_travels_with_them(engine, tmp_path):
    engine.import_frame(
        pl.DataFrame({"name": ["Grandad"], "lat": CAFE[0], "lon": CAFE[1]}), user="ann"
    )
    assert engine.recommend("bob", near=HOME) == engine.search_places(user="bob") == []
    (tmp_path / "ann.geojson").write_bytes(b"".join(engine.export("ann")))
    with nextstop.open(tmp_path / "other") as other:
        other.import_file(tmp_path / "ann.geojson")
        for store in engine, other:
            assert [item.name for item in store.recommend("ann", near=HOME)] == ["Grandad"]
            assert store.recommend("bob", near=HOME) == []
