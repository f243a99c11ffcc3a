"""A correction moves what its scope says, and its reply counts that. The lives are simulated."""

from dataclasses import replace

import pytest

import nextstop
from nextstop import VisitCorrection
from nextstop.store.history import edits
from tests.support.lives import CAFE, HOME, OFFICE, around, commuter, moved, when, write_csv

SPOTS = {"home": HOME, "work": OFFICE, "cafe": CAFE}


@pytest.fixture(autouse=True)
def week(engine, tmp_path):
    evenings = [(CAFE, when(day, 18), when(day, 19)) for day in range(5)]
    engine.import_file(write_csv(tmp_path / "gps.csv", commuter(7, outings=evenings)), user="ann")
    for name, spot in SPOTS.items():
        engine.add_place(name, *moved(spot, 130), name=f"Beside {name}")


def correct(engine, spot, place, scope=None):
    """Corrects the second visit at a spot. Gives the reply, and how many really changed."""
    before = engine.visits("ann")
    done = engine.correct_visit("ann", around(before, SPOTS[spot], 200)[1].id, place, scope)
    pairs = zip(before, engine.visits("ann"), strict=True)
    assert done.visits_changed == sum(a.place_id != b.place_id for a, b in pairs)
    return done


@pytest.mark.parametrize(
    ("spot", "asked", "scope", "changed"),
    [
        ("home", None, "visit", 1),
        ("work", None, "visit", 1),
        ("work", "spot", "spot", 4),
        ("cafe", None, "spot", 5),
        ("cafe", "visit", "visit", 1),
    ],
)
def test_the_scope_is_chosen_stored_and_kept_to(engine, spot, asked, scope, changed):
    before = engine.visits("ann")
    assert correct(engine, spot, spot, asked) == VisitCorrection(scope, changed)
    assert correct(engine, spot, spot, asked) == VisitCorrection(scope, 0)
    (edit,) = engine.edits("ann")
    assert edit.scope == scope
    engine.undo_edit("ann", edit.id)
    assert [v.name for v in engine.visits("ann")] == [v.name for v in before]


def test_at_a_named_area_it_is_one_visit_even_once_the_name_is_gone(engine):
    area = around(engine.areas("ann"), CAFE)[0]
    engine.edit_area("ann", area.id, name="Choir")
    assert correct(engine, "cafe", "cafe") == VisitCorrection("visit", 1)
    engine.edit_area("ann", area.id, name="")
    assert [visit.place_id for visit in engine.visits("ann")].count("cafe") == 1


def test_one_visit_moved_to_a_far_place_gives_no_other_stay_there_that_place(engine):
    engine.add_place("heron", *moved(CAFE, 60), name="Heron")
    assert correct(engine, "work", "heron") == VisitCorrection("visit", 1)


def test_the_scope_can_be_widened_and_narrowed_and_an_exception_made(engine):
    assert correct(engine, "cafe", "cafe", "visit").visits_changed == 1
    assert correct(engine, "cafe", "cafe", "spot").visits_changed == 4
    assert correct(engine, "cafe", "cafe", "visit").visits_changed == 4
    correct(engine, "cafe", "cafe", "spot")
    engine.add_place("otter", *moved(CAFE, -130), name="Otter")
    assert correct(engine, "cafe", "otter", "visit").visits_changed == 1


def test_a_correction_stored_with_no_scope_goes_on_teaching(engine):
    correct(engine, "work", "work")
    with engine._context.database.write() as connection:
        (stored,) = edits.of_user(connection, 1)
        edits.amend(connection, 1, stored, replace(stored.edit, scope=None))
    assert [visit.place_id for visit in engine.visits("ann")].count("work") == 4
    assert engine.edits("ann")[0].scope == "spot"


def test_an_unknown_scope_is_refused(engine):
    with pytest.raises(nextstop.InputError, match="scope"):
        correct(engine, "work", "work", "all")
