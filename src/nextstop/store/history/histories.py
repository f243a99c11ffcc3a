"""Reads the histories of several users, in as many queries as one user's would take."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from sqlalchemy import Connection, Select, select

from nextstop.core.fields import names_of
from nextstop.core.history.histories import Change, DeviceHistory, History, Reach
from nextstop.core.history.timeline import LONGEST_VISIT_S, STOP, EditRow, RecordedVisit, StoredArea
from nextstop.core.tracks import STAY
from nextstop.store.places import places
from nextstop.store.schema import areas, devices, edits, recorded_visits, stays, stop_blocks, users
from nextstop.store.sql.bulk import where_in

# The first column of each says whose the row is.
_USERS = select(*users.c["key", "id", "generation", "pruned", "is_derived"]).order_by("key")
_DEVICES = select(*devices.c["user_key", "key"]).order_by("key")
_STAYS = select(*stays.c["device_key", "kept", *(STAY.names or ())]).order_by(
    "device_key", "start_ms"
)
_RECORDED = select(*recorded_visits.c["user_key", "time_s", "end_s", "place_key"]).order_by(
    *recorded_visits.primary_key
)
_EDITS = select(*edits.c["user_key", *names_of(EditRow)]).order_by("made_s", edits.c.key)
_BLOCKS = select(stop_blocks).order_by("user_key", "block")
_AREAS = select(*areas.c["user_key", *StoredArea._fields]).order_by("id")


def read(
    connection: Connection, changes: Mapping[int, list[Change]], reach: Reach
) -> list[History]:
    """`changes` has each user's by their key. Those who have been erased are left out."""
    accounts = where_in(connection, _USERS, users.c.key, list(changes))
    keys, is_whole = [account[0] for account in accounts], not reach.first_block
    since_s, earliest_s = reach.since_s, reach.since_s - LONGEST_VISIT_S  # which the indexes serve
    queries = (
        _DEVICES,
        _RECORDED.where(recorded_visits.c.end_s >= since_s, recorded_visits.c.time_s >= earliest_s),
        _EDITS,
        _BLOCKS.where(stop_blocks.c.block >= reach.first_block),
    )
    own_devices, recorded, said, blocks = (_grouped(connection, x, keys) for x in queries)
    own_areas = _grouped(connection, _AREAS, keys if is_whole else [])
    recent = _STAYS.where(stays.c.end_ms >= since_s * 1000, stays.c.start_ms >= earliest_s * 1000)
    own_stays = _grouped(connection, recent, [x for own in own_devices.values() for (x,) in own])

    def stays_of(device_key: int, is_kept: bool) -> np.ndarray:
        return np.array([row[1:] for row in own_stays[device_key] if row[0] == is_kept], STAY)

    found = [
        History(
            key,
            user,
            generation,
            pruned,
            is_derived,
            reach,
            changes[key],
            {x: DeviceHistory(stays_of(x, False), stays_of(x, True)) for (x,) in own_devices[key]},
            list(map(RecordedVisit._make, recorded[key])),
            [EditRow(*row) for row in said[key]],
            {},
            {block: np.frombuffer(packed, STOP) for block, packed in blocks[key]},
            list(map(StoredArea._make, own_areas[key])),
        )
        for key, user, generation, pruned, is_derived in accounts
    ]
    named = list(map(_place_keys, found))
    stored = places.with_keys(connection, set[int]().union(*named))
    for history, own in zip(found, named, strict=True):
        history.claims.update({key: stored[key] for key in own & stored.keys()})
    return found


def _place_keys(history: History) -> set[int]:
    keys = {visit.place_key for visit in history.recorded}
    if not history.reach.first_block:
        keys.update(edit.place_key or 0 for edit in history.edits)
        keys.update(*(stops["place"].tolist() for stops in history.blocks.values()))
    return keys - {0}


def _grouped(connection: Connection, query: Select, keys: Sequence[int]) -> dict[int, list[tuple]]:
    found = defaultdict(list)
    for row in where_in(connection, query, query.selected_columns[0], keys):
        found[row[0]].append(row[1:])
    return found
