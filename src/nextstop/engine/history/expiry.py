"""Letting raw fixes expire. Their stays and legs are kept, and from then on are evidence."""

from collections import defaultdict

import numpy as np

from nextstop.core.history.legs import LegRow
from nextstop.core.local_time import HOUR_S
from nextstop.core.tracks import HOUR_MS
from nextstop.engine.context import EngineContext
from nextstop.engine.history import deriving, mining
from nextstop.engine.history.travels import UserTrips
from nextstop.engine.storage.schema_upgrade import delete_automatic_backups
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import fixes, legs, pending, stays
from nextstop.store.history.origins import Origins
from nextstop.store.sql.database import Connection


def expire_fixes(context: EngineContext, before_s: int) -> int:
    """Delete everyone's fixes of the whole hours before that moment, and count them."""
    hour, deleted = before_s // HOUR_S, []
    before_ms = hour * HOUR_MS

    def expire(key: int) -> None:
        while True:
            mining.mine(context, key)
            with context.database.read() as connection:
                generation = users.generation_of(connection, key)
                kept = _sources_of_stays(connection, key, before_ms)
            if generation is None:
                return
            kept_legs = _legs_to_keep(context, key, hour * HOUR_S)
            with context.database.write() as connection:
                changes = pending.of_users(connection, [key]).get(key, [])
                is_mined = not any(x.device_key and (x.from_ms or 0) < before_ms for x in changes)
                if is_mined and users.next_generation(connection, key, generation):
                    for device_key, texts in kept.items():
                        stays.keep(connection, device_key, texts)
                    legs.remove_motions(connection, key, hour * HOUR_S)
                    legs.add(connection, key, kept_legs)
                    deleted.append(fixes.expire(connection, key, hour))
                    return

    with context.database.read() as connection:
        keys = fixes.users_with_fixes_before(connection, hour)
    try:
        mining.for_each_user(keys, expire)
    finally:
        delete_automatic_backups(context.home, before_s)  # they hold fixes too
    return sum(deleted)


def _legs_to_keep(context: EngineContext, user_key: int, before_s: int) -> list[tuple[LegRow, str]]:
    """Of the trips that began before then, with what brought their fixes."""
    with context.database.read() as connection:
        since_s = fixes.first_hour(connection, user_key) * HOUR_S
    own = UserTrips(context, user_key, deriving.timeline_of(context, user_key))
    found = []
    trips = own.resting_on_fixes(since_s, before_s)
    with context.database.read() as connection:
        claims = Origins(connection, user_key).claims
        for trip in trips:
            start_s, end_s = trip.span
            chunks = fixes.chunks(connection, user_key, start_s * 1000, end_s * 1000 + 1000)
            numbers = {x for _, some in chunks for x in np.unique(some).tolist()}
            text = sources.text_of([x for n in numbers for x, _ in claims[n]] or [sources.DIRECT])
            found += [(leg._replace(trip_s=start_s), text) for leg in trip.legs]
    return found


def _sources_of_stays(
    connection: Connection, user_key: int, before_ms: int
) -> dict[int, dict[int, str]]:
    """By device and start, what brought each stay's fixes, so that undoing still reaches it."""
    origins, found = Origins(connection, user_key), {}
    for device_key in fixes.devices_of(connection, user_key):
        mined = stays.mined_before(connection, device_key, before_ms)
        own, brought = origins.of_device(device_key), defaultdict[int, set[str]](set)
        last_ms = int(mined["end_ms"].max(initial=-1))
        for part, numbers in fixes.chunks(connection, user_key, 0, last_ms + 1):
            rows = np.searchsorted(mined["start_ms"], part["time_ms"], "right") - 1
            is_in = (rows >= 0) & (part["time_ms"] <= mined["end_ms"][rows]) & np.isin(numbers, own)
            for row, number in np.unique(np.column_stack([rows, numbers])[is_in], axis=0).tolist():
                brought[row] |= {x for x, key in origins.claims[number] if key == device_key}
        found[device_key] = {
            start_ms: sources.text_of(brought[row] or [sources.DIRECT])
            for row, start_ms in enumerate(mined["start_ms"].tolist())
        }
    return found
