"""Work that is shared out gives what one process gives."""

import io
import json
import os
import signal
import subprocess
import sys
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from distributed import LocalCluster

import nextstop
from nextstop.core.workers.parallel import run_parts
from nextstop.engine.guide import recommendation_file
from nextstop.engine.guide.recommendation_file import write_all
from nextstop.engine.history import mining, mining_parts
from nextstop.engine.models import training
from nextstop.formats import RawFix
from nextstop.mining import pipeline
from nextstop.models.storage.model_store import ModelStore
from tests.support.daily_life import GYM, START, life
from tests.support.lives import around
from tests.support.stores import add_readings
from tests.support.times import ALWAYS

QUICK = {"examples": 2000, "epochs": 1}
USERS = [f"user{i}" for i in range(8)]


@pytest.fixture(scope="module")
def cluster():
    where = {"host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **where) as running:
        yield running


def killing_a_worker(cluster, task):
    """A progress callback that kills one worker, when the task is under way."""

    def progress(doing, done, total):
        if doing == task and not progress.has_killed:
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            progress.has_killed = done < total

    progress.has_killed = False
    return progress


@pytest.fixture
def not_here(monkeypatch):
    """Or this process would quietly mine whoever the workers had failed on."""
    monkeypatch.setattr(mining, "mine", lambda *_: pytest.fail("Mined by themselves."))


def add_lives(engine):
    engine.add_place("gym", *GYM, name="Iron Works")
    add_fixes(engine)


def add_fixes(engine, users=USERS):
    for i, user in enumerate(users):
        fixes = life(6, START + timedelta(days=i))
        readings = [RawFix("phone", round(t.timestamp() * 1000), *spot, 10) for t, *spot in fixes]
        add_readings(engine, user, readings)


def mined(engine):
    assert engine.mine() == 0
    visits = (engine.visits(user) for user in USERS)
    return [engine.stays(user) for user in USERS], [
        [(v.name, v.time, v.end) for v in own] for own in visits
    ]


@pytest.fixture(scope="module")
def mined_alone(tmp_path_factory):
    with nextstop.open(tmp_path_factory.mktemp("alone")) as engine:
        add_lives(engine)
        assert engine.mine() == len(USERS)
        found = mined(engine)
    assert {name for name, *_ in found[1][0]} == {"Home", "Work", "Iron Works"}
    return found


@pytest.mark.both_databases
def test_mining_on_dask_survives_a_killed_worker(
    engine, cluster, mined_alone, not_here, monkeypatch
):
    monkeypatch.setattr(mining, "PART_USERS", 1)
    add_lives(engine)
    progress = killing_a_worker(cluster, "Mining stays")
    engine.mine(progress, workers=cluster.scheduler_address)
    assert progress.has_killed
    assert mined(engine) == mined_alone


@pytest.mark.both_databases
def test_many_users_are_mined_together_without_workers(engine, mined_alone, not_here, monkeypatch):
    monkeypatch.setattr(mining, "PART_USERS", 3)
    add_lives(engine)
    assert engine.mine() == len(USERS)
    assert mined(engine) == mined_alone
    before = [(engine.visits(user), engine.areas(user)) for user in USERS]
    engine.mine(rebuild=True)
    assert [(engine.visits(user), engine.areas(user)) for user in USERS] == before


def test_workers_see_a_users_own_places_and_a_place_that_comes_meanwhile(
    engine, cluster, monkeypatch
):
    monkeypatch.setattr(mining, "PART_USERS", 1)
    own = {"name": ["My gym"], "category": ["Gym"], "lat": [GYM[0]], "lon": [GYM[1]]}
    engine.import_frame(pl.DataFrame(own), user=USERS[0])
    add_fixes(engine, USERS[:2])
    engine.mine(workers=cluster.scheduler_address)
    gyms = [around(engine.visits(user), GYM)[0].name for user in USERS[:2]]
    assert gyms[0] == "My gym" != gyms[1]

    def meddle(task, done, total):
        if done == 1:
            monkeypatch.setattr(mining, "mine_due", lambda *_: 0)  # or it would mine them all
            engine.import_frame(pl.DataFrame(own | {"name": ["Iron Works"]}))

    add_fixes(engine, later := [f"later{i}" for i in range(5)])
    engine.mine(meddle, workers=cluster.scheduler_address)
    assert {around(engine.visits(user), GYM)[0].name for user in later} == {"Iron Works"}


@pytest.mark.both_databases
def test_a_change_during_mining_in_processes_is_not_lost(engine, mined_alone, monkeypatch):
    monkeypatch.setattr(mining, "PART_USERS", 3)
    add_lives(engine)

    def meddle(task, done, total):
        if done == 3:  # the others have been read by now
            engine.delete_history(USERS[-1], *ALWAYS)

    engine.mine(meddle, workers=1)
    assert mined(engine) == tuple([*each[:-1], []] for each in mined_alone)


@pytest.mark.both_databases
@pytest.mark.only_on("postgresql")
@pytest.mark.parametrize("workers_find", ["this store", "another store", "nothing"])
def test_workers_use_the_database_themselves_if_they_can(
    engine, cluster, mined_alone, not_here, monkeypatch, workers_find
):
    add_lives(engine)
    if workers_find == "another store":
        engine._context.list_key = b"another"
    if workers_find == "nothing":
        engine._context.database_url += "1"  # another port
    store, stored_here = mining._store, []
    monkeypatch.setattr(mining, "_store", lambda *x: stored_here.extend(store(*x)))
    engine.mine(workers=cluster.scheduler_address)
    assert len(stored_here) == (0 if workers_find == "this store" else len(USERS))
    assert mined(engine) == mined_alone


@pytest.mark.both_databases
@pytest.mark.only_on("postgresql")
def test_a_part_that_is_run_twice_doubles_nothing_and_an_erasure_wins(engine, mined_alone):
    add_lives(engine)
    database, as_of = engine._context.database, engine.revision()
    catalogue = pipeline.CatalogueCopy(engine._context.snapshot().places, {})
    results = pipeline.run_all(catalogue, mining_parts.tasks(database, as_of, range(1, 9)))
    engine.forget(USERS[-1])
    assert len(mining_parts.store(database, results, as_of).user_keys) == len(USERS) - 1
    assert not mining_parts.store(database, results, as_of).user_keys
    assert mined(engine) == tuple([*each[:-1], []] for each in mined_alone)


@pytest.mark.both_databases
def test_workers_write_the_same_file_of_recommendations(
    engine, cluster, town_file, database_url, monkeypatch
):
    def table(workers):
        write_all(engine, file := io.BytesIO(), "csv", {}, workers=workers)
        return file.getvalue()

    monkeypatch.setattr(recommendation_file, "USERS_AT_ONCE", 4)
    engine.import_file(town_file)
    engine.train("popular")
    assert table(cluster.scheduler_address if database_url else 1) == table(None)
    assert table(None).count(b'"popular"') > 100
    if not database_url:
        with pytest.raises(nextstop.InputError, match="needs PostgreSQL"):
            table(cluster.scheduler_address)


def test_signals_on_dask_survive_a_killed_worker(engine, cluster, town_file, monkeypatch):
    monkeypatch.setattr(training, "DEFAULT_MODEL", "")  # so fusion is kept whether or not it wins

    def weights(**how):
        report = engine.train(settings=QUICK, **how)
        assert "a sample of 2,000 visits" in report.summary
        return ModelStore(engine.home / "models").current().model.weights

    engine.import_file(town_file)
    progress = killing_a_worker(cluster, "Computing signals")
    np.testing.assert_equal(
        weights(workers=cluster.scheduler_address, progress=progress), weights()
    )
    assert progress.has_killed


def test_a_dead_local_worker_is_an_error_and_not_a_wait():
    with pytest.raises(nextstop.NextstopError, match="worker process died"):
        list(run_parts(eval, "__import__('os')._exit(1)", [{}], 1))


@pytest.mark.parametrize(
    ("lost", "message"), [("workers", "has had no worker"), ("scheduler", "stopped answering")]
)
def test_a_lost_cluster_is_an_error_and_not_a_wait(monkeypatch, lost, message):
    for limit in "CONNECT_S", "ANSWER_S", "NO_WORKERS_S":
        monkeypatch.setattr(f"nextstop.core.workers.cluster.{limit}", 2.0)
    where = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **where) as small:
        results = run_parts(pow, 2, range(100), small.scheduler_address)
        assert next(results) == 1
        small.sync(small.workers[0].close if lost == "workers" else small.scheduler.close)
        with pytest.raises(nextstop.WorkerError, match=message):
            list(results)


