"""For whoever runs the server."""

from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nextstop.engine.monitoring.problems import WRITES_FAILING
from nextstop.server.http import auth
from nextstop.server.service import TheService

router = APIRouter(tags=["Monitoring"])


@router.get("/health")
async def health(service: TheService) -> dict[str, Literal["ok"]]:
    """200 while the database can be read and written, or else 503 and why. Needs no token."""
    answers = await service.database_watch.answers()
    fault = service.context.monitoring.write_fault()
    if not answers and fault in (None, "other"):
        raise HTTPException(503, "The database does not answer.", {"Retry-After": "5"})
    if fault:
        raise HTTPException(503, WRITES_FAILING[fault].message, {"Retry-After": "5"})
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(_: auth.Monitor, service: TheService) -> Response:
    """The metrics, in Prometheus's text format."""
    return Response(service.metrics.report(), media_type=CONTENT_TYPE_LATEST)
