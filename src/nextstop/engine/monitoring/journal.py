"""What a server reports of itself. It counts from the moment it is told, stored or not."""

import threading
import time
from collections import Counter
from collections.abc import Mapping

from nextstop.core.local_time import HOUR_S
from nextstop.store import monitoring
from nextstop.store.sql.database import Connection, Database

Rounds = Mapping[str, tuple[int, str | None]]  # by task, when a round ended, and its error


class Journal:
    def __init__(self, database: Database) -> None:
        self._database, self._storing = database, threading.Lock()
        # Each is replaced and never changed, so that a reader needs no lock.
        self._unstored = Counter[str]()
        self._rounds: Rounds = {}
        # By the tasks of a server in this process: since when, and how long one may be silent.
        self.expected: Mapping[str, tuple[float, float]] = {}

    def expect(self, task: str, every_s: float) -> None:
        self.expected = {**self.expected, task: (time.time(), every_s)}

    def add(self, counts: Mapping[str, int], rounds: Rounds) -> None:
        """Add to this hour's counts. What cannot be stored now is stored by the next call."""
        with self._storing:
            self._unstored, self._rounds = self._unstored + Counter(counts), dict(rounds)
            with self._database.exclusive() as connection:
                monitoring.add_counts(connection, int(time.time()) // HOUR_S, self._unstored)
                monitoring.put_rounds(connection, rounds)
            self._unstored, self._rounds = Counter(), {}

    def counts_since(self, connection: Connection, hour: int) -> list[tuple[int, str, int]]:
        """Each is an hour, a name and a count."""
        stored, now = monitoring.counts_since(connection, hour), int(time.time()) // HOUR_S
        return [*map(tuple, stored), *((now, *each) for each in self._unstored.items())]

    def rounds(self, connection: Connection) -> Rounds:
        found = {task: (ended_s, error) for task, ended_s, error in monitoring.rounds(connection)}
        for task, latest in self._rounds.items():
            if task not in found or found[task][0] <= latest[0]:
                found[task] = latest
        return found
