"""Plans that make a good day, in a small town where the user has never been."""

from datetime import datetime, timedelta
from itertools import pairwise

import pytest

import nextstop
from nextstop import InputError, NotFoundError
from tests.support.lives import metres, moved

CENTRE = 51.51, -0.12
PLACES = {
    "museum": ("Museum", 100, {}),
    "theatre": ("Theatre", 20, {"opening_hours": "10:00-23:00"}),  # those of its box office
    "park": ("Park", 200, {}),
    "cafe": ("Cafe", 150, {"opening_hours": "08:00-18:00"}),
    "club": (
        "Nightclub",
        10,
        {"opening_hours": "11:00-13:30", "tags": {"categories": ["nightclub", "restaurant"]}},
    ),
    "pub": ("Pub", 250, {"opening_hours": "16:00-24:00"}),
    "sushi1": ("Restaurant", 300, {"tags": {"cuisine": "sushi"}}),
    "sushi2": ("Restaurant", 350, {"tags": {"cuisine": "sushi", "wheelchair": "yes"}}),
    "diner": ("Diner", 50, {"opening_hours": "11:00-23:00"}),
}


def at(hour, month=5):
    return datetime.fromisoformat(f"2031-{month:02}-14") + timedelta(hours=hour)


def fill(engine):
    rows = []
    for name, (category, away_m, more) in PLACES.items():
        lat, lon = moved(CENTRE, away_m)
        rows.append(
            {"id": name, "name": name.title(), "category": category, "lat": lat, "lon": lon} | more
        )
    engine.add_places(rows)
    engine.add_place("local", 40.73, -73.99, "Local", "Cafe")
    engine.add_visit("ann", "local", datetime.fromisoformat("2024-01-01T12:00+00:00"))
    return engine


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    with nextstop.open(tmp_path_factory.mktemp("plans")) as engine:
        yield fill(engine)


def told(engine, hour, stops, **more):
    found = engine.plan("ann", hour and at(hour), stops, CENTRE, **more)
    for last, stop in pairwise(found):
        between = last.stay_minutes + stop.travel_minutes + stop.free_minutes
        assert stop.time == last.time + timedelta(minutes=between) and stop.free_minutes >= 0
    return ", ".join(f"{x.time:%H:%M} {x.place.place_id}" for x in found)


@pytest.mark.parametrize(
    ("hour", "stops", "expected"),
    [
        (12, ["culture"], "12:00 museum"),
        (19, ["culture"], "19:00 theatre"),
        (12, ["theatre"], "19:00 theatre"),
        (12, ["theatre at 14:30"], "14:30 theatre"),
        (7, ["museum"], "10:00 museum"),
        (9, ["cafe", "lunch"], "09:00 cafe, 12:00 diner"),
        (9, ["Abendessen"], "18:00 diner"),
        (14, ["museum", "food"], "14:00 museum, 18:00 diner"),
        (12, ["food", "sushi step-free"], "12:00 diner, 18:00 sushi2"),
        (15, ["museum", "dinner at 19:30"], "15:00 museum, 19:30 diner"),
        (10, ["museum", "coffee at 11:00"], "10:00 museum, 11:00 cafe"),
        (14, ["cafe", "nightlife"], "14:00 cafe, 16:00 pub"),
        (17, ["dinner", "theatre at 18:30"], "17:00 diner, 18:30 theatre"),
        (19.25, ["dinner", "theatre"], "19:15 diner, 20:00 theatre"),
    ],
)
def test_each_stop_is_at_a_time_that_suits_it(town, hour, stops, expected):
    assert told(town, hour, stops) == expected


def test_times_can_be_given_apart_from_the_words(town):
    assert told(town, 15, ["park", "pub"], times={1: "21:15"}) == "15:00 park, 21:15 pub"
    assert told(town, 22, ["pub", "sushi step-free at 00:30"]).endswith("00:30 sushi2")


def test_with_no_start_a_time_that_has_passed_is_tomorrows(town):
    for stops in ["museum"], ["museum", "dinner at 19:30"], ["lunch"], ["park tomorrow"]:
        assert {x.time.day for x in town.plan("ann", None, stops, CENTRE, now=at(21))} == {15}


