"""A user's shared routines, put in words, dates and times."""

from datetime import datetime, time

from nextstop.core.local_time import DAY_S, date_of, zone_named
from nextstop.core.records.friends import SharedRoutine
from nextstop.core.records.places import Place
from nextstop.core.text import friends_in_words
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
from nextstop.engine.services import Context
from nextstop.mining.friends import GroupRoutine, find_shared_routines, shared_until_s
from nextstop.mining.routines import Pattern
from nextstop.operations.caller import Caller
from nextstop.operations.friends import FriendOperations
from nextstop.operations.table import Request

NEXT_WITHIN_DAYS = 70


@performs(FriendOperations.shared_routines)
def shared_routines(context: Context, caller: Caller, request: Request) -> list[SharedRoutine]:
    """Those still kept first, and among them the soonest."""
    user, now_s = request.user, context.days.now_s(request.user, request.now)
    mining.mine_due(context, user)
    with context.world() as world:
        row = world.users.find(user)
        if not (friends := world.friends.get(row)):
            return []
        own, *theirs = context.friend_views.of(world, [row, *friends], now_s)
        visits = {world.users[x]: view.visits for x, view in zip(friends, theirs, strict=True)}
        places = {place: world.places[place] for place in set(own.visits["place"].tolist())}
    found = [
        _record(user, group, places[group.place], now_s)
        for group in find_shared_routines(own.visits, visits, shared_until_s(now_s))
    ]
    return sorted(found, key=_order)


def _order(routine: SharedRoutine) -> tuple:
    next_s = routine.next_arrival.timestamp() if routine.next_arrival else float("inf")
    return routine.ended, next_s, -routine.until.toordinal(), routine.place_id, routine.description


def _record(user: str, group: GroupRoutine, place: Place, now_s: int) -> SharedRoutine:
    friends, pattern = group.friends, group.pattern
    who = friends[0] if len(friends) == 1 else friends_in_words(len(friends))
    where = place.name or (f"a place ({place.label})" if place.label else "a place with no name")
    verb = "met" if pattern.ended else "meet"
    arrival = time(*divmod(round(pattern.arrival_minute / 5) * 5 % 1440, 60))
    return SharedRoutine(
        users=[user, *friends],
        place_id=place.id,
        name=place.name,
        label=place.label,
        lat=place.lat,
        lon=place.lon,
        kind=pattern.kind.value,
        description=f"You and {who} {verb} at {where} {pattern.describe()}",
        arrival=f"{arrival:%H:%M}",
        since=date_of(pattern.first_day),
        until=date_of(pattern.last_day),
        ended=pattern.ended,
        next_arrival=None if pattern.ended else _next(pattern, arrival, place.zone, now_s),
    )


def _next(pattern: Pattern, arrival: time, zone: str, now_s: int) -> datetime | None:
    days = pattern.days_from(now_s // DAY_S - 1, now_s // DAY_S + NEXT_WITHIN_DAYS)
    moments = (datetime.combine(date_of(day), arrival, zone_named(zone)) for day in days)
    return next((moment for moment in moments if moment.timestamp() > now_s), None)
