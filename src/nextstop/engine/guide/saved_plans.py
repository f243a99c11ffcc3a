"""The plans that users save. Each stop is resolved to today's place whenever it is read."""

import hashlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

from nextstop.core import checks
from nextstop.core.errors import InputError
from nextstop.core.history.timeline import StoredPlace
from nextstop.core.limits import MAX_PLAN_NAME_LENGTH, MAX_PLANS, MAX_STOP_MINUTES, MAX_STOPS
from nextstop.core.local_time import local_datetime, offset_at
from nextstop.core.places.identity import SAME_ADDRESS_M, best_match, describe_own
from nextstop.core.records.plans import SavedPlan, SavedStop
from nextstop.engine.dispatch import performs
from nextstop.engine.places.queries import known_as, require
from nextstop.engine.places.selecting import personal_of
from nextstop.engine.services import Context
from nextstop.formats.batch import ExportedPlan
from nextstop.operations.caller import Caller
from nextstop.operations.plans import PlanOperations
from nextstop.operations.table import Request
from nextstop.store import schema, sources
from nextstop.store.accounts import users
from nextstop.store.guide import plans
from nextstop.store.guide.plans import StoredPlan, StoredStop
from nextstop.store.places import copies, places, private_marks
from nextstop.store.places.nearby import keys_near
from nextstop.store.sql.database import Connection

NO_ROOM = f"the user already has {MAX_PLANS} saved plans"
_FIELDS = {"place_id", "time", "stay_minutes", "travel_minutes"}


@performs(PlanOperations.save_plan)
def save_plan(context: Context, caller: Caller, request: Request) -> SavedPlan:
    user, name = request.user, checks.text("name", request.name, MAX_PLAN_NAME_LENGTH).strip()
    with context.database.write() as connection:
        stops = _checked_stops(connection, user, request.stops)
        key = users.ensure(connection, [user])[user]
        new = StoredPlan("", name, int(time.time()), stops, "")
        plan = _save(connection, user, key, new, sources.DIRECT, plans.of_user(connection, key))
        if plan is None:
            raise InputError(f"A user can keep {MAX_PLANS} plans. Delete some first.")
    return _as_records(context, user, [plan])[0]


@performs(PlanOperations.saved_plans)
def saved_plans(context: Context, caller: Caller, request: Request) -> list[SavedPlan]:
    with context.database.read() as connection:
        found = plans.of_user(connection, users.key_of(connection, request.user) or 0)
    return _as_records(context, request.user, found)


@performs(PlanOperations.delete_plan)
def delete_plan(context: Context, caller: Caller, request: Request) -> None:
    with context.database.write() as connection:
        plans.remove(connection, users.key_of(connection, request.user) or 0, request.plan_id)


def unsaved(context: Context, user: str, given: object) -> list[SavedStop]:
    """The stops as a saved plan would have them."""
    with context.database.read() as connection:
        stops = _checked_stops(connection, user, given)
    return _as_records(context, user, [StoredPlan("", "", 0, stops, "")])[0].stops


def restore(
    connection: Connection, user: str, user_key: int, offered: Sequence[ExportedPlan], source: str
) -> int:
    """From an export. Gives how many there was no room for."""
    known, refused = plans.of_user(connection, user_key), 0
    for _, name, made_s, exported in offered:
        stops = []
        for place, time_s, stay_minutes, travel_minutes in exported:
            told = describe_own(place)
            told = told._replace(is_rough=told.is_rough and place.private)
            stops.append(StoredStop(place, told, False, time_s, stay_minutes, travel_minutes))
        plan = StoredPlan("", name, min(made_s or 2**62, int(time.time())), stops, "")
        refused += _save(connection, user, user_key, plan, source, known) is None
    return refused


def resolved(
    connection: Connection, user: str, stops: Sequence[StoredStop]
) -> list[tuple[StoredStop, StoredPlace | None]]:
    """Each with today's place, if there is one. One that has become private is left out."""
    user_key = users.key_of(connection, user) or 0
    ids, row = list({x for stop in stops for x in stop.told.ids}), schema.places.c
    usable = places.usable(connection, ids, user, sees_private=False)
    secret = private_marks.among(connection, ids)
    secret |= {x for x, stored in places.find(connection, ids).items() if stored.place.private}
    by_id = {x[0].key: x for x in places.described(connection, {x.key for x in usable.values()})}
    is_seen = (places.IS_SHARED & ~row.private) | (row.user_key == user_key) & ~row.withdrawn
    todays, found = copies.todays(connection, user_key), []
    for stop in stops:
        others = [by_id[usable[x].key] for x in stop.told.ids if x in usable]
        if stop.was_public and not others and not secret.isdisjoint(stop.told.ids):
            continue
        if (best := best_match(stop.told, (told for _, told in others))) is None:
            lat, lon = zip(*stop.told.positions, strict=True)
            near = keys_near(connection, schema.places, lat, lon, SAME_ADDRESS_M, is_seen)
            others = places.described(connection, near)
            best = best_match(stop.told, (told for _, told in others))
        now = None if best is None else others[best][0]
        if now and now.key in todays:
            now = places.with_keys(connection, [todays[now.key]])[todays[now.key]]
        found.append((stop, now))
    return found


