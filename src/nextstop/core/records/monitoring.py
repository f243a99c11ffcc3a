"""The records of work done and data held that an operator is shown."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

ImportState = Literal[
    "waiting",
    "running",
    "done",
    "undone",
    "cancelled",
    "cut_off",
    "refused",
    "interrupted",
    "no_room",
]
WriteFault = Literal["disk_full", "locked", "other"]


@dataclass(frozen=True)
class ModelInUse:
    name: str
    trained: datetime | None
    problem: str | None


@dataclass(frozen=True)
class Held:
    """`named` and those after it count among the `public` places."""

    users: int
    visits: int
    fixes: int
    places: int
    public: int
    named: int
    with_category: int
    with_hours: int
    closed: int


@dataclass(frozen=True)
class TrainingRun:
    ended: datetime
    outcome: Literal["replaced", "not_better", "failed"]
    asked_for: str
    model: str | None = None  # the one chosen
    visits: int | None = None
    seconds: float | None = None
    validation_mrr: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ImportRun:
    """With no id, user, file name or message, any of which could tell of a person."""

    time: datetime
    by: Literal["user", "operator"]
    state: ImportState
    progress: float | None
    added: int
    duplicate: int


@dataclass(frozen=True)
class TaskRound:
    """The latest round of a background task. `error` names the class of what it raised.

    A task that `is_overdue` and has never ended a round has the time at which its server started.
    """

    task: str
    ended: datetime
    error: str | None
    is_overdue: bool = False


@dataclass(frozen=True)
class Backlog:
    users_to_mine: int
    erasures: int


@dataclass(frozen=True)
class Problem:
    code: str
    message: str
    advice: str


@dataclass(frozen=True)
class Share:
    """With its 95% Wilson interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class HitRate:
    """The share of scored visits whose place was among the first `within` suggested.

    `in_use_earlier` asks straight after the user's previous visit, as `evaluate` does.
    """

    within: int
    in_use: Share
    counting: Share
    in_use_earlier: Share


@dataclass(frozen=True)
class GuideHitRate:
    """The share of first visits whose place was among the first `within` that `discover` gave.

    `most_visitors` lists the places with the most visitors around the user.
    """

    within: int
    in_use: Share
    most_visitors: Share


@dataclass(frozen=True)
class Figures:
    """Hit rates are those of the model and the guide in use now, and `replaced_` all others'."""

    start: datetime
    hit_rates: list[HitRate]  # empty if no visit was scored
    scored: int
    unscored: dict[str, int]  # sampled visits, by the reason
    replaced_hit_rates: list[HitRate]
    replaced_scored: int
    guide_hit_rates: list[GuideHitRate]
    guide_scored: int
    visits: int
    events: int  # new ones that came in batches
    skipped_events: int  # mostly at unknown places
    fixes: int
    answers: int
    empty_answers: int
    new_user_fallbacks: int
    failure_fallbacks: int
    unreadable_reports: int
    sent_pushes: int
    refused_pushes: int
    deferred_pushes: int
    gone_pushes: int
    server_errors: int
    background_faults: int
    failed_writes: dict[str, int]  # by the cause: `disk_full`, `locked` or `other`


Span = Literal["day", "week", "month", "quarter"]


@dataclass(frozen=True)
class MonitorReport:
    """`total` covers the span, and `steps` cuts it into parts of `step_hours`, oldest first."""

    time: datetime
    problems: list[Problem]
    model: ModelInUse
    total: Figures
    step_hours: int
    steps: list[Figures]
    held: Held
    training_runs: list[TrainingRun]
    imports: list[ImportRun]
    tasks: list[TaskRound]
    backlog: Backlog
