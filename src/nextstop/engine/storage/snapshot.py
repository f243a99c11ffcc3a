"""The snapshot: a large store's `World` in a file, which processes map and share.

It is always written from a whole load of the database, so no fault in it outlasts the next one.
Without it, everything works, only slower to start.
"""

import errno
import hashlib
import logging
import secrets
import shutil
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Literal

from filelock import Timeout

from nextstop import core
from nextstop.core.crowd import boundary_before
from nextstop.core.errors import StoreError
from nextstop.core.indexes.arrays import State
from nextstop.core.local_time import HOUR_S, WEEK_S
from nextstop.core.new_files import new_file
from nextstop.core.places import kind_rules
from nextstop.core.progress import Progress, silent
from nextstop.engine.storage import data_folder, snapshot_format
from nextstop.engine.storage.snapshot_format import Summary
from nextstop.store import schema, snapshots, world_sync
from nextstop.store.places import listings
from nextstop.store.sql.database import Database, revision

MIN_ROWS = 100_000  # visits and places. Fewer load in about a tenth of a second
MIN_CHANGES = 1000
LOCK_WAIT_S = 600
Occasion = Literal["serving", "loading", "importing"]
# A new one is due after one change in so many rows. A server keeps the next start quick. A load
# would otherwise index everything again. Imports in many small parts must stay linear in all.
ROWS_PER_CHANGE: dict[Occasion, int] = {"serving": 2000, "loading": 200, "importing": 10}
# After this long, any change is enough.
MAX_AGE_S: dict[Occasion, int] = {"serving": HOUR_S, "loading": WEEK_S, "importing": WEEK_S}

log = logging.getLogger("nextstop")


