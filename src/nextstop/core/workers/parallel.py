"""Running one function over many parts of a job: in threads, in processes, or on Dask."""

import gc
import multiprocessing
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, contextmanager
from typing import Any, TypeVar

from nextstop.core.errors import InputError, WorkerError

Shared = TypeVar("Shared")
Part = TypeVar("Part")
Result = TypeVar("Result")
# None: threads of this process. A number: so many local processes. Text: a Dask scheduler.
Workers = int | str | None
# How to submit a part, which gives what waits for its result, and how many can run at once.
Runner = Iterator[tuple[Callable[[Any], Callable[[], Any]], int]]

THREADS = 2
MAX_PROCESSES = 256
_held: Any = None  # in a local worker: what all the parts share


def checked(workers: object) -> Workers:
    if isinstance(workers, str) and workers.isdecimal():
        workers = int(workers)
    if isinstance(workers, int) and 1 <= workers <= MAX_PROCESSES:
        return workers
    if workers is None or (isinstance(workers, str) and ":" in workers):
        return workers
    raise InputError(
        f"workers must be a number of processes, from 1 to {MAX_PROCESSES}, or the address of a "
        "Dask scheduler, as in tcp://scheduler:8786.",
        "workers",
    )


def run_parts(
    function: Callable[[Shared, Part], Result],
    shared: Shared,
    parts: Iterable[Part],
    workers: Workers,
) -> Generator[Result, None, None]:
    """The results, in order. Parts are made only as they are needed, which bounds memory.

    `function` must not change `shared`, and may be run twice for one part.
    """
    runner = _threads if workers is None else _processes if isinstance(workers, int) else _cluster
    with runner(function, shared, workers) as (submit, width):
        waiting: deque[Callable[[], Result]] = deque()
        for part in parts:
            waiting.append(submit(part))
            if len(waiting) > 2 * width:
                yield waiting.popleft()()
        while waiting:
            yield waiting.popleft()()


@contextmanager
def _threads(function: Callable, shared: Any, _: Any) -> Runner:
    with ThreadPoolExecutor(THREADS) as pool:  # the compiled code runs outside the GIL
        yield (lambda part: pool.submit(function, shared, part).result), THREADS


@contextmanager
def _processes(function: Callable, shared: Any, count: Any) -> Runner:
    spawn = multiprocessing.get_context("spawn")  # a fork would inherit Polars' held locks
    # Through a pipe, a large value would keep each worker from starting until the last had it.
    pickled = pickle.dumps(shared)
    memory = spawn.RawArray("B", len(pickled))
    memoryview(memory).cast("B")[:] = pickled
    del pickled
    try:
        with ProcessPoolExecutor(count, spawn, _hold, (memory,)) as pool:
            yield (lambda part: pool.submit(_with_held, function, part).result), count
    except BrokenExecutor as error:
        raise WorkerError(
            "A worker process died. It may have run out of memory, or the calling script may "
            'lack an `if __name__ == "__main__":` guard.'
        ) from error


def _hold(memory: Any) -> None:
    global _held
    gc.disable()  # until the first part, since importing makes many objects and little garbage
    _held = pickle.loads(memory)


def _with_held(function: Callable, part: Any) -> Any:
    try:
        return function(_held, part)
    finally:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()


@contextmanager
def _cluster(function: Callable, shared: Any, address: Any) -> Runner:
    try:
        from nextstop.core.workers.cluster import Cluster
    except ImportError:
        raise WorkerError("A scheduler's address needs the `dask` extra of nextstop.") from None
    with closing(Cluster(address, function, shared)) as cluster:
        yield cluster.submit, cluster.wait_for_threads()
