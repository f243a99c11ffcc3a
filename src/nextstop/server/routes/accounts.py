"""Users, their tokens and sessions, export and erasure."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from nextstop.core.errors import NotFoundError
from nextstop.core.records.accounts import Token
from nextstop.core.records.history import Overview
from nextstop.engine.accounts.access import LIFETIME_S, MAX_LIFETIME_S, sign_in_link, why_unusable
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, Page, Paged, PathId, Text
from nextstop.server.service import TheEngine, TheService

router = APIRouter(prefix="/v1", tags=["Accounts"])
WithMade = Annotated[bool, Query(description="Also revoke the tokens and sessions that they made.")]


class TokenRequest(Body):
    kind: Literal["user", "device", "link"]
    label: Text = Field(default="", max_length=100, description="For a device, its name.")
    expires_in_s: int | None = Field(
        default=None,
        ge=1,
        le=MAX_LIFETIME_S,
        strict=True,
        description="All that it makes ends by then too, as does a link's session.",
    )


@dataclass(frozen=True)
class Issued:
    """The secret is shown this once. `link` signs a browser in, once, within a day."""

    token: Token
    secret: str
    link: str | None


class SignIn(Body):
    code: Text
    label: Text = Field(default="", max_length=100)
    client_id: Text | None = Field(
        default=None,
        min_length=32,
        description="Random, and secret. With it the request can be sent again if no reply came.",
    )


class SessionQuestion(Body):
    code: Text | None = Field(default=None, description="Of a sign-in link, which is not used up.")


@dataclass(frozen=True)
class SessionCheck:
    """`ended` says that the browser has the cookie of a session that was ended elsewhere."""

    user: str | None
    ended: bool
    link_user: str | None
    link_problem: str | None


@router.get("/users")
def list_users(_: auth.Operator, engine: TheEngine, paging: Paged) -> Page[str]:
    """A user exists as soon as they have a visit, a fix or a token."""
    return paging.fetched(engine.access.users(paging.limit + 1, paging.offset))


@router.get("/users/{user}")
def get_user(user: auth.User, engine: TheEngine) -> Overview:
    return engine.days.overview(user.id)


@router.delete("/users/{user}", status_code=204)
def erase_user(user: auth.User, engine: TheEngine, response: Response) -> None:
    """Erase everything about the user, for good."""
    engine.erasures.accept(user.id)
    if user.token.kind == "session":
        response.delete_cookie(auth.SESSION_COOKIE)


@router.get(
    "/users/{user}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/geo+json": {}}}},
)
def export_user(user: auth.User, engine: TheEngine) -> StreamingResponse:
    """All of the user's data, in a form that imports again."""
    headers = {"Content-Disposition": 'attachment; filename="nextstop-export.geojson"'}
    return StreamingResponse(
        engine.export(user.id), headers=headers, media_type="application/geo+json"
    )


@router.post("/users/{user}/tokens", status_code=201)
def add_token(
    user: auth.User, service: TheService, request: Request, asked: TokenRequest
) -> Issued:
    token, secret = service.engine.access.issue(
        asked.kind, user.id, asked.label, user.token, asked.expires_in_s
    )
    link = sign_in_link(service.url(request), secret) if asked.kind == "link" else None
    return Issued(token, secret, link)


@router.get("/users/{user}/tokens")
def list_tokens(
    user: auth.User,
    engine: TheEngine,
    paging: Paged,
    made_by: Annotated[
        str | None, Query(max_length=100, description="Only what this token made, directly or not.")
    ] = None,
) -> Page[Token]:
    return paging.of(engine.access.tokens(user.id, made_by, user.token))


@router.delete("/users/{user}/tokens/{token_id}", status_code=204)
def revoke_token(
    user: auth.User, engine: TheEngine, token_id: PathId, with_made: WithMade = False
) -> None:
    """Its push subscriptions and unused sign-in links end with it."""
    engine.access.revoke(token_id, user.id, with_made, user.token)


@router.delete("/users/{user}/sessions")
def sign_out_elsewhere(
    user: auth.User, engine: TheEngine, with_made: WithMade = False
) -> Page[Token]:
    """End every other session and push subscription, and all unused sign-in links.

    The ntfy topic changes. The reply lists the user's other tokens that still work.
    """
    return Page(items=engine.access.sign_out(user.id, with_made, user.token), next_offset=None)


@router.post("/session", status_code=201)
def sign_in(service: TheService, request: Request, response: Response, asked: SignIn) -> Token:
    """Trade the code of a sign-in link for a session cookie. Needs `X-Requested-With`."""
    auth.require_same_site(request)  # or another site could sign a visitor in as someone else
    access, earlier = service.engine.access, request.scope[auth.CALLER].token
    if (session := access.sign_in(asked.code, asked.label, asked.client_id)) is None:
        raise HTTPException(401, why_unusable(asked.code))
    # Its cookie is about to be replaced, and its pushes must not reach the new user.
    if earlier and earlier.kind == "session" and earlier.user != session[0].user:
        with suppress(NotFoundError):
            access.revoke(earlier.id)
    response.set_cookie(
        auth.SESSION_COOKIE,
        session[1],
        max_age=LIFETIME_S["session"],
        secure=service.url(request).startswith("https:"),
        httponly=True,
        samesite="strict",
    )
    return session[0]


@router.post("/session-check")
def check_session(engine: TheEngine, request: Request, asked: SessionQuestion) -> SessionCheck:
    """Who is signed in, if anyone, and whom a sign-in link would sign in. Needs no token."""
    caller: auth.Caller = request.scope[auth.CALLER]
    link = None if asked.code is None else engine.access.link(asked.code)
    return SessionCheck(
        user=caller.token.user if caller.token and caller.token.kind == "session" else None,
        ended=caller.token is None and auth.SESSION_COOKIE in request.cookies,
        link_user=link.user if link else None,
        link_problem=None if link or asked.code is None else why_unusable(asked.code),
    )


@router.get("/session")
async def who_am_i(token: auth.Reader) -> Token:
    return token


@router.delete("/session", status_code=204)
def sign_out(token: auth.Reader, engine: TheEngine, response: Response) -> None:
    """End this browser's session. Other kinds of token are left as they are."""
    if token.kind == "session":
        engine.access.revoke(token.id)
    response.delete_cookie(auth.SESSION_COOKIE)
