"""The backup file: a ZIP of JSON rows and the model's files, the same for either database.

Members are only ever read by names made here, and nothing is unpacked under a name from the file.
"""

import json
import logging
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from nextstop.core.errors import InputError, ModelError
from nextstop.core.new_files import new_file
from nextstop.models.storage import model_files
from nextstop.models.storage.model_store import ModelStore
from nextstop.store.migrate import is_version, version_of
from nextstop.store.schema import VERSION
from nextstop.store.sql import dump
from nextstop.store.sql.database import Connection

FORMAT = 1
MANIFEST = "nextstop-backup.json"
# What reading raises for bytes that are not what they should be.
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    LookupError,
    TypeError,
    ValueError,
)


class Manifest(BaseModel):
    format: int
    schema_version: str
    created: datetime
    tables: dict[str, dump.TableOutline]
    has_model: bool


def write(
    connection: Connection, model_store: ModelStore, path: Path, replace: bool = False
) -> None:
    """The file appears whole or not at all. Raises `OSError`, such as `FileExistsError`."""
    try:
        model = model_store.files()
    except ModelError as error:  # it can be trained again, and the data cannot
        logging.getLogger("nextstop").warning("The backup has no model. %s", error)
        model = None
    tables = dump.tables(connection)
    manifest = Manifest(
        format=FORMAT,
        schema_version=version_of(connection),
        created=datetime.now(UTC),
        tables={table.name: dump.outline(connection, table) for table in tables},
        has_model=model is not None,
    )
    with new_file(path, replace) as file, new_archive(file) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for table in tables:
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                for batch in dump.batches(connection, table):
                    member.write(as_line(batch))
        for name, content in (model or {}).items():
            archive.writestr(f"model/{name}", content)


def new_archive(file: IO[bytes]) -> zipfile.ZipFile:
    return zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1)


def as_line(batch: dump.RowChunk) -> bytes:
    return json.dumps(batch, separators=(",", ":")).encode() + b"\n"


def batches_in(archive: zipfile.ZipFile, table: str) -> Iterator[dump.RowChunk]:
    with archive.open(f"tables/{table}.jsonl") as member:
        yield from map(json.loads, member)


class Backup:
    """A backup that is whole, and of a version that this nextstop knows."""

    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive = archive
        stated = json.loads(archive.read(MANIFEST))
        if stated["format"] > FORMAT or stated["schema_version"] > VERSION:
            raise InputError(f"{path} was made by a newer nextstop. Upgrade to restore it.")
        self.manifest = Manifest.model_validate(stated)
        if not is_version(self.manifest.schema_version) or archive.testzip() is not None:
            raise ValueError("checksum")
        self.model: model_files.Files | None = None
        if self.manifest.has_model:
            self.model = {name: archive.read(f"model/{name}") for name in model_files.FILES}
            model_files.checked_manifest(self.model, path)

    def batches(self, table: str) -> Iterator[dump.RowChunk]:
        return batches_in(self._archive, table)


@contextmanager
def read(path: Path) -> Iterator[Backup]:
    """Damage that shows only while the rows are being used is reported in the same way."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with file, zipfile.ZipFile(file) as archive:
            yield Backup(archive, path)
    except InputError:
        raise
    except DAMAGE:
        raise InputError(
            f"{path} is damaged, or is not a nextstop backup. Nothing was restored."
        ) from None
