"""Edits hold against later data, and against each other."""

import pytest

import nextstop
from tests.support.lives import (
    CAFE,
    CLINIC,
    HOME,
    MINUTE,
    OFFICE,
    around,
    commuter,
    diary,
    moved,
    spans,
    track,
    when,
    workdays,
    write_csv,
    write_google,
)

EVENINGS = [(CLINIC, when(day, 19), when(day, 20)) for day in range(4)]


@pytest.fixture
def bring(engine, tmp_path):
    def bring(write, rows):
        return engine.import_file(write(tmp_path / "file", rows), user="ann")

    return bring


def at(engine, spot):
    return around(engine.visits("ann"), spot, 400)


@pytest.mark.both_databases
def test_a_deleted_visit_is_gone_whichever_source_claims_it_and_can_be_restored(engine, bring):
    bring(write_google, EVENINGS[:2])
    engine.delete_visit("ann", at(engine, CLINIC)[0].id)
    bring(write_google, [(moved(s, 150), a - 4 * MINUTE, b, "renamed") for s, a, b in EVENINGS[:2]])
    bring(write_csv, track(diary(EVENINGS[:2], 0, 2)))
    assert spans(at(engine, CLINIC)) == [EVENINGS[1][1:]]
    (edit,) = engine.edits("ann")
    assert (edit.kind, edit.time, edit.end) == ("deleted_visit", *EVENINGS[0][1:])
    engine.undo_edit("ann", edit.id)
    assert spans(at(engine, CLINIC)) == [each[1:] for each in EVENINGS[:2]]
    with pytest.raises(nextstop.NotFoundError):
        engine.undo_edit("ann", edit.id)


def test_a_deletion_leaves_another_spot_at_that_time(engine, bring):
    bring(write_google, EVENINGS[:1])
    engine.delete_visit("ann", at(engine, CLINIC)[0].id)
    bring(write_csv, track([(CAFE, *EVENINGS[0][1:])]))
    assert spans(engine.visits("ann")) == [EVENINGS[0][1:]]


@pytest.mark.parametrize("check_in_only", [False, True])
def test_a_visit_made_of_a_check_in_and_a_stay(engine, bring, check_in_only):
    engine.add_place("clinic", *moved(CLINIC, 90))
    bring(write_csv, track(diary(EVENINGS[:1], 0, 1)))
    engine.add_visit("ann", "clinic", when(0, 19) - 2 * MINUTE)
    (visit,) = at(engine, CLINIC)
    engine.delete_visit("ann", visit.id, check_in_only=check_in_only)
    assert [left.sources for left in at(engine, CLINIC)] == [["fixes"]] * check_in_only


def test_taking_back_a_far_check_in_leaves_the_stay_whole(engine, bring):
    engine.add_place("heron", *CAFE)
    bring(write_csv, commuter(1))
    before = engine.visits("ann")
    engine.add_visit("ann", "heron", when(0, 11))
    engine.delete_visit("ann", at(engine, CAFE)[0].id)
    assert engine.visits("ann") == before


def test_a_correction_grows_and_later_stays_follow_it(engine, bring):
    engine.add_place("nails", *moved(CLINIC, 8), name="Nails")
    engine.add_place("dojo", *moved(CLINIC, -60), name="Dojo")
    fixes = track(diary(EVENINGS, 0, 4))
    bring(write_csv, [fix for fix in fixes if fix[0] < when(1, 19.5)])
    ongoing = at(engine, CLINIC)[1]
    for _ in range(2):
        engine.correct_visit("ann", ongoing.id, "dojo")
    bring(write_csv, fixes)
    assert [visit.name for visit in at(engine, CLINIC)] == ["Nails", "Dojo", "Dojo", "Dojo"]
    assert (at(engine, CLINIC)[1].id, at(engine, CLINIC)[1].end) == (ongoing.id, when(1, 20))
    assert len(engine.edits("ann")) == 1


