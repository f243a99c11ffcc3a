"""Reading trips and journeys."""

from datetime import datetime
from functools import cache
from typing import cast

from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position
from nextstop.core.history.legs import MODE_OF, LegRow
from nextstop.core.local_time import local_datetime, offset_at, zone_at
from nextstop.core.records.trips import Detail, Journey, Leg, Trip
from nextstop.engine.dispatch import performs
from nextstop.engine.history.days import span_s
from nextstop.engine.history.travels import UserTrips
from nextstop.engine.places.whereabouts import position_of
from nextstop.engine.services import Context
from nextstop.mining.trips.finding import FoundTrip
from nextstop.mining.trips.gaps import End
from nextstop.operations.caller import Caller
from nextstop.operations.table import Request
from nextstop.operations.trips import TripOperations


@performs(TripOperations.trips)
def list_trips(context: Context, caller: Caller, request: Request) -> list[Trip]:
    if (own := context.travels.of(request.user)) is None:
        return []
    offset, limit = request.window or (0, 2**31)
    return [record_of(own, x) for x in own.between(*span_s(request))[offset : offset + limit]]


@performs(TripOperations.journey)
def journey(context: Context, caller: Caller, request: Request) -> Journey:
    user = request.user
    origin = position_of(context, user, request.origin, "origin")
    destination = position_of(context, user, request.destination, "destination")
    time_s = context.days.now_s(user, request.at)
    if (found := context.travels.journey(user, origin, destination, time_s)) is None:
        raise NotFoundError("The user's trips say nothing of such a journey.", "destination")
    return found


def record_of(own: UserTrips, trip: FoundTrip) -> Trip:
    areas, path = own.timeline.areas, trip.path

    def zone_of(end: End | None, ends: list[Position], time_s: int) -> str:
        if end is None and ends:
            return zone_at(*ends[0])
        near = (x for gap in own.gaps(time_s - 1, time_s + 1) for x in gap[2:])
        end = end or next(filter(None, near), None)
        return areas[end.area].zone if end else "UTC"

    first = zone_of(trip.origin, path[:1], trip.span[0])
    last = zone_of(trip.destination, path[-1:], trip.span[1])
    # The clocks change with the longest leg, which may be a flight.
    changed_s = max(trip.legs, key=lambda leg: leg.distance_m or 0).end_s

    @cache
    def moment(time_s: int) -> datetime:
        return local_datetime(time_s, offset_at(first if time_s < changed_s else last, time_s))

    def leg_of(leg: LegRow) -> Leg:
        mode = MODE_OF[leg.way]
        detail = None if leg.way == mode else cast(Detail, leg.way)
        times = moment(leg.start_s), moment(leg.end_s), leg.duration_s
        return Leg(*times, round(leg.distance_m or 0), mode, detail, leg.basis)

    legs = [leg_of(leg) for leg in trip.legs]
    origin, destination = (
        areas[x.area].name if x else None for x in (trip.origin, trip.destination)
    )
    measures = legs[0].start, legs[-1].end, trip.duration_s, sum(x.distance_m for x in legs)
    marks = trip.is_inferred, own.is_hidden(trip)
    return Trip(*measures, trip.mode, legs, origin, destination, path, *marks)
