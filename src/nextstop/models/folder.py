"""Models on disk: a folder of JSON and safetensors, swapped in atomically."""

import hashlib
import json
import os
import shutil
import uuid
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

    def current(self) -> Trained | None:
        """The model in use, loaded again if any process has replaced it."""
        if not self._pointer.exists():
            return None
        if self._loaded is None or self._loaded[0] != self._version():
            with self._lock():  # or a swap could delete the folder under us
                version = self._version()
                self._loaded = version, load(self._root / version)
        return self._loaded[1]

    def put(self, trained: Trained) -> None:
        version = uuid.uuid4().hex
        try:
            self._root.mkdir(exist_ok=True)
            with self._lock():
                save(trained, self._root / version)
                _write(self._root / "next", version.encode())
                (self._root / "next").replace(self._pointer)
                for old in self._root.iterdir():
                    if old.is_dir() and old.name != version:
                        shutil.rmtree(old)
        except OSError as error:
            raise ModelError(f"Cannot save the model in {self._root}: {error.strerror}.") from error

    def _version(self) -> str:
        return self._pointer.read_text("ascii", errors="replace")

    def _lock(self) -> FileLock:
        return FileLock(self._root / "lock")


def _write(path: Path, content: bytes) -> None:
    """On disk before the pointer names it, so that a power cut leaves the old model in use."""
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
