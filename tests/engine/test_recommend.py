from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

import nextstop

pytestmark = pytest.mark.both_databases
START = datetime(2012, 5, 1, 16, tzinfo=UTC)


@pytest.fixture
def engine(engine):
    engine.add_place("cafe", 40.730, -73.99, name="Corner Cafe", category="Café")
    engine.add_place("bar", 40.733, -73.99, category="Bar")
    engine.add_place("museum", 40.780, -73.99, category="Museum")
    engine.add_place("flat", 40.731, -73.99, category="Home (private)")
    for day, place in enumerate(["bar", "cafe", "cafe", "cafe"]):
        engine.add_visit("007", place, START + timedelta(days=day))
    engine.add_visit("7", "flat", START)
    return engine


def ids(items):
    return [item.place_id for item in items]


def test_the_built_in_model_answers_before_training_however_old_the_data(engine):
    items = engine.recommend("007")
    assert ids(items) == ["cafe", "bar", "museum"]
    assert [item.is_new for item in items] == [False, False, True]
    assert (items[0].name, items[0].category) == ("Corner Cafe", "Café")
    assert 1 > items[0].probability > items[1].probability > 0
    assert items[1].distance_m == pytest.approx(333.6, abs=0.1)
    assert ids(items) == ids(engine.recommend("007", now=START + timedelta(days=3)))


def test_an_answer_holds_within_a_minute_unless_the_user_moves(engine, monkeypatch):
    minute = START + timedelta(days=30)
    monkeypatch.setattr("time.time", lambda: minute.timestamp() + 5)
    first = engine.recommend("007")
    monkeypatch.setattr("time.time", lambda: minute.timestamp() + 50)
    assert engine.recommend("007") == first
    engine.add_visit("007", "museum", minute + timedelta(seconds=49))
    assert not any(item.is_new for item in engine.recommend("007"))


def test_filters(engine):
    assert ids(engine.recommend("007", only="new")) == ["museum"]
    assert ids(engine.recommend("007", only="known")) == ["cafe", "bar"]
    assert ids(engine.recommend("007", category="CAFÉ")) == ["cafe"]
    assert ids(engine.recommend("007", category="Zoo")) == []
    assert ids(engine.recommend("007", radius_km=0.3)) == ["cafe"]
    assert ids(engine.recommend("007", near=(40.78, -73.99), radius_km=1)) == ["museum"]
    assert len(engine.recommend("007", near=(-33.9, 151.2))) == 3


def test_visits_after_now_are_ignored(engine):
    assert ids(engine.recommend("007", now=START, only="known")) == ["bar"]
    assert ids(engine.recommend("007", at=START + timedelta(hours=1), only="known")) == ["bar"]


def test_a_time_with_no_zone_is_the_users_own(engine):
    noon = datetime.fromisoformat("2012-05-02T12:00")  # in New York, the second visit's moment
    assert len(engine.recommend("007", now=noon, only="known")) == 2
    assert len(engine.recommend("007", now=noon - timedelta(seconds=1), only="known")) == 1


def test_another_connections_writes_count_in_the_next_answer(engine):
    assert ids(engine.recommend("new", only="known")) == []
    with nextstop.open(engine.home, database_url=engine.database_url) as other:
        other.add_place("pier", 40.74, -74.01)
        assert other.add_visit("new", "pier", START) is True
        assert other.add_visit("new", "pier", START) is False
    assert ids(engine.recommend("new", only="known")) == ["pier"]


def test_once_private_always_private(engine):
    engine.add_place("flat", 40.731, -73.99, category="Bar", private=False)
    assert "flat" not in ids(engine.recommend("007"))
    assert ids(engine.recommend("7"))[0] == "flat"


@pytest.mark.parametrize(
    "bad",
    [
        {"n": 0},
        {"n": 10**6},
        {"near": (91, 0)},
        {"near": (float("nan"), 1)},
        {"radius_km": -1},
        {"only": "old"},
        {"now": "today"},
        {"at": datetime(9999, 1, 1, tzinfo=UTC)},
    ],
)
def test_a_bad_argument_is_named(engine, bad):
    with pytest.raises(nextstop.InputError, match=f"^{next(iter(bad))} "):
        engine.recommend("007", **bad)


def test_bad_visits_are_refused(engine):
    with pytest.raises(nextstop.NotFoundError, match="no place 'moon'"):
        engine.add_visit("007", "moon", START)
    with pytest.raises(nextstop.InputError, match="datetime"):
        engine.add_visit("007", "bar", START.date())
    assert engine.status()["visits"] == 5


def test_a_nameless_private_place_is_named_after_what_is_near_it(engine):
    for place, lat in (("close", 40.7305), ("remote", 41.5)):
        engine.add_place(place, lat, -73.99, private=True)
        engine.add_visit("walker", place, START)
    names = {item.place_id: item.name for item in engine.recommend("walker", only="known")}
    assert names == {"close": "near Corner Cafe", "remote": "the spot first seen on 1 May 2012"}


def test_among_and_exclude(engine):
    engine.add_place("flat", 40.7, -74.001, private=True)
    engine.add_place("far", 48.85, 2.35)
    assert ids(engine.recommend("007", among=["far", "flat", "nowhere", "bar"])) == ["bar", "far"]
    assert ids(engine.recommend("new", among=iter(["far"]))) == ["far"]
    assert engine.recommend("007", among=[]) == []
    assert ids(engine.recommend("007", 2, exclude={"cafe", "nowhere"})) == ["bar", "museum"]
    for wrong in {"among": "cafe"}, {"exclude": [1]}, {"exclude": ["x"] * 10_001}, {"offset": -1}:
        with pytest.raises(nextstop.InputError, match=next(iter(wrong))):
            engine.recommend("007", **wrong)


@pytest.mark.parametrize("more", [{}, {"only": "new"}, {"category": "Shop"}])
def test_pages_join_up_beyond_the_models_own_candidates(engine, more):
    rows = [(f"p{i}", 40.7 + i % 30 / 900, -74 + i // 30 / 900, "Shop") for i in range(700)]
    engine.import_frame(pl.DataFrame(rows, ["place", "lat", "lon", "category"], orient="row"))
    more = more | {"now": START + timedelta(days=3)}
    whole = engine.recommend("007", 600, **more)
    assert len(set(ids(whole))) == 600
    assert sorted(whole, key=lambda item: -item.score) == whole
    pages = [engine.recommend("007", 60, offset=start, **more) for start in range(0, 600, 60)]
    assert [item for page in pages for item in page] == whole


def test_the_place_where_the_user_is_can_be_left_out(engine):
    last = engine.visits("007")[-1]

    def is_listed(hours, **more):
        now = last.time + timedelta(hours=hours)
        return last.place_id in ids(engine.recommend("007", now=now, exclude_current=True, **more))

    assert (is_listed(0), is_listed(3), is_listed(20)) == (False, False, True)
    assert not is_listed(20, near=(last.lat + 0.0005, last.lon))
    assert is_listed(1, near=(last.lat + 0.02, last.lon))
