"""Answering for what is stored, and for how the service is doing."""

from typing import Any, get_args

from nextstop.core.errors import InputError
from nextstop.core.records.monitoring import MonitorReport, Span
from nextstop.engine.dispatch import performs
from nextstop.engine.services import Context
from nextstop.models.registry import BUILT_IN
from nextstop.operations.caller import Caller
from nextstop.operations.monitoring import MonitorOperations
from nextstop.operations.table import Request
from nextstop.store.counts import counts


@performs(MonitorOperations.status)
def status(context: Context, caller: Caller, request: Request) -> dict[str, Any]:
    with context.database.read() as connection:
        stored = counts(connection)
    trained = context.model_store.current()
    return {
        "home": str(context.home),
        **stored,
        "model": trained.name if trained else BUILT_IN,
        "training": trained.report or None if trained else None,
        "model_problem": context.model_store.problem,
    }


@performs(MonitorOperations.monitoring)
def monitoring(context: Context, caller: Caller, request: Request) -> MonitorReport:
    if request.span not in get_args(Span):
        raise InputError(f"span must be one of {', '.join(get_args(Span))}.", "span")
    return context.monitoring.report(request.span)
