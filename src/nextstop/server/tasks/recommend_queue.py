"""Answers questions in one thread, together when several are waiting.

Answers take turns anyway. This way they cannot tie up the threads that other routes need, and
the busier the server, the less each one costs. Users take turns, however many each has waiting.
"""

from typing import Any, NamedTuple

from fastapi.concurrency import run_in_threadpool

from nextstop.core.records.guide import Answer
from nextstop.engine.dispatch import request_of
from nextstop.engine.guide import lists
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.table import OPERATIONS
from nextstop.server.http.turns import Turns
from nextstop.server.tasks.batching import Batcher, Waiting

MAX_TOGETHER = 16  # few, since a batch is answered as a whole
MAX_OF_ONE_USER = 2  # so that one user's flood makes short batches
PAUSE_S = 0.01
MANY = 4
LOOK_AHEAD = 64


class Question(NamedTuple):
    user: str
    caller: Caller
    arguments: dict[str, Any]


class _NeedsMining(Exception):
    """The user's timeline must be derived again first, which is too slow for the one thread."""


class RecommendQueue:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._batcher = Batcher("recommend", self._outcomes, _take, PAUSE_S, self._is_worth_sharing)
        self._mining = Turns()

    async def answer(self, caller: Caller, arguments: dict[str, Any]) -> Answer:
        question = Question(arguments["user"], caller, arguments)
        try:
            return await self._batcher.submit(question)
        except _NeedsMining:
            async with self._mining.turn(question.user, 1):
                return (await run_in_threadpool(self._answers, [question]))[0]

    def shutdown(self) -> None:
        self._batcher.shutdown()

    def _is_worth_sharing(self, count: int) -> bool:
        """Many are scored outside the GIL for long enough that the event loop gains by going on.

        A write would lose more, since it waits for the GIL after each of its statements.
        """
        return count >= MANY and not self._context.database.is_writing()

    def _answers(self, questions: list[Question]) -> list[Answer]:
        context, operation = self._context, OPERATIONS["recommend"]
        requests = [request_of(context, x.caller, operation, x.arguments) for x in questions]
        return lists.recommend_many(context, requests)

    def _outcomes(self, questions: list[Question]) -> list[Answer | Exception]:
        try:
            if not self._context.users_due().isdisjoint(x.user for x in questions):
                raise _NeedsMining
            return list(self._answers(questions))
        except Exception as error:
            if len(questions) == 1:
                return [error]
        # One caller's bad question is no one else's error.
        return [outcome for question in questions for outcome in self._outcomes([question])]


def _take(waiting: Waiting[Question, Answer]) -> Waiting[Question, Answer]:
    """Each user's first question goes before anyone's second."""
    seen: dict[str, int] = {}
    ranks = []
    for question, _ in waiting[:LOOK_AHEAD]:
        ranks.append(rank := seen.get(question.user, 0))
        seen[question.user] = rank + 1
    allowed = [index for index, rank in enumerate(ranks) if rank < MAX_OF_ONE_USER]
    chosen = sorted(sorted(allowed, key=ranks.__getitem__)[:MAX_TOGETHER])
    return [waiting.pop(index - gone) for gone, index in enumerate(chosen)]
