"""A browser's session, and a user's downloads."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from nextstop.core.errors import NotFoundError
from nextstop.core.records.accounts import Token
from nextstop.engine.accounts.access import LIFETIME_S, why_unusable
from nextstop.operations.arguments import MAX_FORECAST_DAYS, Text
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, PathId
from nextstop.server.service import TheEngine, TheService

router = APIRouter(prefix="/v1", tags=["Accounts"])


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


@router.get(
    "/users/{user}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {"application/geo+json": {}}}},
)
def export_user(user: PathId, _: auth.User, engine: TheEngine) -> StreamingResponse:
    """All of the user's data, in a form that imports again."""
    headers = {"Content-Disposition": 'attachment; filename="nextstop-export.geojson"'}
    return StreamingResponse(
        engine.export(user), headers=headers, media_type="application/geo+json"
    )


@router.get(
    "/users/{user}/forecast.ics",
    response_class=Response,
    responses={200: {"content": {"text/calendar": {}}}},
)
def get_calendar(
    user: PathId,
    _: auth.User,
    engine: TheEngine,
    days: Annotated[int, Query(ge=1, le=MAX_FORECAST_DAYS)] = 7,
) -> Response:
    """The forecast as an iCalendar file."""
    return Response(engine.forecast_calendar(user, days), media_type="text/calendar")


@router.post("/session", status_code=201)
def sign_in(service: TheService, request: Request, response: Response, asked: SignIn) -> Token:
    """Trade the code of a sign-in link for a session cookie. Needs `X-Requested-With`."""
    auth.require_same_site(request)  # or another site could sign a visitor in as someone else
    access, earlier = service.context.access, request.scope[auth.CREDENTIALS].token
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
def check_session(service: TheService, request: Request, asked: SessionQuestion) -> SessionCheck:
    """Who is signed in, if anyone, and whom a sign-in link would sign in. Needs no token."""
    caller: auth.Credentials = request.scope[auth.CREDENTIALS]
    link = None if asked.code is None else service.context.access.link(asked.code)
    return SessionCheck(
        user=caller.token.user if caller.token and caller.token.kind == "session" else None,
        ended=caller.token is None and auth.SESSION_COOKIE in request.cookies,
        link_user=link.user if link else None,
        link_problem=None if link or asked.code is None else why_unusable(asked.code),
    )


@router.get("/session")
async def who_am_i(request: Request, _: auth.User) -> Token:
    """The token that is calling."""
    return auth.known_token(request)


@router.delete("/session", status_code=204)
def sign_out(caller: auth.User, service: TheService, response: Response) -> None:
    """End this browser's session. Other kinds of token are left as they are."""
    if (token := caller.token) and token.kind == "session":
        service.context.access.revoke(token.id)
    response.delete_cookie(auth.SESSION_COOKIE)
