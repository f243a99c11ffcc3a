"""Who is asking, and whether they may. Every door decides that here."""

from dataclasses import dataclass, replace
from typing import Literal, Protocol, Self

from nextstop.core.errors import ForbiddenError
from nextstop.core.records.accounts import Token

Role = Literal["operator", "monitor", "user", "device", "public", "anonymous"]


class Server(Protocol):
    """What an operation may need of the server that its caller came through."""

    @property
    def url(self) -> str: ...

    @property
    def ntfy_url(self) -> str | None: ...

    @property
    def overpass_url(self) -> str | None: ...

    def stop_import(self, job_id: str) -> None: ...


@dataclass(frozen=True)
class Caller:
    role: Role
    user: str | None = None  # whose token it is, or whom the operator acts as
    token: Token | None = None
    server: Server | None = None

    @classmethod
    def holding(cls, token: Token | None, server: Server | None = None) -> Self:
        if token is None or token.kind == "link":
            return cls("anonymous", server=server)
        user = VISITOR if token.kind == "public" else token.user
        return cls("user" if token.kind == "session" else token.kind, user, token, server)

    @property
    def is_operator(self) -> bool:
        return self.role == "operator"

    @property
    def token_id(self) -> str | None:
        return self.token.id if self.token else None

    def as_user(self, user: str) -> Self:
        """With no more than that user's rights."""
        self.require("device", user)
        return replace(self, role="user", user=user) if self.is_operator else self

    def require(self, role: Role, user: str | None = None) -> None:
        """The operator may do all, and a user all that their devices and the public may."""
        is_included = self.role == "user" and role in ("device", "public")
        if self.role not in (role, "operator") and not is_included:
            raise ForbiddenError(_LIMITS.get(self.role) or _NEEDS[role])
        if user is not None and self.user not in (None, user):
            raise ForbiddenError("This token is for another user.")


OPERATOR = Caller("operator")
VISITOR = ""  # the user of a question with no account. No real user has this id
_LIMITS = {
    "anonymous": "A token is needed.",
    "monitor": "A monitor key can only read metrics and status.",
    "public": "A public key can only ask for a visitor's lists and for public places.",
    "device": "A device token can only upload fixes.",
}
_NEEDS = {
    "operator": "This needs an operator key.",
    "monitor": "This needs a monitor key or an operator key.",
}
