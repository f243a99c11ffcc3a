"""Letting the pages of named origins call the API, with a bearer token and never with a cookie."""

import re

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from nextstop.core.errors import InputError
from nextstop.operations.arguments import AS_USER_HEADER

_ORIGIN = re.compile(r"([a-z][a-z0-9+.-]*)://([a-z0-9._-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?")
_DEFAULT_PORTS = {"http": ":80", "https": ":443"}


def checked_origin(text: str) -> str:
    """As a browser writes it in the `Origin` header."""
    if not (parts := _ORIGIN.fullmatch(text.lower())):
        raise InputError(
            "--cors-origin takes one origin, with no path and no wildcard, "
            f"as in https://app.example.org, and not {text!r}."
        )
    scheme, host, port = parts.groups("")
    return f"{scheme}://{host}{'' if port == _DEFAULT_PORTS.get(scheme) else port}"


def install(app: FastAPI, origins: tuple[str, ...]) -> None:
    """Call it after adding all other middleware, so that a page can read their refusals too."""
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_credentials=False,
            allow_methods=("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"),
            # Not `auth.SAME_SITE_HEADER`, without which a cookie can change nothing.
            allow_headers=("Authorization", "Content-Type", "Range", AS_USER_HEADER),
            expose_headers=("Content-Disposition", "Content-Range", "ETag", "Retry-After"),
        )
