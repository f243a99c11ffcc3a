"""A place that only a log tells of is private unless it is known to be public."""

import pytest

import nextstop
from tests.support.catalogues import bring, offered, place, visit
from tests.support.friends import set_clock
from tests.support.lives import CAFE, commuter, when, write_csv

both = pytest.mark.both_databases
# Finnish for a flat. The vocabulary must not know the word, or the place is a home for good.
FLAT, HERON = place("flat", "Chez Anna", 500, "Asunto"), place("heron")


def guests(*users, day=1):
    return [visit(user, FLAT, day) for user in users]


def is_shown(engine, user="zoe"):
    found = engine.search_places("chez", user=user), engine.search_places(near=CAFE, user=user)
    ways = ["Chez Anna" in offered(engine, user), *("flat" in [x.id for x in y] for y in found)]
    assert ways == [not engine.place("flat").private] * 3
    return ways[0]


@pytest.mark.parametrize(
    "category", ["Asunto", "Wohnung", "自宅", "", "Neighborhood", "Studio apartment", "Home office"]
)
def test_it_is_shown_only_to_those_who_have_been_there(engine, tmp_path, category):
    flat = FLAT | {"category": category}
    bring(engine, visit("anna", flat, 0), visit("ben", flat, 1), visit("ben", HERON, 2))
    assert (offered(engine, "zoe"), offered(engine, "anna")) == (["Heron"], ["Chez Anna", "Heron"])
    with pytest.raises(nextstop.NotFoundError):
        engine.add_feedback("zoe", "flat", "save")
    outing = [((flat["lat"], flat["lon"]), when(1, 18), when(1, 19))]
    engine.import_file(write_csv(tmp_path / "z.csv", commuter(2, outings=outing)), user="zoe")
    assert not any("Anna" in each.name for each in engine.visits("zoe"))


@both
def test_three_people_make_it_public_for_as_long_as_they_count(engine):
    bring(engine, *guests("anna", "ben"))
    assert not is_shown(engine)
    third = bring(engine, *guests("ben", "cat"))
    assert is_shown(engine)
    engine.undo_import(third.id)
    assert not is_shown(engine)
    engine.add_visit("dan", "flat", when(3))
    assert is_shown(engine)
    engine.delete_history("dan", when(2), when(4))
    assert not is_shown(engine)
    engine.add_visit("eve", "flat", when(3))
    engine.forget("ben")
    assert not is_shown(engine)
    for user in "anna", "eve":
        engine.forget(user)
    assert engine.status()["places"] == 0


def test_todays_third_visitor_counts_from_the_next_boundary(engine, monkeypatch):
    set_clock(monkeypatch, when(2, 13))
    bring(engine, *guests("anna", "ben"), *guests("cat", day=2))
    for hour, is_public in (8.9, False), (9.1, True):
        set_clock(monkeypatch, when(3, hour))
        engine.mine()
        assert is_shown(engine) == is_public


@pytest.mark.parametrize(
    ("days", "hours", "is_public"),
    [
        (range(3), (20, 20), True),
        (range(0, 70, 7), (20, 20), True),  # a weekly regular
        (range(7), (20, 20), False),
        (range(1), (23, 31), False),  # one night
        (range(0, 16, 4), (9, 17), False),  # shifts
    ],
)
def test_guests_do_not_publish_a_home_or_a_workplace(engine, days, hours, is_public):
    own = [visit("anna", FLAT, day, hours[0], end=when(day, hours[1]).isoformat()) for day in days]
    bring(engine, *guests("ben", "cat", "dan"))
    assert is_shown(engine)
    bring(engine, *own, visit("ben", HERON, 0, end=None))
    assert is_shown(engine) == is_public


@both
def test_the_operator_can_vouch_for_it_and_take_that_back(engine):
    bring(engine, *guests("anna", "ben"))
    for vouch in (
        lambda: bring(engine, FLAT),
        lambda: bring(engine, *guests("anna", "ben"), public_places=True),
    ):
        report = vouch()
        bring(engine, *guests("anna", "ben"))
        assert is_shown(engine)
        engine.undo_import(report.id)
        assert not is_shown(engine)
    assert engine.correct_place("flat", private=False).changed == ["private"]
    bring(engine, *guests("anna", "ben"))
    assert is_shown(engine)


def test_a_catalogue_that_is_undone_vouches_no_longer(engine):
    listed = bring(engine, FLAT)
    bring(engine, *guests("anna", "ben"))
    assert is_shown(engine)
    engine.undo_import(listed.id)
    assert not is_shown(engine)
    engine.add_place("flat", FLAT["lat"], FLAT["lon"])
    assert is_shown(engine)


def test_what_is_called_private_stays_so_however_many_come(engine):
    bring(engine, *guests("anna", "ben"))
    engine.correct_place("flat", private=True)
    bring(engine, *guests("cat", "dan"), public_places=True)
    assert not is_shown(engine)


@pytest.mark.parametrize("is_log_first", [True, False])
@pytest.mark.parametrize("category", ["Asunto", "Wohnung", ""])
def test_a_namesake_in_a_catalogue_does_not_publish_a_flat(engine, category, is_log_first):
    flat = place("flat", "Heron", 40, category)
    log = [*(visit("anna", flat, day) for day in range(14)), visit("ben", flat, 0)]
    for rows in (log, [HERON]) if is_log_first else ([HERON], log):
        bring(engine, *rows)
    found = engine.search_places("heron", user="zoe")
    assert [(x.id, x.category, x.lon) for x in found] == [("heron", "cafe", HERON["lon"])]


@both
def test_a_home_stays_private_after_its_resident_is_erased(engine):
    bring(engine, *(visit("anna", FLAT, day) for day in range(14)), *guests("ben", "cat", "dan"))
    engine.forget("anna")
    assert not is_shown(engine)


@both
def test_a_phone_that_spends_the_night_marks_a_home(engine, tmp_path):
    night = [((FLAT["lat"], FLAT["lon"]), when(2, 21), when(3, 7))]
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(5, outings=night)), user="anna")
    bring(engine, *guests("anna", "ben", "cat", day=6))
    assert not is_shown(engine)


@pytest.mark.parametrize("category", ["cafe", ""])
def test_privacy_reaches_every_later_copy_and_an_undo_shows_nothing(engine, category):
    refuge = place("old", "Refuge", 0, category)
    report = bring(engine, refuge)
    engine.add_feedback("zoe", "old", "save")
    engine.correct_place("old", private=True)
    engine.undo_import(report.id)
    assert engine.feedback("zoe") == []
    bring(engine, refuge | {"id": "a"}, refuge | {"id": "b"}, keep_duplicates=True)
    assert [engine.place(x).private for x in "ab"] == [True, True]
