"""Which of the figures need a person, and what that person can do."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta

from nextstop.core.records.accounts import Token
from nextstop.core.records.monitoring import (
    Figures,
    Held,
    ImportRun,
    ModelInUse,
    Problem,
    TaskRound,
    TrainingRun,
    WriteFault,
)

KEY_WARNING = timedelta(days=7)
READ_THE_LOG = "The server's log gives the cause."
TRAIN = "Run `nextstop train` to replace it."
LOW_DISK_BYTES = 200 * 2**20
NO_SERVER_AFTER = timedelta(minutes=3)
PUSHES_BY = "push/"  # and a channel: its latest outcome is kept as a task's round
RESUMES = "Nothing that was stored is lost, and the server resumes by itself."
WRITES_FAILING: dict[WriteFault, Problem] = {
    "disk_full": Problem(
        "disk_full", "Writes are failing, because the disk is full.", f"Free some space. {RESUMES}"
    ),
    "locked": Problem(
        "database_locked",
        "Writes are failing, because the database is locked.",
        f"End the program that holds its write lock, such as an open SQL shell. {RESUMES}",
    ),
    "other": Problem(
        "writes_failing", "Writes are failing, because the database refuses them.", READ_THE_LOG
    ),
}
_WRITES_FAILED = {
    "disk_full": "the disk was full",
    "locked": "the database was locked",
    "other": "the database refused them or was out of reach",
}
_CHANNELS = {"web_push": "Web Push", "ntfy": "ntfy", "webhook": "the webhook"}
_PUSH_FAILURES = {
    "deferred": "the push service cannot be reached, or is too busy",
    "gone": "the push service does not know the address",
    "blocked": "the address is not on the public internet",
    "failed": "the push service refuses them, or does not reply",
}


def of_writes(fault: WriteFault | None, free_bytes: float, day: Figures) -> Iterator[Problem]:
    if fault:
        yield WRITES_FAILING[fault]
    if fault != "disk_full" and free_bytes < LOW_DISK_BYTES:
        message = f"The data folder's disk is nearly full: {free_bytes / 2**20:,.0f} MiB are free."
        yield Problem("disk_low", message, "Free some space before writes begin to fail.")
    for cause, count in day.failed_writes.items():
        # A long erasure holds the lock too, which matters only if a request failed for it.
        if cause != fault and (cause != "locked" or day.server_errors):
            message = (
                f"Writes that failed because {_WRITES_FAILED[cause]}, in the last day: {count:,}."
            )
            yield Problem("writes_failed", message, "The log says when.")


def of_pushes(failing: Mapping[str, str]) -> Iterator[Problem]:
    """By channel, the outcome of its latest push."""
    for channel, outcome in failing.items():
        message = f"Pushes by {_CHANNELS[channel]} are failing: {_PUSH_FAILURES[outcome]}."
        advice = "The log names the service and its reply. This clears when a push gets through."
        yield Problem("pushes_failing", message, advice)


def of_tasks(tasks: Sequence[TaskRound], now: datetime, is_server: bool) -> Iterator[Problem]:
    latest = max((task.ended for task in tasks), default=now)
    if not is_server and now - latest > NO_SERVER_AFTER:
        message = f"No server has reported since {_shown(latest)}, so no background job is running."
        yield Problem(
            "no_server", message, "Run `nextstop serve`, unless it was stopped on purpose."
        )
    for task in tasks:
        if task.is_overdue:
            message = f"The job {task.task!r} has not reported since {_shown(task.ended)}."
            advice = "Unless it has very much to do, it is stuck. Restart the server that runs it."
            yield Problem("task_stalled", message, advice)
        elif task.error:
            message = f"The latest round of the job {task.task!r} failed with {task.error}."
            yield Problem("task_failed", message, READ_THE_LOG)


def of_figures(day: Figures) -> Iterator[Problem]:
    counted = {
        "model_failed": (day.failure_fallbacks, "Answers in which the model failed", TRAIN),
        "server_errors": (day.server_errors, "Requests that got a 5xx reply", READ_THE_LOG),
        "unreadable_reports": (
            day.unreadable_reports,
            "Tracker reports that could not be read in full",
            "`nextstop tokens list --json` gives each device's `last_problem`.",
        ),
        "refused_pushes": (day.refused_pushes, "Pushes that were refused", READ_THE_LOG),
    }
    for code, (count, what, advice) in counted.items():
        if count:
            yield Problem(code, f"{what}, in the last day: {count:,}.", advice)
    if any(rate.in_use.high < rate.counting.low for rate in day.hit_rates):
        message = (
            "In the last day, the model was right clearly less often than `counting`, the baseline."
        )
        yield Problem("below_counting", message, TRAIN)


def of_model(model: ModelInUse, runs: Sequence[TrainingRun], held: Held) -> Iterator[Problem]:
    if model.problem:
        yield Problem("model_unusable", "The stored model is not the one in use.", model.problem)
    if runs and runs[0].outcome == "failed":
        advice = "The model in use is unchanged. Run `nextstop train` to see the cause."
        yield Problem("training_failed", "The latest training failed.", advice)
    if held.visits and not held.public:
        message = "There are no public places, so users are shown only places of their own."
        yield Problem(
            "no_catalogue", message, "Import a catalogue, or use `nextstop fetch-places`."
        )


def of_imports(imports: Sequence[ImportRun]) -> Iterator[Problem]:
    states = {x.state for x in imports if datetime.now(UTC) - x.time < timedelta(days=1)}
    if "no_room" in states:
        message = "In the last day, an import stopped because the disk was full."
        yield Problem("disk_full", message, "Free some space. The import is safe to run again.")
    if "interrupted" in states:
        message = "In the last day, an import was interrupted."
        yield Problem("import_interrupted", message, f"{READ_THE_LOG} It is safe to run again.")


def of_keys(keys: Sequence[Token]) -> Iterator[Problem]:
    for key in keys:
        if key.expires and key.expires - datetime.now(UTC) < KEY_WARNING:
            message = f"The {key.kind} key {key.id} expires on {_shown(key.expires)}."
            advice = (
                "If it is still needed, make another with `nextstop tokens add`, and revoke it."
            )
            yield Problem("key_expiring", message, advice)


def _shown(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d at %H:%M} UTC"
