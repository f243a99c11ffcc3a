"""Receiving files, to import as background jobs."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import anyio
from fastapi import APIRouter, Depends, Request
from fastapi.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from nextstop.core.records.ingest import Job
from nextstop.engine.ingest.upload_jobs import (
    CANCELLED,
    CUT_OFF,
    INTERRUPTED,
    NO_ROOM,
    TooManyJobsError,
)
from nextstop.formats import ImportOptions
from nextstop.operations.arguments import Id, Text
from nextstop.operations.caller import Caller
from nextstop.server import settings
from nextstop.server.http import auth, errors
from nextstop.server.http.schemas import PathId
from nextstop.server.service import Service, TheService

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
    events: Text | None = None


@dataclass
class OperatorUpload(Upload):
    box: Text | None = None
    keep_duplicates: bool | None = None
    public_places: bool | None = None
    tags: Text | None = None


@router.post("/imports", status_code=202, openapi_extra=FILE)
async def import_file(
    caller: auth.Operator,
    service: TheService,
    request: Request,
    upload: Annotated[OperatorUpload, Depends()],
) -> Job:
    """Import a catalogue, or the history of many users.

    The query has the options of `nextstop import`, and the file's `name`, which is used in
    messages. `box` is `south,west,north,east`, and `tags` has commas between its names. Follow the
    job at `GET /v1/imports/{job_id}`.
    """
    return await _start(service, request, upload, None, caller)


@router.post("/users/{user}/imports", status_code=202, openapi_extra=FILE)
async def import_own_file(
    user: PathId,
    caller: auth.User,
    service: TheService,
    request: Request,
    upload: Annotated[Upload, Depends()],
) -> Job:
    """Import one user's history or saved places. The places in it are theirs alone.

    The query has the options of `nextstop import`, and the file's `name`, which is used in
    messages. Follow the job at `GET /v1/imports/{job_id}`.
    """
    return await _start(service, request, upload, user, caller)


async def _start(
    service: Service, request: Request, upload: Upload, user: str | None, caller: Caller
) -> Job:
    jobs = service.context.jobs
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
        if isinstance(error, ClientDisconnect | HTTPException) and not request.scope.get(
            errors.GIVEN_UP
        ):
            reason = CUT_OFF  # the sender's doing, and no fault of the server
        with anyio.CancelScope(shield=True):
            await run_in_threadpool(service.subprocesses.release, job.id, reason)
        if isinstance(error, OSError):
            raise HTTPException(503, "The server has no room for the file.") from error
        raise
    service.subprocesses.start_import(
        job.id, path, {**options, "user": user, "confined": not caller.is_operator}
    )
    return job


async def _receive_while_wanted(
    service: Service, request: Request, job_id: str, path: Path
) -> None:
    jobs, secret = service.context.jobs, request.scope[auth.CREDENTIALS].secret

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
