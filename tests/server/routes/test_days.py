"""Local days and times, and what the screens call each spot."""

from datetime import UTC, datetime, timedelta

import pytest
from icalendar import Calendar

from nextstop.engine.habits.icalendar_file import as_calendar
from nextstop.server.push.wording import Origin, for_arrival
from tests.support.api import as_fixes, items, ok, refusal, upload, visit
from tests.support.daily_life import START, ZONE, life
from tests.support.lives import CAFE, moved, when, write_google

ADA = "/v1/users/ada"


def test_the_days_inside_a_visit_are_not_skipped(api, tmp_path):
    stays = [(CAFE, when(0, 15), when(3, 11), "hotel", "Hotel")]
    api.engine.import_file(write_google(tmp_path / "g.json", stays), user="ada")
    me, days = ok(api.ada.get(ADA)), []
    day = me["first_day"]
    while day:
        days.append(day)
        day = ok(api.ada.get(f"{ADA}/days/{day}"))["next_day"]
    assert days == [when(n, 12).date().isoformat() for n in range(4)]
    assert me["last_day"] == days[-1]


@pytest.mark.parametrize(
    ("since", "until", "offsets", "places"),
    [
        ("06-05T01:10", "06-05T03:10", ["+02:00", "+02:00"], ["pub"]),
        ("06-05T00:00", "06-06T00:00", ["+02:00", "-04:00"], ["pub", "bar"]),
        ("11-03T00:00", "11-03T12:00", ["-04:00", "-05:00"], ["cafe"]),
    ],
)
def test_a_span_is_read_by_the_clocks_of_where_the_user_was(api, since, until, offsets, places):
    api.engine.add_place("pub", 52.52, 13.40, "Eckkneipe", "Bar")
    times = {"pub": "06-05T01:18+02:00", "bar": "06-05T19:00-04:00", "cafe": "11-03T09:00-05:00"}
    for place, time in times.items():
        api.engine.add_visit("ada", place, datetime.fromisoformat(f"2024-{time}"))
    span = {"since": f"2024-{since}", "until": f"2024-{until}"}
    found = ok(api.ada.get(f"{ADA}/history", params=span))
    assert [found[end].replace(f"{span[end]}:00", "") for end in span] == offsets
    assert [x["place_id"] for x in found["visits"]] == places
    assert set(items(api.ada.get(f"{ADA}/time-spent", params=span | {"by": "place"}), "id")) == {
        *places
    }
    ok(api.ada.delete(f"{ADA}/history", params={end: found[end] for end in span}))
    assert [x.place_id for x in api.engine.visits("ada")] == [x for x in times if x not in places]


def test_a_preview_counts_the_fixes_that_then_go(api):
    ok(api.ada.post(f"{ADA}/fixes", json=as_fixes(life(2))))
    span = {"since": "2024-02-05T10:00", "until": "2024-02-05T12:00"}
    found, before = ok(api.ada.get(f"{ADA}/history", params=span)), ok(api.ada.get(ADA))["fixes"]
    ok(api.ada.delete(f"{ADA}/history", params={end: found[end] for end in span}))
    assert (found["fixes"], found["visit_count"]) == (before - ok(api.ada.get(ADA))["fixes"], 1)
    backwards = dict(zip(span, reversed(span.values()), strict=True))
    assert refusal(api.ada.get(f"{ADA}/history", params=backwards)) == (422, "until")


@pytest.mark.parametrize("is_stand_in", [False, True])
def test_taking_back_one_check_in_twice(api, is_stand_in):
    ok(api.ada.post(f"{ADA}/fixes", json=as_fixes(life(2))))
    stay = api.engine.visits("ada")[1]
    place = stay.place_id if is_stand_in else "cafe"
    sent = [
        {"place_id": place, "time": (stay.time + timedelta(hours=h)).isoformat()} for h in (1, 2)
    ]
    ok(api.ada.post(f"{ADA}/visits", json=sent[:1]))
    before = [(x.time, x.end, x.sources) for x in api.engine.visits("ada")]
    ok(api.ada.post(f"{ADA}/visits", json=sent[1:]))
    for _ in range(2):
        ok(api.ada.post(f"{ADA}/check-ins/removal", json=sent[1]))
    assert [(x.time, x.end, x.sources) for x in api.engine.visits("ada")] == before
    assert [x.time for x in api.engine.edits("ada")] == [stay.time + timedelta(hours=2)]
    assert refusal(api.ada.post(f"{ADA}/check-ins/removal", json=visit("bar"))) == (404, "time")


