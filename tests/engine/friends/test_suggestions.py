"""Friends in `discover`, `recommend` and `plan`, in a town along one long street."""

import numpy as np
import polars as pl
import pytest

from nextstop import NotFoundError
from tests.support.friends import befriend, check_in, set_clock
from tests.support.lives import HOME, metres, moved, when

NOW = when(30, 12)
CATEGORIES = {"cafe": "Cafe", "bar": "Bar", "art": "Museum", "gym": "Gym", "pizza": "Pizza Place"}


@pytest.fixture
def engine(engine):
    """Each kilometre has one of each place. Ada keeps to the west end, and Bob to the east."""
    rows = [
        (f"{x}{km}", f"{x} {km}", category, *moved(HOME, 1000 * km, 150 * i))
        for km in range(13)
        for i, (x, category) in enumerate(CATEGORIES.items())
    ]
    engine.import_frame(pl.DataFrame(rows, ["id", "name", "category", "lat", "lon"], orient="row"))
    goes = {"ada": "cafe0 cafe1 art0 art1", "bob": "bar11 bar12 art11 art12", "cat": "gym3 bar11"}
    check_in(
        engine,
        [(user, x, day, 12) for user, own in goes.items() for day, x in enumerate(own.split() * 3)],
    )
    return engine


def answers(engine, user="ada", **more):
    asked = engine.discover(user, 70, now=NOW, **more), engine.recommend(user, 70, now=NOW, **more)
    return *asked, engine.plan(user, when(30, 19), now=NOW, **more)


def test_friends_lift_a_discovery_and_give_reasons_until_they_part(engine):
    alone, others = answers(engine), answers(engine, "dan")
    befriend(engine, "ada", "bob", "cat")
    found, next_places, _ = answers(engine)
    ranks = [[x.place_id for x in each].index("gym3") for each in (alone[0], found)]
    assert ranks[1] < ranks[0]
    for items in found, next_places:
        reasons = {x.place_id: x.reasons[0] for x in items if "friend" in str(x.reasons)}
        assert reasons == {"bar11": "Two friends come here"} | dict.fromkeys(
            ["gym3", "bar12", "art11", "art12"], "One friend comes here"
        )
    assert [(x.place_id, x.score) for x in next_places] == [(x.place_id, x.score) for x in alone[1]]
    assert answers(engine, "dan") == others

    assert answers(engine, confined=True) == alone
    assert "friend" in str(engine.discover("ada", 70, confined=True))
    engine.remove_friend("ada", "bob")
    engine.remove_friend("cat", "ada")
    assert answers(engine) == alone


def test_a_group_gets_what_suits_both_halfway(engine, monkeypatch):
    set_clock(monkeypatch, NOW)
    for name in "bob", "nobody":
        with pytest.raises(NotFoundError, match=f"no friend '{name}'"):
            engine.discover("ada", with_users=[name])
    befriend(engine, "ada", "bob")
    alone, found = (engine.discover("ada", 5, now=NOW, with_users=x) for x in ([], ["bob"]))
    assert np.median([metres(x, HOME) for x in alone]) < 4000
    assert all(4000 < metres(x, HOME) < 8000 for x in found)
    assert found[0].place_id == "art6"
    assert found[0].reasons[:2] == [
        "bob has been somewhere like it",
        "Within 5.5 km of each one's usual part of town",
    ]
    stops = engine.plan("ada", when(30, 19), now=NOW, with_users=["bob"])
    assert all(4500 < metres(stop.place, HOME) < 7500 for stop in stops)
    near = engine.discover("ada", 5, now=NOW, near=HOME, radius_km=2.5, with_users=["bob"])
    assert len(near) == 5 and all(900 < x.distance_m <= 2500 for x in near)

    # Where he lives, works and is just now must not move the meeting.
    for place, category in ("flat", "Apartment"), ("job", "Office"):
        engine.add_place(place, *moved(HOME, -9000), category=category)
    check_in(engine, [("bob", x, day, 7) for x in ("flat", "job") for day in range(30)])
    engine.add_visit("bob", "cafe0", when(30, 11))
    assert engine.discover("ada", 5, now=NOW, with_users=["bob", "ada"]) == found


def test_a_group_with_little_to_go_by(engine):
    engine.add_place("far", 48.85, 2.35, category="Bar")
    check_in(engine, [("abroad", "far", 0, 12)])
    befriend(engine, "ada", "abroad", "new")
    befriend(engine, "new", "bob", "newer")
    for friend in "abroad", "new":
        found = engine.discover("ada", 3, now=NOW, with_users=[friend])
        assert all(metres(x, HOME) < 3000 for x in found) and "usual part" not in str(found)
    assert all(metres(x, HOME) > 9000 for x in engine.discover("new", 3, with_users=["bob"]))
    assert len(engine.discover("new", 3, with_users=["newer"])) == 3
    assert len(engine.plan("new", when(30, 19), with_users=["newer"])) == 2
