"""Migrating an older store on opening, with a backup first."""

import re
import zipfile
from contextlib import suppress
from pathlib import Path

from nextstop.core.errors import StoreError
from nextstop.engine.storage import backup_format, data_folder
from nextstop.models.storage.model_store import ModelStore
from nextstop.store.migrate import is_current, migrate, version_of
from nextstop.store.sql import dump
from nextstop.store.sql.database import Connection, Database


def bring_up_to_date(home: Path, database: Database, model_store: ModelStore) -> bool:
    """False if there was nothing to do."""

    def back_up(connection: Connection) -> None:
        if dump.is_empty(connection):
            return
        folder = home / data_folder.AUTOMATIC_BACKUPS
        folder.mkdir(mode=0o700, exist_ok=True)
        for unfinished in folder.glob("schema-*.partial"):
            unfinished.unlink()
        # One for each schema, so that an upgrade which fails again and again cannot fill the disk.
        path = folder / f"schema-{version_of(connection)}.backup"
        backup_format.write(connection, model_store, path, replace=True)

    if is_current(database):
        return False
    try:
        # Other processes wait here for as long as it takes. At the database they would give up.
        with data_folder.lock(home, "upgrade"):
            if not is_current(database):
                migrate(database, back_up)
    except OSError as error:
        raise StoreError(
            f"Cannot write to {home}: {error.strerror}. "
            "The data needs an upgrade, and a backup there first. Nothing was changed."
        ) from error
    return True


def delete_automatic_backups(home: Path, made_before_s: float) -> None:
    try:
        for path in (home / data_folder.AUTOMATIC_BACKUPS).glob("*"):
            if re.fullmatch(data_folder.AUTOMATIC_BACKUP_NAME, path.name):
                with suppress(FileNotFoundError):
                    if _made_s(path) < made_before_s:
                        path.unlink()
    except OSError as error:
        raise StoreError(f"Cannot delete {error.filename}: {error.strerror}.") from error


def _made_s(backup: Path) -> float:
    """Copying a data folder renews its files' dates, but not the one inside."""
    made_s = backup.stat().st_mtime
    with suppress(*backup_format.DAMAGE), zipfile.ZipFile(backup) as archive:
        manifest = backup_format.Manifest.model_validate_json(archive.read(backup_format.MANIFEST))
        made_s = min(made_s, manifest.created.timestamp())
    return made_s
