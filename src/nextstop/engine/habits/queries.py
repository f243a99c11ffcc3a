"""A user's stays, areas, time spent, routines and forecast, as callers see them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np

from nextstop.core.geo import Position
from nextstop.core.local_time import DAY_S, HOUR_S, local_datetime, offset_at, zone_at
from nextstop.core.places.conditions import conditions_of
from nextstop.core.places.folding import fold
from nextstop.core.places.selection import Selector
from nextstop.core.records.guide import Recommendation
from nextstop.core.records.habits import Area, Arrival, ForecastScore, Routine
from nextstop.core.records.history import Stay, TimeSpent, Visit, VisitArea
from nextstop.core.world import World
from nextstop.engine.context import EngineContext
from nextstop.engine.guide.discover import explained_by
from nextstop.engine.guide.fallback import or_built_in_guide
from nextstop.engine.guide.questions import filters_of
from nextstop.engine.habits.outlook import Outlook
from nextstop.engine.habits.wording import Subject
from nextstop.engine.history import deriving, mining
from nextstop.mining.areas import members_of
from nextstop.mining.forecast import (
    History,
    backtest,
    forget_routines,
    local_days,
    score_of,
)
from nextstop.mining.routines import outings_of
from nextstop.mining.timeline import (
    MARGIN_S,
    UserTimeline,
    deleted_spans,
    spans_in_one_spot,
    stays_of_person,
    with_kept_stops,
)
from nextstop.models.base import Model
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.variety import CHOICE, in_rotation
from nextstop.models.query import query_at
from nextstop.store.accounts import users
from nextstop.store.history import edits, fixes, stays, visits
from nextstop.store.places import places

Spot = tuple[str, str | None, float, float]  # an id, a name and a position
Version = tuple[int, int, int]  # the user's key and revision, and perhaps the catalogue's


class Habits:
    """Remembers what it found for recent users, for as long as their data stays the same."""

    def __init__(self, context: EngineContext) -> None:
        self._context = context
        self._timeline = lru_cache(64)(self._fresh_timeline)
        self._outings = lru_cache(64)(self._fresh_outings)
        self._area_positions = lru_cache(256)(self._fresh_area_positions)
        self._tracked_hours = lru_cache(64)(self._fresh_tracked_hours)

    def drop_memory(self) -> None:
        self._timeline.cache_clear()
        self._tracked_hours.cache_clear()
        self._area_positions.cache_clear()
        self._outings.cache_clear()
        forget_routines()
        self._context.last_derived = None

    def timeline(self, user: str) -> UserTimeline | None:
        version = self._version(user)
        return version and self._timeline(version)

    def history(self, user: str) -> History | None:
        version = self._version(user)
        return version and self._history(user, version)

    def users(self) -> list[str]:
        with self._context.database.read() as connection:
            return users.listed(connection, None, 0)

    def zone_at(self, user: str, time_s: int) -> str:
        """Where the user last was before that moment, or else first after it."""
        with self._context.database.read() as connection:
            key = users.key_of(connection, user) or 0
            found = visits.of_user(
                connection, key, visits.start_of_last_before(connection, key, time_s), limit=1
            )
        return found[0].place.zone if found else "UTC"

    def stays(self, user: str, start_s: int, end_s: int) -> list[Stay]:
        if (version := self._version(user)) is None:
            return []
        window_ms = (start_s - 3 * MARGIN_S) * 1000, (end_s + 3 * MARGIN_S) * 1000
        with self._context.database.read() as connection:
            devices = fixes.devices_of(connection, version[0])
            tracks = [stays.between(connection, key, *window_ms) for key in devices]
            said = [stored.edit for stored in edits.of_user(connection, version[0])]
            found = stays_of_person(tracks, deleted_spans(said), spans_in_one_spot(said))
            found = with_kept_stops(found, said)
            # The last stay of a phone that was put away long ago is not going on.
            found["ongoing"] &= not any(
                stays.any_after(connection, x, window_ms[1]) for x in devices
            )
        found = found[(found["end_ms"] > start_s * 1000) & (found["start_ms"] < end_s * 1000)]
        result = []
        for start_ms, end_ms, lat, lon, _, seen_s, ongoing, *_ in found.tolist():
            zone = zone_at(lat, lon)
            start, end = (
                local_datetime(t, offset_at(zone, t)) for t in (start_ms // 1000, end_ms // 1000)
            )
            result.append(Stay(start, end, round(lat, 7), round(lon, 7), ongoing, seen_s))
        return result

    def areas(self, user: str) -> list[Area]:
        if (found := self.timeline(user)) is None:
            return []
        result = []
        for label, rows in enumerate(members_of(found.labels)):
            area, here = found.areas[label], found.presences[rows]
            if len(here) > 1 or (len(here) and (area.is_named or area.hidden)):
                first, last = (
                    local_datetime(int(p["start_s"]), int(p["offset_s"])) for p in here[[0, -1]]
                )
                where = found.area_ids[label], area.name, area.lat, area.lon
                days = len(np.unique(local_days(here)))
                result.append(Area(*where, len(here), days, first, last, area.hidden))
        return sorted(result, key=lambda area: (-area.visits, area.first_visit))

    def area_positions(self, user: str, with_hidden: bool = True) -> dict[str, Position]:
        """By folded name, and by id. Home and Work answer to those words under any name."""
        return self._area_positions(user, with_hidden, self._context.database.revision())

    def _fresh_area_positions(
        self, user: str, with_hidden: bool, revision: int
    ) -> dict[str, Position]:
        timeline = self.timeline(user)
        found = {
            fold(x.role): (x.lat, x.lon) for x in (timeline.areas if timeline else ()) if x.role
        }
        listed = [x for x in self.areas(user) if with_hidden or not x.hidden]
        found |= {x.id: (x.lat, x.lon) for x in listed}
        return found | {fold(x.name): (x.lat, x.lon) for x in reversed(listed)}

    def areas_of(self, user: str, found: Sequence[Visit]) -> dict[str, VisitArea]:
        """The area that each visit lies in, by the visit's id."""
        if not found or (timeline := self.timeline(user)) is None:
            return {}
        labels = {
            (visit.start_s, visit.place.id if visit.place else None): visit.area
            for visit in timeline.visits
        }
        result = {}
        for visit in found:
            start_s = int(visit.time.timestamp())
            label = labels.get((start_s, visit.place_id), labels.get((start_s, None)))
            if label is not None:
                area = timeline.areas[label]
                result[visit.id] = VisitArea(area.name, area.is_named, area.hidden)
        return result

    def hidden_places(self, user: str) -> set[str]:
        """The ids of those visited at a hidden area. A large one may reach into another area."""
        if (found := self.timeline(user)) is None:
            return set()
        return {x.place.id for x in found.visits if x.place and found.areas[x.area].hidden}

    def time_spent(
        self, user: str, start_s: int, end_s: int, by: Literal["area", "place"]
    ) -> list[TimeSpent]:
        if end_s <= start_s or (found := self.timeline(user)) is None:
            return []
        spent_s, counts = Counter[Spot](), Counter[Spot]()
        arrivals = set(zip(found.presences["start_s"].tolist(), found.labels.tolist(), strict=True))
        for visit in found.visits:
            if visit.start_s >= end_s or (visit.start_s < start_s and visit.end_s <= start_s):
                continue
            area, place = found.areas[visit.area], visit.place or found.stand_in(visit.area)
            if by == "area":
                what: Spot = found.area_ids[visit.area], area.name, area.lat, area.lon
                is_arrival = (visit.start_s, visit.area) in arrivals
            else:
                name = area.name if place in area.named_places else place.name
                what, is_arrival = (place.id, name, place.lat, place.lon), not visit.resumes_s
            counts[what] += is_arrival or not counts[what]
            spent_s[what] += min(visit.end_s, end_s) - max(visit.start_s, start_s)
        result = [TimeSpent(*x, round(spent_s[x] / HOUR_S, 2), counts[x]) for x in counts]
        return sorted(result, key=lambda each: (-each.hours, -each.visits))

    def routines(self, user: str, now_s: int, changed_in: range | None = None) -> list[Routine]:
        outlook = self._outlook(user, now_s)
        return outlook.routines(changed_in) if outlook else []

    def forecast(self, user: str, now_s: int, days: int, n: int) -> list[Arrival]:
        if (outlook := self._outlook(user, now_s)) is None:
            return []
        guides: dict[tuple[World, int, Subject, bool], Guide] = {}
        in_use = self._context.model_in_use().guide

        def places_near(subject: Subject, arrival_s: int) -> list[Recommendation]:
            def answer(model: Model) -> list[Recommendation]:
                # A guide holds the world's arrays, and the world may change between two arrivals.
                if (key := (world, world.revision, subject, model is in_use)) not in guides:
                    guides[key] = _guide_near(world, user, now_s, outlook.timeline, subject, model)
                day = (
                    arrival_s + offset_at(outlook.timeline.areas[subject.label].zone, arrival_s)
                ) // DAY_S
                best = guides[key].best(n * CHOICE, arrival_s)
                scores = in_rotation(best, [world.places.ids[x] for x in best.places], n, day)
                return explained_by(guides[key], scores, arrival_s)

            with self._context.world() as world:
                return or_built_in_guide(in_use, answer)

        return outlook.arrivals(days, places_near)

    def evaluate_forecast(self, user: str | None) -> ForecastScore:
        histories = map(self.history, self.users() if user is None else [user])
        return score_of(backtest(history) for history in histories if history)

    def _version(self, user: str) -> Version | None:
        mining.mine_due(self._context, user)
        with self._context.database.read() as connection:
            if (key := users.key_of(connection, user)) is None:
                return None
            # A change of the catalogue raises the revisions of derived users alone.
            is_derived = users.derived(connection, [key])
            catalogue = 0 if is_derived else places.last_change(connection)
            return key, users.revision_of(connection, key), catalogue

    def _outlook(self, user: str, now_s: int) -> Outlook | None:
        if (version := self._version(user)) is None:
            return None
        history = self._history(user, version, now_s).until(now_s)
        return Outlook(self._timeline(version), history, now_s) if len(history.presences) else None

    def _history(self, user: str, version: Version, until_s: float = np.inf) -> History:
        tracked = self._tracked_days(version, until_s)
        return History.of(self._timeline(version), tracked, self._outings(user, version))

    def _fresh_outings(self, user: str, version: Version) -> np.ndarray:
        return outings_of(self._timeline(version), deriving.surroundings_of(self._context, user))

    def _tracked_days(self, version: Version, until_s: float = np.inf) -> np.ndarray:
        hours = self._tracked_hours(version)
        return np.unique(hours[hours[:, 0] <= until_s].sum(axis=1) // DAY_S)

    def _fresh_timeline(self, version: Version) -> UserTimeline:
        if (derived := self._context.last_derived) and derived[:2] == version[:2]:
            return derived[2]
        return deriving.timeline_of(self._context, version[0])

    def _fresh_tracked_hours(self, version: Version) -> np.ndarray:
        with self._context.database.read() as connection:
            return fixes.tracked_hours(connection, version[0])


def _guide_near(
    world: World, user: str, now_s: int, found: UserTimeline, subject: Subject, model: Model
) -> Guide:
    query = query_at(world, world.users.find(user), now_s, near=(subject.lat, subject.lon))
    own = found.identities(subject.label)
    filters = filters_of(world, query, user, subject.reach_m / 1000, own)
    if subject.place_kind:
        selection = Selector.of(world.places).select(conditions_of(kinds=[subject.place_kind]))
        filters = replace(filters, selection=selection)
    return Guide(world, query, filters, model)
