"""When to leave for each arrival of a forecast."""

from dataclasses import replace

from nextstop.core.local_time import HOUR_S, local_datetime, offset_at
from nextstop.core.records.habits import Arrival
from nextstop.engine.history.travels import UserTrips
from nextstop.engine.services import Context

SOON_S = 2 * HOUR_S  # the first arrival is then reached from where the user is


def with_departures(context: Context, user: str, found: list[Arrival], now_s: int) -> list[Arrival]:
    if not found or (own := context.travels.of(user)) is None:
        return found
    timed = next((x for x in found if x.time_known), None)
    return [_with_departure(own, x, now_s, x is timed) if x.time_known else x for x in found]


def _with_departure(own: UserTrips, arrival: Arrival, now_s: int, is_next: bool) -> Arrival:
    if arrival.area_id not in own.timeline.area_ids:  # the timeline has just changed
        return arrival
    area, time_s = own.timeline.area_ids.index(arrival.area_id), int(arrival.time.timestamp())
    origin = own.area_at_time(now_s) if is_next and time_s - now_s <= SOON_S else None
    if arrival.place_kind:  # its area is the one that the user goes out from
        origin = area if origin is None else origin
    elif origin in (None, area):
        origin = own.usual_origin(area, time_s, now_s)
    if origin is None:
        return arrival
    start = own.timeline.areas[origin]
    if (journey := own.journey(start[:2], (arrival.lat, arrival.lon), time_s, now_s)) is None:
        return arrival
    leave_s = time_s - 60 * journey.minutes
    leave_at = local_datetime(leave_s, offset_at(start.zone, leave_s))
    return replace(arrival, leave_at=leave_at, leave_from=start.name)
