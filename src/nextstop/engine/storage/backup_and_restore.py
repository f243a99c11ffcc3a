"""Backing up a store to one file, and restoring from it."""

import errno
import os
from contextlib import ExitStack, closing
from pathlib import Path

from nextstop.core.errors import InputError, ModelError, NoRoomError, StoreError
from nextstop.engine.context import EngineContext
from nextstop.engine.storage import backup_format, data_folder
from nextstop.engine.storage.folder_use import FolderUse
from nextstop.models.storage.model_files import Files
from nextstop.models.storage.model_store import ModelStore
from nextstop.store.sql import dump

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def backup(context: EngineContext, path: Path) -> None:
    """The data as of one moment, and the model. Writers do not wait for it."""
    path = path.expanduser()
    try:
        if os.path.lexists(path):  # now, and not after all the work
            raise FileExistsError
        with context.database.read() as connection:
            backup_format.write(connection, context.model_store, path)
    except FileExistsError:
        raise InputError(f"{path} exists already. Give the backup a new name.", "path") from None
    except OSError as error:
        kind = NoRoomError if error.errno in NO_ROOM else InputError
        raise kind(f"Cannot write {path}: {error.strerror}. No backup was made.") from None


def restore(
    path: str | os.PathLike[str],
    home: str | os.PathLike[str] | None = None,
    *,
    database_url: str | None = None,
) -> None:
    """Fill a new or empty store from a backup, wholly or not at all.

    The data keeps its schema until it is opened, so the nextstop that wrote it can use it again.

    Args:
        path: A file that `Engine.backup` wrote, from either kind of database.
        home: The data folder to fill, as for `open`.
        database_url: The database to fill, as for `open`.

    Raises:
        StoreError: The store holds data or another model already, or is open.

    Example:
        >>> engine.backup("monday.backup")
        >>> nextstop.restore("monday.backup", "restored")
        >>> with nextstop.open("restored") as restored:
        ...     restored.stays("ben") == engine.stays("ben")
        True
    """
    folder = data_folder.locate(home)
    model_store = ModelStore(folder / "models")
    with (
        backup_format.read(Path(path).expanduser()) as saved,
        ExitStack() as until_committed,
        closing(data_folder.open_database(folder, database_url, to_restore=True)) as database,
        database.exclusive() as connection,
    ):
        if not dump.is_empty(connection):
            where, other = ("That database", "database") if database_url else (folder, "folder")
            raise StoreError(f"{where} holds data already. Restore into a new {other}.")
        until_committed.enter_context(closing(FolderUse(folder, alone=True)))
        if dump.is_open_elsewhere(connection):
            raise StoreError("That database is open in another nextstop. Stop that first.")
        if _has_another_model(model_store, saved.model):
            raise StoreError(f"{folder} holds another model already. Restore into a new folder.")
        dump.load(connection, saved.manifest.schema_version, saved.manifest.tables, saved.batches)
        if saved.model is not None:  # before the commit, after which nobody could try again
            model_store.put_files(saved.model)
        if database_url:
            data_folder.note_database(folder, database)


def contents(path: Path) -> dict[str, int]:
    """How many users, places and visits a backup holds. Reading it through checks it, too."""
    with backup_format.read(path.expanduser()) as saved:
        return {name: saved.manifest.tables[name].rows for name in ("users", "places", "visits")}


def _has_another_model(model_store: ModelStore, wanted: Files | None) -> bool:
    """The backup's own may be there from a restore that was interrupted."""
    try:
        return model_store.files() not in (None, wanted)
    except ModelError:
        return True
