"""Which of the figures need a person, and what that person can do."""

from collections.abc import Iterator, Sequence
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
)

KEY_WARNING = timedelta(days=7)
READ_THE_LOG = "The server's log gives the cause."
TRAIN = "Run `nextstop train` to replace it."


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
        message = "In the last day, the model was right clearly less often than counting."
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


def of_work(tasks: Sequence[TaskRound], imports: Sequence[ImportRun]) -> Iterator[Problem]:
    for task in tasks:
        if task.error:
            message = f"The latest round of the background {task.task} failed with {task.error}."
            yield Problem("task_failed", message, READ_THE_LOG)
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
            message = f"The {key.kind} key {key.id} expires on {key.expires:%Y-%m-%d at %H:%M} UTC."
            advice = (
                "If it is still needed, make another with `nextstop tokens add`, and revoke it."
            )
            yield Problem("key_expiring", message, advice)
