"""Plans as calendar files."""

from typing import Any

from fastapi import APIRouter, Response

from nextstop.engine.guide import saved_plans
from nextstop.operations.plans import StopsToSave
from nextstop.server.http import auth
from nextstop.server.http.schemas import Body, PathId
from nextstop.server.service import TheEngine, TheService

router = APIRouter(prefix="/v1", tags=["Recommendations"])
_CALENDAR: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"text/calendar": {}}}},
}


class PlanCalendarRequest(Body):
    stops: StopsToSave


@router.post("/users/{user}/plan.ics", **_CALENDAR)
def plan_calendar(
    user: PathId, _: auth.User, service: TheService, asked: PlanCalendarRequest
) -> Response:
    """A plan's stops as an iCalendar file. Nothing is stored."""
    from nextstop.core.calendars import plan_as_calendar  # slow to import

    stops = saved_plans.unsaved(service.context, user, asked.stops)
    return Response(plan_as_calendar(user, stops), media_type="text/calendar")


@router.get("/users/{user}/saved-plans/{plan_id}/plan.ics", **_CALENDAR)
def saved_plan_calendar(user: PathId, plan_id: PathId, _: auth.User, engine: TheEngine) -> Response:
    """A saved plan as an iCalendar file."""
    return Response(engine.plan_calendar(user, plan_id), media_type="text/calendar")
