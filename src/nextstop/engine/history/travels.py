"""A user's trips and usual journeys, derived on demand from the fixes between their visits."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m
from nextstop.core.history.legs import LegRow
from nextstop.core.history.timeline import EditRow
from nextstop.core.limits import LATEST_TIME_S
from nextstop.core.local_time import DAY_S
from nextstop.core.records.trips import Journey
from nextstop.engine.context import EngineContext
from nextstop.engine.history import mining
from nextstop.mining.areas import RADIUS_M
from nextstop.mining.timeline import UserTimeline, deleted_spans, overlap
from nextstop.mining.trips import corrections, journeys
from nextstop.mining.trips.finding import FoundTrip, trips_in, without_path
from nextstop.mining.trips.gaps import Gap, gaps_of
from nextstop.mining.trips.lines import BREAK_S
from nextstop.store.accounts import users
from nextstop.store.history import edits, fixes, legs
from nextstop.store.history.origins import Origins
from nextstop.store.sql.database import Connection

GAPS_PER_READ = 200
ROUTE_TRIPS, PACE_TRIPS = 30, 60  # the latest so many tell how the user goes
MEMORY_S = 365 * DAY_S


class Travels:
    """Remembers what it derived for recent users, for as long as their data stays the same."""

    def __init__(
        self, context: EngineContext, timeline_of: Callable[[str], UserTimeline | None]
    ) -> None:
        self._context, self._timeline_of = context, timeline_of
        self._of = lru_cache(16)(self._fresh)

    def drop_memory(self) -> None:
        self._of.cache_clear()

    def of(self, user: str) -> "UserTrips | None":
        mining.mine_due(self._context, user)
        with self._context.database.read() as connection:
            if (key := users.key_of(connection, user)) is None:
                return None
            version = users.revision_of(connection, key), users.generation_of(connection, key)
        found = self._of(user, key, version)
        if found and found.timeline is not self._timeline_of(user):  # the catalogue has changed
            return self._fresh(user, key, version)
        return found

    def journey(self, user: str, origin: Position, to: Position, time_s: int) -> Journey | None:
        """See `UserTrips.journey`."""
        found = self.of(user)
        return found.journey(origin, to, time_s) if found else None

    def _fresh(self, user: str, key: int, version: object) -> "UserTrips | None":
        timeline = self._timeline_of(user)
        return UserTrips(self._context, key, timeline) if timeline else None


class UserTrips:
    def __init__(self, context: EngineContext, user_key: int, timeline: UserTimeline) -> None:
        self._context, self._key, self.timeline = context, user_key, timeline
        with context.database.read() as connection:
            said = [stored.edit for stored in edits.of_user(connection, user_key)]
        self._deleted_spans = deleted_spans(said)
        self._deleted_visits = [x for x in said if x.kind == "deleted_visit"]
        self._corrections = [x for x in said if x.kind == "corrected_mode"]
        self._gaps = gaps_of(timeline, self._deleted_spans)
        self._found: dict[Gap, list[FoundTrip]] = {}
        self._sampled: dict[tuple[Gap, ...], list[journeys.Sample]] = {}

    def between(self, start_s: int, end_s: int) -> list[FoundTrip]:
        """Those that began from `start_s` and before `end_s`, in order."""
        return [trip for trip in self.during(start_s, end_s) if start_s <= trip.span[0]]

    def meant_by(self, time_s: int) -> FoundTrip | None:
        """The one under way. Lists omit seconds, so a whole minute names one begun in it."""
        found = self.during(time_s, time_s + 1)
        if time_s % 60 == 0 and all(leg.start_s != time_s for x in found for leg in x.legs):
            found = self.between(time_s, time_s + 60) or found
        return next(iter(found), None)

    def ways_after(self, trip: FoundTrip) -> dict[int, list[tuple]]:
        """By their starts, the legs of this trip and of the later ones on its route."""
        route, later = corrections.route_of(trip), self.gaps(trip.span[0], LATEST_TIME_S)
        same = [x for x in later[1:] if route and {end and end.area for end in x[2:]} == route]
        return {x.span[0]: [leg[:3] for leg in x.legs] for x in self._shown(later[:1] + same)}

    def resting_on_fixes(self, start_s: int, end_s: int) -> list[FoundTrip]:
        """Uncorrected, those before `end_s` that could not be found again without their fixes.

        A straight line beside a tracked trip is among them, since it starts from that trip's path.
        """
        gaps = self.gaps(start_s, end_s)
        self._as_found(gaps)
        tracked = (self._found[x] for x in gaps if any(len(y.points) for y in self._found[x]))
        return [trip for trips in tracked for trip in trips if trip.span[0] < end_s]

    def during(self, start_s: int, end_s: int) -> list[FoundTrip]:
        """Those that overlap the span, in order."""
        found = self._shown(self.gaps(start_s, end_s))
        return [trip for trip in found if overlap(trip.span, (start_s, end_s)) > 0]

    def gaps(self, start_s: int, end_s: int) -> list[Gap]:
        """Those that overlap the span."""
        first = bisect_right(self._gaps, start_s, key=lambda gap: gap.end_s)
        return self._gaps[first : bisect_left(self._gaps, end_s, key=lambda gap: gap.start_s)]

    def is_hidden(self, trip: FoundTrip) -> bool:
        """A track may also begin or end at a hidden area with no visit there."""
        if not (hidden := self._hidden_areas):
            return False
        if any(end and end.area in hidden for end in (trip.origin, trip.destination)):
            return True
        ends = trip.path[:1] + trip.path[-1:]
        return any(apart_m(x, at) <= 2 * RADIUS_M for x in ends for at in hidden.values())

    def journey(
        self, origin: Position, to: Position, time_s: int, now_s: int | None = None
    ) -> Journey | None:
        """How the user goes between two spots at about that time, by their trips before `now_s`.

        That is the usual journey if both are their areas and they have made it, and else their own
        pace over the straight line. None if their trips say nothing of such a distance.
        `now_s` is `time_s` by default.
        """
        now_s = time_s if now_s is None else now_s
        first, second = self._area_at(origin), self._area_at(to)
        if first is not None and second is not None:
            route = self._routes.get(frozenset((first, second)), [])
            if samples := self._samples(route, now_s, ROUTE_TRIPS):
                found = journeys.usual(samples, first, self.timeline.areas[first].zone, time_s)
                return found if found.path else replace(found, path=[origin, to])
        estimate = self.pace(now_s).journey(apart_m(origin, to))
        return estimate and replace(estimate, path=[origin, to])

    def pace(self, now_s: int) -> journeys.Pace:
        return journeys.Pace(self._samples(self._usable, now_s, PACE_TRIPS))

    def usual_origin(self, area: int, time_s: int, now_s: int) -> int | None:
        """The area from which the user mostly comes to this one at about that time."""
        gaps = _latest(self._ways_to.get(area, []), now_s, PACE_TRIPS)
        return journeys.usual_origin(gaps, self.timeline.areas[area].zone, time_s)

    def area_at_time(self, time_s: int) -> int | None:
        """Where the user is, or was seen a moment ago. None if that is hidden."""
        visits = self.timeline.visits
        if not (count := bisect_right(visits, time_s, key=lambda x: x.start_s)):
            return None
        last = visits[count - 1]
        is_there = last.end_s >= time_s - BREAK_S and last.area not in self._hidden_areas
        return last.area if is_there else None

    def _samples(self, gaps: Sequence[Gap], now_s: int, most: int) -> list[journeys.Sample]:
        """The latest first."""
        key = tuple(_latest(gaps, now_s, most))
        if key not in self._sampled:
            self._sampled[key] = journeys.samples_of(self._shown(key))[::-1]
        return self._sampled[key]

    def _area_at(self, at: Position) -> int | None:
        if not (areas := self.timeline.areas):
            return None
        away_m = distance_m(*at, *self._centres)
        label = int(away_m.argmin())
        return label if away_m[label] <= (areas[label].reach_m or RADIUS_M) else None

    @cached_property
    def _centres(self) -> np.ndarray:
        return np.array([area[:2] for area in self.timeline.areas]).T

    @cached_property
    def _hidden_areas(self) -> dict[int, Position]:
        return {label: x[:2] for label, x in enumerate(self.timeline.areas) if x.hidden}

    @cached_property
    def _routes(self) -> dict[frozenset[int], list[Gap]]:
        """The gaps between two areas, of which neither is hidden."""
        found = defaultdict(list)
        for gap in self._gaps:
            if gap.origin and gap.destination and gap.origin.is_timed and gap.destination.is_timed:
                route = frozenset((gap.origin.area, gap.destination.area))
                if len(route) == 2 and route.isdisjoint(self._hidden_areas):
                    found[route].append(gap)
        return found

    @cached_property
    def _usable(self) -> list[Gap]:
        return sorted(gap for gaps in self._routes.values() for gap in gaps)

    @cached_property
    def _ways_to(self) -> dict[int, list[Gap]]:
        found = defaultdict(list)
        for gap in self._usable:
            assert gap.destination
            found[gap.destination.area].append(gap)
        return found

    @cached_property
    def _lessons(self) -> list[corrections.Lesson]:
        gaps = {gap for x in self._corrections for gap in self.gaps(x.start_s or 0, x.end_s or 0)}
        return corrections.lessons_of(self._as_found(sorted(gaps)), self._corrections)

    def _shown(self, gaps: Sequence[Gap]) -> list[FoundTrip]:
        found = self._as_found(gaps)
        if self._corrections:
            found = [corrections.corrected(x, self._corrections, self._lessons) for x in found]
        return [without_path(x) if self._is_cut(x) else x for x in found]

    def _is_cut(self, trip: FoundTrip) -> bool:
        """Whether it leads into a deleted span or out of one, where a visit may have been."""
        ends_s = [t for t, end in zip(trip.span, trip[2:], strict=True) if end is None]
        return any(overlap((t, t), x) >= -BREAK_S for t in ends_s for x in self._deleted_spans)

    def _as_found(self, gaps: Sequence[Gap]) -> list[FoundTrip]:
        if missing := [gap for gap in gaps if gap not in self._found]:
            with self._context.database.read() as connection:
                for gap, tracks, stored in evidence_in(connection, self._key, missing):
                    self._found[gap] = trips_in(gap, tracks, stored, self._deleted_in(gap))
        return [trip for gap in gaps for trip in self._found[gap]]

    def _deleted_in(self, gap: Gap) -> list[EditRow]:
        deleted = self._deleted_visits
        return [x for x in deleted if gap.start_s < (x.end_s or 0) and (x.start_s or 0) < gap.end_s]


def _latest(gaps: Sequence[Gap], now_s: int, most: int) -> list[Gap]:
    stop = bisect_right(gaps, now_s, key=lambda gap: gap.end_s)
    return [
        x for x in gaps[max(stop - most, 0) : stop] if x.end_s >= gaps[stop - 1].end_s - MEMORY_S
    ]


def evidence_in(
    connection: Connection, user_key: int, gaps: Sequence[Gap]
) -> Iterator[tuple[Gap, list[np.ndarray], list[LegRow]]]:
    """Each of these gaps, which are in order, with each device's fixes and the stored legs."""
    devices = list(Origins(connection, user_key).by_device().values())
    stored = defaultdict(list)
    for leg in legs.of_user(connection, user_key, gaps[0].start_s, gaps[-1].end_s) if gaps else ():
        first = bisect_right(gaps, leg.start_s, key=lambda gap: gap.end_s)
        for gap in gaps[first : bisect_left(gaps, leg.end_s, key=lambda gap: gap.start_s)]:
            stored[gap].append(leg)
    for first in range(0, len(gaps), GAPS_PER_READ):
        part = gaps[first : first + GAPS_PER_READ]
        # A visit's last second is the trip's first, but a deleted span's first is not.
        spans_ms = [(x.start_s * 1000, (x.end_s + bool(x.destination)) * 1000) for x in part]
        points, numbers = fixes.around(connection, user_key, spans_ms)
        tracks = [points[np.isin(numbers, own)] for own in devices]
        rows = [np.searchsorted(x["time_ms"], spans_ms).tolist() for x in tracks]
        for i, gap in enumerate(part):
            own = (track[slice(*at[i])] for track, at in zip(tracks, rows, strict=True))
            yield gap, [track for track in own if len(track)], stored[gap]
