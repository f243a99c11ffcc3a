"""Fetching a town's places from Overpass, if the operator has named a server."""

from dataclasses import dataclass
from urllib.parse import urlsplit

from fastapi import APIRouter, HTTPException
from pydantic import Field

from nextstop.core.errors import InputError
from nextstop.core.records.ingest import Box, Job, Town
from nextstop.engine.ingest.place_fetches import is_fresh
from nextstop.engine.ingest.upload_jobs import TooManyJobsError
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, Latitude, Longitude, Near
from nextstop.server.service import Service, TheService

router = APIRouter(prefix="/v1", tags=["Places"])


class TownSearch(Body):
    near: Near | None = Field(default=None, description="Without it, the user's visits decide.")


@dataclass(frozen=True)
class Towns:
    overpass: str | None  # the host that would see a box; None while fetching is off
    items: list[Town]


class Edges(Body):
    south: Latitude
    west: Longitude
    north: Latitude
    east: Longitude


class PlaceFetch(Body):
    box: Edges


@router.post("/users/{user}/towns")
def list_towns(user: auth.User, service: TheService, search: TownSearch | None = None) -> Towns:
    """The coarse boxes that hold most of the user's visits. Asking sends nothing to Overpass."""
    url = service.settings.overpass_url
    found = service.engine.place_fetches.towns(user.id, search.near if search else None)
    return Towns(urlsplit(url).hostname if url else None, found)


@router.post("/users/{user}/place-fetches", status_code=202)
def fetch_own_places(user: auth.User, service: TheService, fetch: PlaceFetch) -> Job:
    """Fetch the places in a box that `towns` gave. They are the user's alone."""
    if not (box := Box(**vars(fetch.box))).is_coarse:
        raise InputError("The box must be one that `towns` gives, which hides a position.", "box")
    return _start(service, box, user.id)


@router.post("/place-fetches", status_code=202)
def fetch_places(_: auth.Operator, service: TheService, fetch: PlaceFetch) -> Job:
    """Fetch the places in a box, for everyone."""
    return _start(service, Box(**vars(fetch.box)), None)


def _start(service: Service, box: Box, user: str | None) -> Job:
    """A repeat, as after a lost reply, gets the same job and asks Overpass nothing."""
    if (url := service.settings.overpass_url) is None:
        raise HTTPException(403, "Fetching places is off. `serve --overpass URL` allows it.")
    fetches, jobs = service.engine.place_fetches, service.engine.jobs
    stored = [x.id for x in fetches.earlier(user, box) if is_fresh(x)]
    try:
        job, is_new = jobs.create_fetch(user, str(box), stored, settings.MAX_WAITING_IMPORTS)
    except TooManyJobsError as error:
        raise HTTPException(429, str(error)) from None
    if is_new:
        service.subprocesses.hold(job.id)
        options = {"user": user, "confined": user is not None, "url": url, "box": vars(box)}
        service.subprocesses.start_import(job.id, jobs.folder(job.id), options, "fetch")
    return job