def test_later_stays_at_work_follow_a_correction_of_one_of_the_usual_length(engine, bring):
    engine.add_place("studio", *moved(OFFICE, 30), name="Studio")
    days = [day for day in range(21) if day % 7 < 5]
    shifts = [(OFFICE, when(day, h), when(day, h + 2.5)) for day in days for h in (9, 13.5)]
    bring(write_csv, track(diary(shifts, 0, 21)))
    assert at(engine, OFFICE)[0].name == "Work"
    engine.correct_visit("ann", at(engine, OFFICE)[-4].id, "studio", scope="spot")
    assert [visit.place_id for visit in at(engine, OFFICE)[-4:]] == ["studio"] * 4


def test_a_correction_holds_when_earlier_fixes_make_the_visit_begin_sooner(engine, bring):
    engine.add_place("heron", *CAFE)
    fixes = commuter(3)
    bring(write_csv, [fix for fix in fixes if fix[0] >= when(1, 16)])
    engine.correct_visit("ann", at(engine, OFFICE)[0].id, "heron")
    bring(write_csv, fixes)
    assert spans(at(engine, CAFE)) == [workdays(3)[1][1:]]


def test_a_correction_to_a_far_place_is_about_that_visit_alone(engine, bring):
    engine.add_place("heron", *CAFE)
    bring(write_csv, commuter(3))
    engine.correct_visit("ann", at(engine, OFFICE)[1].id, "heron")
    assert spans(at(engine, CAFE)) == [workdays(3)[1][1:]]
    assert len(at(engine, OFFICE)) == 2


def test_a_visit_can_be_corrected_to_home_and_checked_in_at_it(engine, bring):
    bring(write_csv, track(diary(EVENINGS[:1], 0, 3)))
    home = engine.visits("ann")[0].place_id
    engine.correct_visit("ann", at(engine, CLINIC)[0].id, home)
    engine.add_visit("ann", home, when(1, 12))
    assert [visit.place_id for visit in engine.visits("ann")] == [home] * 3


@pytest.mark.both_databases
@pytest.mark.parametrize("source", ["fixes", "export", "expired fixes"])
def test_a_deleted_span_cuts_visits_and_is_neither_bridged_nor_refilled(engine, bring, source):
    write, rows = (
        (write_google, diary(workdays(1), 0, 2))
        if source == "export"
        else (write_csv, commuter(1) + track([(HOME, when(1), when(2) - MINUTE)]))
    )
    bring(write, rows)
    if source == "expired fixes":
        engine.expire_fixes(1)
    for hours in (8, 19), (30, 32):
        engine.delete_history("ann", *(when(0, hour) for hour in hours))
    left = [(when(0), when(0, 8)), (when(0, 19), when(1, 6)), (when(1, 8), when(2) - MINUTE)]
    assert spans(engine.visits("ann")) == left
    assert bring(write, rows).skipped > 0
    assert spans(engine.visits("ann")) == left
    assert f"{OFFICE[1]:.3f}" not in b"".join(engine.export("ann")).decode()


def test_deleting_the_rest_of_time_does_not_silence_a_tracker(engine, bring):
    bring(write_csv, commuter(1))
    engine.delete_history("ann", when(0), when(20_000))
    assert engine.edits("ann")[0].end <= engine.edits("ann")[0].made + MINUTE


@pytest.mark.parametrize("hours", [(8, 13.5), (12, 14), (12.5, 18)])
def test_edits_of_a_visit_outlast_a_deleted_span_over_part_of_it(engine, bring, hours):
    engine.add_place("hub", *CAFE, name="Hub")
    bring(write_csv, commuter(2))
    first, second = at(engine, OFFICE)
    engine.delete_visit("ann", first.id)
    engine.correct_visit("ann", second.id, "hub")
    for day in 0, 1:
        engine.delete_history("ann", *(when(day, hour) for hour in hours))
    assert not at(engine, OFFICE)
    parts = [(a, b) for a, b in [(9, hours[0]), (hours[1], 17)] if a < b]
    found = [(visit.time, visit.end) for visit in at(engine, CAFE)]
    assert len(found) == len(parts)
    for (start, end), (a, b) in zip(found, parts, strict=True):
        assert start == when(1, a) and when(1, b) - 10 * MINUTE <= end <= when(1, b)


