"""What the routes of one server share."""

from typing import Annotated

from fastapi import Depends, Request

from nextstop.engine.engine import Engine, context_of
from nextstop.server.http.turns import Turns
from nextstop.server.metrics import Metrics
from nextstop.server.settings import Settings
from nextstop.server.shared import Shared
from nextstop.server.tasks.database_watch import DatabaseWatch
from nextstop.server.tasks.recommend_queue import RecommendQueue
from nextstop.server.tasks.subprocesses import Subprocesses
from nextstop.server.tasks.token_checks import TokenChecks


class Service:
    def __init__(self, engine: Engine, settings: Settings, shared: Shared | None = None) -> None:
        shared = shared or Shared()
        self.engine, self.context, self.settings = engine, context_of(engine), settings
        self.metrics, self.rate_limit, self.turns = (
            Metrics(self.context.monitoring, shared.folder),
            shared.rate_limit,
            Turns(),
        )
        self.token_checks, self.database_watch = TokenChecks(engine), DatabaseWatch(engine)
        self.subprocesses = Subprocesses(engine, shared.folder)
        self.recommend_queue = RecommendQueue(self.context)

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
