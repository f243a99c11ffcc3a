"""Imports and training run in processes of their own, so that they cannot slow or stop answers."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import Any

from nextstop.core.errors import NotFoundError
from nextstop.engine.engine import Engine, context_of
from nextstop.engine.ingest import imports
from nextstop.engine.ingest.upload_jobs import INTERRUPTED, NO_ROOM
from nextstop.operations.caller import OPERATOR
from nextstop.server import settings
from nextstop.server.http.errors import log_fault
from nextstop.server.tasks.import_slots import ImportSlots

NOT_BETTER = 3  # the exit status of a training whose model was not kept
DISK_FULL = 4
ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"}


class Subprocesses:
    def __init__(self, engine: Engine, shared_folder: Path | None = None) -> None:
        self._engine = engine
        self._slots = ImportSlots(shared_folder) if shared_folder else None
        self._imports = ThreadPoolExecutor(settings.MAX_IMPORT_PROCESSES, "imports")
        # By user, the running one first. None is the operator.
        self._lines: dict[str | None, deque[Callable[[], None]]] = {}
        self._held: set[str] = set()
        self._running: dict[subprocess.Popen, str | None] = {}  # with its job
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, task: str, **arguments: Any) -> int:
        """Run one of `subprocess_main`'s tasks to its end, and return its exit status."""
        # Through standard input: anyone can read a command line, and so a database's password.
        order = {"home": str(self._engine.home), "database_url": self._engine.database_url}
        with self._lock:
            if self._stopped:
                return 1
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", "nextstop.server.tasks.subprocess_main"],
                stdin=subprocess.PIPE,
                env={**os.environ, **ONE_CORE},
                # Ctrl-C is for the server, which then stops its workers. The flag is for Windows.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._running[process] = arguments.get("job_id")
        assert process.stdin is not None
        line = json.dumps({**order, "task": task, "arguments": arguments}) + "\n"
        # The pipe stays open meanwhile: by its end, a worker knows that its server has died.
        with suppress(OSError), process:  # on Windows, a broken pipe is EINVAL
            process.stdin.write(line.encode())
            process.stdin.flush()
            process.wait()
        del self._running[process]
        return process.returncode

    def hold(self, job_id: str) -> None:
        """Answer for a job from now until `release`."""
        self._held.add(job_id)

    def release(self, job_id: str, error_if_unfinished: str) -> None:
        self._held.discard(job_id)
        jobs = context_of(self._engine).jobs
        jobs.delete_upload(job_id)  # first: on a full disk, that makes room to record the failure
        if job_id in {job.id for job in jobs.unfinished()}:
            jobs.update(job_id, state="failed", error=error_if_unfinished)

    def renew(self) -> None:
        """Show that this server's jobs are alive, and clear up after one that died."""
        for job_id in self._held.copy():
            context_of(self._engine).jobs.update(job_id)
        context_of(self._engine).jobs.sweep()

    def start_import(
        self, job_id: str, path: Path, options: dict[str, Any], task: str = "import"
    ) -> None:
        def work() -> None:
            status = None
            try:
                with self._turn(options["user"]) as has_turn:
                    if has_turn and not context_of(self._engine).jobs.is_cancelled(job_id):
                        status = self.run(task, job_id=job_id, path=str(path), options=options)
                if context_of(self._engine).jobs.is_cancelled(job_id):
                    with suppress(NotFoundError):  # it may have stored rows since the undoing
                        caller = (
                            OPERATOR.as_user(options["user"]) if options["confined"] else OPERATOR
                        )
                        imports.undo(context_of(self._engine), caller, job_id)
            finally:
                self.release(job_id, NO_ROOM if status == DISK_FULL else INTERRUPTED)

        with self._lock:
            line = self._lines.setdefault(options["user"], deque())
            line.append(work)
            if len(line) == 1:
                self._imports.submit(self._work_off, options["user"])

    def _turn(self, user: str | None) -> AbstractContextManager[bool]:
        """Among the server's other processes. This one's own lines and threads do the rest."""
        if self._slots is None:
            return nullcontext(True)
        return self._slots.turn(user, lambda: not self._stopped)

    def _work_off(self, user: str | None) -> None:
        """One import of the user's, whose next goes behind those of other users."""
        line = self._lines[user]
        while True:
            try:
                line[0]()
            except Exception as error:
                log_fault("An import", error)
            with self._lock:
                line.popleft()
                if not line:
                    del self._lines[user]
                    return
                if not self._stopped:  # or else the rest are failed here and now
                    self._imports.submit(self._work_off, user)
                    return

    def stop_import(self, job_id: str) -> None:
        for process, its_job in self._running.copy().items():
            if its_job == job_id:
                process.terminate()

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running.copy():
                process.terminate()
        self._imports.shutdown()
