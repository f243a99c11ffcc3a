"""Views, clicks and bookings, through every door. The town is simulated."""

import time
from datetime import timedelta

import pytest

import nextstop
from tests.support.catalogues import exported
from tests.support.lives import CAFE, moved, when
from tests.support.restaurants import NOON, build, ids, lunch, sorts


@pytest.fixture
def town(engine):
    return build(engine)


def counts(engine, kind, user="ann"):
    return {x.place.name: x.value for x in engine.feedback(user, kind)}


def event(place, kind="click", **more):
    return {"place_id": place, "kind": kind, **more}


def table(path, header, *rows):
    lines = [f"{row},{when(i, 12).isoformat()}" for i, row in enumerate(rows)]
    path.write_text("\n".join([f"{header},time", *lines]))
    return path


def test_an_event_counts_at_once_by_its_strength_and_for_its_user_alone(town):
    def score(user):
        found = town.discover(user, near=CAFE, now=NOON, among=["thai5", "greek5"])
        scores = {x.place_id: x.score for x in found}
        return scores["thai5"] - scores["greek5"]

    before = town.discover("bob", near=CAFE, now=NOON)
    for kind in "view", "click", "booking":
        town.add_feedback(kind, "thai0", kind)
    town.add_feedback("critic", "thai0", "booking")
    town.add_feedback("critic", "thai0", "rating", 1)
    assert score("critic") < score("bob") < score("view") < score("click") < score("booking")
    assert town.discover("bob", near=CAFE, now=NOON) == before and not town.visits("booking")
    (found,) = town.discover("booking", near=CAFE, among=["thai5"])
    assert "Like Thai 0, which you booked" in found.reasons


def test_a_retry_adds_nothing_and_undoes_nothing(town):
    batch = [event("pub0", "like", client_id="a"), event("pub1", client_id="b")]
    batch.append(event("pub2", "view", time=when(1)))
    assert town.add_events("ann", batch) == nextstop.Stored(3, 0, 0)
    town.add_feedback("ann", "pub0", "dislike")
    assert town.add_events("ann", batch) == nextstop.Stored(0, 3, 0)
    assert [x.kind for x in town.feedback("ann")] == ["dislike"]
    assert town.add_events("bob", batch).added == 3
    town.remove_feedback("ann", "pub1", "click")
    assert (counts(town, "click"), counts(town, "view")) == ({}, {"Pub 2": 1})


def test_a_batch_is_taken_in_order_and_a_malformed_one_not_at_all(town):
    said = [event("pub0", "dislike"), event("pub0", "like")]
    said += [event("pub1", "rating", value=x) for x in (1, 4)]
    town.add_events("ann", said)
    assert {(x.kind, x.value) for x in town.feedback("ann")} == {("like", None), ("rating", 4)}
    for wrong, field in ({"kind": "hover"}, "1.kind"), ({"value": 3}, "1.value"):
        with pytest.raises(nextstop.InputError) as refusal:
            town.add_events("ann", [event("pub2"), event("pub2") | wrong])
        assert refusal.value.field == field and not counts(town, "click")


def test_a_private_place_is_like_an_unknown_one(town):
    town.add_place("flat", *moved(CAFE, 30), "Flat", "restaurant", private=True)
    for place in "flat", "nowhere":
        assert town.add_events("ann", [event(place)]) == nextstop.Stored(0, 0, 1)
        boost = [{"among": [place], "times": 99}]
        assert lunch(town, seen=[place], boost=boost) == lunch(town)
    assert town.users() == []


def test_a_lists_id_holds_for_its_user_and_its_store_alone(town, tmp_path):
    its_id = lunch(town).request_id
    assert its_id == lunch(town).request_id != lunch(town, 5).request_id
    town.add_feedback("ann", "pub0", "click", request_id=its_id)
    town.add_feedback("bob", "pub0", "click", request_id=town.discover(None).request_id)
    with nextstop.open(tmp_path / "other") as other:
        forged = its_id.replace("discover", "trending"), lunch(build(other)).request_id, "é"
    for user, given in ("bob", its_id), *(("ann", x) for x in forged):
        with pytest.raises(nextstop.InputError, match="request_id"):
            town.add_feedback(user, "pub0", "click", request_id=given)


