"""Serving the web app, and the API's reference at /docs, from the files that the build bundled."""

import html
from contextlib import suppress
from pathlib import Path
from string import Template
from typing import Any

from fastapi import FastAPI, Request, Response
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import HTMLResponse
from starlette.routing import Route
from starlette.staticfiles import StaticFiles

from nextstop.core.errors import NextstopError
from nextstop.engine.engine import Engine, context_of
from nextstop.server.http import errors
from nextstop.server.settings import Settings

STATIC = Path(__file__).parents[1] / "static"
PREPARED_USERS = 5
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; img-src 'self' data:"
)
# Not by `mimetypes`, which follows the machine: Windows' registry can call a script plain text.
MEDIA_TYPES = {
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
    ".txt": "text/plain; charset=utf-8",
    ".webmanifest": "application/manifest+json",
}


def _headers(policy: str = POLICY) -> dict[str, str]:
    """Browsers ask each time whether a file has changed, so upgrades show at once."""
    return {"cache-control": "no-cache", "content-security-policy": policy}


class Bundle(StaticFiles):
    def file_response(self, full_path: Any, *arguments: Any, **options: Any) -> Response:
        response = super().file_response(full_path, *arguments, **options)
        response.headers.update(_headers())
        if media_type := MEDIA_TYPES.get(Path(full_path).suffix):
            response.headers["content-type"] = media_type
        return response


def install(app: FastAPI, settings: Settings, folder: Path = STATIC) -> None:
    """Each file gets a route of its own, so that any other path is still the API's 404."""
    if not (folder / "index.html").exists():
        app.add_route("/", _not_built, include_in_schema=False)
        return
    files = GZipMiddleware(Bundle(directory=folder), compresslevel=6)
    for file in sorted(folder.rglob("*.*")):
        path = "/" + file.relative_to(folder).as_posix()
        if path == "/index.html":
            page = _filled(file.read_bytes(), settings)
            policy = POLICY if settings.basemap else f"{POLICY} {settings.tiles.origin}"
            _add_page(app, "/", page, policy)
        elif file.name == "index.html":
            for ending in "/index.html", "index.html":  # with a closing slash and without
                _add_page(app, path.removesuffix(ending), file.read_bytes(), POLICY)
        else:
            app.router.routes.append(Route(path, files, methods=["GET"], include_in_schema=False))


def _add_page(app: FastAPI, path: str, page: bytes, policy: str) -> None:
    async def reply(request: Request) -> Response:
        return HTMLResponse(page, headers=_headers(policy))

    app.add_route(path, reply, include_in_schema=False)


def prepare(engine: Engine) -> None:
    """Load what the screens need, for those who signed in last, so a restart does not slow them."""
    for user in context_of(engine).access.signed_in_last(PREPARED_USERS):
        with suppress(NextstopError):  # such as a busy database, which must not stop the start
            engine.forecast(user)


def _filled(page: bytes, settings: Settings) -> bytes:
    values = {
        "tiles": "" if settings.basemap else settings.tiles.url,
        "tiles_credit": settings.tiles.credit,
        "public_url": (settings.url or "").rstrip("/"),
    }
    escaped = {name: html.escape(value) for name, value in values.items()}
    return Template(page.decode()).substitute(escaped).encode()


async def _not_built(request: Request) -> Response:
    return errors.reply(503, "The web app has not been built. Run `make web`.")
