"""The one way from any door to an operation's function. Rights, ids and times are settled here."""

from collections.abc import Callable
from datetime import datetime
from importlib import import_module
from typing import Any, TypeVar

from nextstop.core import checks
from nextstop.core.limits import MAX_PLACE_IDS
from nextstop.engine.guide.wishes import wishes_in
from nextstop.engine.places.whereabouts import position_of
from nextstop.engine.services import Context
from nextstop.operations.arguments import Meaning
from nextstop.operations.caller import VISITOR, Caller
from nextstop.operations.table import OPERATIONS, Operation, Request, operation_of

T = TypeVar("T")
Function = Callable[[Context, Caller, Request], T]
FUNCTIONS: dict[str, Function] = {}
# With no user, these answer as for a visitor, and all others from the operator's view.
_FOR_VISITORS = "discover", "trending", "rows"
# By the module that declares an operation, those that may have its function. They are loaded when
# first needed, so that a short command does not wait for the libraries of all the others.
_MODULES = {
    "guide": "guide.lists guide.feedback guide.events",
    "rows": "guide.lists guide.rows",
    "events": "guide.events",
    "plans": "guide.plans guide.saved_plans",
    "scenarios": "guide.scenarios guide.experiments",
    "habits": "habits.lists history.editing",
    "history": "history.visits history.editing history.recording",
    "trips": "history.trips history.summary history.editing",
    "places": "places.lookup places.search places.curation history.recording",
    "friends": "friends.friendships friends.routines guide.feedback",
    "ingest": "ingest.imports ingest.place_fetches",
    "accounts": "accounts.settings",
    "monitoring": "monitoring.status",
}


def performs(method: Callable[..., T]) -> Callable[[Function[T]], Function[T]]:
    """Make a function the one of the operation that this method declares."""

    def enter(function: Function[T]) -> Function[T]:
        FUNCTIONS[operation_of(method).name] = function
        return function

    return enter


def perform(
    context: Context,
    caller: Caller,
    operation: Operation,
    arguments: dict[str, Any],
    window: tuple[int, int] | None = None,
) -> Any:
    """With a `window`, only so many items of a list are given, from that offset."""
    request = request_of(context, caller, operation, arguments)
    request.window = window
    result = _function_of(operation)(context, caller, request)
    return result[window[0] : sum(window)] if window and not operation.is_windowed else result


def request_of(
    context: Context, caller: Caller, operation: Operation, arguments: dict[str, Any]
) -> Request:
    """`arguments` has a value for each of the operation's."""
    caller.require(operation.role, arguments.get("user"))
    operation.check_ids(arguments)
    request = Request(**arguments)
    for name in "among", "exclude":  # each may be read more than once
        if hasattr(ids := arguments.get(name), "__next__"):
            setattr(request, name, checks.texts(name, ids, MAX_PLACE_IDS))
    if caller.user is not None:
        request.user, request.confined = caller.user, True
    elif operation.name in _FOR_VISITORS and request.user is None:
        request.user = VISITOR
    if isinstance(near := arguments.get("near"), str) and "near" in operation.meanings:
        near = request.near = position_of(context, request.user, near)
    for name, meaning in operation.meanings.items():
        value = arguments[name]
        if meaning is Meaning.USERS_TIME and (value is not None or name not in operation.defaults):
            if near is not None and isinstance(value, datetime) and value.utcoffset() is None:
                near = checks.position("near", near)
            setattr(request, name, context.days.local_moment(request.user, name, value, near))
    if operation.meanings.get("text") is Meaning.WISHES and request.text not in ("", None):
        request.wishes = wishes_in(context, request, request.text)
    return request


def _function_of(operation: Operation) -> Function:
    if operation.name not in FUNCTIONS:
        for module in _MODULES[operation.topic].split():
            import_module(f"nextstop.engine.{module}")
            if operation.name in FUNCTIONS:
                break
    return FUNCTIONS[operation.name]


def load_functions() -> None:
    """Now, so that no request waits for that."""
    for operation in OPERATIONS.values():
        _function_of(operation)
