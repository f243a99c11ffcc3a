"""Reading and writing each user's stops, which are stored packed by block of time."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection, bindparam, delete, select

from nextstop.core.history.timeline import STOP
from nextstop.store.schema import stop_blocks
from nextstop.store.sql.bulk import insert_new


def of_user(
    connection: Connection, user_key: int, first: int = 0, last: int = 2**30
) -> dict[int, np.ndarray]:
    """By block, in order."""
    query = select(stop_blocks.c.block, stop_blocks.c.packed).order_by(stop_blocks.c.block)
    query = query.where(
        stop_blocks.c.user_key == user_key, stop_blocks.c.block.between(first, last)
    )
    return {block: np.frombuffer(packed, STOP) for block, packed in connection.execute(query)}


def put(connection: Connection, by_user: Mapping[int, Mapping[int, np.ndarray]]) -> None:
    rows = [(key, block, x.tobytes()) for key, own in by_user.items() for block, x in own.items()]
    if old := [{"user": key, "which": block} for key, block, _ in rows]:
        same = (
            stop_blocks.c.user_key == bindparam("user"),
            stop_blocks.c.block == bindparam("which"),
        )
        connection.execute(delete(stop_blocks).where(*same), old)
    insert_new(connection, stop_blocks, stop_blocks.c.keys(), [row for row in rows if row[2]])
