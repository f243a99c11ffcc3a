"""A start from the snapshot gives what a load of the whole database gives, or does without it."""

import errno
import shutil
import subprocess
import threading
import time
import zipfile
from contextlib import suppress
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from random import Random

import polars as pl
import pytest

import nextstop
from nextstop.core.crowd import cutoff_s
from nextstop.engine.storage import snapshot, snapshot_format
from nextstop.store.sql import prepared
from nextstop.store.world_sync import WorldSync
from tests.support.lives import CAFE, moved
from tests.support.stores import add_pairs

FILE = "nextstop.snapshot"
USERS = [f"user-{name}" for name in ("ann", "bob", "cat", "dan", "eve", "zoë")]
SHOPS = [f"shop-{i}" for i in range(12)]
CATEGORIES = "Cafe", "Bar", "Museum", None
START_S = 1_750_000_000


class Clock:
    now_s = START_S

    def __call__(self):
        return self.now_s

    def ago(self, hours):
        return datetime.fromtimestamp(self.now_s, UTC) - timedelta(hours=hours)


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(time, "time", clock := Clock())
    monkeypatch.setattr(snapshot, "MIN_ROWS", 50)
    monkeypatch.setattr(prepared, "ROWS_PER_READ", 64)
    return clock


def log_of(chance, clock, rows):
    picks = [
        (chance.choice(USERS), chance.choice(SHOPS), clock.ago(chance.randrange(900)))
        for _ in range(rows)
    ]
    return pl.DataFrame(picks, ["user", "place", "time"], orient="row")


@pytest.fixture
def town(engine, clock):
    shops = [
        (shop, *moved(CAFE, 170 * i), f"Café {i}" if i % 5 else None, CATEGORIES[i % 4], hours)
        for i, (shop, hours) in enumerate(
            zip(SHOPS, ["Mo-Fr 09:00-17:00", "sunrise-sunset", None] * 4, strict=True)
        )
    ]
    columns = ["id", "lat", "lon", "name", "category", "opening_hours"]
    catalogue = pl.DataFrame(shops, columns, orient="row")
    engine.import_frame(catalogue.with_columns(pl.format("Kahvila {}", "id").alias("name:fi")))
    assert not (engine.home / FILE).exists()  # a small store has none
    engine.import_frame(catalogue[1].with_columns(id=pl.lit("other-id")))
    assert engine.place("other-id").id == SHOPS[1]
    engine.import_frame(log_of(Random(0), clock, 150))
    engine.prepare()  # moves to the snapshot that the import has written
    return engine


def started(engine, from_snapshot=True):
    other = nextstop.open(engine.home, database_url=engine.database_url)
    if not from_snapshot:
        other._context._world_sync = WorldSync(other._context.database)
    return other


def mapped_id(engine):
    with engine._context.world():
        return engine._context._world_sync.snapshot_id


def known(engine):
    """All that the world holds, by id, since rows may differ, and then the answers."""
    with engine._context.world() as world:
        ids, visits, now_s = world.places.ids, world.visits, int(time.time())

        def told(rows):
            fields = ["time_s", "offset_s", "visitors", "first", "day_off"]
            links = [
                (visits["time_s"][rows_] * (rows_ >= 0)).tolist()
                for rows_ in (visits["previous"][rows], visits["following"][rows])
            ]
            return [ids[x] for x in visits["place"][rows]], visits[fields][rows].tolist(), links

        crowd = world.crowd(now_s)
        counted = crowd.visits[crowd.everyone.until(crowd.visits, 0, cutoff_s(now_s), 0)]
        categories = [(x, row) for row, x in enumerate(world.places.categories.names) if x]
        found = {
            "places": {
                ids[row]: (world.places[row], told(world.by_place[row]))
                for row in range(len(ids))
                if ids[row]
            },
            "users": {x: told(world.by_user[row]) for row, x in enumerate(world.users.names)},
            "categories": {x: told(r) for x, row in categories if len(r := world.by_category[row])},
            "merged": ids[row] if (row := ids.find("other-id")) >= 0 else None,
            "everyone": told(world.in_time_order()),
            "crowd": sorted(
                (world.users[x["user"]], ids[x["place"]], x["time_s"], x["day_off"])
                for x in counted
            ),
        }
    now = datetime.fromtimestamp(now_s, UTC)
    for user in *USERS[:3], "stranger":
        found[user] = [
            engine.recommend(user, 20, now=now),
            engine.recommend(user, now=now, near=CAFE, category="bar"),
            engine.discover(user, now=now, near=CAFE),
            [x.place for x in engine.feedback(user, "dismiss")],
        ]
    return found | {"search": engine.search_places("kahvila", near=CAFE)}


