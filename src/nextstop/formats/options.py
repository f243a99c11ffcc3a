"""What a caller can say about a file that the file does not say itself.

Messages reach the terminal, Python and HTTP alike, so they give an option's name and then its flag.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal
from zoneinfo import ZoneInfo

from nextstop.core.errors import InputError
from nextstop.core.limits import MAX_ID_LENGTH

USER_OPTION = "the user option (--user)"
DEVICE_OPTION = "the device option (--device)"
TIMEZONE_OPTION = "the timezone option (--timezone)"
DATE_ORDER_OPTION = "the date_order option (--date-order)"

DateOrder = Literal["dmy", "mdy"]
ROLES = (
    *("user", "place", "time", "date", "lat", "lon"),
    *("name", "category", "private", "offset", "split", "target"),
    *("end", "device", "accuracy"),
)


@dataclass(frozen=True)
class ReadOptions:
    """The options of an import. Values that cannot be used raise `InputError`."""

    user: str | None = None  # whose rows these are
    timezone: str | None = None  # of times that have none; by default, the row's place's
    columns: Mapping[str, str] = field(default_factory=dict)  # role: header or number from 1
    date_order: DateOrder | None = None
    device: str | None = None  # what recorded these fixes; overrides the file's word

    def __post_init__(self) -> None:
        if self.user is not None and not 0 < len(self.user.strip()) <= MAX_ID_LENGTH:
            raise InputError(f"{USER_OPTION} needs an id of 1 to {MAX_ID_LENGTH} characters.")
        if self.device is not None and len(self.device) > MAX_ID_LENGTH:
            raise InputError(f"{DEVICE_OPTION} takes at most {MAX_ID_LENGTH} characters.")
        if self.timezone is not None and not is_zone(self.timezone):
            raise InputError(
                f"{self.timezone!r} is not a time zone. "
                f"Give {TIMEZONE_OPTION} a name such as Europe/Paris or UTC."
            )
        for role in self.columns:
            if role not in ROLES:
                raise InputError(f"a column has no role {role!r}. The roles: {', '.join(ROLES)}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"{DATE_ORDER_OPTION} is dmy (day first) or mdy (month first).")


def columns_option(*roles: str, value: str = "NAME") -> str:
    return f"the columns option ({' '.join(f'--column {role}={value}' for role in roles)})"


def naming_advice(*roles: str) -> str:
    """An upload has no columns option, so the remedy that everyone has comes first."""
    headers = " and ".join(map(repr, roles))
    return f"Put {headers} in the header, or use {columns_option(*roles)}."


def is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return False
    return True
