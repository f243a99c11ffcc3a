import pytest
from sqlalchemy import event

from nextstop.models.discovery.place_index import PlaceIndex
from tests.support.stores import database_of


def test_anothers_write_shows_at_once_and_the_pool_is_not_asked(engine, database_url):
    with database_of(engine.home, database_url) as watching:
        before, asked = watching.revision(), []
        event.listen(watching._engine, "checkout", lambda *_: asked.append(1))
        assert watching.revision() == before
        with database_of(engine.home, database_url) as other, other.write():
            assert watching.revision() == before
        assert (watching.revision(), asked) == (before + 1, [])


@pytest.mark.only_on("postgresql")
def test_a_lost_connection_costs_no_answer(engine, database_url):
    before = engine.revision()
    with database_of(engine.home, database_url) as other, other.write() as connection:
        connection.exec_driver_sql(
            "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
    assert [engine.revision(), engine.revision()] == [before + 1] * 2


@pytest.mark.only_on("sqlite")
def test_an_answer_reads_it_once(engine, monkeypatch):
    engine.add_place("cafe", 40.73, -73.99)
    database, reads = engine._context.database, []
    revision = database.revision
    monkeypatch.setattr(database, "revision", lambda: reads.append(1) or revision())
    engine.recommend("ada")
    assert reads == [1]


def test_a_new_name_shows_without_indexing_the_places_again(engine):
    def indexed():
        names = [x.name for x in engine.discover("ada", near=(40.73, -73.99))]
        with engine._context.world() as world:
            return names, PlaceIndex.of(world).public

    engine.add_place("cafe", 40.73, -73.99, "Heron", "cafe")
    _, grids = indexed()
    engine.correct_place("cafe", name="Crane")
    names, same = indexed()
    assert names == ["Crane"] and same is grids
    engine.correct_place("cafe", closed=True)
    assert indexed()[0] == []
