"""Keeps stays in step with the fixes that they come from, and has the timeline follow.

Work is read in one transaction, done outside any lock, and stored in a short write.
"""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from nextstop.core.errors import StoreError
from nextstop.core.history.histories import Change
from nextstop.core.progress import Progress, silent
from nextstop.core.workers.parallel import Workers
from nextstop.engine.context import EngineContext
from nextstop.engine.history import bulk_mining, deriving
from nextstop.mining.stays import LOOK_BACK_MS, remine, restart_ms
from nextstop.store.accounts import users
from nextstop.store.history import delayed_visits, fixes, pending, stays
from nextstop.store.places import catalogue, vetting
from nextstop.store.sql.database import Connection

FEW_PLACES = 100


class Track(NamedTuple):
    """The fixes of one device that must be read again."""

    chunks: Iterable[np.ndarray]
    from_ms: int | None
    old: np.ndarray
    changed_until_ms: int


class Task(NamedTuple):
    user_key: int
    generation: int
    changes: list[Change]
    tracks: dict[int, Track]


class Mined(NamedTuple):
    user_key: int
    generation: int
    changes: list[Change]
    stays: dict[int, tuple[int, int, np.ndarray]]  # by device: from and until when, and the stays


def mine_due(
    context: EngineContext,
    user: str | None = None,
    progress: Progress = silent,
    workers: Workers = None,
) -> int:
    """Mine everyone, or one user, whose data has changed. Returns how many there were.

    Places that are due to be vetted follow, since that rests on timelines.
    """
    mined = _mine_due(context, user, progress, workers)
    if _vet_due(context, everything=user is None):
        mined = max(mined, _mine_due(context, user, progress, workers))
    return mined


def _vet_due(context: EngineContext, everything: bool) -> int:
    """Counts the places that became public or private. One user's call does only a small part."""
    most, changed = vetting.PLACES_PER_TRANSACTION if everything else FEW_PLACES, 0
    while True:
        with context.database.single_read() as connection:
            due = vetting.due(connection, most)
        if due:
            with context.database.write() as connection:
                changed += vetting.judge(connection, due)
        if len(due) < most or not everything:
            return changed


def _mine_due(
    context: EngineContext, user: str | None, progress: Progress, workers: Workers
) -> int:
    with context.database.single_read() as connection:
        due = pending.due_users(connection, user)
        has_old_delays = user is None and delayed_visits.any_over(connection)
    if has_old_delays:
        with context.database.write() as connection:
            delayed_visits.remove_over(connection)
    left = due
    if len(due) > (bulk_mining.PART_USERS if workers is None else 0):
        bulk_mining.mine(context, due, progress, workers)
        with context.database.single_read() as connection:
            left = sorted(set(due).intersection(pending.due_users(connection, user)))
    for_each_user(left, partial(mine, context), progress)
    return len(due)


def count_at_once(context: EngineContext, before: Mapping[int, set[delayed_visits.Row]]) -> None:
    """Finish an operator's change to users who were delayed, and who have been mined since."""
    if before:
        with context.database.write() as connection:
            delayed_visits.follow_change(connection, before)
        _vet_due(context, everything=False)


def mine(context: EngineContext, user_key: int) -> None:
    """Follow every change that came before this call. Later ones may be left for the next."""
    last_key = None
    while True:
        with context.database.read() as connection:
            changes = pending.of_user(connection, user_key)
            if last_key is None:
                last_key = changes[-1].key if changes else 0
            if not any(change.device_key and change.key <= last_key for change in changes):
                break
            mined = _work(_read(connection, user_key, changes, last_key))
        with context.database.write() as connection:
            _store(connection, mined)
    if changes:
        deriving.follow(context, user_key)


def mark_all_changed(context: EngineContext) -> None:
    """Have all derived data made again from the evidence and the edits."""
    with context.database.write() as connection:
        catalogue.settle_privacy(connection)
        for user_key in users.all_derived(connection):
            for device_key in fixes.devices_of(connection, user_key):
                pending.add_fixes(connection, user_key, device_key, [(0, 2**50)])
            pending.add_evidence(connection, user_key, [pending.ALL_TIME_S])
            pending.add_regrouping(connection, [user_key])


def for_each_user(
    user_keys: Sequence[int], work: Callable[[int], None], progress: Progress = silent
) -> None:
    """One user's data must not hold up those after them, so its fault is raised at the end."""
    fault = None
    for done, user_key in enumerate(user_keys):
        progress("Mining stays", done, len(user_keys))
        try:
            work(user_key)
        except StoreError:
            raise
        except Exception as error:
            fault = fault or error
    if fault:
        raise fault


def _read(connection: Connection, user_key: int, changes: Sequence[Change], last_key: int) -> Task:
    """Each device's earliest run of changes. The fixes are read as they are used."""
    spans: dict[int, tuple[int, int]] = {}
    taken = []
    wanted = {change.device_key for change in changes if change.key <= last_key}
    for change in sorted(changes, key=lambda change: change.from_ms or 0):
        _, device_key, from_ms, until_ms = change
        if device_key and device_key in wanted and from_ms is not None and until_ms is not None:
            first_ms, last_ms = spans.get(device_key, (from_ms, until_ms))
            if from_ms - last_ms <= pending.APART_MS:
                spans[device_key] = first_ms, max(last_ms, until_ms)
                taken.append(change)
    tracks = {key: _track(connection, user_key, key, *span) for key, span in spans.items()}
    return Task(user_key, users.generation_of(connection, user_key) or 0, taken, tracks)


def _track(
    connection: Connection, user_key: int, device_key: int, first_ms: int, last_ms: int
) -> Track:
    old = stays.mined_around(connection, device_key, first_ms, last_ms, stays.NEIGHBOURS)
    if (from_ms := restart_ms(old, first_ms)) is None:
        old = stays.mined_around(connection, device_key, first_ms, last_ms, None)
        from_ms = restart_ms(old, first_ms)
    start_ms = 0 if from_ms is None else from_ms - LOOK_BACK_MS
    chunks = fixes.track_of(connection, user_key, device_key, start_ms)
    return Track(chunks, from_ms, old[old["start_ms"] >= (from_ms or 0)], last_ms)


def _work(task: Task) -> Mined:
    found = {}
    for device_key, track in task.tracks.items():
        fresh, until_ms = remine(*track)
        if isinstance(track.chunks, Generator):
            track.chunks.close()  # its query may not have been read to the end
        found[device_key] = track.from_ms or 0, until_ms, fresh
    return Mined(task.user_key, task.generation, task.changes, found)


def _store(connection: Connection, mined: Mined) -> None:
    if users.next_generation(connection, mined.user_key, mined.generation):
        for device_key, (from_ms, until_ms, fresh) in mined.stays.items():
            stays.replace_mined(connection, mined.user_key, device_key, (from_ms, until_ms), fresh)
        pending.remove(connection, mined.changes)
