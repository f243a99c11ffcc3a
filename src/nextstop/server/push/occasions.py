"""Whether a user has a choice to make just now, and whether there is something good to say."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property, partial
from typing import Any

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.geo import Position, apart_m
from nextstop.core.history.timeline import HOME
from nextstop.core.limits import MAX_PLACE_IDS, MAX_RECOMMENDATIONS
from nextstop.core.local_time import HOUR_S, zone_named
from nextstop.core.places.kinds import DESTINATIONS, KINDS
from nextstop.core.records.accounts import Occasion
from nextstop.core.records.guide import Recommendation
from nextstop.core.records.habits import Arrival
from nextstop.core.records.history import Fix
from nextstop.engine.accounts.notifications import Recipient
from nextstop.mining.areas import needs_no_preposition
from nextstop.mining.timeline import UserTimeline
from nextstop.mining.timeline.building import TimelineArea
from nextstop.models.discovery import usual_hours
from nextstop.models.discovery.stop_times import custom_of
from nextstop.server.push import travel, wording
from nextstop.server.push.absence import is_absent
from nextstop.server.push.pacing import SAME_ARRIVAL_S, Pacing
from nextstop.server.push.wording import Origin, Push
from nextstop.server.service import Service

OUTING_KINDS, SIGHT_KINDS = ["food", "cafe", "nightlife", "culture"], ["culture", "outdoors"]
# Of the usual lowest probability. GPS misnames many stops in a dense street, so a routine by kind
# is kept more often than its forecast says.
BY_KIND_SHARE = 0.7
# How often a routine gets a push. Someone who always goes to one place has little to choose.
CHANGING_EVERY_DAYS, FIXED_EVERY_DAYS = 2, 14
PLAIN_EVERY_DAYS, PLAIN_M = 7, 400  # of a place that is only new, close and open
OUTING_KM, SAVED_KM, TOWN_KM, ARRIVAL_KM = 0.8, 0.6, 2, 3
CONSIDERED, NEXT_DOOR_M = 30, 60
STAYS_OPEN_S = 45 * 60
# How far into the hours when its kind is usually shut, from 0 to 1, a place may be suggested.
ODD_HOUR_IF_OPEN, ODD_HOUR_IF_UNKNOWN = 0.75, 0.25
TOWN_LASTS_S = 2 * HOUR_S
LEAVE_NOTICE_S, SHORTEST_JOURNEY_S, SET_OFF_M = 10 * 60, 15 * 60, 300


def subject_of(arrival: Arrival) -> str:
    return arrival.place_kind or arrival.area_id


def _fame(place: Recommendation) -> float:
    return fame if isinstance(fame := place.tags.get("fame"), int | float) else 0


class Occasions:
    """One look at one user."""

    def __init__(self, service: Service, recipient: Recipient, now_s: int) -> None:
        self._engine, self._context = service.engine, service.context
        self._options, self._preferences = service.settings.push, recipient.preferences
        self._user, self._now_s = recipient.user, now_s
        self._now = datetime.fromtimestamp(now_s, UTC)

    def coming(self) -> Iterator[tuple[float, Callable[[Pacing], Push | None]]]:
        """From when each push may go, and what then chooses it or finds nothing to say."""
        if self._timeline is None:
            return
        if town := self._town:
            yield town.settled_s, partial(self._in_town, town)
        for arrival in self._arrivals:
            least = self._options.min_probability * (BY_KIND_SHARE if arrival.place_kind else 1)
            if arrival.probability < least or not arrival.time_known:
                continue
            if self._preferences.time_to_leave and (leave_at := self._leave_at(arrival)):
                due_s = leave_at.timestamp() - LEAVE_NOTICE_S
                yield due_s, partial(self._to_leave, arrival, leave_at)
            if self._preferences.every_arrival or self._outing(arrival) or self._saved_at(arrival):
                due_s = arrival.time.timestamp() - self._options.lead_s
                yield due_s, partial(self._before, arrival)

    def still_holds(self, push: Push) -> bool:
        """While a retry waited, the user may have arrived or gone off, or the place have gone."""
        if push.arrival is None:
            is_due = self._town is not None
        else:
            is_due = any(
                subject_of(x) == subject_of(push.arrival)
                and abs(x.time.timestamp() - push.time.timestamp()) <= SAME_ARRIVAL_S
                for x in self._arrivals
            )
        if push.occasion == "leave":
            return is_due and not self._has_set_off()
        if not is_due or push.place is None:
            return is_due
        at = push.time if push.arrival else self._now
        return bool(self._places((push.place.lat, push.place.lon), at, among=[push.place.place_id]))

    def _before(self, arrival: Arrival, pacing: Pacing) -> Push | None:
        subject, arrival_s = subject_of(arrival), int(arrival.time.timestamp())
        kind = self._outing(arrival)
        if any(pacing.is_announced("arrival", x, arrival_s) for x in (subject, kind) if x):
            return None
        spot = arrival.lat, arrival.lon
        if kind and self._timeline and is_absent(self._timeline, spot, arrival_s, self._now_s):
            return None
        fresh = partial(self._fresh, pacing, spot, arrival.time)
        origin = self._origin(arrival)

        def push(occasion: Occasion, words: tuple[str, str], place: Recommendation | None) -> Push:
            about = (
                occasion,
                subject if occasion == "arrival" else kind or subject,
                arrival.time,
                arrival_s,
                *words,
            )
            return Push(*about, arrival=arrival, place=place, is_saved=self._is_saved(place))

        if kind:
            is_fixed = not arrival.place_kind
            rests = partial(pacing.routine_rests, kind, arrival_s)
            if not rests(FIXED_EVERY_DAYS if is_fixed else CHANGING_EVERY_DAYS):
                found = self._varied(fresh(radius_km=OUTING_KM, kinds=[kind]), pacing)
                good = [x for x in found if wording.good_reasons(x)]
                if not good and not is_fixed and not rests(PLAIN_EVERY_DAYS):
                    good = [x for x in found if x.is_open and (x.distance_m or 0) <= PLAIN_M]
                for place in good[:1]:
                    return push("outing", wording.for_outing(arrival, place, origin), place)
        if (near := self._saved_at(arrival)) and not pacing.reminders_rest():
            for place in fresh(among=near, kinds=list(DESTINATIONS))[:1]:
                return push("saved", wording.for_saved(arrival, place, origin), place)
        if self._preferences.every_arrival:
            best = next(iter(fresh(radius_km=ARRIVAL_KM)), None)
            return push("arrival", wording.for_arrival(arrival, best, origin), best)
        return None

    def _in_town(self, town: travel.TownStay, pacing: Pacing) -> Push | None:
        if pacing.had_town_since(town.trip_began_s):
            return None
        now = self._now.astimezone(zone_named(town.zone))
        fresh = partial(self._fresh, pacing, town.at, now, radius_km=TOWN_KM)
        sights = sorted(fresh(kinds=SIGHT_KINDS), key=_fame, reverse=True)
        for place in sights + fresh(kinds=OUTING_KINDS):
            if wording.good_reasons(place):
                about = now, self._now_s + TOWN_LASTS_S, *wording.for_town(place, now, town.at)
                saved = self._is_saved(place)
                return Push("town", "", *about, "/#/discover", place=place, is_saved=saved)
        return None

    def _to_leave(self, arrival: Arrival, leave_at: datetime, pacing: Pacing) -> Push | None:
        subject, leave_s = subject_of(arrival), leave_at.timestamp()
        if self._now_s >= leave_s or self._has_set_off():
            return None
        if pacing.is_announced("leave", subject, int(arrival.time.timestamp())):
            return None
        words = wording.for_leaving(arrival, leave_at)
        return Push("leave", subject, arrival.time, leave_s, *words, arrival=arrival)

    def _leave_at(self, arrival: Arrival) -> datetime | None:
        """Nobody is late for home or for lunch out, or needs telling to walk round the corner."""
        leave_at, area = arrival.leave_at, self._area(arrival)
        if leave_at is None or area is None or area.role == HOME:
            return None
        is_far = arrival.time.timestamp() - leave_at.timestamp() >= SHORTEST_JOURNEY_S
        return leave_at if is_far else None

    def _has_set_off(self) -> bool:
        if not self._timeline or not self._fixes:
            return False
        last = next(x for x in reversed(self._timeline.visits) if x.start_s <= self._now_s)
        fix, area = self._fixes[-1], self._timeline.areas[last.area]
        away_m = apart_m(area[:2], (fix.lat, fix.lon)) - (fix.accuracy_m or 0)
        return fix.time.timestamp() > last.end_s and away_m > SET_OFF_M

    def _outing(self, arrival: Arrival) -> str | None:
        """The kind of place that the user goes out to then, if they do."""
        kinds = [arrival.place_kind]
        if not kinds[0] and (area := self._area(arrival)) and not area.role and not area.workplaces:
            kinds = [x.kind for x in area.own_places]
        return next((x for x in OUTING_KINDS if x in kinds), None)

    def _area(self, arrival: Arrival) -> TimelineArea | None:
        """None for a routine by kind, whose area is only a landmark."""
        return None if arrival.place_kind else self._areas.get(arrival.area_id)

    def _origin(self, arrival: Arrival) -> Origin:
        area = self._areas.get(arrival.area_id)
        if area and area.name in arrival.area_name and not needs_no_preposition(area.name):
            return Origin(area.name, area[:2])
        return Origin("where you usually go", (arrival.lat, arrival.lon))

    @cached_property
    def _areas(self) -> dict[str, TimelineArea]:
        found = self._timeline
        return dict(zip(found.area_ids, found.areas, strict=True)) if found else {}

    def _saved_at(self, arrival: Arrival) -> list[str]:
        at = arrival.lat, arrival.lon
        return [x for x, spot in self._saved.items() if apart_m(at, spot) <= SAVED_KM * 1000]

    def _is_saved(self, place: Recommendation | None) -> bool:
        return place is not None and place.place_id in self._saved

    def _fresh(
        self, pacing: Pacing, near: Position, at: datetime, **filters: Any
    ) -> list[Recommendation]:
        """Best first, without what earlier pushes and their answers rule out."""
        unwanted = set(pacing.recent_places())
        for place_id in pacing.fewer_like():
            with suppress(NotFoundError):
                alike = self._engine.similar(
                    place_id, MAX_RECOMMENDATIONS, user=self._user, near=near, radius_km=ARRIVAL_KM
                )
                unwanted.update(x.place_id for x in alike)
        exclude = list(unwanted - self._saved.keys())[:MAX_PLACE_IDS]
        found = self._places(near, at, exclude=exclude, **filters)
        rested = (x for x in found if not pacing.place_rests(x, self._is_saved(x)))
        return [x for x in rested if self._is_saved(x) or self._is_a_find(x)]

    def _is_a_find(self, place: Recommendation) -> bool:
        """A theatre may have nothing on. And GPS cannot tell a user's haunt from its neighbour."""
        at = place.lat, place.lon
        is_next_door = any(apart_m(at, x[:2]) <= NEXT_DOOR_M for x in self._areas.values())
        return not is_next_door and not custom_of(place.category or "").is_show

    def _varied(self, places: list[Recommendation], pacing: Pacing) -> list[Recommendation]:
        """Someone who likes sushi does not want a week of it, or a place that they passed over."""
        had: set[str] = set()
        for place_id in pacing.recent_outings():
            with suppress(NotFoundError):
                had.update(wording.cuisines(self._engine.as_user(self._user).place(place_id).tags))
        return [
            x
            for x in places
            if self._is_saved(x)
            or (had.isdisjoint(wording.cuisines(x.tags)) and not pacing.pushes_of(x))
        ]

    def _places(self, near: Position, at: datetime, **filters: Any) -> list[Recommendation]:
        """Those with a name, to which there is time to go."""
        count = min(max(CONSIDERED, len(filters.get("among", ()))), MAX_RECOMMENDATIONS)
        found = self._engine.discover(self._user, count, now=self._now, at=at, near=near, **filters)
        at_s, named = int(at.timestamp()), [x for x in found if x.name and x.kind]
        return [
            place
            for place, oddness in zip(named, self._oddness(named, at_s), strict=True)
            if oddness <= (ODD_HOUR_IF_OPEN if place.is_open else ODD_HOUR_IF_UNKNOWN)
            and not (place.open_until and place.open_until.timestamp() < at_s + STAYS_OPEN_S)
        ]

    def _oddness(self, places: Sequence[Recommendation], at_s: int) -> np.ndarray:
        kinds = np.array([KINDS.index(x.kind) for x in places], int)
        with self._context.world() as world:
            rows = np.array([world.places.ids.find(x.place_id) for x in places], int)
            sorts = usual_hours.sorts_of(world, rows, kinds)
            penalties = usual_hours.penalty_at(world, rows, sorts, at_s)
        return np.asarray(penalties / usual_hours.SHUT_PENALTY)

    @cached_property
    def _timeline(self) -> UserTimeline | None:
        return self._context.habits.timeline(self._user)

    @cached_property
    def _arrivals(self) -> list[Arrival]:
        return self._engine.forecast(self._user, 1, now=self._now)

    @cached_property
    def _saved(self) -> dict[str, Position]:
        found = self._engine.feedback(self._user, "save")
        return {x.place.id: (x.place.lat, x.place.lon) for x in found}

    @cached_property
    def _fixes(self) -> list[Fix]:
        since_s = self._now_s - travel.SEEN_WITHIN_S
        return self._context.days.fixes(self._user, since_s, self._now_s + 1, 2**31)

    @cached_property
    def _town(self) -> travel.TownStay | None:
        found = self._timeline
        return travel.strange_town(found, self._fixes, self._now_s) if found else None
