"""What is worth a push, and how often."""

import re

import pytest

from tests.support.api import ok
from tests.support.lives import CAFE, HOME, OFFICE, commuter, moved, track, when, write_csv
from tests.support.pushed import NTFY, TODAY, WEBHOOK, Pushed, add_near, commute
from tests.support.stores import add_pairs

pytestmark = pytest.mark.only_on("sqlite")
TOWN, NEXT_TOWN, ROADSIDE = (moved(HOME, 20_000, km * 1000) for km in (100, 160, 50))


def names(pushes):
    return [x["place"]["name"] for x in pushes]


def mornings(server, days, hour=8.5):
    """By day, what is sent while the user goes on commuting."""
    found = {}
    for day in range(TODAY, TODAY + days):
        if sent := server.at(day, hour):
            found[day - TODAY] = sent
        add_pairs(server.engine, "ann", [("office", when(day, 9)), ("flat", when(day, 18))])
    return found


def test_home_and_work_are_no_reason_unless_the_user_asks(engine):
    for name, spot in ("work", OFFICE), ("home", HOME):
        add_near(engine, f"by {name}", spot, 100, "Café", "24/7", rating=4.8, ratings=900, fame=9)
    commute(engine)
    server = Pushed(engine)
    assert server.at(TODAY, 8.5) + server.at(TODAY, 17.5) == []
    engine.change_notifications("ann", every_arrival=True)
    assert names(server.at(TODAY + 1, 8.5) + server.at(TODAY + 1, 17.5)) == ["By Work", "By Home"]


def test_a_saved_place_is_recalled_ever_more_rarely_until_it_is_visited(engine):
    add_near(engine, "bica", OFFICE, 100, "Café")
    add_near(engine, "far", OFFICE, 900, "Café")
    add_near(engine, "shut", OFFICE, 50, "Museum", "10:00-18:00")
    add_near(engine, "closing", OFFICE, 150, "Café", "06:00-09:20")
    add_near(engine, "pub", OFFICE, 200, "Pub", "24/7")
    commute(engine)
    add_near(engine, "hotel", OFFICE, 250, "Hotel")
    for place in "bica", "far", "shut", "closing", "pub", "hotel":
        engine.add_feedback("ann", place, "save")
    sent = mornings(Pushed(engine), 23)
    assert {day: names(x) for day, x in sent.items()} == {0: ["Bica"], 7: ["Bica"]}
    assert sent[0][0]["title"] == "Near your 09:00 stop: Bica"
    assert sent[0][0]["body"].startswith("You saved this place. Café, 180 m from Office.")


def test_many_saved_places_are_no_daily_push_and_a_visit_ends_the_reminders(engine):
    commute(engine)
    for number in range(3):
        add_near(engine, f"cafe {number}", OFFICE, 100 * number, "Café")
        engine.add_feedback("ann", f"cafe {number}", "save")
    engine.add_visit("ann", "cafe 0", when(TODAY - 1, 15))
    sent = mornings(Pushed(engine), 7)
    assert {day: names(x) for day, x in sent.items()} == {0: ["Cafe 1"], 3: ["Cafe 2"]}


def test_no_place_or_chain_comes_twice_in_two_weeks(engine):
    for number in range(2):
        add_near(engine, f"branch {number}", OFFICE, 300 * number, "Café", name="Chain")
    commute(engine, every_arrival=True)
    sent = mornings(Pushed(engine), 16)
    assert [day for day, (push,) in sent.items() if push["place"]] == [0, 15]


def test_one_restaurant_every_evening_gets_a_change_only_with_a_reason(engine):
    engine.add_place("usual", *CAFE, "Usual", "restaurant", tags={"cuisine": ["sushi"]})
    add_near(engine, "plain", CAFE, 50, "restaurant", "11:00-23:00", cuisine=["burger"])
    add_pairs(engine, "ann", [("usual", when(day, 19)) for day in range(TODAY)])
    engine.change_notifications("ann", enabled=True)
    server = Pushed(engine)
    assert server.at(TODAY, 18.5) == []
    for name in "maki", "nori":
        add_near(engine, name, CAFE, 200 + 99 * (name == "nori"), "restaurant", cuisine=["sushi"])
    (push,) = server.at(TODAY + 1, 18.5)
    assert push["title"] == "A change from Usual? Try Maki"
    assert push["body"].startswith("Sushi, like Usual, where you have been 28 times.")
    assert server.at(TODAY + 3, 18.5) == []