def test_a_stop_says_what_is_not_known(town):
    museum, diner, theatre = town.plan("ann", at(15), ["museum", "dinner", "theatre"], CENTRE)
    assert museum.place.is_open is None and "hours are unknown" in museum.place.reasons[-1]
    assert diner.place.open_until.hour == 23 and "unknown" not in str(diner.place.reasons)
    assert "No show is known" in theatre.place.reasons[-1]
    assert "past the usual time" in town.plan("ann", at(18), ["lunch"], CENTRE)[0].place.reasons[-1]
    assert museum.time.utcoffset() == timedelta(hours=1)


def test_a_whole_day_skips_what_the_town_lacks(town):
    day = town.plan("ann", at(10), near=CENTRE)
    assert [x.words for x in day] == ["culture", "outdoors", "lunch", "cafe", "dinner"]
    assert [x.time.hour for x in day if x.place.kind == "food"] == [12, 18]
    assert [x.words for x in town.plan("ann", at(19), near=CENTRE)] == ["dinner", "nightlife"]
    assert "outdoors" not in [x.words for x in town.plan("ann", at(16.6, 12), near=CENTRE)]
    keep = {i: x.place.place_id for i, x in enumerate(day[:-1])}
    other = town.plan("ann", at(10), near=CENTRE, keep=keep, exclude=[day[-1].place.place_id])
    assert [x.place.place_id for x in other[:-1]] == list(keep.values())
    assert other[-1].place.kind == "food" and other[-1].place != day[-1].place


def test_a_whole_day_begins_at_a_sensible_time(town):
    def first(start, **more):
        return f"{town.plan('ann', start, near=CENTRE, **more)[0].time:%d %H:%M}"

    assert first(at(0)) == first(None, text="tomorrow", now=at(-3)) == "14 10:00"
    assert (first(at(6)), first(None, now=at(12.04))) == ("14 08:00", "14 12:05")
    with pytest.raises(NotFoundError, match="Import the town's places"):
        town.plan("ann", at(10), near=(48.85, 2.35))


def test_a_whole_day_fills_its_gaps_and_keeps_its_numbers_in_a_swap(engine):
    fill(engine)
    for i in range(6):  # brief, and more famous than the museum
        engine.add_place(f"c{i}", *moved(CENTRE, -30 * i), f"C{i}", "Monument", tags={"fame": 7})
    day = engine.plan("ann", at(10), near=CENTRE)
    assert "museum" in [x.place.place_id for x in day]
    assert max(x.free_minutes for x in day[:-1]) < 45 and day[-1].free_minutes < 100
    gone = ["museum", "park"]  # so that the day has other stops
    day = engine.plan("ann", at(10), near=CENTRE, exclude=gone)
    *ids, dinner = (x.place.place_id for x in day)
    keep = dict(enumerate(ids))
    other = engine.plan("ann", at(10), near=CENTRE, keep=keep, exclude=[*gone, dinner])
    assert [x.words for x in other] == [x.words for x in day]


def test_a_show_is_chosen_only_if_asked_for_and_not_for_its_hours(engine):
    engine.add_place("studio", 43.73, 7.42, "Studio", "Theatre", opening_hours="09:00-23:00")
    engine.add_place("opera", 43.7301, 7.42, "Opera", "Theatre", tags={"fame": 2.5})
    engine.add_place("grill", 43.7302, 7.42, "Grill", "Restaurant")
    near = 43.73, 7.42  # where dinner is late
    assert [x.place.name for x in engine.plan("ann", at(18.25), near=near)] == ["Grill"]
    dinner, show = engine.plan("ann", at(17), ["dinner", "theatre"], near)
    assert (f"{dinner.time:%H:%M}", show.place.name) == ("18:30", "Opera")


def test_a_kept_place_is_no_other_stops(town):
    found = town.plan("ann", at(12), ["sushi", "sushi"], CENTRE, keep={1: "sushi1"})
    assert [x.place.place_id for x in found] == ["sushi2", "sushi1"]


