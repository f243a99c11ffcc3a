"""What the engine takes and gives."""

from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple


class Place(NamedTuple):
    """Something to recommend. A private place is shown only to those who have been there."""

    id: str
    name: str | None
    category: str | None
    lat: float
    lon: float
    zone: str
    private: bool

    def merged_with(self, other: "Place") -> "Place":
        """This place, with its gaps filled from the other. Once private, always private."""
        return self._replace(
            name=self.name or other.name,
            category=self.category or other.category,
            private=self.private or other.private,
        )


@dataclass(frozen=True)
class Recommendation:
    """One suggested place.

    `score` orders one list and means nothing across lists. `probability` is the chance that the
    very next visit is here, whatever the filters. `distance_m` is from `near` or else from the
    last visit, and None when there is neither.
    """

    place_id: str
    name: str | None
    category: str | None
    lat: float
    lon: float
    score: float
    distance_m: float | None
    is_new: bool
    reasons: list[str]
    probability: float | None


@dataclass(frozen=True)
class Stay:
    """A span of time in one spot. An ongoing stay ends at its last fix so far."""

    start: datetime
    end: datetime
    lat: float
    lon: float
    ongoing: bool
    seen_s: int  # the time covered by fixes; the rest is inferred across silences


@dataclass(frozen=True)
class Area:
    """A spot that one user keeps returning to."""

    id: str
    name: str
    lat: float
    lon: float
    visits: int
    days: int
    first_visit: datetime
    last_visit: datetime
    hidden: bool


@dataclass(frozen=True)
class Routine:
    """A habit of coming to an area. `probability` is that of coming on a day when it is due."""

    area_id: str
    area_name: str
    lat: float
    lon: float
    kind: str
    description: str
    arrival: str  # the usual local time, as 18:30
    stay_minutes: int | None
    probability: float
    since: date
    until: date
    ended: bool
    next_arrival: datetime | None
    # The latest days on which it was due, oldest first: "hit", "miss" or "unobserved".
    calendar: dict[str, str]


@dataclass(frozen=True)
class Arrival:
    """One item of a forecast, with places to try near it."""

    time: datetime
    area_id: str
    area_name: str
    lat: float
    lon: float
    probability: float
    stay_minutes: int | None
    description: str
    places: list[Recommendation]


@dataclass(frozen=True)
class Visit:
    id: str
    place_id: str
    name: str | None
    category: str | None
    lat: float
    lon: float
    time: datetime
    end: datetime | None
    mined: bool  # made from a stay


@dataclass(frozen=True)
class Fix:
    device: str
    time: datetime
    lat: float
    lon: float
    accuracy_m: float | None
