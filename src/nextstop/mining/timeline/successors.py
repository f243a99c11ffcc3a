"""Where a timeline has the visits that were once at one of the user's own places."""

from collections import Counter

from nextstop.core.geo import apart_m
from nextstop.core.places.identity import (
    SAME_DOOR_M,
    Description,
    best_match,
    describe,
    is_unnamed,
    share_a_word,
)
from nextstop.core.records.places import Place
from nextstop.mining.timeline.place_matching import CLEARLY_AT_M, identity, position
from nextstop.mining.timeline.user_timeline import UserTimeline


class Successors:
    def __init__(self, found: UserTimeline) -> None:
        self._found, self._visited = found, [Counter[Place]() for _ in found.areas]
        for (label, place), count in Counter((x.area, x.place) for x in found.visits).items():
            self._visited[label][place or found.stand_in(label)] = count
        self._ids = {place.id for counts in self._visited for place in counts}

    def of(self, place_id: str, told: Description) -> Place | None:
        """None if the timeline still has the place itself, or has nothing in its stead."""
        at = told.positions[0]
        if place_id in self._ids or (area := self._found.area_near(at)) is None:
            return None
        counts = self._visited[self._found.areas.index(area)]
        there = sorted(counts, key=lambda place: (-counts[place], identity(place)))
        if not there or (told.is_rough and not told.names):  # it was a bare spot
            return next(iter(there), None)
        if (best := best_match(told, map(describe, there))) is not None:
            return there[best]
        away_m = apart_m(at, position(there[0]))
        if is_unnamed(there[0]):  # the stop has lost its name. Home is not the café downstairs
            is_same = away_m <= CLEARLY_AT_M and not (area.is_named or area.role)
        else:  # as for stays, two names may differ for one shop
            is_alike = share_a_word(told, describe(there[0]))
            is_same = away_m <= (CLEARLY_AT_M if is_alike else SAME_DOOR_M if told.is_rough else -1)
        return there[0] if is_same else None
