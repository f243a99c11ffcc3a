"""Models on disk: a folder of JSON and safetensors, swapped in atomically."""

import hashlib
import json
import logging
import os
import re
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from filelock import FileLock
from safetensors import SafetensorError

from nextstop.core.errors import ModelError
from nextstop.models.base import Model
from nextstop.models.registry import create

FORMAT = 1
FILES = ("weights.safetensors", "model.json")
VERSION_NAME = "[0-9a-f]{32}"
Files = Mapping[str, bytes]  # the content of each of FILES


@dataclass(frozen=True)
class Trained:
    """A model with its name and what `train` reported of it."""

    name: str
    model: Model
    report: dict[str, Any]


def save(trained: Trained, folder: Path) -> None:
    _write_files(_as_files(trained), folder)


def load(folder: Path) -> Trained:
    with _reading(folder):
        files = _read_files(folder)
        manifest = checked_manifest(files, folder)
        model = create(manifest["name"], manifest["config"])
        model.restore((manifest["facts"], safetensors.numpy.load(files["weights.safetensors"])))
        return Trained(manifest["name"], model, manifest["report"])


def checked_manifest(files: Files, where: Path) -> dict[str, Any]:
    """Checks the format and the weights without building the model, which may need PyTorch."""
    manifest: dict[str, Any] = json.loads(files["model.json"])
    if manifest["format"] > FORMAT:
        raise ModelError(f"The model in {where} is from a newer nextstop. Upgrade to use it.")
    if hashlib.sha256(files["weights.safetensors"]).hexdigest() != manifest["weights_sha256"]:
        raise ValueError("checksum")
    return manifest


class Shelf:
    """Holds the model in use. The file `current` names its folder; renaming it is the swap."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._pointer = root / "current"
        self._loaded: tuple[str, Trained] | None = None

    def version(self) -> str | None:
        try:
            return self._pointer.read_bytes().decode(errors="replace")
        except FileNotFoundError:
            return None

    def current(self) -> Trained | None:
        """The model in use, loaded again if any process has replaced it."""
        if (version := self.version()) is None:
            return None
        if self._loaded is None or self._loaded[0] != version:
            with self._lock():  # or a swap could delete the folder under us
                version = self.version() or version
                try:
                    self._loaded = version, load(self._root / version)
                except ModelError as error:
                    if self._loaded is None:
                        raise
                    logging.getLogger("nextstop").error("%s The last one stays in use.", error)
                    self._loaded = version, self._loaded[1]
        return self._loaded[1]

    def put(self, trained: Trained, unless: Callable[[], bool] = lambda: False) -> bool:
        """Swap the model in. `unless` is asked at the last moment, with other writers held off."""
        with self._changing():
            if unless():
                return False
            self._swap(_as_files(trained))
            return True

    def files(self) -> Files | None:
        """The model in use as it is on disk, for a backup."""
        if self.version() is None:
            return None
        with _reading(self._root), self._lock():
            folder = self._root / (self.version() or "")
            files = _read_files(folder)
            checked_manifest(files, folder)
            return files

    def put_files(self, files: Files) -> None:
        with self._changing():
            self._swap(files)

    def tidy(self) -> None:
        """Delete what a save that was killed has left."""
        if self._root.is_dir():
            with self._changing():
                self._delete_all_but(self.version())

    def amend(self, change: Callable[[Model], None]) -> None:
        """Change the stored model. One that cannot be read is deleted instead."""
        with self._changing():
            try:
                trained = load(self._root / (self.version() or ""))
            except ModelError:
                self._pointer.unlink(missing_ok=True)
                self._delete_all_but(None)
                return
            change(trained.model)
            self._swap(_as_files(trained))

    def _swap(self, files: Files) -> None:
        version = uuid.uuid4().hex
        try:
            _write_files(files, self._root / version)
            _write(self._root / "next", version.encode())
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
                shutil.rmtree(old)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            self._root.mkdir(mode=0o700, exist_ok=True)
            with self._lock():
                yield
        except OSError as error:
            raise ModelError(f"Cannot save the model in {self._root}: {error.strerror}.") from error

    def _lock(self) -> FileLock:
        return FileLock(self._root / "lock", mode=0o600)


def sync_folder(folder: Path) -> None:
    """Make its names outlast a power cut, where the system allows."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _as_files(trained: Trained) -> Files:
    facts, arrays = trained.model.state()
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    manifest = {
        "format": FORMAT,
        "name": trained.name,
        "config": trained.model.config.model_dump(),
        "report": trained.report,
        "facts": facts,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    return {"weights.safetensors": weights, "model.json": json.dumps(manifest).encode()}


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"The model in {folder} is damaged. Run `nextstop train` to replace it."
        ) from error


def _read_files(folder: Path) -> Files:
    """Those that are there: a newer format may have others, and must be known for what it is."""
    return {name: (folder / name).read_bytes() for name in FILES if (folder / name).exists()}


def _write_files(files: Files, folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True)
    for name in FILES:
        _write(folder / name, files[name])
    sync_folder(folder)


def _write(path: Path, content: bytes) -> None:
    """On disk before the pointer names it, so that a power cut leaves the old model in use."""
    path.touch(mode=0o600)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
