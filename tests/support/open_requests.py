"""Requests that are under way together in one event loop, with bodies that come when told to."""

import asyncio
import json

PATIENCE_S = 60


class OpenRequest:
    def __init__(self, app, method, url, secret=None, body=b"", length=None):
        """With `length`, the body is declared that long, and the rest has yet to come."""
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        path, _, query = url.partition("?")
        headers = {"content-type": "application/json", "content-length": length or len(body)}
        headers |= {"authorization": f"Bearer {secret}"} if secret else {}
        scope = {
            "type": "http",
            "method": method,
            "path": path,
            "raw_path": path.encode(),
            "query_string": query.encode(),
            "headers": [(name.encode(), str(value).encode()) for name, value in headers.items()],
        }
        self.parts_read, self.is_reading = 0, asyncio.Event()
        self.is_reading.set()
        self._parts, self._status = asyncio.Queue(), asyncio.get_running_loop().create_future()
        self.add(body, is_last=length is None)
        self.task = asyncio.create_task(app(scope, self._receive, self._send))

    def add(self, part, is_last):
        self._parts.put_nowait({"type": "http.request", "body": part, "more_body": not is_last})

    def disconnect(self):
        self._parts.put_nowait({"type": "http.disconnect"})

    @property
    def is_answered(self):
        return self._status.done()

    async def status(self):
        return await asyncio.wait_for(asyncio.shield(self._status), PATIENCE_S)

    async def _receive(self):
        part = await self._parts.get()
        self.parts_read += 1
        return part

    async def _send(self, message):
        if message["type"] == "http.response.start":
            self._status.set_result(message["status"])
        else:
            await self.is_reading.wait()


async def until(condition):
    async with asyncio.timeout(PATIENCE_S):
        while not condition():
            await asyncio.sleep(0.005)


async def statuses(requests):
    return [await request.status() for request in requests]
