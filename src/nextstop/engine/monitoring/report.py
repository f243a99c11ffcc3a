"""Keeping the operator's figures, and putting them together for the operator's page."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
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
)
from nextstop.engine.accounts.access import Access
from nextstop.engine.context import EngineContext
from nextstop.engine.ingest import upload_jobs
from nextstop.engine.monitoring import problems
from nextstop.engine.monitoring.figures import figures_of
from nextstop.engine.monitoring.live_scoring import LiveScoring
from nextstop.store import counts, monitoring
from nextstop.store.ingest import imports, jobs
from nextstop.store.sql.database import Connection

STEPS = {"day": (24, 1), "week": (28, 6), "month": (30, 24), "quarter": (90, 24)}  # and their hours
LISTED = 10  # training runs, and imports
_ENDINGS: dict[str | None, ImportState] = {
    upload_jobs.CANCELLED: "cancelled",
    upload_jobs.INTERRUPTED: "interrupted",
    upload_jobs.NO_ROOM: "no_room",
}


class Monitoring:
    def __init__(self, context: EngineContext, access: Access) -> None:
        self._context, self._database, self._access = context, context.database, access

    def live_scoring(self) -> LiveScoring:
        return LiveScoring(self._context)

    def add(self, new: Mapping[str, int], rounds: Mapping[str, tuple[int, str | None]]) -> None:
        """Add to this hour's counts, and note when each task's round ended, with its error."""
        with self._database.exclusive() as connection:
            monitoring.add_counts(connection, int(time.time()) // HOUR_S, new)
            monitoring.put_rounds(connection, rounds)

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
            rows = monitoring.counts_since(connection, first)
            held = Held(**counts.counts(connection), **counts.catalogue(connection))
            runs = [
                TrainingRun(_moment(ended_s), **run)
                for ended_s, run in monitoring.latest_runs(connection, LISTED)
            ]
            tasks = [
                TaskRound(task, _moment(ended_s), error)
                for task, ended_s, error in monitoring.rounds_since(connection, now_s - DAY_S)
            ]
            imported, backlog = _imports(connection), Backlog(**counts.backlog(connection))
        found = [
            *problems.of_model(model, runs, held),
            *problems.of_work(tasks, imported),
            *problems.of_figures(_steps(rows, now - 23, 1, 24)[0]),
            *problems.of_keys(self._access.keys()),
        ]
        return MonitorReport(
            time=_moment(now_s),
            problems=found,
            model=model,
            total=_steps(rows, first, 1, count * hours)[0],
            step_hours=hours,
            steps=_steps(rows, first, count, hours),
            held=held,
            training_runs=runs,
            imports=imported[:LISTED],
            tasks=tasks,
            backlog=backlog,
        )


def _steps(rows: Sequence[Any], first: int, count: int, hours: int) -> list[Figures]:
    sums = [Counter[str]() for _ in range(count)]
    for hour, name, value in rows:
        if hour >= first:  # and one from a server whose clock is ahead counts in the last step
            sums[min((hour - first) // hours, count - 1)][name] += value
    return [figures_of(first + i * hours, each) for i, each in enumerate(sums)]


def _imports(connection: Connection) -> list[ImportRun]:
    """Those under way, and then the latest. A file from the command line has no job."""
    stored = jobs.listed(connection)
    with_jobs = {x.id for x in stored}
    found = [
        ImportRun(
            _moment(x.made_s),
            "operator" if x.is_shared else "user",
            "done",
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
        progress = job.progress if state == "running" else None
        by: Literal["user", "operator"] = "operator" if job.user is None else "user"
        found.append(
            ImportRun(_moment(one.updated_s), by, state, progress, job.added, job.duplicate)
        )
    return sorted(found, key=lambda x: (x.state in ("waiting", "running"), x.time), reverse=True)


def _moment(time_s: int) -> datetime:
    return datetime.fromtimestamp(time_s, UTC)
