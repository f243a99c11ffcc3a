"""For whoever runs the server."""

from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from nextstop.core.records.monitoring import MonitorReport, Span
from nextstop.server.http import auth
from nextstop.server.service import TheEngine, TheService

router = APIRouter(tags=["Operations"])


@router.get("/health")
async def health(service: TheService) -> dict[str, Literal["ok"]]:
    """200 while the database answers. Needs no token."""
    if not await service.database_watch.answers():
        raise HTTPException(503, "The database does not answer.", {"Retry-After": "5"})
    return {"status": "ok"}


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(_: auth.Monitor, service: TheService) -> Response:
    """For Prometheus."""
    return Response(service.metrics.report(), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/status")
def status(_: auth.Monitor, engine: TheEngine) -> dict[str, Any]:
    """As `nextstop status`."""
    return engine.status()


@router.get("/v1/monitoring")
def monitoring(_: auth.Monitor, engine: TheEngine, span: Span = "day") -> MonitorReport:
    """All that the operator's page shows, with the live hit rate. None of it is about one user."""
    return engine.monitoring.report(span)
