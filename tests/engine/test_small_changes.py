"""Short cuts for speed give the answers of the long way, as of an engine that starts afresh."""

import subprocess
import sys
from datetime import UTC, datetime

import polars as pl
import pytest

import nextstop
from nextstop.models.fusion.model import HEADS_AT_ONCE, Fusion
from nextstop.store.places import removals

pytestmark = pytest.mark.both_databases
NOW = datetime(2025, 6, 2, 18, tzinfo=UTC)


@pytest.fixture
def town(engine, town_file):
    engine.import_file(town_file)
    return engine


def spot_of(engine):
    last = engine.visits(engine.users()[0])[-1]
    return last.lat, last.lon


def answers(engine):
    user, near = engine.users()[0], spot_of(engine)
    lists = (
        engine.recommend(user, 60, now=NOW, near=near),
        engine.discover(user, 30, now=NOW, near=near),
        engine.discover(None, 30, now=NOW, near=near, kinds=["cafe"]),
    )
    found = engine.search_places("Oak", near=near) + engine.search_places(near=near)
    return [[(x.place_id, x.name, x.lat) for x in each] for each in lists], found


def afresh(engine):
    with nextstop.open(engine.home, database_url=engine.database_url) as other:
        return answers(other)


def world_of(engine):
    with engine._context.world() as world:
        return world


def import_cafe(engine, name):
    lat, lon = spot_of(engine)
    row = {"id": [name], "name": f"Oak {name}", "category": "Café", "lat": lat + 4e-4, "lon": lon}
    return engine.import_frame(pl.DataFrame(row)).id


def test_an_undone_import_leaves_memory_without_a_reload(town):
    before, world = answers(town), world_of(town)
    made = import_cafe(town, "first")
    assert answers(town) == afresh(town) != before
    town.undo_import(made)
    town.undo_import(import_cafe(town, "unseen"))
    assert answers(town) == before
    import_cafe(town, "first")
    assert answers(town) == afresh(town) != before
    assert world_of(town) is world


@pytest.mark.parametrize("case", ["viewed", "liked", "long ago"])
def test_other_removals_are_followed_too(town, monkeypatch, case):
    monkeypatch.setattr(removals, "MOST_KEPT", 2)
    made = import_cafe(town, "first")
    if case != "long ago":
        town.add_feedback(town.users()[0], "first", "view" if case == "viewed" else "like")
    answers(town)
    town.undo_import(made)
    with nextstop.open(town.home, database_url=town.database_url) as other:
        for name in "abc" if case == "long ago" else "":
            other.undo_import(import_cafe(other, name))
    assert "first" not in repr(answers(town))
    assert answers(town) == afresh(town)


def test_a_place_that_moves_or_turns_private_is_found_only_as_it_now_is(town):
    import_cafe(town, "first")
    (lat, lon), seen = spot_of(town), [answers(town)]
    moves = [{"lat": lat + x, "lon": lon} for x in (0.3, 2e-4)]
    for change in *moves, {"private": True}, {"private": False}:
        town.correct_place("first", **change)
        seen.append(answers(town))
        assert seen[-1] == afresh(town) != seen[-2]


def test_a_users_first_write_of_the_day_leaves_the_crowd_as_it_is(town):
    user, now = town.users()[0], datetime.now(UTC)
    shed = {"user": [user, "other"], "place": "shed", "lat": 40.5, "lon": -88.5, "time": NOW}
    town.import_frame(pl.DataFrame(shed))  # private until it has been vetted
    crowd = world_of(town).crowd(int(now.timestamp()))
    town.as_user(user).add_visit(town.discover(user)[0].place_id, now)
    assert world_of(town).crowd(int(now.timestamp())) is crowd


def test_a_batch_answers_as_single_questions_do_even_if_scoring_together_fails(town, monkeypatch):
    near, users = spot_of(town), [*town.users(), "nobody"]
    ways = {}, {"near": near}, {"only": "new"}, {"n": 30}, {"exclude_current": True}, {"offset": 3}
    questions = [{"user": x, "now": NOW, **more} for x in users for more in ways]
    assert len(questions) * 5 / 6 > HEADS_AT_ONCE + 6
    singly = [town.recommend(**x) for x in questions]
    together = Fusion.best_few_of_each

    def failing(model, world, queries):
        yield next(together(model, world, queries))
        raise ArithmeticError

    assert town.recommend_many(questions) == singly
    monkeypatch.setattr(Fusion, "best_few_of_each", failing)
    assert town.recommend_many(questions) == singly


def test_places_at_one_spot_keep_their_order_after_a_move_and_its_undo(engine):
    spot, stalls = (40.74, -73.99), [f"stall{i}" for i in range(6)]
    engine.add_places([{"id": x, "lat": spot[0], "lon": spot[1]} for x in stalls])

    def nearest():
        with engine._context.world() as world:
            return [world.places[row].id for row in world.places.nearest(spot, 3)]

    before = nearest()
    engine.correct_place(before[0], lat=40.75, lon=spot[1])
    assert before[0] not in nearest()
    engine.undo_place_correction(before[0])
    assert nearest() == before == stalls[:3]


@pytest.mark.parametrize("given", [None, "x", {"user": "ann"}, [("user", "ann")]])
def test_a_batch_that_is_not_a_list_of_dictionaries_is_refused(engine, given):
    for ask in engine.recommend_many, engine.add_places:
        with pytest.raises(nextstop.InputError, match="list of dictionaries"):
            ask(given)


@pytest.mark.parametrize(
    ("place", "missing"), [({"place_id": "p", "lat": 40.7, "lon": -74}, "id"), ({"id": "p"}, "lat")]
)
def test_a_place_with_no_id_or_position_is_refused(engine, place, missing):
    with pytest.raises(nextstop.InputError, match=f"needs '{missing}'"):
        engine.add_places([place])


@pytest.mark.only_on("sqlite")
def test_a_command_loads_only_what_it_needs(town):
    user = town.users()[0]
    line = [sys.executable, "-X", "importtime", "-m", "nextstop", "recommend", user]
    for _ in range(2):  # the first may have to compile
        done = subprocess.run(
            [*line, "--home", town.home], capture_output=True, text=True, check=True
        )
    loaded = {each.rpartition("|")[2].strip() for each in done.stderr.splitlines()}
    assert "numba" in loaded and "Chance" in done.stdout
    assert not loaded & {"polars", "scipy.linalg", "nextstop.formats", "fastapi", "torch"}
