"""Models on disk: a folder of JSON and safetensors."""

import hashlib
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from nextstop.core.errors import ModelError, NoPyTorchError
from nextstop.models.base import Model, State
from nextstop.models.neural.embeddings import StoredEmbeddings
from nextstop.models.registry import DEFAULT_MODEL, NEURAL, create

FORMAT = 1
FILES = ("weights.safetensors", "model.json")
# What the engine reads back from a report, if it is there.
REPORT_TYPES = {
    "asked_for": str,
    "settings": dict,
    "seed": int,
    "visits": int,
    "latest_visit_s": int,
}
Files = Mapping[str, bytes]  # the content of each of FILES


@dataclass(frozen=True)
class Trained:
    """A model with its name and what `train` reported of it."""

    name: str
    model: Model
    report: dict[str, Any]


def save(trained: Trained, folder: Path) -> None:
    write_files(as_files(trained), folder)


def load(folder: Path) -> Trained:
    with reading(folder):
        files = read_files(folder)
        manifest = checked_manifest(files, folder)
        model = create(manifest["name"], manifest["config"])
        model.restore((manifest["facts"], safetensors.numpy.load(files["weights.safetensors"])))
        return Trained(manifest["name"], model, manifest["report"])


def amended(folder: Path, change: Callable[[Model], None]) -> Files:
    """The model's files after a change to what it holds, for which ours need no PyTorch."""
    try:
        trained = load(folder)
    except NoPyTorchError:
        files = read_files(folder)
        manifest = checked_manifest(files, folder)
        name, config = manifest["name"], manifest["config"]
        state = manifest["facts"], safetensors.numpy.load(files["weights.safetensors"])
        if name in NEURAL:
            model: Model = StoredEmbeddings(state)
        elif name == DEFAULT_MODEL:
            model = _fusion_with_stored_janicp(config, state)
        else:  # only another package's own code knows where its model keeps ids
            raise
        change(model)
        return _files(name, config, manifest["report"], model.state())
    change(trained.model)
    return as_files(trained)


def _fusion_with_stored_janicp(config: dict[str, Any], state: State) -> Model:
    from nextstop.models.fusion.model import Fusion, janicp_state  # Numba is slow to import

    model = Fusion()
    model.config = model.config.model_validate(config | {"janicp": False})
    model.restore(state)
    model.janicp = StoredEmbeddings(janicp_state(state))
    return model


def checked_manifest(files: Files, where: Path) -> dict[str, Any]:
    """Checks the format and the weights without building the model, which may need PyTorch."""
    manifest: dict[str, Any] = json.loads(files["model.json"])
    if manifest["format"] > FORMAT:
        raise ModelError(f"The model in {where} is from a newer nextstop. Upgrade to use it.")
    if hashlib.sha256(files["weights.safetensors"]).hexdigest() != manifest["weights_sha256"]:
        raise ValueError("checksum")
    checksum = manifest.pop("manifest_sha256", None)  # older models have none
    if checksum not in (None, _checksum(manifest)):
        raise ValueError("checksum")
    report = manifest["report"]
    if not all(isinstance(report.get(key, kind()), kind) for key, kind in REPORT_TYPES.items()):
        raise TypeError("report")
    return manifest


def _checksum(manifest: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(manifest).encode()).hexdigest()


def sync_folder(folder: Path) -> None:
    """Make its names outlast a power cut, where the system allows."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def as_files(trained: Trained) -> Files:
    model = trained.model
    return _files(trained.name, model.config.model_dump(), trained.report, model.state())


def _files(name: str, config: dict[str, Any], report: dict[str, Any], state: State) -> Files:
    facts, arrays = state
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    manifest = {
        "format": FORMAT,
        "name": name,
        "config": config,
        "report": report,
        "facts": facts,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    manifest["manifest_sha256"] = _checksum(manifest)
    return {"weights.safetensors": weights, "model.json": json.dumps(manifest).encode()}


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except ModelError:
        raise
    except PermissionError as error:
        raise ModelError(f"The model in {folder} cannot be read: {error.strerror}.") from error
    except Exception as error:  # a model's own code reads its state, and can fail in any way
        raise ModelError(
            f"The model in {folder} is damaged. Run `nextstop train` to replace it."
        ) from error


def read_files(folder: Path) -> Files:
    """Those that are there: a newer format may have others, and must be known for what it is."""
    return {name: (folder / name).read_bytes() for name in FILES if (folder / name).is_file()}


def write_files(files: Files, folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True)
    for name in FILES:
        write_synced(folder / name, files[name])
    sync_folder(folder)


def write_synced(path: Path, content: bytes) -> None:
    """On disk before the pointer names it, so that a power cut leaves the old model in use."""
    path.touch(mode=0o600)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
