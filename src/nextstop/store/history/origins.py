"""Which sources brought each fix, and which device each of them named."""

import json
from collections.abc import Iterable

from sqlalchemy import Connection, insert, select, update

from nextstop.store.schema import fix_origins
from nextstop.store.sql.prepared import PreparedIn

Claim = tuple[str, int]  # a source and a device's key
_OF_USER = PreparedIn(select(*fix_origins.c["number", "claims"]), fix_origins.c.user_key)


class Origins:
    """One user's. A fix that two sources give to two devices is in the tracks of both."""

    def __init__(self, connection: Connection, user_key: int) -> None:
        self._connection, self._user_key = connection, user_key
        rows = _OF_USER.rows(connection, [user_key])
        self.claims: dict[int, frozenset[Claim]] = {
            number: frozenset(map(tuple, json.loads(claims))) for number, claims in rows
        }
        self._numbers = {claims: number for number, claims in self.claims.items()}

    def number_of(self, claims: Iterable[Claim]) -> int:
        wanted = frozenset(claims)
        if wanted not in self._numbers:
            number = self._numbers[wanted] = max(self.claims, default=0) + 1
            self.claims[number] = wanted
            row = self._user_key, number, json.dumps(sorted(wanted))
            self._connection.execute(insert(fix_origins).values(row))
        return self._numbers[wanted]

    def union(self, first: int, second: int) -> int:
        return self.number_of(self.claims[first] | self.claims[second])

    def of_device(self, device_key: int) -> list[int]:
        return [n for n, own in self.claims.items() if any(key == device_key for _, key in own)]

    def by_device(self) -> dict[int, list[int]]:
        return {x: self.of_device(x) for x in {x for own in self.claims.values() for _, x in own}}

    def remove_source(self, source: str) -> dict[int, set[int]]:
        """For each origin that had the source, the devices that it no longer names."""
        lost = {}
        for number, claims in self.claims.items():
            if (left := frozenset(claim for claim in claims if claim[0] != source)) != claims:
                lost[number] = {key for _, key in claims} - {key for _, key in left}
                self.claims[number] = left
                same = fix_origins.c.user_key == self._user_key, fix_origins.c.number == number
                changed = update(fix_origins).where(*same).values(claims=json.dumps(sorted(left)))
                self._connection.execute(changed)
        return lost
