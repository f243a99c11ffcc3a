"""What holds for a public key, which anyone can copy from the page that it is in."""

import time
from collections.abc import Hashable, Mapping
from datetime import UTC
from ipaddress import ip_address, ip_network
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from nextstop.core.errors import InputError
from nextstop.core.local_time import DAY_S
from nextstop.core.records.accounts import Token
from nextstop.server import settings

ALLOWED_ORIGIN = "nextstop.allowed_origin"  # in the scope, once a public key has named it


def require_named_origin(request: Request, key: Token) -> None:
    """It keeps the key off other sites' pages. A program can claim any origin, so rates matter."""
    if (origin := request.headers.get("origin")) not in key.origins:
        raise HTTPException(403, "A public key works only in pages of the origins that it names.")
    request.scope[ALLOWED_ORIGIN] = origin


def address_of(request: Request) -> Hashable:
    """One household has a whole /64 of IPv6 addresses."""
    try:
        address = ip_address(request.client.host if request.client else "")
    except ValueError:
        return None
    if address.version == 4:
        return address
    return address.ipv4_mapped or ip_network((address, 64), strict=False)


def refuse_costly(arguments: Mapping[str, Any], prefix: str = "") -> None:
    """A past moment needs a crowd of its own to be built, and would show how the crowd changed."""
    for name, most in settings.VISITORS_MOST.items():
        value = arguments.get(name) or 0
        if (len(value) if isinstance(value, list) else value) > most:
            raise InputError(f"With a public key, {name} can be at most {most}.", prefix + name)
    if arguments.get("now") is not None:
        raise InputError("With a public key, now cannot be given.", "now")
    # A day's slack, since a time with no zone is local.
    if (at := arguments.get("at")) and at.replace(
        tzinfo=at.tzinfo or UTC
    ).timestamp() < time.time() - DAY_S:
        raise InputError("With a public key, at cannot be in the past.", "at")
    for index, row in enumerate(arguments.get("rows", ())):
        refuse_costly(row, f"rows.{index}.")
