"""The operator's map of streets. It needs a token, since its extent tells where the users live."""

from dataclasses import dataclass

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse

from nextstop.core.errors import InputError
from nextstop.server.basemap import Coverage, coverage_of
from nextstop.server.http import auth
from nextstop.server.service import TheService

router = APIRouter(prefix="/v1", tags=["Places"])
TYPE = "application/vnd.pmtiles"


@dataclass(frozen=True)
class Basemap:
    coverage: Coverage | None  # None if the server has no basemap


@router.get("/basemap")
def get_basemap(_: auth.User, service: TheService) -> Basemap:
    """What the file of `serve --basemap` covers."""
    path = service.settings.basemap
    try:
        return Basemap(coverage_of(path) if path else None)
    except InputError:  # it was sound at the start, and its path is not for users to see
        raise HTTPException(503, "The basemap's file cannot be read.") from None


@router.get(
    "/basemap.pmtiles", response_class=FileResponse, responses={200: {"content": {TYPE: {}}}}
)
def read_basemap(_: auth.User, service: TheService) -> FileResponse:
    """The file itself, or the part that a `Range` header asks for."""
    if (path := service.settings.basemap) is None or not path.is_file():
        raise HTTPException(404, "This server has no basemap.")
    return FileResponse(path, media_type=TYPE)
