"""Reading and writing users."""

from collections.abc import Mapping, Sequence

from sqlalchemy import Connection, bindparam, insert, select, update

from nextstop.core.errors import StoreError
from nextstop.store.history import pending
from nextstop.store.schema import erasures, recorded_visits, state, users, visits
from nextstop.store.sql.bulk import insert_new, where_in
from nextstop.store.sql.prepared import Prepared, PreparedIn

_KEYS = PreparedIn(select(users.c.id, users.c.key), users.c.id)
_BEING_ERASED = Prepared(select(erasures.c.account))
_DERIVED = PreparedIn(select(users.c.key).where(users.c.is_derived), users.c.key)
_REVISION = PreparedIn(select(users.c.revision), users.c.key)
_NOW = select(state.c.revision).scalar_subquery()
_CHANGED = PreparedIn(update(users).values(revision=_NOW), users.c.key)
_PRUNED = PreparedIn(update(users).values(pruned=_NOW), users.c.key)


def keys(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    return dict(_KEYS.rows(connection, ids))


def ensure(connection: Connection, ids: Sequence[str]) -> dict[str, int]:
    """The users' keys, adding those who are new."""
    found = keys(connection, ids)
    if being_erased(connection, list(found.values())):  # what they were given now would go too
        raise StoreError("A user of that name is being erased. Try again shortly.")
    missing = [user for user in ids if user not in found]
    insert_new(connection, users, ["id"], [(user,) for user in missing])
    return found | keys(connection, missing)


def being_erased(connection: Connection, keys: Sequence[int]) -> set[int]:
    return set(_BEING_ERASED.scalars(connection)).intersection(keys)


def key_of(connection: Connection, user: str) -> int | None:
    return keys(connection, [user]).get(user)


def id_of(connection: Connection, key: int) -> str:
    return str(connection.execute(select(users.c.id).where(users.c.key == key)).scalar_one())


def listed(connection: Connection, limit: int | None, offset: int) -> list[str]:
    query = select(users.c.id).order_by(users.c.key)
    return list(connection.scalars(query.limit(limit).offset(offset)))


def revision_of(connection: Connection, key: int) -> int:
    return int(_REVISION.rows(connection, [key])[0][0])


def derived(connection: Connection, keys: Sequence[int]) -> set[int]:
    """Those of the users whose timeline is derived from their evidence."""
    return {row[0] for row in _DERIVED.rows(connection, keys)}


def derive(connection: Connection, keys: Sequence[int]) -> None:
    """From now on their timelines are derived, so the check-ins that those were become evidence."""
    for key in set(keys) - derived(connection, keys):
        own = visits.c.user_key == key
        ends = visits.c.time_s.label("end_s")
        check_ins = select(*visits.c["user_key", "time_s"], ends, *visits.c["place_key", "sources"])
        columns = "user_key", "time_s", "end_s", "place_key", "sources"
        connection.execute(insert(recorded_visits).from_select(columns, check_ins.where(own)))
        if connection.execute(update(visits).where(own).values(sources=None)).rowcount:
            pending.add_evidence(connection, key, [pending.ALL_TIME_S])
            pending.add_regrouping(connection, [key])
        connection.execute(update(users).where(users.c.key == key).values(is_derived=True))


def generation_of(connection: Connection, key: int) -> int | None:
    """None once the user has been erased."""
    found: int | None = connection.scalar(select(users.c.generation).where(users.c.key == key))
    return found


def next_generation(connection: Connection, key: int, expected: int | None = None) -> bool:
    """Void all work under way on the user. With `expected`, False if one's own is void already."""
    query = update(users).where(users.c.key == key).values(generation=users.c.generation + 1)
    if expected is not None:
        query = query.where(users.c.generation == expected)
    return connection.execute(query).rowcount > 0


def next_generations(connection: Connection, expected: Mapping[int, int]) -> set[int]:
    """As `next_generation`. Returns the users for whom one's own work is not void."""
    found = where_in(connection, select(*users.c["key", "generation"]), users.c.key, list(expected))
    if rows := [{"user": key, "generation": x + 1} for key, x in found if x == expected[key]]:
        connection.execute(update(users).where(users.c.key == bindparam("user")), rows)
    return {row["user"] for row in rows}


def changed(connection: Connection, keys: Sequence[int]) -> None:
    """Note that the users' timelines have changed."""
    _CHANGED.run(connection, keys)


def mark_removals(connection: Connection, *keys: int) -> None:
    """Tell readers to check these users' visits, and what they have said of places, again."""
    _PRUNED.run(connection, keys)
