"""What version 0.2.0 stored and exported opens whole, and its edits go on holding."""

import gzip
import json
from datetime import timedelta

import pytest

import nextstop
from nextstop.store.history.areas import StoredArea, cells
from tests.support import released
from tests.support.lives import (
    CAFE,
    CLINIC,
    HOME,
    OFFICE,
    around,
    metres,
    moved,
    when,
    write_csv,
    write_google,
)
from tests.support.released import BEACH, PARK
from tests.support.stores import rows_in, write_old

KINDS = ["corrected_visit"] * 2 + ["deleted_visit"] * 3 + ["hidden_area", "named_area"]


def seconds(day, hour):
    return int(when(day, hour).timestamp())


def timeline(engine, user="ann"):
    """Without ids, which differ from store to store."""
    return [
        (v.time, v.end, v.name, round(v.lat, 5), round(v.lon, 5), v.sources)
        for v in engine.visits(user)
    ]


def said(engine, user="ann"):
    return [(e.kind, e.made, e.time, e.end, e.lat, e.lon, e.name) for e in engine.edits(user)]


def at(engine, day, hour):
    moment = when(day, hour)
    return [v.name for v in engine.visits("ann") if v.time <= moment <= (v.end or v.time)]


def suggested(engine):
    return engine.recommend("ann", n=50, now=when(16, 18), only="known")


def assert_the_edits_hold(engine):
    assert at(engine, 1, 13) == at(engine, 10, 10.5) == at(engine, 14, 20) == []
    assert (at(engine, 3, 13), at(engine, 11, 10.5)) == (["Annex"], ["Library"])
    assert (at(engine, 4, 13), at(engine, 12, 10.5)) == (["Work"], ["Riverside"])
    assert (at(engine, 12, 15), at(engine, 15, 20)) == (["Our beach"], ["Heron"])
    assert around(areas := engine.areas("ann"), CLINIC) == [a for a in areas if a.hidden] != []
    assert [place.id for place in [x.place for x in engine.feedback("ann", "dismiss")]] == ["heron"]
    offered = suggested(engine)
    assert around(offered, BEACH) and not around(offered, CLINIC) and not around(offered, CAFE)
    assert sorted(edit.kind for edit in engine.edits("ann")) == KINDS


@pytest.fixture
def files(tmp_path):
    return released.write_files(tmp_path)


@pytest.fixture
def old_rows(home, database_url):
    nextstop.restore(released.BACKUP, home, database_url=database_url)
    return rows_in(home, database_url)


@pytest.fixture
def upgraded(old_rows, home, database_url):
    with nextstop.open(home, database_url=database_url) as engine:
        yield engine


@pytest.fixture
def elsewhere(tmp_path):
    with nextstop.open(tmp_path / "elsewhere") as engine:
        yield engine


def test_the_store_opens_with_every_visit_and_edit(old_rows, upgraded):
    assert old_rows["alembic_version"] == [{"version_num": "0005"}]
    ids = {place["key"]: place["id"] for place in old_rows["places"]}
    old = sorted(
        (v["time_s"], v["end_s"], str(v["key"]), ids[v["place_key"]]) for v in old_rows["visits"]
    )
    assert len(old) == 30
    assert old == [
        (v.time.timestamp(), v.end and v.end.timestamp(), v.id, v.place_id)
        for v in upgraded.visits("ann")
    ]
    # The visit that was corrected to the annex was an area of its own, and is now part of Work.
    lasting = {a["id"] for a in old_rows["areas"] if a["lat"] != moved(OFFICE, 0, 150)[0]}
    assert {area.id for area in upgraded.areas("ann")} == lasting
    assert_the_edits_hold(upgraded)


@pytest.mark.parametrize("confined", [False, True])
def test_its_edits_survive_the_same_files(upgraded, files, confined):
    def outside_the_deleted_span():  # of which that version kept no record
        return [v for v in upgraded.visits("ann") if not when(6, 12) < v.time < when(8)]

    before = [(v.id, v.place_id, v.time, v.end) for v in outside_the_deleted_span()]
    reports = upgraded.import_files(files, user="ann", confined=confined)
    assert [report.skipped for report in reports] == [0, 0, 0]
    assert [(v.id, v.place_id, v.time, v.end) for v in outside_the_deleted_span()] == before
    assert_the_edits_hold(upgraded)
    upgraded.mine(rebuild=True)
    assert_the_edits_hold(upgraded)


def test_showing_the_hidden_area_brings_its_place_back(upgraded, elsewhere):
    elsewhere.import_file(released.EXPORT)
    for engine in upgraded, elsewhere:
        [clinic] = around(engine.areas("ann"), CLINIC)
        engine.edit_area("ann", clinic.id, hidden=False)
        assert around(suggested(engine), CLINIC) and not around(suggested(engine), CAFE)