def test_weak_events_expire_and_have_a_limit_of_their_own(town, monkeypatch):
    monkeypatch.setattr("nextstop.store.guide.events.MAX_EVENTS", 10)
    town.add_events("ann", [event("pub0", x, time=when(0)) for x in ("save", "booking")])
    town.add_events("ann", [event("thai0", time=when(1, hour)) for hour in range(10)])
    town.add_events("bob", [event("thai0")])
    assert (counts(town, "click"), counts(town, "booking")) == ({"Thai 0": 8}, {"Pub 0": 1})
    assert ids(town.discover("bob", near=CAFE)) != ids(town.discover("cat", near=CAFE))
    later = time.time() + timedelta(days=91).total_seconds()
    monkeypatch.setattr(time, "time", lambda: later)
    assert (counts(town, "click"), counts(town, "booking")) == ({}, {"Pub 0": 1})
    assert [x.kind for x in town.feedback("ann")] == ["save"]
    assert town.discover("bob", near=CAFE) == town.discover("cat", near=CAFE)


def test_events_are_exported_deleted_with_their_hours_and_erased(town, tmp_path):
    plain = lunch(town)
    town.add_events("ann", [event("thai0", time=when(day, 12)) for day in (1, 3)])
    town.add_events("ann", [event("pub0", x, time=when(3, 12)) for x in ("booking", "shown")])
    path = exported(town, "ann", tmp_path / "ann.geojson")
    town.import_file(path)
    with nextstop.open(tmp_path / "other") as other:
        other.import_files([path] * 2)
        assert lunch(build(other)) == lunch(town) != plain
        for engine in town, other:
            assert (counts(engine, "click"), counts(engine, "shown")) == (
                {"Thai 0": 2},
                {"Pub 0": 1},
            )
    town.delete_history("ann", when(3), when(4))
    town.import_file(path)
    assert (counts(town, "click"), counts(town, "shown")) == ({"Thai 0": 1}, {})
    assert counts(town, "booking") == {"Pub 0": 1}
    town.forget("ann")
    assert lunch(town) == plain and not counts(town, "booking")


def test_a_booking_outlasts_its_catalogue(engine, tmp_path):
    path = tmp_path / "places.csv"
    path.write_text(f"id,name,category,lat,lon\nh,Heron,pub,{CAFE[0]},{CAFE[1]}\n")
    report = engine.import_file(path)
    engine.add_feedback("ann", "h", "booking")
    engine.undo_import(report.id)
    assert counts(engine, "booking") == {"Heron": 1}
    engine.import_file(path)
    assert "You booked this place" in engine.discover("ann", near=CAFE)[0].reasons


@pytest.mark.parametrize("header", ["event_type", "Action", "type"])
@pytest.mark.parametrize("other", ["ann", "bob"])
def test_in_a_table_only_check_ins_are_visits(town, tmp_path, header, other):
    rows = "ann,pub0,Page View,", "ann,pub1,rating,1", "ann,pub2,check-in,4", "ann,pub3,purchase,"
    path = table(tmp_path / "e.csv", f"user,place,{header},rating", *rows, f"{other},pub4,click,")
    first, second = town.import_file(path), town.import_file(path)
    assert (first.added, first.skipped, second.added, second.duplicate) == (6, 0, 0, 6)
    assert ids(town.visits("ann")) == ["pub2"] and "pub1" not in ids(lunch(town, 99))
    assert {x.place.id: x.value for x in town.feedback("ann")} == {"pub1": 1, "pub2": 4}
    town.undo_import(first.id)
    assert (counts(town, "view"), counts(town, "booking")) == ({"Pub 0": 1}, {"Pub 3": 1})
    undone = town.undo_import(second.id)
    assert (undone.visits, undone.feedback, undone.events) == (1, 2, 3)
    assert ids(lunch(town)) == ids(town.discover("cat", near=CAFE, now=NOON))


