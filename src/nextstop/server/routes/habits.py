"""Areas, routines and the forecast."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from nextstop.core.records.habits import Area, Arrival, Routine
from nextstop.engine.habits.icalendar_file import as_calendar
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, Flag, LocalMoment, Page, Paged, PathId, Text
from nextstop.server.service import TheEngine

router = APIRouter(prefix="/v1/users/{user}", tags=["Routines"])
Days = Annotated[int, Query(ge=1, le=settings.MAX_FORECAST_DAYS)]


class AreaChange(Body):
    name: Text | None = None
    hidden: Flag | None = None


@router.get("/areas")
def list_areas(user: auth.User, engine: TheEngine, paging: Paged) -> Page[Area]:
    return paging.of(engine.areas(user.id))


@router.patch("/areas/{area_id}", status_code=204)
def edit_area(user: auth.User, engine: TheEngine, area_id: PathId, change: AreaChange) -> None:
    """Rename or hide an area. An empty name restores the default one."""
    engine.editing.edit_area(user.id, area_id, change.name, change.hidden, user.viewer)


@router.get("/routines")
def list_routines(
    user: auth.User, engine: TheEngine, paging: Paged, now: LocalMoment | None = None
) -> Page[Routine]:
    return paging.of(engine.routines(user.id, now=now))


@router.get("/forecast")
def get_forecast(
    user: auth.User,
    engine: TheEngine,
    paging: Paged,
    days: Days = 7,
    n: Annotated[int, Query(ge=1, le=20, description="Places near each arrival.")] = 3,
    now: LocalMoment | None = None,
) -> Page[Arrival]:
    return paging.of(engine.forecast(user.id, days, n=n, now=now))


@router.get(
    "/forecast.ics", response_class=Response, responses={200: {"content": {"text/calendar": {}}}}
)
def get_calendar(user: auth.User, engine: TheEngine, days: Days = 7) -> Response:
    return Response(as_calendar(engine.forecast(user.id, days)), media_type="text/calendar")
