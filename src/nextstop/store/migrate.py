"""Bring a database up to this version's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from nextstop.core.errors import StoreError
from nextstop.store.database import Database
from nextstop.store.schema import VERSION


def migrate(database: Database) -> None:
    """All pending steps run in one transaction, so an interruption changes nothing."""
    with database.read() as connection:
        found = _version(connection)
    if found == VERSION:
        return
    if found > VERSION:
        raise StoreError("This data was written by a newer nextstop. Upgrade nextstop to open it.")
    with database.exclusive() as connection:
        upgrade(connection, VERSION)


def upgrade(connection: Connection, version: str) -> None:
    from alembic import command, config  # slow to import, and rarely needed

    settings = config.Config(attributes={"connection": connection})
    scripts = str(Path(__file__).with_name("migrations"))
    settings.set_main_option("script_location", scripts.replace("%", "%%"))
    command.upgrade(settings, version)


def _version(connection: Connection) -> str:
    if not inspect(connection).has_table("alembic_version"):
        return ""
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))
