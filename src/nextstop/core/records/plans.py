"""Records of the plans that users have saved."""

from dataclasses import dataclass
from datetime import datetime

from nextstop.core.records.places import Place


@dataclass(frozen=True)
class SavedStop:
    """One stop of a saved plan.

    Attributes:
        place: The place as it is now, which says whether it is open at `time`. It may have closed
            since. While the store has no such place, it is a private copy of what it was.
        time: The arrival, in local time with its offset.
        stay_minutes: The time allowed there.
        travel_minutes: A rough time for the way from the stop before.
    """

    place: Place
    time: datetime
    stay_minutes: int
    travel_minutes: int


@dataclass(frozen=True)
class SavedPlan:
    """A plan that a user has saved. Nobody else sees it.

    Attributes:
        id: The plan's id.
        name: What the user calls it, or else empty.
        stops: Its stops, in order.
        made: When it was first saved, in UTC.
    """

    id: str
    name: str
    stops: list[SavedStop]
    made: datetime
