"""Reading and writing each device's stays. A kept stay has outlived its fixes."""

import numpy as np
from sqlalchemy import ColumnElement, Connection, delete, select, update

from nextstop.core.tracks import STAY
from nextstop.store.bulk import insert_new
from nextstop.store.schema import stays

_FIELDS = list(STAY.names or ())


def of_device(connection: Connection, device_key: int, *, kept: bool) -> np.ndarray:
    query = select(*(stays.c[field] for field in _FIELDS)).where(_of(device_key, kept))
    return np.array(list(map(tuple, connection.execute(query.order_by(stays.c.start_ms)))), STAY)


def replace_from(
    connection: Connection, device_key: int, from_ms: int, found: np.ndarray, *, kept: bool
) -> None:
    connection.execute(delete(stays).where(_of(device_key, kept), stays.c.start_ms >= from_ms))
    rows = [(device_key, *stay, kept) for stay in found.tolist()]
    insert_new(connection, stays, ["device_key", *_FIELDS, "kept"], rows)


def keep_before(connection: Connection, device_key: int, end_ms: int) -> None:
    earlier = update(stays).where(_of(device_key, False), stays.c.start_ms < end_ms)
    connection.execute(earlier.values(kept=True, ongoing=False))


def _of(device_key: int, kept: bool) -> ColumnElement[bool]:
    return (stays.c.device_key == device_key) & (stays.c.kept == kept)
