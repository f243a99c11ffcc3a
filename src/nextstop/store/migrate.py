"""Bring a database up to this version's schema."""

import re
import secrets
import threading
from collections.abc import Callable
from pathlib import Path

from sqlalchemy import Connection, insert, inspect, text, update

from nextstop.core.errors import StoreError
from nextstop.store.places import catalogue, copies, vetting
from nextstop.store.schema import VERSION, metadata, state
from nextstop.store.sql.database import Database

_ALEMBIC = threading.Lock()  # it keeps the migration under way in a global


def is_current(database: Database) -> bool:
    with database.read() as connection:
        return version_of(connection) == VERSION


def migrate(database: Database, before: Callable[[Connection], None] = lambda _: None) -> None:
    """All pending steps run in one transaction, so an interruption changes nothing.

    `before` sees the old data, with every other writer held off.
    """
    with database.exclusive() as connection:
        if not inspect(connection).has_table("alembic_version"):
            _create(connection)
        elif version_of(connection) != VERSION:  # another process may just have done it
            before(connection)
            upgrade(connection, VERSION)
            _settle_places(connection)


def _settle_places(connection: Connection) -> None:
    """What follows from today's rules, which a migration must not copy."""
    connection.execute(update(state).values(revision=state.c.revision + 1))
    catalogue.settle_privacy(connection)
    while due := vetting.due(connection, vetting.PLACES_PER_TRANSACTION):
        vetting.judge(connection, due)
    copies.add_all(connection)


def _create(connection: Connection) -> None:
    """The same as all the migrations give, in a fraction of their time."""
    metadata.create_all(connection, checkfirst=False)
    connection.execute(insert(state).values(revision=0, list_key=secrets.token_hex(32)))
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    connection.execute(text("INSERT INTO alembic_version VALUES (:name)"), {"name": VERSION})


def upgrade(connection: Connection, version: str) -> None:
    from alembic import command, config  # slow to import, and rarely needed

    settings = config.Config(attributes={"connection": connection})
    scripts = str(Path(__file__).with_name("migrations"))
    settings.set_main_option("script_location", scripts.replace("%", "%%"))
    with _ALEMBIC:
        command.upgrade(settings, version)


def version_of(connection: Connection) -> str:
    """Empty for a new database. One that this nextstop cannot open is refused."""
    if not inspect(connection).has_table("alembic_version"):
        return ""
    found = connection.scalar(text("SELECT version_num FROM alembic_version")) or ""
    if not is_version(found):
        raise StoreError("This database holds another program's data. Give nextstop its own.")
    if found > VERSION:
        raise StoreError("This data was written by a newer nextstop. Upgrade nextstop to open it.")
    return found


def is_version(name: str) -> bool:
    return re.fullmatch("[0-9]{4}", name) is not None and name != "0000"
