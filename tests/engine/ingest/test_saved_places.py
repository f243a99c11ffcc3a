"""What a user saved or rated elsewhere finds its place here."""

from datetime import UTC, datetime

import polars as pl
import pytest
import shapely

import nextstop
from nextstop.engine.guide import feedback
from nextstop.engine.ingest import saved_places
from tests.support.api import Api
from tests.support.saved import MADE_S, entry, features, google_list, waypoints


def north(metres):
    return 60.17 + metres / 111_200, 24.94


PLACES = {
    "heron": ("Heron", "Museum", north(0)),
    "shop": ("Heron Shop", "Gift shop", north(60)),
    "otter": ("Café Otter", "Cafe", north(1000)),
    "far otter": ("Café Otter", "Cafe", north(200_000)),
    "beans 1": ("Beans", "Cafe", north(2000)),
    "beans 2": ("Beans", "Cafe", north(3000)),
    "crown": ("Crown", "Pub", north(100_000)),
    "home": ("Elm Court", "Apartment", north(4000)),
}


def add_catalogue(engine):
    rows = [(key, name, category, *at) for key, (name, category, at) in PLACES.items()]
    frame = pl.DataFrame(rows, ["id", "name", "category", "lat", "lon"], orient="row")
    return engine.import_frame(frame)


@pytest.fixture
def bring(engine, tmp_path):
    def bring(content, door=None):
        (path := tmp_path / "saved").write_text(content)
        return (door or engine.as_user("ann")).import_file(path)

    return bring


def said(engine, user="ann"):
    return {(x.place.id, x.kind, x.value) for x in engine.feedback(user)}


def counts(report):
    return report.added, report.duplicate, report.skipped


@pytest.mark.both_databases
def test_twice_adds_nothing_and_undoing_takes_all_back(engine, bring):
    add_catalogue(engine)
    before = engine.status()["places"]
    content = features(
        entry("Heron", north(50)),  # nearer to its shop
        entry("Otter", north(1020), 2, "2020-01-01T00:00:00Z"),
        entry("Otter", north(1020), 4),
        entry("Elm Court", north(4000)),  # a stranger's home
    )
    first = bring(content)
    assert counts(first) == (3, 1, 0) and "lacks (1) are kept" in first.notes[-1]
    found = said(engine)
    assert {x for x in found if x[0] in PLACES} == {("heron", "save", None), ("otter", "rating", 4)}
    assert {x.time.timestamp() for x in engine.feedback("ann")} == {MADE_S}
    assert engine.visits("ann") == engine.search_places("Elm Court") == []
    second = bring(content)
    assert counts(second) == (0, 4, 0)
    engine.undo_import(first.id)
    assert said(engine) == found
    assert engine.as_user("ann").undo_import(second.id).feedback == 3
    assert (said(engine), engine.status()["places"]) == (set(), before)


def test_a_save_waits_for_its_catalogue(engine, bring):
    report = bring(content := waypoints(("Otter", north(1020))))
    assert [x.place.name for x in engine.feedback("ann")] == ["Otter"]
    add_catalogue(engine)
    assert said(engine) == {("otter", "save", None)}
    again = bring(content)
    assert counts(again) == (0, 1, 0)
    for each in report, again:
        engine.undo_import(each.id)
    assert said(engine) == set()


def test_a_pin_anywhere_in_a_park_is_the_park(engine, bring):
    outline = shapely.box(24.93, 60.16, 24.95, 60.18).wkt
    engine.import_frame(pl.DataFrame({"id": "park", "name": "Linden Park", "wkt": outline}))
    bring(waypoints(("Linden Park", north(900)), ("Linden Park", north(1500))))
    assert sorted(x[0] == "park" for x in said(engine)) == [False, True]