class Snapshot:
    def __init__(self, home: Path, database: Database) -> None:
        self._home, self._path, self._database = home, home / data_folder.SNAPSHOT, database
        self._damaged: str | None = None  # its id

    def load(self) -> State | None:
        """Writes it first if that is due. None for a small store."""
        state = None if self.is_due("loading") else self._mapped()
        if state is None and self.is_due("loading"):
            unsaved = self._renew("loading")
            state = self._mapped() or unsaved
        return state

    def renew(self, occasion: Occasion, progress: Progress = silent) -> None:
        """If it is due. A failure to write it is logged, and stops nothing."""
        if self.is_due(occasion):
            progress("Writing the snapshot", 0, None)
            self._renew(occasion)

    def is_due(self, occasion: Occasion) -> bool:
        """Whether to write a new one, or to remove one that a small store has no use for."""
        if (summary := self._summary()) is None:
            return self._is_large() or self._path.is_file()
        now_s = int(time.time())
        is_old = now_s - summary.made_s > MAX_AGE_S[occasion]
        if occasion == "serving" and summary.made_s < boundary_before(now_s):
            if summary.has_holds:
                return True
            is_old = True  # or else each process would keep a new crowd of its own
        most = 0 if is_old else max(MIN_CHANGES, summary.rows // ROWS_PER_CHANGE[occasion])
        with self._database.read() as connection:
            since = summary.revision, summary.last_visit
            return snapshots.changes_since(connection, *since, most) > most

    def replaces(self, mapped_id: str | None) -> bool:
        """Whether a process that has mapped that one, or none, should load again."""
        if summary := self._summary():
            return summary.id != mapped_id
        return mapped_id is not None and not self._is_large()  # to let go of the deleted file

    def erase(self) -> None:
        """Waits for whoever is writing one, as they may have read the data before the erasure."""
        try:
            with data_folder.lock(self._home, "snapshot-writer"):
                self._delete()
        except OSError as error:
            raise StoreError(f"Cannot delete {self._path}: {error.strerror}.") from error

    def expire(self, made_before_s: float) -> None:
        """Delete one of no use, and an old one that may hold what has since been deleted.

        This needs no load and no room, so it works where writing a new one would not.
        """
        if not any(self._home.glob(f"{data_folder.SNAPSHOT}*")):
            return
        lock = data_folder.lock(self._home, "snapshot-writer")
        try:
            with suppress(Timeout), lock.acquire(blocking=False):  # else a new one is on its way
                is_kept = False
                if summary := self._summary():
                    with self._database.read() as connection:
                        is_current = summary.revision == revision(connection)
                    is_kept = is_current or summary.made_s >= made_before_s
                self._delete(keep_whole=is_kept)
        except OSError as error:
            raise StoreError(f"Cannot delete {self._path}: {error.strerror}.") from error

    def _renew(self, occasion: Occasion) -> State | None:
        """Gives the state that it could not write."""
        state = None
        try:
            with data_folder.lock(self._home, "snapshot-writer").acquire(LOCK_WAIT_S):
                if not self.is_due(occasion):  # another process has just done it
                    return None
                is_large = self._is_large()
                self._delete(keep_whole=is_large and self._summary() is not None)
                if is_large:
                    made_s, state = int(time.time()), world_sync.WorldSync(self._database).state()
                    self._write(state, made_s)
            return None
        except Timeout:
            log.warning("Another process has been writing the snapshot for too long.")
        except OSError as error:
            log.warning("Cannot write %s, so starts are slow: %s.", self._path, error.strerror)
        except StoreError as error:
            log.warning("Cannot write %s, so starts are slow. %s", self._path, error)
        return state

    def _write(self, state: State, made_s: int) -> None:
        if shutil.disk_usage(self._home).free < 2 * snapshot_format.size_of(state):
            raise OSError(errno.ENOSPC, "It would leave the database too little room on the disk")
        world = state["world"]
        summary = Summary(
            id=secrets.token_hex(16),
            code=_code(),
            language=state["language"],
            revision=state["revision"],
            last_visit=state["last_visit"],
            rows=world["size"] + len(world["places"]["table"]),
            has_holds=bool(world["delays"]),
            made_s=made_s,
        )
        with new_file(self._path, replace=True) as file:
            snapshot_format.write(file, summary, state)
        with self._database.exclusive() as connection:
            snapshots.note(connection, summary.id)

    def _mapped(self) -> State | None:
        with suppress(OSError, ValueError), self._path.open("rb") as file:
            if self._fits(summary := snapshot_format.read_summary(file)):
                try:
                    return snapshot_format.read_state(file) | {"id": summary.id}
                except (OSError, ValueError):
                    log.warning("%s cannot be read, and will be written again.", self._path)
                    self._damaged = summary.id
        return None

    def _summary(self) -> Summary | None:
        """None unless there is one that fits the store."""
        with suppress(OSError, ValueError), self._path.open("rb") as file:
            if self._fits(summary := snapshot_format.read_summary(file)):
                return summary
        return None

    def _fits(self, summary: Summary) -> bool:
        if summary.id == self._damaged or summary.code != _code():
            return False
        with self._database.read() as connection:
            is_in_language = summary.language == listings.language(connection)
            return is_in_language and snapshots.fits(connection, summary.id, summary.revision)

    def _is_large(self) -> bool:
        with self._database.read() as connection:
            return snapshots.has_rows(connection, MIN_ROWS)

    def _delete(self, keep_whole: bool = False) -> None:
        """With the parts that killed writers have left."""
        for path in self._home.glob(f"{data_folder.SNAPSHOT}.*.partial"):
            path.unlink()
        if not keep_whole and not self._path.is_dir():
            self._path.unlink(missing_ok=True)


@cache
def _code() -> str:
    """Of the source and not of a version number, which an edit could forget to raise."""
    versions = schema.VERSION, version("holidays"), version("tzdata"), sys.byteorder
    digest = hashlib.sha256(repr(versions).encode())
    digest.update(kind_rules.fingerprint())
    sources = Path(core.__file__).parent.rglob("*.py")
    for path in *sorted(sources), Path(world_sync.__file__), Path(snapshot_format.__file__):
        digest.update(path.read_bytes())
    return digest.hexdigest()
