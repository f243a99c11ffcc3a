"""The user's corrections of modes. Each names a span of time, and teaches later trips."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from nextstop.core.history.legs import MODE_OF, LegRow
from nextstop.core.history.timeline import EditRow
from nextstop.core.records.trips import Way
from nextstop.mining.timeline import overlap
from nextstop.mining.trips.finding import FoundTrip

ALIKE = 1.5  # times as fast, or as long


class Lesson(NamedTuple):
    route: frozenset[int]  # two areas, either way round
    mistaken: LegRow
    way: Way


def route_of(trip: FoundTrip) -> frozenset[int]:
    """Empty unless it has a visit at either end."""
    ends = trip.origin, trip.destination
    return frozenset(end.area for end in ends if end and all(ends))


def lessons_of(trips: Sequence[FoundTrip], edits: Sequence[EditRow]) -> list[Lesson]:
    """`trips` are the corrected ones as they were found, and `edits` are oldest first."""
    lessons = [
        Lesson(route_of(trip), leg, way)
        for trip in trips
        for leg in trip.legs
        if route_of(trip) and (way := _said_of(leg, edits))
    ]
    return sorted(lessons, key=lambda x: x.mistaken.start_s)


def corrected(trip: FoundTrip, edits: Sequence[EditRow], lessons: Sequence[Lesson]) -> FoundTrip:
    route, legs = route_of(trip), list[LegRow]()
    edits = [x for x in edits if overlap(_span(x), trip.span) > 0]
    lessons = [x for x in lessons if x.route == route and x.mistaken.end_s <= trip.span[0]]
    if not (edits or lessons):
        return trip
    for leg in trip.legs:
        if way := _said_of(leg, edits):
            leg = leg._replace(way=way, basis="correction")
        elif alike := [x for x in lessons if _is_alike(leg, x.mistaken)]:
            leg = leg._replace(way=alike[-1].way, basis="route")
        if legs and (last := legs[-1]).way == leg.way:
            leg = leg._replace(
                start_s=last.start_s,
                distance_m=(last.distance_m or 0) + (leg.distance_m or 0),
                basis=last.basis if last.basis in ("correction", "route") else leg.basis,
                is_straight=last.is_straight and leg.is_straight,
            )
            legs.pop()
        legs.append(leg)
    return trip._replace(legs=legs)


def _span(edit: EditRow) -> tuple[int, int]:
    return edit.start_s or 0, edit.end_s or 0


def _said_of(leg: LegRow, edits: Sequence[EditRow]) -> Way | None:
    """Later data may have moved the leg's ends, or made it longer."""
    for edit in reversed(edits):
        shorter_s = min(leg.duration_s, _span(edit)[1] - _span(edit)[0])
        if 2 * overlap(_span(edit), leg[:2]) > shorter_s:
            return cast(Way, edit.name)
    return None


def _is_alike(leg: LegRow, mistaken: LegRow) -> bool:
    """Whether the same mistake was made again. A source's word on this very leg may differ."""
    if MODE_OF[leg.way] != MODE_OF[mistaken.way] or leg.is_straight != mistaken.is_straight:
        return False
    if leg.basis == "source" and leg.way != mistaken.way:
        return False
    length = max(leg.distance_m or 0, 1) / max(mistaken.distance_m or 0, 1)
    speed = 1 if leg.is_straight else length * mistaken.duration_s / leg.duration_s
    return 1 / ALIKE <= length <= ALIKE and 1 / ALIKE <= speed <= ALIKE
