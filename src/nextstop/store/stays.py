"""Reading and writing each device's stays."""

import numpy as np
from sqlalchemy import Connection, delete, select

from nextstop.core.tracks import STAY
from nextstop.store.bulk import insert_new
from nextstop.store.schema import stays

_FIELDS = list(STAY.names or ())


def of_device(connection: Connection, device_key: int) -> np.ndarray:
    query = select(*(stays.c[field] for field in _FIELDS)).where(stays.c.device_key == device_key)
    return np.array(list(map(tuple, connection.execute(query.order_by(stays.c.start_ms)))), STAY)


def replace_from(connection: Connection, device_key: int, from_ms: int, found: np.ndarray) -> None:
    later = stays.c.device_key == device_key, stays.c.start_ms >= from_ms
    connection.execute(delete(stays).where(*later))
    rows = [(device_key, *stay) for stay in found.tolist()]
    insert_new(connection, stays, ["device_key", *_FIELDS], rows)
