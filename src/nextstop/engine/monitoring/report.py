"""Keeping the operator's figures, and putting them together for the operator's page."""

import math
import shutil
import time
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any, Literal

from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.records.monitoring import (
    Backlog,
    Figures,
    Held,
    ImportRun,
    ImportState,
    ModelInUse,
    MonitorReport,
    Span,
    TaskRound,
    TrainingRun,
    WriteFault,
)
from nextstop.engine.accounts.access import Access
from nextstop.engine.context import EngineContext
from nextstop.engine.ingest import upload_jobs
from nextstop.engine.monitoring import problems
from nextstop.engine.monitoring.figures import figures_of
from nextstop.engine.monitoring.journal import Journal, Rounds
from nextstop.engine.monitoring.live_scoring import LiveScoring, Rankers
from nextstop.store import counts, monitoring
from nextstop.store.ingest import imports, jobs
from nextstop.store.sql.database import Connection

STEPS = {"day": (24, 1), "week": (28, 6), "month": (30, 24), "quarter": (90, 24)}  # and their hours
LISTED = 10  # training runs, and imports
FULL_DISK_BYTES = 2**16
_ENDINGS: dict[str | None, ImportState] = {
    upload_jobs.CANCELLED: "cancelled",
    upload_jobs.CUT_OFF: "cut_off",
    upload_jobs.INTERRUPTED: "interrupted",
    upload_jobs.NO_ROOM: "no_room",
}


class Monitoring:
    def __init__(self, context: EngineContext, access: Access) -> None:
        self._context, self._database, self._access = context, context.database, access
        self.journal = Journal(context.database)

    def live_scoring(self) -> LiveScoring:
        return LiveScoring(self._context)

    def write_fault(self) -> WriteFault | None:
        """Why writes are failing just now, if they are. It asks nothing of the database."""
        if self._database.is_sqlite and self._free_bytes() < FULL_DISK_BYTES:
            return "disk_full"
        return self._database.faults.current

    def _free_bytes(self) -> float:
        try:
            usage = shutil.disk_usage(self._context.home)
        except OSError:
            return math.inf
        return usage.free if usage.total else math.inf  # some network disks give no sizes

    def note_failed_training(self, asked_for: str) -> None:
        with self._database.exclusive() as connection:
            run = {"outcome": "failed", "asked_for": asked_for}
            monitoring.add_run(connection, int(time.time()), run)

    def model(self) -> ModelInUse:
        in_use = self._context.model_in_use()
        trained = (text := in_use.report.get("trained_at")) and datetime.fromisoformat(text)
        return ModelInUse(in_use.name, trained, self._context.model_store.problem)

    def report(self, span: Span = "day") -> MonitorReport:
        now_s, (count, hours), model = int(time.time()), STEPS[span], self.model()
        now = now_s // HOUR_S
        first = (now // hours - count + 1) * hours
        with self._database.read() as connection:
            rows, rounds = (
                self.journal.counts_since(connection, first),
                self.journal.rounds(connection),
            )
            held = Held(**counts.counts(connection), **counts.catalogue(connection))
            runs = [
                TrainingRun(_moment(ended_s), **run)
                for ended_s, run in monitoring.latest_runs(connection, LISTED)
            ]
            imported, backlog = _imports(connection), Backlog(**counts.backlog(connection))
        in_use, fault = Rankers.of(self._context.model_in_use()), self.write_fault()
        day, tasks = _steps(rows, now - 23, 1, 24, in_use)[0], self._tasks(rounds, now_s)
        found = [
            *problems.of_writes(fault, self._free_bytes(), day),
            *problems.of_pushes(_failing_channels(rounds, now_s)),
            *problems.of_model(model, runs, held),
            # While nothing can be written, tasks fail or seem silent for that one cause.
            *problems.of_tasks([] if fault else tasks, _moment(now_s), bool(self.journal.expected)),
            *problems.of_imports(imported),
            *problems.of_figures(day),
            *problems.of_keys(self._access.keys()),
        ]
        return MonitorReport(
            time=_moment(now_s),
            problems=found,
            model=model,
            total=_steps(rows, first, 1, count * hours, in_use)[0],
            step_hours=hours,
            steps=_steps(rows, first, count, hours, in_use),
            held=held,
            training_runs=runs,
            imports=imported[:LISTED],
            tasks=tasks,
            backlog=backlog,
        )

    def _tasks(self, rounds: Rounds, now_s: int) -> list[TaskRound]:
        """Those that ran in the last day, and those that should have."""
        found = {
            task: TaskRound(task, _moment(ended_s), error)
            for task, (ended_s, error) in rounds.items()
            if now_s - ended_s <= DAY_S and not task.startswith(problems.PUSHES_BY)
        }
        for task, (since_s, every_s) in self.journal.expected.items():
            ended_s, error = rounds.get(task, (int(since_s), None))
            if now_s - max(ended_s, since_s) > every_s:
                found[task] = TaskRound(task, _moment(ended_s), error, is_overdue=True)
        return [found[task] for task in sorted(found)]


def _failing_channels(rounds: Rounds, now_s: int) -> dict[str, str]:
    return {
        task.removeprefix(problems.PUSHES_BY): error
        for task, (ended_s, error) in sorted(rounds.items())
        if error and task.startswith(problems.PUSHES_BY) and now_s - ended_s <= DAY_S
    }


def _steps(
    rows: Sequence[Any], first: int, count: int, hours: int, in_use: Rankers
) -> list[Figures]:
    sums = [Counter[str]() for _ in range(count)]
    for hour, name, value in rows:
        if hour >= first:  # and one from a server whose clock is ahead counts in the last step
            sums[min((hour - first) // hours, count - 1)][name] += value
    return [figures_of(first + i * hours, each, in_use) for i, each in enumerate(sums)]


def _imports(connection: Connection) -> list[ImportRun]:
    """Those under way, and then the latest. A file from the command line has no job."""
    stored = jobs.listed(connection)
    with_jobs = {x.id for x in stored}
    standing = imports.standing_ids(connection, list(with_jobs))
    found = [
        ImportRun(
            _moment(x.made_s),
            "operator" if x.is_shared else "user",
            "undone" if x.is_stopped else "done",
            None,
            x.added,
            x.duplicate,
        )
        for x in imports.latest(connection, LISTED)
        if x.id not in with_jobs
    ]
    for one in stored:
        job = upload_jobs.job_of(one)
        state = _ENDINGS.get(job.error, "refused") if job.state == "failed" else job.state
        if state == "done" and (job.added or job.duplicate) and job.id not in standing:
            state = "undone"
        progress = job.progress if state == "running" else None
        by: Literal["user", "operator"] = "operator" if job.user is None else "user"
        found.append(
            ImportRun(_moment(one.updated_s), by, state, progress, job.added, job.duplicate)
        )
    return sorted(found, key=lambda x: (x.state in ("waiting", "running"), x.time), reverse=True)


def _moment(time_s: int) -> datetime:
    return datetime.fromtimestamp(time_s, UTC)
