"""What a caller can say about a file that the file does not say itself."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from zoneinfo import ZoneInfo

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_ID_LENGTH

DateOrder = Literal["dmy", "mdy"]
ROLES = (
    *("user", "place", "time", "date", "lat", "lon"),
    *("name", "category", "private", "offset", "split", "target"),
    *("end", "device", "accuracy"),
)


@dataclass(frozen=True)
class ReadOptions:
    """The options of `nextstop import`. Values that cannot be used raise `InputError`."""

    user: str | None = None  # whose rows these are
    timezone: str | None = None  # of times that have none; by default, the row's place's
    columns: Mapping[str, str] = field(default_factory=dict)  # role: header or number from 1
    date_order: DateOrder | None = None
    device: str | None = None  # what recorded these fixes; overrides the file's word

    def __post_init__(self) -> None:
        if self.user is not None and not 0 < len(self.user.strip()) <= MAX_ID_LENGTH:
            raise InputError(f"--user needs an id of 1 to {MAX_ID_LENGTH} characters.")
        if self.device is not None and len(self.device) > MAX_ID_LENGTH:
            raise InputError(f"--device needs a name of at most {MAX_ID_LENGTH} characters.")
        if self.timezone is not None and not is_zone(self.timezone):
            raise InputError(
                f"--timezone {self.timezone!r} is not a time zone. "
                "Use a name such as Europe/Paris or UTC."
            )
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"--column has no role {role!r}. The roles: {', '.join(ROLES)}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError("--date-order is dmy (day first) or mdy (month first).")


def is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True
