"""Finding one visit, and the evidence that it rests on."""

from collections.abc import Iterator

import numpy as np

from nextstop.core.errors import NotFoundError
from nextstop.core.geo import apart_m, distance_m
from nextstop.core.history.timeline import Evidence
from nextstop.mining.timeline.spans import SAME_VAGUE_STOP_M
from nextstop.mining.timeline.stops import EARLY_S, LATE_S
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import edits, fixes, recorded, stays, visits
from nextstop.store.history.origins import Origins
from nextstop.store.history.visits import StoredVisit
from nextstop.store.places import places
from nextstop.store.sql.database import Connection


def find_visit(connection: Connection, user: str, visit_id: str) -> tuple[int, StoredVisit]:
    """The user's key, and the visit."""
    key = users.key_of(connection, user)
    is_number = visit_id.isascii() and visit_id.isdecimal() and len(visit_id) < 19
    if key and is_number and (visit := visits.with_id(connection, key, int(visit_id))):
        return key, visit
    raise NotFoundError(f"This user has no visit {visit_id!r}.", "visit_id")


def claims_of(
    connection: Connection, user_key: int, visit: StoredVisit
) -> Iterator[tuple[Evidence, str, str]]:
    """The kind, source and device of each piece of evidence that the visit rests on."""
    first_s, last_s = visit.time_s, visit.end_s or visit.time_s
    at = visit.place.lat, visit.place.lon
    # A corrected visit may be anywhere.
    reach_m = np.inf if visit.evidence & Evidence.EDIT else SAME_VAGUE_STOP_M
    slack_s = (0, 0) if visit.end_s is None else (EARLY_S, LATE_S)
    told = recorded.of_user(connection, user_key, first_s - slack_s[0], last_s + slack_s[1])
    named = places.with_keys(connection, {each.place_key for each in told})
    for (start_s, end_s, key), text in told.items():
        kind, place = Evidence.EXPORT if end_s > start_s else Evidence.CHECK_IN, named[key].place
        is_then = kind == Evidence.CHECK_IN or min(end_s, last_s) > max(start_s, first_s)
        if visit.evidence & kind and is_then and apart_m(at, (place.lat, place.lon)) <= reach_m:
            yield from ((kind, source, "") for source in sources.listed(text))
    for _, edit, text, _ in edits.of_user(connection, user_key):
        kind = Evidence.EXPORT if edit.place_key else Evidence.FIXES
        is_then = min(edit.end_s or 0, last_s) > max(edit.start_s or 0, first_s)
        if edit.kind == "kept_stop" and visit.evidence & kind and is_then:
            yield from ((kind, source, "") for source in sources.listed(text))
    if not visit.evidence & Evidence.FIXES:
        return
    devices, origins = fixes.devices_of(connection, user_key), Origins(connection, user_key)
    for points, numbers in fixes.chunks(connection, user_key, first_s * 1000, last_s * 1000 + 1000):
        there = numbers[distance_m(*at, points["lat"], points["lon"]) <= reach_m]
        for number in np.unique(there).tolist():
            yield from ((Evidence.FIXES, x, devices[key]) for x, key in origins.claims[number])
    for key, device in devices.items():
        for stay, text in zip(
            *stays.kept(connection, key, first_s * 1000, last_s * 1000), strict=True
        ):
            if apart_m(at, (stay["lat"], stay["lon"])) <= reach_m:
                yield from ((Evidence.FIXES, source, device) for source in sources.listed(text))
