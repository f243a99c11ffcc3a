"""Keeps stays, areas and mined visits in step with the fixes and check-ins that they come from."""

import numpy as np

from nextstop.core.progress import Progress, silent
from nextstop.core.tracks import FIX
from nextstop.engine.live import Live
from nextstop.engine.survey import AREA_PLACE_PREFIX, Survey, survey
from nextstop.mining.stays import CONTEXT_MS, find_stays, restart_ms, stays_in
from nextstop.store import areas, fixes, places, stays, users, visits
from nextstop.store.database import Connection


def mine_due(live: Live, user: str | None = None, progress: Progress = silent) -> int:
    """Mine everyone, or one user, whose data has changed. Returns how many there were."""
    with live.database.read() as connection:
        due = users.due_for_mining(connection, user)
    if due:  # compile and load now, and not while other writers wait
        find_stays(np.zeros(2, FIX))
        live.public_near(0, 0, 1, 1)
    for done, user_key in enumerate(due):
        progress("Mining stays", done, len(due))
        with live.database.write() as connection:
            # Another process may have mined or erased them since.
            if users.mine_from_ms(connection, user_key) is None:
                continue
            found = mine(live, connection, user_key)
            revision = users.revision_of(connection, user_key)
        live.last_mined = user_key, revision, found
    return len(due)


def mine(live: Live, connection: Connection, user_key: int) -> Survey:
    """Bring one user's derived data up to date, inside a write."""
    changed_ms = users.mine_from_ms(connection, user_key)
    if changed_ms is not None and changed_ms != users.NO_FIXES_CHANGED:
        for device_key in fixes.devices_of(connection, user_key):
            _mine_stays(connection, user_key, device_key, changed_ms)
    found = survey(live, connection, user_key)
    _store(connection, user_key, found)
    users.mined(connection, user_key)
    return found


def _mine_stays(connection: Connection, user_key: int, device_key: int, changed_ms: int) -> None:
    from_ms = restart_ms(stays.of_device(connection, device_key), changed_ms)
    chunks = fixes.chunks(connection, user_key, 0 if from_ms is None else from_ms - CONTEXT_MS)
    found = stays_in((part[devices == device_key] for part, devices in chunks), from_ms)
    stays.replace_from(connection, device_key, from_ms or 0, found)


def _store(connection: Connection, user_key: int, found: Survey) -> None:
    areas.replace(connection, user_key, found.stored_areas, found.areas)
    own, wanted = {}, []
    for i in np.flatnonzero(found.presences["visit"] < 0).tolist():
        if (place := found.places[i]) is None:
            place = found.own_place(found.labels[i])
            own[place.id] = place
        start_s, end_s, offset_s, *_ = found.presences[i].item()
        wanted.append((place.id, start_s, offset_s, end_s))
    places.put(connection, list(own.values()), replace=True)
    visits.set_mined(connection, user_key, found.stored_visits, wanted)
    used = {visit.place.id for visit in found.stored_visits if visit.mined} - set(own)
    places.remove_unvisited(connection, [p for p in used if p.startswith(AREA_PLACE_PREFIX)])