def test_lunch_out_gets_varied_places_on_some_days_and_none_from_next_door(engine):
    good = {"rating": 4.6, "ratings": 200}
    for number in range(6):
        add_near(engine, f"usual {number}", OFFICE, 150 * number - 400, "restaurant")
    add_near(engine, "next door", OFFICE, -380, "restaurant", rating=5, ratings=900)
    add_near(engine, "poor", moved(OFFICE, 0, 90), 0, "restaurant", rating=2, ratings=11)
    for number, cuisine in enumerate(["sushi", "sushi", "thai", "thai"]):
        spot = moved(OFFICE, 0, 150)
        add_near(
            engine, f"new {number}", spot, 40 * number, "restaurant", cuisine=[cuisine], **good
        )
    lunches = [(f"usual {day % 6}", when(day, 12)) for day in range(TODAY + 5) if day % 7 < 5]
    add_pairs(engine, "ann", lunches[:-5])
    commute(engine)
    server, sent = Pushed(engine), {}
    for day, lunch in enumerate(lunches[-5:]):
        for push in server.at(TODAY + day, 11.5):
            sent[day] = push
        add_pairs(engine, "ann", [lunch])
    assert list(sent) == [0, 2]
    assert {x["place"]["tags"]["cuisine"][0] for x in sent.values()} == {"sushi", "thai"}
    for push in sent.values():
        assert push["title"].startswith("Lunch out near Office? Try New")
        assert "Rated 4.6 out of 5 by 200 people." in push["body"]


@pytest.mark.parametrize(
    ("channels", "outcome", "days"),
    [
        (NTFY, "sent", [0, 1, 2, 3, 5, 9]),
        (NTFY, "failed", range(10)),
        (NTFY | {"url": None}, "sent", range(10)),
        (WEBHOOK, "sent", range(10)),
    ],
)
def test_unopened_pushes_thin_out_only_where_opens_would_show(engine, channels, outcome, days):
    commute(engine, days=range(14, TODAY), every_arrival=True)
    server = Pushed(engine, **channels, min_probability=0.2)
    server.outcome = outcome
    assert list(mornings(server, 10)) == list(days)


@pytest.mark.parametrize("how", ["opened", "switched off and on"])
def test_thinning_spares_a_webhook_and_ends(engine, how):
    commute(engine, days=range(14, TODAY), every_arrival=True)
    server = Pushed(engine, **NTFY, **WEBHOOK, min_probability=0.2)
    sent = mornings(server, 7)
    assert [len(x) for x in sent.values()] == [2, 2, 2, 2, 1, 2, 1]
    if how == "opened":
        ok(server.answer(sent[1][0]["click"]))
    else:
        engine.change_notifications("ann", enabled=False)
        engine.change_notifications("ann", enabled=True)
    assert [len(server.at(TODAY + day, 8.5)) for day in (7, 8)] == [2, 2]


def test_time_to_leave_is_a_choice_and_is_not_said_to_someone_who_has_left(engine, tmp_path):
    def record(fixes):
        engine.import_file(write_csv(tmp_path / f"{len(fixes)}.csv", fixes), user="ann")

    record(commuter(14, TODAY - 14))
    engine.change_notifications("ann", enabled=True)
    server = Pushed(engine)
    assert server.at(TODAY, 8.6) == []
    engine.change_notifications("ann", time_to_leave=True)
    (push,) = server.at(TODAY, 8.61)
    assert (push["title"], push["link"]) == ("Time to leave: Work", None)
    assert re.fullmatch(
        r"Leave Home by 08:4\d to be there around 0[89]:\d\d, as usual.", push["body"]
    )
    assert server.at(TODAY, 8.63) == []
    record([x for x in commuter(1, TODAY) if x[0] < when(TODAY, 16.8)])
    assert server.at(TODAY, 16.9) == []  # for Home
    early = track(
        [
            (HOME, when(TODAY, 18), when(TODAY + 1, 8.5)),
            (CAFE, when(TODAY + 1, 8.7), when(TODAY + 1, 9)),
        ]
    )
    record([x for x in early if x[0] <= when(TODAY + 1, 8.6)])
    assert server.at(TODAY + 1, 8.61) == []


