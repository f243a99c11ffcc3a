"""Requests that time out, are sent again only where that is safe, and fail as the library does."""

import re
import time
from typing import Any

import httpx

from nextstop.core.errors import (
    ForbiddenError,
    InputError,
    NextstopError,
    NotFoundError,
    StoreError,
)

_ADDRESS = re.compile(r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(?!.*/v1/?$)(/[\w./~-]*)?")
TRIES, FIRST_PAUSE_S, LONGEST_PAUSE_S = 3, 0.2, 5.0
_ERRORS: dict[int, type[NextstopError]] = {401: ForbiddenError, 403: ForbiddenError}
# The server has done nothing with a request that it answers so, or that never reached it.
_NOT_TAKEN = 429
_NOT_SENT = httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout


class Transport:
    def __init__(self, url: str, token: str, timeout_s: float) -> None:
        if (
            not isinstance(token, str)
            or not (token := token.strip()).isascii()
            or not token.isprintable()
        ):
            raise InputError("token must be a token's secret.", "token")
        if not isinstance(url, str) or not _ADDRESS.fullmatch(url):
            raise InputError(
                "url must be a server's address, such as http://localhost:8000.", "url"
            )
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._http = httpx.Client(base_url=url, headers=headers, timeout=timeout_s)

    def close(self) -> None:
        self._http.close()

    def send(
        self, method: str, path: str, is_repeatable: bool, stream: bool = False, **parts: Any
    ) -> httpx.Response:
        if self._http.is_closed:
            raise StoreError("The client has been closed.")
        for number in range(TRIES):
            pause_s, is_last = FIRST_PAUSE_S * 2**number, number == TRIES - 1
            if hasattr(content := parts.get("content"), "seek"):
                content.seek(0)  # type: ignore[union-attr]
            try:
                reply = self._http.send(
                    self._http.build_request(method, path, **parts), stream=stream
                )
                if reply.is_success:
                    return reply
                reply.read()
            except httpx.RequestError as error:
                if is_last or not (is_repeatable or isinstance(error, _NOT_SENT)):
                    raise unreachable(error, is_repeatable) from None
            else:
                status = reply.status_code
                if is_last or not (
                    status == _NOT_TAKEN or (is_repeatable and status in (502, 503, 504))
                ):
                    raise _error_of(reply)
                if (asked := reply.headers.get("retry-after", "")).isdecimal():
                    pause_s = min(float(asked), LONGEST_PAUSE_S)
            time.sleep(pause_s)
        raise AssertionError


def unreachable(error: httpx.RequestError, is_repeatable: bool = True) -> StoreError:
    is_safe = is_repeatable or isinstance(error, _NOT_SENT)
    doubt = "" if is_safe else " It may have acted all the same."
    return StoreError(f"The server did not answer ({type(error).__name__}).{doubt}")


def error_of(status: int, message: str, field: str | None) -> NextstopError:
    if status in _ERRORS or status >= 500 or status in (408, _NOT_TAKEN):
        return _ERRORS.get(status, StoreError)(message)
    return (NotFoundError if status == 404 else InputError)(message, field)


def _error_of(reply: httpx.Response) -> NextstopError:
    try:
        problem = reply.json()["error"]
        return error_of(reply.status_code, problem["message"], problem["field"])
    except (ValueError, LookupError, TypeError):  # a proxy's, or another program's
        return StoreError(
            f"The reply was no nextstop server's. Its status was {reply.status_code}."
        )
