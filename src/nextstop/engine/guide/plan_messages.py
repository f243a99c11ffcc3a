"""What a plan says: why each place is in it, or why there is none for a stop."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from nextstop.core.geo import Position, apart_m, distance_m
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.core.records.guide import Recommendation, Wish
from nextstop.engine.guide.discover import explained_by
from nextstop.engine.guide.plan_search import UNFILTERED, PlanSearch
from nextstop.engine.guide.questions import filters_for
from nextstop.engine.guide.recommend import explained
from nextstop.engine.guide.stops import Asked
from nextstop.engine.places.selecting import own_private
from nextstop.models.base import Model
from nextstop.models.discovery.outing import (
    CONSIDERED,
    LEG_LIMITS_M,
    Leg,
    NoPlaceError,
)
from nextstop.models.discovery.stop_fit import Fit, fame_of
from nextstop.models.discovery.stop_times import (
    hour_at,
    mealtime,
)
from nextstop.models.query import Scores
from nextstop.models.serving.filters import Filters, allowed
from nextstop.models.serving.reasons import format_distance

HOURS_UNKNOWN = "Its hours are unknown, so check before you go"
NO_SHOW_KNOWN = "No show is known, so check what is on"
WELL_KNOWN = 4.0


def explained_stop(search: PlanSearch, leg: Leg, last: Leg | None, model: Model) -> Recommendation:
    world, places, guide = search.world, search.world.places, leg.guide
    origin = places.position(last.place) if last else search.origin
    if guide is None:
        alone = search.changed(
            **UNFILTERED | {"among": [places.ids[leg.place]]},
            kinds=None,
            wishes=(),
            open_only=False,
            radius_km=None,
        )
        guide = search.guide(filters_for(world, search.query, alone), origin, model)
    scores = guide.best(CONSIDERED, leg.ranked_at_s)
    if len((own := scores.take(scores.places == leg.place)).places):
        (place,) = explained_by(guide, own, leg.arrival_s)
    else:  # a kept place that would never be suggested, such as the user's home
        query = search.query._replace(at_s=leg.arrival_s, near=origin)
        (place,) = explained(world, query, Scores(np.array([leg.place]), np.zeros(1)))
        place.reasons[:] = ["You chose this stop"]
    ranked_from = place.distance_m is not None and f"{format_distance(place.distance_m)} away"
    # Being open sets no stop apart, since each either is or says that it may not be.
    reasons = [x for x in place.reasons if x != ranked_from and not x.startswith("Open ")]
    is_famous = fame_of(places, np.array([leg.place]))[0] >= WELL_KNOWN
    if is_famous and leg.guide and not any("well-known" in x for x in reasons):
        reasons.insert(int(leg.place in search.saved), "One of the better-known places here")
    away_m = origin and round(apart_m(origin, (place.lat, place.lon)), 1)
    if away_m is not None:
        first = "the middle of your group" if search.company.group else "your last visit"
        where = "the stop before" if last else first if search.query.near is None else None
        said = f"{format_distance(away_m)} {f'from {where}' if where else 'away'}"
        reasons.append("Next door to the stop before" if last and said.startswith("0 m") else said)
    meal, hour = leg.stop.meal, hour_at(search.zone, leg.arrival_s)
    if meal and not leg.stop.at_s and hour > mealtime(meal, search.zone).latest + 1:
        reasons.append(f"This is past the usual time for {meal}")
    if Fit(places, search.zone).custom(leg.place).is_show:
        reasons.append(NO_SHOW_KNOWN)
    elif place.is_open is None and (place.opening_hours or not places[leg.place].private):
        reasons.append(HOURS_UNKNOWN)
    if place.holiday:
        reasons.append(f"Its hours may differ on {place.holiday}")
    return replace(place, distance_m=away_m, reasons=reasons)


def why_not(search: PlanSearch, stop: Asked, error: NoPlaceError) -> str:
    when = local_datetime(error.arrival_s, offset_at(search.zone, error.arrival_s))
    which = f"For stop {error.number + 1},"
    if error.is_too_soon:
        return f"{which} {stop.words!r}, the stops before it leave no time by {when:%H:%M}."
    if stop.kept:
        name = search.world.places[search.world.places.ids.find(stop.kept)].name or stop.kept
        return f"{which} {name} is kept but does not fit at {when:%a %H:%M}. Try another time."
    reach_m = search.radius_m or LEG_LIMITS_M[-1]
    what = f"{stop.words} place" if stop.is_broad else f"place for {stop.words!r}"
    none = f"{which} no {what} within {reach_m / 1000:g} km"
    if re.search(r",|\bthen\b", stop.words):
        none = f"Each stop needs a string of its own. {none}"
    if blamed := _blamed(search, stop):
        if len(stop.wishes) == 1 and blamed == _told(stop.wishes[0][0]):
            return f"{none} is known ({stop.wishes[0][0].meaning}). Try other words."
        return f"{none} is left with {blamed}. Try without that, or somewhere else."
    state = "is known to be open (open_only)" if search.is_open_only(stop) else "could be open"
    return f"{none} {state} on arrival, {when:%a %H:%M}. Try another time, stop or position."


def _blamed(search: PlanSearch, stop: Asked) -> str | None:
    """The first wish or filter after which no place is left, whatever the time."""
    # From the last word, so that for "art museum" it is the art that is missing.
    wishes = [*reversed(stop.wishes), *search.request.wishes]
    steps: list[tuple[str, dict[str, Any]]] = [
        (_told(wish), {"wishes": wishes[: i + 1]}) for i, (wish, _) in enumerate(wishes)
    ]
    steps += [(f"the filter {x}", {x: vars(search.request)[x]}) for x in UNFILTERED]
    changes, nearest_m = dict(UNFILTERED), 0.0
    for name, change in steps:
        changes |= change
        nearest_m = _nearest_m(search, search.filters(stop, **changes), stop.sets("near"))
        if nearest_m > max(search.radius_m or 0, LEG_LIMITS_M[-1]):
            return name
    for wish, sets in stop.wishes:
        if nearest_m > 1000 * sets.get("radius_km", math.inf):
            return _told(wish)
    return "the filter radius_km" if nearest_m > (search.radius_m or math.inf) else None


def _nearest_m(search: PlanSearch, filters: Filters, near: Position | None) -> float:
    world, table, origin = search.world, search.world.places.table, near or search.origin
    rows = filters.selection.rows if filters.selection else world.places.public()
    rows = np.append(rows, own_private(world, search.request.user))
    anywhere = replace(filters, open_at_s=None, radius_m=None)
    rows = rows[allowed(world, search.query, rows, anywhere)]
    if not len(rows) or origin is None:
        return 0 if len(rows) else math.inf
    return float(distance_m(*origin, table["lat"][rows], table["lon"][rows]).min())


def why_no_day(search: PlanSearch, start_s: int) -> str:
    when = local_datetime(start_s, offset_at(search.zone, start_s))
    anything = search.filters(Asked("", ()), **UNFILTERED, wishes=())
    if _nearest_m(search, anything, None) > LEG_LIMITS_M[-1]:
        return "No place for a day out is known near here. Import the town's places first."
    return f"No place for a day out from {when:%a %H:%M} is near, open and passes the filters."


def _told(wish: Wish) -> str:
    return f"{wish.words!r} ({wish.meaning})"
