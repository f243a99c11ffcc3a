"""Work that the server does by itself, each task in a thread of its own."""

import logging
import threading
from collections.abc import Callable

from filelock import FileLock, Timeout

from nextstop.server.context import Service
from nextstop.server.errors import log_fault
from nextstop.server.push.pusher import Pusher
from nextstop.server.workers import NOT_BETTER

log = logging.getLogger("nextstop")
MIN_NEW_VISITS = 100
MIN_NEW_SHARE = 0.1


class Background:
    def __init__(self, service: Service, pusher: Pusher) -> None:
        self._service, self._engine, self._pusher = service, service.engine, pusher
        self._stopping = threading.Event()
        self._threads: list[threading.Thread] = []
        self._last_attempt_visits = 0

    def start(self) -> None:
        settings = self._service.settings
        self.every(settings.mine_every_s, "mining", self._refresh)
        self.every(min(settings.mine_every_s, 15), "push", self._pusher.round)
        self.every(15, "jobs", self._service.workers.renew)
        if settings.retrain:
            self.every(settings.retrain_every_s, "retraining", self._retrain)

    def every(self, seconds: float, name: str, task: Callable[[], None]) -> None:
        def repeat() -> None:
            while not self._stopping.wait(seconds):
                try:
                    task()
                except Exception as error:  # the next round may well succeed
                    self._service.metrics.faults.labels(name).inc()
                    log_fault(f"Background {name}", error)

        self._threads.append(threading.Thread(target=repeat, name=name, daemon=True))
        self._threads[-1].start()

    def stop(self) -> None:
        self._stopping.set()
        self._service.workers.stop()
        for thread in self._threads:
            thread.join(30)

    def _refresh(self) -> None:
        """Routines need no step of their own: they are found afresh when their data has changed."""
        self._engine.mine()
        self._engine.prepare()

    def _retrain(self) -> None:
        status = self._engine.status()
        learnt = max(self._last_attempt_visits, (status["training"] or {}).get("visits", 0))
        if abs(status["visits"] - learnt) < max(MIN_NEW_VISITS, MIN_NEW_SHARE * learnt):
            return
        try:
            with FileLock(self._engine.home / "retraining.lock", timeout=0):
                code = self._service.workers.run("retrain")
        except Timeout:  # another server on this folder is at it
            return
        self._last_attempt_visits = status["visits"]
        outcome = {0: "replaced", NOT_BETTER: "not_better"}.get(code, "failed")
        self._service.metrics.retrains.labels(outcome).inc()
        log.info("Retraining on %s visits: %s", status["visits"], outcome.replace("_", " "))
        self._engine.prepare()
