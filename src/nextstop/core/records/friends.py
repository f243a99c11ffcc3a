"""Records of friendships."""

from dataclasses import dataclass, field
from datetime import date, datetime

from nextstop.core.fields import OMITTED


@dataclass(frozen=True)
class Friend:
    """A user's friend, or someone on the way to being one.

    Attributes:
        user: The other user's id.
        state: `friend` once each has added the other. `waiting` while only the user has added
            them. `to_confirm` when they have accepted the user's invitation, and the user has yet
            to add them.
    """

    user: str
    state: str


@dataclass(frozen=True)
class Invitation:
    """An offer of friendship, which one person can accept.

    Attributes:
        id: The invitation's id, by which its maker can cancel it.
        user: Its maker.
        expires: The end of the time in which it can be accepted, in UTC.
        code: The secret to pass on. It is stored hashed, so this is None except when it is made.
        link: From a server, an address that holds the code.
    """

    id: str
    user: str
    expires: datetime
    code: str | None
    link: str | None = field(default=None, metadata=OMITTED)


@dataclass(frozen=True)
class SharedRoutine:
    """A habit of meeting friends at one public place.

    Attributes:
        users: Who meets: the user who asked, and then their friends by id.
        place_id: The place's id.
        name: The place's name.
        label: The place's category as people read it.
        lat: The place's latitude, in degrees.
        lon: The place's longitude, in degrees.
        kind: Its schedule, as for a `Routine`.
        description: The routine as a sentence, addressed to the user.
        arrival: The usual local time of the meeting, to five minutes, such as `19:00`.
        since: The local day of the first meeting.
        until: The local day of the latest meeting that counts yet.
        ended: Whether they have stopped meeting.
        next_arrival: When it is next due, in local time with its offset. None if it has ended.
    """

    users: list[str]
    place_id: str
    name: str | None
    label: str | None
    lat: float
    lon: float
    kind: str
    description: str
    arrival: str
    since: date
    until: date
    ended: bool
    next_arrival: datetime | None
