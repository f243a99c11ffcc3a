"""Mines many users a part at a time, in this process or on workers.

All that the calling process does is read and write, with one set of queries for each part. That
is what lets workers pay. Whoever is left due afterwards is for `mining.mine`.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial

from nextstop.core.progress import Progress
from nextstop.core.workers.parallel import Workers, run_parts
from nextstop.engine.context import EngineContext
from nextstop.engine.history import deriving
from nextstop.mining import pipeline
from nextstop.store.accounts import users
from nextstop.store.history import fixes, histories, pending, stays, stops
from nextstop.store.places import places
from nextstop.store.sql.database import Connection, revision

PART_USERS, PART_FIXES = 8, 200_000  # a part is full at either
LONGEST_HELD_TRACK = 1_000_000  # in fixes. Without workers, a longer one is mined as it is read


def mine(context: EngineContext, due: Sequence[int], progress: Progress, workers: Workers) -> None:
    with context.database.read() as connection:
        if workers is None:  # a few new fixes are followed more quickly one user at a time
            due = sorted(pending.with_large_changes(connection).intersection(due))
        sizes = fixes.counts(connection, due)
    if workers is None:
        due = [key for key in due if sizes.get(key, 0) <= LONGEST_HELD_TRACK]
    if not due:
        return
    with context.world() as world:
        as_of = world.revision
        if workers is not None:
            listed = {world.users[x]: own.listed for x, own in world.personal.items() if own.listed}
            catalogue = pipeline.CatalogueCopy(world.places, listed)
    parts = (_read(context, part, as_of) for part in _parts(due, sizes))
    if workers is None:
        surroundings = partial(deriving.surroundings_of, context)
        finished = (pipeline.run_all(surroundings, part) for part in parts)
    else:
        finished = run_parts(pipeline.run_all, catalogue, parts, workers)
    done, unchanged_until = 0, as_of
    with closing(finished):
        for results in finished:
            unchanged_until = _store(context, results, unchanged_until)
            progress("Mining stays", done := done + len(results), len(due))


def _parts(due: Sequence[int], sizes: dict[int, int]) -> Iterator[list[int]]:
    part, size = [], 0
    for user_key in due:
        part.append(user_key)
        size += sizes.get(user_key, 0)
        if len(part) == PART_USERS or size >= PART_FIXES:
            yield part
            part, size = [], 0
    if part:
        yield part


def _read(context: EngineContext, user_keys: Sequence[int], as_of: int) -> list[pipeline.Task]:
    tasks = []
    with context.database.read() as connection:
        for history in histories.read(connection, user_keys, as_of):
            start_ms = pipeline.fixes_needed_ms(history)
            read = [] if start_ms is None else fixes.packed(connection, history.user_key, start_ms)
            tasks.append(pipeline.Task(history, list(read)))
    return tasks


def _store(context: EngineContext, results: Sequence[pipeline.Result], as_of: int) -> int:
    """Returns the latest revision at which the public places are still those of `as_of`."""
    found = {x.user_key: (x.timeline, x.old_areas) for x in results if x.timeline}
    plans = deriving.plans_for(context, found)
    with context.database.write() as connection:
        current = users.next_generations(connection, {x.user_key: x.generation for x in results})
        plans = {key: plan for key, plan in plans.items() if key in current}
        current -= plans.keys() - deriving.store_timelines(connection, plans, as_of)
        _store_evidence(connection, [x for x in results if x.user_key in current])
        return as_of if places.public_changed_since(connection, as_of) else revision(connection)


def _store_evidence(connection: Connection, results: Sequence[pipeline.Result]) -> None:
    stays.change_mined(connection, {key: x for own in results for key, x in own.stays.items()})
    stops.put(connection, {own.user_key: own.blocks for own in results})
    pending.remove(connection, [change for own in results for change in own.changes])
