"""Looks tokens up off the event loop, which must never wait long for the database."""

from nextstop.core.records.accounts import Token
from nextstop.engine.engine import Engine, context_of
from nextstop.server.tasks.batching import Batcher, Waiting

MAX_TOGETHER = 200
PAUSE_S = 0.001


class TokenChecks:
    """Each look-up starts after its request came, so it sees every earlier revocation."""

    def __init__(self, engine: Engine) -> None:
        self._batcher = Batcher("tokens", context_of(engine).access.check_many, _take, PAUSE_S)

    async def check(self, secret: str | None) -> Token | None:
        return await self._batcher.submit(secret) if secret else None


def _take(waiting: Waiting[str, Token | None]) -> Waiting[str, Token | None]:
    taken, waiting[:MAX_TOGETHER] = waiting[:MAX_TOGETHER], []
    return taken
