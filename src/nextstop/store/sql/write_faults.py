"""Whether writes are failing, and why. It is kept in memory, since it could not be written."""

import time
from collections import Counter

from nextstop.core.errors import LockedError, NoRoomError, StoreError
from nextstop.core.records.monitoring import WriteFault

FULL_FOR_S = 20.0  # on a full disk, a small write can succeed between those that fail


class WriteFaults:
    def __init__(self) -> None:
        self.current: WriteFault | None = None
        self.counts = Counter[WriteFault]()
        self._failed = 0.0

    def note_failure(self, error: StoreError) -> None:
        causes: dict[type, WriteFault] = {NoRoomError: "disk_full", LockedError: "locked"}
        self.current, self._failed = causes.get(type(error), "other"), time.monotonic()
        self.counts[self.current] += 1

    def note_success(self) -> None:
        if self.current != "disk_full" or time.monotonic() - self._failed >= FULL_FOR_S:
            self.current = None
