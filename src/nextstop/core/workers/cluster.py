"""A connection to a Dask scheduler. Its loss, or that of all workers, is soon a `WorkerError`."""

import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Client, Future, KilledWorker

from nextstop.core.errors import WorkerError

CONNECT_S = 10.0
ANSWER_S = 30.0  # for the scheduler to answer, which may be busy passing on a large value
NO_WORKERS_S = 30.0  # for a first worker to join, or a dead one to be replaced
POLL_S = 1.0


class Cluster:
    """Runs one function over parts, with a value that they all share."""

    def __init__(self, address: str, function: Callable, shared: Any) -> None:
        self._address, self._function, self._shared = address, function, shared
        self._held: Future | None = None
        try:
            self._client: Any = Client(address, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError):
            raise WorkerError(f"No Dask scheduler answers at {address}.") from None

    def close(self) -> None:
        with suppress(OSError):  # the scheduler has gone, and with it all that we left there
            self._client.close(timeout=CONNECT_S)

    def wait_for_threads(self) -> int:
        """How many the workers have, as soon as there is any worker."""
        deadline = time.monotonic() + NO_WORKERS_S
        while True:
            with self._asking():
                threads = self._client.nthreads(callback_timeout=ANSWER_S)
            if threads:
                return int(sum(threads.values()))
            if time.monotonic() > deadline:
                raise WorkerError(
                    f"The cluster at {self._address} has had no worker for {NO_WORKERS_S:.0f} "
                    "seconds. Start one, and run this again."
                )
            time.sleep(POLL_S / 10)

    def submit(self, part: Any) -> Callable[[], Any]:
        """Returns what waits for the result."""
        with self._asking():
            if self._held is None:
                # A task, and not scattered, so that the scheduler can replace it when workers die.
                warnings.filterwarnings("ignore", "Sending large graph")
                self._held = self._client.submit(_opened, _sealed(self._shared), pure=False)
            task = _sealed((self._function, part))
            future = self._client.submit(_run, self._held, task, pure=False)
        return lambda: pickle.loads(self._result(future))

    def _result(self, future: Any) -> Any:
        while future.status != "error":
            with self._asking(), suppress(TimeoutError):
                future.exception(POLL_S)  # waits for it, but does not fetch it
                if future.status != "error":
                    return future.result(ANSWER_S)  # the worker that holds it may have just died
            if future.status != "error":
                self.wait_for_threads()
        try:
            return future.result()
        except KilledWorker as error:
            raise WorkerError(
                f"The workers of the cluster at {self._address} keep dying at one task. "
                "They may be running out of memory."
            ) from error

    @contextmanager
    def _asking(self) -> Iterator[None]:
        """What Dask raises depends on how far it has got in noticing that the scheduler is gone."""
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, OSError | CancelledError):
                raise
            raise WorkerError(
                f"The Dask scheduler at {self._address} stopped answering. "
                "Run this again once it is back."
            ) from error


class _Sealed:
    """Keeps Dask from walking a value in search of keys, and from quoting it in its logs."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _sealed(value: Any) -> _Sealed:
    """As bytes, or the scheduler would rebuild every object only to pass it on."""
    return _Sealed(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))


def _opened(shared: _Sealed) -> _Sealed:
    return _Sealed(pickle.loads(shared.value))


def _run(shared: _Sealed, task: _Sealed) -> bytes:
    function, part = pickle.loads(task.value)
    return pickle.dumps(function(shared.value, part), pickle.HIGHEST_PROTOCOL)
