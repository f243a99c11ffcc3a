"""Records of the ways between visits."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from nextstop.core.records.history import LatLon

Mode = Literal["walk", "bike", "vehicle", "flight", "unknown"]
Detail = Literal["run", "car", "motorcycle", "bus", "tram", "subway", "train", "ferry"]
Way = Literal[Mode, Detail]  # a mode, or a detail that implies one
Basis = Literal["speed", "source", "correction", "route"]


@dataclass(frozen=True)
class Leg:
    """A part of a trip in one mode.

    Attributes:
        start: Its start, in local time with its offset.
        end: Its end, in local time with its offset.
        duration_s: The seconds between those.
        distance_m: The length of the way, in metres.
        mode: `walk`, `bike`, `vehicle`, `flight` or `unknown`.
        detail: Where it is known: `run`, `car`, `motorcycle`, `bus`, `tram`, `subway`, `train` or
            `ferry`.
        basis: What tells the mode: the `speed`, a `source` that names it, the user's `correction`,
            or their correction of an earlier trip on that `route`. None if it is unknown.
    """

    start: datetime
    end: datetime
    duration_s: int
    distance_m: float
    mode: Mode
    detail: Detail | None
    basis: Basis | None


@dataclass(frozen=True)
class Trip:
    """The way between two visits.

    Attributes:
        start: The departure, in local time with its offset.
        end: The arrival, in local time with its offset.
        duration_s: The seconds between those.
        distance_m: The length of the way, in metres.
        mode: The mode in which most of that distance was covered.
        legs: Its parts, in order.
        origin: The name of the area that it left. None if the track begins on the move.
        destination: The name of the area that it reached. None if the track ends on the move.
        path: A simplified line. It is empty without fixes, or if it leads to something deleted.
        inferred: Whether nothing recorded the way, so that the distance is the straight line and
            the times are only those of the visits.
        hidden: Whether it begins or ends at a hidden area. Nothing else then uses it.
    """

    start: datetime
    end: datetime
    duration_s: int
    distance_m: float
    mode: Mode
    legs: list[Leg]
    origin: str | None
    destination: str | None
    path: list[LatLon]
    inferred: bool
    hidden: bool


@dataclass(frozen=True)
class Journey:
    """How a user usually goes from one spot to another, at some time of day.

    Attributes:
        mode: As for a `Leg`. It is `unknown` where the fixes on that route are too sparse.
        minutes: How long it usually takes.
        shortest_minutes: The start of the range that holds about eight in ten such trips.
        longest_minutes: The end of that range.
        distance_m: The usual length of the way, in metres.
        trips: How many trips on this route it rests on. With 0, it is an estimate from the straight
            line and the user's pace on other routes.
        path: The usual way, or else the straight line.
    """

    mode: Mode
    minutes: int
    shortest_minutes: int
    longest_minutes: int
    distance_m: float
    trips: int
    path: list[LatLon]


@dataclass(frozen=True)
class ModeCorrection:
    """What correcting a mode did.

    Attributes:
        trips_changed: How many trips changed, counting later ones on the same route.
    """

    trips_changed: int