def test_a_place_that_a_user_adds_is_theirs_alone_and_is_exported(api, quick_workers):
    ok(api.ada.post(f"{ADA}/visits", json=[visit("cafe")]))
    new = {"name": " Gran's\nflat ", "lat": 40.731, "lon": -73.99}
    place, again = (ok(api.ada.post(f"{ADA}/places", json=new)) for _ in range(2))
    assert place == again and (place["name"], place["private"]) == ("Gran's flat", True)
    assert refusal(api.ada.post(f"{ADA}/places", json=new | {"name": " "})) == (422, "name")
    (stay,) = api.engine.visits("ada")
    ok(api.ada.patch(f"{ADA}/visits/{stay.id}", json={"place_id": place["id"]}))
    assert items(api.ada.post("/v1/place-search", json={"text": "gran"}), "id") == [place["id"]]
    assert items(api.bob.post("/v1/place-search", json={"text": "gran"})) == []
    assert refusal(api.bob.get(f"/v1/places/{place['id']}"))[0] == 404

    export = api.ada.get(f"{ADA}/export").content
    ok(api.ada.delete(ADA))
    assert refusal(api.operator.get(f"/v1/places/{place['id']}"))[0] == 404
    upload(api.bob, "/v1/users/bob/imports", export)
    assert [x.name for x in api.engine.visits("bob")] == ["Gran's flat"]


@pytest.mark.parametrize("details", [{}, {"category": "Gym"}, {"name": "Iron", "category": "Gym"}])
def test_a_renamed_area_has_that_name_everywhere(api, details):
    api.engine.add_place("gym", *moved(CAFE, 5000), **details)
    for day in range(0, 42, 2):
        api.engine.add_visit("ada", "gym", when(day, 18))
    (area,), now = api.engine.areas("ada"), when(41, 12)
    ok(api.ada.patch(f"{ADA}/areas/{area.id}", json={"name": "iFit"}))
    day = ok(api.ada.get(f"{ADA}/days/{when(40, 18).date()}"))
    arrival = api.engine.forecast("ada", now=now)[0]
    assert {
        day["visits"][0]["name"],
        day["areas"][day["visits"][0]["id"]]["name"],
        api.engine.recommend("ada", now=now)[0].name,
        api.engine.routines("ada", now=now)[0].area_name,
        api.engine.time_spent("ada", by="place")[0].name,
        for_arrival(arrival, None, Origin("Home", CAFE))[0].partition(" around")[0],
        str(Calendar.from_ical(as_calendar([arrival])).walk("VEVENT")[0]["summary"]),
    } == {"iFit"}


def test_the_place_that_gave_an_area_its_name_takes_the_new_one(api):
    api.engine.add_place("kiosk", 40.7301, -73.99, "Kiosk", "Shop")
    api.engine.add_place("bank", 40.7302, -73.99, "Bank", "Bank")
    places = ["cafe", "kiosk", "cafe", "bank"]
    ok(api.ada.post(f"{ADA}/visits", json=[visit(x, day) for day, x in enumerate(places, 1)]))
    (area,) = api.engine.areas("ada")
    assert area.name == "Corner Cafe"
    ok(api.ada.patch(f"{ADA}/areas/{area.id}", json={"name": "Mall"}))
    assert [x.name for x in api.engine.visits("ada")] == ["Mall", "Kiosk", "Mall", "Bank"]


def test_a_calendar_parses_when_empty_and_across_a_change_of_clocks(api):
    empty = Calendar.from_ical(api.ada.get(f"{ADA}/forecast.ics").content)
    assert [part.name for part in empty.subcomponents] == ["VTIMEZONE"]
    assert empty.subcomponents[0].to_tz().utcoffset(datetime.now(UTC)) == timedelta(0)

    ok(api.ada.post(f"{ADA}/fixes", json=as_fixes(life(31)[::4])))
    week = api.engine.forecast("ada", now=START + timedelta(days=31))  # they change on 10 March
    events = Calendar.from_ical(as_calendar(week)).walk("VEVENT")
    work = [event.start for event in events if event["summary"] == "Work"]
    assert {start.astimezone(ZONE).hour for start in work} == {9}
    assert {start.astimezone(UTC).hour for start in work} == {16, 17}
    assert all(event.start < event.end for event in events)
    assert len({str(event["uid"]) for event in events}) == len(week)


def test_spellings_of_one_category_are_listed_and_found_as_one(api):
    for i, category in enumerate(["bar", "post_office", "Post Office", "amenity=post_office"]):
        api.engine.add_place(f"p{i}", 40.74, -73.99 + i / 1000, f"Place {i}", category)
    ok(api.ada.post(f"{ADA}/visits", json=[visit("cafe")]))
    listed = items(api.ada.get(f"{ADA}/category-labels"))
    assert [x["label"].lower() for x in listed[:2]] == ["post office", "bar"] and len(listed) == 4
    for one, places in zip(listed, [{"p1", "p2", "p3"}, {"bar", "p0"}], strict=False):
        asked = {"category": one["category"]}
        assert set(items(api.ada.post(f"{ADA}/recommendations", json=asked), "place_id")) == places
