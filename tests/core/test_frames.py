from dataclasses import replace
from datetime import UTC, date, datetime

import polars as pl
import pytest

from nextstop import (
    Area,
    Arrival,
    ImportReport,
    InputError,
    Period,
    Recommendation,
    Routine,
    Skipped,
    Stay,
    to_frame,
)

at = datetime.fromisoformat
PARIS, TOKYO = at("2024-05-01T09:00+02:00"), at("2024-05-03T08:30+09:00")
CAFE = {
    "place_id": "cafe",
    "name": "Corner Cafe",
    "category": None,
    "opening_hours": None,
    "address": None,
    "website": None,
    "kind": None,
    "label": None,
    **dict.fromkeys(["is_open", "open_until", "holiday"]),
    "lat": 48.85,
    "lon": 2.35,
    "score": 0.5,
    "distance_m": None,
    "is_new": True,
    "reasons": ["Near you", "Popular"],
    "probability": 0.25,
    "tags": [],
    "detour_m": None,
    "boosted": False,
}
STAY = Stay(PARIS, at("2024-05-01T10:00+02:00"), 48.85, 2.35, False, 3000)


def test_tags_keep_their_texts_and_numbers():
    item = Recommendation(**CAFE | {"tags": {"cuisine": ["thai", "sushi"], "price": 2}})
    assert to_frame([item])["tags"][0].to_list() == [
        {"key": "cuisine", "texts": ["thai", "sushi"], "number": None},
        {"key": "price", "texts": None, "number": 2},
    ]


def test_recommendations():
    park = CAFE | {"place_id": "park", "score": 3, "distance_m": 12.5, "reasons": []}
    frame = to_frame(Recommendation(**row | {"tags": {}}) for row in (CAFE, park))
    frame = frame.drop("open_until_local")
    assert frame.to_dicts() == [CAFE, park]
    assert frame.columns == list(CAFE)
    assert frame.schema["category"] == pl.String  # though no row has one


def test_stays_in_two_zones_keep_the_moment_and_the_clock():
    frame = to_frame([STAY, replace(STAY, start=TOKYO, end=TOKYO, ongoing=True)])
    assert frame.schema["start"] == pl.Datetime("ms", "UTC")
    assert frame["start"].to_list() == [at("2024-05-01T07:00Z"), at("2024-05-02T23:30Z")]
    assert frame["start_local"].to_list() == [at("2024-05-01T09:00"), at("2024-05-03T08:30")]
    assert frame["end_local"][0] == at("2024-05-01T10:00")
    assert frame.select("ongoing", "seen_s").rows() == [(False, 3000), (True, 3000)]


def test_areas():
    frame = to_frame([Area("a1", "Home", 48.85, 2.35, 9, 7, PARIS, TOKYO, False)])
    first, last = (PARIS, at("2024-05-01T09:00")), (TOKYO, at("2024-05-03T08:30"))
    assert frame.rows() == [("a1", "Home", 48.85, 2.35, 9, 7, *first, *last, False)]


def test_routines():
    days, calendar = (
        (date(2024, 4, 3), date(2024, 4, 24)),
        {"2024-04-17": "miss", "2024-04-24": "hit"},
    )
    kept = Routine("a1", "Gym", 1, 2, "weekly", "", "09:00", 45, 0.8, *days, False, PARIS, calendar)
    ended = replace(kept, ended=True, next_arrival=None, stay_minutes=None, calendar={})
    frame = to_frame([kept, ended])
    assert frame.select("since", "until", "stay_minutes").rows() == [(*days, 45), (*days, None)]
    assert frame["next_arrival"].to_list() == [PARIS, None]
    assert frame["next_arrival_local"].to_list() == [at("2024-05-01T09:00"), None]
    assert frame["calendar"].to_list() == [
        [{"key": "2024-04-17", "value": "miss"}, {"key": "2024-04-24", "value": "hit"}],
        [],
    ]
    assert to_frame([ended]).schema == frame.schema


def test_a_forecast_nests_its_places():
    bare = Arrival(PARIS, "a1", "Gym", 48.85, 2.35, 0.8, None, "", [], PARIS, PARIS, [])
    park = CAFE | {"place_id": "park", "category": "Park", "distance_m": 9.5, "reasons": []}
    park |= {"kind": "outdoors", "label": "Park"}
    full = replace(
        bare,
        time=TOKYO,
        places=[Recommendation(**park | {"tags": {}}), Recommendation(**CAFE | {"tags": {}})],
    )
    frame = to_frame([bare, full])
    assert frame["places"].to_list() == [[], [park, CAFE]]
    assert frame["time"].to_list() == [PARIS.astimezone(UTC), TOKYO.astimezone(UTC)]
    assert to_frame([bare]).schema == to_frame([full]).schema == frame.schema


def test_import_reports():
    reasons = [Skipped("no time", 2, None), Skipped("no user", 1, 7)]
    folder = ImportReport(
        "walks", added=5, skipped=3, reasons=reasons, unread_files={"a.gpx": "empty"}
    )
    frame = to_frame([ImportReport("b.csv", notes=["Read as UTC."]), folder])
    assert frame.select("file", "added", "notes").rows() == [
        ("b.csv", 0, ["Read as UTC."]),
        ("walks", 5, []),
    ]
    assert frame["reasons"][1].to_list() == [
        {"reason": "no time", "rows": 2, "first_line": None},
        {"reason": "no user", "rows": 1, "first_line": 7},
    ]
    assert frame["unread_files"].to_list() == [[], [{"key": "a.gpx", "value": "empty"}]]


def test_periods():
    frame = to_frame([Period(7, 4, 1.0, (4, 11))])
    assert frame.rows() == [(7, 4, 1.0, [4, 11])]


def test_an_empty_list_has_columns_only_if_its_class_is_given():
    assert to_frame([]).shape == (0, 0)
    frame = to_frame([], Stay)
    assert (frame.height, frame.schema) == (0, to_frame([STAY]).schema)


@pytest.mark.parametrize(
    "items", [[STAY, Recommendation(**CAFE | {"tags": {}})], [CAFE], [[STAY]], STAY, None]
)
def test_anything_but_a_list_of_one_kind_is_refused(items):
    with pytest.raises(InputError, match="all of one kind"):
        to_frame(items)


def test_a_record_whose_fields_have_no_fixed_type_is_refused(engine):
    engine.add_place("cafe", 48.85, 2.35)
    engine.add_visit("ann", "cafe", PARIS)
    with pytest.raises(InputError, match="TrainReport"):
        to_frame([engine.train()])
