"""Adds what this process has counted to the store, where it outlasts the process."""

import threading
import time
from collections import Counter

from nextstop.engine.engine import Engine, context_of
from nextstop.server.metrics import Metrics

IDLE_EVERY_S = 60  # with nothing counted, tasks' rounds are stored only this often


class MetricsHistory:
    def __init__(self, engine: Engine, metrics: Metrics) -> None:
        self._context, self._metrics = context_of(engine), metrics
        self._told = Counter[str]()
        self._rounds: dict[str, tuple[int, str | None]] = {}
        self._stored_errors: dict[str, str | None] = {}
        self._next_idle = 0.0
        self._lock = threading.Lock()

    def note_round(self, task: str, error: Exception | None = None) -> None:
        """Only the error's class is kept, since its message could quote a position."""
        self._rounds[task] = int(time.time()), None if error is None else type(error).__name__

    def store(self) -> None:
        """Each call also tries the write lock, so that even an idle server learns of a fault."""
        database = self._context.database
        with self._lock:
            counts, rounds = self._metrics.own_counts(), self._rounds | self._metrics.latest_pushes
            counts.update(
                {f"failed_writes/{x}": n for x, n in database.faults.counts.copy().items()}
            )
            errors = {task: error for task, (_, error) in rounds.items()}
            is_news = counts != self._told or errors != self._stored_errors
            if is_news or database.faults.current or time.monotonic() >= self._next_idle:
                new, self._told, self._next_idle = counts - self._told, counts, 0
                self._context.monitoring.journal.add(new, rounds)
                self._stored_errors, self._next_idle = errors, time.monotonic() + IDLE_EVERY_S
            else:
                with database.exclusive():
                    pass
