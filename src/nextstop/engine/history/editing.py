"""What a user says about their timeline. Each edit is stored, and the timeline then follows."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import cast, get_args

import numpy as np

from nextstop.core import checks
from nextstop.core.errors import InputError, NotFoundError
from nextstop.core.geo import apart_m, distance_m
from nextstop.core.history.legs import WAYS
from nextstop.core.history.timeline import LONGEST_VISIT_S, SPOT_PREFIX, STOP, EditRow, Evidence
from nextstop.core.local_time import local_datetime, offset_at, zone_at
from nextstop.core.records.history import (
    REMNANTS,
    Edit,
    EditKind,
    Scope,
    UserEditKind,
    VisitCorrection,
)
from nextstop.core.records.places import Place
from nextstop.core.records.trips import ModeCorrection
from nextstop.core.tracks import VAGUE_RADIUS_M
from nextstop.engine.dispatch import performs
from nextstop.engine.history import deleting, mining
from nextstop.engine.history.claims import find_visit
from nextstop.engine.history.days import span_s
from nextstop.engine.ingest.ownership import is_stand_in, pinned
from nextstop.engine.places.queries import require
from nextstop.engine.services import Context
from nextstop.mining.deletion import displaced
from nextstop.mining.timeline import (
    BLOCK_S,
    Span,
    UserTimeline,
    stitched,
    stops_meant,
)
from nextstop.mining.timeline.place_matching import position
from nextstop.mining.timeline.stops import EARLY_S, LATE_S
from nextstop.operations.caller import Caller
from nextstop.operations.habits import HabitOperations
from nextstop.operations.history import HistoryOperations
from nextstop.operations.table import Request
from nextstop.operations.trips import TripOperations
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import delayed_visits, edits, recorded, stops
from nextstop.store.history.edits import StoredEdit
from nextstop.store.history.visits import StoredVisit
from nextstop.store.places import places
from nextstop.store.sql.database import Connection

_OWN = sources.text_of([sources.DIRECT])


@performs(HistoryOperations.delete_visit)
def delete_visit(context: Context, caller: Caller, request: Request) -> None:
    user, visit_id, check_in_only = request.user, request.visit_id, request.check_in_only
    with _editing(context, caller, user) as connection:
        key, visit = find_visit(connection, user, visit_id)
        if visit.end_s is not None and not check_in_only:
            _add(connection, key, _anchored(connection, key, visit, "deleted_visit"))
            return
        if not (check_ins := _check_ins_of(connection, key, visit)):
            raise InputError("That visit rests on no check-in.", "check_in_only")
        for edit in check_ins:
            _add(connection, key, edit)


@performs(HistoryOperations.take_back_check_in)
def take_back_check_in(context: Context, caller: Caller, request: Request) -> None:
    user, place_id = request.user, request.place_id
    with context.database.read() as connection:
        known = places.usable(connection, [place_id], user, caller.is_operator).get(place_id)
    when = context.days.local_moment(user, "time", request.time, known and position(known.place))
    time_s = checks.moment_s("time", when)
    with _editing(context, caller, user) as connection:
        key = users.key_of(connection, user) or 0
        told = recorded.of_user(connection, key, time_s, time_s)
        named = places.with_keys(connection, {x[2] for x in told if x[:2] == (time_s, time_s)})
        # One at an area's stand-in is stored under a place that pins the spot.
        meant = [
            stored
            for stored in named.values()
            if place_id in (stored.place.id, stored.file_id)
            or (is_stand_in(place_id) and stored.place.id.startswith(SPOT_PREFIX))
        ]
        if not meant:
            raise NotFoundError("That check-in is no longer in the history.", "time")
        at = meant[0].place.lat, meant[0].place.lon
        edit = EditRow("deleted_check_in", 0, time_s, time_s, *at, None, meant[0].key)
        if edit not in {replace(x.edit, made_s=0) for x in edits.of_user(connection, key)}:
            _add(connection, key, edit)


@performs(HistoryOperations.correct_visit)
def correct_visit(context: Context, caller: Caller, request: Request) -> VisitCorrection:
    user, visit_id, place_id, scope = (
        request.user,
        request.visit_id,
        request.place_id,
        request.scope,
    )
    if scope not in (None, *get_args(Scope)):
        raise InputError('scope must be "visit" or "spot".', "scope")
    before = context.habits.timeline(user)
    with _editing(context, caller, user) as connection:
        key, visit = find_visit(connection, user, visit_id)
        right = require(connection, [place_id], user, caller.is_operator)[place_id]
        edit = _anchored(connection, key, visit, "corrected_visit")
        chosen = scope or _usual_scope(before, visit, edit)
        if scope or right.key != visit.place_key or visit.evidence == Evidence.FIXES:
            edit = replace(edit, place_key=pinned(connection, user, right).key, scope=chosen)
            if not _is_last_word(connection, key, edit):
                _add(connection, key, edit)
    after = context.habits.timeline(user)
    changed = displaced(before.visits, before, after) if before and after else []
    return VisitCorrection(chosen, len(changed))


@performs(TripOperations.correct_mode)
def correct_mode(context: Context, caller: Caller, request: Request) -> ModeCorrection:
    user, time_s = request.user, checks.moment_s("time", request.time)
    if request.mode not in WAYS:
        raise InputError(f"mode must be one of {', '.join(WAYS)}.", "mode")
    if request.scope not in ("leg", "trip"):
        raise InputError('scope must be "leg" or "trip".', "scope")
    own = context.travels.of(user)
    if own is None or (trip := own.meant_by(time_s)) is None:
        raise NotFoundError("The user was on no trip at that time.", "time")
    leg = next(x for x in trip.legs if time_s < x.end_s)
    span = leg[:2] if request.scope == "leg" else trip.span
    edit, before = EditRow("corrected_mode", 0, *span, name=request.mode), own.ways_after(trip)
    with _editing(context, caller, user) as connection:
        key = users.key_of(connection, user)
        if key is not None and not _is_last_word(connection, key, edit):
            _add(connection, key, edit)
    after = own.ways_after(trip) if (own := context.travels.of(user)) else {}
    return ModeCorrection(sum(ways != before.get(x, ways) for x, ways in after.items()))


@performs(HistoryOperations.delete_history)
def delete_history(context: Context, caller: Caller, request: Request) -> None:
    if (span := span_s(request))[1] <= span[0]:
        raise InputError("until must be after since.", "until")
    deleting.delete_span(context, request.user, span, not caller.is_operator)


@performs(HabitOperations.edit_area)
def edit_area(context: Context, caller: Caller, request: Request) -> None:
    user, area_id, name = request.user, request.area_id, request.name
    name = None if name is None else checks.text("name", name).strip()
    hidden = None if request.hidden is None else bool(request.hidden)
    found = context.habits.timeline(user)
    if found is None or area_id not in found.area_ids:
        raise NotFoundError(f"This user has no area {area_id!r}.", "area_id")
    label = found.area_ids.index(area_id)
    area = found.areas[label]
    with _editing(context, caller, user) as connection:
        if (key := users.key_of(connection, user)) is None:
            return
        said = [
            x for x in edits.of_user(connection, key) if found.area_of_edit.get(x.edit) == label
        ]
        names = [stored for stored in said if stored.edit.kind == "named_area"]
        hides = [stored for stored in said if stored.edit.kind == "hidden_area"]
        edits.remove(
            connection, key, (names if name == "" else []) + (hides if hidden is False else [])
        )
        here = EditRow("named_area", 0, lat=area.lat, lon=area.lon, radius_m=area.reach_m)
        if name and not (names and names[-1].edit.name == name):
            _add(connection, key, replace(here, name=name))
        if hidden and not hides:
            _add(connection, key, replace(here, kind="hidden_area"))


@performs(HistoryOperations.edits)
def list_edits(context: Context, caller: Caller, request: Request) -> list[Edit]:
    user = request.user
    with context.database.read() as connection:
        said = _own_edits(connection, users.key_of(connection, user) or 0)
        named = places.with_keys(connection, {stored.edit.place_key or 0 for stored in said})
    found = context.habits.timeline(user) if said else None
    records = []
    for _, edit, _, edit_id in said:
        place = named[edit.place_key].place if edit.place_key else None
        spot = (edit.lat, edit.lon) if edit.lat is not None and edit.lon is not None else None
        about = (place.lat, place.lon) if place else spot
        nearest = found and about and found.area_near(about)
        name = edit.name or (place and place.name) or (nearest.name if nearest else None)
        zone = zone_at(*about) if about else context.habits.zone_at(user, edit.start_s or 0)
        records.append(_record(edit_id, edit, place, name or None, zone))
    return records


@performs(HistoryOperations.undo_edit)
def undo_edit(context: Context, caller: Caller, request: Request) -> None:
    user, edit_id = request.user, request.edit_id
    with _editing(context, caller, user) as connection:
        key = users.key_of(connection, user) or 0
        if not (same := [x for x in _own_edits(connection, key) if x.id == edit_id]):
            raise NotFoundError(f"This user has no edit {edit_id!r}.", "edit_id")
        edits.remove(connection, key, same)
        places.remove_unused(connection, key)
        users.next_generation(connection, key)


@contextmanager
def _editing(context: Context, caller: Caller, user: str) -> Iterator[Connection]:
    mining.mine_due(context, user)
    with context.database.write() as connection:
        key = users.key_of(connection, user) or 0
        if caller.user and key:
            delayed_visits.begin(connection, key)
        delayed = {} if caller.user else delayed_visits.before_change(connection, [key])
        yield connection
    mining.mine_due(context, user)
    mining.count_at_once(context, delayed)


def _now_s() -> int:
    return int(time.time())


def _add(connection: Connection, user_key: int, edit: EditRow) -> None:
    # Later edits win, so none may seem older than one brought from a faster clock.
    made_s = max([_now_s(), *(x.edit.made_s for x in edits.of_user(connection, user_key)[-1:])])
    edits.add(connection, user_key, replace(edit, made_s=made_s), _OWN)


def _own_edits(connection: Connection, user_key: int) -> list[StoredEdit]:
    return [x for x in edits.of_user(connection, user_key) if x.edit.kind not in REMNANTS]


def _usual_scope(found: UserTimeline | None, visit: StoredVisit, edit: EditRow) -> Scope:
    """Where the user knows the spot as their own, one visit elsewhere says nothing of the rest."""
    if found is None:
        return "spot"
    areas = [found.areas[x.area] for x in found.visits if x.start_s == visit.time_s]
    if visit.evidence & Evidence.EDIT:  # an earlier correction may have taken it far away
        areas += filter(None, [found.area_near((edit.lat or 0, edit.lon or 0))])
    return "visit" if any(area.role or area.is_named for area in areas) else "spot"


def _is_last_word(connection: Connection, user_key: int, edit: EditRow) -> bool:
    return any(replace(x.edit, made_s=0) == edit for x in edits.of_user(connection, user_key)[-1:])


def _stops_around(connection: Connection, user_key: int, span: Span) -> np.ndarray:
    first, last = (span[0] - LONGEST_VISIT_S) // BLOCK_S, (span[1] + LONGEST_VISIT_S) // BLOCK_S
    return stitched(stops.of_user(connection, user_key, first, last).values())


def _stops_of(connection: Connection, user_key: int, visit: StoredVisit) -> np.ndarray:
    """The stops that the visit was made from, longest first, as they were before any edit."""
    first_s, last_s = visit.time_s, visit.end_s or visit.time_s
    found = _stops_around(connection, user_key, (first_s, last_s))
    if visit.end_s is None:
        found = found[(found["start_s"] == first_s) & (found["end_s"] == first_s)]
        found = _meant_by_place(connection, user_key, visit, found)
    else:
        found = found[np.minimum(found["end_s"], last_s) > np.maximum(found["start_s"], first_s)]
        # A brief stop that was deleted from the middle of it is not part of it.
        gone = [
            x.edit for x in edits.of_user(connection, user_key) if x.edit.kind == "deleted_visit"
        ]
        named = places.with_keys(connection, found["place"].tolist())
        found = np.delete(found, [i for edit in gone for i in stops_meant(edit, found, named)])
    if not len(found):  # the user has only check-ins
        at = visit.place.lat, visit.place.lon
        return np.array([(first_s, last_s, *at, 0, visit.place_key, 0, visit.evidence)], STOP)
    return found[np.argsort(found["start_s"] - found["end_s"], kind="stable")]


def _meant_by_place(
    connection: Connection, user_key: int, visit: StoredVisit, found: np.ndarray
) -> np.ndarray:
    """Of several check-ins in one second, those that now show as this visit."""
    if len(found) < 2:
        return found
    keys, named = found["place"].copy(), places.with_keys(connection, found["place"].tolist())
    for _, edit, *_ in edits.of_user(connection, user_key):
        if edit.kind == "corrected_visit":
            keys[stops_meant(edit, found, named)] = edit.place_key
    shown = places.with_keys(connection, keys.tolist())
    at = visit.place.lat, visit.place.lon
    away_m = np.array(
        [apart_m(at, (shown[x].place.lat, shown[x].place.lon)) for x in keys.tolist()]
    )
    is_same = keys == visit.place_key
    return np.asarray(found[is_same if is_same.any() else away_m <= away_m.min() + 1])


def _anchored(connection: Connection, user_key: int, visit: StoredVisit, kind: EditKind) -> EditRow:
    """An edit at the time and position of the evidence, which no row's fate can move."""
    found = _stops_of(connection, user_key, visit)
    _, _, lat, lon, radius_m, place_key, *_ = found[0].item()
    spread_m = float(distance_m(lat, lon, found["lat"], found["lon"]).max())
    reach_m = round(max(radius_m, min(spread_m + 20, VAGUE_RADIUS_M - 1)))
    span = visit.time_s, visit.end_s or visit.time_s
    return EditRow(kind, 0, *span, lat, lon, reach_m, place_key or None)