def _save(
    connection: Connection,
    user: str,
    user_key: int,
    new: StoredPlan,
    source: str,
    known: list[StoredPlan],
) -> StoredPlan | None:
    """The same places at the same times are one plan. None if there is no room for another."""

    def content(plan: StoredPlan) -> list[tuple[str, int, int]]:
        pairs = resolved(connection, user, plan.stops)
        return [((now or x).place.id, x.time_s, x.stay_minutes) for x, now in pairs]

    own, times_s = content(new), {x.time_s for x in new.stops}
    for plan in known:
        if times_s <= {x.time_s for x in plan.stops} and content(plan) == own:
            # What the user has called it here stands against an export.
            name = (new.name or plan.name) if source == sources.DIRECT else plan.name
            plans.save_again(connection, user_key, plan, name, source)
            return plan._replace(name=name)
    if len(known) >= MAX_PLANS:
        return None
    its_id, taken = repr(own), {x.id for x in known}
    # A plan may have this id already, if its place has since passed its id on to a new tenant.
    while (its_id := hashlib.sha256(its_id.encode()).hexdigest()[:20]) in taken:
        pass
    known.append(plan := new._replace(id=its_id, sources=sources.text_of([source])))
    plans.add(connection, user_key, plan)
    return plan


def _checked_stops(connection: Connection, user: str, given: object) -> list[StoredStop]:
    if not isinstance(given, list | tuple) or not 1 <= len(given) <= MAX_STOPS:
        raise InputError(f"stops must be a list of 1 to {MAX_STOPS} stops.", "stops")
    if not all(
        isinstance(x, Mapping) and _FIELDS - {"travel_minutes"} <= x.keys() <= _FIELDS
        for x in given
    ):
        message = "Each stop has place_id, time and stay_minutes, and may have travel_minutes."
        raise InputError(message, "stops")
    stops = []
    try:
        found = require(connection, [x["place_id"] for x in given], user, sees_private=False)
        for fields in given:
            ((stored, told),) = places.described(connection, [found[fields["place_id"]].key])
            time_s = checks.moment_s("time", fields["time"], stored.place.zone)
            stay = checks.count("stay_minutes", fields["stay_minutes"], MAX_STOP_MINUTES)
            travel = fields.get("travel_minutes", 0)
            travel = 0 if travel == 0 else checks.count("travel_minutes", travel, MAX_STOP_MINUTES)
            stops.append(
                StoredStop(stored.place, told, not stored.place.private, time_s, stay, travel)
            )
    except InputError as error:
        raise type(error)(str(error), "stops") from None
    if any(a.time_s >= b.time_s for a, b in pairwise(stops)):
        raise InputError("Each stop's time must be after that of the one before.", "stops")
    return stops


def _as_records(context: Context, user: str, stored: Sequence[StoredPlan]) -> list[SavedPlan]:
    with context.database.read() as connection:
        pairs = resolved(connection, user, [x for plan in stored for x in plan.stops])
    records = {}
    with context.world() as world:
        catalogue, names = world.places, personal_of(world, user).names
        for stop, now in pairs:
            place = replace(stop.place, private=True)
            if now and (row := catalogue.ids.find(now.place.id)) >= 0:
                today = known_as(catalogue[row], names.get(row))
                (place,) = catalogue.with_open_state([today], stop.time_s)
            arrival = local_datetime(stop.time_s, offset_at(place.zone, stop.time_s))
            records[id(stop)] = SavedStop(place, arrival, stop.stay_minutes, stop.travel_minutes)
    return [
        SavedPlan(
            plan.id,
            plan.name,
            [records[id(x)] for x in plan.stops if id(x) in records],
            datetime.fromtimestamp(plan.made_s, UTC),
        )
        for plan in stored
    ]