def test_a_tasks_own_error_is_not_blamed_on_the_cluster(cluster, tmp_path):
    with pytest.raises(FileNotFoundError):
        list(run_parts(open, tmp_path / "missing", ["r"], cluster.scheduler_address))


@pytest.mark.parametrize("workers", [0, "many", 2.5])
def test_unusable_workers_are_refused(engine, workers):
    with pytest.raises(nextstop.InputError, match="number of processes"):
        engine.mine(workers=workers)


TRAIN = f"""
import json, os, sys, nextstop
with nextstop.open(sys.argv[1]) as engine:
    reports = [engine.train("fpmc", settings={{"epochs": 2}}), engine.train(settings={QUICK})]
if os.environ["RANK"] == "0":
    print(json.dumps([report.validation_mrr[report.asked_for] for report in reports]))
"""


def test_two_ranks_match_one(engine, town_file, tmp_path):
    engine.import_file(town_file)
    (tmp_path / "train.py").write_text(TRAIN)
    launch = (
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc-per-node=2",
    )
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    line = [sys.executable, *launch, tmp_path / "train.py", engine.home]
    together = subprocess.run(
        line, env=os.environ | loopback, stdout=subprocess.PIPE, check=True, timeout=150
    )
    assert engine.status()["training"]["asked_for"] == "fusion"
    alone = engine.train("fpmc", settings={"epochs": 2}), engine.train(settings=QUICK)
    expected = [report.validation_mrr[report.asked_for] for report in alone]
    assert json.loads(together.stdout) == pytest.approx(expected, abs=0.03)
