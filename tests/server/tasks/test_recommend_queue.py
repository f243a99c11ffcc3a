import asyncio
import threading
from datetime import UTC, datetime

import pytest

from nextstop import InputError
from nextstop.engine.guide import lists
from nextstop.operations.caller import OPERATOR
from nextstop.operations.table import OPERATIONS
from nextstop.server.tasks.recommend_queue import RecommendQueue

bound = OPERATIONS["recommend"].bound


def test_waiting_questions_are_answered_together_and_a_bad_one_fails_alone(engine, monkeypatch):
    for user in "ab":
        engine.add_place(f"{user}-home", 40.7, -74, private=True)
        engine.add_visit(user, f"{user}-home", datetime(2024, 1, 1, tzinfo=UTC))
    sizes, many = [], lists.recommend_many
    monkeypatch.setattr(lists, "recommend_many", lambda c, qs: sizes.append(len(qs)) or many(c, qs))

    async def ask(*questions):
        queue = RecommendQueue(engine._context)
        answers = (queue.answer(OPERATOR, bound(x)) for x in questions)
        return await asyncio.gather(*answers, return_exceptions=True)

    a, b = asyncio.run(ask({"user": "a"}, {"user": "b"}))
    assert (a[0].place_id, b[0].place_id, sizes) == ("a-home", "b-home", [2])
    bad, again = asyncio.run(ask({"user": "a", "n": 0}, {"user": "b"}))
    assert isinstance(bad, InputError)
    assert again == b


@pytest.mark.only_on("sqlite")
def test_users_take_turns_and_mining_is_done_elsewhere(engine, monkeypatch):
    batches = []

    def note(context, questions):
        is_shared = threading.current_thread().name.startswith("recommend")
        batches.append(("".join(question.user for question in questions), is_shared))
        return [[] for _ in questions]

    monkeypatch.setattr(lists, "recommend_many", note)
    monkeypatch.setattr("nextstop.server.tasks.recommend_queue.MAX_TOGETHER", 8)
    monkeypatch.setattr(engine._context, "users_due", lambda: frozenset("m"))

    async def ask(users):
        queue = RecommendQueue(engine._context)
        await asyncio.gather(*(queue.answer(OPERATOR, bound({"user": user})) for user in users))

    for users in "aaaaab", "aabbccddee", "mb":
        asyncio.run(ask(users))
    shared = "aab", "aa", "a", "aabbccde", "de", "b"
    assert batches == [*((users, True) for users in shared), ("m", False)]
