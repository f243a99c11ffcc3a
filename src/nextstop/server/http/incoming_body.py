"""A request's body as it arrives, within a limit on its size and on the pauses in it."""

import asyncio

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import Message, Receive

from nextstop.server import settings


class IncomingBody:
    def __init__(self, request: Request, receive: Receive, most: int, stall_status: int) -> None:
        self._receive, self._most, self._stall_status = receive, most, stall_status
        self._declared = int(request.headers.get("content-length", 0))
        self._parts: list[bytes] = []
        self._seen, self._is_whole, self._is_replayed = 0, False, False
        self._refuse_over_limit(self._declared)

    def lower_limit(self, most: int) -> None:
        self._most = most
        self._refuse_over_limit(max(self._declared, self._seen))

    @property
    def content(self) -> bytes:
        self._parts = [b"".join(self._parts)]
        return self._parts[0]

    async def read(self, up_to: float = float("inf")) -> bool:
        """Hold the whole body, or return False as soon as it is known to be longer than that."""
        while max(self._declared, self._seen) <= up_to:
            if self._is_whole:
                return True
            self._parts.append((await self.next_part()).get("body", b""))
        return False

    async def next_part(self) -> Message:
        try:
            async with asyncio.timeout(settings.STALL_S):
                message = await self._receive()
        except TimeoutError:
            said = f"Nothing more of the body came for {settings.STALL_S:g} s."
            raise HTTPException(self._stall_status, said, {"Connection": "close"}) from None
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self._seen += len(message.get("body", b""))
        self._is_whole = not message.get("more_body")
        self._refuse_over_limit(self._seen)
        return message

    async def replay(self) -> Message:
        """What `read` holds, for the route."""
        if self._is_replayed:
            return await self._receive()
        self._is_replayed = True
        return {"type": "http.request", "body": self.content}

    def _refuse_over_limit(self, size: int) -> None:
        if size > self._most:
            limit = (
                f"{self._most // 2**20:,} MiB"
                if self._most >= 2**20
                else f"{self._most // 2**10} KiB"
            )
            raise HTTPException(413, f"The body is over this route's limit of {limit}.")
