"""A user's outings: their visits to destinations, each with the kind of place that it was at."""

from collections import Counter
from functools import cache

import numpy as np

from nextstop.core.geo import apart_m
from nextstop.core.history.timeline import WORK
from nextstop.core.local_time import DAY_S, HOUR_S
from nextstop.core.places.kinds import DESTINATIONS, kind_of
from nextstop.mining.timeline import Surroundings, Timeline, TimelineVisit
from nextstop.mining.timeline.place_matching import HALF_DAY_S, position

# `kind` is an index into DESTINATIONS, and `place` tells the places of one user apart.
OUTING = np.dtype(
    [
        *((name, "i8") for name in ("start_s", "end_s", "offset_s", "area", "place", "kind")),
        *((name, "f8") for name in ("lat", "lon")),
    ]
)
AMONG_M = 75  # a stay with no place of its own is at one of the places this near
LUNCH_HOURS, LUNCH_S = (11, 14.5), (600, 2 * HOUR_S)
BREAK_S = 3 * HOUR_S


def outings_of(timeline: Timeline, surroundings: Surroundings) -> np.ndarray:
    """In time order. Nothing at a hidden area counts, nor being at one's own home or work."""

    @cache
    def kind_around(label: int) -> str | None:
        centre, votes = timeline.areas[label][:2], Counter[str]()
        for place in surroundings.around(centre, AMONG_M):
            if kind := kind_of(place.category):
                votes[kind] += round(1e4 / (20 + apart_m(centre, position(place))))
        eating = votes["food"] + votes["cafe"]
        if 2 * eating >= votes.total() > 0:
            return "food" if votes["food"] >= votes["cafe"] else "cafe"
        most = (kind for kind, count in votes.items() if 2 * count > votes.total())
        return next(most, "other") if votes.total() else None

    rows, numbers = [], dict[str | int, int]()
    for number, visit in enumerate(timeline.visits):
        area, place = timeline.areas[visit.area], visit.place
        is_base = area.role and (place is None or place in area.own_places)
        if area.hidden or is_base or visit.resumes_s or visit.end_s - visit.start_s > HALF_DAY_S:
            continue
        kind: str | None = kind_of(place.category) if place else None
        if kind is None and visit.end_s > visit.start_s and not (area.role or area.reach_m):
            kind = kind_around(visit.area)
            if kind is None and _is_lunch_break(timeline, number):
                kind = "food"
        if kind in DESTINATIONS:
            own = numbers.setdefault(place.id if place else visit.area, len(numbers))
            at = position(place) if place else area[:2]
            rows.append((*visit[:4], own, DESTINATIONS.index(kind), *at))
    return np.array(rows, OUTING)


def _is_lunch_break(timeline: Timeline, number: int) -> bool:
    """Where no catalogue says otherwise, a short stay at midday, from Work and back, is lunch."""
    if not 0 < number < len(timeline.visits) - 1:
        return False
    before, visit, after = timeline.visits[number - 1 : number + 2]

    def is_at_work(other: TimelineVisit) -> bool:
        return timeline.areas[other.area].role == WORK

    return (
        LUNCH_HOURS[0] <= (visit.start_s + visit.offset_s) % DAY_S / HOUR_S <= LUNCH_HOURS[1]
        and LUNCH_S[0] <= visit.end_s - visit.start_s <= LUNCH_S[1]
        and is_at_work(before)
        and is_at_work(after)
        and after.start_s - before.end_s <= BREAK_S
    )
