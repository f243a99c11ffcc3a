"""One background task, in its own process. `subprocesses` starts it, with its order on stdin."""

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nextstop
from nextstop.core.errors import InputError, NoPyTorchError, NoRoomError, StoreError
from nextstop.core.records.ingest import Box, ImportReport
from nextstop.core.text import log_to_stderr
from nextstop.engine.accounts.in_flight import while_job_exists
from nextstop.engine.engine import Engine, context_of
from nextstop.engine.ingest import place_fetches
from nextstop.formats.options import choice_asked, without_options
from nextstop.server.http.errors import log_fault
from nextstop.server.tasks.subprocesses import DISK_FULL, NOT_BETTER

REPORT_EVERY_S = 0.5
COUNTS = [name for name, kind in ImportReport.__annotations__.items() if kind is int]


class Erased(Exception):
    """The job's user was erased while it ran."""


def import_file(engine: Engine, job_id: str, path: str, options: dict[str, Any]) -> int:
    work = partial(engine.import_file, path, import_id=job_id, **options)
    return _run_job(engine, job_id, work)


def fetch_places(engine: Engine, job_id: str, path: str, options: dict[str, Any]) -> int:
    context_of(engine).jobs.make_folder(job_id)
    asked = options["url"], Box(**options["box"]), options["user"]
    return _run_job(
        engine, job_id, partial(place_fetches.fetch, context_of(engine), *asked, Path(path), job_id)
    )


def _run_job(engine: Engine, job_id: str, work: Callable[..., ImportReport]) -> int:
    reported = 0.0

    def update(**changes: Any) -> None:
        if not context_of(engine).jobs.update(job_id, **changes):
            raise Erased

    def progress(step: str, done: float, total: float | None) -> None:
        nonlocal reported
        if time.monotonic() - reported > REPORT_EVERY_S:
            update(state="running", step=step, progress=min(done / total, 1) if total else None)
            reported = time.monotonic()

    if not context_of(engine).jobs.update(job_id, state="running"):
        return 0
    try:
        try:
            with while_job_exists(job_id, Erased):
                report = work(progress=progress)
        except InputError as error:
            said = str(error).replace(f"{context_of(engine).jobs.folder(job_id)}{os.sep}", "")
            update(state="failed", error=without_options(said), needs=choice_asked(said))
        except StoreError:
            update()  # leaves it unfinished, which the server reports as interrupted
            raise
        else:
            notes = [*report.notes, *(f"Skipped {s.rows:,}: {s.reason}." for s in report.reasons)]
            counts = {name: getattr(report, name) for name in COUNTS}
            needs = choice_asked(" ".join(report.unread_files.values()))
            notes = list(map(without_options, notes))
            update(state="done", step="", progress=1, notes=notes, needs=needs, **counts)
    except Erased:
        pass  # what it had stored went with them
    return 0


def retrain(engine: Engine) -> int:
    try:
        return 0 if engine.retrain() else NOT_BETTER
    except NoPyTorchError:  # which the scheduler has logged
        return NOT_BETTER


def _end_with_the_server() -> None:
    """Another server then takes over the task, and two must not run at once.

    The pipe is first moved off standard input. OpenBLAS inspects that as it loads, and on Windows
    would wait behind the read for good: https://github.com/numpy/numpy/issues/24290.
    """
    pipe = os.dup(sys.stdin.fileno())
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), sys.stdin.fileno())

    def wait() -> None:
        os.read(pipe, 1)
        os._exit(1)

    threading.Thread(target=wait, daemon=True).start()


def main() -> int:
    log_to_stderr()
    order = json.loads(sys.stdin.readline())
    if order["task"] in ("retrain", "snapshot"):
        _end_with_the_server()
    # Only training gives way. The others hold locks, so they must not dawdle.
    if order["task"] == "retrain" and hasattr(os, "nice"):
        os.nice(10)
    try:
        with nextstop.open(order["home"], database_url=order["database_url"]) as engine:
            if order["task"] == "retrain":
                return retrain(engine)
            if order["task"] == "snapshot":
                context_of(engine).snapshot_file.renew("serving")
                return 0
            if order["arguments"]["options"]["user"] is not None:
                context_of(engine).database.gives_way = True
            task = fetch_places if order["task"] == "fetch" else import_file
            return task(engine, **order["arguments"])
    except Exception as error:
        log_fault(f"The background {order['task']}", error)
        return DISK_FULL if isinstance(error, NoRoomError) else 1


if __name__ == "__main__":
    sys.exit(main())