def test_every_filter_holds_for_every_stop(town):
    assert told(town, 12, ["food"], text="step-free") == "12:00 sushi2"
    assert told(town, 12, ["food"], where={"wheelchair": "yes"}) == "12:00 sushi2"
    assert told(town, 12, ["food"], among=["sushi1", "pub"]) == "12:00 sushi1"
    assert told(town, 12, ["food"], categories=["restaurant"], exclude=["sushi1"]) == "12:00 sushi2"
    assert told(town, 12, ["park", "sushi"], radius_km=0.32).endswith("sushi1")
    day = town.plan("ann", at(10), near=CENTRE, radius_km=0.16)
    assert len(day) == 3 and all(metres(x.place, CENTRE) <= 160 for x in day)


@pytest.mark.parametrize(
    ("hour", "stops", "more", "said"),
    [
        (12, ["cafe", "vegan sushi"], {}, "stop 2, .* left with 'vegan'"),
        (12, ["museum then lunch"], {}, "a string of its own"),
        (12, ["sport"], {}, "no sport place within 25 km is known"),
        (12, None, {"among": ["local"]}, "No place for a day out from Wed 12:00"),
        (12, ["museum"], {"text": "step-free"}, "left with 'step-free'"),
        (12, ["museum"], {"where": {"cuisine": "sushi"}}, "left with the filter where"),
        (12, ["museum"], {"exclude": ["museum"]}, "left with the filter exclude"),
        (12, ["cafe", "sushi"], {"radius_km": 0.2}, "stop 2, .* the filter radius_km"),
        (12, ["sushi"], {"open_only": True}, "open_only"),
        (21, ["museum"], {}, "could be open on arrival, Wed 21:00"),
        (12, ["museum", "cafe at 12:10"], {}, "stop 2, .* leave no time"),
        (21, ["cafe"], {"keep": {0: "cafe"}}, "Cafe is kept"),
        (12, ["cafe"], {"keep": {0: "nowhere"}}, "nowhere"),
    ],
)
def test_an_impossible_stop_says_what_made_it_so(town, hour, stops, more, said):
    with pytest.raises(NotFoundError, match=said):
        told(town, hour, stops, **more)


@pytest.mark.parametrize(
    "more",
    [
        {"keep": {1: "cafe"}},
        {"keep": ["cafe"]},
        {"keep": {0: 7}},
        {"times": {0: "7pm"}},
        {"kinds": [" "]},
    ],
)
def test_bad_stops_are_refused_by_name(town, more):
    with pytest.raises(InputError) as caught:
        town.plan("ann", at(12), **{"kinds": ["cafe"], "near": CENTRE} | more)
    assert caught.value.field == next(iter(more))


def test_saved_and_famous_places_are_worth_a_longer_walk(engine):
    fill(engine)
    engine.add_place("great", *moved(CENTRE, 1800), "Great", "Museum", tags={"fame": 7})
    engine.add_place("mine", *moved(CENTRE, -1700), "Mine", "Restaurant")
    assert (told(engine, 12, ["museum"]), told(engine, 12, ["food"])) == (
        "12:00 great",
        "12:00 diner",
    )
    engine.add_feedback("ann", "mine", "save")
    assert told(engine, 12, ["food"]) == "12:00 mine"
    engine.add_place("mine", *moved(CENTRE, -9000), "Mine", "Restaurant")
    assert told(engine, 12, ["food"]) == "12:00 diner"


def test_only_the_user_can_keep_their_own_private_place(engine):
    fill(engine).add_place("flat", *moved(CENTRE, 500), private=True)
    engine.add_visit("ann", "flat", datetime.fromisoformat("2024-01-02T12:00+00:00"))
    assert told(engine, 12, ["cafe", "home"], keep={1: "flat"}) == "12:00 cafe, 12:50 flat"
    with pytest.raises(NotFoundError, match="flat"):
        engine.plan("bob", at(12), ["home"], CENTRE, keep={0: "flat"})