@pytest.mark.parametrize("confined", [False, True])
def test_the_export_loads_as_the_store_opens(engine, files, tmp_path, confined):
    features = json.loads(gzip.decompress(released.EXPORT.read_bytes()))["features"]
    old = [x["properties"] for x in features if x["properties"]["kind"] in ("visit", "mined visit")]
    engine.import_file(tmp_path / "places.csv")
    engine.import_file(released.EXPORT, user="ann", confined=confined)
    assert [(v.time.isoformat(), v.end and v.end.isoformat()) for v in engine.visits("ann")] == [
        (visit["time"], visit["end"]) for visit in old
    ]
    assert_the_edits_hold(engine)
    before = engine.visits("ann"), engine.edits("ann")
    assert engine.import_file(released.EXPORT, user="ann", confined=confined).added == 0
    engine.import_files(files[1:], user="ann", confined=confined)
    assert (engine.visits("ann"), engine.edits("ann")) == before


def test_the_export_adds_nothing_to_its_own_store(upgraded):
    before = upgraded.visits("ann"), upgraded.edits("ann")
    assert upgraded.import_file(released.EXPORT).added == 0
    assert (upgraded.visits("ann"), upgraded.edits("ann")) == before


@pytest.mark.parametrize(("user", "confined"), [("ann", False), ("bea", True)])
def test_todays_export_gives_the_same_timeline_and_edits(
    upgraded, elsewhere, files, tmp_path, user, confined
):
    def visit(day, hour):
        return upgraded.visits("ann", when(day, hour))[0]

    upgraded.delete_visit("ann", visit(9, 8).id)
    upgraded.correct_visit("ann", visit(6, 10).id, visit(0, 8).place_id)
    upgraded.add_visit("ann", visit(0, 0).place_id, when(16, 9))
    upgraded.delete_history("ann", when(4, 12), when(4, 14))
    upgraded.edit_area("ann", around(upgraded.areas("ann"), HOME)[0].id, name="Flat")
    upgraded.add_feedback("ann", visit(0, 8).place_id, "dismiss")
    (path := tmp_path / "export.geojson").write_bytes(b"".join(upgraded.export("ann")))

    elsewhere.import_file(tmp_path / "places.csv")
    for _ in range(2):
        elsewhere.import_file(path, user=user, confined=confined)
        assert timeline(elsewhere, user) == timeline(upgraded)
        assert said(elsewhere, user) == said(upgraded)
        assert sorted(
            place.name for place in [x.place for x in elsewhere.feedback(user, "dismiss")]
        ) == ["Heron", "Work"]
    elsewhere.import_file(files[1], user=user, confined=confined)
    assert timeline(elsewhere, user) == timeline(upgraded)
    assert upgraded.import_file(path).added == 0


class OldStore:
    """Rows of schema 0005, for what the frozen person never did. User 1 is ann, and 2 is bob."""

    def __init__(self, home, database_url):
        self._where = home, database_url
        users = {"revision": 1, "pruned": 0, "mine_from_ms": None}
        self.rows = {
            "state": [{"revision": 1, "erased": 0}],
            "users": [{"key": key, "id": x, **users} for key, x in enumerate(["ann", "bob"], 1)],
            "devices": [{"key": 1, "user_key": 1, "name": ""}],
        }

    def add(self, table, **row):
        rows = self.rows.setdefault(table, [])
        rows.append({"key": len(rows) + 1, **row})
        return len(rows)

    def place(self, place_id, spot, name=None, private=True):
        about = {"name": name, "category": None, "zone": "Europe/Lisbon", "private": private}
        return self.add("places", id=place_id, lat=spot[0], lon=spot[1], revision=1, **about)

    def area(self, area_id, spot, hidden=False):
        self.add(
            "areas", id=area_id, user_key=1, lat=spot[0], lon=spot[1], name=None, hidden=hidden
        )

    def visit(self, place_key, day, hour, until=None, user_key=1):
        times = {"time_s": seconds(day, hour), "end_s": until and seconds(day, until)}
        self.add("visits", user_key=user_key, place_key=place_key, offset_s=0, mined=False, **times)

    def stay(self, spot, day, hour, until):
        times = {"start_ms": seconds(day, hour) * 1000, "end_ms": seconds(day, until) * 1000}
        rest = {"fixes": 9, "seen_s": 600, "ongoing": False, "kept": True}
        self.add("stays", device_key=1, lat=spot[0], lon=spot[1], **times, **rest)

    def strike(self, day, hour):
        self.add("struck_moments", user_key=1, time_s=seconds(day, hour))

    def open(self):
        write_old(*self._where, "0005", self.rows)
        return nextstop.open(self._where[0], database_url=self._where[1])


