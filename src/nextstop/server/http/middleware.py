"""What happens around every request: safe headers, a 503 if the database hangs, metrics, a log."""

import asyncio
import logging
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextstop.server import settings
from nextstop.server.http import errors
from nextstop.server.service import Service

log = logging.getLogger("nextstop")
SAFE_HEADERS = {
    b"cache-control": b"no-store",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
    b"referrer-policy": b"no-referrer",
    b"x-content-type-options": b"nosniff",
}
METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        # Routed as it was written, so that an id may hold an escaped slash. See `schemas.decoded`.
        scope["path"] = scope["raw_path"].decode("latin-1")
        started, status = time.perf_counter(), 0

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, own = message["status"], message.get("headers", ())
                safe = SAFE_HEADERS.copy()
                for name, _ in own:
                    safe.pop(name, None)
                message["headers"] = [*own, *safe.items()]
            await send(message)

        async def send_unless_given_up(message: Message) -> None:
            if not scope.get(errors.GIVEN_UP):
                await send_safely(message)

        async def give_up_if_the_database_hangs() -> None:
            # A thread cannot be interrupted. It keeps its turn, and its reply is dropped.
            while not status and await self._database_works(time.perf_counter() - started):
                await asyncio.sleep(settings.PROBE_EVERY_S)
            if not status:
                scope[errors.GIVEN_UP] = True
                log.error("A request was given up, since the database does not answer.")
                await errors.unavailable()(scope, receive, send_safely)

        watching: list[asyncio.Task[None]] = []
        timer = asyncio.get_running_loop().call_later(
            settings.PROBE_EVERY_S,
            lambda: watching.append(asyncio.create_task(give_up_if_the_database_hangs())),
        )
        try:
            await self._app(scope, receive, send_unless_given_up)
        except Exception as error:
            errors.log_fault("A request", error)
            if not status:
                await errors.reply(500, "Something went wrong.")(scope, receive, send_safely)
        finally:
            timer.cancel()
            for task in watching:
                task.cancel()
        # The route's pattern and never the URL, which may hold an id, a position or a token.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in METHODS else "other"
        self._service.metrics.request(method, route, status, time.perf_counter() - started)
        log.log(logging.INFO if status >= 400 else logging.DEBUG, "%s %s %s", method, route, status)
        return None

    async def _database_works(self, waited_s: float) -> bool:
        # Writers would otherwise each wait out the lock in turn, however many are in line.
        if (
            waited_s > settings.DATABASE_PATIENCE_S
            and self._service.context.database.is_locked_out()
        ):
            return False
        return await self._service.database_watch.answers()
