"""The data folder: where it is, what in it is nextstop's, and keeping that to its owner."""

import os
import re
import stat
from contextlib import closing, suppress
from pathlib import Path

import platformdirs
from filelock import BaseFileLock, FileLock

from nextstop.core.errors import StoreError
from nextstop.core.new_files import new_file
from nextstop.models.storage.model_store import VERSION_NAME
from nextstop.store.sql import dump
from nextstop.store.sql.database import Database

DATABASE = "nextstop.db"
DATABASE_NOTE = "database-name"  # there only if a URL leads to the data
COMPILED = "compiled"  # there only if the machine code can be kept nowhere else
SNAPSHOT = "nextstop.snapshot"
AUTOMATIC_BACKUPS = "before-upgrade"
AUTOMATIC_BACKUP_NAME = r"schema-[0-9]{4}\.backup(\.\w+\.partial)?"
UPLOADS = "uploads"
OVERPASS_USAGE = "overpass-usage"
JOB_NAME = "[0-9a-f]{16}"

# Patterns for the names that nextstop makes, each with those that it makes inside.
NamePatterns = dict[str, "NamePatterns"]
OWN_NAMES: NamePatterns = {
    r"nextstop\.db(-wal|-shm|-journal)?": {},
    r"(open|upgrade|erasure|mining|expiry|push|retraining|scoring|overpass)\.lock": {},
    re.escape(SNAPSHOT) + r"(\.\w+\.partial)?": {},
    r"snapshot(-writer)?\.lock": {},
    DATABASE_NOTE + r"(\.\w+\.partial)?": {},
    OVERPASS_USAGE + r"(\.\w+\.partial)?": {},
    "models": {"current|next|lock": {}, VERSION_NAME: {".*": {}}},
    COMPILED: {r"\w+_[0-9a-f]{40}": {r".*\.nb[ic](\.tmp\.\w+)?": {}}},
    UPLOADS: {JOB_NAME: {".*": {}}},
    AUTOMATIC_BACKUPS: {AUTOMATIC_BACKUP_NAME: {}},
}
SYSTEM_NAMES = {"lost+found", ".DS_Store"}


def locate(home: str | os.PathLike[str] | None) -> Path:
    folder = home or os.environ.get("NEXTSTOP_HOME") or platformdirs.user_data_dir("nextstop")
    return Path(folder).expanduser().absolute()


def holds_store(home: Path) -> bool:
    return any(os.path.lexists(home / name) for name in (DATABASE, DATABASE_NOTE, "models/current"))


def foreign(folder: Path, layout: NamePatterns = OWN_NAMES) -> set[str]:
    """The names in the folder that are not nextstop's, or that hold something which is not."""
    found = set()
    for entry in folder.iterdir() if folder.is_dir() else ():
        inner = _layout_of(entry, layout)
        if entry.name not in SYSTEM_NAMES and (inner is None or foreign(entry, inner)):
            found.add(entry.name)
    return found


def open_database(home: Path, database_url: str | None, to_restore: bool = False) -> Database:
    """Make the folder ready. The database may be new, or at any version."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not database_url:
            _refuse_if_kept_elsewhere(home, to_restore)
        # Only if new: closing a descriptor would drop this process's locks on the file.
        if not database_url and not (home / DATABASE).exists():
            (home / DATABASE).touch(mode=0o600)  # SQLite gives its other files the same mode
    except OSError as error:
        raise StoreError(f"Cannot use {home} as the data folder: {error.strerror}.") from error
    _keep_private(home, OWN_NAMES)
    database = Database(database_url or home / DATABASE)
    if database_url and database.name != str(home / DATABASE):
        _refuse_if_another_stores(home, database)
    return database


def note_database(home: Path, database: Database) -> None:
    """Record that the folder goes with a database that a URL leads to."""
    if _noted(home) is not None or database.name == str(home / DATABASE):
        return
    try:
        with new_file(home / DATABASE_NOTE, replace=True) as file:
            file.write(f"{database.name}\n".encode())
    except OSError as error:
        raise StoreError(f"Cannot write to {home}: {error.strerror}.") from error


def _noted(home: Path) -> str | None:
    try:
        return (home / DATABASE_NOTE).read_text("utf-8", "replace").strip()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StoreError(f"Cannot use {home} as the data folder: {error.strerror}.") from error


def _refuse_if_kept_elsewhere(home: Path, to_restore: bool) -> None:
    advice = "Give its URL, in NEXTSTOP_DATABASE_URL or as database_url."
    if (name := _noted(home)) is not None:
        raise StoreError(f"The data of {home} is in the PostgreSQL database {name!r}. {advice}")
    # Older versions left no note.
    is_used = any((home / name).exists() for name in ("models/current", AUTOMATIC_BACKUPS))
    if is_used and not to_restore and not (home / DATABASE).exists():
        raise StoreError(
            f"{home} has been used, but has no {DATABASE}. Is its data in PostgreSQL? {advice} "
            "To start afresh, use a new folder."
        )


def _refuse_if_another_stores(home: Path, database: Database) -> None:
    """The model and the backups in a folder fit only the data that they came from."""
    if (name := _noted(home)) not in (None, database.name):
        raise StoreError(
            f"{home} goes with the database {name!r}, and the URL names another. Use a folder for "
            f"each database. If it was only renamed, delete {home / DATABASE_NOTE}."
        )
    if name is None and (home / DATABASE).exists():
        with closing(Database(home / DATABASE)) as own, own.read() as connection:
            if not dump.is_empty(connection):
                raise StoreError(
                    f"{home} has data of its own in {DATABASE}, but a database URL is given too. "
                    "Unset NEXTSTOP_DATABASE_URL, or use another folder."
                )


def lock(home: Path, name: str) -> BaseFileLock:
    return FileLock(home / f"{name}.lock", mode=0o600)


def _keep_private(path: Path, layout: NamePatterns) -> bool:
    """Close what is nextstop's to others, and say whether all of it is.

    A folder that holds anything else is somebody's own, as with `--home .`, and keeps its mode.
    """
    is_ours = True
    # A file may go meanwhile, or be another user's, or lie on a disk that has no modes.
    with suppress(OSError):
        for entry in path.iterdir() if path.is_dir() else ():
            inner = _layout_of(entry, layout)
            if inner is None:
                is_ours &= entry.name in SYSTEM_NAMES
            elif not entry.is_symlink():
                is_ours &= _keep_private(entry, inner)
        mode = path.stat().st_mode
        if is_ours and mode & 0o077 and not mode & stat.S_ISVTX and not _is_users_home(path):
            path.chmod(mode & 0o700)
    return is_ours


def _layout_of(entry: Path, layout: NamePatterns) -> NamePatterns | None:
    return next((v for k, v in layout.items() if re.fullmatch(k, entry.name)), None)


def _is_users_home(path: Path) -> bool:
    try:
        return path.samefile(Path.home())
    except (OSError, RuntimeError):  # a service's account may have none
        return False
