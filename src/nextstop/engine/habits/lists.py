"""Answering for a user's areas, routines and forecast."""

from nextstop.core import checks
from nextstop.core.limits import MAX_FORECAST_DAYS, MAX_RECOMMENDATIONS
from nextstop.core.records.habits import Area, Arrival, Routine
from nextstop.engine.dispatch import performs
from nextstop.engine.habits.departures import with_departures
from nextstop.engine.services import Context
from nextstop.operations.caller import Caller
from nextstop.operations.habits import HabitOperations
from nextstop.operations.table import Request


@performs(HabitOperations.areas)
def areas(context: Context, caller: Caller, request: Request) -> list[Area]:
    return context.habits.areas(request.user)


@performs(HabitOperations.routines)
def routines(context: Context, caller: Caller, request: Request) -> list[Routine]:
    return context.habits.routines(request.user, context.days.now_s(request.user, request.now))


@performs(HabitOperations.forecast)
def forecast(context: Context, caller: Caller, request: Request) -> list[Arrival]:
    days = checks.count("days", request.days, MAX_FORECAST_DAYS)
    count = checks.count("n", request.n, MAX_RECOMMENDATIONS)
    now_s = context.days.now_s(request.user, request.now)
    found = context.habits.forecast(request.user, now_s, days, count)
    return with_departures(context, request.user, found, now_s)
