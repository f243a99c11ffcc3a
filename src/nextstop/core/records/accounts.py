"""Records of tokens and notifications."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Kind = Literal["operator", "monitor", "public", "user", "device", "session", "link"]
Occasion = Literal["outing", "saved", "town", "leave", "arrival"]  # why a push is sent
PushAnswer = Literal["save", "not_interested", "fewer_like_this"]


@dataclass(frozen=True)
class ReportProblem:
    """Why a tracker's report was refused or not stored whole, or a browser lost its pushes.

    Attributes:
        time: When, in UTC.
        message: What went wrong.
    """

    time: datetime
    message: str


@dataclass(frozen=True)
class Token:
    """A token, a session or a sign-in link. Its secret is shown once and never stored.

    Attributes:
        id: Its id, which is no secret.
        user: Whose it is. None for an operator, monitor or public key.
        kind: `operator`, `monitor`, `public`, `user`, `device`, `session` or `link`.
        label: What it is for. For a device, its name.
        created: When it was made.
        expires: When it ends, if it does.
        last_report: When a tracker last used it.
        last_problem: The latest fault in its use.
        made_by: The id of the token that asked for it, or for its sign-in link.
        maker_label: That token's label.
        maker_ended: Whether that token has ended.
        origins: For a public key, the origins whose pages may use it.
    """

    id: str
    user: str | None
    kind: Kind
    label: str
    created: datetime
    expires: datetime | None
    last_report: datetime | None
    last_problem: ReportProblem | None
    made_by: str | None
    maker_label: str | None
    maker_ended: bool
    origins: tuple[str, ...] = ()


@dataclass(frozen=True)
class Subscribed:
    """A browser that gets pushes, without its address and keys, which are secret.

    Attributes:
        id: The first 16 hex digits of its address's SHA-256, so that a browser can find its own.
        service: The host of its push service.
        token_id: The token that sent it.
        problem: Why its latest push did not go.
    """

    id: str
    service: str
    token_id: str | None
    problem: str | None


@dataclass(frozen=True)
class Issued:
    """A new token.

    Attributes:
        token: The token.
        secret: What to send as the bearer token. It is shown this once.
        link: From a server, the address that signs a browser in with a `link` token.
    """

    token: Token
    secret: str = field(repr=False)
    link: str | None = field(repr=False)


@dataclass(frozen=True)
class NotificationSettings:
    """Whether and when a user gets pushes.

    Attributes:
        enabled: Whether any are sent.
        quiet_from: When quiet hours begin, in local time.
        quiet_until: When they end.
        daily_cap: The most in a day.
        time_to_leave: Whether they are told when to leave for a likely arrival.
        every_arrival: Whether every likely arrival is announced, at Home and Work too.
        public_key: The server's VAPID key, in base64url.
        subscriptions: How many browsers get them.
        ntfy_url: From a server that uses ntfy, the user's own topic. Keep it secret.
    """

    enabled: bool
    quiet_from: str
    quiet_until: str
    daily_cap: int
    time_to_leave: bool
    every_arrival: bool
    public_key: str
    subscriptions: int
    ntfy_url: str | None = field(repr=False)
