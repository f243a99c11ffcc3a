import json
from datetime import UTC, datetime

import pytest

import nextstop
from nextstop.core.errors import NotFoundError
from nextstop.formats.gps.own_places import own_id
from nextstop.formats.skip_reasons import NO_POSITION, ZERO_POSITION

NOON_S = 1715947200
CAFE = {"id": "v1", "name": "Café Eins"}


def checkin(time, venue=CAFE, **more):
    kind = {"type": "checkin", "venue": venue} if venue else {"type": "venueless"}
    return {"createdAt": time, "timeZoneOffset": 120, **kind, **more}


def export(*items):
    return {"count": len(items), "items": list(items)}


@pytest.mark.parametrize(
    "time", ["2024-05-17 12:00:00", "2024-05-17 12:00:00.000000", NOON_S, str(NOON_S)]
)
@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_the_export_s_times_are_utc(read, time, zone):
    batch = read(export(checkin(time, lat=52.5, lng=13.4)), timezone=zone)
    assert batch.visits.select("time_s", "offset_s", "end_s").rows() == [(NOON_S, 7200, None)]
    assert batch.places.select("name", "lat", "lon").rows() == [("Café Eins", 52.5, 13.4)]


def test_a_respelled_time_is_utc_too(read):
    batch = read(export(checkin("2024/05/17 12:00:00", lat=52.5, lng=13.4)))
    assert batch.visits["time_s"].to_list() == [NOON_S]


@pytest.mark.parametrize(
    "wrap",
    [
        lambda x: {"meta": {"code": 200}, "response": {"checkins": export(*x)}},
        lambda x: {"checkins": export(*x)},
        lambda x: x,
    ],
)
def test_the_api_gives_the_venue_s_position_and_category(read, wrap):
    categories = [{"name": "Bakery"}, {"name": "Coffee Shop", "primary": True}]
    venue = {**CAFE, "location": {"lat": 52.5, "lng": 13.4}, "categories": categories}
    picnic = checkin(NOON_S + 60, None, location={"name": "Picnic", "lat": 52.6, "lng": 13.5})
    batch = read(wrap([checkin(NOON_S, venue, lat=52.4, lng=13.3), picnic]))
    assert batch.places.select("name", "category", "lat", "private").rows() == [
        ("Café Eins", "Coffee Shop", 52.5, True),
        ("Picnic", None, 52.6, True),
    ]


def test_check_ins_with_no_venue_or_no_position(read):
    batch = read(
        export(
            checkin(NOON_S),
            checkin(NOON_S + 1, lat=52.5, lng=13.4),
            checkin(NOON_S + 2, None, lat=52.6, lng=13.5, hacc=12),
            checkin(NOON_S + 3, {"id": "v2", "name": "Nowhere"}, lat=0, lng=0),
            checkin(NOON_S + 4, {"id": "v3", "name": "Unplaced"}),
        )
    )
    assert sorted(batch.visits["time_s"]) == [NOON_S, NOON_S + 1]
    assert batch.places["name"].to_list() == ["Café Eins"]
    assert batch.fixes.rows() == [("me", "", (NOON_S + 2) * 1000, 52.6, 13.5, 12)]
    assert {x.reason: x.rows for x in batch.skipped} == {ZERO_POSITION: 1, NO_POSITION: 1}


def test_tips_are_not_check_ins(refusal):
    tip = {"createdAt": NOON_S, "type": "user", "text": "Good", "venue": CAFE, "lat": 1, "lng": 2}
    assert "no layout" in refusal(export(tip))


@pytest.fixture
def engine(tmp_path):
    with nextstop.open(tmp_path / "home") as engine:
        engine.add_place("other", 52.4, 13.3, "Kiosk")
        engine.add_visit("bo", "other", datetime.fromtimestamp(NOON_S, UTC))
        yield engine


@pytest.fixture
def added(engine, tmp_path):
    def added(*items):
        (path := tmp_path / "checkins1.json").write_text(json.dumps(export(*items)))
        report = engine.import_file(path, user="ann")
        return report.added, report.places_added + report.places_updated

    return added


@pytest.mark.parametrize("is_listed", [False, True])
def test_nobody_else_sees_a_person_s_venues(engine, added, is_listed):
    if is_listed:
        engine.add_place("v2", 52.6, 13.5, "Somebody's", "Home (private)")
    home = {"id": "v2", "name": "Ann's flat"}  # the export does not say that it is a home
    assert added(checkin(NOON_S, home, lat=52.6, lng=13.5)) == (1, 1)
    assert engine._context.places.get(own_id("ann", "v2"), "ann").name == "Ann's flat"
    for place, viewer in [(own_id("ann", "v2"), "bo"), ("v2", "bo"), ("v2", "ann")]:
        with pytest.raises(NotFoundError):
            engine._context.places.get(place, viewer)


def test_a_public_venue_is_visited_and_left_as_it_is(engine, added):
    engine.add_place("v1", 52.5, 13.4)
    before = engine._context.places.get("v1", "bo")
    assert added(checkin(NOON_S, lat=52.6, lng=13.5), checkin(NOON_S + 9000)) == (2, 0)
    assert engine._context.places.get("v1", "bo") == before


def test_a_catalogue_that_comes_later_doubles_nothing(engine, added):
    assert added(checkin(NOON_S, lat=52.5, lng=13.4)) == (1, 1)
    engine.add_place("v1", 52.5, 13.4)
    assert added(checkin(NOON_S, lat=52.5, lng=13.4)) == (0, 0)
