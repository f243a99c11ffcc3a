"""Tells those who hold places in memory that some have gone, or have lost an id."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, insert, select, update

from nextstop.store.schema import place_removals, state
from nextstop.store.sql.database import revision

MOST_LISTED, MOST_KEPT = 1000, 100  # places of one removal, and removals
_REVISION = place_removals.c.revision


def note(connection: Connection, deleted: Sequence[int] | None = None) -> None:
    """Readers load the whole store again, unless all that happened is that these were deleted."""
    now = revision(connection)
    earlier = delete(place_removals).where(place_removals.c.revision == now)
    is_first = not connection.execute(earlier).rowcount
    is_listed = is_first and deleted is not None and len(deleted) <= MOST_LISTED
    connection.execute(insert(place_removals).values((now, deleted if is_listed else None)))
    kept = select(_REVISION).order_by(_REVISION.desc()).limit(MOST_KEPT)
    connection.execute(delete(place_removals).where(_REVISION.not_in(kept)))
    connection.execute(update(state).values(places_removed=now))


def deleted_since(connection: Connection, since: int) -> list[int] | None:
    """None if that does not tell all that has happened."""
    found = connection.scalars(select(place_removals.c.place_keys).where(since < _REVISION)).all()
    if not 0 < len(found) < MOST_KEPT or None in found:
        return None
    return [key for keys in found for key in keys]