def assert_as_fresh(engine):
    """Gives the id of the snapshot that a start has used."""
    with started(engine) as restarted, started(engine, from_snapshot=False) as fresh:
        found, wanted = known(restarted), known(fresh)
        for part in wanted:
            assert found[part] == wanted[part], part
        return mapped_id(restarted)


def operations(engine, clock, chance):
    user, other, shop = *chance.sample(USERS, 2), chance.choice(SHOPS)
    viewer, when = chance.choice([user, None]), clock.ago(chance.choice([0, 0, 30, 500]))
    span = when - timedelta(hours=200), when + timedelta(seconds=1)
    door = engine.as_user(user)._door if viewer else engine

    def visit_own_place():
        own = engine.add_own_place(user, f"Den of {user}", *moved(CAFE, 0, 700))
        add_pairs(engine, user, [(own.id, when)], by=user)

    def hide_an_area():
        for area in engine.areas(user)[:1]:
            door.edit_area(user, area.id, hidden=True)

    def undo_an_import():
        for made in [x for x in engine.imports() if x.added < 12][-1:]:
            engine.undo_import(made.id)

    def import_a_second_catalogue():
        place = engine.place(SHOPS[1])
        row = {"id": "other-id", "name": place.name, "lat": place.lat, "lon": place.lon}
        engine.import_frame(pl.DataFrame(row))

    def wait():
        clock.now_s += chance.choice([3700, 86_400])

    def renew():
        (engine.home / FILE).unlink(missing_ok=True)
        engine._context.snapshot_file.renew("serving")

    return {
        "check in": lambda: add_pairs(engine, user, [(shop, when)], by=viewer),
        "new user": lambda: engine.add_visit(f"new-{chance.random()}", shop, when),
        "own place": visit_own_place,
        "delete": lambda: door.delete_history(user, *span),
        "hide": hide_an_area,
        "import": lambda: engine.import_frame(log_of(chance, clock, 8)),
        "undo": undo_an_import,
        "merge": import_a_second_catalogue,
        "new place": lambda: engine.add_place(
            f"new-{chance.random()}", *moved(CAFE, 0, chance.randrange(400)), category="Zoo"
        ),
        "correct": lambda: engine.correct_place(
            shop,
            **chance.choice(
                [{"category": "Bar"}, {"name": "Uusi"}, {"private": True}, {"closed": True}]
            ),
        ),
        "move abroad": lambda: engine.correct_place(shop, lat=30.04, lon=31.23),
        "language": lambda: engine.set_place_language(chance.choice(["fi", None])),
        "feedback": lambda: engine.add_feedback(user, shop, chance.choice(["like", "dislike"])),
        "dismiss": lambda: engine.add_feedback(user, shop, "dismiss"),
        "befriend": lambda: (engine.add_friend(user, other), engine.add_friend(other, user)),
        "erase": lambda: engine.forget(user),
        "wait": wait,
        "renew": renew,
    }


def run_sequence(town, clock, seed, steps):
    chance, done, used = Random(seed), [], []
    weights = {"check in": 4, "delete": 3, "wait": 3, "own place": 2, "renew": 2}
    for _ in range(steps):
        for _ in range(3):
            choices = operations(town, clock, chance)
            done += chance.choices(list(choices), [weights.get(x, 1) for x in choices])
            with suppress(nextstop.InputError):  # such as for a user who has been erased
                choices[done[-1]]()
        town.mine()
        print(done[-3:])
        used.append(assert_as_fresh(town))
    assert None not in used and 1 < len(set(used)) < steps  # some were caught up, and some new


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("seed", range(3))
def test_any_sequence_of_changes_gives_the_answers_of_a_fresh_load(town, clock, seed):
    run_sequence(town, clock, seed, steps=14)


@pytest.mark.only_on("postgresql")
def test_so_does_one_on_postgresql(town, clock):
    run_sequence(town, clock, seed=9, steps=5)


@pytest.mark.only_on("sqlite")
def test_an_import_writes_it_and_a_start_reads_only_the_changes(town, clock, tmp_path, monkeypatch):
    before = (town.home / FILE).read_bytes()
    town.add_visit("late", SHOPS[0], clock.ago(0))
    monkeypatch.setattr(WorldSync, "state", None)
    with started(town) as restarted, restarted._context.world() as world:
        assert len(world.visits) == town.status()["visits"] and "late" in world.users
        # Nothing has had to be copied in order to grow.
        arrays = (
            world._buffer,
            world.everyone.pool,
            world.by_user.spans,
            world.crowd(START_S).visits,
        )
        assert not any(array.flags.owndata for array in arrays)
        copied = deepcopy(world)  # as a model of one's own may
        assert copied.places[copied.places.ids.find(SHOPS[1])] == town.place(SHOPS[1])
    assert (town.home / FILE).read_bytes() == before
    assert (town.home / FILE).stat().st_mode & 0o777 == 0o600
    town.backup(tmp_path / "backup")
    with zipfile.ZipFile(tmp_path / "backup") as archive:
        assert not any(snapshot_format.MAGIC in archive.read(x) for x in archive.namelist())


