"""Listing imports, and undoing one."""

from collections import Counter
from datetime import UTC, datetime

from nextstop.core.errors import NotFoundError
from nextstop.core.records.ingest import Import, Job, UndoneImport
from nextstop.engine.dispatch import performs
from nextstop.engine.history import mining
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.ingest import ImportOperations
from nextstop.operations.table import Request
from nextstop.store import counts
from nextstop.store.accounts import users
from nextstop.store.friends import friendships
from nextstop.store.guide import events, feedback, plans
from nextstop.store.history import delayed_visits, edits, fixes, legs, recorded, stays
from nextstop.store.ingest import imports
from nextstop.store.ingest.imports import StoredImport
from nextstop.store.places import catalogue, leaving_places, places
from nextstop.store.sql.database import Connection

USERS_PER_TRANSACTION = 50
PLACES_PER_TRANSACTION = 10_000


@performs(ImportOperations.imports)
def list_imports(context: Context, caller: Caller, request: Request) -> list[Import]:
    return listed(context, caller, request.user)


@performs(ImportOperations.undo_import)
def undo_import(context: Context, caller: Caller, request: Request) -> UndoneImport:
    """One that a server is still working on is cancelled first."""
    if (was_unfinished := context.jobs.cancel(request.import_id, caller.user)) and caller.server:
        caller.server.stop_import(request.import_id)
    try:
        return undo(context, caller, request.import_id)
    except NotFoundError:
        if was_unfinished:
            return UndoneImport()
        raise


@performs(ImportOperations.uploads)
def uploads(context: Context, caller: Caller, request: Request) -> list[Job]:
    if request.user is None:
        return context.jobs.unfinished()
    return (context.jobs.recent_of if request.with_ended else context.jobs.unfinished_of)(
        request.user
    )


@performs(ImportOperations.upload)
def upload(context: Context, caller: Caller, request: Request) -> Job:
    if caller.user not in (None, (job := context.jobs.get(request.job_id)).user):
        raise NotFoundError(f"There is no import {job.id!r}.", "job_id")
    return job


def listed(context: Context, caller: Caller, user: str | None) -> list[Import]:
    with context.database.read() as connection:
        key = None if user is None else users.key_of(connection, user) or 0
        found = imports.listed(connection, key)
    return [_record(stored) for stored in found if _is_reached(stored, caller)]


def undo(context: Context, caller: Caller, import_id: str) -> UndoneImport:
    """The import stays listed until all is done, so an interrupted undoing can be run again."""
    with context.database.write() as connection:
        stored = imports.with_id(connection, import_id)
        if stored is None or not _is_reached(stored, caller):
            raise NotFoundError(f"There is no import {import_id!r}.", "import_id")
        imports.stop(connection, stored.key)  # it may still be running
        source, user_keys = str(stored.key), imports.users_of(connection, stored.key)
        delayed = {} if caller.user else delayed_visits.before_change(connection, user_keys)
    removed = Counter[str]()
    for start in range(0, len(user_keys), USERS_PER_TRANSACTION):
        with context.database.write() as connection:
            for key in user_keys[start : start + USERS_PER_TRANSACTION]:
                if not caller.is_operator:
                    delayed_visits.begin(connection, key)
                removed.update(_undo_for(connection, key, source))
    is_done = not caller.is_operator  # their own import has said nothing of shared places
    while not is_done:
        with context.database.write() as connection:
            changed, is_done = catalogue.remove_source(connection, source, PLACES_PER_TRANSACTION)
        removed["places"] += changed
    with context.database.write() as connection:
        removed["places"] += leaving_places.remove_source(connection, source)
    mining.mine_due(context, caller.user)
    mining.count_at_once(context, delayed)
    with context.database.write() as connection:
        for key in user_keys:
            removed["places"] += places.remove_unused(connection, key)
        leaving_places.delete_left(connection)
        imports.remove(connection, stored.key)
    return UndoneImport(**removed)


def _undo_for(connection: Connection, user_key: int, source: str) -> dict[str, int]:
    """Counts what goes, by the fields of `UndoneImport`."""
    before = counts.fixes_and_kept_stays(connection, user_key)
    fixes.remove_source(connection, user_key, source)
    legs.remove_source(connection, user_key, source)
    for device_key in fixes.devices_of(connection, user_key):
        stays.remove_source(connection, user_key, device_key, source)
    after = counts.fixes_and_kept_stays(connection, user_key)
    users.next_generation(connection, user_key)
    return {
        "fixes": before[0] - after[0],
        "visits": before[1] - after[1] + recorded.remove_source(connection, user_key, source),
        "edits": edits.remove_source(connection, user_key, source),
        "feedback": feedback.remove_source(connection, user_key, source),
        "events": events.remove_source(connection, user_key, source),
        "plans": plans.remove_source(connection, user_key, source),
        "friendships": friendships.remove_source(connection, user_key, source),
    }


def _is_reached(stored: StoredImport, caller: Caller) -> bool:
    """A user reaches only the imports that brought nothing but their own data."""
    is_own = not stored.is_shared and stored.users == 1 and stored.user == caller.user
    return caller.is_operator or is_own


def _record(stored: StoredImport) -> Import:
    user = stored.user if stored.users == 1 else None
    made = datetime.fromtimestamp(stored.made_s, UTC)
    return Import(stored.id, stored.name, made, user, stored.users, stored.added, stored.duplicate)
