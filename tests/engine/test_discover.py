"""The guide: discoveries, feedback, similar places and plans."""

import json
from collections import Counter
from datetime import timedelta
from itertools import pairwise

import polars as pl
import pytest

import nextstop
from nextstop.core.places.kinds import DESTINATIONS
from nextstop.engine.habits.outlook import Outlook
from tests.support.lives import CAFE, HOME, commuter, metres, moved, when, write_csv

CATEGORIES = (
    *("Pub", "Museum", "Café", "Pizza Place", "Park", "Sushi Restaurant", "Bookstore", "Gym"),
    *("Bank", "Office", "Train Station", "Home (private)"),
)
NOW = when(30, 16)  # a Wednesday
ELSEWHERE = 48.85, 2.35


def catalogue(centre, prefix, count=360):
    rows = [
        (
            f"{prefix}{i}",
            f"{prefix.upper()} {i}",
            CATEGORIES[i % 12],
            *moved(centre, 70 * (i % 19), 70 * (i // 19)),
        )
        for i in range(count)
    ]
    return pl.DataFrame(rows, ["place", "name", "category", "lat", "lon"], orient="row")


@pytest.fixture
def town(engine):
    """Ann has been to three pubs, a café and a bank. There is no crowd."""
    engine.import_frame(catalogue(CAFE, "p"))
    for day, number in enumerate([0, 12, 24, 2, 8, 0, 0]):
        engine.add_visit("ann", f"p{number}", when(day, 18))
    return engine


def ids(items):
    return [item.place_id for item in items]


def share(engine, category):
    return Counter(item.category for item in engine.discover("ann", 20, now=NOW))[category]


def test_a_list_holds_varied_new_destinations_with_true_reasons(town):
    town.add_place("plain", *moved(CAFE, 10), name="No category")
    everything = town.discover("ann", 1000, now=NOW)
    assert len(set(ids(everything))) == len(everything) == 240 - 4 + 1
    assert {item.kind for item in everything} <= {*DESTINATIONS, None}
    assert all(item.is_new and item.reasons for item in everything)
    assert len({item.category for item in everything[:10]}) >= 5
    pub = next(item for item in everything if item.category == "Pub")
    assert pub.reasons[0] == "Pub, like 3 places that you have been to"
    assert max(len(item.reasons) for item in everything) <= 2
    pages = [town.discover("ann", 40, now=NOW, offset=start) for start in range(0, 240, 40)]
    assert [item for page in pages for item in page] == everything
    assert ids(town.discover("ann", 3, now=NOW, exclude=ids(everything[:1])))[0] in ids(
        everything[1:4]
    )


def test_filters(town):
    def categories(**filters):
        return {item.category for item in town.discover("ann", 100, now=NOW, **filters)}

    assert categories(kinds=["culture", "Food"]) == {"Museum", "Pizza Place", "Sushi Restaurant"}
    assert categories(kinds=["errand"]) == categories(categories=["bank"]) == {"Bank"}
    assert categories(categories=["pub", "PARK", "Zoo"]) == {"Pub", "Park"}
    assert categories(categories=["cafe", "pizza_place"]) == {"Café", "Pizza Place"}
    assert categories(radius_km=1e20) == categories()
    assert categories(kinds=["home"]) == categories(categories=["Zoo"]) == set()
    close = town.discover("ann", 100, near=CAFE, radius_km=0.3)
    assert 5 < len(close) < 30 and max(item.distance_m for item in close) <= 300
    for wrong in {"kinds": ["pubs"]}, {"kinds": "food"}, {"categories": [3]}, {"n": 0}:
        with pytest.raises(nextstop.InputError, match=next(iter(wrong))):
            town.discover("ann", **wrong)


def test_a_newcomer_needs_only_a_position_and_a_list_of_their_own_counts(town):
    found = town.discover("new", near=moved(CAFE, 900, 900), at=NOW)
    assert len(found) == 10 and max(item.distance_m for item in found) < 700
    assert len(town.discover("new")) == 10
    assert (
        town.discover("new", near=ELSEWHERE)[0]
        .reasons[0]
        .startswith("No place to suggest is known")
    )
    town.import_frame(catalogue(ELSEWHERE, "own", 48), user="cat")
    assert {x.name[:3] for x in town.discover("cat", 100, near=ELSEWHERE)} == {"OWN"}
    assert {x.name[:2] for x in town.discover("ann", near=ELSEWHERE)} == {"P "}


def test_a_climber_in_a_strange_town_is_shown_its_climbing_gym(town):
    town.import_frame(catalogue(ELSEWHERE, "q"))
    town.add_place("wall", *moved(CAFE, 50), name="The Wall", category="Climbing Gym")
    town.add_place("mur", *moved(ELSEWHERE, -4000), name="Le Mur", category="climbing")
    assert "mur" not in ids(town.discover("ann", near=ELSEWHERE, now=NOW))
    for day in range(10, 14):
        town.add_visit("ann", "wall", when(day, 19))
    found = town.discover("ann", near=ELSEWHERE, now=NOW)
    assert (
        found[ids(found).index("mur")].reasons[0]
        == "Climbing, like The Wall, where you have been 4 times"
    )
    assert ids(found).index("mur") < 5


def test_people_like_the_user_lift_a_place_once_they_are_three(town):
    def rank():
        return ids(town.discover("ann", 300, now=NOW)).index("p349")

    def visit(user):
        for day, place in enumerate(["p0", "p12", "p349"]):
            town.add_visit(user, place, when(20 + day, 12))

    before = rank()
    visit("a"), visit("b")
    assert rank() == before > 20
    visit("c")
    assert rank() < 10
    assert town.discover("ann", now=NOW)[rank()].reasons[0] == (
        "3 people who go where you go have been here"
    )


def test_no_list_holds_what_is_closed_or_shut(engine, tmp_path):
    for i, (name, more) in enumerate(
        {
            "days": {"opening_hours": "Mo-Fr 08:00-17:00"},
            "nights": {"opening_hours": "18:00-02:00"},
            "unsaid": {},
            "gone": {"closed": True},
        }.items()
    ):
        engine.add_place(name, *moved(HOME, 300 + 50 * i), name, "Restaurant", **more)
    engine.import_file(write_csv(tmp_path / "ann.csv", commuter(28)), user="ann")
    for hour, shown in (12, {"days", "unsaid"}), (20, {"nights", "unsaid"}), (4, {"unsaid"}):
        for moment in {"now": when(30, hour)}, {"now": when(29), "at": when(30, hour)}:
            assert set(ids(engine.discover("ann", **moment))) == shown
            assert set(ids(engine.recommend("ann", only="new", **moment))) == shown
        assert set(ids(engine.similar("gone", at=when(30, hour)))) == shown
    (days,) = engine.discover("ann", at=when(30, 12), open_only=True)
    assert days.reasons == ["300 m from Home"]
    assert not any(
        "pen" in why for x in engine.discover("ann", at=when(30, 4)) for why in x.reasons
    )
    homecoming = next(x for x in engine.forecast("ann", now=when(28, 12)) if x.area_name == "Home")
    assert (homecoming.time.hour, ids(homecoming.places)) == (17, ["unsaid"])


def test_a_spot_that_is_named_for_its_neighbour_reads_well_in_a_reason(engine, tmp_path):
    engine.add_place("mill", *moved(CAFE, 200), "The Mill", "Museum")
    outings = [(CAFE, when(day, 18), when(day, 19)) for day in range(5)]
    engine.import_file(write_csv(tmp_path / "ann.csv", commuter(5, outings=outings)), user="ann")
    (mill,) = engine.discover("ann")
    assert mill.reasons == ["200 m from your spot near The Mill, where you have been 5 times"]


def test_a_reason_names_no_place_that_is_hidden_withdrawn_or_private(engine):
    for i, name in enumerate(["Clinic", "Inn", "Arms", "Tap"]):
        engine.add_place(name, *moved(CAFE, 400 * i), name, "Pub" if i else "Doctor")
    for day in range(5):
        engine.add_visit("ann", "Inn" if day % 2 else "Clinic", when(day, 12))
    engine.add_feedback("ann", "Arms", "like")

    def reasons():
        found = [*engine.recommend("ann"), *engine.discover("ann", exclude=["Arms"])]
        return {why for x in found for why in x.reasons}

    assert {"Like Arms, which you liked", "You came here straight after Clinic 2 times"} < reasons()
    engine.edit_area("ann", engine.areas("ann")[0].id, hidden=True)
    engine.withdraw_place("Arms")
    vague = {"You liked one like it", "You came here straight after your last place 2 times"}
    assert vague < reasons()
    engine.withdraw_place("Arms", False)
    engine.correct_place("Arms", name="Ben's flat", private=True)
    assert vague < reasons()


def test_a_forecast_follows_a_catalogue_that_changes_while_it_is_made(
    engine, tmp_path, monkeypatch
):
    engine.add_place("old", *moved(HOME, 300), "Old", "Park")
    engine.import_file(write_csv(tmp_path / "ann.csv", commuter(28)), user="ann")
    arrival = Outlook._arrival

    def and_then_a_change(*given):
        found = arrival(*given)
        engine.add_place("old", *moved(HOME, 300), closed=True)
        engine.add_place("new", *moved(HOME, 400), "New", "Park")
        return found

    monkeypatch.setattr(Outlook, "_arrival", and_then_a_change)
    found = [x for x in engine.forecast("ann", 3, now=when(28, 12)) if x.area_name == "Home"]
    assert [ids(x.places) for x in found[:2]] == [["old"], ["new"]]


def test_a_popular_strip_club_is_not_put_before_just_anyone(town):
    for place in "club", "other club":
        town.add_place(place, *moved(CAFE, 20), place, "Strip Club")
    for user in "abcd":
        town.add_visit(user, "p0", when(1)), town.add_visit(user, "club", when(2))
    assert "club" not in ids(town.discover("ann", now=NOW))
    town.add_visit("ann", "other club", when(9))
    assert "club" in ids(town.discover("ann", now=NOW))


def test_usual_hours_rank_and_never_filter(town):
    def first_ten(hour):
        return Counter(x.kind for x in town.discover("new", near=CAFE, at=when(30, hour)))

    assert first_ten(9)["nightlife"] == 0 and first_ten(24)["culture"] < first_ten(14)["culture"]
    assert first_ten(24)["nightlife"] >= 4
    assert len(town.discover("new", near=CAFE, at=when(30, 4), kinds=["culture"])) == 10


@pytest.mark.both_databases
def test_feedback_counts_at_once_generalises_and_can_be_taken_back(town):
    before, others = town.discover("ann", 20, now=NOW), town.discover("bob", near=CAFE, now=NOW)
    pubs, parks = share(town, "Pub"), share(town, "Park")
    disliked = ids(town.discover("ann", 5, now=NOW, categories=["Pub"]))
    for place in disliked * 2:
        town.add_feedback("ann", place, "dislike")
    assert pubs >= 3 and share(town, "Pub") == 0
    assert not {*disliked} & {
        *ids(town.recommend("ann", 1000)),
        *ids(town.similar("p0", 99, user="ann")),
    }
    for place in "p340", "p352":
        town.add_feedback("ann", place, "like")
    assert share(town, "Park") > parks + 1
    assert town.discover("ann", now=NOW)[0].reasons[0] == "Like P 352, which you liked"
    town.add_feedback("ann", "p352", "save")
    town.add_feedback("ann", disliked[0], "save")
    assert [x.place.id for x in town.feedback("ann", "save")] == [disliked[0], "p352"]
    assert Counter(x.kind for x in town.feedback("ann")) == {"dislike": 4, "like": 2, "save": 2}
    assert town.discover("bob", near=CAFE, now=NOW) == others
    town.remove_feedback("ann", "p352", "like")
    assert [x.kind for x in town.feedback("ann") if x.place.id == "p352"] == ["save"]
    for each in town.feedback("ann"):
        town.remove_feedback("ann", each.place.id)
    assert town.discover("ann", 20, now=NOW) == before


def test_feedback_is_refused_for_what_the_user_cannot_see_and_past_its_limit(town, monkeypatch):
    for place in "p11", "nowhere":
        with pytest.raises(nextstop.NotFoundError):
            town.add_feedback("ann", place, "like")
    with pytest.raises(nextstop.InputError, match="must be"):
        town.add_feedback("ann", "p1", "love")
    monkeypatch.setattr("nextstop.engine.guide.feedback.MAX_FEEDBACK", 1)
    town.add_feedback("ann", "p1", "like")
    with pytest.raises(nextstop.InputError, match="Take some back"):
        town.add_feedback("ann", "p3", "like")
    town.add_place("p1", *CAFE, private=True)
    assert town.feedback("ann") == []


def test_feedback_is_exported_and_erased(town, tmp_path):
    said = {("P 1", "save"), ("P 1", "like"), ("P 36", "dislike")}
    for name, kind in said:
        town.add_feedback("ann", f"p{name[2:]}", kind)
    (file := tmp_path / "ann.geojson").write_bytes(b"".join(town.export("ann")))
    features = [x["properties"] for x in json.loads(file.read_text())["features"]]
    assert {(x["name"], x["feedback"]) for x in features if x["kind"] == "feedback"} == said
    with nextstop.open(tmp_path / "without-the-catalogue") as other:
        other.import_files([file, file])
        assert {(x.place.name, x.kind) for x in other.feedback("ann")} == said
        assert other.discover("bob", near=CAFE) == []
    town.add_feedback("ann", "p1", "dislike")
    town.import_file(file)
    assert [x.kind for x in town.feedback("ann")] == ["dislike", "dislike"]
    town.forget("ann")
    town.add_visit("ann", "p0", when(0))
    assert town.feedback("ann") == []


def test_similar_places_share_a_kind_and_lean_to_category_distance_and_visitors(town):
    alike = town.similar("p3", 60)
    assert {x.kind for x in alike} == {"food"} and "p3" not in ids(alike)
    assert {x.category for x in alike[:10]} == {"Pizza Place"}
    assert alike[0].distance_m == min(x.distance_m for x in alike if x.category == "Pizza Place")
    last = alike[-1].place_id
    for user in "abc":
        assert town.similar("p3", 60) == alike
        town.add_visit(user, "p3", when(1)), town.add_visit(user, last, when(2))
    found = town.similar("p3")
    assert "At least 3 people have been to both" in found[ids(found).index(last)].reasons
    with pytest.raises(nextstop.NotFoundError):
        town.similar("p11", user="ann")


def test_a_plan_has_each_kind_in_turn_near_the_last_and_open_on_arrival(town):
    kinds = ["culture", "food", "nightlife", "nightlife"]
    stops = town.plan("ann", start=NOW, kinds=kinds, near=CAFE)
    assert [stop.place.kind for stop in stops] == kinds and stops[0].time == NOW
    assert len(set(ids(stop.place for stop in stops))) == 4
    for last, stop in pairwise(stops):
        away_m = metres(stop.place, (last.place.lat, last.place.lon))
        assert away_m == pytest.approx(stop.place.distance_m, abs=2) and away_m < 800
        between = last.stay_minutes + stop.travel_minutes + stop.free_minutes
        assert stop.time == last.time + timedelta(minutes=between)


def test_a_plan_goes_by_the_hours_at_each_arrival(engine):
    engine.add_place("diner", *CAFE, "Diner", "Diner")
    engine.add_place("early", *moved(CAFE, 20), "Early", "Pub", opening_hours="12:00-20:30")
    engine.add_place("late", *moved(CAFE, 3000), "Late", "Pub", opening_hours="20:00-24:00")

    def planned(hour):
        return [
            x.place.place_id
            for x in engine.plan("new", when(30, hour), ["food", "nightlife"], CAFE)
        ]

    assert (planned(13), planned(19)) == (["diner", "early"], ["diner", "late"])
    assert planned(18.5) == ["diner", "late"]  # which opens on the way there
    with pytest.raises(nextstop.NotFoundError, match="stop 2, no nightlife"):
        planned(7)
    with pytest.raises(nextstop.InputError, match="kinds"):
        engine.plan("new", kinds=[])
