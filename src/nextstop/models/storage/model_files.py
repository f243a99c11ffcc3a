"""Models on disk: a folder of JSON and safetensors.

A guide that was put in use shares the files of the model, so that one swap, backup or erasure
takes in both.
"""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from nextstop.core.errors import ModelError, NoPyTorchError
from nextstop.core.new_files import sync_folder
from nextstop.models.base import Model, State
from nextstop.models.neural.embeddings import StoredEmbeddings
from nextstop.models.registry import BUILT_IN, DEFAULT_MODEL, GUIDE, NEURAL, create

FORMAT = 1
FILES = ("weights.safetensors", "model.json")
OF_GUIDE = "guide:"  # before the names of its arrays
# What the engine reads back from a report, if it is there.
REPORT_TYPES = {
    "asked_for": str,
    "settings": dict,
    "seed": int,
    "visits": int,
    "latest_visit_s": int,
}
Files = Mapping[str, bytes]  # the content of each of FILES
log = logging.getLogger("nextstop")


@dataclass(frozen=True)
class Trained:
    """A model with its name and what `train` reported of it."""

    name: str
    model: Model
    report: dict[str, Any]
    guide: Model | None = None  # what serves `discover` beside it, if not the built-in guide
    guide_report: dict[str, Any] = field(default_factory=dict)


class _Stored(NamedTuple):
    """One model as data, which takes none of its code to read or to write again."""

    name: str
    config: dict[str, Any]
    report: dict[str, Any]
    state: State

    @classmethod
    def of(cls, trained: Trained) -> "_Stored":
        model = trained.model
        return cls(trained.name, model.config.model_dump(), trained.report, model.state())

    def restored(self) -> Model:
        model = create(self.name, self.config)
        model.restore(self.state)
        return model


def save(trained: Trained, folder: Path) -> None:
    write_files(_packed(_Stored.of(trained), None), folder)


def load(folder: Path) -> Trained:
    """A guide that will not load leaves the model in use."""
    with reading(folder):
        stored, guide = _unpacked(read_files(folder), folder)
        trained = Trained(stored.name, stored.restored(), stored.report)
    try:
        with reading(folder):
            if guide is None:
                return trained
            return replace(trained, guide=guide.restored(), guide_report=guide.report)
    except ModelError as error:
        log.error("The stored guide cannot be used, so the built-in one answers. %s", error)
        return trained


def replaced(folder: Path, trained: Trained) -> Files:
    """The folder's files with a new model or a new guide, and the other as it was.

    A guide that was tuned along with a model never takes the place of one that was chosen.
    """
    stored, guide = _Stored(BUILT_IN, {}, {}, ({}, {})), None
    with suppress(ModelError), reading(folder):  # there may be none, or damaged ones
        stored, guide = _unpacked(read_files(folder), folder)
    if trained.model.discovers:
        return _packed(stored, _as_guide(trained))
    if trained.guide and (not guide or is_tuned_by_default(guide.name, guide.config)):
        guide = _as_guide(Trained(GUIDE, trained.guide, {}))
    return _packed(_Stored.of(trained), guide)


def is_tuned_by_default(name: str, config: Mapping[str, Any]) -> bool:
    return name == GUIDE and bool(config.get("tune", True))


def _as_guide(trained: Trained) -> _Stored | None:
    """None for the built-in one as it comes."""
    guide = _Stored.of(trained)
    return None if is_tuned_by_default(guide.name, guide.config) and not guide.state[1] else guide


def amended(folder: Path, change: Callable[[Model], None]) -> Files:
    """The files after a change to what the model and the guide hold."""
    stored, guide = _unpacked(read_files(folder), folder)
    try:
        with reading(folder):
            guide = _amended(guide, change) if guide else None
    except NoPyTorchError:
        raise
    except ModelError as error:
        log.error(
            "The stored guide was deleted, since it may hold an erased user's data. %s", error
        )
        guide = None
    return _packed(_amended(stored, change), guide)


def _amended(stored: _Stored, change: Callable[[Model], None]) -> _Stored:
    """Our own models need no PyTorch for this."""
    try:
        model = stored.restored()
    except NoPyTorchError:
        if stored.name in NEURAL:
            model = StoredEmbeddings(stored.state)
        elif stored.name == DEFAULT_MODEL:
            model = _fusion_with_stored_janicp(stored.config, stored.state)
        else:  # only another package's own code knows where its model keeps ids
            raise
    change(model)
    return stored._replace(state=model.state())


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


def _packed(stored: _Stored, guide: _Stored | None) -> Files:
    def described(part: _Stored) -> dict[str, Any]:
        return {
            "name": part.name,
            "config": part.config,
            "report": part.report,
            "facts": part.state[0],
        }

    manifest, arrays = {"format": FORMAT, **described(stored)}, stored.state[1]
    if guide:
        manifest["guide"] = described(guide)
        arrays = arrays | {OF_GUIDE + name: array for name, array in guide.state[1].items()}
    weights = safetensors.numpy.save({k: np.ascontiguousarray(v) for k, v in arrays.items()})
    manifest["weights_sha256"] = hashlib.sha256(weights).hexdigest()
    manifest["manifest_sha256"] = _checksum(manifest)
    return {"weights.safetensors": weights, "model.json": json.dumps(manifest).encode()}


def _unpacked(files: Files, where: Path) -> tuple[_Stored, _Stored | None]:
    def part(said: dict[str, Any], arrays: dict[str, np.ndarray]) -> _Stored:
        return _Stored(said["name"], said["config"], said["report"], (said["facts"], arrays))

    manifest = checked_manifest(files, where)
    arrays = safetensors.numpy.load(files["weights.safetensors"])
    if "guide" not in manifest:
        return part(manifest, arrays), None
    guides = {k.removeprefix(OF_GUIDE): arrays.pop(k) for k in [*arrays] if k.startswith(OF_GUIDE)}
    return part(manifest, arrays), part(manifest["guide"], guides)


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
