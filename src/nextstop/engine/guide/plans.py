"""From a caller's stops and times to an outing."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import apart_m
from nextstop.core.limits import MAX_STOPS
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.core.records.guide import PlannedStop
from nextstop.core.records.trips import Mode
from nextstop.engine.dispatch import performs
from nextstop.engine.guide.fallback import or_built_in_guide
from nextstop.engine.guide.lists import world_for
from nextstop.engine.guide.plan_messages import explained_stop, why_no_day, why_not
from nextstop.engine.guide.plan_search import PlanSearch
from nextstop.engine.guide.stops import Asked, asked_for, with_choices
from nextstop.engine.guide.wishes import granting
from nextstop.engine.services import Context
from nextstop.mining.trips.journeys import Pace
from nextstop.models.base import Model
from nextstop.models.discovery.outing import (
    Leg,
    NoPlaceError,
    Setting,
    outing,
    travel,
)
from nextstop.models.discovery.stop_fit import Stop
from nextstop.models.discovery.stop_times import (
    END_OF_NIGHT,
    MORNING,
    day_at,
    hour_at,
    mealtime,
    moment_s,
)
from nextstop.models.discovery.whole_day import WORDS, whole_day
from nextstop.operations.caller import Caller
from nextstop.operations.plans import PlanOperations
from nextstop.operations.table import Request

EARLY = 8  # the local hour before which no whole day begins


@performs(PlanOperations.plan)
def plan(context: Context, caller: Caller, request: Request) -> list[PlannedStop]:
    request = granting(request, request.wishes)
    if request.kinds is not None:
        if not (words := checks.texts("kinds", request.kinds, MAX_STOPS)):
            raise InputError("kinds must have a stop, or be left out for a whole day.", "kinds")
        stops = asked_for(context, request, words)
    else:
        usual = {x.words: x._replace(is_chosen=False) for x in asked_for(context, request, WORDS)}
        optional = [x._replace(is_optional=True) for x in usual.values()]
        if not (request.keep or request.times):
            return _planned(context, request, _whole_day, optional)
        stops = [usual[x.words] for x in _day_seen(context, request, optional)]
    return _planned(context, request, _given_stops, with_choices(context, request, stops))


def _day_seen(context: Context, request: Request, optional: Sequence[Asked]) -> list[PlannedStop]:
    """The day whose stops `keep` and `times` count. It came before some of `exclude`."""
    keep = request.keep.items() if isinstance(request.keep, Mapping) else ()
    excluded, days = list(request.exclude), []
    for count in sorted({0, max(len(excluded) - 1, 0), len(excluded)}):
        before = Request(**vars(request) | {"exclude": excluded[:count]})
        days.append(day := _planned(context, before, _whole_day, optional))
        ids = dict(enumerate(x.place.place_id for x in day))
        if all(ids.get(i) == place_id for i, place_id in keep):
            return day
    return days[0]


def _planned(
    context: Context,
    request: Request,
    arrange: Callable[[PlanSearch, Sequence[Asked], Model], list[Leg]],
    asked: Sequence[Asked],
) -> list[PlannedStop]:
    def planned(model: Model) -> list[PlannedStop]:
        legs = arrange(search, asked, model)
        return [
            PlannedStop(
                explained_stop(search, leg, last, model),
                local_datetime(
                    leg.arrival_s, offset_at(world.places[leg.place].zone, leg.arrival_s)
                ),
                leg.stay_minutes,
                leg.travel_minutes,
                leg.free_minutes(last),
                leg.stop.words,
                mode(last, leg) if last else None,
            )
            for last, leg in zip([None, *legs], legs, strict=False)
        ]

    def mode(last: Leg, leg: Leg) -> Mode:
        away_m = apart_m(*(world.places.position(x.place) for x in (last, leg)))
        return travel(search.own_way, away_m)[0]

    own = None if request.with_users else context.travels.of(request.user)  # friends may not cycle
    pace = own.pace(context.days.now_s(request.user, request.now)) if own else Pace([])
    with world_for(context, [request.user]) as world:
        search = PlanSearch(world, request, context.friend_views, pace)
        return or_built_in_guide(context.model_in_use().guide, planned)


def _given_stops(search: PlanSearch, asked: Sequence[Asked], model: Model) -> list[Leg]:
    setting = _setting(search, asked)
    try:
        return outing(setting, list(_stops(search, asked, setting.start_s, model)))
    except NoPlaceError as error:
        raise NotFoundError(why_not(search, asked[error.number], error), "kinds") from None


def _whole_day(search: PlanSearch, asked: Sequence[Asked], model: Model) -> list[Leg]:
    setting = _setting(search, asked)
    try:
        return whole_day(
            setting, {x.words: x for x in _stops(search, asked, setting.start_s, model)}
        )
    except NoPlaceError:
        raise NotFoundError(why_no_day(search, setting.start_s), "kinds") from None


def _setting(search: PlanSearch, asked: Sequence[Asked]) -> Setting:
    start_s, is_fixed = _start_s(search, asked), search.request.start is not None
    places, saved = search.world.places, frozenset(search.saved)
    around = search.origin, search.radius_m
    return Setting(places, search.zone, start_s, is_fixed, *around, saved, search.own_way)


def _start_s(search: PlanSearch, asked: Sequence[Asked]) -> int:
    request, zone, start_s = search.request, search.zone, search.start_s
    today, hour, first = day_at(zone, start_s), hour_at(zone, start_s), asked[0]
    if not first.is_chosen:
        return _start_of_day_s(search)
    if first.day and (day := day_at(zone, int(first.day.timestamp()))) != today:
        return moment_s(zone, day, hour if request.start else MORNING)
    if request.start is None and not any(x.day for x in asked):  # what has passed is for tomorrow
        ends = (
            x.meal and mealtime(x.meal, zone).latest + 1 if x.hour is None else x.hour
            for x in asked
        )
        if any(x and END_OF_NIGHT <= x < hour for x in ends):
            meal = first.meal and mealtime(first.meal, zone).best
            return moment_s(zone, today + 1, min(meal or MORNING, MORNING))
    return start_s


def _start_of_day_s(search: PlanSearch) -> int:
    """A date with no time, or a word such as "tomorrow", means from that morning."""
    request, zone = search.request, search.zone
    day, hour = day_at(zone, search.start_s), hour_at(zone, search.start_s)
    has_time = [bool(x.clock) for x, sets in request.wishes if "start" in sets]
    is_later = day != day_at(zone, search.query.now_s)
    if (is_later and not any(has_time)) if has_time else (request.start and not hour):
        return moment_s(zone, day, MORNING)
    return moment_s(zone, day, EARLY) if END_OF_NIGHT <= hour < EARLY else search.start_s


def _stops(
    search: PlanSearch, asked: Sequence[Asked], start_s: int, model: Model
) -> Iterator[Stop]:
    zone, day, after_s = search.zone, day_at(search.zone, start_s), start_s
    for each in asked:
        at_s, from_s = None, 0
        if each.day and (named := day_at(zone, int(each.day.timestamp()))) > day:
            day, from_s = named, moment_s(zone, named, MORNING)
        if each.hour is not None:
            at_s = moment_s(zone, day, each.hour)
            if at_s < after_s and each.hour < END_OF_NIGHT:
                at_s = moment_s(zone, day + 1, each.hour)
            after_s = at_s
        yield Stop(
            each.words,
            search.guides(each, model),
            kind=each.kind,
            kept=None if each.kept is None else search.world.places.ids.find(each.kept),
            around=each.sets("near"),
            at_s=at_s,
            from_s=from_s,
            meal=each.meal,
            is_food=each.is_food,
            is_broad=each.is_broad,
            open_only=each.kept is None and search.is_open_only(each),
            is_chosen=each.is_chosen,
            is_optional=each.is_optional,
            show_hour=each.show_hour,
        )