def test_a_name_shows_wherever_the_spot_does_and_credits_no_shop(engine, bring):
    engine.add_place("nails", *CLINIC, name="Nails")
    bring(write_csv, track(diary(EVENINGS[:2], 0, 2)))
    engine.edit_area("ann", around(engine.areas("ann"), CLINIC)[0].id, name="Sam's")
    bring(write_google, EVENINGS[2:])
    assert [visit.name for visit in at(engine, CLINIC)] == ["Sam's"] * 4
    known = around(engine.recommend("ann", now=when(5), only="known"), CLINIC)
    assert [item.name for item in known] == ["Sam's"]


def test_a_hidden_spot_is_never_suggested_whatever_comes_to_be_there(engine, bring):
    def suggested():
        return around(engine.recommend("ann", now=when(5)), CLINIC)

    bring(write_csv, track(diary(EVENINGS, 0, 4)))
    area = around(engine.areas("ann"), CLINIC)[0]
    engine.edit_area("ann", area.id, hidden=True)
    bring(write_google, [(moved(spot, 95), *span) for spot, *span in EVENINGS])
    assert not suggested()
    engine.add_place("clinic", *moved(CLINIC, 20), name="Clinic")
    engine.remove_feedback("ann", "clinic", "dismiss")
    assert not suggested()
    engine.delete_history("ann", when(0, 18), when(5))
    assert not suggested()
    engine.undo_edit("ann", engine.edits("ann")[0].id)
    assert [item.name for item in suggested()] == ["Clinic"]


def test_nobody_reaches_another_users_visit_or_edit(engine, bring):
    bring(write_csv, commuter(1))
    first, second, _ = engine.visits("ann")
    engine.delete_visit("ann", first.id)
    engine.add_place("heron", *CAFE)
    engine.add_visit("bob", "heron", when(0))
    for attempt in (
        lambda: engine.delete_visit("bob", second.id),
        lambda: engine.visit_sources("bob", second.id),
        lambda: engine.undo_edit("bob", engine.edits("ann")[0].id),
        lambda: engine.correct_visit("bob", engine.visits("bob")[0].id, second.place_id),
    ):
        with pytest.raises(nextstop.NotFoundError):
            attempt()


def test_a_name_and_a_hiding_follow_a_spot_that_fixes_move(engine, bring):
    bring(write_google, EVENINGS)
    engine.edit_area("ann", engine.areas("ann")[0].id, name="Clinic", hidden=True)
    bring(write_csv, track([(moved(CLINIC, 200), *EVENINGS[0][1:])]))
    engine.add_place("clinic", *CLINIC, name="Willow")
    assert [(area.name, area.hidden) for area in engine.areas("ann")] == [("Clinic", True)]
    assert engine.recommend("ann", now=when(5)) == []


def test_one_night_corrected_to_the_bar_downstairs_is_the_only_one(engine, bring):
    engine.add_place("bar", *moved(HOME, 25), name="Bar", category="Bar")
    bring(write_csv, commuter(5))
    engine.correct_visit("ann", at(engine, HOME)[2].id, "bar")
    assert [visit.name for visit in at(engine, HOME)] == ["Home", "Home", "Bar", *["Home"] * 3]


def test_deleting_a_brief_exported_visit_spares_the_day_around_it(engine, bring):
    bring(write_google, [(moved(OFFICE, 25), when(0, 12), when(0, 12.25))])
    engine.delete_visit("ann", at(engine, OFFICE)[0].id)
    bring(write_csv, commuter(1))
    assert spans(at(engine, OFFICE)) == [(when(0, 9), when(0, 17))]


def test_deleting_a_visits_span_leaves_no_sliver_of_it(engine, bring):
    bring(write_google, [(CLINIC, when(0, 19) - MINUTE, when(0, 20) + MINUTE)])
    engine.delete_history("ann", *EVENINGS[0][1:])
    assert (engine.visits("ann"), engine.status()["places"]) == ([], 0)
