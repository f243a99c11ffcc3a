"""Visits, fixes, stays and time spent."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Path
from pydantic import AliasChoices, Field

from nextstop.core.records.history import (
    CheckIn,
    Fix,
    LatLon,
    Source,
    Stay,
    TimeSpent,
    Visit,
    VisitArea,
)
from nextstop.engine.history.days import Days
from nextstop.formats import RawFix, check_fix
from nextstop.server import settings
from nextstop.server.http import auth
from nextstop.server.http.json_body import BatchRoute
from nextstop.server.http.schemas import (
    Body,
    Id,
    Latitude,
    LocalMoment,
    Longitude,
    Page,
    Paged,
    PathId,
)
from nextstop.server.routes.storing_fixes import Stored, store_fixes
from nextstop.server.service import TheEngine, TheService

router = APIRouter(prefix="/v1/users/{user}", tags=["History"], route_class=BatchRoute)
BatchLimit = Field(max_length=settings.MAX_BATCH, fail_fast=True)


def _span(
    user: auth.User,
    engine: TheEngine,
    since: LocalMoment | None = None,
    until: LocalMoment | None = None,
) -> tuple[int, int]:
    return engine.days.span_s(user.id, since, until)


Span = Annotated[tuple[int, int], Depends(_span)]


class NewVisit(Body):
    place_id: Id
    time: LocalMoment
    client_id: Id | None = Field(
        default=None,
        validation_alias=AliasChoices("client_id", "id"),
        description="Your own id for it. Sending that again stores nothing.",
    )


class NewFix(Body):
    time: LocalMoment
    lat: Latitude
    lon: Longitude
    accuracy_m: float | None = Field(default=None, strict=True)
    device: Id | None = Field(default=None, description="A device token's own name overrides it.")

    def checked(self, days: Days, user: str) -> RawFix | str:
        time = days.local_moment(user, "time", self.time, (self.lat, self.lon))
        return check_fix(self.device, time.timestamp() * 1000, self.lat, self.lon, self.accuracy_m)


@dataclass(frozen=True)
class Day:
    day: date
    track: list[list[LatLon]]
    stays: list[Stay]
    visits: list[Visit]
    areas: dict[str, VisitArea]  # by the visit's id
    previous_day: date | None
    next_day: date | None


@router.post("/visits")
def add_visits(
    user: auth.User, service: TheService, visits: Annotated[list[NewVisit], BatchLimit]
) -> Stored:
    """Record check-ins, all or none. They count in the very next answer."""
    check_ins = [CheckIn(visit.place_id, visit.time, visit.client_id) for visit in visits]
    counts = service.engine.history.add_visits(user.id, check_ins, user.viewer, user.token.id)
    stored = Stored(counts.added, counts.duplicate, counts.skipped.total())
    service.metrics.add_visits(**vars(stored))
    return stored


@router.get("/visits")
def list_visits(user: auth.User, engine: TheEngine, span: Span, paging: Paged) -> Page[Visit]:
    """Oldest first."""
    return paging.fetched(engine.history.visits(user.id, *span, paging.limit + 1, paging.offset))


@router.get("/visits/{visit_id}/sources")
def list_visit_sources(
    user: auth.User, engine: TheEngine, visit_id: PathId, paging: Paged
) -> Page[Source]:
    """The imports, trackers and devices that a visit rests on."""
    return paging.of(engine.history.sources(user.id, visit_id, user.viewer))


@router.get("/time-spent")
def list_time_spent(
    user: auth.User,
    engine: TheEngine,
    paging: Paged,
    span: Span,
    by: Literal["area", "place"] = "area",
) -> Page[TimeSpent]:
    """Hours and visits at each area or place, the one with most hours first."""
    return paging.of(engine.habits.time_spent(user.id, *span, by))


@router.post("/fixes")
def add_fixes(
    user: auth.Uploader, service: TheService, fixes: Annotated[list[NewFix], BatchLimit]
) -> Stored:
    """Store GPS readings. They are mined within a minute."""
    readings = [fix.checked(service.engine.days, user.id) for fix in fixes]
    return store_fixes(service, user.id, user.token, readings)


@router.get("/fixes")
def list_fixes(user: auth.User, engine: TheEngine, span: Span, paging: Paged) -> Page[Fix]:
    return paging.fetched(engine.days.fixes(user.id, *span, paging.limit + 1, paging.offset))


@router.get("/stays")
def list_stays(user: auth.User, engine: TheEngine, span: Span, paging: Paged) -> Page[Stay]:
    return paging.of(engine.habits.stays(user.id, *span))


@router.get("/days/{day}")
def get_day(
    user: auth.User,
    engine: TheEngine,
    day: Annotated[date, Path(ge=date(1980, 1, 1), le=date(2099, 12, 31))],
) -> Day:
    """One local day: its track, thinned for drawing, and the stays and visits that touch it."""
    bounds = engine.days.local_day(user.id, day)
    span = bounds.start_s, bounds.end_s
    visits = engine.history.visits_during(user.id, *span)
    track, stays = engine.days.track(user.id, *span), engine.habits.stays(user.id, *span)
    areas = engine.habits.areas_of(user.id, visits)
    return Day(day, track, stays, visits, areas, bounds.previous_day, bounds.next_day)
