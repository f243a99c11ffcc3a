"""The application, and running it."""

import gc
import logging
import socket
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractContextManager, asynccontextmanager

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.concurrency import run_in_threadpool
from threadpoolctl import threadpool_limits

import nextstop
from nextstop.core.errors import InputError
from nextstop.core.text import log_to_stderr
from nextstop.engine.engine import Engine
from nextstop.engine.warm_up import compile_all
from nextstop.server.http import auth, cors, errors, web_app
from nextstop.server.http.admission import Admission
from nextstop.server.http.live_token import LiveTokenMiddleware
from nextstop.server.http.middleware import RequestMiddleware
from nextstop.server.http.unknown_arguments import refuse_unknown_arguments
from nextstop.server.processes import BACKLOG, Supervisor
from nextstop.server.push.pusher import Pusher
from nextstop.server.routes import (
    accounts,
    basemap,
    health,
    imports,
    many_users,
    notifications,
    place_fetches,
    plans,
    push_answers,
    table,
    trackers,
)
from nextstop.server.service import Service
from nextstop.server.settings import Settings
from nextstop.server.shared import Shared, shared_folder
from nextstop.server.tasks.scheduler import Scheduler

# A quick request gives the GIL up at each query, and by default waits 5 ms for each busy thread.
SWITCH_INTERVAL_S = 0.0002
# Longer than Caddy's two minutes. A proxy answers 502 to a post that crosses our closing.
KEEP_ALIVE_S = 130
BY_HAND = (
    many_users,
    trackers,
    place_fetches,
    basemap,
    imports,
    accounts,
    notifications,
    push_answers,
    health,
    plans,
)


def create_app(
    engine: Engine,
    settings: Settings | None = None,
    pusher: Callable[[Service], Pusher] = Pusher,
    shared: Shared | None = None,
) -> FastAPI:
    service = Service(engine, settings or Settings(), shared)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        scheduler = Scheduler(service, app.state.pusher)
        scheduler.start()
        yield
        await run_in_threadpool(scheduler.stop)
        service.recommend_queue.shutdown()

    app = FastAPI(
        title="nextstop",
        version=nextstop.__version__,
        summary="Learns where people go and recommends where they will want to go next.",
        lifespan=lifespan,
        dependencies=[Depends(refuse_unknown_arguments)],
        responses=errors.RESPONSES,
        generate_unique_id_function=lambda route: route.name,
        redirect_slashes=False,
        docs_url=None,  # FastAPI's own pages load their scripts from a third party
        redoc_url=None,
        # Its spans and logs would record query strings and bodies, and so positions and tokens.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service, app.state.pusher = service, pusher(service)
    app.add_middleware(LiveTokenMiddleware)
    app.add_middleware(Admission, service=service)
    app.add_middleware(RequestMiddleware, service=service)
    cors.install(app, service)
    errors.install(app)
    app.router.routes += table.routes()  # as they are, since including a router would copy them
    for topic in BY_HAND:
        auth.describe_roles(topic.router)
        app.include_router(topic.router)
    web_app.install(app, service.settings)
    return app


def serve(
    open_engine: Callable[[], AbstractContextManager[Engine]],
    settings: Settings,
    host: str,
    port: int,
    ready: Callable[[Engine, int], None],
    processes: int = 1,
) -> None:
    """Answer until interrupted. `ready` is called once, with the port, when requests can come."""
    log_to_stderr()
    logging.getLogger("nextstop").setLevel(logging.INFO)
    if processes == 1:
        with open_engine() as engine:
            server = _prepared(engine, settings, Shared())
            listener = _listen(host, port)
            ready(engine, listener.getsockname()[1])
            return _answer(server, listener)
    if sys.platform != "linux":
        raise InputError("--processes needs Linux. Start several servers instead.")
    with shared_folder() as folder:
        shared = Shared(folder=folder)

        def work(listener: socket.socket, wait_for_the_others: Callable[[], bool]) -> None:
            with open_engine() as engine:
                server = _prepared(engine, settings, shared)
                if wait_for_the_others():
                    ready(engine, listener.getsockname()[1])
                _answer(server, listener)

        compile_all()  # once for all
        gc.freeze()  # a collection would make each process copy the memory that it walks
        return Supervisor(work, folder, _listen(host, port)).run(processes)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port}: {error}") from None


def _prepared(engine: Engine, settings: Settings, shared: Shared) -> uvicorn.Server:
    engine.prepare(search=False)  # the scheduler does that, while requests are answered
    web_app.prepare(engine)
    config = uvicorn.Config(
        create_app(engine, settings, shared=shared),
        access_log=False,  # it would record query strings, with trackers' positions and tokens
        log_config=None,  # so that its lines go through the same formatter
        log_level="warning",
        ws="none",
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=20,
    )
    return uvicorn.Server(config)


def _answer(server: uvicorn.Server, listener: socket.socket) -> None:
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    gc.freeze()  # or each full collection, which stops every thread, walks all the libraries
    # An answer's matrices are too small to gain from threads, which would only wait on each other.
    with listener, threadpool_limits(1):
        server.run([listener])