@pytest.mark.only_on("sqlite")
def test_it_is_written_again_if_missing_damaged_or_from_other_code(town, monkeypatch):
    def flipped(position):
        return lambda raw: raw[:position] + bytes([raw[position] ^ 1]) + raw[position + 1 :]

    path, seen = town.home / FILE, {None, assert_as_fresh(town)}
    cuts = [lambda raw, size=size: raw[:size] for size in (0, 25, -1)]
    for damage in *cuts, *map(flipped, (0, 19, 22, 31, 50, 900, -2)), None, "other code":
        if damage is None:
            path.rename(town.home / f"{FILE}.abc.partial")  # as a killed writer leaves it
        elif damage == "other code":
            monkeypatch.setattr(snapshot, "_code", lambda: "other")
        else:
            path.write_bytes(damage(path.read_bytes()))
        with started(town) as restarted:
            used = mapped_id(restarted)
        assert used not in seen
        seen.add(used)
    assert assert_as_fresh(town) == used and not list(town.home.glob("*.partial"))


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("how", ["restored", "copied"])
def test_a_store_that_went_another_way_does_not_use_it(town, clock, tmp_path, how):
    other = tmp_path / "other"
    if how == "restored":
        town.backup(tmp_path / "backup")
        nextstop.restore(tmp_path / "backup", other)
    else:
        town.close()
        shutil.copytree(town.home, other)
    town.add_visit("only-here", SHOPS[0], clock.ago(1))
    clock.now_s += 4000
    town._context.snapshot_file.renew("serving")
    with nextstop.open(other) as fork:
        while fork.revision() <= town.revision():
            fork.add_visit("only-there", SHOPS[1], clock.ago(fork.revision()))
        shutil.copy(town.home / FILE, other / FILE)
        assert assert_as_fresh(fork) not in (None, mapped_id(town))


@pytest.mark.only_on("sqlite")
def test_a_server_renews_it_when_behind_and_moves_to_the_new_one(town, clock, monkeypatch):
    monkeypatch.setattr(snapshot, "MIN_CHANGES", 5)
    first = mapped_id(town)
    clock.now_s += 9 * 86_400
    assert not town._context.snapshot_file.is_due("serving")  # however old, while nothing changes
    for changes, hours in (1, 0), (6, 0), (1, 2):
        for _ in range(changes):
            town.add_visit("late", SHOPS[0], clock.ago(town.revision()))
        clock.now_s += hours * 3600
        assert town._context.snapshot_file.is_due("serving")
        town._context.snapshot_file.renew("serving")
        town.prepare()
        before, first = first, mapped_id(town)
        assert first not in (before, None)
        town.add_visit("late", SHOPS[1], clock.ago(town.revision()))
        assert not town._context.snapshot_file.is_due("serving")


@pytest.mark.only_on("sqlite")
def test_erasure_reaches_it_even_while_it_is_being_written(town, clock, monkeypatch):
    def traces():
        line = "grep", "-rl", USERS[0], town.home
        return subprocess.run(line, capture_output=True, text=True).stdout.split()

    def write_during_the_erasure(*arguments):
        erasing.start()
        while USERS[0] in town._context.access.users():
            time.sleep(0.01)
        erasing.join(0.3)
        write(*arguments)

    erasing, write = threading.Thread(target=town.forget, args=USERS[:1]), snapshot_format.write
    assert str(town.home / FILE) in traces() and mapped_id(town)
    (town.home / FILE).rename(town.home / f"{FILE}.abc.partial")
    with monkeypatch.context() as patch:
        patch.setattr(snapshot_format, "write", write_during_the_erasure)
        town._context.snapshot_file.renew("serving")
    erasing.join()
    assert traces() == []
    assert assert_as_fresh(town) and traces() == []

    monkeypatch.setattr(snapshot, "MIN_ROWS", 1000)
    town.forget(USERS[1])
    town.prepare()  # lets go of the deleted file
    assert mapped_id(town) is None and not (town.home / FILE).exists()


@pytest.mark.only_on("sqlite")
def test_a_full_disk_stops_neither_an_import_nor_an_answer(town, clock, monkeypatch, caplog):
    def no_room(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (town.home / FILE).unlink()
    monkeypatch.setattr(snapshot_format, "write", no_room)
    assert town.import_frame(log_of(Random(1), clock, 5)).added == 5
    assert assert_as_fresh(town) is None
    assert "No space left" in caplog.text and not list(town.home.glob(f"{FILE}*"))
