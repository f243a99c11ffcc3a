"""Removing every trace of a user."""

from sqlalchemy import Connection, delete, select, update

from nextstop.store import places, schema
from nextstop.store.database import revision


def erase_user(connection: Connection, user_key: int) -> None:
    """Their rows in every table, and the private places where nobody else has been."""
    visited = (
        select(schema.places.c.id)
        .join_from(schema.visits, schema.places)
        .where(schema.visits.c.user_key == user_key, schema.places.c.private)
    )
    own_places = connection.scalars(visited.distinct()).all()
    devices = select(schema.devices.c.key).where(schema.devices.c.user_key == user_key)
    connection.execute(delete(schema.stays).where(schema.stays.c.device_key.in_(devices)))
    # Found by their column, so that no table added later can be missed.
    for table in reversed(schema.metadata.sorted_tables):
        if "user_key" in table.c:
            connection.execute(delete(table).where(table.c.user_key == user_key))
    places.remove_unvisited(connection, own_places)
    connection.execute(delete(schema.users).where(schema.users.c.key == user_key))
    connection.execute(update(schema.state).values(erased=revision(connection)))


def last_erasure(connection: Connection) -> int:
    """The revision at which a user was last erased."""
    return int(connection.execute(select(schema.state.c.erased)).scalar_one())
