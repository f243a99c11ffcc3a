"""Work that the server does by itself, each task in a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nextstop.core.errors import StoreError
from nextstop.engine.guide import events
from nextstop.models import pytorch
from nextstop.models.discovery import tuning
from nextstop.models.registry import DEFAULT_MODEL
from nextstop.server.http.errors import log_fault
from nextstop.server.push.pusher import Pusher
from nextstop.server.service import Service
from nextstop.server.tasks.leader_lock import LeaderLock
from nextstop.server.tasks.metrics_history import MetricsHistory
from nextstop.server.tasks.subprocesses import NOT_BETTER

log = logging.getLogger("nextstop")
MINING_ROUNDS_PER_EXPIRY = 20
MIN_NEW_VISITS = 100
MIN_NEW_SHARE = 0.1
SNAPSHOT_PAUSE = 5  # times as long as the last one took
# How long a round may take before the operator is told, where two minutes can be too few.
PATIENCE_S = {
    "mining": 600,
    "preparing": 600,
    "erasure": 1800,
    "expiry": 1800,
    "snapshot": 1800,
    "retraining": 6 * 3600,
}
BUSY = 0.8  # of one core


class Scheduler:
    def __init__(self, service: Service, pusher: Pusher) -> None:
        self._service, self._engine, self._pusher = service, service.engine, pusher
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._last_attempt_visits = 0
        self._told_of_pytorch = False
        self._next_snapshot = 0.0
        self._history = MetricsHistory(self._engine, service.metrics)
        self._scoring = self._service.context.monitoring.live_scoring()

    def start(self) -> None:
        settings = self._service.settings
        # Routines need no task of their own: they are found afresh when their data has changed.
        self.every(settings.mine_every_s, "mining", self._engine.mine, alone=True)
        # Preparing also lets the automatic backups expire.
        self.every(settings.mine_every_s, "preparing", self._engine.prepare)
        self.every(settings.mine_every_s, "snapshot", self._renew_snapshot, alone=True)
        self.every(min(settings.mine_every_s, 15), "push", self._pusher.round, alone=True)
        self.every(15, "jobs", self._service.subprocesses.renew)
        self.every(min(settings.mine_every_s, 5), "erasure", self._service.context.erasures.resume)
        self.every(min(settings.mine_every_s, 5), "scoring", self._score, alone=True)
        self.every(min(settings.mine_every_s, 5), "metrics", self._history.store)
        expire_events = partial(events.expire, self._service.context)
        self.every(settings.mine_every_s, "events", expire_events, alone=True)
        if days := settings.keep_fixes_days:
            expire = partial(self._engine.expire_fixes, days)
            self.every(
                MINING_ROUNDS_PER_EXPIRY * settings.mine_every_s, "expiry", expire, alone=True
            )
        if settings.retrain:
            self.every(settings.retrain_every_s, "retraining", self._retrain, alone=True)

    def every(
        self, seconds: float, name: str, task: Callable[[], object], alone: bool = False
    ) -> None:
        """With `alone`, only one of the servers that share the data folder runs the task."""
        metrics = self._service.metrics
        self._service.context.monitoring.journal.expect(
            name, 2 * seconds + PATIENCE_S.get(name, 120)
        )
        leader = LeaderLock(self._engine.home, name, metrics) if alone else None

        def repeat() -> None:
            while not self._stopping.wait(seconds):
                try:
                    if leader is None or leader.is_held():
                        task()
                        self._history.note_round(name)
                except Exception as error:  # the next round may well succeed
                    metrics.faults.labels(name).inc()
                    self._history.note_round(name, error)
                    log_fault(f"Background {name}", error)
            if leader is not None:
                leader.release()

        self._threads.append(threading.Thread(target=repeat, name=name, daemon=True))
        self._threads[-1].start()

    def stop(self) -> None:
        self._stopping.set()
        self._service.context.monitoring.journal.expected = {}
        self._service.subprocesses.stop()
        for thread in self._threads:
            thread.join(30)
        # In a thread, so that a database that hangs cannot keep the server from stopping.
        last = threading.Thread(target=self._store_last_counts, daemon=True)
        last.start()
        last.join(5)

    def _store_last_counts(self) -> None:
        with suppress(StoreError):
            self._history.store()

    def _score(self) -> None:
        self._service.metrics.add_scores(self._scoring.round(self._rest))

    def _rest(self, seconds: float) -> bool:
        """True ends the round of scoring, which a busy server has better use for."""
        used_s = time.process_time()
        return self._stopping.wait(seconds) or time.process_time() - used_s > BUSY * seconds

    def _renew_snapshot(self) -> None:
        snapshot, started = self._service.context.snapshot_file, time.monotonic()
        if started >= self._next_snapshot and snapshot.is_due("serving"):
            self._service.subprocesses.run("snapshot")
            ended = time.monotonic()
            self._next_snapshot = ended + SNAPSHOT_PAUSE * (ended - started)

    def _retrain(self) -> None:
        status = self._engine.status()
        # A stored model that needs PyTorch has not loaded, and so has no report.
        asked_for = (status["training"] or {}).get("asked_for", DEFAULT_MODEL)
        if asked_for == DEFAULT_MODEL and not pytorch.is_installed():
            if not self._told_of_pytorch:
                log.warning("Retraining tunes only discover. %s", pytorch.missing("The rest"))
            self._told_of_pytorch = True
            if status["users"] < tuning.MIN_PEOPLE:
                return
        learnt = max(self._last_attempt_visits, (status["training"] or {}).get("visits", 0))
        if abs(status["visits"] - learnt) < max(MIN_NEW_VISITS, MIN_NEW_SHARE * learnt):
            return
        code = self._service.subprocesses.run("retrain")
        self._last_attempt_visits = status["visits"]
        outcome = {0: "replaced", NOT_BETTER: "not_better"}.get(code, "failed")
        self._service.metrics.retrains.labels(outcome).inc()
        if outcome == "failed" and not self._stopping.is_set():
            self._service.context.monitoring.note_failed_training(asked_for)
        log.info("Retraining on %s visits: %s", status["visits"], outcome.replace("_", " "))
        self._engine.prepare()
