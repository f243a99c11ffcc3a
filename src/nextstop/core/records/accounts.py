"""Records of tokens and notifications."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Kind = Literal["operator", "monitor", "user", "device", "session", "link"]


@dataclass(frozen=True)
class ReportProblem:
    """A tracker's report that was refused or not stored whole, or why a browser lost its pushes."""

    time: datetime
    message: str


@dataclass(frozen=True)
class Token:
    """All but the secret, which is shown once and never stored."""

    id: str
    user: str | None
    kind: Kind
    label: str  # for a device token, the device's name
    created: datetime
    expires: datetime | None
    last_report: datetime | None
    last_problem: ReportProblem | None
    made_by: str | None  # the id of the token that asked for it, or for its sign-in link
    maker_label: str | None
    maker_ended: bool


@dataclass(frozen=True)
class Subscribed:
    """A subscription as its user is shown it: without its endpoint and keys, which are secret."""

    id: str  # the first 16 hex digits of the endpoint's SHA-256, so a browser can find its own
    service: str
    token_id: str | None
    problem: str | None
