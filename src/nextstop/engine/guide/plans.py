"""From a caller's stops to an outing."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import Position, apart_m, distance_m
from nextstop.core.limits import MAX_STOPS
from nextstop.core.local_time import local_datetime, offset_at, zone_at
from nextstop.core.records.guide import PlannedStop, Recommendation, Wish
from nextstop.core.world import NOTHING_SAID, World
from nextstop.engine.dispatch import performs
from nextstop.engine.friends.views import FriendViews
from nextstop.engine.guide.discover import company_for, explained_by
from nextstop.engine.guide.fallback import or_built_in_guide
from nextstop.engine.guide.lists import world_for
from nextstop.engine.guide.questions import filters_for, query_of, seconds
from nextstop.engine.guide.recommend import explained
from nextstop.engine.guide.stops import Asked, asked_for, with_choices
from nextstop.engine.guide.wishes import granting
from nextstop.engine.places.selecting import own_private
from nextstop.engine.services import Context
from nextstop.models.base import Model
from nextstop.models.discovery import outing
from nextstop.models.discovery.guide import Guide
from nextstop.models.discovery.outing import (
    END_OF_NIGHT,
    Leg,
    NoPlaceError,
    day_at,
    hour_at,
    moment_s,
)
from nextstop.models.discovery.stop_times import custom_of, day_from, mealtime
from nextstop.models.query import Scores
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.reasons import format_distance
from nextstop.operations.caller import Caller
from nextstop.operations.plans import PlanOperations
from nextstop.operations.table import Request

HOURS_UNKNOWN = "Its hours are unknown, so check before you go"
NO_SHOW_KNOWN = "No show is known, so check what is on"
WORTH_THE_WAY_M, MOST_FAMOUS, LEAST_FAME = 5000.0, 15, 2.0
WELL_KNOWN = 4.0
EARLY, MORNING = 8, 10  # local hours
_UNFILTERED: dict[str, Any] = dict.fromkeys(["where", "categories", "among"]) | {"exclude": ()}


@performs(PlanOperations.plan)
def plan(context: Context, caller: Caller, request: Request) -> list[PlannedStop]:
    request = granting(request, request.wishes)
    if request.kinds is None:
        stops = _a_day(context, request)
    elif words := checks.texts("kinds", request.kinds, MAX_STOPS):
        stops = asked_for(context, request, words)
    else:
        raise InputError("kinds must have a stop, or be left out for a whole day.", "kinds")
    return _planned(context, request, with_choices(context, request, stops))


def _planned(context: Context, request: Request, stops: Sequence[Asked]) -> list[PlannedStop]:
    with world_for(context, [request.user]) as world:
        planner = _Planner(world, request, context.friend_views)
        return or_built_in_guide(context.model_in_use().guide, lambda x: planner.plan(stops, x))


def _a_day(context: Context, request: Request) -> list[Asked]:
    with world_for(context, [request.user]) as world:
        planner = _Planner(world, request, context.friend_views)
        words = day_from(hour_at(planner.zone, planner.start_s), planner.zone)
    stops = [
        x._replace(is_chosen=False, is_optional=True) for x in asked_for(context, request, words)
    ]
    if not (request.keep or request.times):
        return stops
    # Their numbers are those of the plan that the caller saw, which may have lacked some stops.
    seen = [x.words for x in _planned(context, Request(**vars(request) | {"exclude": ()}), stops)]
    return [x._replace(is_chosen=False) for x in asked_for(context, request, seen)]


class _Planner:
    def __init__(self, world: World, request: Request, views: FriendViews) -> None:
        self._world, self._request = world, request
        query = query_of(world, request.user, request.now, None, request.near)
        if request.start is not None:
            seconds(world, request.user, query.near, "start", request.start)  # so that it is named
            query = query_of(world, request.user, request.now, request.start, request.near)
        self._query, self._company = query, company_for(views, world, query, request)
        self._origin = query.position(world)
        if self._company.group and query.near is None:
            self._origin = self._company.group.centre
        self._radius_m = filters_for(world, query, self._changed(kinds=None)).radius_m
        self._saved = world.personal.get(query.user, NOTHING_SAID).saved
        anywhere = map(world.places.position, world.places.public()[:1].tolist())
        self.zone = zone_at(*(self._origin or next(anywhere, (0, 0))))
        self.start_s = query.at_s or query.now_s

    def plan(self, asked: Sequence[Asked], model: Model) -> list[PlannedStop]:
        start_s = self._start_s(asked)
        is_fixed, places = self._request.start is not None, self._world.places
        setting = outing.Setting(
            places,
            self.zone,
            start_s,
            is_fixed,
            self._origin,
            self._radius_m,
            frozenset(self._saved),
        )
        stops = list(self._stops(asked, start_s, model))
        try:
            legs = outing.outing(setting, stops)
        except NoPlaceError as error:
            raise NotFoundError(self._why_not(asked[error.number], error), "kinds") from None
        found: list[PlannedStop] = []
        for last, leg in zip([None, *legs], legs, strict=False):
            place = self._explained(leg, last, model)
            arrival = local_datetime(
                leg.arrival_s, offset_at(places[leg.place].zone, leg.arrival_s)
            )
            free = (leg.arrival_s - last.departure_s) // 60 - leg.travel_minutes if last else 0
            words = asked[leg.number].words
            found.append(
                PlannedStop(place, arrival, leg.stay_minutes, leg.travel_minutes, free, words)
            )
        return found

    def _start_s(self, asked: Sequence[Asked]) -> int:
        """With no `start`, a plan whose times have passed is for tomorrow."""
        zone, start_s = self.zone, self.start_s
        today, hour = day_at(zone, start_s), hour_at(zone, start_s)
        if asked[0].day and (day := day_at(zone, int(asked[0].day.timestamp()))) != today:
            return moment_s(zone, day, hour if self._request.start else MORNING)
        if self._request.start is None and not any(x.day or x.is_optional for x in asked):
            ends = (
                x.meal and mealtime(x.meal, zone).latest + 1 if x.hour is None else x.hour
                for x in asked
            )
            if any(x and END_OF_NIGHT <= x < hour for x in ends):
                first = asked[0].meal and mealtime(asked[0].meal, zone).best
                return moment_s(zone, today + 1, min(first or MORNING, MORNING))
        return start_s

    def _stops(self, asked: Sequence[Asked], start_s: int, model: Model) -> Iterator[outing.Stop]:
        zone, day, after_s = self.zone, day_at(self.zone, start_s), start_s
        for i, each in enumerate(asked):
            at_s, from_s = None, 0
            if each.day and (named := day_at(zone, int(each.day.timestamp()))) > day:
                day, from_s = named, moment_s(zone, named, MORNING)
            if each.hour is not None:
                at_s = moment_s(zone, day, each.hour)
                if at_s < after_s and each.hour < END_OF_NIGHT:
                    at_s = moment_s(zone, day + 1, each.hour)
                after_s = at_s
            elif each.is_optional and not i and END_OF_NIGHT <= hour_at(zone, start_s) < EARLY:
                from_s = moment_s(zone, day, EARLY)
            yield outing.Stop(
                each.words,
                self._guides(each, model),
                kind=each.kind,
                kept=None if each.kept is None else self._world.places.ids.find(each.kept),
                around=each.sets("near"),
                at_s=at_s,
                from_s=from_s,
                meal=each.meal,
                is_food=each.is_food,
                is_broad=each.is_broad,
                open_only=each.kept is None and self._is_open_only(each),
                is_optional=each.is_optional,
            )

    def _is_open_only(self, stop: Asked) -> bool:
        return bool(self._request.open_only or stop.sets("open_only"))

    def _changed(self, **changes: Any) -> Request:
        return Request(**vars(self._request) | changes)

    def _filters(self, stop: Asked, **changes: Any) -> Filters:
        wishes = [*self._request.wishes, *stop.wishes]
        own = {"kinds": None, "wishes": wishes, "open_only": self._is_open_only(stop)}
        return filters_for(self._world, self._query, self._changed(**own | changes))

    def _guide(self, filters: Filters, near: Position | None, model: Model) -> Guide:
        return Guide(self._world, self._query._replace(near=near), filters, model, self._company)

    def _guides(self, stop: Asked, model: Model) -> outing.Guides:
        filters, most_m = self._filters(stop), 1000 * (stop.sets("radius_km") or math.inf)
        worthy = self._worth_the_way(filters, stop.sets("near") or self._origin)
        special = worthy and self._filters(stop, among=worthy)

        @cache
        def guide(is_special: bool, near: Position | None, radius_m: float | None) -> Guide:
            own = special if special and is_special else filters
            return self._guide(
                replace(own, radius_m=radius_m and min(radius_m, most_m)), near, model
            )

        def guides(near: Position | None, radius_m: float | None) -> list[Guide]:
            wider_m = radius_m and max(radius_m, WORTH_THE_WAY_M)
            return [
                guide(False, near, radius_m),
                *([guide(True, near, wider_m)] if special else []),
            ]

        return guides

    def _worth_the_way(self, filters: Filters, origin: Position | None) -> list[str]:
        """The saved and the famous, which the nearest places would otherwise crowd out."""
        places, selection = self._world.places, filters.selection
        rows = np.array(self._saved, np.int32)
        if origin is None:
            return []
        if selection:
            near = selection.nearest(origin, 5000, WORTH_THE_WAY_M)
            fame = outing.fame_of(places, near)
            best = np.argsort(-fame, kind="stable")[:MOST_FAMOUS]
            rows = np.append(rows[selection.passes(rows)], near[best[fame[best] >= LEAST_FAME]])
        return [places.ids[row] for row in rows.tolist()]

    def _explained(self, leg: Leg, last: Leg | None, model: Model) -> Recommendation:
        world, places, guide = self._world, self._world.places, leg.guide
        origin = places.position(last.place) if last else self._origin
        if guide is None:
            alone = self._changed(
                **_UNFILTERED | {"among": [places.ids[leg.place]]},
                kinds=None,
                wishes=(),
                open_only=False,
                radius_km=None,
            )
            guide = self._guide(filters_for(world, self._query, alone), origin, model)
        scores = guide.best(outing.CONSIDERED, leg.ranked_at_s)
        if len((own := scores.take(scores.places == leg.place)).places):
            (place,) = explained_by(guide, own, leg.arrival_s)
        else:  # a kept place that would never be suggested, such as the user's home
            query = self._query._replace(at_s=leg.arrival_s, near=origin)
            (place,) = explained(world, query, Scores(np.array([leg.place]), np.zeros(1)))
            place.reasons[:] = ["You chose this stop"]
        ranked_from = place.distance_m is not None and f"{format_distance(place.distance_m)} away"
        reasons = [x for x in place.reasons if x != ranked_from]
        is_famous = outing.fame_of(places, np.array([leg.place]))[0] >= WELL_KNOWN
        if is_famous and leg.guide and not any("well-known" in x for x in reasons):
            reasons.insert(int(leg.place in self._saved), "One of the better-known places here")
        away_m = origin and round(apart_m(origin, (place.lat, place.lon)), 1)
        if away_m is not None:
            first = "the middle of your group" if self._company.group else "your last visit"
            where = "the stop before" if last else first if self._query.near is None else None
            reasons.append(f"{format_distance(away_m)} {f'from {where}' if where else 'away'}")
        if custom_of(places.categories[places.table["guide_category"][leg.place]]).is_show:
            reasons.append(NO_SHOW_KNOWN)
        elif place.is_open is None and (place.opening_hours or not places[leg.place].private):
            reasons.append(HOURS_UNKNOWN)
        if place.holiday:
            reasons.append(f"Its hours may differ on {place.holiday}")
        return replace(place, distance_m=away_m, reasons=reasons)

    def _why_not(self, stop: Asked, error: NoPlaceError) -> str:
        when = local_datetime(error.arrival_s, offset_at(self.zone, error.arrival_s))
        which = f"For stop {error.number + 1},"
        if error.is_too_soon:
            return f"{which} {stop.words} at {when:%H:%M}, the stops before it leave no time."
        if stop.kept:
            name = self._world.places[self._world.places.ids.find(stop.kept)].name or stop.kept
            return f"{which} {name} is kept but does not fit at {when:%a %H:%M}. Try another time."
        reach_m = self._radius_m or outing.LEG_LIMITS_M[-1]
        what = f"{stop.words} place" if stop.is_broad else f"place for {stop.words!r}"
        none = f"{which} no {what} within {reach_m / 1000:g} km"
        if stop.is_optional:
            return (
                f"No place for a day out from {when:%a %H:%M} is near, open and passes the filters."
            )
        if blamed := self._blamed(stop):
            if len(stop.wishes) == 1 and blamed == _told(stop.wishes[0][0]):
                return f"{none} is known ({stop.wishes[0][0].meaning}). Try other words."
            return f"{none} is left with {blamed}. Try without that, or somewhere else."
        state = "is known to be open (open_only)" if self._is_open_only(stop) else "could be open"
        return f"{none} {state} on arrival, {when:%a %H:%M}. Try another time, stop or position."

    def _blamed(self, stop: Asked) -> str | None:
        """The first wish or filter after which no place is left, whatever the time."""
        wishes = [*stop.wishes, *self._request.wishes]
        steps: list[tuple[str, dict[str, Any]]] = [
            (_told(wish), {"wishes": wishes[: i + 1]}) for i, (wish, _) in enumerate(wishes)
        ]
        steps += [(f"the filter {x}", {x: vars(self._request)[x]}) for x in _UNFILTERED]
        changes, nearest_m = dict(_UNFILTERED), 0.0
        for name, change in steps:
            changes |= change
            nearest_m = self._nearest_m(self._filters(stop, **changes), stop.sets("near"))
            if nearest_m > max(self._radius_m or 0, outing.LEG_LIMITS_M[-1]):
                return name
        for wish, sets in stop.wishes:
            if nearest_m > 1000 * sets.get("radius_km", math.inf):
                return _told(wish)
        return "the filter radius_km" if nearest_m > (self._radius_m or math.inf) else None

    def _nearest_m(self, filters: Filters, near: Position | None) -> float:
        world, table, origin = self._world, self._world.places.table, near or self._origin
        rows = filters.selection.rows if filters.selection else world.places.public()
        rows = np.append(rows, own_private(world, self._request.user))
        anywhere = replace(filters, open_at_s=None, radius_m=None)
        rows = rows[allowed(world, self._query, rows, anywhere)]
        if not len(rows) or origin is None:
            return 0 if len(rows) else math.inf
        return float(distance_m(*origin, table["lat"][rows], table["lon"][rows]).min())


def _told(wish: Wish) -> str:
    return f"{wish.words!r} ({wish.meaning})"
