"""Adds what this process has counted to the store, where it outlasts the process."""

import threading
import time
from collections import Counter

from nextstop.engine.engine import Engine, context_of
from nextstop.server.metrics import Metrics

IDLE_EVERY_S = 60  # with nothing counted, tasks' rounds are stored only this often


class MetricsHistory:
    def __init__(self, engine: Engine, metrics: Metrics) -> None:
        self._engine, self._metrics = engine, metrics
        self._stored = Counter[str]()
        self._rounds: dict[str, tuple[int, str | None]] = {}
        self._stored_errors: dict[str, str | None] = {}
        self._next_idle = 0.0
        self._lock = threading.Lock()

    def note_round(self, task: str, error: Exception | None = None) -> None:
        """Only the error's class is kept, since its message could quote a position."""
        self._rounds[task] = int(time.time()), None if error is None else type(error).__name__

    def store(self) -> None:
        """What cannot be stored now is stored the next time."""
        with self._lock:
            counts, rounds = self._metrics.own_counts(), self._rounds.copy()
            errors = {task: error for task, (_, error) in rounds.items()}
            is_news = counts != self._stored or errors != self._stored_errors
            if is_news or (rounds and time.monotonic() >= self._next_idle):
                context_of(self._engine).monitoring.add(counts - self._stored, rounds)
                self._stored, self._stored_errors = counts, errors
                self._next_idle = time.monotonic() + IDLE_EVERY_S
