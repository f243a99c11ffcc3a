"""Everything stored about a user, as GeoJSON that imports again."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import UTC, date, datetime
from typing import Any

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.events import BOOKING, EVENT_KINDS
from nextstop.core.fields import values_of
from nextstop.core.history.legs import LegRow
from nextstop.core.history.timeline import EditRow, RecordedVisit, StoredPlace
from nextstop.core.limits import LATEST_TIME_S
from nextstop.core.local_time import DAY_S, local_datetime, offset_at
from nextstop.core.places.listings import local_name
from nextstop.core.records.history import Fix
from nextstop.core.records.places import Place
from nextstop.core.records.trips import Trip
from nextstop.engine.context import EngineContext
from nextstop.engine.guide.feedback import Said, said_by, todays_visible
from nextstop.engine.guide.saved_plans import resolved
from nextstop.engine.habits.queries import Habits
from nextstop.engine.history.days import Days
from nextstop.engine.history.travels import UserTrips
from nextstop.engine.history.trips import record_of
from nextstop.store.accounts import notifications, pushes, users
from nextstop.store.friends import friendships
from nextstop.store.guide import events, plans
from nextstop.store.history import edits, fixes, legs, recorded, stays, visits
from nextstop.store.places import places

SPAN_S = 2 * DAY_S  # of fixes read at a time, so that a slow reader holds no transaction open


def export(context: EngineContext, habits: Habits, user: str) -> Iterator[bytes]:
    """Raises at once for an unknown user, and otherwise streams."""
    with context.database.read() as connection:
        if (key := users.key_of(connection, user)) is None:
            raise NotFoundError(f"There is no user {user!r}.", "user")

    def pieces() -> Iterator[bytes]:
        yield b'{"type": "FeatureCollection", "features": [\n'
        separator = ""
        for features in filter(None, _features(context, habits, user, key)):
            yield (separator + ",\n".join(features)).encode()
            separator = ",\n"
        yield b"\n]}\n"

    return pieces()


def _features(context: EngineContext, habits: Habits, user: str, key: int) -> Iterator[list[str]]:
    all_stays, listed = habits.stays(user, 0, LATEST_TIME_S), habits.areas(user)
    found = habits.timeline(user)
    with context.database.read() as connection:
        told = list(recorded.of_user(connection, key))
        stored_legs = list(legs.of_user(connection, key))
        said = [stored.edit for stored in edits.of_user(connection, key)]
        named = places.with_keys(
            connection, {x.place_key for x in told} | {x.place_key or 0 for x in said}
        )
        own_list = places.listed_by(connection, key)
        derived = visits.of_user(connection, key) if users.derived(connection, [key]) else []
        chosen = [recipient.preferences for recipient in notifications.recipients(connection, user)]
        sent = pushes.of_user(connection, key)
        added, ended = friendships.added_by(connection, key), friendships.ended_by(connection, key)
        opinions = said_by(connection, user, key, everything=True)
        done = [x for x in events.of_user(connection, key) if x.kind <= BOOKING]
        looked_at = todays_visible(connection, user, key, {x.place_key for x in done})
        outings = [(x, resolved(connection, user, x.stops)) for x in plans.of_user(connection, key)]
        devices = fixes.devices_of(connection, key).items()
        kept = {name: stays.kept(connection, device)[0] for device, name in devices}
        spans = sorted(set((fixes.tracked_hours(connection, key)[:, 0] // SPAN_S).tolist()))
    # An import reads the evidence and the edits, and derives the rest again.
    yield [_recorded_feature(user, visit, named[visit.place_key]) for visit in told]
    yield [_edit_feature(user, edit, named.get(edit.place_key or 0)) for edit in said]
    yield [_feature("listed place", user=user, **_place_fields(stored)) for stored in own_list]
    yield [_visit_feature(user, visit) for visit in derived]
    given = (
        {x: a.name for x, a in zip(found.area_ids, found.areas, strict=True) if a.is_named}
        if found
        else {}
    )
    yield [
        _feature("area", user=user, derived=True, given_name=given.get(a.id), **asdict(a))
        for a in listed
    ]
    yield [_feature("stay", **asdict(stay)) for stay in all_stays]
    yield [_kept_feature(user, device, stay) for device, own in kept.items() for stay in own]
    yield [_leg_feature(user, leg) for leg in stored_legs]
    if found:
        travelled = UserTrips(context, key, found)
        yield [_trip_feature(record_of(travelled, x)) for x in travelled.during(0, LATEST_TIME_S)]
    yield [_feature("friend", user=user, friend=friend) for friend in added]
    yield [_feature("former friend", user=user, friend=friend) for friend in ended]
    yield [_feedback_feature(user, each) for each in opinions]
    fields = {key: _place_fields(stored) for key, stored in looked_at.items()}
    yield [_event_feature(user, x, fields[x.place_key]) for x in done if x.place_key in fields]
    yield [_plan_feature(user, plan, stops) for plan, stops in outings if stops]
    for span in spans:
        ends_s = span * SPAN_S, (span + 1) * SPAN_S
        part = Days(context).fixes(user, *ends_s, limit=2**31, every_device=True)
        yield _fix_features(user, part)
    yield [
        _feature("notification settings", user=user, **preferences._asdict())
        for preferences in chosen
        if preferences != notifications.Preferences()
    ]
    yield [_push_feature(user, push) for push in sent]


def _place_fields(stored: StoredPlace) -> dict[str, Any]:
    """Under the id that its file gave it, so that the file and the export agree in any store."""
    fields = stored.place.shown() | _derived_fields(stored.place)
    fields |= {"name": local_name(stored.place), "closed": stored.place.closed}
    fields |= {x: said for x in ("names", "tags", "outline") if (said := getattr(stored.place, x))}
    place_id = fields.pop("place_id")
    return {"place": stored.file_id or place_id, "private": stored.place.private, **fields}


def _derived_fields(place: Place) -> dict[str, Any]:
    """Not under `kind`, which names the type of a feature."""
    return {"place_kind": place.kind, "label": place.label}


def _recorded_feature(user: str, visit: RecordedVisit, stored: StoredPlace) -> str:
    start, end = (local_datetime(t, offset_at(stored.place.zone, t)) for t in visit[:2])
    times: dict[str, Any] = {"time": start, "end": end if end > start else None}
    return _feature("visit", user=user, **_place_fields(stored), **times)


def _edit_feature(user: str, edit: EditRow, stored: StoredPlace | None) -> str:
    made, start, end = (t and _utc(t * 1000) for t in (edit.made_s, edit.start_s, edit.end_s))
    about = {
        "radius_m": edit.radius_m,
        "given_name": edit.name,
        "scope": edit.scope,
        "at": stored and _place_fields(stored),
    }
    times: dict[str, Any] = {"made": made, "time": start, "end": end}
    return _feature("edit", edit.lat, edit.lon, user=user, edit=edit.kind, **times, **about)


def _feedback_feature(user: str, said: Said) -> str:
    kind, value = said.feedback.kind, said.feedback.value
    fields: dict[str, Any] = _place_fields(said.place) | {"made": _utc(said.feedback.made_s * 1000)}
    if kind == "dismiss":
        return _feature("dismissed", user=user, **fields)
    fields |= {} if value is None else {"value": value}
    return _feature("feedback", user=user, feedback=kind, **fields)


def _event_feature(user: str, event: events.StoredEvent, place: dict[str, Any]) -> str:
    told: dict[str, Any] = {"event": EVENT_KINDS[event.kind], "made": _utc(event.time_s * 1000)}
    return _feature("event", user=user, **told, client_id=event.id, cited=event.cited, **place)


def _plan_feature(
    user: str, plan: plans.StoredPlan, stops: list[tuple[plans.StoredStop, StoredPlace | None]]
) -> str:
    listed = [
        {
            "at": _place_fields(now or StoredPlace(0, x.place, None, x.told.ids[0])),
            "time": local_datetime(x.time_s, offset_at(x.place.zone, x.time_s)),
            "stay_minutes": x.stay_minutes,
            "travel_minutes": x.travel_minutes,
        }
        for x, now in stops
    ]
    return _feature("plan", user=user, name=plan.name, made=_utc(plan.made_s * 1000), stops=listed)


def _visit_feature(user: str, visit: visits.StoredVisit) -> str:
    fields = values_of(visit.as_record()) | _derived_fields(visit.place)
    del fields["id"]  # it means nothing in another store
    kind, place = "mined visit" if fields.pop("mined") else "timeline visit", fields.pop("place_id")
    return _feature(kind, user=user, place=place, private=visit.place.private, **fields)


def _fix_features(user: str, part: list[Fix]) -> list[str]:
    """As `_feature` would write them, but quicker, since they are nearly all of an export."""
    owners = {
        device: json.dumps({"kind": "fix", "user": user, "device": device}).removesuffix("}")
        for device in {fix.device for fix in part}
    }
    return [
        f'{{"type": "Feature", "geometry": {{"type": "Point", "coordinates": [{x.lon}, {x.lat}]}}, '
        f'"properties": {owners[x.device]}, "time": "{x.time.isoformat()}", '
        f'"accuracy_m": {"null" if x.accuracy_m is None else x.accuracy_m}}}}}'
        for x in part
    ]


def _kept_feature(user: str, device: str, stay: np.void) -> str:
    fields = dict(zip(stay.dtype.names or (), stay.item(), strict=True))
    times: dict[str, Any] = {
        "time": _utc(fields.pop("start_ms")),
        "end": _utc(fields.pop("end_ms")),
    }
    del fields["ongoing"]
    return _feature("kept stay", user=user, device=device, **times, **fields)


def _leg_feature(user: str, leg: LegRow) -> str:
    start, end, trip = (_utc(t * 1000) if t else None for t in (*leg[:2], leg.trip_s))
    fields: dict[str, Any] = {"time": start, "end": end, "trip": trip, "mode": leg.way}
    fields |= {"distance_m": leg.distance_m, "basis": leg.basis, "straight": leg.is_straight}
    return _feature("leg", user=user, **fields)


def _trip_feature(trip: Trip) -> str:
    fields, line = asdict(replace(trip, path=[])), [[lon, lat] for lat, lon in trip.path]
    del fields["path"]
    return _json({"type": "LineString", "coordinates": line} if line else None, "trip", fields)


def _push_feature(user: str, push: pushes.StoredPush) -> str:
    sent, opened = (t and _utc(t * 1000) for t in (push.claimed_s, push.opened_s))
    fields: dict[str, Any] = {"occasion": push.occasion, "sent": sent, "opened": opened}
    fields |= {"place": push.place_id, "name": push.place_name, "answer": push.answer}
    return _feature("notification", user=user, **fields)


def _utc(time_ms: int) -> datetime:
    return datetime.fromtimestamp(time_ms / 1000, UTC)


def _feature(
    kind: str, lat: float | None = None, lon: float | None = None, **properties: Any
) -> str:
    geometry = None if lat is None else {"type": "Point", "coordinates": [lon, lat]}
    return _json(geometry, kind, properties)


def _json(geometry: dict[str, Any] | None, kind: str, properties: dict[str, Any]) -> str:
    def plain(moment: date) -> str:
        return moment.isoformat()

    feature = {"type": "Feature", "geometry": geometry, "properties": {"kind": kind, **properties}}
    return json.dumps(feature, default=plain)
