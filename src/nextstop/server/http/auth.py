"""Who is calling, and whether they may. Every route but a few takes one of these guards."""

import base64
from dataclasses import dataclass
from typing import Annotated, NamedTuple

from fastapi import Depends, HTTPException, Request
from fastapi.security import APIKeyCookie, HTTPAuthorizationCredentials, HTTPBearer

from nextstop.core.records.accounts import Token
from nextstop.engine.accounts.access import KEYS
from nextstop.formats.values import as_dict, as_text, first_of
from nextstop.server import settings
from nextstop.server.http import tracker_body
from nextstop.server.http.live_token import TOKEN_ID
from nextstop.server.http.schemas import PathId

SESSION_COOKIE = "nextstop_session"
# Another site's page can make a browser send the cookie, but not a header of its own choosing.
SAME_SITE_HEADER = "X-Requested-With"
CALLER = "nextstop.caller"  # in the request's scope

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Cookie = Annotated[str | None, Depends(APIKeyCookie(name=SESSION_COOKIE, auto_error=False))]


@dataclass(frozen=True)
class Subject:
    """The user that a route is about, and the token that is asking."""

    id: str
    token: Token

    @property
    def viewer(self) -> str | None:
        """Whose view of private places applies. The operator's is everything."""
        return self.token.user


class Caller(NamedTuple):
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


def identify(request: Request) -> Token:
    """Every guard but `Monitor` begins here, so a new route is closed to monitor keys."""
    token = known_token(request)
    if token.kind == "monitor":
        raise HTTPException(403, "A monitor key can only read metrics and status.")
    return token


def known_token(request: Request) -> Token:
    caller: Caller = request.scope[CALLER]
    if caller.token is None:
        raise unknown(caller.secret)
    request.scope[TOKEN_ID] = caller.token.id
    return caller.token


async def _any_token(request: Request, bearer: Bearer, cookie: Cookie) -> Token:
    if bearer is None and cookie and request.method != "GET":
        require_same_site(request)
    return identify(request)


def require_same_site(request: Request) -> None:
    if SAME_SITE_HEADER not in request.headers:
        raise HTTPException(403, f"With a session cookie, send the {SAME_SITE_HEADER} header too.")


AnyToken = Annotated[Token, Depends(_any_token)]


async def _reader(token: AnyToken) -> Token:
    _refuse_devices(token)
    return token


async def _operator(token: AnyToken) -> Token:
    if token.kind != "operator":
        raise HTTPException(403, "This needs an operator key.")
    return token


async def _monitor(request: Request, _: Bearer) -> Token:
    token = known_token(request)
    if token.kind not in KEYS:
        raise HTTPException(403, "This needs a monitor key or an operator key.")
    return token


async def _uploader(user: PathId, token: AnyToken) -> Subject:
    return _subject(user, token)


async def _user(user: PathId, request: Request, bearer: Bearer, cookie: Cookie) -> Subject:
    token = await _any_token(request, bearer, cookie)  # called, as that is cheaper than `Depends`
    return as_user(user, token)


def as_user(user: str, token: Token) -> Subject:
    _refuse_devices(token)
    return _subject(user, token)


def _subject(user: str, token: Token) -> Subject:
    if token.kind != "operator" and token.user != user:
        raise HTTPException(403, "This token is for another user.")
    return Subject(user, token)


def _refuse_devices(token: Token) -> None:
    if token.kind == "device":
        raise HTTPException(403, "A device token can only upload fixes.")


Reader = Annotated[Token, Depends(_reader)]  # any user, or the operator
Operator = Annotated[Token, Depends(_operator)]
Monitor = Annotated[Token, Depends(_monitor)]  # or the operator
User = Annotated[Subject, Depends(_user)]  # the user in the path, or the operator
Uploader = Annotated[Subject, Depends(_uploader)]  # or one of that user's devices
