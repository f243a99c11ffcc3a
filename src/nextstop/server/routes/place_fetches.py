"""Fetching a town's places from Overpass, if the operator has named a server."""

from fastapi import APIRouter, HTTPException

from nextstop.core.records.ingest import Job
from nextstop.engine.ingest.place_fetches import box_for, earlier, is_fresh
from nextstop.engine.ingest.upload_jobs import TooManyJobsError
from nextstop.operations.arguments import Latitude, Longitude
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, PathId
from nextstop.server.service import Service, TheService

router = APIRouter(prefix="/v1", tags=["Imports"])


class Edges(Body):
    south: Latitude
    west: Longitude
    north: Latitude
    east: Longitude


class PlaceFetch(Body):
    box: Edges


@router.post("/users/{user}/place-fetches", status_code=202)
def fetch_own_places(user: PathId, _: auth.User, service: TheService, fetch: PlaceFetch) -> Job:
    """Fetch the places in a box that `towns` gave. They are the user's alone."""
    return _start(service, fetch, user)


@router.post("/place-fetches", status_code=202)
def fetch_places(_: auth.Operator, service: TheService, fetch: PlaceFetch) -> Job:
    """Fetch the places in a box, for everyone."""
    return _start(service, fetch, None)


def _start(service: Service, fetch: PlaceFetch, user: str | None) -> Job:
    """A repeat, as after a lost reply, gets the same job and asks Overpass nothing."""
    box = box_for(user, vars(fetch.box).values())
    if (url := service.settings.overpass_url) is None:
        raise HTTPException(403, "Fetching places is off. `serve --overpass URL` allows it.")
    jobs = service.context.jobs
    stored = [x.id for x in earlier(service.context, user, box) if is_fresh(x)]
    try:
        job, is_new = jobs.create_fetch(user, str(box), stored, settings.MAX_WAITING_IMPORTS)
    except TooManyJobsError as error:
        raise HTTPException(429, str(error)) from None
    if is_new:
        service.subprocesses.hold(job.id)
        options = {"user": user, "confined": user is not None, "url": url, "box": vars(box)}
        service.subprocesses.start_import(job.id, jobs.folder(job.id), options, "fetch")
    return job
