"""Puts back what an export holds besides fixes and visits: edits, and stays without fixes."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from nextstop.core.history.timeline import EditRow
from nextstop.core.tracks import STAY
from nextstop.engine.history import evidence
from nextstop.engine.ingest.ownership import own_places
from nextstop.formats.batch import Exported, ExportedEdit, KeptStay
from nextstop.mining.timeline import without_span
from nextstop.store import sources
from nextstop.store.accounts import users
from nextstop.store.history import edits, fixes, stays
from nextstop.store.sql.database import Connection


def restore_edits(
    connection: Connection, user: str, offered: Sequence[Exported], source: str, by_operator: bool
) -> None:
    key, text = users.ensure(connection, [user])[user], sources.text_of([source])
    _keep(connection, key, [x for x in offered if isinstance(x, KeptStay)], text)
    said = [x for x in offered if isinstance(x, ExportedEdit)]
    rows = []
    for _, edit, place in said:
        stored = place and own_places(connection, user, [place], by_operator)[0][place.id]
        rows.append(replace(edit, place_key=stored.key if stored else None))
    known = {_content(stored.edit): stored.key for stored in edits.of_user(connection, key)}
    latest = {_content(edit): edit for edit in rows}  # of an edit made twice, the later holds
    for edit in (edit for edit in rows if latest[_content(edit)] is edit):
        if _content(edit) in known:
            edits.add_source(connection, known[_content(edit)], source)
        else:
            now_s = int(time.time())
            edits.add(connection, key, replace(edit, made_s=min(edit.made_s or now_s, now_s)), text)


def _content(edit: EditRow) -> EditRow:
    return replace(edit, made_s=0)


def _keep(connection: Connection, user_key: int, offered: Sequence[KeptStay], text: str) -> None:
    by_device, deleted = defaultdict(list), edits.deleted_spans(connection, user_key)
    for _, device, values in offered:
        if values["end_ms"] <= evidence.latest_believable_s() * 1000:
            by_device[device].append(tuple(values.get(name, 0) for name in STAY.names or ()))
    for device, rows in by_device.items():
        kept = np.array(rows, STAY)
        for start_s, end_s in deleted:
            kept = without_span(kept, start_s * 1000, end_s * 1000)
        users.derive(connection, [user_key])
        device_key = fixes.device_key(connection, user_key, device)
        stays.add_kept(connection, user_key, device_key, [(stay, text) for stay in kept.tolist()])
