"""Reading and storing a part of the mining, which on PostgreSQL a worker does by itself."""

import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from nextstop.core.errors import StoreError
from nextstop.core.history.histories import History
from nextstop.engine.history import deriving
from nextstop.mining import pipeline
from nextstop.mining.timeline import UserTimeline
from nextstop.store.accounts import users
from nextstop.store.guide import scenarios
from nextstop.store.history import fixes, histories, pending, stays, stops, visits
from nextstop.store.places import places
from nextstop.store.sql.database import Connection, Database, revision


class Stored(NamedTuple):
    user_keys: set[int]
    latest: tuple[int, int, UserTimeline] | None  # the last one's key, revision and timeline


class WorkerMiner:
    """Sent to workers, so that the caller has only to hand out users' keys."""

    def __init__(
        self, database_url: str, list_key: bytes, catalogue: pipeline.CatalogueCopy, as_of: int
    ) -> None:
        """`as_of` is the revision at which the catalogue was copied."""
        self._url, self._list_key, self._catalogue = database_url, list_key, catalogue
        self._copied = self._as_of = as_of

    def mine(self, user_keys: Sequence[int]) -> bool:
        """False if the database is out of this worker's reach. Doing it twice changes nothing."""
        with suppress(StoreError):
            if database := self._database:
                results = pipeline.run_all(
                    self._catalogue, tasks(database, self._copied, user_keys)
                )
                store(database, results, self._as_of)
                self._as_of = still_current_at(database, self._as_of)
                return True
        return False

    @cached_property
    def _database(self) -> Database | None:
        with suppress(StoreError):
            weakref.finalize(self, (database := Database(self._url)).close)
            with database.single_read() as connection:
                # On another machine, `localhost` may be another store.
                return database if scenarios.list_key(connection) == self._list_key else None
        return None


def still_current_at(database: Database, as_of: int) -> int:
    """A later revision of the same catalogue, if there is one, so that checks read fewer rows."""
    with database.read() as connection:
        return as_of if places.public_changed_since(connection, as_of) else revision(connection)


def held_fixes(connection: Connection, history: History) -> pipeline.Fixes:
    start_ms = pipeline.fixes_needed_ms(history)
    read = [] if start_ms is None else fixes.by_device(connection, history.user_key, start_ms)
    return partial(pipeline.held, list(read))


def tasks(database: Database, as_of: int, user_keys: Sequence[int]) -> list[pipeline.Task]:
    """For those who are due, and whose own places are as in the workers' copy of that revision."""
    with database.read() as connection:
        changes = {key: own for key, own in pending.of_users(connection, user_keys).items() if own}
        found = histories.read(connection, changes, pipeline.WHOLE)
        return [pipeline.Task(x, held_fixes(connection, x)) for x in found if x.pruned <= as_of]


def store(database: Database, results: Sequence[pipeline.Result], as_of: int) -> Stored:
    """Unless a removal or another result came first. `as_of` is when the catalogue was read."""
    found = {x.user_key: (x.timeline, x.old_areas) for x in results if x.timeline}
    plans, latest = deriving.plans_for(database, found) if found else {}, None
    with database.write() as connection:
        current = users.next_generations(connection, {x.user_key: x.generation for x in results})
        if plans := {key: plan for key, plan in plans.items() if key in current}:
            current -= plans.keys() - deriving.store_timelines(connection, plans, as_of)
        results = [x for x in results if x.user_key in current]
        stays.change_mined(connection, {key: x for own in results for key, x in own.stays.items()})
        stops.put(connection, {own.user_key: own.blocks for own in results})
        pending.remove(connection, [change for own in results for change in own.changes])
        pending.add_regrouping(connection, [x.user_key for x in results if x.needs_all_stops])
        for own in results:
            if own.growth:
                start_s = visits.start_of_last_before(connection, own.user_key, own.growth[0])
                visits.set_end(connection, own.user_key, start_s, *own.growth)
                users.changed(connection, [own.user_key])
        if results and (last := results[-1]).timeline:
            latest = last.user_key, users.revision_of(connection, last.user_key), last.timeline
    return Stored(current, latest)
