"""Importing files as background jobs, and listing and undoing imports."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import anyio
from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from nextstop.core.errors import NotFoundError
from nextstop.core.records.ingest import Import, Job, UndoneImport
from nextstop.engine.ingest.upload_jobs import CANCELLED, INTERRUPTED, NO_ROOM, TooManyJobsError
from nextstop.formats import ImportOptions
from nextstop.server import settings
from nextstop.server.http import auth, errors
from nextstop.server.http.schemas import Id, Page, Paged, PathId, Text
from nextstop.server.service import Service, TheEngine, TheService

router = APIRouter(prefix="/v1", tags=["Imports"])
FILE = {
    "requestBody": {
        "description": "The file itself, in any format that `nextstop import` reads.",
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@dataclass
class Upload:
    name: Text = "upload"
    device: Id | None = None
    timezone: Id | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    encoding: Id | None = None


@dataclass
class OperatorUpload(Upload):
    box: Text | None = None
    keep_duplicates: bool | None = None
    public_places: bool | None = None


@router.post("/imports", status_code=202, openapi_extra=FILE)
async def import_file(
    _: auth.Operator,
    service: TheService,
    request: Request,
    upload: Annotated[OperatorUpload, Depends()],
) -> Job:
    """Import a catalogue, or the history of many users. `box` is `south,west,north,east`."""
    return await _start(service, request, upload, None, confined=False)


@router.post("/users/{user}/imports", status_code=202, openapi_extra=FILE)
async def import_own_file(
    user: auth.User, service: TheService, request: Request, upload: Annotated[Upload, Depends()]
) -> Job:
    """Import one user's history. The places in it are theirs alone."""
    return await _start(service, request, upload, user.id, confined=user.viewer is not None)


@router.get("/imports")
def list_imports(_: auth.Operator, engine: TheEngine, paging: Paged) -> Page[Import]:
    """Every import that can be undone, oldest first."""
    return paging.of(engine.imports())


@router.get("/users/{user}/imports")
def list_own_imports(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Import]:
    """Oldest first. With their own token, only those that brought nothing but their data."""
    return paging.of(engine.import_log.listed(user.id, user.viewer))


@router.get("/uploads")
def list_uploads(_: auth.Operator, engine: TheEngine, paging: Paged) -> Page[Job]:
    """Everyone's imports that are still arriving, waiting or running."""
    return paging.of(engine.jobs.unfinished())


@router.get("/users/{user}/uploads")
def list_own_uploads(
    user: auth.User,
    engine: TheEngine,
    paging: Paged,
    with_ended: Annotated[bool, Query(description="Also those that ended within a day.")] = False,
) -> Page[Job]:
    """The user's imports that are still arriving, waiting or running."""
    listed = engine.jobs.recent_of if with_ended else engine.jobs.unfinished_of
    return paging.of(listed(user.id))


@router.get("/imports/{job_id}")
def get_import(token: auth.Reader, engine: TheEngine, job_id: PathId) -> Job:
    job = engine.jobs.get(job_id)
    if token.user not in (None, job.user):
        raise NotFoundError(f"There is no import {job_id!r}.", "job_id")
    return job


@router.delete("/imports/{job_id}")
def undo_import(token: auth.Reader, service: TheService, job_id: PathId) -> UndoneImport:
    """Cancel it if it is unfinished. Remove what it brought, except what another brought too."""
    if was_unfinished := service.engine.jobs.cancel(job_id, token.user):
        service.subprocesses.stop_import(job_id)
    try:
        return service.engine.import_log.undo(job_id, token.user)
    except NotFoundError as error:
        if not was_unfinished:
            raise NotFoundError(str(error), "job_id") from None  # the path's name for it
    return UndoneImport()


async def _start(
    service: Service, request: Request, upload: Upload, user: str | None, confined: bool
) -> Job:
    jobs = service.engine.jobs
    options = {key: value for key, value in vars(upload).items() if key != "name"}
    ImportOptions.of(options)  # refused now, and not after the upload
    try:
        job = await run_in_threadpool(jobs.create, user, settings.MAX_WAITING_IMPORTS, upload.name)
    except TooManyJobsError as error:
        raise HTTPException(429, str(error)) from None
    service.subprocesses.hold(job.id)
    # The name only ever appears in messages.
    path = jobs.folder(job.id) / (re.sub(r"[^\w.-]", "_", upload.name)[-50:].strip(".") or "upload")
    try:
        await _receive_while_wanted(service, request, job.id, path)
    except BaseException as error:
        reason = NO_ROOM if isinstance(error, OSError) else INTERRUPTED
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(service.subprocesses.release, job.id, reason)
        if isinstance(error, OSError):
            raise HTTPException(503, "The server has no room for the file.") from error
        raise
    service.subprocesses.start_import(job.id, path, {**options, "user": user, "confined": confined})
    return job


async def _receive_while_wanted(
    service: Service, request: Request, job_id: str, path: Path
) -> None:
    jobs, secret = service.engine.jobs, request.scope[auth.CALLER].secret

    async def receive(file: anyio.AsyncFile[bytes]) -> None:
        async for chunk in request.stream():
            await file.write(chunk)

    async with anyio.wrap_file(
        await run_in_threadpool(jobs.open_upload, job_id, path.name)
    ) as file:
        receiving = asyncio.create_task(receive(file))
        try:
            is_whole = False
            while not is_whole:
                is_whole = bool(
                    (await asyncio.wait([receiving], timeout=settings.UPLOAD_CHECK_EVERY_S))[0]
                )
                if is_whole:
                    receiving.result()
                if await service.token_checks.check(secret) is None:
                    raise auth.unknown(secret)
                if request.scope.get(errors.GIVEN_UP):
                    raise ClientDisconnect
                if await run_in_threadpool(jobs.is_cancelled, job_id):
                    raise HTTPException(409, CANCELLED)
        finally:
            receiving.cancel()
