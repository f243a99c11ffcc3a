import sys
import traceback

import pytest

import nextstop
from tests.support.postgres import PASSWORD
from tests.support.stores import database_of

pytestmark = pytest.mark.only_on("postgresql")


def refusal(home, url):
    """The message, and all that a traceback would show."""
    with pytest.raises(nextstop.StoreError) as raised:
        nextstop.open(home, database_url=url)
    assert "telltale" not in "".join(traceback.format_exception(raised.value))
    return str(raised.value)


def test_every_spelling_reaches_the_same_database(engine, database_url):
    engine.add_place("pier", 40.7, -74)
    for scheme in ("postgres", "postgresql+psycopg", "postgresql+psycopg2"):
        url = database_url.replace("postgresql", scheme, 1)
        with nextstop.open(engine.home, database_url=url) as other:
            assert other.status()["places"] == 1
    assert not (engine.home / "nextstop.db").exists()


def test_refusals_say_why_and_keep_the_password(home, database_url):
    for old, new, reason in [
        (PASSWORD, "telltale-wrong", "password authentication failed"),
        (PASSWORD, "a@telltale", "%40"),
        ("store_", "missing_", "does not exist"),
        ("port=5432", "port=5433", "cannot be used"),  # no such socket in the test's folder
        ("port=5432", "colour=red", "colour"),
        ("://", ":", "cannot be understood"),
        ("@/", "/", "cannot be understood"),
        ("postgresql", "mysql", "must start with postgresql://"),
    ]:
        assert reason in refusal(home, database_url.replace(old, new, 1))


def test_a_missing_driver_names_the_extra(home, monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    url = f"postgresql://me:{PASSWORD}@/places?host={home}"
    assert refusal(home, url).endswith("pip install 'nextstop[postgresql]'")


def test_forget_reaches_the_planners_samples(engine, postgres, database_url, town_file):
    def remains():
        postgres.administer("CHECKPOINT")
        return [path for path in postgres.table_files() if b"zed-to-be-erased" in path.read_bytes()]

    engine.import_file(town_file)
    engine._context.access.issue("user", "zed-to-be-erased")
    with database_of(engine.home, database_url) as other, other.exclusive() as connection:
        connection.exec_driver_sql("ANALYZE users")
    assert len(remains()) == 3  # the table, its index and the statistics
    engine.forget("zed-to-be-erased")
    assert remains() == []
