"""Adding check-ins and fixes to one user's evidence."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from nextstop.core import checks
from nextstop.core.crowd import boundary_before
from nextstop.core.errors import InputError, TooManyDevicesError
from nextstop.core.geo import is_position
from nextstop.core.limits import MAX_DEVICES
from nextstop.core.local_time import offset_at, zone_at
from nextstop.core.records.history import Stored
from nextstop.core.records.places import Place
from nextstop.core.text import one_line
from nextstop.core.tracks import FIX, HOUR_MS
from nextstop.engine.dispatch import performs
from nextstop.engine.history import evidence, mining
from nextstop.engine.history.evidence import Counts
from nextstop.engine.ingest.ownership import own_places, pinned
from nextstop.engine.places.queries import require
from nextstop.engine.services import Context
from nextstop.formats import RawFix, check_fix
from nextstop.formats.gps.activities import slot_of
from nextstop.formats.skip_reasons import NOT_A_LOCATION
from nextstop.operations.caller import Caller
from nextstop.operations.history import HistoryOperations
from nextstop.operations.places import PlaceOperations
from nextstop.operations.table import Request
from nextstop.store import sources
from nextstop.store.accounts import tokens, users
from nextstop.store.history import delayed_visits, fixes, pending, recorded
from nextstop.store.places import places
from nextstop.store.sql.database import Connection

_DEVICE = attrgetter("device")
HOURS_PER_TRANSACTION = 100  # of fixes, which cost by the hour. Other writers get in between
USERS_PER_TRANSACTION = 25  # of check-ins, which cost mostly by the user
Checked = tuple[str, int, str | None]  # a check-in's place, time in seconds and client's id


@performs(HistoryOperations.add_visits)
def add_visits(context: Context, caller: Caller, request: Request) -> Stored:
    """From a user or over HTTP, others see them only from the next boundary."""
    user = request.user
    if not (checked := [_checked(context, caller, user, visit) for visit in request.visits]):
        return Stored(0, 0, 0)
    with context.database.write() as connection:
        key, delayed = users.ensure(connection, [user])[user], {}
        if caller.user or caller.token:
            delayed_visits.begin(connection, key)
        elif _is_backdated(checked):
            delayed = delayed_visits.before_change(connection, [key])
        counts, is_due = _store(connection, caller, user, checked), mining.is_due(connection, user)
    if is_due:
        mining.mine_due(context, user)
    mining.count_at_once(context, delayed)
    return Stored(counts.added, counts.duplicate, counts.skipped.total())


@performs(HistoryOperations.add_visits_of_many)
def add_visits_of_many(context: Context, caller: Caller, request: Request) -> Stored:
    """A `StoreError` may leave some stored. An error's field starts with the item's index."""
    by_user, counts = _checked_by_user(context, caller, request.visits), Counts()
    names = list(by_user)
    for start in range(0, len(names), USERS_PER_TRANSACTION):
        some = names[start : start + USERS_PER_TRANSACTION]
        if start:
            context.database.let_others_write()
        with context.database.write() as connection:
            backdated = users.keys(connection, [x for x in some if _is_backdated(by_user[x])])
            delayed = delayed_visits.before_change(connection, list(backdated.values()))
            for user in some:
                counts.include(_store(connection, caller, user, by_user[user]))
            due = [user for user in some if pending.due_users(connection, user)]
        for user in due or some[:1]:  # which also vets the places
            mining.mine_due(context, user)
        mining.count_at_once(context, delayed)
    return Stored(counts.added, counts.duplicate, counts.skipped.total())


@performs(PlaceOperations.add_own_place)
def add_own_place(context: Context, caller: Caller, request: Request) -> Place:
    user, lat, lon = request.user, request.lat, request.lon
    if not (name := one_line(checks.text("name", request.name)).strip()):
        raise InputError("name must not be blank.", "name")
    lat, lon = checks.position("lat, lon", (round(lat, 5), round(lon, 5)))
    place = Place(places.own_id(user, name, lat, lon), lat, lon, zone_at(lat, lon), True, name=name)
    with context.database.write() as connection:
        return own_places(connection, user, [place], by_operator=False)[0][place.id].place


@performs(HistoryOperations.add_fixes)
def add_fixes(context: Context, caller: Caller, request: Request) -> Stored:
    def checked(fix: Mapping[str, Any]) -> RawFix | str:
        at = fix["lat"], fix["lon"]
        when = context.days.local_moment(
            request.user, "time", fix["time"], at if is_position(*at) else None
        )
        return check_fix(fix.get("device"), when.timestamp() * 1000, *at, fix.get("accuracy_m"))

    return store_fixes(context, caller, request.user, list(map(checked, request.fixes)))


def store_fixes(
    context: Context,
    caller: Caller,
    user: str,
    points: Sequence[RawFix | str],
    is_tracker: bool = False,
) -> Stored:
    """Returns once they are committed. A string stands for a point that cannot be used."""
    usable, token = [point for point in points if isinstance(point, RawFix)], caller.token
    if token and token.kind == "device" and token.label:
        usable = [fix._replace(device=token.label) for fix in usable]
    lost = Counter(x for x in points if isinstance(x, str) and x != NOT_A_LOCATION)
    counts, problem = Counts(), None
    try:
        if usable or not lost:  # a device that sends nothing readable has not reported
            counts = _store_fixes(context, caller, user, usable)
    except TooManyDevicesError:
        if not is_tracker and caller.role != "device":
            raise
        # A phone cannot mend this, and its points matter more than its name.
        counts = _store_fixes(context, caller, user, [fix._replace(device="") for fix in usable])
        problem = f"Points were stored under no device name: a user can have {MAX_DEVICES} devices."
    if lost := lost + counts.skipped:
        what = f"{lost.total():,} of {len(points):,} points were" if points[1:] else "A report was"
        problem = f"{what} dropped: {lost.most_common(1)[0][0]}."
    if problem and token:
        context.access.note_problem(token.id, problem)
    return Stored(counts.added, counts.duplicate, len(points) - counts.added - counts.duplicate)


def _store_fixes(context: Context, caller: Caller, user: str, readings: Sequence[RawFix]) -> Counts:
    token_id = caller.token_id
    counts, source = Counts(), sources.of_token(token_id)
    tracks = {
        device: np.array([(*fix[1:4], fix.accuracy_m or np.nan) for fix in group], FIX)
        for device, group in groupby(sorted(readings, key=lambda fix: fix[:2]), _DEVICE)
    }
    parts = [(device, part) for device, track in tracks.items() for part in _parts(track)]
    for number, (device, part) in enumerate(parts or [("", np.empty(0, FIX))]):
        with context.database.write() as connection:
            if token_id and not tokens.mark_reported(connection, token_id, int(time.time())):
                break  # a report in flight must not bring back a user who was just erased
            if len(part):
                key = users.ensure(connection, [user])[user]
                if caller.user or token_id:
                    delayed_visits.begin(connection, key)
                if number == 0 and len(tracks) > 1:  # refused whole, and not half-way
                    fixes.make_room_for_devices(connection, key, tracks)
                counts.include(evidence.store_fixes(connection, key, device, part, source))
                if number == len(parts) - 1:
                    slots = [slot_of(x.time_ms, x.way) for x in readings if x.way]
                    evidence.store_legs(connection, key, slots, source)
    return counts


def _checked_by_user(
    context: Context, caller: Caller, visits: Sequence[Mapping[str, Any]]
) -> dict[str, list[Checked]]:
    by_user: dict[str, list[Checked]] = {}
    usable: set[tuple[str | None, str]] = set()  # by whom, or None for anyone, and the place
    for index, visit in enumerate(visits):
        user, place_id = visit["user"], visit["place_id"]
        try:
            checked = _checked(context, caller, checks.identifier("user", user), visit)
            by_user.setdefault(user, []).append(checked)
            if usable.isdisjoint([(None, place_id), (user, place_id)]):
                with context.database.read() as connection:
                    found = require(connection, [place_id], user, sees_private=True)[place_id]
                usable.add((user if found.user_key else None, place_id))
        except InputError as error:
            field = f"{index}.{error.field}"
            raise type(error)(f"{field}: {error}", field) from None
    return by_user


def _checked(context: Context, caller: Caller, user: str, visit: Mapping[str, Any]) -> Checked:
    place_id, when, client_id, at = visit["place_id"], visit["time"], visit.get("client_id"), None
    if isinstance(when, datetime) and when.utcoffset() is None:
        with context.database.read() as connection:
            place = require(connection, [place_id], user, caller.is_operator)[place_id].place
        at = place.lat, place.lon
    time_s = checks.moment_s("time", context.days.local_moment(user, "time", when, at))
    if time_s > evidence.latest_believable_s():
        raise InputError("time must not be more than two days ahead of the clock.", "time")
    return (
        place_id,
        time_s,
        None if client_id is None else checks.identifier("client_id", client_id),
    )


def _parts(track: np.ndarray) -> list[np.ndarray]:
    _, starts = np.unique(track["time_ms"] // HOUR_MS, return_index=True)
    return np.split(track, starts[HOURS_PER_TRANSACTION::HOURS_PER_TRANSACTION])


def _is_backdated(checked: Sequence[Checked]) -> bool:
    """Later ones reach the crowd only at the next boundary, when any delay ends too."""
    return min(time_s for _, time_s, _ in checked) < boundary_before(int(time.time()))


def _store(connection: Connection, caller: Caller, user: str, checked: Sequence[Checked]) -> Counts:
    key = users.ensure(connection, [user])[user]
    unseen = recorded.claim_client_ids(connection, key, [x[2] for x in checked if x[2]])
    new = []
    for place_id, time_s, client_id in checked:
        if client_id is None or client_id in unseen:
            unseen.discard(client_id or "")
            new.append((place_id, time_s))
    known = require(connection, list(dict(new)), user, caller.is_operator)
    known = {x: pinned(connection, user, stored) for x, stored in known.items()}
    rows = [(key, known[x].key, t, offset_at(known[x].place.zone, t), None) for x, t in new]
    is_own = any(stored.user_key for stored in known.values())
    counts = evidence.store_visits(connection, rows, sources.of_token(caller.token_id), is_own)
    counts.duplicate += len(checked) - len(new)
    return counts
