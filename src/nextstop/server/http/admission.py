"""What a request goes through before its route: who is calling, their rate, and their turn.

A user's requests beyond a few wait here, where they hold no thread, no lock and little memory.
"""

import asyncio
import math
import re
import time
from collections.abc import Hashable
from typing import NamedTuple

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextstop.core.errors import InputError, NextstopError
from nextstop.core.records.accounts import Token
from nextstop.server import settings
from nextstop.server.http import auth, errors, json_body, visitors
from nextstop.server.http.incoming_body import IncomingBody
from nextstop.server.http.rate_limit import BURST_S
from nextstop.server.service import Service

TRACKERS = "/v1/trackers/"
CONTENT = "nextstop.content"  # in the scope: the body, unless it is an upload
_GUARDED = ("/v1/", "/metrics")
_USER = "/v1/users/[^/]+"
_TOKEN_HOLDS_S = 0.1  # a request that was slow to arrive has its token checked again


class Lane(NamedTuple):
    """A kind of request. Each has its own turns, so a user's export never delays their tracker."""

    pattern: str  # of the method and the path
    at_once: int
    is_batch: bool = False


FIXES = Lane(f"\\w+ {TRACKERS}.*|POST {_USER}/fixes", 1, is_batch=True)
BATCHES = Lane(f"POST (/v1/places|(/v1|{_USER})/(visits|events))", 1, is_batch=True)
UPLOADS = Lane(f"POST (/v1|{_USER})/imports", 1)  # until the file starts to come
ANSWERS = Lane(f"POST {_USER}/recommendations", 8)  # these share one thread, and take turns there
MANY_ANSWERS = Lane("POST /v1/recommendations", 2, is_batch=True)
EXPORTS = Lane(f"\\w+ {_USER}/export", 1)
BASEMAP = Lane("GET /v1/basemap.*", 4)
TEST_PUSHES = Lane(f"POST {_USER}/notifications/test", 1)  # a push service may be slow
OTHERS = Lane("(?s).*", 2)
LANES = ANSWERS, MANY_ANSWERS, FIXES, BATCHES, UPLOADS, EXPORTS, TEST_PUSHES, BASEMAP, OTHERS
LARGE_BODIES_AT_ONCE = 2
_PATTERNS = [(re.compile(lane.pattern), lane) for lane in LANES]


class Admission:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith(_GUARDED):
            return await self._app(scope, receive, send)
        turns: list[Hashable] = []  # those that it holds
        try:
            try:
                admitted = await self._admit(Request(scope), receive, turns)
            except (HTTPException, NextstopError, ClientDisconnect) as error:
                return await errors.reply_to(error)(scope, receive, send)
            return await self._app(scope, admitted, _unless_stalled(send))
        finally:
            self._pass_on(turns)

    def _pass_on(self, turns: list[Hashable]) -> None:
        while turns:
            self._service.turns.pass_on(turns.pop())

    async def _admit(self, request: Request, receive: Receive, turns: list[Hashable]) -> Receive:
        """Returns once it is the request's turn, with what gives the route its body."""
        service, path = self._service, request.scope["path"]
        lane = _lane_of(f"{request.method} {path}")
        # On a 4xx, some trackers drop the point and others jam. All of them retry a 503.
        is_tracker = path.startswith(TRACKERS)
        busy, stalled = (503, 503) if is_tracker else (429, 408)
        body = IncomingBody(request, receive, _most_bytes(lane), stalled)

        secret = auth.tracker_secret(request) if is_tracker else auth.secret_of(request)
        if is_tracker and not secret and await body.read(settings.SMALL_BODY_BYTES):
            secret = auth.secret_in_report(body.content, request)
        token = await service.token_checks.check(secret)
        checked = time.monotonic()
        line = _line(token, path), lane
        if token is not None and token.kind == "public":
            visitors.require_named_origin(request, token)
            count_visitor(service, request, 1)  # first, or one address could use up the key's rate
            body.lower_limit(settings.MAX_VISITORS_BODY_BYTES)
        if token is not None:
            self._refuse_excess(token, line, busy)

        waited = False
        if lane is not UPLOADS and not await body.read(settings.SMALL_BODY_BYTES):
            if token is None:
                raise auth.unknown(secret)
            waited = await service.turns.take((line, "large"), LARGE_BODIES_AT_ONCE)
            turns.append((line, "large"))
            await body.read()
        if not lane.is_batch:  # batches are counted and parsed off the event loop
            json_body.refuse_too_many_values(body.content, settings.MAX_VALUES)

        waited |= await service.turns.take(line, lane.at_once)
        turns.append(line)
        if request.scope.get(errors.GIVEN_UP):
            raise ClientDisconnect
        if token is not None and (waited or time.monotonic() - checked > _TOKEN_HOLDS_S):
            token = await service.token_checks.check(secret)
        request.scope[auth.CREDENTIALS] = auth.Credentials(secret, token)
        request.scope[CONTENT] = body.content

        async def receive_upload() -> Message:
            self._pass_on(turns)  # from here on, the limit on unfinished imports bounds it
            return await body.next_part()

        return receive_upload if lane is UPLOADS else body.replay

    def _refuse_excess(self, token: Token, line: Hashable, status: int) -> None:
        service = self._service
        _count(service, token, 1, status)
        waiting = service.turns.waiting(line) + service.turns.waiting((line, "large"))
        if token.kind != "operator" and waiting >= settings.MAX_WAITING_REQUESTS:
            message = f"{waiting} of this user's requests are waiting. Let some finish first."
            raise HTTPException(status, message, {"Retry-After": "1"})


