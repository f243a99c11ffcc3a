"""From a request's token to its `Caller`, who then says what they may do."""

import base64
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.routing import APIRoute
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer

from nextstop.core.records.accounts import Token
from nextstop.formats.values import as_dict, as_text, first_of
from nextstop.operations.arguments import AS_USER_HEADER
from nextstop.operations.caller import Caller, Role
from nextstop.server import settings
from nextstop.server.http import tracker_body
from nextstop.server.http.live_token import TOKEN_ID
from nextstop.server.http.schemas import in_path
from nextstop.server.service import Service, service_of

SESSION_COOKIE = "nextstop_session"
ROLE_KEY = "x-role"  # in the OpenAPI schema, the least role that may ask
# Another site's page can make a browser send the cookie, but not a header of its own choosing.
SAME_SITE_HEADER = "X-Requested-With"
CREDENTIALS = "nextstop.credentials"  # in the request's scope
_AS_USER = AS_USER_HEADER.lower().encode()

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Cookie = Annotated[str | None, Depends(APIKeyCookie(name=SESSION_COOKIE, auto_error=False))]


class Credentials(NamedTuple):
    """As `admission` found them."""

    secret: str | None
    token: Token | None


def secret_of(request: Request) -> str | None:
    return _credentials(request, "bearer") or request.cookies.get(SESSION_COOKIE)


def tracker_secret(request: Request) -> str | None:
    """Apps carry the token as a bearer, as the Basic password, or as the device's id."""
    try:
        basic = base64.b64decode(_credentials(request, "basic")).decode(errors="replace")
    except ValueError:
        basic = ""
    in_header = _credentials(request, "bearer") or basic.rpartition(":")[2]
    return in_header or _device_id(dict(request.query_params))


def secret_in_report(body: bytes, request: Request) -> str | None:
    encoding = request.headers.get("content-encoding", "")
    try:
        return _device_id(tracker_body.parse(body, encoding, settings.SMALL_BODY_BYTES))
    except tracker_body.Refused:
        return None


def _credentials(request: Request, scheme: str) -> str:
    given, _, credentials = request.headers.get("authorization", "").partition(" ")
    return credentials.strip() if given.lower() == scheme else ""


def _device_id(fields: object) -> str | None:
    return as_text(first_of(as_dict(fields), "token", "id", "deviceid", "device_id"))


def unknown(secret: str | None) -> HTTPException:
    message = "The token is unknown, revoked or expired." if secret else "A token is needed."
    return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


def known_token(request: Request) -> Token:
    given: Credentials = request.scope[CREDENTIALS]
    if given.token is None:
        raise unknown(given.secret)
    request.scope[TOKEN_ID] = given.token.id
    return given.token


@dataclass(frozen=True)
class _ThisServer:
    service: Service
    request: Request

    @property
    def url(self) -> str:
        return self.service.url(self.request)

    @property
    def ntfy_url(self) -> str | None:
        return self.service.settings.push.ntfy_url

    @property
    def overpass_url(self) -> str | None:
        return self.service.settings.overpass_url

    def stop_import(self, job_id: str) -> None:
        self.service.subprocesses.stop_import(job_id)


def caller_of(request: Request, service: Service) -> Caller:
    headers = dict(request.scope["headers"])
    has_session = b"cookie" in headers and SESSION_COOKIE in request.cookies
    if has_session and request.method != "GET" and not _credentials(request, "bearer"):
        require_same_site(request)
    caller = Caller.holding(known_token(request), _ThisServer(service, request))
    if (user := headers.get(_AS_USER)) is not None:
        return caller.as_user(in_path(AS_USER_HEADER, user.decode("latin-1")))
    return caller


def require_same_site(request: Request) -> None:
    if SAME_SITE_HEADER not in request.headers:
        raise HTTPException(403, f"With a session cookie, send the {SAME_SITE_HEADER} header too.")


def _needing(role: Role) -> Any:
    """The guard of a hand-written route. A `user` in its path must be the caller."""

    async def guard(request: Request, _: Bearer, __: Cookie) -> Caller:
        caller, user = caller_of(request, service_of(request)), request.path_params.get("user")
        caller.require(role, user and in_path("user", user))
        return caller

    setattr(guard, ROLE_KEY, role)
    return Depends(guard)


def describe_roles(router: APIRouter) -> None:
    """Say in the schema what each hand-written route's guard asks for."""
    for route in (x for x in router.routes if isinstance(x, APIRoute)):
        for needed in route.dependant.dependencies:
            if role := getattr(needed.call, ROLE_KEY, None):
                route.openapi_extra = {**(route.openapi_extra or {}), ROLE_KEY: role}


User = Annotated[Caller, _needing("user")]  # or the operator
Operator = Annotated[Caller, _needing("operator")]
Monitor = Annotated[Caller, _needing("monitor")]  # or the operator
