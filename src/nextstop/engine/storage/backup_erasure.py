"""Taking erased users out of the automatic backups, at whatever schema those were made.

A backup keeps its schema, so tables are judged by their columns, as in `store.accounts.erasure`.
"""

import json
import logging
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from nextstop.core.errors import StoreError
from nextstop.core.new_files import new_file
from nextstop.engine.storage import backup_format, data_folder
from nextstop.store.accounts.erasure import Erasure, checksum_of

Row = dict[str, Any]
_NAMING_PLACES = "visits", "recorded_visits", "edits"


def erase(home: Path, erasures: Sequence[Erasure]) -> None:
    try:
        for path in sorted((home / data_folder.AUTOMATIC_BACKUPS).glob("*")):
            if not re.fullmatch(data_folder.AUTOMATIC_BACKUP_NAME, path.name):
                continue
            with suppress(FileNotFoundError):  # it has just expired
                if path.suffix == ".partial" or not _rewrite(path, erasures):
                    path.unlink()
    except OSError as error:
        raise StoreError(f"Cannot erase from the automatic backups: {error.strerror}.") from error


def _rewrite(path: Path, erasures: Sequence[Erasure]) -> bool:
    """False if the backup is damaged, so that it could be neither restored nor cleaned."""
    made = path.stat()
    try:
        # In this order, since Windows cannot replace a file that is open.
        with ExitStack() as writing, zipfile.ZipFile(path) as archive:
            if (backup := _Backup(archive, erasures)).users:
                file = writing.enter_context(new_file(path, replace=True))
                with backup_format.new_archive(file) as new:
                    backup.copy_the_rest(new)
        if backup.users:
            os.utime(path, (made.st_atime, made.st_mtime))  # its age decides when it expires
    except OSError:
        raise
    except backup_format.DAMAGE:
        logging.getLogger("nextstop").warning("%s is damaged, so an erasure deleted it.", path)
        return False
    return True


class _Backup:
    def __init__(self, archive: zipfile.ZipFile, erasures: Sequence[Erasure]) -> None:
        self._archive = archive
        self._manifest = backup_format.Manifest.model_validate_json(
            archive.read(backup_format.MANIFEST)
        )
        wanted = {(each.account, each.checksum) for each in erasures}
        self.users = {
            row["key"]: row["id"]
            for row in self._rows("users")
            if (row["key"], checksum_of(row["id"])) in wanted
        }

    def copy_the_rest(self, cleaned: zipfile.ZipFile) -> None:
        places, words = self._their_places()
        gone = {
            "user": set(self.users),
            "place": places,
            "device": {row["key"] for row in self._rows("devices") if self._is_theirs(row)},
            "import": self._their_imports(),
        }
        for table, outline in self._manifest.tables.items():
            columns: dict[str, set] = {f"{kind}_key": keys for kind, keys in gone.items()}
            columns["friend_id"] = set(self.users.values())
            columns["key"] = gone.get(table.removesuffix("s"), set())
            tests = [(i, columns[x]) for i, x in enumerate(outline.columns) if x in columns]
            outline.rows = 0
            with cleaned.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
                for batch in backup_format.batches_in(self._archive, table):
                    if kept := [x for x in batch if not any(x[i] in keys for i, keys in tests)]:
                        member.write(backup_format.as_line(kept))
                        outline.rows += len(kept)
        self._copy_model(cleaned, {*words, *self.users.values()})
        cleaned.writestr(backup_format.MANIFEST, self._manifest.model_dump_json(indent=1))

    def _copy_model(self, cleaned: zipfile.ZipFile, words: set[str]) -> None:
        """One that names them is left out: saved afresh, it might not suit the older nextstop."""
        names = [name for name in self._archive.namelist() if name.startswith("model/")]
        texts = (json.loads(self._archive.read(name)) for name in names if name.endswith(".json"))
        if any(not words.isdisjoint(_strings(text.get("facts"))) for text in texts):
            self._manifest.has_model = False
            return
        for name in names:
            cleaned.writestr(name, self._archive.read(name))

    def _their_places(self) -> tuple[set[int], set[str]]:
        """The keys, and the ids and categories that go with them."""
        theirs: set[int] = set()
        others: set[int] = set()
        for table in _NAMING_PLACES:
            for row in self._rows(table):
                (theirs if self._is_theirs(row) else others).add(row["place_key"])
        # Before places had owners, an area's stand-in was known by its id.
        stand_ins = {f"area:{row['id']}" for row in self._rows("areas") if self._is_theirs(row)}
        keys, words, still_used = set(), set(), set()
        for row in self._rows("places"):
            is_visited = row["private"] and row["key"] in theirs
            is_own = self._is_theirs(row) or is_visited or row["id"] in stand_ins
            if is_own and row["key"] not in others:
                keys.add(row["key"])
                words |= {row["id"], row["category"]}
            else:
                still_used.add(row["category"])
        return keys, words - still_used - {None}

    def _their_imports(self) -> set[int]:
        links = list(self._rows("import_users"))
        theirs = {row["import_key"] for row in links if self._is_theirs(row)}
        others = {row["import_key"] for row in links if not self._is_theirs(row)}
        return theirs - others - {row["key"] for row in self._rows("imports") if row["is_shared"]}

    def _is_theirs(self, row: Row) -> bool:
        return row.get("user_key") in self.users

    def _rows(self, table: str) -> Iterator[Row]:
        if outline := self._manifest.tables.get(table):
            for batch in backup_format.batches_in(self._archive, table):
                yield from (dict(zip(outline.columns, row, strict=True)) for row in batch)


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings(inner)
