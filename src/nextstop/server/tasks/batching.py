"""Hands small pieces of work from the event loop to one thread, all that are waiting at once.

Waking a thread costs more than looking up a token, and two threads that both want the GIL slow
each other down. So the loop stands still while a batch is worked on, but only for a moment: if the
batch takes longer, as when the database hangs, the loop goes on and collects it later.
"""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Waiting = list[tuple[Item, asyncio.Future[Result]]]


class Batcher(Generic[Item, Result]):
    def __init__(
        self,
        name: str,
        work: Callable[[list[Item]], Sequence[Result | Exception]],
        take: Callable[[Waiting[Item, Result]], Waiting[Item, Result]],
        pause_s: float,
        gains_by_going_on: Callable[[int], bool] = lambda count: False,
    ) -> None:
        """`take` removes the next batch from those waiting, and `work` gives each one's outcome.

        Where the loop `gains_by_going_on` beside a batch of that size, it does not stand still.
        """
        self._gains_by_going_on = gains_by_going_on
        self._work, self._take, self._pause_s = work, take, pause_s
        self._thread = ThreadPoolExecutor(1, name)
        # An embedding program may call from several event loops.
        self._lines: dict[object, tuple[Waiting[Item, Result], asyncio.Task[None]]] = {}

    def submit(self, item: Item) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if (line := self._lines.get(loop)) is None:
            line = self._lines[loop] = [], loop.create_task(self._work_off(loop))
        line[0].append((item, future := loop.create_future()))
        return future

    def shutdown(self) -> None:
        self._thread.shutdown()

    async def _work_off(self, loop: asyncio.AbstractEventLoop) -> None:
        waiting = self._lines[loop][0]
        try:
            while True:
                taken = self._take(waiting)
                outcomes = await self._outcomes([item for item, _ in taken])
                for (_, future), outcome in zip(taken, outcomes, strict=True):
                    if future.done():  # its caller has gone
                        continue
                    if isinstance(outcome, Exception):
                        future.set_exception(outcome)
                    else:
                        future.set_result(outcome)
                if not waiting:
                    return
                await asyncio.sleep(0)  # for these replies, and for other routes
        finally:
            del self._lines[loop]

    async def _outcomes(self, items: list[Item]) -> Sequence[Result | Exception]:
        try:
            job = self._thread.submit(self._work, items)
            try:
                return job.result(0 if self._gains_by_going_on(len(items)) else self._pause_s)
            except TimeoutError:
                return await asyncio.wrap_future(job)
        except Exception as error:
            return [error] * len(items)
