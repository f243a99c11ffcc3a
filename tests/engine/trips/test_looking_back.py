"""The summary of a period, and the filters of the timeline."""

import pytest

import nextstop
from nextstop import InputError, NotFoundError
from nextstop.engine.history.summary import town_in
from tests.support.lives import CAFE, CLINIC, HOME, commuter, moved, when, write_csv

FAR = moved(HOME, 0, 40_000)


@pytest.fixture(scope="module")
def life(tmp_path_factory):
    """The café's evenings give way to the clinic's after six weeks."""
    folder = tmp_path_factory.mktemp("life")
    outings = [
        (CAFE if x < 42 else CLINIC, when(x, 19), when(x, 20)) for x in range(84) if x % 7 < 5
    ]
    outings.append((FAR, when(47, 10), when(47, 15)))
    with nextstop.open(folder / "home") as engine:
        engine.add_place(
            "heron", *CAFE, "Café Heron", "Cafe", address="Rua Nova 1, 3000-001 Coimbra"
        )
        engine.add_place("clinic", *CLINIC, "Physio", "Doctor")
        engine.import_file(write_csv(folder / "a.csv", commuter(84, outings=outings)), user="ann")
        yield engine


def test_a_week_in_brief(life):
    week = life.summary("ann", when(42), when(49))
    trips = life.trips("ann", when(42), when(49))
    assert (week.trips, week.distance_m) == (22, sum(x.distance_m for x in trips))
    assert {x.mode: (x.trips, x.duration_s) for x in week.modes}["vehicle"] == (2, 2400)
    assert [x.name for x in week.top_places[:2]] == ["Home", "Work"]
    assert len(week.new_places) == 2 and "Physio" in {x.name for x in week.new_places}
    assert [(x.name, x.days, x.is_new) for x in week.towns] == [
        ("Coimbra", 7, False),
        (None, 1, True),
    ]


def test_routines_begin_and_end_but_not_with_the_data(life):
    found = life.summary("ann")
    assert [x.area_name for x in found.routines_begun] == ["Physio"]
    assert [x.area_name for x in found.routines_ended] == ["Café Heron"]
    quiet = life.summary("ann", when(7), when(28))
    assert quiet.routines_begun == quiet.routines_ended == quiet.new_places == []


def test_periods_add_up_even_across_a_trip(life):
    cuts = when(1), when(1, 8.8), when(2)
    first, second, whole = (life.summary("ann", *x) for x in (cuts[:2], cuts[1:], cuts[::2]))
    assert 0 < first.distance_m == pytest.approx(whole.distance_m - second.distance_m, abs=1)
    assert (first.trips, second.trips) == (1, 3)


def test_nothing_is_an_empty_summary(life):
    assert life.summary("nobody") == life.summary("ann", when(-9), when(-8))
    with pytest.raises(InputError):
        life.summary("ann", when(2), when(1))


def test_a_hidden_area_is_left_out(engine, tmp_path):
    outings = [(FAR, when(x, 10), when(x, 15)) for x in (5, 6)]
    engine.import_file(write_csv(tmp_path / "a.csv", commuter(7, outings=outings)), user="ann")
    engine.edit_area("ann", engine.areas("ann")[2].id, hidden=True)
    found = engine.summary("ann")
    assert (found.trips, len(found.top_places), len(found.new_places), len(found.towns)) == (
        10,
        2,
        2,
        1,
    )


@pytest.mark.parametrize(
    "asked", [{"place_id": "heron"}, {"area": "cafe heron"}, {"text": "HERON cafe"}]
)
def test_when_was_i_last_at(life, asked):
    found = life.visits("ann", **asked)
    assert (len(found), found[-1].time) == (30, when(39, 19))
    assert life.visits("ann", when(39), **asked) == found[-1:]


def test_filters_combine_and_an_area_has_an_id(life):
    work = next(x for x in life.areas("ann") if x.name == "Work")
    assert len(life.visits("ann", area=work.id)) == 60
    assert life.visits("ann", area="work", text="heron") == []
    with pytest.raises(NotFoundError):
        life.visits("ann", area="Atlantis")


@pytest.mark.parametrize(
    ("address", "town"),
    [
        ("Mannerheimintie 5, 00100 Helsinki", "Helsinki"),
        ("5 Main St, Los Angeles, CA 90012, USA", "Los Angeles"),
        ("The Mews, 10 Downing Street, SW1A 2AA London", "London"),
        ("Dam 1, 1012 JS Amsterdam, Nederland", "Amsterdam"),
        ("High Street, Bath", "Bath"),
        ("High Street 4, 10115", None),
        ("High Street 4", None),
    ],
)
def test_the_town_in_an_address(address, town):
    assert town_in(address) == town
