"""Every error has one shape: `{"error": {"code", "message", "field"}}`."""

import json
import logging
import traceback
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.routing import Match

from nextstop.core.errors import (
    ForbiddenError,
    InputError,
    NextstopError,
    NoRoomError,
    NotFoundError,
)
from nextstop.engine.accounts.access import TokenEndedError
from nextstop.server.http.schemas import refusal

log = logging.getLogger("nextstop")
UNAVAILABLE = "The server cannot do this just now. Try again shortly."
GIVEN_UP = "nextstop.given_up"  # in the scope of a request that was answered while it still waited
CODES = {
    400: "bad_request",
    401: "unauthorized",
    403: "forbidden",
    404: "not_found",
    408: "timeout",
    409: "conflict",
    413: "too_large",
    415: "unsupported_encoding",
    422: "invalid",
    429: "too_many_requests",
    503: "unavailable",
}


class ErrorDetail(BaseModel):
    code: str
    message: str
    field: str | None = Field(description="The argument at fault, such as `0.time`.")


class Error(BaseModel):
    error: ErrorDetail


# By reference, since FastAPI would build the model again for each status of each route.
_CONTENT = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"content": _CONTENT, "description": code.replace("_", " ").capitalize()}
    for status, code in CODES.items()
}


def reply(
    status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
) -> Response:
    code = CODES.get(status) or HTTPStatus(status).name.lower()
    body = json.dumps({"error": {"code": code, "message": message, "field": field}})
    return Response(body, status, headers, "application/json")


def log_fault(doing: str, error: BaseException) -> None:
    """Where it happened and of what kind, but not its message, which could quote a position."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    said = (
        f": {error}"
        if isinstance(error, NextstopError) and not isinstance(error, InputError)
        else f"\n{frames}"
    )
    log.error("%s failed with %s%s", doing, type(error).__name__, said)


def reply_to(error: HTTPException | NextstopError | ClientDisconnect) -> Response:
    if isinstance(error, HTTPException):
        return reply(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, ClientDisconnect):
        return reply(400, "The request was cut off.")
    if isinstance(error, TokenEndedError):
        return reply(401, str(error), headers={"WWW-Authenticate": "Bearer"})
    if isinstance(error, ForbiddenError):
        return reply(403, str(error))
    if isinstance(error, InputError):
        return reply(404 if isinstance(error, NotFoundError) else 422, str(error), error.field)
    log_fault("A request", error)
    is_full = isinstance(error, NoRoomError)
    return unavailable("The server's disk is full. Try again later." if is_full else UNAVAILABLE)


def unavailable(message: str = UNAVAILABLE) -> Response:
    return reply(503, message, headers={"Retry-After": "5"})


def install(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        headers = dict(error.headers or {})
        if error.status_code == 405:  # the router names the methods of its first match only
            methods = "GET", "POST", "PUT", "PATCH", "DELETE"
            headers["Allow"] = ", ".join(m for m in methods if _is_served(app, request, m))
        return reply(error.status_code, error.detail, headers=headers)

    @app.exception_handler(RequestValidationError)
    async def invalid(request: Request, error: RequestValidationError) -> Response:
        return reply_to(refusal(error.errors()[0], skip=1))

    @app.exception_handler(NextstopError)
    @app.exception_handler(ClientDisconnect)
    async def failed(request: Request, error: NextstopError | ClientDisconnect) -> Response:
        return reply_to(error)


def _is_served(app: FastAPI, request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] == Match.FULL for route in app.routes)
