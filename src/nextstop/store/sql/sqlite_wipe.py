"""A program that clears deleted rows out of a SQLite file and its log, while others use it.

`secure_delete` zeroes a row when it is deleted, but not the copies that it left in the unused
middle of a page whenever its tree was rebalanced. VACUUM removes those, but holds the write lock
while it rewrites everything. This zeroes the unused middles, a slice of the file at a time, and
changes no byte that SQLite reads. See "B-tree Pages" in https://sqlite.org/fileformat2.html.

No checkpoint here can meet a write that starts the log afresh. Before SQLite 3.51.3, that could
lose the write: see "The WAL-Reset Bug" in https://sqlite.org/wal.html.

It is a process of its own, since closing a file drops all of a process's locks on it, SQLite's
included. It imports nothing from nextstop, so that it starts quickly.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

BUSY = 3  # the exit status if another program's read or write outlasted the patience
SLICE_BYTES = 4 * 2**20
LONGEST_HOLD_S = 0.1  # of the write lock, in waiting for reads to end
PAUSE_S = 0.05  # for other writers to take their turn
HEADER_BYTES = {2: 12, 5: 12, 10: 8, 13: 8}  # by a b-tree page's first byte
# Other pages start with a page's number. Below this, its first byte is none of those above.
MAX_PAGES = 2**25


def zero_unused(pages: bytearray, page_size: int) -> list[int]:
    """Returns where each page that was changed starts."""
    changed = []
    for start in range(0, len(pages), page_size):
        if header := HEADER_BYTES.get(pages[start]):
            cells, content = struct.unpack_from(">HH", pages, start + 3)
            first, end = start + header + 2 * cells, start + (content or 65536)
            if first < end <= start + page_size and pages.count(0, first, end) < end - first:
                pages[first:end] = bytes(end - first)
                changed.append(start)
    return changed


class Wiper:
    def __init__(self, path: Path, file: BinaryIO, patience_s: float) -> None:
        self._file, self._patience_s = file, patience_s
        self._writer, self._checkpointer = (
            sqlite3.connect(path, timeout, isolation_level=None) for timeout in (1, LONGEST_HOLD_S)
        )
        self._writer.execute("PRAGMA wal_autocheckpoint = 0")  # it runs after the lock is let go

    def run(self) -> None:
        page_size, pages = self._pragma("page_size"), self._pragma("page_count")
        if self._pragma("auto_vacuum") or pages >= MAX_PAGES // 2:  # with room to grow meanwhile
            self._writer.execute("VACUUM")
        else:
            start = page_size  # the first page holds only the schema
            while start < self._pragma("page_count") * page_size:
                self._keep_trying(partial(self._wipe_slice, start, page_size))
                start += SLICE_BYTES
                time.sleep(PAUSE_S)
        self._keep_trying(self._empty_log)

    def close(self) -> None:
        self._writer.close()
        self._checkpointer.close()

    def _wipe_slice(self, start: int, page_size: int) -> bool:
        self._writer.execute("BEGIN IMMEDIATE")
        with self._writer:
            # With the lock held and the whole log copied, nothing else can write to the file.
            if not self._copy_log():
                return False
            self._file.seek(start)
            pages = bytearray(self._file.read(SLICE_BYTES))
            for at in zero_unused(pages, page_size):
                self._file.seek(start + at)
                self._file.write(pages[at : at + page_size])
            # Any commit makes other connections drop their cached pages, or they would write
            # the old bytes back.
            self._writer.execute(f"PRAGMA user_version = {self._pragma('user_version')}")
        os.fsync(self._file.fileno())
        return True

    def _empty_log(self) -> bool:
        self._writer.execute("BEGIN IMMEDIATE")
        with self._writer:
            if not self._copy_log():
                return False
        # TRUNCATE takes the write lock itself, but if that is busy it copies without it. An open
        # read makes this safe: one that uses the log keeps it from being started afresh, and one
        # that does not keeps anything from being copied.
        self._writer.execute("BEGIN")
        with self._writer:
            self._pragma("user_version")
            return self._checkpoint("TRUNCATE")

    def _copy_log(self) -> bool:
        """All of it, with the write lock held. False if older reads do not end in time."""
        deadline = time.monotonic() + LONGEST_HOLD_S
        while not self._checkpoint("PASSIVE"):
            if time.monotonic() > deadline:
                return False
            time.sleep(0.005)
        return True

    def _checkpoint(self, mode: str) -> bool:
        busy, logged, copied = self._checkpointer.execute(
            f"PRAGMA wal_checkpoint({mode})"
        ).fetchall()[0]
        return bool(not busy and logged == copied)

    def _keep_trying(self, step: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self._patience_s
        while True:
            try:
                if step():
                    return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY:
                    raise
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(3 * LONGEST_HOLD_S)

    def _pragma(self, name: str) -> int:
        return int(self._writer.execute(f"PRAGMA {name}").fetchall()[0][0])


def main(path: Path, patience_s: float) -> int | str:
    try:
        with path.open("r+b", buffering=0) as file:
            wiper = Wiper(path, file, patience_s)
            try:
                wiper.run()
            finally:
                wiper.close()  # before the file, whose closing drops the connections' locks
    except TimeoutError:
        return BUSY
    except (OSError, sqlite3.Error) as error:
        return str(error)
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), float(sys.argv[2])))
