"""Reads the histories of several users, in as many queries as one user's would take."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection, Select, select

from nextstop.core.fields import names_of
from nextstop.core.history.histories import Change, DeviceHistory, History
from nextstop.core.history.timeline import STOP, EditRow, RecordedVisit, StoredArea
from nextstop.core.tracks import STAY
from nextstop.store import schema
from nextstop.store.history import origins
from nextstop.store.places import places
from nextstop.store.schema import (
    areas,
    devices,
    edits,
    pending_changes,
    recorded_visits,
    stays,
    stop_blocks,
    users,
)
from nextstop.store.sql.bulk import where_in

# The first column of each says whose the row is.
_CHANGES = select(*pending_changes.c["user_key", *Change._fields]).order_by("key")
_DEVICES = select(*devices.c["user_key", "key"]).order_by("key")
_ORIGINS = select(*schema.fix_origins.c["user_key", "number", "claims"])
_STAYS = select(*stays.c["device_key", "kept", *(STAY.names or ())]).order_by(
    "device_key", "start_ms"
)
_RECORDED = select(*recorded_visits.c["user_key", "time_s", "end_s", "place_key"]).order_by(
    *recorded_visits.primary_key
)
_EDITS = select(*edits.c["user_key", *names_of(EditRow)]).order_by("made_s", edits.c.key)
_BLOCKS = select(stop_blocks).order_by("user_key", "block")
_AREAS = select(*areas.c["user_key", *StoredArea._fields]).order_by("id")


def read(connection: Connection, user_keys: Sequence[int], lists_as_of: int) -> list[History]:
    """Of those who are derived, and whose own places have not changed since that revision."""
    query = select(*users.c["key", "id", "generation"]).order_by("key")
    query = query.where(users.c.is_derived, users.c.pruned <= lists_as_of)
    accounts = where_in(connection, query, users.c.key, user_keys)
    changes, own_devices, own_origins, recorded, said, blocks, own_areas = (
        _grouped(connection, query, [account[0] for account in accounts])
        for query in (_CHANGES, _DEVICES, _ORIGINS, _RECORDED, _EDITS, _BLOCKS, _AREAS)
    )
    own_stays = _grouped(connection, _STAYS, [x for own in own_devices.values() for (x,) in own])

    def device(user_key: int, key: int) -> DeviceHistory:
        mined, kept = (
            np.array([row[1:] for row in own_stays[key] if row[0] == is_kept], STAY)
            for is_kept in (False, True)
        )
        claims = {number: origins.claims_in(text) for number, text in own_origins[user_key]}
        return DeviceHistory(mined, kept, origins.of_device(claims, key))

    found = [
        History(
            key,
            user,
            generation,
            list(map(Change._make, changes[key])),
            {x: device(key, x) for (x,) in own_devices[key]},
            list(map(RecordedVisit._make, recorded[key])),
            [EditRow(*row) for row in said[key]],
            {},
            {block: np.frombuffer(packed, STOP) for block, packed in blocks[key]},
            list(map(StoredArea._make, own_areas[key])),
        )
        for key, user, generation in accounts
    ]
    named = [{x.place_key or 0 for x in [*own.recorded, *own.edits]} for own in found]  # type: ignore[attr-defined]
    stored = places.with_keys(connection, set[int]().union(*named) - {0})
    for history, keys in zip(found, named, strict=True):
        history.claims.update({key: stored[key] for key in keys & stored.keys()})
    return found


def _grouped(connection: Connection, query: Select, keys: Sequence[int]) -> dict[int, list[tuple]]:
    found = defaultdict(list)
    for row in where_in(connection, query, query.selected_columns[0], keys):
        found[row[0]].append(row[1:])
    return found
