"""Records of a look back at a period."""

from dataclasses import dataclass

from nextstop.core.records.habits import Routine
from nextstop.core.records.history import TimeSpent
from nextstop.core.records.trips import Mode


@dataclass(frozen=True)
class ModeTotal:
    """A period's travel in one mode.

    Attributes:
        mode: As for a `Leg`.
        distance_m: The metres covered.
        duration_s: The seconds on the way, without long silences in which a stay may lie.
        trips: How many trips had a leg in this mode.
    """

    mode: Mode
    distance_m: float
    duration_s: int
    trips: int


@dataclass(frozen=True)
class VisitedTown:
    """A user's visits within 15 km of one spot.

    Attributes:
        name: The town in the addresses of places there. None if the catalogue has none.
        lat: That spot's latitude, in degrees, to about a kilometre.
        lon: Its longitude.
        days: On how many local days of the period the user was there.
        hours: The time at visits there. A check-in alone adds none.
        is_new: Whether the user had never been there before the period.
    """

    name: str | None
    lat: float
    lon: float
    days: int
    hours: float
    is_new: bool


@dataclass(frozen=True)
class Summary:
    """A period of one user's life. Hidden areas, and the trips to and from them, are left out.

    Attributes:
        distance_m: The metres travelled. Of a trip across an end of the period, its share counts.
        duration_s: The seconds on the way.
        trips: How many trips began in the period.
        modes: The travel in each mode, the furthest first.
        visits: How many visits touch the period.
        top_places: The ten places with the most time, and then the most visits.
        new_places: The places that were first visited in the period, in the same order.
        towns: Where the user was, with the most days first.
        routines_begun: Those first kept in the period, unless the user's data began with them.
        routines_ended: Those last kept in the period, and given up since.
    """

    distance_m: float
    duration_s: int
    trips: int
    modes: list[ModeTotal]
    visits: int
    top_places: list[TimeSpent]
    new_places: list[TimeSpent]
    towns: list[VisitedTown]
    routines_begun: list[Routine]
    routines_ended: list[Routine]