@pytest.mark.both_databases
def test_a_bare_name_counts_only_if_one_place_has_it_where_the_user_goes(engine, bring):
    add_catalogue(engine)
    content = google_list("otter", "Beans", "Crown", "Elm Court", "Heron")
    report = bring(content)
    assert [(x.reason, x.rows) for x in report.reasons] == [(saved_places.NOWHERE_YET, 5)]
    engine.add_visit("ann", "beans 1", datetime(2024, 5, 1, tzinfo=UTC))
    report = bring(content)
    assert said(engine) == {("otter", "save", None), ("heron", "save", None)}
    assert [(x.reason, x.rows, x.first_line) for x in report.reasons] == [
        (saved_places.AMBIGUOUS, 1, 4),
        (saved_places.NOT_FOUND, 2, 5),
    ]
    assert counts(report) == (2, 0, 3)
    assert "(3): 'Beans', 'Crown', 'Elm Court'." in report.notes[-1]
    assert counts(bring(content)) == (0, 2, 3)


@pytest.mark.both_databases
def test_on_the_first_day_saves_tell_where_the_user_goes(engine, bring):
    add_catalogue(engine)
    bring(waypoints(("Heron", north(0))))
    assert counts(bring(google_list("Café Otter", "Crown"))) == (1, 0, 1)
    assert {x[0] for x in said(engine)} == {"heron", "otter"}


def test_googles_word_for_a_trade_need_not_be_the_maps(engine, bring):
    add_catalogue(engine)
    engine.add_place("savoy", *north(500), "Ravintola Savoy", "Restaurant")
    bring(waypoints(("Restaurant Savoy", north(540))))
    report = bring(google_list("Museum of Modern Art Heron", "Otter Art Museum", "Art Museum"))
    assert {x[0] for x in said(engine)} == {"savoy", "heron"} and report.skipped == 2


def test_the_other_files_of_a_command_tell_where_the_user_goes(engine, tmp_path):
    add_catalogue(engine)
    files = {
        "a.csv": google_list("Crown", "Heron", "Café Otter"),
        "b.json": features(entry("Heron", north(0), 1)),
        "c.csv": "time,lat,lon\n"
        + "".join(f"{MADE_S + 300 * i},{north(99_000)[0]},24.94\n" for i in range(24)),
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    engine.import_files([tmp_path / x for x in files], user="ann")
    # The list has no dates, so it cannot be later than the poor review.
    assert said(engine) == {
        ("crown", "save", None),
        ("heron", "rating", 1),
        ("otter", "save", None),
    }


def test_what_the_user_said_here_stands(engine, bring):
    add_catalogue(engine)
    here = {("heron", "dislike", None), ("otter", "rating", 1), ("crown", "like", None)}
    for place, kind, value in here:
        engine.add_feedback("ann", place, kind, value, time=datetime(2019, 1, 1, tzinfo=UTC))
    offered = [("heron", None), ("heron", 5), ("otter", None), ("otter", 5), ("crown", 1)]
    report = bring(features(*(entry(*PLACES[x][::2], stars) for x, stars in offered)))
    assert (counts(report), said(engine)) == ((0, 5, 0), here)
    engine.undo_import(report.id)
    assert said(engine) == here


def test_what_does_not_fit_is_counted(engine, bring, monkeypatch):
    for module in feedback, saved_places:
        monkeypatch.setattr(module, "MAX_FEEDBACK", 2)
    content = waypoints(*((f"Place {i}", north(1000 * i)) for i in range(3)))
    assert [counts(bring(content)) for _ in range(2)] == [(2, 0, 1), (0, 2, 1)]


def client_of(api, secret):
    client = nextstop.connect("http://testserver", secret)
    client._transport._http = api.client(secret)
    return client


def test_uploads(quick_workers, engine, bring, tmp_path):
    """An operator's catalogue with a named tag, and then a user's own favourites."""
    api = Api(engine)
    (path := tmp_path / "c.csv").write_text(
        "id,name,lat,lon,a,b,c\nheron,Heron,60.17,24.94,1,2,3\n"
    )
    client_of(api, engine.add_key("operator").secret).import_file(path, tags=["a", "b"])
    assert engine.place("heron").tags == {"a": 1, "b": 2}
    ann = client_of(api, engine.add_token("ann").secret).as_user("ann")
    assert counts(bring(waypoints(("Heron", north(20))), ann)) == (1, 0, 0)
    assert said(engine) == {("heron", "save", None)}
