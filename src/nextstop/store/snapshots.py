"""Whether a snapshot fits the store, and how far it is behind.

Each snapshot has a random id, which the store notes after the snapshot's data has been read. So a
store that bears the id has had exactly that data, whichever backup or copy it has come from since.
"""

from sqlalchemy import Connection, Select, func, select, update

from nextstop.store.schema import delayed_visits, places, state, users, visits

# What catching up on one of these costs, in visits.
USER_WEIGHT = 20
DELAY_WEIGHT = 5


def note(connection: Connection, snapshot_id: str) -> None:
    connection.execute(update(state).values(snapshot=snapshot_id))


def fits(connection: Connection, snapshot_id: str, revision: int) -> bool:
    """False too once it holds something that has been erased, or that catching up cannot remove."""
    now = connection.execute(select(state)).one()
    is_noted = now.snapshot == snapshot_id
    return bool(is_noted and max(now.erased, now.places_removed) <= revision <= now.revision)


def has_rows(connection: Connection, count: int) -> bool:
    """Whether there are so many visits and places together."""
    keys = visits.c.key, places.c.key
    if sum(connection.scalar(select(func.max(key))) or 0 for key in keys) < count:
        return False
    return sum(_count(connection, select(key), count) for key in keys) >= count


def changes_since(connection: Connection, revision: int, last_visit: int, most: int) -> int:
    """The work of catching up, in visits. Counting stops soon after `most`."""
    weighted = [
        (select(visits.c.key).where(visits.c.key > last_visit), 1),
        (select(places.c.key).where(places.c.revision > revision), 1),
        (select(users.c.key).where(users.c.pruned > revision), USER_WEIGHT),
        (select(users.c.key).where(users.c.friends_changed > revision), 1),
        (
            select(delayed_visits.c.user_key).where(delayed_visits.c.revision > revision),
            DELAY_WEIGHT,
        ),
    ]
    return sum(weight * _count(connection, query, most + 1) for query, weight in weighted)


def _count(connection: Connection, query: Select, most: int) -> int:
    return connection.scalar(select(func.count()).select_from(query.limit(most).subquery())) or 0
