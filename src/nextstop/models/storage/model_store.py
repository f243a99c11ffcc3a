"""The model in use, which any process can replace atomically."""

import logging
import os
import re
import shutil
import stat
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock

from nextstop.core.errors import ModelError, NoPyTorchError
from nextstop.core.new_files import sync_folder
from nextstop.models.base import Model
from nextstop.models.storage import model_files
from nextstop.models.storage.model_files import Files, Trained

VERSION_NAME = "[0-9a-f]{32}"
UNREADABLE = "unreadable"  # the version when the pointer is there and names none
SETTLED_S = 2  # some file systems keep times no finer than this
RETRY_S = 30.0  # before a model that would not load is tried again

log = logging.getLogger("nextstop")
T = TypeVar("T")


class ModelStore:
    """Holds the model in use. The file `current` names its folder; renaming it is the swap."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._pointer = root / "current"
        self._pointer_text = str(self._pointer)  # a `Path` costs as much again as the call
        self._loading = threading.Lock()
        self._trained: Trained | None = None
        self._tried: str | None = None  # the version
        self._retry_s = 0.0
        self._last_stamp: tuple[int, ...] = ()
        self.problem: str | None = None  # why the stored model is not the one in use

    def version(self) -> str | None:
        try:
            if not stat.S_ISREG(self._pointer.stat().st_mode):  # reading a pipe would never end
                return UNREADABLE
            text = self._pointer.read_bytes().decode(errors="replace").strip()
        except FileNotFoundError:
            is_dangling = any(
                p.is_symlink() and not p.exists() for p in (self._root, self._pointer)
            )
            return UNREADABLE if is_dangling else None
        except OSError:
            return UNREADABLE
        return text if re.fullmatch(VERSION_NAME, text) else UNREADABLE

    def current(self) -> Trained | None:
        """The model in use, loaded again if any process has replaced it.

        If the stored one will not load, this is the last that did, or else None.
        """
        with self._loading:
            # Every answer comes through here, and one look at the pointer mostly settles it.
            if (stamp := self._stamp()) and stamp == self._last_stamp and not self.problem:
                return self._trained
            version, self._last_stamp = self.version(), stamp
            if version != self._tried or (self.problem and time.monotonic() >= self._retry_s):
                self._load(version)
            return self._trained

    def _stamp(self) -> tuple[int, ...]:
        """It changes with the pointer. Empty if that is too fresh to tell, or cannot be read."""
        try:
            found = os.lstat(self._pointer_text)
        except FileNotFoundError:
            return () if os.path.islink(self._root) else (0,)  # noqa: PTH114 (quicker)
        except OSError:
            return ()
        is_settled = stat.S_ISREG(found.st_mode) and time.time() - found.st_ctime > SETTLED_S
        return (found.st_ino, found.st_ctime_ns) if is_settled else ()

    def _load(self, version: str | None) -> None:
        problem = None
        try:
            loaded = self._read(model_files.load)
        except NoPyTorchError as error:
            self._trained = None
            problem = f"{error} The stored model is kept, and the built-in one answers meanwhile."
            if problem != self.problem:
                log.warning("%s", problem)
        except ModelError as error:
            stand_in = (
                f"The last model, {self._trained.name}," if self._trained else "The built-in one"
            )
            problem = f"{error} {stand_in} answers meanwhile."
            if problem != self.problem:
                log.error("%s", problem)
        else:
            if loaded is None and self._trained is not None:
                log.warning("The model in %s is gone. The built-in one answers.", self._root)
            self._trained = loaded
        self._tried, self.problem, self._retry_s = version, problem, time.monotonic() + RETRY_S

    def _read(self, read: Callable[[Path], T]) -> T | None:
        """Takes no lock, so that a stuck writer or a damaged lock file stops no answer."""
        while (version := self.version()) is not None:
            folder = self._root if version == UNREADABLE else self._root / version
            try:
                with model_files.reading(folder):
                    if version == UNREADABLE:
                        raise ValueError("pointer")
                    return read(folder)
            except ModelError:
                if self.version() == version:  # or else a swap deleted the folder under us
                    raise
        return None

    def put(self, trained: Trained, unless: Callable[[], bool] = lambda: False) -> bool:
        """Swap a model or a guide in. `unless` is asked last, with other writers held off."""
        with self._changing():
            if unless():
                return False
            self._swap(model_files.replaced(self._root / (self.version() or UNREADABLE), trained))
            return True

    def files(self) -> Files | None:
        """The model in use as it is on disk, for a backup."""

        def checked(folder: Path) -> Files:
            files = model_files.read_files(folder)
            model_files.checked_manifest(files, folder)
            return files

        return self._read(checked)

    def report(self) -> dict[str, Any]:
        """What `train` reported of the stored model, even if it no longer loads."""
        files = self.files()
        return model_files.checked_manifest(files, self._root)["report"] if files else {}

    def guide(self) -> tuple[str, dict[str, Any]] | None:
        """The name and settings of the stored guide, even if it no longer loads."""
        files = self.files()
        guide = model_files.checked_manifest(files, self._root).get("guide") if files else None
        return (guide["name"], guide["config"]) if guide else None

    def put_files(self, files: Files) -> None:
        with self._changing():
            self._swap(files)

    def tidy(self) -> None:
        """Delete what a save that was killed has left."""
        if self._root.is_dir():
            with self._changing():
                self._delete_all_but(self.version())

    def amend(self, change: Callable[[Model], None]) -> None:
        """Change the stored model. One that cannot be read is deleted instead.

        One that only lacks PyTorch is never deleted: it is changed, or else the error is raised.
        """
        with self._changing():
            try:
                files = self._read(lambda folder: model_files.amended(folder, change))
            except NoPyTorchError:
                raise
            except ModelError as error:
                log.error("%s It was deleted, since it may hold an erased user's data.", error)
                self._pointer.unlink(missing_ok=True)
                files = None
            if files is None:
                self._delete_all_but(None)
            else:
                self._swap(files)

    def _swap(self, files: Files) -> None:
        version = uuid.uuid4().hex
        try:
            model_files.write_files(files, self._root / version)
            (self._root / "next").unlink(missing_ok=True)
            model_files.write_synced(self._root / "next", version.encode())
        except OSError:
            self._delete_all_but(self.version())  # or half a model would keep the disk full
            raise
        (self._root / "next").replace(self._pointer)
        sync_folder(self._root)
        self._delete_all_but(version)

    def _delete_all_but(self, version: str | None) -> None:
        for old in self._root.iterdir():
            # By name, since with `--home .` this may be a project's own `models` folder.
            if re.fullmatch(VERSION_NAME, old.name) and old.name != version:
                if old.is_symlink() or not old.is_dir():
                    old.unlink()
                else:
                    with suppress(OSError):
                        old.chmod(0o700)
                    shutil.rmtree(old)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            _set_aside_unless(stat.S_ISDIR, self._root)
            self._root.mkdir(mode=0o700, exist_ok=True)
            for name in ("lock", "next", "current"):
                _set_aside_unless(stat.S_ISREG, self._root / name)
            with self._lock():
                yield
        except OSError as error:
            raise ModelError(f"Cannot save the model in {self._root}: {error.strerror}.") from error

    def _lock(self) -> FileLock:
        return FileLock(self._root / "lock", mode=0o600)


def _set_aside_unless(fits: Callable[[int], bool], path: Path) -> None:
    """Renamed and not deleted, since nextstop did not make it."""
    try:
        mode = path.lstat().st_mode
        if fits(mode) or (stat.S_ISLNK(mode) and path.exists() and fits(path.stat().st_mode)):
            return
        aside = path.rename(path.with_name(f"{path.name}.damaged-{uuid.uuid4().hex[:8]}"))
    except FileNotFoundError:
        return
    log.warning("%s was in the model's way, and is now %s.", path, aside.name)
