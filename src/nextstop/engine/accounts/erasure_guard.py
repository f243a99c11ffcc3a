"""Keeps long work, such as an import, from bringing back a user who is erased while it runs."""

from collections.abc import Sequence

from nextstop.store.accounts import users
from nextstop.store.sql.database import Connection, Database


class ErasureGuard:
    """The account that each id meant when the work began, or when it first met that id."""

    def __init__(self, database: Database, user: str | None) -> None:
        with database.read() as connection:
            ids = users.listed(connection, None, 0) if user is None else [user]
            self._keys = users.keys(connection, ids)

    def erased(self, connection: Connection, ids: Sequence[str]) -> set[str]:
        known = [user for user in ids if user in self._keys]
        now = users.keys(connection, known)
        going = users.being_erased(connection, list(now.values()))
        return {x for x in known if now.get(x) != self._keys[x] or now[x] in going}

    def all_erased(self, connection: Connection) -> set[str]:
        return self.erased(connection, list(self._keys))

    def ensure(self, connection: Connection, ids: Sequence[str]) -> dict[str, int]:
        self._keys |= (keys := users.ensure(connection, ids))
        return keys
