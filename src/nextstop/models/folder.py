"""Models on disk: a folder of JSON and safetensors, swapped in atomically."""

import hashlib
import json
import logging
import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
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


@dataclass(frozen=True)
class Trained:
    """A model with its name and what `train` reported of it."""

    name: str
    model: Model
    report: dict[str, Any]


def save(trained: Trained, folder: Path) -> None:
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
    folder.mkdir(parents=True)
    _write(folder / "weights.safetensors", weights)
    _write(folder / "model.json", json.dumps(manifest).encode())


def load(folder: Path) -> Trained:
    try:
        manifest = json.loads((folder / "model.json").read_bytes())
        if manifest["format"] > FORMAT:
            raise ModelError(f"The model in {folder} is from a newer nextstop. Upgrade to use it.")
        weights = (folder / "weights.safetensors").read_bytes()
        if hashlib.sha256(weights).hexdigest() != manifest["weights_sha256"]:
            raise ValueError("checksum")
        model = create(manifest["name"], manifest["config"])
        model.restore((manifest["facts"], safetensors.numpy.load(weights)))
        return Trained(manifest["name"], model, manifest["report"])
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise ModelError(
            f"The model in {folder} is damaged. Run `nextstop train` to replace it."
        ) from error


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
            self._swap(trained)
            return True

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
            self._swap(trained)

    def _swap(self, trained: Trained) -> None:
        version = uuid.uuid4().hex
        save(trained, self._root / version)
        _write(self._root / "next", version.encode())
        (self._root / "next").replace(self._pointer)
        self._delete_all_but(version)

    def _delete_all_but(self, version: str | None) -> None:
        for old in self._root.iterdir():
            if old.is_dir() and old.name != version:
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
        return FileLock(self._root / "lock")


def _write(path: Path, content: bytes) -> None:
    """On disk before the pointer names it, so that a power cut leaves the old model in use."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
