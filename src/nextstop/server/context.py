"""What the routes of one server share."""

from typing import Annotated

from fastapi import Depends, Request

from nextstop.engine.engine import Engine
from nextstop.server.metrics import Metrics
from nextstop.server.rate_limit import RateLimit
from nextstop.server.recommender import Recommender
from nextstop.server.settings import Settings
from nextstop.server.workers import Workers


class Service:
    def __init__(self, engine: Engine, settings: Settings) -> None:
        self.engine, self.settings = engine, settings
        self.metrics, self.rate_limit = Metrics(), RateLimit()
        self.workers = Workers(engine)
        self.recommender = Recommender(engine)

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
