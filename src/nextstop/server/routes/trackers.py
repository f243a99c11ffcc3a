"""Phone trackers. Each gets the reply that lets its queue move on.

The points are committed before the reply. What a retry can mend is refused. What none can is
acknowledged, or the app's queue would jam. Both show on the device's status. Temporary trouble is
503, which every app retries; on a 4xx, some drop the point and others jam.
"""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool

from nextstop.core.records.accounts import Token
from nextstop.engine.history.recording import store_fixes
from nextstop.formats.gps.reports import App, decode_record, records_of
from nextstop.formats.gps.trackers import ENCRYPTED
from nextstop.formats.skip_reasons import NOT_A_LOCATION
from nextstop.operations.arguments import MAX_BATCH
from nextstop.operations.caller import Caller
from nextstop.server import settings
from nextstop.server.http import auth, tracker_body
from nextstop.server.service import service_of

router = APIRouter(prefix="/v1/trackers", tags=["Trackers"])
JSON_BODY: dict[str, Any] = {"requestBody": {"content": {"application/json": {"schema": {}}}}}
EMPTY: dict[str, Any] = {"response_class": Response}
REPLIES: dict[App, bytes] = {"owntracks": b"[]", "overland": b'{"result":"ok"}', "osmand": b""}
# Android encrypts a message as it sends it, but iOS as it queues it.
UNENCRYPT = (
    "it is encrypted, so remove the app's encryption key. Android then sends what it has kept. "
    "On iOS, also open a new set-up link, which empties the app's queue of encrypted reports"
)


async def _tracker_token(request: Request, _: auth.Bearer) -> Token:
    Caller.holding(token := auth.known_token(request)).require("device")
    if token.user is None:
        raise HTTPException(403, "A tracker needs a token of one user, not an operator key.")
    return token


TrackerToken = Annotated[Token, Depends(_tracker_token)]


async def _answer(request: Request, token: Token, expected: App) -> Response:
    sender = await run_in_threadpool(_store, request, token, await request.body())
    reply = REPLIES[sender or expected]
    return Response(reply, media_type="application/json" if reply else None)


def _store(request: Request, token: Token, body: bytes) -> App | None:
    assert token.user is not None
    service, encoding = service_of(request), request.headers.get("content-encoding", "")
    try:
        report = tracker_body.parse(body, encoding, settings.MAX_BATCH_BYTES)
        sender, records = records_of(report, dict(request.query_params))
        if len(records) > MAX_BATCH:
            raise tracker_body.Refused(422, f"it holds more than {MAX_BATCH:,} points")
        points = list(map(decode_record, records))
        if ENCRYPTED in points:  # OwnTracks on iOS deletes a message on any 4xx
            raise tracker_body.Refused(503, UNENCRYPT)
    except tracker_body.Refused as refused:
        message = f"A report was refused: {refused}."
        service.metrics.unreadable_reports.inc()
        service.context.access.note_problem(token.id, message)
        retry = {"Retry-After": "5"} if refused.status == 503 else None
        raise HTTPException(refused.status, message, retry) from None
    if any(isinstance(point, str) and point != NOT_A_LOCATION for point in points):
        service.metrics.unreadable_reports.inc()
    stored = store_fixes(
        service.context, Caller.holding(token), token.user, points, is_tracker=True
    )
    service.metrics.note_stored("add_fixes", stored)
    return sender


@router.post("/owntracks", openapi_extra=JSON_BODY, response_model=list[str])
async def owntracks(request: Request, token: TrackerToken) -> Response:
    """OwnTracks in HTTP mode. The token is the password."""
    return await _answer(request, token, "owntracks")


@router.post("/overland", openapi_extra=JSON_BODY, response_model=dict[str, str])
async def overland(request: Request, token: TrackerToken) -> Response:
    """Overland. The token is the access token."""
    return await _answer(request, token, "overland")


async def osmand(request: Request, token: TrackerToken) -> Response:
    """Traccar Client, OsmAnd and GPSLogger: `lat`, `lon`, `timestamp` and `accuracy` in the query,
    a form or JSON. The token may be given as `id`."""
    return await _answer(request, token, "osmand")


for app_name in ("traccar", "osmand", "gpslogger"):
    for method in ("GET", "POST"):
        router.add_api_route(
            f"/{app_name}", osmand, methods=[method], name=f"{app_name}_{method.lower()}", **EMPTY
        )