@pytest.fixture
def traveller(engine):
    for name, spot in ("town", TOWN), ("next", NEXT_TOWN), ("road", ROADSIDE):
        for place, category in ("inn", "Hotel"), ("diner", "Restaurant"), ("field", "Airport"):
            engine.add_place(f"{name} {place}", *spot, place.title(), category)
        for number in range(3):
            add_near(engine, f"{name} museum {number}", spot, 300 + 60 * number, "Museum", fame=9)
        add_near(engine, f"{name} opera", spot, 0, "Opera House", "24/7", fame=9.5)
        for number in range(9):
            add_near(engine, f"{name} shop {number}", spot, -300 - 60 * number, "Shoe Store")
    commute(engine, days=range(14, TODAY))
    server = Pushed(engine)

    def check_in(place, day, hour, *later):
        engine.add_visit("ann", place, when(TODAY + day, hour))
        return [x for h in (hour + 0.1, *later) for x in server.at(TODAY + day, h)]

    return server, check_in


def test_a_trip_gets_one_push_where_the_user_stays(traveller):
    check_in = traveller[1]
    assert check_in("road field", 0, 8, 10) == check_in("road diner", 0, 10.5, 12.5) == []
    (push,) = check_in("town inn", 0, 14, 16)
    assert push["title"].startswith("While you are in town: Town Museum")
    assert push["body"].startswith("A well-known museum.")
    assert check_in("town diner", 1, 12, 14) == check_in("next inn", 2, 14) == []
    assert check_in("flat", 3, 12) == []
    assert check_in("next diner", 5, 12, 13) == []
    assert [x["occasion"] for x in traveller[0].at(TODAY + 5, 13.6)] == ["town"]


def test_a_night_arrival_waits_for_a_sign_of_life_in_the_morning(traveller):
    server, check_in = traveller
    assert check_in("town inn", 0, 23) == server.at(TODAY + 1, 11) == []
    assert len(check_in("town diner", 1, 12)) == 1


def test_an_imported_past_a_familiar_town_and_a_hidden_area_get_none(engine, traveller):
    server, check_in = traveller
    add_pairs(engine, "ann", [("town inn", when(TODAY - 1, hour)) for hour in (19, 21)])
    assert server.at(TODAY, 12) == []
    add_pairs(engine, "ann", [("next inn", when(day, 12)) for day in (1, 2, 3)])
    assert check_in("next inn", 0, 14) == []
    engine.edit_area("ann", next(x.id for x in engine.areas("ann") if x.visits == 2), hidden=True)
    assert check_in("town inn", 1, 14) == []


def test_a_phone_that_has_driven_on_from_a_stop_gets_none_there(engine, traveller, tmp_path):
    stops = (HOME, 7, 9), (moved(ROADSIDE, 3000), 10, 11), (moved(TOWN, 0, 200), 13, 15)
    add_near(engine, "sight", stops[1][0], 300, "Museum", fame=9)
    for number in range(9):
        add_near(engine, f"shop {number}", stops[1][0], -300 - 60 * number, "Shoe Store")
    fixes = track([(spot, when(TODAY, start), when(TODAY, end)) for spot, start, end in stops])
    for hour, expected in (12, []), (13.5, []), (15, ["Town"]):
        so_far = [x for x in fixes if x[0] <= when(TODAY, hour)]
        engine.import_file(write_csv(tmp_path / f"{hour}.csv", so_far), user="ann")
        assert [x.split()[0] for x in names(traveller[0].at(TODAY, hour))] == expected


@pytest.mark.parametrize(
    ("usually", "today", "sent"),
    [(OFFICE, OFFICE, ["New"]), (OFFICE, HOME, []), (HOME, HOME, ["New"])],
)
def test_no_lunch_is_offered_near_work_on_a_day_at_home(engine, tmp_path, usually, today, sent):
    add_near(engine, "new", moved(OFFICE, 0, 200), 0, "restaurant", rating=4.6, ratings=200)
    for number in range(4):
        add_near(engine, f"usual {number}", OFFICE, 300 * number - 450, "restaurant")
    days = []
    for day in range(TODAY):
        lunch = moved(OFFICE, 300 * (day % 4) - 450, 150)
        days += [(HOME, when(day), when(day, 8.5)), (usually, when(day, 9), when(day, 11.7))]
        days += [(lunch, when(day, 12), when(day, 12.6)), (OFFICE, when(day, 13), when(day, 17))]
        days += [(HOME, when(day, 17.5), when(day, 23.9))]
    days += [(HOME, when(TODAY), when(TODAY, 8.5)), (today, when(TODAY, 9), when(TODAY, 11.5))]
    engine.import_file(write_csv(tmp_path / "a.csv", track(days)), user="ann")
    engine.change_notifications("ann", enabled=True)
    assert names(Pushed(engine).at(TODAY, 11.5)) == sent