def _check_ins_of(connection: Connection, user_key: int, visit: StoredVisit) -> list[EditRow]:
    """An edit that takes back each check-in that the visit rests on."""
    if not visit.evidence & Evidence.CHECK_IN:
        return []
    first_s, last_s = visit.time_s, visit.end_s or visit.time_s
    keys = {*_stops_of(connection, user_key, visit)["place"].tolist(), visit.place_key}
    if visit.end_s is not None:
        first_s, last_s = first_s - EARLY_S, last_s + LATE_S
    told = [
        x for x in recorded.of_user(connection, user_key, first_s, last_s) if x.end_s == x.start_s
    ]
    named = places.with_keys(connection, {x.place_key for x in told})
    said = {replace(x.edit, made_s=0) for x in edits.of_user(connection, user_key)}
    found = (
        EditRow(
            "deleted_check_in", 0, *x[:2], named[x[2]].place.lat, named[x[2]].place.lon, None, x[2]
        )
        for x in told
        if x.place_key in keys
    )
    return [edit for edit in found if edit not in said]


def _record(edit_id: str, edit: EditRow, place: Place | None, name: str | None, zone: str) -> Edit:
    start, end = (
        None if time_s is None else local_datetime(time_s, offset_at(zone, time_s))
        for time_s in (edit.start_s, None if edit.end_s == edit.start_s else edit.end_s)
    )
    made = datetime.fromtimestamp(edit.made_s, UTC)
    # One that was stored with no scope teaches the spot.
    scope = cast(Scope, edit.scope or "spot") if edit.kind == "corrected_visit" else None
    kind, place_id = cast(UserEditKind, edit.kind), place.id if place else None
    return Edit(edit_id, kind, made, start, end, edit.lat, edit.lon, place_id, name, scope)
