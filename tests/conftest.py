"""A test runs on SQLite. Those of the store and the server, and those marked `both_databases`,
run on PostgreSQL too if they use `engine` or `database_url`."""

import gc
import os
import shutil
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
import typer
from hypothesis.internal.conjecture import providers

import nextstop
from nextstop.engine import dispatch
from nextstop.engine.storage.data_folder import DATABASE
from nextstop.server.tasks import subprocess_main
from nextstop.server.tasks.subprocesses import Subprocesses
from nextstop.simulation import simulate
from nextstop.store.sql import connecting
from tests.support import postgres as postgres_server, shared_compiling

TESTS = Path(__file__).parent
ON_BOTH = [TESTS / name for name in ("store", "server", "engine/storage")]
# The browser's tests are one long job. Short ones come last, so that all processes end together.
TURNS = {"web": -1, "core": 1, "formats": 1}


def pytest_configure(config):
    gc.set_threshold(50_000, 20, 100)  # with PyTorch loaded, each full collection is slow
    shared_compiling.share_statements()
    dispatch.load_functions()  # now, or one would later replace what a test had put in its place
    typer.main.get_command = cache(typer.main.get_command)  # or each command builds them all
    # Hypothesis would also draw the constants of whichever modules earlier tests had imported.
    providers._get_local_constants = providers.Constants
    config.addinivalue_line("markers", "both_databases: run on PostgreSQL too")
    config.addinivalue_line("markers", "only_on(database): run on just sqlite or postgresql")


def pytest_generate_tests(metafunc):
    if "database_url" not in metafunc.fixturenames:
        return
    test = metafunc.definition
    if only := test.get_closest_marker("only_on"):
        metafunc.parametrize("database_url", only.args, indirect=True)
    elif test.get_closest_marker("both_databases") or any(map(test.path.is_relative_to, ON_BOTH)):
        metafunc.parametrize("database_url", ["sqlite", "postgresql"], indirect=True)


def pytest_collection_modifyitems(items):
    """One process runs a whole file, or all that need the browser, so fixtures are made once."""
    if not is_shared_out():
        return
    items.sort(key=lambda item: TURNS.get(item.path.relative_to(TESTS).parts[0], 0))
    for item in items:
        group = "web" if "browser" in item.fixturenames else item.path.relative_to(TESTS)
        item.add_marker(pytest.mark.xdist_group(str(group)))


def is_shared_out():
    return "PYTEST_XDIST_WORKER" in os.environ


@pytest.fixture(scope="session", autouse=True)
def compiled_once(tmp_path_factory):
    if is_shared_out():
        shared_compiling.share_machine_code(tmp_path_factory.getbasetemp().parent)


@pytest.fixture(scope="session", autouse=True)
def without_fsync():
    """As for PostgreSQL: what is committed still survives the death of a process."""
    set_up = connecting._set_up_sqlite

    def set_up_without(connection, lock_wait_s):
        set_up(connection, lock_wait_s)
        connection.execute("PRAGMA synchronous = OFF")

    connecting._set_up_sqlite = set_up_without


@pytest.fixture(autouse=True)
def away_from_real_data(tmp_path, monkeypatch):
    monkeypatch.setenv("NEXTSTOP_HOME", str(tmp_path / "default-home"))
    monkeypatch.delenv("NEXTSTOP_DATABASE_URL", raising=False)


@pytest.fixture(scope="session")
def postgres():
    """A server that this test process has to itself, so a test may restart it."""
    missing = pytest.fail if os.environ.get("CI") else pytest.skip
    if postgres_server.binaries() is None:
        missing("PostgreSQL's server is not installed: there is no initdb.")
    if find_spec("psycopg") is None:
        missing("psycopg is not installed.")
    with postgres_server.running() as server:
        yield server


@pytest.fixture(scope="session")
def empty_sqlite(tmp_path_factory):
    """An empty store's file. Copying a store is quicker than making its tables."""
    with nextstop.open(tmp_path_factory.mktemp("empty")) as opened:
        return opened.home / DATABASE


@pytest.fixture(scope="session")
def empty_postgresql(postgres, tmp_path_factory):
    """An empty store's URL."""
    with postgres.database() as url:
        nextstop.open(tmp_path_factory.mktemp("empty"), database_url=url).close()
        yield url


@pytest.fixture
def database_url(request):
    """None for SQLite, or else that of a new database. It has tables only if `engine` is used."""
    if getattr(request, "param", "sqlite") == "sqlite":
        yield None
    else:
        has_tables = "engine" in request.fixturenames
        template = request.getfixturevalue("empty_postgresql") if has_tables else None
        with request.getfixturevalue("postgres").database(template) as url:
            yield url


@pytest.fixture
def home(tmp_path):
    return tmp_path / "home"


@pytest.fixture
def engine(tmp_path, database_url, empty_sqlite):
    home = tmp_path / "home"
    if database_url is None and not home.exists():
        home.mkdir(0o700)
        shutil.copy(empty_sqlite, home)
    with nextstop.open(home, database_url=database_url) as opened:
        yield opened


@pytest.fixture(scope="session")
def town_file(tmp_path_factory):
    """The check-ins of a small simulated town."""
    path = tmp_path_factory.mktemp("town") / "checkins.csv"
    simulate(people=15, days=60).checkin_table().write_csv(path)
    return path


@pytest.fixture
def quick_workers(monkeypatch):
    """Workers' tasks run in this process, which saves starting Python for each."""

    def run(workers, task, **arguments):
        work = {
            "import": subprocess_main.import_file,
            "retrain": subprocess_main.retrain,
            "fetch": subprocess_main.fetch_places,
        }[task]
        return work(workers._engine, **arguments)

    monkeypatch.setattr(Subprocesses, "run", run)