def test_an_unknown_event_is_refused_with_the_way_to_map_it(town, tmp_path):
    rows = "ann,pub0,checkin", "ann,pub1,Long Hover", "bob,pub2,scroll"
    path = table(tmp_path / "e.csv", "user,place,event", *rows)
    with pytest.raises(nextstop.InputError, match=r"e\.csv.*line 3.*'Long Hover'.*--event WORD"):
        town.import_file(path)
    assert town.users() == []
    report = town.import_file(path, events={"long_hover": "view", "*": "skip"})
    assert (report.added, report.skipped, counts(town, "view")) == (2, 1, {"Pub 1": 1})


@pytest.mark.parametrize("header", ["type", "kind", "Activity"])
def test_one_view_among_unknown_words_marks_a_column_of_events(town, tmp_path, header):
    rows = "ann,pub0,share", "ann,pub1,call", "ann,pub2,view_item"
    with pytest.raises(nextstop.InputError, match=f"'share' under '{header}' is no event"):
        town.import_file(table(tmp_path / "e.csv", f"user,place,{header}", *rows))
    rows = "ann,pub0,reserve", "ann,pub1,pub", "ann,pub2,tap", "ann,pub3,bar", "ann,pub4,inn"
    town.import_file(table(tmp_path / "v.csv", f"user,place,{header}", *rows))
    assert len(town.visits("ann")) == 5


def test_a_client_id_is_the_user_only_where_no_other_column_is(town, tmp_path):
    rows = "ann,pub0,click,tap-1", "ann,pub1,click,tap-2"
    path = table(tmp_path / "e.csv", "user,place_id,kind,client_id", *rows)
    town.import_file(path, columns={"event_id": "client_id"})
    assert town.add_events("ann", [event("pub0", client_id="tap-1")]).duplicate == 1
    town.import_file(table(tmp_path / "f.csv", "user,place,kind,client_id", "bob,pub0,view,x"))
    town.import_file(table(tmp_path / "g.csv", "client_id,place,kind", "cat,pub1,view"))
    assert (counts(town, "view", "bob"), counts(town, "view", "cat")) == (
        {"Pub 0": 1},
        {"Pub 1": 1},
    )


def test_a_table_cites_only_the_lists_that_its_users_were_given(town, tmp_path):
    given = {x: town.discover(x, near=CAFE).request_id for x in ("ann", "bob", "cat")}
    rows = [f"{user},pub{i},shown,{its_id}" for user, its_id in given.items() for i in (0, 1)]
    rows += [f"{user},pub0,click,{its_id}" for user, its_id in given.items()]
    rows += [
        f"ann,pub1,click,{given['bob']}",
        "dan,pub1,shown,discover~default~~guide",
        "bob,pub1,click,",
    ]
    report = town.import_file(table(tmp_path / "e.csv", "user,place,event,request_id", *rows))
    (found,) = town.click_rates()
    assert (report.added, found.users, found.shown, found.click_rate.value) == (12, 3, 6, 0.5)
    assert any("was given (2) are kept" in note for note in report.notes)


def test_ratings_in_a_log_count_unless_they_may_be_the_places_own(town, tmp_path):
    town.import_file(table(tmp_path / "a.csv", "user,place,stars", "ann,pub0,1", "bob,pub0,0"))
    assert [x.value for x in town.feedback("ann")] == [1] and not town.feedback("bob")
    assert "pub0" not in ids(town.recommend("ann", 99))
    at = f"{CAFE[0]},{CAFE[1]}"
    town.import_file(table(tmp_path / "b.csv", "user,place,lat,lon,rating", f"cat,pub1,{at},1.9"))
    assert not town.feedback("cat")
    with pytest.raises(nextstop.InputError, match="line 3, the rating is above 5"):
        town.import_file(table(tmp_path / "c.csv", "user,place,rating", "d,pub0,2", "d,pub1,9"))


def test_events_are_in_the_snapshot(town):
    town.add_events("ann", [event(f"thai{i}") for i in range(3)])
    with town._context.world() as world:
        restored = type(world).restored(world.state())
        assert restored.events[0].rows.tolist() == world.events[0].rows.tolist()
    assert sorts(lunch(town)).most_common(1)[0][0] == "thai"
