"""What the routes of one server share."""

from concurrent.futures import ThreadPoolExecutor
from typing import Annotated

from fastapi import Depends, Request

from nextstop.engine.engine import Engine
from nextstop.server.metrics import Metrics
from nextstop.server.rate_limit import RateLimit
from nextstop.server.settings import Settings
from nextstop.server.workers import Workers


class Service:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.metrics, self.rate_limit = Metrics(), RateLimit()
        self.workers = Workers(engine)
        # Answers take turns anyway. In one thread they do so in order, and cannot tie up the
        # threads that other routes need.
        self.recommender = ThreadPoolExecutor(1, "recommend")

    def url(self, request: Request) -> str:
        return (self.settings.url or str(request.base_url)).rstrip("/")


def service_of(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _service(request: Request) -> Service:
    return service_of(request)


async def _engine(request: Request) -> Engine:
    return service_of(request).engine


TheService = Annotated[Service, Depends(_service)]
TheEngine = Annotated[Engine, Depends(_engine)]