@pytest.fixture
def old(home, database_url):
    return OldStore(home, database_url)


def spans(engine, user="ann"):
    return [(visit.name, visit.time, visit.end) for visit in engine.visits(user)]


def test_a_deleted_stay_leaves_the_exported_visit_that_it_contradicted(old):
    old.visit(old.place("g-1", PARK, "Riverside"), 0, 9, 13)
    old.stay(OFFICE, 0, 9, 12)
    old.strike(0, 10.5)
    with old.open() as engine:
        assert spans(engine) == [("Riverside", when(0, 9), when(0, 13))]


def test_deleting_one_exported_visit_of_a_stay_left_the_other(old, tmp_path):
    old.visit(old.place("g-1", PARK, "Riverside"), 0, 9, 11)
    old.stay(PARK, 0, 9, 14)
    old.strike(0, 13)
    both = [(PARK, when(0, hour), when(0, hour + 2), "park", "Riverside") for hour in (9, 12)]
    with old.open() as engine:
        assert spans(engine) == [("Riverside", when(0, 9), when(0, 11))]
        engine.import_file(write_google(tmp_path / "google.json", both), user="ann")
        assert spans(engine) == [("Riverside", when(0, 9), when(0, 11))]


def test_an_exported_visit_deleted_from_within_another_stays_deleted(old, tmp_path):
    old.visit(old.place("g-1", PARK, "Riverside"), 0, 9, 17)
    old.strike(0, 10.5)
    google = write_google(tmp_path / "google.json", [(CAFE, when(0, 10), when(0, 11))])
    with old.open() as engine:
        engine.import_file(google, user="ann")
        assert spans(engine) == [("Riverside", when(0, 9), when(0, 17))]


def test_check_ins_at_a_stand_in_are_kept_and_it_stays_its_owners(old, tmp_path):
    old.area("0123456789ab", PARK)
    key = old.place("area:0123456789ab", PARK, "Home")
    old.visit(key, 0, 9)
    old.visit(key, 1, 9, user_key=2)
    with old.open() as engine:
        [own], [other] = engine.visits("ann"), engine.visits("bob")
        assert (own.id, own.place_id, other.id) == ("1", "area:0123456789ab", "2")
        assert other.place_id != own.place_id and metres(other, PARK) < 10
        (path := tmp_path / "export.geojson").write_bytes(b"".join(engine.export("ann")))
        assert engine.import_file(path).added == 0
        engine.forget("ann")
        assert engine.visits("bob") == [other]


def test_showing_an_area_keeps_what_the_user_dismissed_there(old):
    old.area("0123456789ab", CAFE, hidden=True)
    main, other = (old.place(x, moved(CAFE, 20 * len(x)), x, False) for x in ("a", "bb"))
    for day, key in enumerate([main, main, other]):
        old.visit(key, day, 9)
    for key in main, other:
        old.add("dismissals", user_key=1, place_key=key)
    with old.open() as engine:
        assert suggested(engine) == []
        engine.edit_area("ann", "0123456789ab", hidden=False)
        assert [place.name for place in suggested(engine)] == ["a"]


def test_areas_of_check_ins_get_their_cells(old, home, database_url):
    spots = [HOME, (-33.9, 151.2), (89.9, -179.9)]
    for number, spot in enumerate(spots):
        old.area(str(number), spot)
    del old.rows["devices"]
    old.open().close()
    found = sorted(rows_in(home, database_url)["areas"], key=lambda row: row["id"])
    assert [row["cell"] for row in found] == cells([StoredArea("", *spot) for spot in spots])


def test_fixes_that_were_not_yet_mined_are(old_rows, home, database_url, tmp_path):
    old_rows["stays"] = [x for x in old_rows["stays"] if x["start_ms"] < seconds(8, 0) * 1000]
    old_rows["visits"] = [
        x for x in old_rows["visits"] if x["time_s"] < seconds(8, 0) or not x["mined"]
    ]
    old_rows["users"][0]["mine_from_ms"] = seconds(8, 9) * 1000
    write_old(tmp_path / "behind", None, "0005", old_rows)
    with (
        nextstop.open(tmp_path / "behind") as behind,
        nextstop.open(home, database_url=database_url) as whole,
    ):
        assert spans(behind) == spans(whole)


def test_the_last_stay_goes_on_with_new_fixes(upgraded, tmp_path):
    [last] = upgraded.visits("ann", when(9, 17), when(10))
    later = [(last.end + timedelta(minutes=10 * k), *HOME) for k in range(1, 7)]
    upgraded.import_file(write_csv(tmp_path / "later.csv", later), user="ann")
    [grown] = upgraded.visits("ann", when(9, 17), when(10))
    assert (grown.id, grown.time, grown.end) == (last.id, last.time, later[-1][0])