def count_batch(service: Service, token: Token, requests: int) -> None:
    """A batch costs as much of the rate as the requests that it stands for, itself included."""
    if requests > (most := max(1, int(BURST_S * _rate(service, token)))):
        message = f"This batch counts as {requests:,} requests, and the rate limit allows {most:,}."
        raise InputError(message, "body")
    if requests > 1:
        _count(service, token, requests - 1, 429, wait_for=requests)


def count_visitor(service: Service, request: Request, requests: int) -> None:
    per_s = service.settings.visitor_requests_per_s
    if not service.rate_limit.allows(("visitor", visitors.address_of(request)), per_s, requests):
        message = f"Over the limit of {per_s:g} requests a second for each visitor."
        raise HTTPException(429, message, {"Retry-After": str(math.ceil(requests / per_s))})


def _count(service: Service, token: Token, requests: int, status: int, wait_for: int = 1) -> None:
    per_s = _rate(service, token)
    # By user, or making more tokens would get round it. Trackers get an allowance of their own.
    caller = token.user or token.id, token.kind == "device"
    if not service.rate_limit.allows(caller, per_s, requests):
        message = f"Over the limit of {per_s:g} requests a second."
        raise HTTPException(status, message, {"Retry-After": str(math.ceil(wait_for / per_s))})


def _rate(service: Service, token: Token) -> float:
    return service.settings.requests_per_s * (10 if token.kind == "operator" else 1)


def _lane_of(request: str) -> Lane:
    for pattern, lane in _PATTERNS:
        if pattern.fullmatch(request):
            return lane
    return OTHERS


def _line(token: Token | None, path: str) -> Hashable:
    """An operator's backend has turns for each user that it acts for. Strangers share theirs."""
    if token is None or token.user is not None:
        return token and token.user
    if token.kind in ("monitor", "public"):
        return token.kind, token.id
    about = re.match(_USER, path)
    return "operator", about[0] if about else path


def _most_bytes(lane: Lane) -> int:
    if lane is UPLOADS:
        return settings.MAX_UPLOAD_BYTES
    return settings.MAX_BATCH_BYTES if lane.is_batch else settings.MAX_BODY_BYTES


def _unless_stalled(send: Send) -> Send:
    """A download that nobody reads must not keep its turn for good."""

    async def send_in_time(message: Message) -> None:
        if not message.get("more_body"):
            return await send(message)
        try:
            async with asyncio.timeout(settings.STALL_S):
                return await send(message)
        except TimeoutError:
            raise ClientDisconnect from None

    return send_in_time
