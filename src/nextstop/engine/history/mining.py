"""Keeps stays and timelines in step with the evidence, the edits and the catalogue.

A history is read in one transaction, `pipeline.run` works on it outside any lock, and the result is
stored in a short write, unless a removal or another result came meanwhile.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import chain, takewhile

from nextstop.core.errors import StoreError
from nextstop.core.history.histories import Chunk
from nextstop.core.progress import Progress, silent
from nextstop.core.workers.parallel import Workers, run_parts
from nextstop.engine.context import EngineContext
from nextstop.engine.history import deriving, mining_parts
from nextstop.engine.history.mining_parts import WorkerMiner
from nextstop.mining import pipeline
from nextstop.store.history import delayed_visits, fixes, histories, pending
from nextstop.store.places import catalogue, vetting
from nextstop.store.sql.database import Connection, revision

FEW_PLACES = 100
PART_USERS, PART_FIXES = 8, 200_000  # a part of many users' mining is full at either


def mine_due(
    context: EngineContext,
    user: str | None = None,
    progress: Progress = silent,
    workers: Workers = None,
) -> int:
    """Mine everyone, or one user, whose data has changed. Returns how many there were.

    Places that are due to be vetted follow, since that rests on timelines.
    """
    if user is not None:  # most writes and reads come by here, and find nothing to do
        with context.database.single_read() as connection:
            if not is_due(connection, user):
                return 0
    mined = _mine_due(context, user, progress, workers)
    if _vet_due(context, everything=user is None):
        mined = max(mined, _mine_due(context, user, progress, workers))
    return mined


def is_due(connection: Connection, user: str) -> bool:
    """Whether `mine_due` has anything to do."""
    return bool(pending.due_users(connection, user) or vetting.due(connection, 1))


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
    if len(due) > (PART_USERS if workers is None else 0):
        _mine_in_parts(context, due, progress, workers)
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
    while True:
        as_of = context.database.revision()
        if not (tasks := _tasks(context, [user_key])):
            return
        result = pipeline.run(tasks[0], partial(deriving.surroundings_of, context))
        if _store(context, [result], as_of) and not result.needs_all_stops:
            return


def mark_all_changed(context: EngineContext) -> None:
    """Have all derived data made again from the evidence and the edits."""
    with context.database.write() as connection:
        catalogue.settle_privacy(connection)
        pending.add_everything(connection)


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


def _mine_in_parts(
    context: EngineContext, due: Sequence[int], progress: Progress, workers: Workers
) -> None:
    """With one set of queries for each part, which lets workers pay. Some may be left due."""
    database, done = context.database, 0
    with database.read() as connection:
        parts, as_of = deque(_parts(due, fixes.counts(connection, due))), revision(connection)
    if workers is None:
        surroundings = partial(deriving.surroundings_of, context)
        finished = (pipeline.run_all(surroundings, _tasks(context, part)) for part in parts)
    else:
        with context.world() as world:
            listed = {world.users[x]: own.listed for x, own in world.personal.items() if own.listed}
            copy, as_of = pipeline.CatalogueCopy(world.places, listed), world.revision
        if context.database_url and not database.is_sqlite:
            miner = WorkerMiner(context.database_url, context.list_key, copy, as_of)
            with closing(run_parts(WorkerMiner.mine, miner, list(parts), workers)) as outcomes:
                for _ in takewhile(bool, outcomes):
                    progress("Mining stays", done := done + len(parts.popleft()), len(due))
            if not parts:  # or else a worker cannot reach the database, and is sent the data
                return
        tasks = map(partial(mining_parts.tasks, database, as_of), parts)
        finished = run_parts(pipeline.run_all, copy, tasks, workers)
    with closing(finished):
        for results in finished:
            _store(context, results, as_of)
            as_of = mining_parts.still_current_at(database, as_of)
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


def _tasks(context: EngineContext, user_keys: Sequence[int]) -> list[pipeline.Task]:
    """For those who are due, with no more of their histories than their changes need."""
    with context.database.read() as connection:
        changes = {key: own for key, own in pending.of_users(connection, user_keys).items() if own}
        for reach in pipeline.reaches(list(chain(*changes.values()))):
            if all(map(pipeline.is_enough, found := histories.read(connection, changes, reach))):
                break
    return [pipeline.Task(x, partial(_fixes_as_read, context, x.user_key)) for x in found]


def _fixes_as_read(
    context: EngineContext, user_key: int, start_ms: int
) -> Generator[Chunk, None, None]:
    """So a long track is never held whole. A fix newer than the history is also still pending."""
    with context.database.read() as connection:
        yield from fixes.by_device(connection, user_key, start_ms)


def _store(context: EngineContext, results: Sequence[pipeline.Result], as_of: int) -> set[int]:
    stored = mining_parts.store(context.database, results, as_of)
    context.last_derived = stored.latest or context.last_derived
    return stored.user_keys
