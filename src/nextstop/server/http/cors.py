"""Letting the pages of named origins call the API, with a bearer token and never with a cookie."""

import re
from contextlib import suppress

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from nextstop.core.errors import StoreError
from nextstop.operations.arguments import AS_USER_HEADER
from nextstop.operations.table import OPERATIONS
from nextstop.server.http.visitors import ALLOWED_ORIGIN
from nextstop.server.service import Service

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Max-Age": "7200",
    "Vary": "Origin",
}


def install(app: FastAPI, service: Service) -> None:
    """Call it after adding all other middleware, so that a page can read their refusals too."""
    if origins := service.settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_credentials=False,
            allow_methods=("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"),
            # Not `auth.SAME_SITE_HEADER`, without which a cookie can change nothing.
            allow_headers=("Authorization", "Content-Type", "Range", AS_USER_HEADER),
            expose_headers=("Content-Disposition", "Content-Range", "ETag", "Retry-After"),
        )
    app.add_middleware(_PublicKeyCors, service=service)


class _PublicKeyCors:
    """These origins change while the server runs, and may read only what their own key asks for.

    A preflight carries no key, so it passes on a public route if any key names its origin.
    """

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app, self._service = app, service
        self._public = re.compile(
            "|".join(
                re.sub(r"\{\w+\}", "[^/]+", f"{route.method} {route.path}")
                for operation in OPERATIONS.values()
                for route in operation.routes
                if (route.role or operation.role) == "public"
            )
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        origin = Headers(scope=scope).get("origin") if scope["type"] == "http" else None
        if origin is None or origin in self._service.settings.cors_origins:
            return await self._app(scope, receive, send)
        if scope["method"] == "OPTIONS" and await self._passes_preflight(scope, origin):
            granted = Response(None, 204, {"Access-Control-Allow-Origin": origin, **_PREFLIGHT})
            return await granted(scope, receive, send)

        async def send_readable(message: Message) -> None:
            if message["type"] == "http.response.start" and ALLOWED_ORIGIN in scope:
                headers = MutableHeaders(scope=message)
                headers["Access-Control-Allow-Origin"] = origin
                headers["Access-Control-Expose-Headers"] = "Retry-After"
                headers.add_vary_header("Origin")
            await send(message)

        return await self._app(scope, receive, send_readable)

    async def _passes_preflight(self, scope: Scope, origin: str) -> bool:
        method = Headers(scope=scope).get("access-control-request-method")
        if self._public.fullmatch(f"{method} {scope['raw_path'].decode('latin-1')}"):
            with suppress(StoreError):
                return await run_in_threadpool(
                    self._service.context.access.is_public_origin, origin
                )
        return False
